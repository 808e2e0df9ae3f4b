//! The service, tested from outside: the real binary, over HTTP and in a browser.

#![allow(
    clippy::unwrap_used,
    reason = "a test's helpers may panic as the test itself may"
)]

#[macro_use]
mod support;

#[path = "../../src/shared_data.rs"]
mod shared_data;

mod access;
mod accessibility;
mod amendments;
mod batches;
mod change_pages;
mod clients;
mod commands;
mod compose;
mod composition_pages;
mod criteria_review;
mod criteria_runs;
mod dmn;
mod documents;
mod drafting;
mod evaluation;
mod events;
mod evidence;
mod first_composition;
mod first_drafting;
mod first_review;
mod gate;
mod impact;
mod informed_review;
mod judgement;
mod long_tables;
mod markup;
mod matrix;
mod mcp;
mod model_drafting;
mod open_facts;
mod openapi;
mod operations;
mod ordinary_files;
mod parsers;
mod readme;
mod release;
mod requests;
mod review_page;
mod rounds;
mod rules;
mod rules_drafting;
mod rules_pages;
mod sign_off_pages;
mod sign_on;
mod signers;
mod spreadsheets;
mod submission;
mod survival;
mod table_cases;
mod verify;
mod watches;
mod webhooks;

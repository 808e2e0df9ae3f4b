//! Times the splitting and drafting of a long policy, beside a plain Markdown parse of the same text.
//!
//! The policy is generated: lists, nested limbs, exceptions, tiers, tables, prose, discretion and
//! narrative, in varied words. One a tenth of the size shows how the time grows.

use anyhow::{Result, anyhow, ensure};
use countersign::drafter::guard::{Drafted, Origin};
use countersign::drafter::{self, Progress, Selection};
use countersign::files::sha256;
use countersign::source::Source;
use pulldown_cmark::{Options, Parser};

use crate::report;
use crate::timing::{medians, time};

const ROUNDS: usize = 3;
const WORDS_PER_PAGE: usize = 500;

/// `{who}` and `{what}` hold for a section. Every other slot is filled afresh, and `{n}` only rises.
const PROVISIONS: [&str; 10] = [
    "The {who} is eligible for the {what} if:\n\n(a) {test}; and\n\n(b) {test}; and\n\n(c) {test}.",
    "The {what} is payable if:\n\n(a) {test}; and\n\n(b) either:\n\n(i) {test}; or\n\n(ii) {test}; and\n\n(c) {test}.",
    "The {who} is not entitled to the {what} if:\n\n(a) {test}; or\n\n(b) {test};\n\nunless {judgement}.",
    "The {who} qualifies for an advance of the {what} if:\n\n(a) {test}; and\n\n(b) {judgement}.",
    "The amount of the {what} is:\n\n(a) ${n}, if the distance is less than 50 kilometres;\n\n(b) ${n}, if the distance is 50 kilometres or more but less than 200 kilometres; or\n\n(c) ${n}, if the distance is 200 kilometres or more.",
    "The supplement to the {what} is set out in this table.\n\n| Years of service | Supplement |\n| --- | --- |\n| Less than 2 years | ${n} |\n| At least 2 years but less than 10 years | ${n} |\n| 10 years or more | ${n} |",
    "If {test} and {test}, the {who} must repay the {what}.",
    "The {officer} may waive a condition of the {what}, having regard to:\n\n(a) the circumstances of the {who}; and\n\n(b) any other matter that the {officer} considers relevant.",
    "The {officer} must keep a record of each {paper} that is given for the {what}. The record states the name of the {who}, the day on which it was received and the office that received it, and forms part of the register for {place}.",
    "In this section, a reference to the {paper} of the {who} includes a copy that was sent by post or by electronic means to the {officer}, together with each schedule, attachment and translation that accompanied it.",
];

const SLOTS: [(&str, &str); 8] = [
    (
        "test",
        "the {who} has lived in {place} for at least {n} days|the {who} holds a current {paper}\
         |the income of the {who} does not exceed ${n}|the {who} has not given the {officer} a {paper}\
         |the {who} worked more than {n} hours in {place}|the {paper} was issued in {place}\
         |the claim is made within {n} days after the {paper} is issued",
    ),
    (
        "judgement",
        "the {officer} is satisfied that the {paper} is genuine|the {who} has a reasonable excuse\
         |in the opinion of the {officer}, special circumstances exist",
    ),
    ("person", "applicant|employee|tenant|student|carer|operator"),
    (
        "benefit",
        "travel allowance|housing grant|study payment|relocation benefit|fuel rebate|training subsidy",
    ),
    ("officer", "Secretary|Registrar|Commissioner|Director"),
    ("paper", "permit|certificate|licence|declaration|receipt"),
    ("place", "the district|a remote area|the capital|the State"),
    ("topic", "Claims for|Payment of|Conditions of|Review of"),
];

#[derive(Default)]
struct Author {
    random: fastrand::Rng,
    number: usize,
    who: String,
    what: String,
}

impl Author {
    fn fill(&mut self, pattern: &str) -> String {
        let Some((before, rest)) = pattern.split_once('{') else {
            return pattern.to_owned();
        };
        let (slot, after) = rest.split_once('}').expect("a slot is closed");
        let words = match slot {
            "who" => self.who.clone(),
            "what" => self.what.clone(),
            "n" => {
                self.number += 1 + self.random.usize(..60);
                self.number.to_string()
            }
            _ => {
                let known = SLOTS.iter().find(|it| it.0 == slot);
                let choices = Vec::from_iter(known.expect("the slot is listed").1.split('|'));
                let choice = choices[self.random.usize(..choices.len())];
                self.fill(choice)
            }
        };
        format!("{before}{words}{}", self.fill(after))
    }

    fn section(&mut self, number: usize) -> String {
        (self.who, self.what) = (self.fill("{person}"), self.fill("{benefit}"));
        self.number = 1;
        let mut text = format!("## {number} {}\n\n", self.fill("{topic} the {what}"));
        for subsection in 1..=3 + self.random.usize(..6) {
            let pattern = PROVISIONS[self.random.usize(..PROVISIONS.len())];
            text += &format!("({subsection}) {}\n\n", self.fill(pattern));
        }
        text
    }
}

fn policy(pages: usize) -> String {
    let mut author = Author::default();
    author.random.seed(1);
    let (mut text, mut words, mut sections) = (String::new(), 0, 0);
    while words < pages * WORDS_PER_PAGE {
        sections += 1;
        let section = author.section(sections);
        let tokens = section.split_whitespace();
        words += tokens
            .filter(|it| it.contains(char::is_alphanumeric))
            .count();
        text += &section;
    }
    text
}

fn split(text: &str) -> Result<Source> {
    Source::split(text.into()).map_err(|error| anyhow!("{error}"))
}

fn draft(text: &str) -> Result<Drafted> {
    let origin = Origin {
        generated_by: drafter::BUILT_IN.to_owned(),
        source_doc: "policy.md".to_owned(),
        source_sha256: sha256(text),
    };
    let (everything, progress) = (Selection::default(), Progress::default());
    Ok(drafter::draft_builtin(
        &split(text)?,
        &everything,
        &origin,
        &progress,
    ))
}

pub async fn measure() -> Result<()> {
    let headings = [
        "Pages",
        "Clauses",
        "Tables",
        "Markdown parse",
        "Split",
        "Split, draft and guard",
    ];
    report::table("Drafting", &headings);
    for pages in [30, 300] {
        let text = policy(pages);
        let files = draft(&text)?.files;
        let tables = files.keys().filter(|it| it.starts_with("tables/")).count();
        ensure!(tables >= pages, "a draft this thin would time too little");
        let round = async |_| {
            Ok([
                time(async { Ok(Parser::new_ext(&text, Options::ENABLE_TABLES).count()) }).await?,
                time(async { split(&text) }).await?,
                time(async { draft(&text) }).await?,
            ])
        };
        let [parse, splitting, drafting] = medians(ROUNDS, round).await?.map(report::time);
        let [pages, clauses, tables] =
            [pages, split(&text)?.clauses().len(), tables].map(|it| it.to_string());
        report::row(&[&pages, &clauses, &tables, &parse, &splitting, &drafting]);
    }
    Ok(())
}

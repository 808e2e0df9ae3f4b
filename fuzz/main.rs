//! Feeds libFuzzer's inputs to the target that `FUZZ_TARGET` names. `fuzz/run` is the way to run it.

#![no_main]

extern crate self as countersign;

/// The pure centre alone, which builds in a fraction of the time that the whole service takes.
#[path = "../src"]
#[allow(
    dead_code,
    unused_imports,
    reason = "most of it is there for the service"
)]
#[allow(
    clippy::all,
    reason = "it is linted in its own crate, where it is exported"
)]
mod centre {
    pub mod composition;
    pub mod criteria;
    pub mod decision;
    pub mod feel;
    pub mod files;
    pub mod finding;
    pub mod language;
    pub mod party;
    pub mod policy;
    pub mod rules {
        pub mod block;
    }
    pub mod sequence;
    pub mod source;
    pub mod time;
    pub mod wording;
    pub mod yaml;
}
mod targets;

use std::sync::LazyLock;

use centre::*;
use libfuzzer_sys::{Corpus, fuzz_target};

static TARGET: LazyLock<targets::Target> = LazyLock::new(|| {
    let name = std::env::var("FUZZ_TARGET").unwrap_or_default();
    let found = targets::ALL.iter().find(|it| it.0 == name);
    found.expect("FUZZ_TARGET names a target").1
});

fuzz_target!(|bytes: &[u8]| -> Corpus {
    // No parser is ever given anything but text.
    let Ok(text) = str::from_utf8(bytes) else {
        return Corpus::Reject;
    };
    TARGET(text);
    Corpus::Keep
});

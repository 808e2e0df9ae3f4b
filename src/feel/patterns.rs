//! Regular expressions. Compiling one can take a thousand times longer than compiling another of
//! the same length, so it is paid for in steps, before the work is done.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};

use super::ast::Expr;
use super::limits::{MAX_PATTERN_BYTES, MAX_PATTERN_CHECK_STEPS};
use super::{SyntaxError, Value};
use crate::wording::excerpt;

/// The compiled sizes that are tried in turn, each with what the attempt costs.
const ATTEMPTS: [(usize, usize); 3] = [
    (MAX_PATTERN_BYTES / 64, 5_000),
    (MAX_PATTERN_BYTES / 8, 25_000),
    (MAX_PATTERN_BYTES, 200_000),
];
const STEPS_PER_BYTE: usize = 50;
/// Ignoring letter case visits every character of a class, which may be all of Unicode.
const WIDE_CLASS_STEPS: usize = 50_000;

/// The outer error is `pay`'s; the inner one says what is wrong with the pattern.
pub(super) fn compile<E>(
    pattern: &str,
    mut pay: impl FnMut(usize) -> Result<(), E>,
) -> Result<Result<Regex, String>, E> {
    let mut cause = "it is too large".to_owned();
    for (size, steps) in ATTEMPTS {
        pay(steps + reading_steps(pattern))?;
        match RegexBuilder::new(pattern)
            .size_limit(size)
            .nest_limit(16)
            .build()
        {
            Ok(regex) => return Ok(Ok(regex)),
            Err(regex::Error::CompiledTooBig(_)) => {}
            Err(error) => {
                let details = error.to_string();
                let last_line = details.lines().last().unwrap_or_default();
                cause = last_line.trim_start_matches("error: ").to_owned();
                break;
            }
        }
    }
    Ok(Err(format!(
        "`{}` is not a usable pattern: {cause}",
        excerpt(pattern)
    )))
}

fn reading_steps(pattern: &str) -> usize {
    static IGNORES_CASE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\(\?[a-zA-Z]*i").expect("the pattern is valid"));
    static WIDE_CLASS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\[pPWSD]|\[:?\^|-(?:\\[xuU]|[^\x00-\x7f])").expect("the pattern is valid")
    });
    let wide_classes = match IGNORES_CASE.is_match(pattern) {
        true => WIDE_CLASS.find_iter(pattern).count(),
        false => 0,
    };
    pattern.len() * STEPS_PER_BYTE + wide_classes * WIDE_CLASS_STEPS
}

/// The patterns that have been checked so far. Texts that are parsed with the same `Patterns`
/// share one budget.
#[derive(Debug, Default)]
pub struct Patterns {
    usable: HashSet<String>,
    steps: usize,
}

impl Patterns {
    /// Refuses a bad pattern on submission when it is written out.
    pub(super) fn check(&mut self, argument: &Expr) -> Result<(), SyntaxError> {
        let Some(Value::String(pattern)) = argument.literal() else {
            return Ok(());
        };
        if self.usable.contains(&**pattern) {
            return Ok(());
        }
        let span = &argument.span;
        let pay = |steps| {
            self.steps = self.steps.saturating_add(steps);
            if self.steps <= MAX_PATTERN_CHECK_STEPS {
                return Ok(());
            }
            let error = SyntaxError::new(
                span.clone(),
                "the draft's patterns are too many or too large",
            );
            Err(error.remedy("Use fewer patterns, or simpler ones: `[0-9]` and `[a-z]` are far smaller than `\\d` and `\\w`."))
        };
        compile(pattern, pay)?.map_err(|message| SyntaxError::new(span.clone(), message))?;
        self.usable.insert(pattern.to_string());
        Ok(())
    }
}

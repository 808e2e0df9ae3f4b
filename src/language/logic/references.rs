//! Finds the provisions that set others aside: "subsection (1) does not apply", "despite
//! subsection (1)", "subject to subsection (3)".

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::lexicon::{DISAPPLYING, DIVISION, IN_PART, PREVAILING, YIELDING};
use super::words::{Word, find, has, opens, words};
use super::{Override, Provision, ancestry};
use crate::source::{Clause, Source};

/// The most provisions that one "this section" reaches, and the most overrides kept for one.
const MAX_LINKS: usize = 64;

pub fn link(source: &Source, provisions: &mut [Provision]) {
    let mut stated: HashMap<String, Vec<usize>> = HashMap::new();
    for (at, provision) in provisions.iter().enumerate() {
        stated.entry(provision.clause.clone()).or_default().push(at);
    }
    for clause in source
        .clauses()
        .iter()
        .filter(|it| it.is_operative() && may_refer(it))
    {
        for (target, by, disapplies) in overrides(source, clause) {
            // A limb is set aside within the provision above it.
            let holder = ancestry(source, target).find(|it| stated.contains_key(&it.id));
            let reached: Vec<&Clause> = match holder {
                Some(holder) => vec![holder],
                None => source.children(&target.id).take(MAX_LINKS).collect(),
            };
            let disapplies = disapplies && holder.is_none_or(|holder| holder.id == target.id);
            let others = reached.iter().filter(|it| it.id != by.id);
            for &at in others.filter_map(|it| stated.get(&it.id)).flatten() {
                let known = &mut provisions[at].overridden_by;
                if let Some(same) = known.iter_mut().find(|it| it.clause == by.id) {
                    same.disapplies |= disapplies;
                } else if known.len() < MAX_LINKS {
                    let clause = by.id.clone();
                    known.push(Override { clause, disapplies });
                }
            }
        }
    }
}

/// A quick test that spares most clauses a closer reading.
fn may_refer(clause: &Clause) -> bool {
    static CUES: LazyLock<Regex> = LazyLock::new(|| {
        let cues = format!("(?i){DISAPPLYING}|{PREVAILING}|{YIELDING}").replace('\'', ".");
        Regex::new(&cues).expect("the lexicon's phrases are plain words")
    });
    CUES.is_match(&clause.words)
}

/// What a clause says gives way, what prevails, and whether the first "does not apply".
fn overrides<'s>(source: &'s Source, clause: &'s Clause) -> Vec<(&'s Clause, &'s Clause, bool)> {
    let words = words(&clause.words);
    let named = |from: usize| named(source, clause, &words[from..]);
    let mut found = Vec::new();
    if let Some(verb) = find(&words, DISAPPLYING) {
        let start = opens(&words, "however|but").unwrap_or(0);
        let start = start + opens(&words[start..], ",").unwrap_or(0);
        let targets = match opens(
            &words[start..],
            "this section|this article|this clause|this regulation",
        ) {
            Some(length) if start + length == verb.start => {
                Vec::from_iter(clause.parent.as_ref().and_then(|it| source.clause(it)))
            }
            _ => named(start),
        };
        let is_whole = !has(&words, IN_PART);
        found.extend(targets.into_iter().map(|it| (it, clause, is_whole)));
    }
    if let Some(cue) = find(&words, PREVAILING) {
        found.extend(
            named(cue.end)
                .into_iter()
                .map(|target| (target, clause, false)),
        );
    }
    if let Some(cue) = find(&words, YIELDING) {
        found.extend(named(cue.end).into_iter().map(|by| (clause, by, false)));
    }
    found
}

/// The clauses that words such as "subsections (1) and (2)(a)" name, seen from a clause.
fn named<'s>(source: &'s Source, from: &'s Clause, words: &[Word]) -> Vec<&'s Clause> {
    let Some(length) = opens(words, DIVISION) else {
        return Vec::new();
    };
    let is_label = |word: &Word| word.aside || word.is_number() || word.is("(|)");
    let rest = &words[length..];
    let count = rest
        .iter()
        .take_while(|it| is_label(it) || it.is(",|and|or"))
        .count();
    let elsewhere =
        opens(&rest[count..], "of").is_some() && opens(&rest[count..], "of this").is_none();
    let labels = rest[..count].split(|word| !is_label(word));
    let resolve = |label: &[Word]| {
        let label = from
            .words
            .get(label.first()?.range.start..label.last()?.range.end)?;
        let above = ancestry(source, from).skip(1).map(|it| it.id.as_str());
        above
            .chain([""])
            .find_map(|above| source.clause(&format!("{above}{label}")))
    };
    labels.filter(|_| !elsewhere).filter_map(resolve).collect()
}

//! Finds the limits that several tiers put on one quantity, so that they share a column.

use std::collections::{BTreeSet, HashMap};

use super::Entry;
use crate::drafter::builtin::cases;
use crate::drafter::builtin::condition::{Condition, Fact};
use crate::drafter::builtin::sheet::{self, Sheet};
use crate::drafter::builtin::threshold::finer;
use crate::language::logic::words::{has, words};
use crate::source::Source;

/// Gives the tiers' facts their columns, and says whether any quantity is tested by several.
pub fn place(source: &Source, sheet: &mut Sheet<'_>, entries: &mut [Entry]) -> Option<bool> {
    let facts = |entries: &[Entry]| -> Vec<Fact> {
        let conditions = entries
            .iter()
            .flat_map(|it| it.above.iter().chain(&it.tier.case));
        let mut facts: Vec<Fact> = Vec::new();
        for fact in conditions.flat_map(Condition::facts) {
            if !facts.contains(fact) {
                facts.push(fact.clone());
            }
        }
        facts
    };
    let before = facts(entries);
    let groups = quantities(source, &before);
    let mut qualifiers = HashMap::new();
    for group in &groups {
        qualifiers.extend(qualify(source, group));
    }
    for entry in entries.iter_mut() {
        for condition in entry.above.iter_mut().chain(&mut entry.tier.case) {
            refine(condition, &groups, &qualifiers);
        }
    }
    for fact in &facts(entries) {
        match groups
            .iter()
            .find(|group| group[0].words == fact.words && fact.threshold.is_some())
        {
            Some(group) => sheet.share(group),
            None => sheet.place(&[fact]).ok()?,
        }
    }
    Some(!groups.is_empty())
}

/// The limits that are on one quantity: their units convert, and their words have something in common.
fn quantities<'f>(source: &Source, facts: &'f [Fact]) -> Vec<Vec<&'f Fact>> {
    let mut groups: Vec<Vec<&Fact>> = Vec::new();
    for (fact, threshold) in facts
        .iter()
        .filter_map(|it| Some((it, it.threshold.as_ref()?)))
    {
        let own = sheet::subject(source, fact);
        let likeness = |group: &Vec<&Fact>| {
            let first = group[0].threshold.as_ref()?;
            let unit = finer(first.unit(), threshold.unit());
            first.span(unit).and(threshold.span(unit))?;
            let theirs = sheet::subject(source, group[0]);
            let shared = own.intersection(&theirs).count();
            // Two limits in one case are on different things, unless their words are the same.
            let is_beside = |it: &&Fact| it.words.clause == fact.words.clause;
            let is_near = own.is_subset(&theirs) || theirs.is_subset(&own);
            let is_half = !group.iter().any(is_beside) && 2 * shared >= own.len().min(theirs.len());
            (is_near || is_half).then_some(shared)
        };
        match groups
            .iter_mut()
            .filter_map(|it| Some((likeness(it)?, it)))
            .rev()
            .max_by_key(|it| it.0)
        {
            Some((_, group)) => group.push(fact),
            None => groups.push(vec![fact]),
        }
    }
    groups.retain(|group| group.len() > 1);
    groups
}

type Place = (String, usize);

fn at(fact: &Fact) -> Place {
    (fact.words.clause.clone(), fact.words.range.start)
}

/// What each limit's words ask besides the limit, where the tiers differ in that.
fn qualify(source: &Source, group: &[&Fact]) -> Vec<(Place, Condition)> {
    let subjects = Vec::from_iter(group.iter().map(|it| sheet::subject(source, it)));
    let span = |fact: &Fact| {
        let unit = group
            .iter()
            .filter_map(|it| Some(it.threshold.as_ref()?.unit()))
            .reduce(finer)?;
        fact.threshold.as_ref()?.span(unit)
    };
    // The first tier may name in full what the later ones only refer back to.
    let stands_alone = |other: &&Fact| {
        span(group[0])
            .zip(span(other))
            .is_some_and(|(a, b)| a.meet(b).is_none())
    };
    let introduces = group[1..].iter().all(stands_alone) && !has_rival(&subjects);
    let is_common = |word: &String| match introduces {
        true => subjects[0].contains(word),
        false => subjects.iter().all(|it| it.is_empty() || it.contains(word)),
    };
    let mut found: Vec<(Place, Condition)> = Vec::new();
    for fact in group {
        let is_other = has(&words(fact.words.text(source)), "other");
        let own = cases::qualifier(source, fact, is_common).map(Condition::Fact);
        let earlier = found
            .iter()
            .rfind(|it| it.0.0 == fact.words.clause)
            .filter(|_| is_other);
        let contrary = earlier.map(|it| it.1.clone().negated());
        found.extend(Condition::all(own.into_iter().chain(contrary)).map(|it| (at(fact), it)));
    }
    found
}

/// Whether a later tier puts words of its own in place of some of the first's.
fn has_rival(subjects: &[BTreeSet<String>]) -> bool {
    let rivals = |it: &BTreeSet<String>| !it.is_subset(&subjects[0]) && !subjects[0].is_subset(it);
    subjects[1..].iter().any(rivals)
}

/// Parts each limit from its neighbours, and adds what its words ask besides.
fn refine(
    condition: &mut Condition,
    groups: &[Vec<&Fact>],
    qualifiers: &HashMap<Place, Condition>,
) {
    match condition {
        Condition::Fact(fact) => {
            let group = groups.iter().find(|it| it.contains(&&*fact));
            let Some((group, own)) = group.zip(fact.threshold.as_mut()) else {
                return;
            };
            let others = group.iter().filter_map(|it| it.threshold.as_ref());
            others.for_each(|other| own.yield_to(other));
            if let Some(qualifier) = qualifiers.get(&at(fact)) {
                *condition = Condition::All(vec![qualifier.clone(), condition.clone()]);
            }
        }
        Condition::All(parts) | Condition::Any(parts) => {
            parts
                .iter_mut()
                .for_each(|it| refine(it, groups, qualifiers));
        }
        Condition::Not(inner) => refine(inner, groups, qualifiers),
    }
}

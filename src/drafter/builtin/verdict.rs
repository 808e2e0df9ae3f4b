//! The table of a provision that either applies or does not.

use super::condition::{Condition, Premise, cues, opened_by};
use super::sheet::{Row, Sheet, product};
use super::{Reading, Unread, doubt, leftovers, name, quoting, whole};
use crate::decision::{HitPolicy, ValueType};
use crate::drafter::{Cite, Output, Table, Then};
use crate::language::discretion::{Sort, states_test};
use crate::language::logic::lexicon::{AUXILIARY, EXCLUSION, MODAL};
use crate::language::logic::naming::{has_threshold, sets_minimum};
use crate::language::logic::words::words;
use crate::language::logic::{Leaf, ListKind, Part, Passage, Provision, ancestry};
use crate::language::quantity;
use crate::source::{Clause, Source};

/// Past this many rows that say yes, it is plainer to list the ways of failing.
const MOST_WAYS: usize = 12;

/// Room for a "who" or an "and" between two passages, and not for a test.
const JOINING_BYTES: usize = 10;

const NEVER_HOLDS: Unread = "As the drafter reads them, its conditions could never all hold.";

pub fn read(
    source: &Source,
    provision: &Provision,
    lead_in: Option<&Provision>,
) -> Result<Option<Reading>, Unread> {
    if !decides(source, provision) {
        return Ok(None);
    }
    let premise = Premise::of(source, provision, false)?;
    let Some(condition) = &premise.condition else {
        return Ok(None);
    };
    let own = worded(source, &provision.consequence);
    let leading = lead_in.map_or(Vec::new(), |it| worded(source, &it.consequence));
    let mut consequence = [leading, own].concat();
    // In "Where A: (a) this follows; and (b) that follows", the limbs say it all.
    if consequence.is_empty() && provision.list != Some(ListKind::Conditions) {
        consequence.extend(
            source
                .children(&provision.clause)
                .find(|it| it.is_operative())
                .map(whole),
        );
    }
    let says = Vec::from_iter(consequence.iter().map(|it| it.text(source))).join(" ");
    // "To qualify, a child must be …" has no consequence but that its requirement is met.
    let has_verb = words(&says)
        .iter()
        .any(|it| it.is(MODAL) || it.is(AUXILIARY));
    let lists_terms = says.ends_with("must") && provision.list == Some(ListKind::Conditions);
    let is_requirement = lists_terms
        || !has_verb
            && source
                .clause(&provision.clause)
                .is_some_and(|it| sets_minimum(&it.words));
    let says = match is_requirement {
        true => format!(
            "meets requirement {}",
            says.split(',').next().unwrap_or_default()
        ),
        false => says,
    };
    doubt::check(source, provision, &says, &condition.facts())?;
    let mut sheet = Sheet::new(source);
    sheet.place(&condition.facts())?;
    let (bars, ways) = rows(&sheet, condition)?;
    if ways.is_empty() {
        return Err(NEVER_HOLDS);
    }

    let effects = effects(source, provision);
    let first_effect = effects.first().map_or("", |it| it.text(source));
    let mut outcome = name::outcome(&format!("{says} {first_effect}"));
    // The table says that a person now has a choice to make, and never what they choose.
    let is_choice = consequence
        .iter()
        .flat_map(|it| cues(source, it))
        .any(|it| it.sort == Sort::Choice);
    let is_shown = |name: &str| name.split('_').any(|it| it == "may" || it == "can");
    if is_choice && !is_shown(&name::join(outcome.clone(), "")) {
        outcome.insert(0, "refer".to_owned());
    }
    let output = name::join(outcome, "applies");
    let then = |holds: bool| [(output.clone(), Then::Literal(holds.into()))].into();
    let is_open = ways.iter().all(Row::tests_nothing);
    let bars = bars.into_iter().map(|row| (row, then(false)));
    let ways = ways.into_iter().filter(|_| !is_open);
    let (inputs, rules) = sheet.finish(bars.chain(ways.map(|row| (row, then(true)))));

    let mut cites = Vec::from_iter(consequence.iter().map(|it| quoting(source, it)));
    cites.extend(effects.iter().map(|it| Cite::naming(&it.clause)));

    let facts = condition.facts().into_iter().map(|it| it.words.clone());
    Ok(Some(Reading {
        table: Table {
            id: output.clone(),
            name: title(source, &consequence, &premise.scope),
            hit_policy: HitPolicy::First,
            cites,
            inputs,
            default: Some(then(is_open)),
            outputs: vec![Output {
                name: output.clone(),
                ty: ValueType::Boolean,
            }],
            rules,
        },
        caveats: leftovers::scope(source, &premise.scope),
        expressed: facts.chain(consequence).chain(effects).collect(),
    }))
}

/// The rows that say no, which come first, and those that say yes.
fn rows(sheet: &Sheet<'_>, condition: &Condition) -> Result<(Vec<Row>, Vec<Row>), Unread> {
    let parts = match condition {
        Condition::All(parts) => parts.as_slice(),
        only => std::slice::from_ref(only),
    };
    let (mut bars, mut ways) = (Vec::new(), vec![Row::default()]);
    for part in parts {
        let met = sheet.rows(part, true).and_then(|own| product(&ways, &own));
        let failed = sheet.rows(part, false);
        let is_exception = matches!(part, Condition::Not(_));
        match (met, failed) {
            (Ok(met), Ok(failed))
                if is_exception || met.len() > MOST_WAYS.max(ways.len() + failed.len()) =>
            {
                bars.extend(failed);
            }
            (Ok(met), _) => ways = met,
            (Err(_), failed) => bars.extend(failed?),
        }
    }
    Ok((bars, ways))
}

/// Whether the words state a rule, and this provision adds a test to those of its lead-in.
fn decides(source: &Source, provision: &Provision) -> bool {
    let (Some(clause), Some(formula)) = (source.clause(&provision.clause), &provision.condition)
    else {
        return false;
    };
    let is_weighed = source.cues(clause).iter().any(|it| it.sort == Sort::Factor);
    let leaves = formula.leaves();
    let is_own = |id: &str| {
        let above = source
            .clause(id)
            .into_iter()
            .flat_map(|it| ancestry(source, it));
        above.into_iter().any(|it| it.id == clause.id)
    };
    let asks = |it: &Passage| {
        let rest = source
            .clause(&it.clause)
            .map(|own| &own.words[it.range.end..]);
        rest.is_some_and(|rest| rest.starts_with('?'))
    };
    let mut passages = leaves
        .iter()
        .map(|it| &it.words)
        .chain(&provision.consequence);
    // A bare "that" or "which" is as common in description as in rules.
    let tests = |it: &&Leaf| {
        let text = it.words.text(source);
        let is_description = it.part == Part::Scope
            && it.lead_ins.is_empty()
            && leaves.len() == 1
            && opened_by(source, &it.words, "that|which");
        // "A runway other than the main one" only narrows a noun.
        let narrows = it.part == Part::Exception
            && it.lead_ins.is_empty()
            && follows(source, &it.words, EXCLUSION);
        !narrows && (!is_description || has_threshold(text))
    };
    let is_rule = leaves.iter().any(tests) && !clause.words.starts_with("For example");
    is_rule
        && !is_weighed
        && provision.list != Some(ListKind::Factors)
        && leaves.iter().any(|it| is_own(&it.words.clause))
        && !passages.any(asks)
}

/// Whether one of some phrases stands just before a passage.
fn follows(source: &Source, passage: &Passage, phrases: &str) -> bool {
    let before = passage.preceding(source).trim_end().to_lowercase();
    phrases.split('|').any(|it| before.ends_with(it))
}

fn worded(source: &Source, passages: &[Passage]) -> Vec<Passage> {
    let has_words = |it: &&Passage| !name::title(it.text(source)).is_empty();
    passages.iter().filter(has_words).cloned().collect()
}

/// The provision without its tests, so that it still says whom it is about.
fn title(source: &Source, consequence: &[Passage], scope: &[Passage]) -> String {
    let mut passages = [consequence, scope].concat();
    passages.sort_by_key(|it| (source.position(&it.clause), it.range.start));
    let mut runs: Vec<Passage> = Vec::new();
    for passage in passages {
        let is_near = |last: &&mut Passage| {
            last.clause == passage.clause && passage.range.start <= last.range.end + JOINING_BYTES
        };
        match runs.last_mut().filter(is_near) {
            Some(last) => last.range.end = last.range.end.max(passage.range.end),
            None => runs.push(passage),
        }
    }
    Vec::from_iter(runs.iter().map(|it| name::title(it.text(source)))).join(" … ")
}

/// The limbs that spell out a consequence, and have no tests of their own.
fn effects(source: &Source, provision: &Provision) -> Vec<Passage> {
    if matches!(provision.list, None | Some(ListKind::Conditions)) {
        return Vec::new();
    }
    let limbs = source.children(&provision.clause);
    let is_plain = |limb: &&Clause| {
        limb.is_operative()
            && !limb.label.is_empty()
            && source.cues(limb).is_empty()
            && !states_test(&limb.words)
            && quantity::read(&limb.words).is_empty()
    };
    limbs.filter(is_plain).map(whole).collect()
}

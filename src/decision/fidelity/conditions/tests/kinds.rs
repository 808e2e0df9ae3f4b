//! Kinds of sentence, each drafted rightly and then spoilt in every simple way.

use serde_json::json;

use super::{brief, compiled, findings};
use crate::decision::Decision;

/// A rule is its inputs, by index and with the value that it tests, and its outcome.
type Rule = (Vec<(usize, bool)>, bool);

/// The names share no word with any text, so only the quotes say what they mean.
fn draft(quotes: &[&str], rules: &[Rule], default: bool, keeps_unused: bool) -> Decision {
    let name = |at: usize| format!("fact_{}", char::from(b'p' + at as u8));
    let is_used = |at: &usize| rules.iter().any(|it| it.0.iter().any(|cell| cell.0 == *at));
    let inputs = (0..quotes.len()).filter(|at| keeps_unused || is_used(at));
    let input = |at| json!({"name": name(at), "type": "boolean", "cites": {"quote": quotes[at]}});
    let rule = |(cells, then): &Rule| {
        let when = serde_json::Map::from_iter(cells.iter().map(|it| (name(it.0), json!(it.1))));
        json!({"when": when, "then": {"outcome": then}})
    };
    let table = json!({
        "id": "t",
        "hit_policy": "FIRST",
        "inputs": Vec::from_iter(inputs.map(input)),
        "outputs": [{"name": "outcome", "type": "boolean"}],
        "rules": Vec::from_iter(rules.iter().map(rule)),
        "default": {"outcome": default},
    });
    compiled(table.to_string())
}

/// "-2 01" is a rule that gives false on input 2, then one that gives true on inputs 0 and 1.
fn rules(written: &str) -> Vec<Rule> {
    let rule = |it: &str| {
        let cells = it
            .chars()
            .filter_map(|c| Some((c.to_digit(10)? as usize, true)));
        (cells.collect(), !it.starts_with('-'))
    };
    written.split(' ').map(rule).collect()
}

/// Each spoilt set of rules, and whether its unused inputs stay.
fn spoilt(right: &[Rule]) -> Vec<(Vec<Rule>, bool)> {
    let mut spoilt = Vec::new();
    for (at, (cells, then)) in right.iter().enumerate() {
        let with =
            |new: Vec<Rule>, count: usize| [&right[..at], &new, &right[at + count..]].concat();
        spoilt.push((with(vec![(cells.clone(), !then)], 1), true));
        if cells.len() > 1 {
            let apart = cells.iter().map(|it| (vec![*it], *then));
            spoilt.push((with(apart.collect(), 1), true));
            for dropped in cells {
                let left = Vec::from_iter(cells.iter().copied().filter(|it| it != dropped));
                spoilt.extend([true, false].map(|it| (with(vec![(left.clone(), *then)], 1), it)));
            }
        }
        if let Some((next, _)) = right.get(at + 1).filter(|next| next.1 == *then) {
            let both = cells.iter().chain(next).copied().collect();
            spoilt.push((with(vec![(both, *then)], 2), true));
        }
        if !then {
            spoilt.extend([true, false].map(|it| (with(Vec::new(), 1), it)));
        }
    }
    spoilt
}

const KINDS: &[(&str, &str, &str)] = &[
    (
        "(1) In this Act, kennel means a building that—\n(a) may hold dogs; and\n(b) is fenced.",
        "may hold dogs|is fenced",
        "01",
    ),
    (
        "(1) A boat may dock if:\n(a) it is damaged; or\n(b) there is a pressing need for shelter:\n(i) from wind; or\n(ii) from ice.",
        "is damaged|a pressing need|from wind|from ice",
        "0 12 13",
    ),
    (
        "(1) A refund is due if the ticket was bought online and the show is cancelled, or the venue has closed.",
        "bought online|show is cancelled|venue has closed",
        "01 2",
    ),
    (
        "(1) Where a tenant has given notice, the landlord shall return the bond if the flat is clean.",
        "has given notice|flat is clean",
        "01",
    ),
    (
        "(1) A trailer that is registered and carries a lamp may use the bridge.",
        "is registered|carries a lamp",
        "01",
    ),
    (
        "(1) A member may vote only if the member has paid the fee and attends the meeting.",
        "paid the fee|attends the meeting",
        "01",
    ),
    (
        "(1) Leave is granted in the case of illness, bereavement or jury service.",
        "illness|bereavement|jury service",
        "0 1 2",
    ),
    (
        "You are eligible for the bonus if:\n\n- you work full time\n- you joined before June\n",
        "work full time|joined before June",
        "01",
    ),
    (
        "You can take a paid day for:\n\n- moving house\n- jury service\n",
        "moving house|jury service",
        "0 1",
    ),
    (
        "4 Permits\n(1) A driver is entitled to a permit if the driver lives in the zone.\n(2) A driver is also entitled to a permit if the driver is a nurse.\n(3) Subsection (1) does not apply if the driver is banned.",
        "lives in the zone|is a nurse|is banned",
        "-2 0 1",
    ),
    (
        "(1) A van may enter if:\n(a) it meets the limits in Part 2 (other than section 5); and\n(b) it is insured.",
        "meets the limits|is insured",
        "01",
    ),
    (
        "(1) Where a train is expected to be cancelled or in the case of a strike, the rider shall be offered the choice between:\n(a) a refund; and\n(b) a later train.",
        "expected to be cancelled|a strike",
        "0 1",
    ),
    (
        "(1) A grant is paid to a farmer who owns the land and keeps the records, unless the farmer is bankrupt.",
        "owns the land|keeps the records|is bankrupt",
        "-2 01",
    ),
    (
        "(1) The registrar shall not issue a licence unless the applicant is an adult and holds insurance.",
        "is an adult|holds insurance",
        "01",
    ),
    (
        "(1) An employee who has completed probation and whose role is remote may claim the allowance.",
        "completed probation|role is remote",
        "01",
    ),
    (
        "Full-time staff who work from home can expense a desk once they have passed probation.",
        "work from home|passed probation",
        "01",
    ),
    (
        "We reimburse a taxi when:\n\n- you land after midnight\n- the trains have stopped, or\n- you carry equipment\n",
        "land after midnight|trains have stopped|carry equipment",
        "0 1 2",
    ),
    (
        "(1) A person commits an offence if the person—\n(a) lights a fire; and\n(b) either—\n(i) leaves it; or\n(ii) lets it spread.\n(2) It is a defence if the person had a permit.",
        "lights a fire|leaves it|lets it spread",
        "01 02",
    ),
    (
        "1. This Article applies where the contract was concluded online, the goods are defective and the buyer informs the seller.",
        "concluded online|goods are defective|informs the seller",
        "012",
    ),
    (
        "(1) “Dependant” means a person who lives with the member and is supported by the member.",
        "lives with the member|supported by the member",
        "01",
    ),
    (
        "(1) A worker is entitled to leave, provided that the worker gave notice, except where the site is closed.",
        "gave notice|site is closed",
        "-1 0",
    ),
    (
        "(1) If—\n(a) a levy is unpaid; and\n(b) a reminder was sent,\nthe council may sue, unless the debtor has appealed.",
        "levy is unpaid|reminder was sent|has appealed",
        "-2 01",
    ),
    (
        "(1) No fee is payable by a student or by a pensioner.",
        "a student|a pensioner",
        "0 1",
    ),
    (
        "You can fly business class if your flight is overnight or lasts all day, and your manager approves.",
        "is overnight|lasts all day|manager approves",
        "02 12",
    ),
    (
        "(1) The following persons are exempt:\n(a) a judge;\n(b) a nurse; and\n(c) a pilot.",
        "a judge|a nurse|a pilot",
        "0 1 2",
    ),
    (
        "Contractors are not eligible. You get the stipend if you are employed by us and based in a listed country.",
        "employed by us|based in a listed country",
        "01",
    ),
    (
        "(1) A claim lapses when the claimant dies or leaves the country.",
        "claimant dies|leaves the country",
        "0 1",
    ),
    (
        "(1) A trader must register if the trader, in the course of business, imports tobacco and sells it.",
        "imports tobacco|sells it",
        "01",
    ),
];

#[test]
fn each_kind_of_sentence_passes_when_right_and_is_caught_when_spoilt() {
    let mut wrong = Vec::new();
    for (law, quotes, written) in KINDS {
        let (quotes, right) = (Vec::from_iter(quotes.split('|')), rules(written));
        let found = findings(&draft(&quotes, &right, false, true), law);
        if !found.is_empty() {
            wrong.push(format!("{law}: {}", found[0].message));
        }
        let spoilt = spoilt(&right)
            .into_iter()
            .map(|(rules, keeps)| (rules, false, keeps));
        for (rules, default, keeps) in spoilt.chain([(right, true, true)]) {
            if findings(&draft(&quotes, &rules, default, keeps), law).is_empty() {
                wrong.push(format!("{law}: passed {rules:?} {default} {keeps}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// A flipped rule is left out: with such names it reads as a right table with one input inverted.
#[test]
fn the_alternatives_under_need_not_unless_are_not_both_needed() {
    let law = "4 Notice\n(1) A keeper need not give notice unless the animal is dangerous or the keeper has moved.";
    let quotes = ["is dangerous", "has moved"];
    let found = |written| {
        brief(&findings(
            &draft(&quotes, &rules(written), false, true),
            law,
        ))
    };
    assert_eq!(found("0 1"), "");
    assert_eq!(found("01"), "connective_mismatch 1 4(1)");
}

#[test]
fn some_faults_show_without_a_formula() {
    let weighing = "(1) The board has regard to:\n(a) the cost; and\n(b) the risk.";
    let both = ["the cost", "the risk"];
    let idle = findings(&draft(&both, &rules("0"), false, true), weighing);
    assert_eq!(
        Vec::from_iter(idle.iter().map(|it| it.clause.as_deref())),
        [Some("(1)(b)")]
    );
    let uncited = findings(&draft(&both, &rules("0"), false, false), weighing);
    assert_eq!(
        Vec::from_iter(uncited.iter().map(|it| it.clause.as_deref())),
        [Some("(1)(b)")]
    );
}

#[test]
fn a_threshold_beside_the_quoted_words_is_missed() {
    let law = "4 Leave\n(1) Leave is due if the worker has served abroad for at least 12 months.";
    let found = |quote| brief(&findings(&draft(&[quote], &rules("0"), false, true), law));
    assert_eq!(found("has served abroad"), "dropped_condition 1 4(1)");
    assert_eq!(found("has served abroad for at least 12 months"), "");
}

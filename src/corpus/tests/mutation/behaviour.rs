//! What a table does, found by running it on every case that could differ. It owes nothing to the
//! analyser that the benchmark measures.

use std::collections::{BTreeMap, BTreeSet};

use rust_decimal::Decimal;
use serde_json::{Value, json};

use crate::corpus::limbs::thresholds;
use crate::corpus::tests::compile;
use crate::corpus::{Column, Document, Draft, Outcome, Row, ValueType};
use crate::decision::Decision;
use crate::finding::Finding;
use crate::policy::{Case, Conclusion, Policy};

/// A prime step, which visits every case but reaches unlike ones early.
const STRIDE: usize = 1_000_003;

const LIKELY_CASES: usize = 32;

/// The values to try, by input.
type Domains<'a> = BTreeMap<&'a str, Vec<Value>>;

/// Whether two tables give the same result on every case, and leave the same facts to a person.
pub fn same(a: &Draft, b: &Draft) -> bool {
    let changes_hands =
        |x: &Column| (b.columns.iter()).any(|y| x.name == y.name && x.judgement != y.judgement);
    if a.columns.iter().any(changes_hands) {
        return false;
    }
    let domains = domains([a, b]);
    // A long conjunction fires in few cases, so a difference is found sooner by trying those first.
    let rows = a.rows.iter().chain(&b.rows);
    let changed = rows.filter(|row| !(a.rows.contains(row) && b.rows.contains(row)));
    let likely = changed.flat_map(|row| cases(narrowed(&domains, row)).take(LIKELY_CASES));
    let (a, b) = (compile(&a.files()), compile(&b.files()));
    likely.chain(cases(domains.clone())).all(|given| {
        let before = run(&a, &given);
        assert!(
            matches!(before, Ok(_) | Err("no_match")),
            "{before:?}: {given}"
        );
        before == run(&b, &given)
    })
}

/// Whether a finding is a gap or an unreachable rule that the table really has.
pub fn confirms(draft: &Draft, finding: &Finding) -> bool {
    match (finding.code.as_str(), &finding.witness) {
        ("gap", Some(witness)) => run(&compile(&draft.files()), witness) == Err("no_match"),
        ("unreachable_rule", _) => {
            let mut changed = draft.clone();
            let mut rows = changed.rows.iter_mut();
            let Some(row) = rows.find(|row| finding.rule.as_ref() == Some(&row.id)) else {
                return false;
            };
            row.then = match row.then {
                Outcome::Boolean(holds) => Outcome::Boolean(!holds),
                Outcome::Number(amount) => Outcome::Number(amount + Decimal::ONE),
            };
            same(draft, &changed)
        }
        _ => false,
    }
}

fn run(decision: &Decision, given: &Value) -> Result<Conclusion, &'static str> {
    let (inputs, answers) = decision.split_answers(given);
    let case = Case {
        inputs: &inputs,
        function: None,
        answers: &answers,
    };
    let outcome = decision.evaluate(&case, None);
    outcome.map(|it| it.conclusion).map_err(|error| error.code)
}

fn cases(domains: Domains<'_>) -> impl Iterator<Item = Value> {
    let count: usize = domains.values().map(Vec::len).product();
    (0..count).map(move |step| {
        let mut rest = step * STRIDE % count;
        let mut given = json!({});
        for (name, values) in &domains {
            given[name] = values[rest % values.len()].clone();
            rest /= values.len();
        }
        given
    })
}

/// With each boolean that a row tests fixed as the row wants it.
fn narrowed<'a>(domains: &Domains<'a>, row: &'a Row) -> Domains<'a> {
    let mut domains = domains.clone();
    for cell in &row.cells {
        if let Ok(holds) = cell.test.parse::<bool>() {
            domains.insert(&cell.column, vec![json!(holds)]);
        }
    }
    domains
}

/// For each input, one value from each stretch that the cells can tell apart.
fn domains(drafts: [&Draft; 2]) -> Domains<'_> {
    let values = |column: &Column| match column.ty {
        ValueType::Boolean => vec![json!(true), json!(false)],
        ValueType::Number => {
            let rows = drafts.iter().flat_map(|draft| &draft.rows);
            let cells = rows.flat_map(|row| &row.cells);
            let cells = cells.filter(|cell| cell.column == column.name);
            let bounds = cells.flat_map(|cell| thresholds(&cell.test));
            around(&bounds.map(|(_, bound)| bound).collect())
        }
    };
    let columns = drafts.iter().flat_map(|draft| &draft.columns);
    columns.map(|it| (it.name.as_str(), values(it))).collect()
}

fn around(bounds: &BTreeSet<Decimal>) -> Vec<Value> {
    let mut points = vec![bounds.first().map_or(Decimal::ZERO, |it| it - Decimal::ONE)];
    let mut bounds = bounds.iter().peekable();
    while let Some(&bound) = bounds.next() {
        let next = bounds.peek().map_or(bound + Decimal::TWO, |next| **next);
        points.extend([bound, (bound + next) / Decimal::TWO]);
    }
    let number = |point: &Decimal| Value::Number(point.to_string().parse().unwrap());
    points.iter().map(number).collect()
}

#[test]
fn the_engine_tells_real_changes_and_warnings_from_empty_ones() {
    let Document { source, expected } = crate::corpus::tests::reading::fees();
    let original = Draft::of(&expected.decisions[0], &source);
    let with_second_tier = |test: &str| {
        let mut draft = original.clone();
        draft.rows[1].cells[0].test = test.to_owned();
        draft
    };
    assert!(same(&original, &with_second_tier(">= 7")));
    assert!(!same(&original, &with_second_tier("> 7.01")));

    let unreachable = Finding::warning("unreachable_rule", "").on_rule("r2");
    assert!(confirms(&with_second_tier("< 3"), &unreachable));
    assert!(!confirms(&original, &unreachable));
    for hardship in [true, false] {
        let witness = json!({"late_days": 1, "hardship": hardship});
        let gap = Finding::warning("gap", "").with_witness(witness);
        assert_eq!(confirms(&original, &gap), hardship);
    }
}

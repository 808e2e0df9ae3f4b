//! Compares the analysis with running every case of a small generated table.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::decision::analysis::space::Space;
use crate::decision::analysis::{Budget, changes, merge, search};
use crate::feel::{Notes, Value};

/// A column's declaration, the cells that it may have, and values that tell all of those apart.
type Sort = (&'static str, &'static [&'static str], &'static str);

const SORTS: [Sort; 7] = [
    ("boolean", &["true", "false"], "[true, false]"),
    (
        "boolean, nullable: true",
        &["true", "not(true)", "null"],
        "[true, false, null]",
    ),
    (
        "number",
        &["< 2", "<= 2", "> 2", "[2..4)", ">= 4", "!= 2", "2, > 4"],
        "[1, 2, 3, 4, 5]",
    ),
    (
        "number, nullable: true",
        &["< 2", ">= 2", "not(< 2)", "!= 2", "null", "not(2)"],
        "[1, 2, 3, null]",
    ),
    (
        "number, values: [1, 3, 5]",
        &["< 3", ">= 3", "(3..5)", "1, 5"],
        "[1, 3, 5]",
    ),
    (
        "string",
        &[r#""a""#, r#""a", "b""#, r#"not("a")"#, r#"not("a", "b")"#],
        r#"["a", "b", "z"]"#,
    ),
    (
        "date",
        &[
            r#"<= date("2027-01-02")"#,
            r#">= date("2027-01-03")"#,
            r#"< date("2027-01-02")"#,
        ],
        r#"["2027-01-01", "2027-01-02", "2027-01-03"]"#,
    ),
];
const POLICIES: [&str; 11] = [
    "UNIQUE",
    "FIRST",
    "PRIORITY",
    "ANY",
    "COLLECT",
    "RULE ORDER",
    "OUTPUT ORDER",
    "COLLECT\naggregation: SUM",
    "COLLECT\naggregation: MIN",
    "COLLECT\naggregation: MAX",
    "COLLECT\naggregation: COUNT",
];
/// Highest first.
const PRIORITY: [usize; 3] = [1, 2, 0];

#[derive(Debug, Clone)]
struct Model {
    sorts: [Sort; 3],
    policy: &'static str,
    /// A choice of cell for each column, and an output.
    rules: Vec<([Option<usize>; 3], usize)>,
    default: Option<usize>,
}

fn model() -> impl Strategy<Value = Model> {
    let rule = (
        prop::array::uniform3(prop::option::weighted(0.55, 0..84usize)),
        0..3usize,
    );
    let policy = prop_oneof![select(&POLICIES[..4]), select(&POLICIES[..])];
    let rules = prop::collection::vec(rule, 1..7);
    (
        prop::array::uniform3(select(&SORTS[..])),
        policy,
        rules,
        prop::option::weighted(0.3, 0..3usize),
    )
        .prop_map(|(sorts, policy, rules, default)| Model {
            sorts,
            policy,
            rules,
            default,
        })
}

impl Model {
    fn compile(&self) -> Decision {
        let inputs = (0..3).map(|at| format!("{{name: c{at}, type: {}}}", self.sorts[at].0));
        let rules = self.rules.iter().map(|(cells, out)| {
            let cell = |at: usize| {
                let choices = self.sorts[at].1;
                Some(format!("c{at}: '{}'", choices[cells[at]? % choices.len()]))
            };
            format!(
                "{} => {out}",
                Vec::from_iter((0..3).filter_map(cell)).join(", ")
            )
        });
        let text = text(
            self.policy,
            &Vec::from_iter(inputs).join(", "),
            &Vec::from_iter(rules),
        );
        let text = text.replace(
            "out, type: number",
            &format!("out, type: number, values: {PRIORITY:?}"),
        );
        lone(
            &(text
                + &self
                    .default
                    .map(|it| format!("default: {{out: {it}}}"))
                    .unwrap_or_default()),
        )
    }

    fn cases(&self) -> Vec<Json> {
        (0..3).fold(vec![json!({})], |cases, at| {
            let values: Vec<Json> = serde_json::from_str(self.sorts[at].2).unwrap();
            let extend = |(mut case, value): (Json, &Json)| {
                case[format!("c{at}")] = value.clone();
                case
            };
            cases
                .iter()
                .flat_map(|case| values.iter().map(|it| (case.clone(), it)))
                .map(extend)
                .collect()
        })
    }
}

fn value(case: &Json, decision: &Decision, column: usize) -> Value {
    let input = &decision.tables[0].inputs[column];
    input
        .domain
        .admit(&Value::from_json(&case[&input.name]).unwrap())
        .unwrap()
}

fn matching(decision: &Decision, case: &Json) -> Vec<usize> {
    let rules = decision.tables[0].rules.iter().filter(|rule| {
        rule.when.iter().all(|cell| {
            let value = value(case, decision, cell.column);
            cell.tests
                .matches(&value, &(), &mut Notes::default())
                .unwrap()
        })
    });
    rules.map(|rule| rule.number - 1).collect()
}

/// How many of the merged regions hold a case.
fn holding(
    space: &Space<'_>,
    groups: &[Vec<super::super::region::Region>],
    decision: &Decision,
    case: &Json,
) -> usize {
    let holds = groups.iter().flatten().filter(|region| {
        region.limits().iter().all(|(axis, atoms)| {
            let atom = space.axes[*axis]
                .atom_of(&value(case, decision, *axis))
                .unwrap();
            atoms.iter().any(|it| it == atom)
        })
    });
    holds.count()
}

proptest! {
    #![proptest_config(Config {
        cases: 160,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn findings_are_those_of_running_every_case(model in model()) {
        let decision = model.compile();
        let space = Space::new(&[(&decision, &decision.tables[0])]).unwrap();
        let index = crate::decision::analysis::index::Index::new(&space, &space.sides[0].rules);
        let holes = search::gaps(&space, &index, usize::MAX, &mut Budget::new()).holes;
        let holes = merge::gather(&space, holes);
        let out = |rule: usize| model.rules[rule].1;
        let (mut gap, mut clashes, mut deciding) = (false, BTreeSet::new(), BTreeSet::new());
        for case in model.cases() {
            let (hits, outcome) = (matching(&decision, &case), outcome(&decision, &case));
            prop_assert_eq!(holding(&space, &holes, &decision, &case), usize::from(hits.is_empty()));
            gap |= outcome["error"] == "no_match";
            for (a, b) in hits.iter().flat_map(|&a| hits.iter().map(move |&b| (a, b))) {
                if a < b && outcome["error"] == "multiple_matches" && (model.policy == "UNIQUE" || out(a) != out(b)) {
                    clashes.insert(format!("Rules {} and {}", a + 1, b + 1));
                }
            }
            deciding.extend(hits.iter().copied().filter(|&rule| match model.policy {
                "FIRST" => rule == hits[0],
                "PRIORITY" => outcome["out"] == out(rule),
                _ => true,
            }));
        }
        let (findings, unchecked) = audit(&decision);
        let with = |code| findings.iter().filter(move |it| it.code == code);
        prop_assert_eq!(unchecked, Vec::<String>::new());
        prop_assert_eq!(with("gap").next().is_some(), gap);
        let pairs = with("overlap").map(|it| it.message.split(" of ").next().unwrap().to_owned());
        prop_assert_eq!(BTreeSet::from_iter(pairs), clashes);
        let idle = (0..model.rules.len()).filter(|it| !deciding.contains(it)).map(|it| Some((it + 1).to_string()));
        prop_assert_eq!(Vec::from_iter(with("unreachable_rule").map(|it| it.rule.clone())), Vec::from_iter(idle));
    }

    #[test]
    fn changes_are_those_of_running_every_case(model in model(), other in model(), edit in 0..7, at in 0..6usize) {
        let (mut edited, at) = (model.clone(), at % model.rules.len());
        match edit {
            0 => edited.rules.rotate_left(at),
            1 => edited.policy = other.policy,
            2 => edited.default = other.default,
            3 => edited.rules[at] = other.rules[0],
            4 => edited.rules.insert(at, other.rules[0]),
            5 => edited.rules.push(model.rules[at]),
            _ => edited = Model { sorts: model.sorts, ..other },
        }
        let (before, after) = (model.compile(), edited.compile());
        let space = Space::new(&[(&before, &before.tables[0]), (&after, &after.tables[0])]).unwrap();
        let regions = changes::find(&space, &mut Budget::new()).regions.into_values();
        let groups: Vec<_> = regions.flat_map(|it| merge::gather(&space, it)).collect();
        let mut same = true;
        for case in model.cases() {
            let differs = outcome(&before, &case) != outcome(&after, &case);
            prop_assert_eq!(holding(&space, &groups, &before, &case), usize::from(differs), "{}", case);
            same &= !differs;
        }
        let behaviour = compared(&before, &after);
        prop_assert_eq!(behaviour.equivalent, Some(same));
        prop_assert_eq!(behaviour.changes.len(), groups.len().min(50));
    }
}

//! Tables long enough that the index of their rules has several words, and atoms that share a set.

use countersign::decision::Decision;
use countersign::policy::{Answers, Case, Conclusion, Policy};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

/// A cell's form, its lower end, and how far its upper end lies above that.
type Cell = (u8, i64, i64);

fn written((form, low, width): Cell) -> String {
    let high = low + width;
    match form {
        0 => "-".to_owned(),
        1 => format!("> {low}"),
        2 => format!("not([{low}..{high}))"),
        3 => format!("{low}, {high}"),
        _ => format!("({low}..{high}]"),
    }
}

fn passes((form, low, width): Cell, value: i64) -> bool {
    let high = low + width;
    match form {
        0 => true,
        1 => value > low,
        2 => !(low..high).contains(&value),
        3 => value == low || value == high,
        _ => low < value && value <= high,
    }
}

fn compile(policy: &str, rules: &[[Cell; 2]]) -> Decision {
    let rules = rules.iter().enumerate().map(
        |(at, [a, b])| json!({"when": {"a": written(*a), "b": written(*b)}, "then": {"rule": at}}),
    );
    let number = |name| json!({"name": name, "type": "number"});
    let table = json!({
        "id": "long", "hit_policy": policy, "inputs": [number("a"), number("b")],
        "outputs": [number("rule")], "rules": Vec::from_iter(rules),
    });
    Decision::compile(&[("tables/long.dmn.yaml".to_owned(), table.to_string())].into()).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    /// `a` has few end points and `b` many, so that only some columns are indexed exactly.
    #[test]
    fn the_rules_found_are_those_that_a_scan_finds(
        rules in vec([(0..6_u8, 0..20_i64, 1..9_i64), (0..6_u8, 0..600_i64, 1..300_i64)], 60..400),
        cases in vec((-1..30_i64, -1..900_i64), 60),
    ) {
        let (collect, first) = (compile("COLLECT", &rules), compile("FIRST", &rules));
        for (a, b) in cases {
            let hits = (0..rules.len()).filter(|at| passes(rules[*at][0], a) && passes(rules[*at][1], b));
            let hits = Vec::from_iter(hits.map(|at| json!({"rule": at})));
            let case = Case { inputs: &json!({"a": a, "b": b}), function: None, answers: &Answers::new() };
            for (table, wanted) in [(&collect, Some(json!(hits))), (&first, hits.first().cloned())] {
                let wanted = wanted.map(Conclusion::Completed).ok_or("no_match");
                prop_assert_eq!(&table.conclude(&case).map_err(|it| it.code), &wanted);
                let traced = table.evaluate(&case, None).map(|it| it.conclusion);
                prop_assert_eq!(&traced.map_err(|it| it.code), &wanted);
            }
        }
    }
}

/// Most of each set is empty, so the search strides over it, and the last stride is not whole.
#[test]
fn each_rule_of_a_sparse_table_is_found_wherever_it_stands() {
    let (across, down) = (37, 43);
    let places = (0..across * down).map(|at| (at % across, at / across));
    let rules = Vec::from_iter(places.clone().map(|(a, b)| [(4, a, 1), (4, b, 1)]));
    let table = compile("UNIQUE", &rules);
    let decide = |a: f64, b: i64| {
        let case = Case {
            inputs: &json!({"a": a, "b": b}),
            function: None,
            answers: &Answers::new(),
        };
        table.conclude(&case).map_err(|it| it.code)
    };
    for (rule, (a, b)) in places.enumerate() {
        let wanted = Ok(Conclusion::Completed(json!({"rule": rule})));
        assert_eq!(decide(a as f64 + 0.5, b + 1), wanted);
    }
    assert_eq!(decide(0.0, 1), Err("no_match"));
}

//! Compares the engine with a slow, obvious evaluator on generated tables. Its cells are closures,
//! it knows no FEEL, and it settles judgement by trying every combination of answers.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

const POLICIES: [&str; 11] = [
    "UNIQUE",
    "FIRST",
    "PRIORITY",
    "ANY",
    "COLLECT",
    "RULE ORDER",
    "OUTPUT ORDER",
    "SUM",
    "MIN",
    "MAX",
    "COUNT",
];
/// The output's values, highest priority first.
const PRIORITY: [i64; 3] = [1, 2, 0];
const COLUMNS: usize = 4;
/// Stands for null in the second opinion.
const NULL: i64 = -99;

/// Every column's values are modelled as integers. End points are even, so odd ones fill the gaps.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Sort {
    Boolean,
    Listed,
    Number,
    NullableNumber,
    Date,
    Text,
}

impl Sort {
    fn values(self) -> Vec<i64> {
        match self {
            Self::Boolean => vec![0, 2],
            Self::Listed => vec![0, 2, 4],
            Self::NullableNumber => (-1..=5).chain([NULL]).collect(),
            Self::Number | Self::Date | Self::Text => (-1..=5).collect(),
        }
    }

    fn json(self, value: i64) -> Json {
        match self {
            _ if value == NULL => Json::Null,
            Self::Boolean => json!(value != 0),
            Self::Date => json!(format!("2027-01-0{}", value + 2)),
            Self::Text => json!(format!("t{}", value + 2)),
            _ => json!(value),
        }
    }

    fn feel(self, value: i64) -> String {
        match self {
            Self::Date => format!("date({})", self.json(value)),
            _ => self.json(value).to_string(),
        }
    }
}

/// Which sort of cell, and its two end points.
type Form = (usize, i64, i64);
type Test = Box<dyn Fn(i64, &[i64]) -> bool>;

/// A cell's text and meaning.
fn cell(sorts: &[Sort], column: usize, (form, a, b): Form) -> (String, Test) {
    let sort = sorts[column];
    let (a, b) = if sort == Sort::Boolean {
        (a % 2 * 2, b % 2 * 2)
    } else {
        (a * 2, b * 2)
    };
    let (x, y) = (sort.feel(a), sort.feel(b));
    let other = (column + 1) % COLUMNS;
    let ordered = sort != Sort::Boolean;
    let listable = matches!(sort, Sort::Boolean | Sort::Listed);
    match form {
        0 => (x, Box::new(move |v, _| v == a)),
        1 => (format!("not({x})"), Box::new(move |v, _| v != a)),
        2 => (format!("{x}, {y}"), Box::new(move |v, _| v == a || v == b)),
        3 if ordered => (format!("< {x}"), Box::new(move |v, _| v != NULL && v < a)),
        4 if ordered => (
            format!("not(< {x})"),
            Box::new(move |v, _| v != NULL && v >= a),
        ),
        5 if ordered && a < b => (format!("({x}..{y}]"), Box::new(move |v, _| a < v && v <= b)),
        6 if listable && sorts[other] == sort => (
            format!("!= c{other}"),
            Box::new(move |v, all| v != all[other]),
        ),
        _ => ("-".to_owned(), Box::new(|_, _| true)),
    }
}

#[derive(Debug, Clone)]
struct Model {
    policy: &'static str,
    sorts: Vec<Sort>,
    judged: Vec<bool>,
    rules: Vec<(Vec<Form>, i64)>,
    default: Option<i64>,
    /// Picks each supplied value.
    picks: Vec<usize>,
}

fn models() -> impl Strategy<Value = Model> {
    use Sort::*;
    use prop::collection::vec;
    let sort = prop::sample::select(vec![
        Boolean,
        Boolean,
        Listed,
        Listed,
        Number,
        NullableNumber,
        Date,
        Text,
    ]);
    let rule = (vec((0..13_usize, 0..3_i64, 0..3_i64), COLUMNS), 0..3_i64);
    let columns = (
        vec(sort, COLUMNS),
        vec(any::<bool>(), COLUMNS),
        vec(0..840_usize, COLUMNS),
    );
    let parts = (
        prop::sample::select(&POLICIES[..]),
        columns,
        vec(rule, 1..6),
        prop::option::of(0..3_i64),
    );
    parts.prop_map(|(policy, (sorts, judged, picks), rules, default)| Model {
        policy,
        sorts,
        judged,
        rules,
        default,
        picks,
    })
}

impl Model {
    fn file(&self) -> Json {
        let input = |(column, sort): (usize, &Sort)| {
            let ty = match sort {
                Sort::Boolean => "boolean",
                Sort::Date => "date",
                Sort::Text => "string",
                _ => "number",
            };
            json!({
                "name": format!("c{column}"), "type": ty, "judgement": self.judged[column],
                "nullable": *sort == Sort::NullableNumber, "values": (*sort == Sort::Listed).then(|| sort.values()),
            })
        };
        let rule = |(cells, output): &(Vec<_>, i64)| {
            let when = cells
                .iter()
                .enumerate()
                .map(|(at, it)| (format!("c{at}"), cell(&self.sorts, at, *it).0));
            json!({"when": Json::from_iter(when), "then": {"v": output}})
        };
        let aggregation = Some(self.policy).filter(|policy| POLICIES[7..].contains(policy));
        json!({
            "id": "t", "hit_policy": aggregation.map_or(self.policy, |_| "COLLECT"), "aggregation": aggregation,
            "inputs": Vec::from_iter(self.sorts.iter().enumerate().map(input)),
            "outputs": [{"name": "v", "type": "number", "values": PRIORITY}],
            "rules": Vec::from_iter(self.rules.iter().map(rule)),
            "default": self.default.map(|v| json!({"v": v})),
        })
    }

    /// The outputs or the error's code, and the numbers of the rules that decide.
    fn decide(&self, values: &[i64]) -> (Result<Json, &'static str>, Vec<usize>) {
        let matches = |cells: &[_]| {
            (cells.iter().enumerate())
                .all(|(at, it)| cell(&self.sorts, at, *it).1(values[at], values))
        };
        let mut hits: Vec<usize> = (1..=self.rules.len())
            .filter(|n| matches(&self.rules[n - 1].0))
            .collect();
        let mut outputs: Vec<i64> = hits.iter().map(|n| self.rules[n - 1].1).collect();
        let one = |v: i64| Ok(json!({"v": v}));
        let list = |all: &[i64]| Ok(all.iter().map(|v| json!({"v": v})).collect());
        if matches!(self.policy, "PRIORITY" | "OUTPUT ORDER") {
            outputs.sort_by_key(|v| PRIORITY.iter().position(|it| it == v));
        }
        match self.policy {
            "FIRST" => hits.truncate(1),
            "PRIORITY" => hits.retain(|n| self.rules[n - 1].1 == outputs[0]),
            _ => {}
        }
        let result = match (self.policy, &outputs[..], self.default) {
            ("COLLECT" | "RULE ORDER" | "OUTPUT ORDER", [], default) => list(default.as_slice()),
            ("COLLECT" | "RULE ORDER" | "OUTPUT ORDER", all, _) => list(all),
            (_, [], Some(default)) => one(default),
            ("COUNT", all, _) => one(all.len() as i64),
            (_, [], None) => Err("no_match"),
            ("UNIQUE", [_, _, ..], _) => Err("multiple_matches"),
            ("ANY", all, _) if all.iter().any(|v| *v != all[0]) => Err("multiple_matches"),
            ("SUM", all, _) => one(all.iter().sum()),
            ("MIN", all, _) => one(*all.iter().min().unwrap()),
            ("MAX", all, _) => one(*all.iter().max().unwrap()),
            (_, all, _) => one(all[0]),
        };
        (result, hits)
    }

    /// The supplied values with every combination of answers.
    fn worlds(&self) -> Vec<Vec<i64>> {
        (0..COLUMNS).fold(vec![Vec::new()], |worlds, column| {
            let all = self.sorts[column].values();
            let values = if self.judged[column] {
                all
            } else {
                vec![all[self.picks[column] % all.len()]]
            };
            worlds
                .iter()
                .flat_map(|world| values.iter().map(|v| [&world[..], &[*v]].concat()))
                .collect()
        })
    }

    fn named(&self, world: &[i64], judged: bool) -> Json {
        let columns = (0..COLUMNS).filter(|&column| self.judged[column] == judged);
        Json::from_iter(columns.map(|at| (format!("c{at}"), self.sorts[at].json(world[at]))))
    }

    /// Whether changing this one answer ever changes the outcome. All errors count as one.
    fn matters(&self, column: usize) -> bool {
        let differs = |world: &Vec<i64>| {
            let mut changed = world.clone();
            changed[column] = 0;
            self.decide(world).0.ok() != self.decide(&changed).0.ok()
        };
        self.judged[column] && self.worlds().iter().any(differs)
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 1_000,
        rng_seed: RngSeed::Fixed(2027),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn the_engine_agrees_with_enumeration(model in models()) {
        let decision = table(&model.file().to_string());
        let worlds = model.worlds();
        let inputs = model.named(&worlds[0], false);

        let world = &worlds[model.picks[0] % worlds.len()];
        let answered = evaluate(&decision, &inputs, &model.named(world, true), None);
        let answered = answered.map(|it| it.conclusion).map_err(|error| error.code);
        prop_assert_eq!(answered, model.decide(world).0.map(Conclusion::Completed));

        let matter: Vec<String> = (0..COLUMNS).filter(|&it| model.matters(it)).map(|it| format!("c{it}")).collect();
        match evaluate(&decision, &inputs, &json!({}), None) {
            Ok(Outcome { conclusion: Conclusion::AwaitingJudgement(questions), .. }) => {
                prop_assert_eq!(Vec::from_iter(questions.into_iter().map(|it| it.id)), matter);
            }
            Ok(Outcome { conclusion: Conclusion::Completed(outputs), trace }) => {
                let (results, hits): (Vec<_>, Vec<_>) = worlds.iter().map(|it| model.decide(it)).unzip();
                prop_assert!(results.iter().all(|result| result.as_ref() == Ok(&outputs)));
                let step: Step = serde_json::from_value(trace[0].clone()).unwrap();
                let fires = |n: &usize| hits.iter().filter(|it| it.contains(n)).count();
                let expected = (1..=model.rules.len()).filter(|n| fires(n) > 0).map(|n| (n, fires(&n) < hits.len()));
                let traced = step.rules.iter().map(|rule| (rule.number, rule.conditional));
                prop_assert_eq!(Vec::from_iter(traced), Vec::from_iter(expected));
                prop_assert_eq!(step.default.is_some(), model.default.is_some() && hits.iter().any(Vec::is_empty));
            }
            Err(_) => prop_assert!(worlds.iter().all(|world| model.decide(world).0.is_err())),
        }
    }
}

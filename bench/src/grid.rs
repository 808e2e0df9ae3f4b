//! Seeded tables and cases, written for Countersign and for ZEN.
//!
//! A table is a shuffled grid over three numbers and two enumerations.

use std::ops::Range;

use anyhow::{Result, anyhow};
use countersign::decision::Decision;
use countersign::files::Files;
use fastrand::Rng;
use serde_json::{Map, Value, json};

const INPUTS: [&str; 5] = ["amount", "age", "days", "region", "segment"];
const NUMBERS: usize = 3;
/// How wide a band of a number is.
const BAND: usize = 10;

/// Into how many parts each input is cut.
pub type Sizes = [usize; 5];

#[derive(Clone, Copy, PartialEq)]
pub enum HitPolicy {
    First,
    Unique,
    Collect,
}

#[derive(Clone)]
pub struct Rule {
    /// For an enumeration, places in its list.
    pub cells: [Range<usize>; 5],
    pub fee: usize,
}

#[derive(Clone)]
pub struct Grid {
    policy: HitPolicy,
    /// Where each input's values end.
    ends: Sizes,
    pub rules: Vec<Rule>,
}

impl HitPolicy {
    pub fn name(self) -> &'static str {
        match self {
            Self::First => "FIRST",
            Self::Unique => "UNIQUE",
            Self::Collect => "COLLECT",
        }
    }
}

impl Grid {
    /// Under `COLLECT` each rule also takes the next band of amounts, so that a case can match two.
    pub fn new(sizes: Sizes, policy: HitPolicy) -> Self {
        // An enumeration that is not cut has two values, and every rule lists both.
        let widths: Sizes = std::array::from_fn(|input| match (input, sizes[input]) {
            (..NUMBERS, _) => BAND,
            (_, 1) => 2,
            _ => 1,
        });
        let rule = |fee: usize| {
            let mut rest = fee;
            let mut cells = std::array::from_fn(|input| {
                let part = rest % sizes[input];
                rest /= sizes[input];
                part * widths[input]..(part + 1) * widths[input]
            });
            if policy == HitPolicy::Collect {
                cells[0].end += BAND;
            }
            Rule { cells, fee }
        };
        let mut rules: Vec<Rule> = (0..sizes.iter().product()).map(rule).collect();
        Rng::with_seed(1).shuffle(&mut rules);
        Self {
            policy,
            ends: std::array::from_fn(|input| sizes[input] * widths[input]),
            rules,
        }
    }

    /// Narrows one rule to leave a gap, and widens another to overlap its neighbour.
    pub fn with_faults(mut self) -> Self {
        let mut inner = (self.rules.iter_mut()).filter(|rule| rule.cells[0].start == BAND);
        for end in [2 * BAND - 3, 2 * BAND + 3] {
            inner.next().expect("amounts have three bands").cells[0].end = end;
        }
        self
    }

    /// Each matches some rule. Amounts have cents.
    pub fn cases(&self, count: usize) -> Vec<Value> {
        let mut random = Rng::with_seed(2);
        let mut value = |input: usize| {
            let at = random.usize(..self.ends[input]);
            match input {
                0 => serde_json::from_str(&format!("{at}.{:02}", random.usize(..100)))
                    .expect("it is a number"),
                1..NUMBERS => json!(at),
                _ => json!(format!("v{at}")),
            }
        };
        let mut case = || Map::from_iter((0..5).map(|at| (INPUTS[at].to_owned(), value(at))));
        (0..count).map(|_| case().into()).collect()
    }

    /// The two languages write these cells alike.
    fn cell(&self, input: usize, range: &Range<usize>) -> String {
        let Range { start, end } = *range;
        match (input, start == 0, end >= self.ends[input]) {
            (NUMBERS.., ..) => values(range.clone()).join(", "),
            (_, true, false) => format!("< {end}"),
            (_, false, true) => format!(">= {start}"),
            _ => format!("[{start}..{end})"),
        }
    }

    pub fn files(&self, id: &str) -> Files {
        let mut text = format!("id: {id}\nhit_policy: {}\ninputs:\n", self.policy.name());
        for (input, name) in INPUTS.iter().enumerate() {
            let listed = values(0..self.ends[input]).join(", ");
            text += &match input {
                ..NUMBERS => format!("  - {{name: {name}, type: number}}\n"),
                _ => format!("  - {{name: {name}, type: string, values: [{listed}]}}\n"),
            };
        }
        text += "outputs: [{name: fee, type: number}]\nrules:\n";
        for Rule { cells, fee } in &self.rules {
            let cell = |at: usize| format!("{}: '{}'", INPUTS[at], self.cell(at, &cells[at]));
            let when = Vec::from_iter((0..5).map(cell)).join(", ");
            text += &format!("  - {{when: {{{when}}}, then: {{fee: {fee}}}}}\n");
        }
        [(format!("tables/{id}.dmn.yaml"), text)].into()
    }

    /// ZEN's decision model. Only its analysis needs the inputs' schema, which would slow its runs.
    pub fn zen_model(&self, with_schema: bool) -> String {
        let rule = |rule: &Rule| {
            let mut row = json!({"_id": format!("r{}", rule.fee), "fee": rule.fee.to_string()});
            for (input, name) in INPUTS.iter().enumerate() {
                row[name] = self.cell(input, &rule.cells[input]).into();
            }
            row
        };
        let column = |name: &str| json!({"id": name, "name": name, "field": name});
        let table = json!({
            "hitPolicy": if self.policy == HitPolicy::Collect { "collect" } else { "first" },
            "inputs": INPUTS.map(column),
            "outputs": [column("fee")],
            "rules": Vec::from_iter(self.rules.iter().map(rule)),
        });
        let request = match with_schema {
            true => json!({"schema": self.schema().to_string()}),
            false => json!({}),
        };
        let model = json!({
            "nodes": [
                {"id": "in", "name": "request", "type": "inputNode", "content": request},
                {"id": "table", "name": "grid", "type": "decisionTableNode", "content": table},
                {"id": "out", "name": "response", "type": "outputNode", "content": {}},
            ],
            "edges": [
                {"id": "a", "sourceId": "in", "targetId": "table"},
                {"id": "b", "sourceId": "table", "targetId": "out"},
            ],
        });
        model.to_string()
    }

    fn schema(&self) -> Value {
        let mut schema = json!({"type": "object", "required": INPUTS});
        for (input, name) in INPUTS.iter().enumerate() {
            let listed = Vec::from_iter((0..self.ends[input]).map(|at| format!("v{at}")));
            schema["properties"][name] = match input {
                ..NUMBERS => json!({"type": "number"}),
                _ => json!({"type": "string", "enum": listed}),
            };
        }
        schema
    }
}

fn values(places: Range<usize>) -> Vec<String> {
    places.map(|at| format!("\"v{at}\"")).collect()
}

pub fn compile(files: &Files) -> Result<Decision> {
    Decision::compile(files).map_err(|malformed| anyhow!("{:?}", malformed.findings))
}

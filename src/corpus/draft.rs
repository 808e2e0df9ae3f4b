//! Writes a golden decision as the cited table that a faithful drafter would submit.

use indexmap::IndexSet;
use rust_decimal::Decimal;
use serde_json::{Map, Value, json};

use super::limbs::{Limbs, thresholds};
use super::{Fact, Golden, GoldenRule, Outcome, Quote, ValueType};
use crate::files::Files;
use crate::finding::Reason;
use crate::source::Source;

/// A `FIRST` table with one output, open to change before it is written out.
#[derive(Debug, Clone, PartialEq)]
pub struct Draft {
    pub name: String,
    /// The provision's opening words, which the table cites.
    pub opening: Quote,
    pub columns: Vec<Column>,
    pub outcome: ValueType,
    pub outcome_unit: Option<String>,
    pub rows: Vec<Row>,
    pub default: Option<Outcome>,
    /// The limb that states the default's amount.
    pub default_clause: Option<String>,
    pub style: Style,
}

/// How a table cites its source. Authors differ, and a faithful table should pass in each style.
#[derive(Debug, Clone, Copy, PartialEq, strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Style {
    /// Inputs quote their words, and rules name their limbs.
    Quotes,
    /// Inputs and rules both name their limbs.
    Ids,
    /// Inputs name their limbs, and rules only the provision.
    Inputs,
    /// Rules name their limbs, and inputs nothing.
    Rules,
    /// Rules name their limbs, and inputs only the provision.
    LeadIn,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    pub name: String,
    pub ty: ValueType,
    /// A judgement's clauses are also marked as left to discretion.
    pub judgement: bool,
    pub quote: Quote,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Row {
    /// `r1` for the first golden rule, and so on.
    pub id: String,
    pub cells: Vec<Cell>,
    pub then: Outcome,
    /// What it cites besides its cells' clauses: the limb that states its amount.
    pub clauses: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Cell {
    pub column: String,
    /// FEEL unary tests.
    pub test: String,
    /// The limb that lays down this test.
    pub clauses: Vec<String>,
}

impl Draft {
    pub const FILE: &str = "tables/provision.dmn.yaml";

    pub fn of(golden: &Golden, source: &Source) -> Self {
        let limbs = Limbs::of(golden, source);
        let column = |fact: &Fact| Column {
            name: column_name(fact),
            ty: fact.ty,
            judgement: fact.judgement,
            quote: fact.quote.clone(),
        };
        let rules = golden.rules.iter().zip(1..);
        Self {
            name: golden.clause.clone(),
            opening: golden.quote.clone(),
            columns: golden.facts.iter().map(column).collect(),
            outcome: golden.outcome,
            outcome_unit: golden.outcome_unit.clone(),
            rows: (rules.map(|(rule, number)| row(golden, rule, number, &limbs))).collect(),
            default: golden.default,
            style: Style::Quotes,
            default_clause: match golden.default {
                Some(Outcome::Number(amount)) => limbs.stating(&[amount], &[], &[]),
                _ => None,
            },
        }
    }

    pub fn files(&self) -> Files {
        Files::from([(Self::FILE.to_owned(), self.to_yaml())])
    }

    /// One input or rule to a line, each in YAML's flow style.
    pub fn to_yaml(&self) -> String {
        let output = with_unit("outcome", self.outcome_unit.as_deref());
        let then = |outcome: Outcome| format!("{{{}: {outcome}}}", json!(output));
        let ids = |quote: &Quote| Value::from_iter(quote.clauses.iter().map(by_id));
        let input = |column: &Column| {
            let cites = match self.style {
                Style::Quotes => json!({"quote": column.quote.text}),
                Style::Ids | Style::Inputs => ids(&column.quote),
                Style::Rules => json!([]),
                Style::LeadIn => ids(&self.opening),
            };
            json!({
                "name": column.name,
                "type": column.ty.to_string(),
                "judgement": column.judgement,
                "cites": cites,
            })
        };
        let rule = |row: &Row| {
            let cells = row.cells.iter();
            let when: Map<_, _> = cells
                .map(|it| (it.column.clone(), json!(it.test)))
                .collect();
            let mut cited: Vec<_> = match self.style {
                Style::Inputs => row.clauses.iter().map(by_id).collect(),
                _ => row.cited().into_iter().map(by_id).collect(),
            };
            if cited.is_empty() {
                cited.extend(self.opening.clauses.iter().map(by_id));
            }
            let (id, when, then, cites) =
                (json!(row.id), json!(when), then(row.then), json!(cited));
            format!("{{id: {id}, when: {when}, then: {then}, cites: {cites}}}")
        };
        let mut cites = vec![json!({"quote": self.opening.text})];
        cites.extend(self.default_clause.iter().map(by_id));
        let outputs = [json!({"name": output, "type": self.outcome.to_string()})];
        let mut lines = vec![
            "id: provision".to_owned(),
            format!("name: {}", json!(self.name)),
            "hit_policy: FIRST".to_owned(),
            format!("cites: {}", json!(cites)),
            list("inputs", self.columns.iter().map(input)),
            list("outputs", outputs),
            list("rules", self.rows.iter().map(rule)),
        ];
        lines.extend(self.default.map(|it| format!("default: {}", then(it))));
        lines.push(format!(
            "provenance:\n  {}\n",
            list("unmapped", self.markers())
        ));
        lines.join("\n")
    }

    fn markers(&self) -> impl Iterator<Item = Value> {
        let judgements = self.columns.iter().filter(|column| column.judgement);
        let clauses: IndexSet<_> = judgements.flat_map(|it| &it.quote.clauses).collect();
        let marker = |clause| json!({"clause": clause, "reason": Reason::Discretion});
        clauses.into_iter().map(marker)
    }
}

impl Row {
    /// The ids of the clauses that it cites, each once.
    pub fn cited(&self) -> IndexSet<&String> {
        let tested = self.cells.iter().flat_map(|cell| &cell.clauses);
        tested.chain(&self.clauses).collect()
    }
}

fn row(golden: &Golden, rule: &GoldenRule, number: usize, limbs: &Limbs<'_>) -> Row {
    let numbers = |test| thresholds(test).map(|(_, it)| it).collect::<Vec<Decimal>>();
    let tested =
        || (golden.facts.iter()).filter_map(|fact| Some((fact, rule.when.get(&fact.name)?)));
    let amount_clause = match rule.then {
        Outcome::Number(amount) => {
            let bounds: Vec<_> = tested().flat_map(|(_, test)| numbers(test)).collect();
            let quoted: Vec<_> = tested().flat_map(|(it, _)| &it.quote.clauses).collect();
            limbs.stating(&[amount], &bounds, &quoted)
        }
        Outcome::Boolean(_) => None,
    };
    let cell = |(fact, test): (&Fact, _)| {
        // A fact is quoted at its first tier, and a later tier has a limb of its own.
        let mut tests = (golden.rules.iter()).filter_map(|rule| rule.when.get(&fact.name));
        let is_later_tier = fact.ty == ValueType::Number && tests.next() != Some(test);
        let is_tiered = is_later_tier || tests.any(|other| other != test);
        let tier = match &amount_clause {
            Some(clause) if is_tiered && fact.ty == ValueType::Number => Some(clause.clone()),
            None if is_later_tier => limbs.stating(&numbers(test), &[], &[]),
            _ => None,
        };
        Cell {
            column: column_name(fact),
            test: test.clone(),
            clauses: tier.map_or_else(|| fact.quote.clauses.clone(), |clause| vec![clause]),
        }
    };
    Row {
        id: format!("r{number}"),
        cells: tested().map(cell).collect(),
        then: rule.then,
        clauses: amount_clause.iter().cloned().collect(),
    }
}

fn column_name(fact: &Fact) -> String {
    with_unit(&fact.name, fact.unit.as_deref())
}

/// A table has no place for a unit but the column's name.
fn with_unit(name: &str, unit: Option<&str>) -> String {
    let unit = unit.map(|it| {
        it.to_lowercase()
            .replace(|c: char| !c.is_alphanumeric(), "_")
    });
    match unit {
        Some(unit) if !name.contains(&unit) => format!("{name}_{unit}"),
        _ => name.to_owned(),
    }
}

fn by_id(clause: &String) -> Value {
    json!({"clause": clause})
}

fn list(key: &str, items: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    let lines: String = items.into_iter().map(|it| format!("\n  - {it}")).collect();
    if lines.is_empty() {
        format!("{key}: []")
    } else {
        format!("{key}:{lines}")
    }
}

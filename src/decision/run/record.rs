//! Writes what happened into the trace.

use indexmap::IndexSet;
use serde_json::Value as Json;

use super::admit::follow;
use super::matching::{Fires, Frame, Verdict};
use super::{TRACE_STEPS, Work, size};
use crate::decision::trace::{
    Cell, Cited, FiredRule, InputValue, JudgementState, Step, UsedDefault,
};
use crate::decision::{Citation, OutputCell, Rule, Table};
use crate::feel::{Context, Path, Value};
use crate::policy::CaseError;
use crate::source::Source;

pub fn table_step(node: &str, table: &Table) -> Step {
    Step {
        node: node.to_owned(),
        file: table.file.clone(),
        table: Some(table.id.clone()),
        hit_policy: Some(table.hit_policy),
        aggregation: table.aggregation,
        ..Step::default()
    }
}

pub fn verdict(
    step: &mut Step,
    frame: &Frame<'_>,
    verdict: &Verdict,
    source: Option<&Source>,
    work: &mut Work,
) -> Result<(), CaseError> {
    let table = frame.table;
    for (column, (input, value)) in table.inputs.iter().zip(&frame.values).enumerate() {
        let judgement = input.question.as_ref().map(|_| match (value, verdict) {
            (Some(_), _) => JudgementState::Answered,
            (None, Verdict::TurnsOn(columns)) if columns.contains(&column) => {
                JudgementState::Awaited
            }
            (None, _) => JudgementState::Irrelevant,
        });
        step.inputs.push(input_value(
            input.name.clone(),
            value.as_ref(),
            judgement,
            work,
        )?);
    }
    let Verdict::Decided(decided) = verdict else {
        return Ok(());
    };
    for &(index, fires) in &decided.rules {
        let fired = fired_rule(table, &table.rules[index], fires, source);
        work.spend(rule_size(&fired))?;
        step.rules.push(fired);
    }
    let default = table.default.as_ref().zip(decided.default);
    step.default = default.map(|(default, fires)| UsedDefault {
        then: output_cells(table, &default.then),
        cites: cited(&table.cites, source),
        conditional: fires == Fires::Sometimes,
    });
    Ok(())
}

/// What an expression reads.
pub fn paths_read(
    paths: &[Path],
    visible: &Context,
    judgement_at: impl Fn(&Path) -> Option<JudgementState>,
    work: &mut Work,
) -> Result<Vec<InputValue>, CaseError> {
    let read = |path: &Path| {
        let (value, length) = follow(visible, path).unzip();
        let judgement = judgement_at(path);
        input_value(
            path[..length.unwrap_or(path.len())].join("."),
            value,
            judgement,
            work,
        )
    };
    let mut inputs = paths.iter().map(read).collect::<Result<Vec<_>, _>>()?;
    inputs.dedup();
    Ok(inputs)
}

fn input_value(
    name: String,
    value: Option<&Value>,
    judgement: Option<JudgementState>,
    work: &mut Work,
) -> Result<InputValue, CaseError> {
    work.spend(value.map_or(TRACE_STEPS, size))?;
    Ok(InputValue {
        name,
        value: value.map_or(Json::Null, Value::to_json),
        judgement,
    })
}

fn fired_rule(table: &Table, rule: &Rule, fires: Fires, source: Option<&Source>) -> FiredRule {
    let when = rule.when.iter().map(|cell| {
        let input = &table.inputs[cell.column];
        Cell {
            column: input.name.clone(),
            text: cell.tests.to_string(),
            cites: cited(&input.cites, source),
        }
    });
    FiredRule {
        number: rule.number,
        id: rule.id.clone(),
        annotation: rule.annotation.clone(),
        when: when.collect(),
        then: output_cells(table, &rule.then),
        cites: cited(&rule.cites, source),
        conditional: fires == Fires::Sometimes,
    }
}

/// A column's citations are repeated in each rule that fires, so a trace can outgrow its files.
fn rule_size(rule: &FiredRule) -> usize {
    let cells = rule.when.iter().chain(&rule.then);
    let quotes = cites_of(rule).map(|cited| cited.quote.as_ref().map_or(0, String::len));
    let texts = cells.map(|cell| cell.column.len() + cell.text.len());
    let annotation = rule.annotation.iter().map(String::len);
    quotes
        .chain(texts)
        .chain(annotation)
        .map(|bytes| TRACE_STEPS + bytes)
        .sum()
}

fn cites_of(rule: &FiredRule) -> impl Iterator<Item = &Cited> {
    rule.cites
        .iter()
        .chain(rule.when.iter().flat_map(|cell| &cell.cites))
}

fn output_cells(table: &Table, then: &[OutputCell]) -> Vec<Cell> {
    let cells = table.outputs.iter().zip(then).map(|(output, cell)| Cell {
        column: output.name.clone(),
        text: cell.to_string(),
        cites: Vec::new(),
    });
    cells.collect()
}

/// A quote that runs across clauses is given once for each.
pub fn cited(cites: &[Citation], source: Option<&Source>) -> Vec<Cited> {
    let mut all = Vec::new();
    for citation in cites {
        let mut clauses: Vec<_> = citation.clause_ids(source).into_iter().map(Some).collect();
        if clauses.is_empty() {
            clauses.push(None);
        }
        all.extend(clauses.into_iter().map(|clause| Cited {
            clause,
            quote: citation.quote.clone(),
        }));
    }
    all
}

pub fn clauses(step: &Step) -> Vec<String> {
    let of_default = step.default.iter().flat_map(|default| &default.cites);
    let cited = step
        .rules
        .iter()
        .flat_map(cites_of)
        .chain(of_default)
        .chain(&step.cites);
    let ids: IndexSet<&String> = cited.filter_map(|cited| cited.clause.as_ref()).collect();
    ids.into_iter().cloned().collect()
}

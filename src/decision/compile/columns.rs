//! Reads a table's inputs and outputs, and the expressions that feed the inputs.

use std::collections::{HashMap, HashSet};

use super::{literal, provenance};
use crate::decision::format::record::{Lined, Name, Text};
use crate::decision::report::Report;
use crate::decision::{Input, Output, ValueType, format};
use crate::feel::{Expression, Patterns, Scope, SyntaxError, Type};
use crate::wording::{excerpt, single_spaced};

/// What a table may read from outside.
pub struct Names {
    /// Open for a lone table, whose facts are whatever its expressions name.
    pub scope: Scope,
    /// Decisions that give one value, with that output's name. The id alone stands for the value.
    pub single_outputs: HashMap<String, String>,
}

impl Names {
    pub fn open() -> Self {
        Self {
            scope: Scope::open(),
            single_outputs: HashMap::new(),
        }
    }
}

/// The columns that could be read, and the names of those that could not, which are not reported
/// again in every rule.
pub struct Columns<T> {
    pub sound: Vec<T>,
    pub faulty: HashSet<String>,
}

impl<T> Columns<T> {
    /// Reads each entry that has a name of its own.
    fn read<E>(
        entries: Vec<Lined<E>>,
        name_of: impl Fn(&E) -> Option<&Name>,
        mut column: impl FnMut(String, Lined<E>, &mut Report) -> Option<T>,
        report: &mut Report,
    ) -> Self {
        let (mut sound, mut faulty) = (Vec::new(), HashSet::new());
        let mut seen = UniqueNames::default();
        for entry in entries {
            let Some(name) = name_of(&entry.value).map(|Name(name)| name.clone()) else {
                continue;
            };
            if seen.claim(&name, entry.line, report) {
                match column(name.clone(), entry, report) {
                    Some(column) => sound.push(column),
                    None => drop(faulty.insert(name)),
                }
            }
        }
        Self { sound, faulty }
    }
}

/// Names that must differ, and by more than their spacing, which FEEL ignores.
#[derive(Default)]
pub struct UniqueNames(HashMap<String, usize>);

impl UniqueNames {
    /// Whether the name was free. If it was not, that is reported.
    pub fn claim(&mut self, name: &str, line: usize, report: &mut Report) -> bool {
        let spelling = single_spaced(name);
        let first = self.0.insert(spelling.replace('’', "'"), line);
        if let Some(first) = first {
            let message = format!("“{name}” is already used on line {first}.");
            let remedy = "Rename one of them.".to_owned();
            report.error_with("duplicate_name", line, message, remedy);
        }
        first.is_none()
    }
}

pub fn outputs(entries: Vec<Lined<format::Output>>, report: &mut Report) -> Columns<Output> {
    let output = |name: String, entry: Lined<format::Output>, report: &mut Report| {
        let Lined { line, value } = entry;
        let ty = value.r#type.0?.0;
        let domain = literal::domain(&name, ty, value.values, value.nullable, report);
        Some(Output { name, line, domain })
    };
    Columns::read(entries, |entry| entry.name.0.as_ref(), output, report)
}

pub fn inputs(
    entries: Vec<Lined<format::Input>>,
    names: &Names,
    report: &mut Report,
) -> Columns<Input> {
    // A name that stands for its own fact may hold anything, so the parser has to be told of it.
    let own_facts = entries.iter().filter_map(|entry| own_fact(&entry.value));
    let known = names.scope.iter().map(|(name, _)| name);
    let open = (own_facts.chain(known)).fold(Scope::open(), |all, name| all.with(name, Type::Any));
    let in_workflow = !names.scope.is_open();

    let input = |name: String, entry: Lined<format::Input>, report: &mut Report| {
        let Lined { line, value } = entry;
        let cites = provenance::citations(value.cites, report);
        let ty = value.r#type.0?.0;
        let domain = literal::domain(&name, ty, value.values, value.nullable, report);
        let (text, text_line) = match &value.expression {
            Some(Lined { line, value }) => (value.0.as_str(), *line),
            None => (name.as_str(), line),
        };
        let is_judgement = value.judgement == Some(true);
        let parsed = if is_judgement {
            judgement(text, &open, &mut report.patterns)
        } else if in_workflow {
            in_scope(
                text,
                &names.scope,
                &names.single_outputs,
                ty,
                &mut report.patterns,
            )
        } else {
            in_scope(text, &open, &names.single_outputs, ty, &mut report.patterns)
        };
        let subject = format!("The input “{name}”");
        let expression = report_syntax(parsed, &subject, text, text_line, report)?;
        if value.expression.is_none() && expression.paths().is_empty() {
            let message = format!("{subject} has a name that reads as a value, not as a fact.");
            report.error_with("invalid_feel", line, message, "Rename it.".to_owned());
        }
        let question = is_judgement.then(|| match expression.ast().path() {
            Some(path) if in_workflow => path.join("."),
            _ => name.clone(),
        });
        Some(Input {
            name,
            line,
            expression,
            domain,
            question,
            cites,
        })
    };
    Columns::read(entries, |entry| entry.name.0.as_ref(), input, report)
}

fn own_fact(entry: &format::Input) -> Option<&str> {
    let Name(name) = entry.name.0.as_ref()?;
    let is_name = |Lined { value, .. }: &Lined<Text>| value.0 == *name;
    (entry.expression.as_ref().is_none_or(is_name) && !name.contains('.')).then_some(name)
}

fn judgement(
    text: &str,
    scope: &Scope,
    patterns: &mut Patterns,
) -> Result<Expression, SyntaxError> {
    let expression = Expression::parse_among(text, scope, patterns)?;
    if expression.ast().path().is_some() {
        return Ok(expression);
    }
    Err(SyntaxError {
        message: "a person supplies a judgement, so it cannot be computed".to_owned(),
        remedy: Some("Leave “expression” out, or give a path such as claim.hardship.".to_owned()),
        span: 0..text.len(),
    })
}

fn in_scope(
    text: &str,
    scope: &Scope,
    single_outputs: &HashMap<String, String>,
    column: ValueType,
    patterns: &mut Patterns,
) -> Result<Expression, SyntaxError> {
    let expression = match single_outputs.get(text) {
        Some(output) => Expression::parse_among(&format!("{text}.{output}"), scope, patterns)?,
        None => Expression::parse_among(text, scope, patterns)?,
    };
    of_type(expression, column)
}

/// The expression, unless it is certain to give what its column refuses.
pub fn of_type(expression: Expression, column: ValueType) -> Result<Expression, SyntaxError> {
    if column.could_hold(expression.ty()) {
        return Ok(expression);
    }
    let remedy = match expression.ty() {
        Type::DaysDuration => Some("Give the column the type days.".to_owned()),
        Type::Context(fields) => (fields.iter().next())
            .map(|(field, _)| format!("Name one of its fields, as in {expression}.{field}.")),
        _ => None,
    };
    Err(SyntaxError {
        message: format!(
            "it gives {}, but the column's type is {column}",
            expression.ty()
        ),
        remedy,
        span: 0..expression.text().len(),
    })
}

/// Passes on what was parsed, or reports why not. `subject` names the place, as in "The input “a”".
pub fn report_syntax<T>(
    parsed: Result<T, SyntaxError>,
    subject: &str,
    text: &str,
    line: usize,
    report: &mut Report,
) -> Option<T> {
    parsed
        .map_err(|error| {
            let message = format!("{subject} reads “{}”: {}.", excerpt(text), error.message);
            report.error_with("invalid_feel", line, message, error.remedy);
        })
        .ok()
}

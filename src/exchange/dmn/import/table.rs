//! Turns a DMN decision table into a draft's table.

use std::collections::{HashMap, HashSet};

use serde_json::{Value as Json, json};

use super::draft::{Draft, Task};
use super::names::{Meaning, Names, Resolved};
use crate::decision::{Aggregation, Table, ValueType};
use crate::exchange::dmn::export::CITATIONS;
use crate::exchange::dmn::grid::{self, Grid};
use crate::exchange::dmn::item::{Item, Kind};
use crate::exchange::dmn::xml::Element;
use crate::exchange::dmn::{Read, text};
use crate::exchange::literal;
use crate::feel::{Type, UnaryTests, Value};
use crate::wording::{cut, excerpt, single_spaced};
use crate::yaml::write::stated;

const MAX_NAME_BYTES: usize = 190;

/// A column's distinct cells, by their text in the model.
type Cells<'g> = HashMap<&'g str, (String, UnaryTests)>;

struct Column {
    name: String,
    ty: ValueType,
    nullable: bool,
}

impl<'a> Draft<'a, '_> {
    /// `None` where a column holds something that a draft's table cannot, such as a list.
    pub fn table(
        &mut self,
        task: &Task<'a, '_>,
        grid: &mut Grid<'a>,
        names: &mut Names,
    ) -> Read<Option<Meaning>> {
        self.inherit_types(task, grid)?;
        let grid = &*grid;
        names.reads.clear();
        let sources = grid
            .inputs
            .iter()
            .map(|it| self.resolve(&it.expression, names));
        let sources = sources.collect::<Read<Vec<_>>>()?;
        let cells = self.cells(grid, names)?;
        let default = grid.default();
        let mut rows = Vec::new();
        for row in grid.rules.iter().map(|it| &it.then).chain(&default) {
            rows.push(
                row.iter()
                    .map(|it| self.resolve(it, names))
                    .collect::<Read<Vec<_>>>()?,
            );
        }
        let inputs = input_columns(grid, &sources, &cells);
        let is_lax = inputs.iter().flatten().any(|it| it.nullable);
        let (Some(mut inputs), Some(outputs)) = (inputs, output_columns(task, grid, &rows, is_lax))
        else {
            return Ok(None);
        };

        let formulas = rows
            .iter()
            .flatten()
            .filter(|it| it.literal.is_none())
            .map(|it| &it.text);
        let reading = cells
            .iter()
            .flat_map(HashMap::values)
            .filter(|(_, it)| grid::computed(it).next().is_some());
        let read = HashSet::from_iter(
            formulas
                .chain(reading.map(|(text, _)| text))
                .map(|it| single_spaced(it)),
        );
        self.name_inputs(grid, &sources, &read, &mut inputs);
        let then = |row: &[Resolved]| {
            let pairs = outputs.iter().zip(row);
            Json::from_iter(
                pairs.map(|(column, cell)| (column.name.clone(), output_cell(cell, column.ty))),
            )
        };
        let (mut rules, mut rule_lines) = (Vec::new(), HashMap::new());
        let headings = Vec::from_iter(grid.element.all("annotation"));
        for ((rule, row), number) in grid.rules.iter().zip(&rows).zip(1..) {
            let written = inputs.iter().zip(&cells).zip(&rule.when);
            let when = written.map(|((column, cells), cell)| {
                (column.name.clone(), cells[cell.text.as_str()].0.clone())
            });
            let before = self.before(rule.element);
            let label = before["id"]
                .as_str()
                .map_or_else(|| format!("{number}"), str::to_owned);
            rule_lines.insert(label, rule.element.line());
            rules.push(stated(json!({
                "id": before["id"],
                "when": Json::from_iter(when.filter(|(_, cell)| cell != "-")),
                "then": then(row),
                "annotation": self.annotation(rule.element, &headings),
                "cites": before["cites"],
            })));
        }
        let (before, stem) = (self.before(grid.element), self.stem("tables", task.id));
        let columns = grid.inputs.iter().zip(&sources).zip(&inputs);
        let table = json!({
            "id": if self.original.is_some_and(|it| it.workflow.is_null()) { task.id } else { &stem },
            "name": if before.is_null() { json!(task.owner.attribute("label").unwrap_or(task.id)) } else { before["name"].clone() },
            "version": before["version"],
            "hit_policy": grid.hit_policy,
            "aggregation": grid.aggregation,
            "inputs": Vec::from_iter(columns.map(|((input, source), column)| self.input(input, source, column))),
            "outputs": Vec::from_iter(grid.outputs.iter().zip(&outputs).map(|(output, column)| self.output(output, column))),
            "rules": rules,
            "default": rows.get(grid.rules.len()).map(|row| then(row)),
            "cites": before["cites"],
            "source": before["source"],
            "provenance": before["provenance"],
            "import_notes": before["import_notes"],
        });
        let path = format!("tables/{stem}.dmn.yaml");
        let node = self.add(task, ("decision", path.clone()), names);
        (node.table, node.rule_lines) = (Some((path, table)), rule_lines);
        Ok(Some(meaning(task.id, grid, &outputs)))
    }

    fn cells<'g>(&mut self, grid: &'g Grid<'a>, names: &mut Names) -> Read<Vec<Cells<'g>>> {
        let mut columns = vec![Cells::new(); grid.inputs.len()];
        for rule in &grid.rules {
            for (cell, known) in rule.when.iter().zip(&mut columns) {
                if known.contains_key(cell.text.as_str()) {
                    continue;
                }
                let (mut text, tests) = self.resolve_cell(cell, names)?;
                // In a draft's file, bare words in quotes could be taken for text.
                let is_words = text
                    .chars()
                    .all(|it| it.is_alphanumeric() || " _-".contains(it));
                if is_words && grid::computed(&tests).next().is_some() {
                    text = format!("= {}", text::operand(&text, true));
                }
                known.insert(&cell.text, (text, tests));
            }
        }
        Ok(columns)
    }

    /// An output without a type has that of its table or its decision.
    fn inherit_types(&mut self, task: &Task<'a, '_>, grid: &mut Grid<'a>) -> Read<()> {
        let typed = Some(grid.element).filter(|it| it.attribute("typeRef").is_some());
        let whole = self.logic.types.declared(
            typed.or(task.owner.child("variable")),
            &mut self.logic.notes,
        )?;
        let (is_only, is_list) = (grid.outputs.len() == 1, grid.gives_list());
        for output in &mut grid.outputs {
            // There, the type may be that of the count and not of what is counted.
            if grid.aggregation == Some(Aggregation::Count) && self.original.is_none() {
                output.item.kind = Kind::Any;
            }
            let part = match &whole.single().kind {
                _ if grid.aggregation.is_some() => None,
                Kind::Record(fields) => output.name.as_ref().and_then(|it| fields.get(it)),
                _ if is_list => is_only.then(|| whole.single()),
                _ => is_only.then_some(&whole),
            };
            let Some(part) = part.filter(|it| it.value_type().is_some()) else {
                continue;
            };
            if output.item.kind == Kind::Any || (is_list && output.item.single().kind == part.kind)
            {
                output.item.kind = part.kind.clone();
            }
            if output.item.kind == part.kind {
                let new = part
                    .limits
                    .iter()
                    .filter(|it| !output.item.limits.contains(it));
                output.item.limits.extend(Vec::from_iter(new.cloned()));
            }
        }
        Ok(())
    }

    /// In a cell, a column hides whatever else has its name, so no name may be one that cells read.
    fn name_inputs(
        &self,
        grid: &Grid<'a>,
        sources: &[Resolved],
        read: &HashSet<String>,
        columns: &mut [Column],
    ) {
        let mut taken = HashSet::new();
        for ((input, source), column) in grid.inputs.iter().zip(sources).zip(columns) {
            let written = single_spaced(&input.written);
            let label = input.element.attribute("label");
            let earlier = self.before(input.element)["name"].as_str();
            let wished = [
                earlier,
                source.is_path.then_some(&*written),
                label,
                Some(&*written),
            ];
            let wished = wished
                .into_iter()
                .flatten()
                .map(|it| cut(&single_spaced(it), MAX_NAME_BYTES));
            let qualified = wished.clone().map(|it| format!("{it} value"));
            let numbered = (1..).map(|number| format!("input {number}"));
            let is_free = |name: &String| {
                let is_harmless = match *name == source.text {
                    true if source.is_path => true,
                    // A lone table takes such a name for that of a fact.
                    true if self.original.is_some() => false,
                    _ => !read.iter().any(|it| text::holds_name(it, name)),
                };
                is_harmless && taken.insert(name.replace('’', "'"))
            };
            column.name = wished
                .chain(qualified)
                .chain(numbered)
                .find(is_free)
                .unwrap_or_default();
        }
    }

    fn input(&mut self, input: &grid::Input<'a>, source: &Resolved, column: &Column) -> Json {
        let before = self.before(input.element);
        let nullable = column.nullable || before["nullable"] == true;
        let mut item = input.item.clone();
        let mut unenforced = Vec::from_iter(item.other_limits().cloned());
        if let Some(path) = &source.fact
            && let Some(fact) = self.facts.get_mut(&path[0])
        {
            if path.len() == 1 {
                fact.is_never_null |= !nullable;
                if fact.item.kind == Kind::Any {
                    fact.item.kind = if item.kind == Kind::Integer {
                        Kind::Integer
                    } else {
                        Kind::Value(column.ty)
                    };
                }
                // A column can list values, but only a fact's schema can hold a range.
                let new = unenforced
                    .iter()
                    .filter(|it| !fact.item.limits.contains(it) && !fact.is_as_exported);
                fact.item.limits.extend(Vec::from_iter(new.cloned()));
            }
            let of_fact = fact
                .item
                .at(&path[1..])
                .filter(|it| it.value_type() == Some(column.ty));
            let limits = of_fact.map_or(&[][..], |it| &it.limits);
            unenforced.retain(|it| !limits.contains(it));
            item.limits.extend_from_slice(limits);
        }
        self.note_unenforced(&unenforced, input.element, &column.name);
        let exported = self
            .original
            .zip(input.element.attribute("id"))
            .and_then(|(it, id)| it.expressions.get(id));
        let is_days = is_days(before, column) && exported == Some(&input.written);
        let expression = match before["expression"].as_str() {
            Some(earlier) if is_days => earlier,
            _ => &source.text,
        };
        stated(json!({
            "name": column.name,
            "expression": (expression != column.name).then_some(expression),
            "type": if is_days { ValueType::Days } else { column.ty },
            "values": item.literals(),
            "nullable": nullable.then_some(true),
            "judgement": (before["judgement"] == true || self.is_judged(source)).then_some(true),
            "cites": before["cites"],
        }))
    }

    /// A column that was drawn anew in a modeler must not hand a person's judgement to the caller.
    fn is_judged(&self, source: &Resolved) -> bool {
        let mut judgements = self
            .original
            .into_iter()
            .flat_map(|it| it.decision.judgements());
        judgements.any(|it| Some(&it.path) == source.fact.as_ref())
    }

    fn output(&mut self, output: &grid::Output<'a>, column: &Column) -> Json {
        let before = self.before(output.element);
        self.note_unenforced(
            &Vec::from_iter(output.item.other_limits().cloned()),
            output.element,
            &column.name,
        );
        stated(json!({
            "name": column.name,
            "type": if is_days(before, column) { ValueType::Days } else { column.ty },
            "values": output.item.literals(),
            "nullable": (column.nullable || before["nullable"] == true).then_some(true),
        }))
    }

    fn note_unenforced(&mut self, limits: &[String], at: Element<'a>, column: &str) {
        for limit in limits.iter().map(|it| excerpt(it)) {
            self.logic.notes.warn(at.remark(format!(
                "The allowed values “{limit}” of the column “{column}” are not enforced. A value outside them is accepted."
            )));
        }
    }

    fn annotation(&self, rule: Element<'a>, headings: &[Element<'a>]) -> Option<String> {
        let entries = rule
            .all("annotationEntry")
            .enumerate()
            .filter_map(|(at, entry)| {
                let text = entry.text_of("text")?;
                match headings.get(at).and_then(|it| it.attribute("name")) {
                    Some(CITATIONS) if self.original.is_some() => None,
                    Some(heading) if headings.len() > 1 => Some(format!("{heading}: {text}")),
                    _ => Some(text),
                }
            });
        let own = rule
            .attribute("label")
            .map(str::to_owned)
            .into_iter()
            .chain(rule.text_of("description"));
        Some(Vec::from_iter(own.chain(entries)).join("; ")).filter(|it| !it.is_empty())
    }
}

fn is_days(before: &Json, column: &Column) -> bool {
    column.ty == ValueType::Number
        && before["type"]
            .as_str()
            .is_some_and(|it| it.eq_ignore_ascii_case("days"))
}

/// The declared type, or else the one type that the values seen have.
fn column_type(item: &Item, seen: impl Iterator<Item = Type>) -> Option<ValueType> {
    if item.kind != Kind::Any {
        return item.value_type();
    }
    let listed = item.values().into_iter().flatten().map(|it| it.ty());
    let mut known = seen
        .chain(listed)
        .filter(|it| !matches!(it, Type::Any | Type::Null));
    let first = known.next().filter(|first| known.all(|it| it == *first))?;
    let all = [
        ValueType::Number,
        ValueType::String,
        ValueType::Boolean,
        ValueType::Date,
    ];
    all.into_iter().find(|it| it.feel() == first)
}

fn allows_null(item: &Item) -> bool {
    item.values().is_some_and(|it| it.contains(&Value::Null))
}

fn input_columns(
    grid: &Grid<'_>,
    sources: &[Resolved],
    cells: &[Cells<'_>],
) -> Option<Vec<Column>> {
    let column = |((input, source), cells): ((&grid::Input<'_>, &Resolved), &Cells<'_>)| {
        let tests = cells.values().flat_map(|(_, it)| it.ast().list());
        let operands =
            tests
                .flat_map(grid::comparisons)
                .map(|(_, operand)| match operand.computed() {
                    Some(expr) if matches!(expr.ty, Type::List(_)) => Type::Any,
                    Some(expr) => expr.ty.clone(),
                    None => operand.constant().map_or(Type::Any, Value::ty),
                });
        Some(Column {
            name: String::new(),
            ty: column_type(&input.item, operands.chain([source.ty.clone()]))?,
            nullable: source.nullable
                || allows_null(&input.item)
                || cells.keys().any(|it| text::mentions_null(it)),
        })
    };
    grid.inputs
        .iter()
        .zip(sources)
        .zip(cells)
        .map(column)
        .collect()
}

/// `is_lax` says that some input can be null, and so any formula can.
fn output_columns(
    task: &Task<'_, '_>,
    grid: &Grid<'_>,
    rows: &[Vec<Resolved>],
    is_lax: bool,
) -> Option<Vec<Column>> {
    let column = |(at, output): (usize, &grid::Output<'_>)| {
        let cells = || rows.iter().map(|row| &row[at]);
        // A default stands for the count, not for what is counted.
        let counted = cells().take(if grid.aggregation == Some(Aggregation::Count) {
            grid.rules.len()
        } else {
            rows.len()
        });
        Some(Column {
            name: output.name.clone().unwrap_or_else(|| task.id.to_owned()),
            ty: column_type(&output.item, counted.map(|it| it.ty.clone()))?,
            nullable: cells().any(|it| it.nullable || (is_lax && it.literal.is_none())),
        })
    };
    grid.outputs.iter().enumerate().map(column).collect()
}

/// A literal of another type goes as a formula, to be refused: a draft would read 5 as the text "5".
fn output_cell(cell: &Resolved, ty: ValueType) -> Json {
    match &cell.literal {
        Some(value) if value.ty().fits(&ty.feel()) => literal(value),
        _ => json!({"feel": cell.text}),
    }
}

fn meaning(id: &str, grid: &Grid<'_>, outputs: &[Column]) -> Meaning {
    let is_count = grid.aggregation == Some(Aggregation::Count);
    let (text, one) = match outputs {
        [only] => {
            let field = if only.name == id && !grid.gives_list() {
                Table::ONLY_OUTPUT
            } else {
                &only.name
            };
            (
                format!("{id}.{field}"),
                if is_count {
                    Type::Number
                } else {
                    only.ty.feel()
                },
            )
        }
        _ => (
            id.to_owned(),
            Type::context(outputs.iter().map(|it| (&it.name, it.ty.feel()))),
        ),
    };
    let ty = if grid.gives_list() {
        Type::list(one)
    } else {
        one
    };
    Meaning {
        text,
        ..Meaning::node(id, ty, outputs.iter().any(|it| it.nullable))
    }
}

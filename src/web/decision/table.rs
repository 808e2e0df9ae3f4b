//! A decision table, drawn for someone who reads no code.

use askama::Template;

use super::review::{input_element, table_element};
use super::words::hit_policy_in_words;
use crate::decision::{Aggregation, Condition, Domain, Input, OutputCell, Rule, Table, ValueType};
use crate::feel::Value;
use crate::service::Result;
use crate::web::markup::{Link, Markup};
use crate::web::review::address::Layout;
use crate::web::review::desk::Desk;
use crate::web::review::parts::rule_element;
use crate::web::review::row::Row;
use crate::web::values::name_in_words;

/// A grid with more inputs than this, or longer names, is too wide for its pane. A few more are
/// allowed where the cells are mostly full, and so would gain little from being listed.
const GRID_INPUTS: usize = 4;
const DENSE_GRID_INPUTS: usize = 6;
const GRID_NAME_BYTES: usize = 100;

/// What a value may be, such as "yes or no".
pub fn allowed(domain: &Domain) -> String {
    let mut words = match domain.ty {
        _ if !domain.values.is_empty() => {
            format!(
                "one of {}",
                Vec::from_iter(domain.values.iter().map(Value::describe)).join(", ")
            )
        }
        _ => unit(domain.ty).to_owned(),
    };
    if domain.nullable {
        words += ", or no value";
    }
    words
}

pub fn unit(ty: ValueType) -> &'static str {
    match ty {
        ValueType::Number => "number",
        ValueType::String => "text",
        ValueType::Boolean => "yes or no",
        ValueType::Date => "date",
        ValueType::Days => "days",
    }
}

fn no_match_in_words(table: &Table) -> &'static str {
    match table.aggregation {
        _ if table.default.is_some() => "If none applies, the default is used.",
        Some(Aggregation::Count) => "If none applies, it is 0.",
        _ if table.gives_list() => "If none applies, the list is empty.",
        _ => "If none applies, the case is refused.",
    }
}

fn natural_layout(table: &Table) -> Layout {
    let filled: usize = table.rules.iter().map(|rule| rule.when.len()).sum();
    let is_dense = filled * 3 >= table.rules.len() * table.inputs.len() * 2;
    let most = if is_dense {
        DENSE_GRID_INPUTS
    } else {
        GRID_INPUTS
    };
    let names: usize = table.inputs.iter().map(|input| input.name.len()).sum();
    if table.inputs.len() <= most && names <= GRID_NAME_BYTES {
        Layout::Grid
    } else {
        Layout::List
    }
}

struct Column<'a> {
    name: String,
    unit: &'static str,
    allowed: String,
    judgement: bool,
    /// How it is worked out, where it is not simply the fact of its name.
    expression: Option<&'a str>,
}

struct Cell {
    column: usize,
    text: String,
    is_code: bool,
}

struct RuleRow<'a> {
    label: String,
    /// `None` for the default.
    rule: Option<&'a Rule>,
    /// In a grid, one for each input, and `None` matches anything.
    when: Vec<Option<Cell>>,
    then: Vec<Cell>,
    row: Row,
}

#[derive(Template)]
#[template(path = "decision/review_table.html")]
struct TableView<'a> {
    table: &'a Table,
    own: Row,
    policy: String,
    is_grid: bool,
    inputs: Vec<Column<'a>>,
    input_rows: Vec<Row>,
    outputs: Vec<Column<'a>>,
    rules: Vec<RuleRow<'a>>,
    has_source: bool,
    has_controls: bool,
    /// Other ways to see it.
    views: Vec<Link>,
}

impl TableView<'_> {
    fn when_width(&self) -> usize {
        if self.is_grid { self.inputs.len() } else { 1 }
    }

    fn width(&self) -> usize {
        2 + self.when_width() + self.outputs.len() + usize::from(self.has_controls)
    }
}

/// Whether names and cells are put into words, or shown as the file has them.
#[derive(Clone, Copy)]
struct Wording {
    as_written: bool,
}

impl Wording {
    fn column<'a>(self, name: &str, domain: &Domain) -> Column<'a> {
        Column {
            name: if self.as_written {
                name.to_owned()
            } else {
                name_in_words(name)
            },
            unit: unit(domain.ty),
            allowed: allowed(domain),
            judgement: false,
            expression: None,
        }
    }

    fn input(self, input: &Input) -> Column<'_> {
        Column {
            judgement: input.question.is_some(),
            expression: Some(input.expression.text()).filter(|text| *text != input.name),
            ..self.column(&input.name, &input.domain)
        }
    }

    fn condition(self, cell: &Condition) -> Cell {
        let text = if self.as_written {
            cell.tests.text().to_owned()
        } else {
            cell.tests.describe()
        };
        Cell {
            column: cell.column,
            text,
            is_code: self.as_written,
        }
    }

    fn result(self, (column, cell): (usize, &OutputCell)) -> Cell {
        match cell {
            OutputCell::Literal(value) if !self.as_written => Cell {
                column,
                text: value.describe(),
                is_code: false,
            },
            _ => Cell {
                column,
                text: cell.to_string(),
                is_code: true,
            },
        }
    }
}

/// Draws the rows that are on this page; nothing, if the table is wholly on others.
pub fn draw(desk: &Desk<'_>, table: &Table) -> Result<Markup> {
    let wording = Wording {
        as_written: desk.address.as_written,
    };
    let layout = desk.address.layout.unwrap_or_else(|| natural_layout(table));
    let is_grid = layout == Layout::Grid && !table.inputs.is_empty();
    let rules = rule_rows(desk, table, wording, is_grid)?;
    if rules.is_empty() && !desk.shows(&table_element(table)) {
        return Ok(Markup::default());
    }
    let input_rows = table
        .inputs
        .iter()
        .map(|input| desk.row(&input_element(table, input)));
    Markup::of(&TableView {
        table,
        own: desk.row(&table_element(table))?,
        policy: format!(
            "{} {}",
            hit_policy_in_words(table.hit_policy, table.aggregation),
            no_match_in_words(table)
        ),
        is_grid,
        inputs: table
            .inputs
            .iter()
            .map(|input| wording.input(input))
            .collect(),
        input_rows: input_rows.collect::<Result<_>>()?,
        outputs: table
            .outputs
            .iter()
            .map(|it| wording.column(&it.name, &it.domain))
            .collect(),
        rules,
        has_source: desk.source().is_some(),
        has_controls: desk.can_annotate(),
        views: other_views(desk, table, layout),
    })
}

fn rule_rows<'a>(
    desk: &Desk<'_>,
    table: &'a Table,
    wording: Wording,
    is_grid: bool,
) -> Result<Vec<RuleRow<'a>>> {
    let rules = table
        .rules
        .iter()
        .map(|rule| (rule.label(), Some(rule), &rule.then));
    let default = table
        .default
        .iter()
        .map(|it| (Table::DEFAULT_LABEL.to_owned(), None, &it.then));
    let mut rows = Vec::new();
    for (label, rule, then) in rules.chain(default) {
        let element = rule_element(&table.file, &label);
        if !desk.shows(&element) {
            continue;
        }
        let cells: Vec<Option<&Condition>> = match rule {
            Some(rule) if is_grid => (0..table.inputs.len())
                .map(|column| rule.cell(column))
                .collect(),
            _ => rule.iter().flat_map(|rule| &rule.when).map(Some).collect(),
        };
        let mut row = desk.row(&element)?;
        if let Some(controls) = &mut row.controls {
            let rule = [("file", table.file.as_str()), ("rule", &label)];
            controls.edit = Some(desk.links.page("/edit", &rule));
        }
        rows.push(RuleRow {
            label,
            rule,
            when: cells
                .into_iter()
                .map(|cell| Some(wording.condition(cell?)))
                .collect(),
            then: then
                .iter()
                .enumerate()
                .map(|cell| wording.result(cell))
                .collect(),
            row,
        });
    }
    Ok(rows)
}

fn other_views(desk: &Desk<'_>, table: &Table, layout: Layout) -> Vec<Link> {
    let (address, element) = (&desk.address, table_element(table));
    let (other, label) = match layout {
        Layout::Grid => (Layout::List, "List the conditions"),
        Layout::List => (Layout::Grid, "Show a column for each input"),
    };
    let cells = if address.as_written {
        "Show cells in words"
    } else {
        "Show cells as written (FEEL)"
    };
    vec![
        Link::new(
            address.but(|it| it.layout = Some(other)).at(&element),
            label,
        ),
        Link::new(address.but(|it| it.as_written ^= true).at(&element), cells),
        Link::new(desk.links.file(&table.file), "Open the file"),
    ]
}

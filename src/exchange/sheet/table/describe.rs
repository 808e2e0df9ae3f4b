//! What is said of a whole column: its declaration in the file, and remarks for whoever imports it.

use serde_json::{Value as Json, json};

use super::Reader;
use crate::decision::ValueType;
use crate::exchange::literal;
use crate::exchange::sheet::book::{Cell, Row};
use crate::exchange::sheet::columns::Column;
use crate::exchange::sheet::habits;
use crate::exchange::sheet::meaning::{Item, Meaning, Read};
use crate::exchange::sheet::words::{self, Attribute, Worded};
use crate::exchange::sheet::{Role, cites, ranges, types};
use crate::feel::Value;
use crate::finding::Severity;
use crate::grid;
use crate::wording::excerpt;
use crate::yaml::write::stated;

impl Reader<'_, '_> {
    /// What an attribute's row says of a column, unless that is a problem.
    fn about<T>(
        &mut self,
        attribute: Attribute,
        column: &Column,
        read: impl Fn(&Self, &str) -> Result<T, String>,
    ) -> Option<T> {
        let (typed, line) = self.body.about(attribute, column)?;
        let applies =
            column.is(Role::Input) || matches!(attribute, Attribute::Values | Attribute::Nullable);
        let read = if applies {
            read(self, typed)
        } else {
            Err(format!("“{}” is only for conditions", attribute.word()))
        };
        read.map_err(|problem| {
            self.reading
                .problems
                .push(self.frame.sheet.bad_cell(line, column.at, &problem))
        })
        .ok()
    }

    fn allowed(&self, column: &Column) -> Result<Vec<Json>, String> {
        let cell = self
            .body
            .attribute(Attribute::Values)
            .and_then(|row| row.cells.get(&column.at));
        let read: Option<Read> = cell.zip(column.ty).and_then(|(cell, ty)| match ty {
            ValueType::Boolean => Some(Ok(Meaning::OneOf(
                cell.text
                    .split(',')
                    .map(|it| {
                        grid::boolean(it)
                            .ok()
                            .map(|it| Item::Is(Value::from(it).into()))
                    })
                    .collect::<Option<_>>()
                    .unwrap_or_default(),
            ))),
            _ => self.cells.choose(&habits::listed(cell, ty), ty),
        });
        let value = |item: &Item| match item {
            Item::Is(point) => Some(literal(&point.value())),
            Item::Within(..) => None,
        };
        match read.transpose()? {
            None | Some(Meaning::Any) => Some(Vec::new()),
            Some(Meaning::OneOf(items)) if !items.is_empty() => items.iter().map(value).collect(),
            Some(_) => None,
        }
        .ok_or_else(|| "list the allowed values with commas between them".to_owned())
    }

    pub(super) fn column(&mut self, column: &Column) -> Json {
        let flag = |_: &Self, typed: &str| grid::boolean(typed).map_err(|it| it.to_string());
        let mentions_null = |row: &&Row| words::is_no_value(row.text(column.at));
        let needs_null = !column.is_declared
            && (self.gives_null.contains(&column.at) || self.body.rules.iter().any(mentions_null));
        stated(json!({
            "name": column.name,
            "expression": self.about(Attribute::Expression, column, |_, typed| Ok(words::after(typed, words::FORMULA).unwrap_or(typed).to_owned())),
            "type": column.ty,
            "values": self.about(Attribute::Values, column, |reader, _| reader.allowed(column)),
            "nullable": self.about(Attribute::Nullable, column, flag).unwrap_or(needs_null).then_some(true),
            "judgement": self.about(Attribute::Judgement, column, flag).filter(|it| *it),
            "cites": self.about(Attribute::Cites, column, |_, typed| cites::read(typed)),
        }))
    }

    /// Says what a column's cells do not show.
    pub(super) fn remark_on(&mut self, column: &Column) {
        let (line, heading) = (self.frame.header.line, excerpt(&column.heading));
        let cells = Vec::from_iter(
            self.body
                .rules
                .iter()
                .filter_map(|row| row.cells.get(&column.at)),
        );
        let is_plain_input = column.is(Role::Input) && !column.is_declared && column.half.is_none();
        let is_bound = is_plain_input
            && matches!(column.ty, Some(ValueType::Number | ValueType::Date))
            && (column.limit.is_some() || column.name.contains("threshold"))
            && !types::evidence(&self.body.rules, column.at, true).has_tests;
        let is_catch_all = |it: &&Cell| words::is_catch_all(it.text.trim());
        // A loan's status can be "default", and then the row is a rule like any other.
        let may_be_a_value = |it: &&Cell| {
            let text = it.text.trim();
            text.eq_ignore_ascii_case("default") && column.known.allowed(text).is_none()
        };
        let says_default = column.is(Role::Input)
            && column.ty == Some(ValueType::String)
            && cells.iter().any(may_be_a_value);
        let may_have_slipped = column.is(Role::Note)
            && self.frame.sheet.is_csv
            && (cells.iter()).any(|it| crate::feel::parse_number(it.text.trim()).is_some());
        let unit = self.units.get(&column.at).cloned();
        let is_mixed = unit.as_deref().and_then(ranges::measure).is_some()
            && column.measures.is_empty()
            && self.bare.contains(&column.at);
        let hidden = &self.frame.sheet.hidden_columns;
        for (applies, severity, code, words) in [
            (column.is(Role::Ignored) && !cells.is_empty(), Severity::Warning, "not_imported", "is left out".to_owned()),
            (column.holds_values() && hidden.iter().any(|it| (it.0..=it.1).contains(&column.at)), Severity::Warning, "hidden_column", "is hidden, and is read like the others".to_owned()),
            (cells.iter().any(|it| it.formula.is_some()), Severity::Warning, "formula_value", "has formulas. Their saved values are read, and will not change with a case".to_owned()),
            (is_bound, Severity::Warning, "exact_values", "sounds like a limit, but its cells match only those exact values. For a limit, write “>= 18” or “up to 65”".to_owned()),
            (is_plain_input && cells.iter().any(is_catch_all), Severity::Warning, "exact_values", "has a word such as “other”, which matches only that word. For the remaining cases, write “otherwise”".to_owned()),
            (is_plain_input && cells.last().is_some_and(|it| grid::total_of(it.text.trim()).is_some()), Severity::Warning, "total_row", "ends with a word for a total, and that row is read as a rule. If it only adds up the others, remove it".to_owned()),
            (says_default, Severity::Warning, "default_row", "has the word “default”, which is taken to mean every other case. If it is a value of its own, put it in quotation marks".to_owned()),
            (may_have_slipped, Severity::Warning, "slipped_cells", "has a bare number, so a row’s cells may have moved along. If a number such as 1,500 comes before it, put that in quotation marks".to_owned()),
            (is_mixed, Severity::Warning, "unit", format!("has numbers in “{}” and numbers without a unit. They are all taken to be in the same", unit.clone().unwrap_or_default())),
            (self.has_percentages(column), Severity::Warning, "percentage", "has percentages, which are fractions in a run: 5% is 0.05".to_owned()),
            (unit.as_ref().is_some_and(|it| it != "%"), Severity::Info, "unit", format!("has the unit “{}”, which the table does not keep", unit.clone().unwrap_or_default())),
        ] {
            if applies {
                self.note(severity, code, line, format!("The column “{heading}” {words}."));
            }
        }
    }
}

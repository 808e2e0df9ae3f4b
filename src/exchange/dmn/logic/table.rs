//! Reads a `decisionTable` element.

use std::collections::HashSet;
use std::fmt::Display;

use strum::VariantArray;

use super::{Callable, Logic};
use crate::decision::limits::{MAX_COLUMNS, MAX_RULES};
use crate::decision::{Aggregation, HitPolicy, ValueType};
use crate::exchange::dmn::definitions::limit;
use crate::exchange::dmn::grid::{Feel, Grid, Input, Output, Rule, computed};
use crate::exchange::dmn::item::Kind;
use crate::exchange::dmn::xml::Element;
use crate::exchange::dmn::{Read, text};
use crate::feel::{Scope, Type};
use crate::wording::{excerpt, grouped};

impl<'a> Logic<'a> {
    pub(super) fn table(
        &mut self,
        element: Element<'a>,
        callable: &Callable<'a>,
    ) -> Read<Grid<'a>> {
        for (tag, most) in [
            ("input", MAX_COLUMNS),
            ("output", MAX_COLUMNS),
            ("rule", MAX_RULES),
        ] {
            if element.all(tag).nth(most).is_some() {
                return Err(
                    element.remark(format!("The table has more than {} {tag}s.", grouped(most)))
                );
            }
        }
        let mut grid = Grid {
            element,
            hit_policy: choice(element, "hitPolicy")?.unwrap_or(HitPolicy::Unique),
            aggregation: choice(element, "aggregation")?,
            inputs: element
                .all("input")
                .map(|it| self.input(it, callable))
                .collect::<Read<_>>()?,
            outputs: element
                .all("output")
                .map(|it| self.output(it, callable))
                .collect::<Read<_>>()?,
            rules: Vec::new(),
        };
        if grid.hit_policy != HitPolicy::Collect
            && let Some(aggregation) = grid.aggregation.take()
        {
            self.notes.inform(element.remark(format!(
                "The aggregation {aggregation} is left out, as it works only under COLLECT."
            )));
        }
        let outputs = grid.outputs.len();
        if outputs == 0 || (outputs > 1 && grid.aggregation.is_some()) {
            return Err(element.remark("A table needs an output, and only one if it aggregates."));
        }
        if let Some(unnamed) = grid
            .outputs
            .iter()
            .find(|it| it.name.is_none() && outputs > 1)
        {
            return Err(unnamed
                .element
                .remark("One of several outputs has no name."));
        }
        for rule in element.all("rule") {
            let rule = self.rule(rule, &grid, callable)?;
            grid.rules.push(rule);
        }
        self.drop_blank_inputs(&mut grid)?;
        self.note_disputes(&grid);
        Ok(grid)
    }

    fn input(&mut self, element: Element<'a>, callable: &Callable<'a>) -> Read<Input<'a>> {
        let source = element.child("inputExpression").unwrap_or(element);
        let mut item = self.types.declared(Some(source), &mut self.notes)?;
        if item.kind == Kind::Time {
            return Err(
                source.remark("An input holds a time of day, which is not supported. Use a date.")
            );
        }
        item.limits.splice(..0, limit(element, "inputValues"));
        Ok(Input {
            element,
            written: self.as_feel(source)?.unwrap_or_default(),
            expression: self.written(source, "", callable)?,
            item,
        })
    }

    fn output(&mut self, element: Element<'a>, callable: &Callable<'a>) -> Read<Output<'a>> {
        let mut item = self.types.declared(Some(element), &mut self.notes)?;
        item.limits.splice(..0, limit(element, "outputValues"));
        let default = element
            .child("defaultOutputEntry")
            .map(|it| self.written(it, "", callable));
        Ok(Output {
            element,
            name: element.name(),
            item,
            default: default.transpose()?.filter(|it| !it.text.is_empty()),
        })
    }

    fn rule(
        &mut self,
        element: Element<'a>,
        grid: &Grid<'a>,
        callable: &Callable<'a>,
    ) -> Read<Rule<'a>> {
        let mut entries = |tag, blank, wanted: usize| {
            if element.all(tag).count() != wanted {
                return Err(
                    element.remark(format!("A rule does not have one <{tag}> for each column."))
                );
            }
            element
                .all(tag)
                .map(|it| self.written(it, blank, callable))
                .collect::<Read<Vec<_>>>()
        };
        let mut when = entries("inputEntry", "-", grid.inputs.len())?;
        let mut then = entries("outputEntry", "null", grid.outputs.len())?;
        for (cell, input) in when.iter_mut().zip(&grid.inputs) {
            name_own_value(cell, input);
        }
        // Signavio writes a dash for no output.
        for cell in then.iter_mut().filter(|it| it.text == "-") {
            cell.text = "null".to_owned();
        }
        Ok(Rule {
            element,
            when,
            then,
        })
    }

    /// A new table in Camunda Modeler starts with an input that has no expression.
    fn drop_blank_inputs(&mut self, grid: &mut Grid<'a>) -> Read<()> {
        while let Some(at) = grid
            .inputs
            .iter()
            .position(|it| it.expression.text.is_empty())
        {
            let input = grid.inputs.remove(at).element;
            let label = excerpt(input.attribute("label").unwrap_or_default());
            if grid
                .rules
                .iter_mut()
                .any(|rule| rule.when.remove(at).text != "-")
            {
                return Err(input.remark(format!(
                    "The input “{label}” has no expression, but rules test it."
                )));
            }
            self.notes.inform(input.remark(format!(
                "The input “{label}” is left out, as it has no expression and no rule tests it."
            )));
        }
        Ok(())
    }

    /// Where engines disagree with one another, an import cannot agree with all of them.
    fn note_disputes(&mut self, grid: &Grid<'a>) {
        let outputs = Vec::from_iter(grid.rules.iter().map(|rule| rule.then[0].text.as_str()));
        let repeats = HashSet::<&&str>::from_iter(&outputs).len() < outputs.len();
        let message = match grid.aggregation {
            Some(_) if outputs.contains(&"null") => {
                "A rule of this aggregating table gives nothing. Here COUNT counts it, and it makes any other aggregate null. Some engines skip it."
            }
            Some(Aggregation::Count) if repeats => {
                "Several rules of this table give the same output. Here COUNT counts every match. Some engines count each output once."
            }
            _ => return,
        };
        self.notes.warn(grid.element.remark(message));
    }
}

/// Where FEEL has `?`, Camunda lets a cell use the column's `inputVariable`. Engines also take
/// `age > 18` under `age` as a condition, and not as a value for `age` to equal.
fn name_own_value(cell: &mut Feel, input: &Input<'_>) {
    let named = input
        .element
        .added_attributes()
        .find(|(name, _)| *name == "inputVariable");
    let variable = named.map_or("cellInput", |(_, variable)| variable);
    let own = input.expression.text.as_str();
    if !cell.text.contains(variable) && !cell.text.contains(own) {
        return;
    }
    let Ok(tests) = cell.cell(&Scope::open()) else {
        return;
    };
    let is_condition = matches!(input.item.value_type(), Some(ty) if ty != ValueType::Boolean)
        && computed(&tests).all(|it| it.ty == Type::Boolean);
    cell.text = text::rewrite(
        &cell.text,
        0..cell.text.len(),
        computed(&tests),
        &mut |expr| {
            let path = expr.path()?.join(".");
            (path == variable || (is_condition && path == own)).then(|| "?".to_owned())
        },
    );
}

fn choice<T: VariantArray + Display + Copy>(
    element: Element<'_>,
    attribute: &str,
) -> Read<Option<T>> {
    let Some(written) = element.attribute(attribute) else {
        return Ok(None);
    };
    let spaced = written.replace('_', " ");
    let found = T::VARIANTS
        .iter()
        .find(|it| it.to_string().eq_ignore_ascii_case(&spaced));
    let unknown = || element.remark(format!("DMN has no {attribute} “{}”.", excerpt(written)));
    found.map(|it| Some(*it)).ok_or_else(unknown)
}

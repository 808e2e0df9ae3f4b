//! A DMN decision table as read, and the one FEEL expression that gives the same results.

use super::item::Item;
use super::xml::Element;
use super::{Read, Remark, text};
use crate::decision::{Aggregation, HitPolicy};
use crate::feel::ast::{Comparison, Expr, ExprKind, Operand, Test, Tests};
use crate::feel::{Expression, Scope, SyntaxError, Type, UnaryTests};
use crate::wording::excerpt;

/// In a table written as an expression, the outputs of the rules that match. It is read only if some do.
pub const HITS: &str = "hits";

pub struct Grid<'a> {
    pub element: Element<'a>,
    pub hit_policy: HitPolicy,
    pub aggregation: Option<Aggregation>,
    pub inputs: Vec<Input<'a>>,
    pub outputs: Vec<Output<'a>>,
    pub rules: Vec<Rule<'a>>,
}

pub struct Input<'a> {
    pub element: Element<'a>,
    /// The expression before any call or argument is written out.
    pub written: String,
    pub expression: Feel,
    /// Its type, with its `inputValues`.
    pub item: Item,
}

pub struct Output<'a> {
    pub element: Element<'a>,
    /// Only a table's one output may lack it.
    pub name: Option<String>,
    /// Its type, with its `outputValues`.
    pub item: Item,
    pub default: Option<Feel>,
}

pub struct Rule<'a> {
    pub element: Element<'a>,
    /// One for each input.
    pub when: Vec<Feel>,
    /// One for each output.
    pub then: Vec<Feel>,
}

/// An expression or a cell, with no calls left of the model's own functions.
#[derive(Clone)]
pub struct Feel {
    pub text: String,
    pub line: usize,
}

impl Feel {
    pub fn remark(&self, message: String) -> Remark {
        let line = self.line;
        Remark { line, message }
    }

    fn refusal(&self, error: SyntaxError) -> Remark {
        let remedy = error.remedy.map(|it| format!(" {it}")).unwrap_or_default();
        self.remark(format!(
            "In “{}”, {}.{remedy}",
            excerpt(&self.text),
            error.message
        ))
    }

    pub fn expression(&self, scope: &Scope) -> Read<Expression> {
        Expression::parse(&self.text, scope).map_err(|error| self.refusal(error))
    }

    pub fn cell(&self, scope: &Scope) -> Read<UnaryTests> {
        UnaryTests::parse(&self.text, scope, &Type::Any).map_err(|error| self.refusal(error))
    }
}

/// The parts of a cell that read something.
pub fn computed(cell: &UnaryTests) -> impl Iterator<Item = &Expr> {
    cell.ast().list().iter().flat_map(Test::expressions)
}

/// The comparisons that a test makes, all of which must hold. A condition on `?` has none.
pub fn comparisons(test: &Test) -> Vec<(Comparison, &Operand)> {
    use Comparison::{Greater, GreaterOrEqual, Less, LessOrEqual};
    match test {
        Test::Compare(comparison, operand) => vec![(*comparison, operand)],
        Test::Range(low, high) => vec![
            (
                if low.inclusive {
                    GreaterOrEqual
                } else {
                    Greater
                },
                &low.value,
            ),
            (if high.inclusive { LessOrEqual } else { Less }, &high.value),
        ],
        Test::Condition(_) => Vec::new(),
    }
}

impl Grid<'_> {
    pub fn gives_list(&self) -> bool {
        self.hit_policy.gives_list(self.aggregation)
    }

    /// What it gives when no rule matches, if any output says.
    pub fn default(&self) -> Option<Vec<Feel>> {
        let line = self.outputs.iter().find_map(|it| it.default.as_ref())?.line;
        let null = || Feel {
            text: "null".to_owned(),
            line,
        };
        let outputs = self.outputs.iter();
        Some(
            outputs
                .map(|it| it.default.clone().unwrap_or_else(null))
                .collect(),
        )
    }

    /// For a table that cannot stay one. As in DMN, no match or a clash of matches gives null.
    pub fn as_expression(&self, names_are_plain: bool) -> Read<String> {
        let (mut hits, mut bytes) = (vec!["[]".to_owned()], 0);
        for rule in self.ranked()? {
            let mut conditions = Vec::new();
            for (input, cell) in self.inputs.iter().zip(&rule.when) {
                let subject = text::operand(&input.expression.text, names_are_plain);
                conditions.extend(condition(&subject, cell)?);
            }
            let row = self.row(&rule.then);
            let hit = match conditions.is_empty() {
                true => format!("[{row}]"),
                false => format!("if {} then [{row}] else []", conditions.join(" and ")),
            };
            bytes += hit.len();
            if bytes > text::MAX_BYTES {
                return Err(self.element.remark("The table is too long to be written as one expression, which its types or its place require."));
            }
            hits.push(hit);
        }
        let default = self.default().map(|it| self.row(&it));
        let name = text::fresh(HITS, &[default.as_deref().unwrap_or_default()]);
        let found = match (self.hit_policy, self.aggregation) {
            _ if self.gives_list() => name.clone(),
            (_, Some(aggregation)) => format!("{}({name})", aggregation.to_string().to_lowercase()),
            (HitPolicy::Unique, _) => format!("if count({name}) = 1 then {name}[1] else null"),
            (HitPolicy::Any, _) => {
                format!("if count(distinct values({name})) = 1 then {name}[1] else null")
            }
            _ => format!("{name}[1]"),
        };
        let nothing = match (default, self.gives_list()) {
            (default, true) => format!("[{}]", default.unwrap_or_default()),
            (Some(default), _) => default,
            _ if self.aggregation == Some(Aggregation::Count) => "0".to_owned(),
            _ => "null".to_owned(),
        };
        let hits = format!("concatenate({})", hits.join(", "));
        let result = format!("if count({name}) = 0 then {nothing} else {found}");
        Ok(text::given(&[(&name, &hits)], &result))
    }

    fn row(&self, cells: &[Feel]) -> String {
        if let [only] = cells {
            return only.text.clone();
        }
        let names = Vec::from_iter(
            self.outputs
                .iter()
                .map(|it| it.name.as_deref().unwrap_or_default()),
        );
        let texts = Vec::from_iter(cells.iter().map(|it| it.text.as_str()));
        text::record(&names, &texts)
    }

    /// The rules in the order in which the hit policy prefers them.
    fn ranked(&self) -> Read<Vec<&Rule<'_>>> {
        let is_ranked = matches!(
            self.hit_policy,
            HitPolicy::Priority | HitPolicy::OutputOrder
        );
        let orders = Vec::from_iter(
            self.outputs
                .iter()
                .map(|it| it.item.values().filter(|_| is_ranked)),
        );
        if is_ranked && orders.iter().all(Option::is_none) {
            return Err(self
                .element
                .remark("The table ranks its outputs, but none lists its values."));
        }
        let mut ranked = Vec::new();
        for rule in &self.rules {
            let mut rank = Vec::new();
            for (cell, order) in rule.then.iter().zip(&orders) {
                let Some(order) = order else { continue };
                let Some(value) = cell.expression(&Scope::open())?.constant() else {
                    let text = excerpt(&cell.text);
                    return Err(cell.remark(format!(
                        "The computed output “{text}” cannot be ranked inside an expression."
                    )));
                };
                rank.push(order.get_index_of(&value).unwrap_or(order.len()));
            }
            ranked.push((rank, rule));
        }
        ranked.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(ranked.into_iter().map(|(_, rule)| rule).collect())
    }
}

/// A cell as a condition on its column's value, unless it matches anything.
fn condition(subject: &str, cell: &Feel) -> Read<Option<String>> {
    let tests = cell.cell(&Scope::open())?;
    let put = |expr: &Expr| matches!(expr.kind, ExprKind::Input).then_some(subject);
    if subject.len() * (1 + cell.text.matches([',', '?']).count()) > text::MAX_BYTES
        || computed(&tests).any(|it| text::would_capture(it, &put))
    {
        let text = excerpt(&cell.text);
        return Err(cell.remark(format!(
            "The cell “{text}” cannot be written inside an expression."
        )));
    }
    let written = |expr: &Expr| {
        text::rewrite(&cell.text, expr.span.clone(), [expr], &mut |it| {
            put(it).map(str::to_owned)
        })
    };
    let compared = |(comparison, operand): (Comparison, &Operand)| match operand {
        Operand::Constant(value) => format!("{subject} {comparison} {value}"),
        Operand::Computed(expr) if comparison == Comparison::Equal => {
            format!("{subject} in ({})", written(expr))
        }
        Operand::Computed(expr) => format!("{subject} {comparison} ({})", written(expr)),
    };
    let test = |test: &Test| match test {
        Test::Condition(expr) => format!("({})", written(expr)),
        _ => Vec::from_iter(comparisons(test).into_iter().map(compared)).join(" and "),
    };
    let any = Vec::from_iter(tests.ast().list().iter().map(test)).join(" or ");
    Ok(match tests.ast() {
        Tests::Any => None,
        Tests::OneOf(_) => Some(format!("({any})")),
        Tests::NoneOf(_) => Some(format!("not({any})")),
    })
}

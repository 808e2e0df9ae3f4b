//! What people type when they mean something else, and what to tell them.
//!
//! Some of it is valid FEEL with another meaning: `1,000` is a list of two numbers, and `5-10` is
//! minus five. Refusing those costs a retype; accepting them decides someone's case wrongly.

use std::sync::LazyLock;

use regex::Regex;

use super::literals::{digits, number_length};
use super::{Parsed, Parser, leading};
use crate::feel::ast::{Expr, ExprKind, Operator, Span};
use crate::feel::types::is_word_character;
use crate::feel::{SyntaxError, Type, Value, functions};
use crate::wording::{closest, excerpt};

const RANGE_REMEDY: &str = "A range is written in brackets with two dots, as in `[5..10]`, and in an expression as `x in [5..10]`.";

/// Symbols from other notations, with FEEL's own.
#[rustfmt::skip]
const FOREIGN_SYMBOLS: [(&str, &str); 20] = [
    ("=>", ">="), ("=<", "<="), ("==", "="), ("<>", "!="), ("> =", ">="), ("< =", "<="), ("≥", ">="), ("≤", "<="),
    ("≠", "!="), ("&&", "and"), ("||", "or"), ("^", "**"), ("×", "*"), ("÷", "/"), ("−", "-"), ("–", "-"),
    ("—", "-"), ("...", ".."), ("…", ".."), ("//", "/* a comment */"),
];

/// A date as people write it without quotes: year first, or year last.
static BARE_DATE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"^(?:([0-9]{4})-([0-9]{1,2})-([0-9]{1,2})|[0-9]{4}/[01][0-9]/[0-3][0-9]|[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{4})(?-u:\b)";
    Regex::new(pattern).expect("the pattern is fixed and valid")
});

impl Parser<'_> {
    pub(super) fn refuse_foreign_symbol(&self) -> Parsed<()> {
        match FOREIGN_SYMBOLS
            .iter()
            .find(|(foreign, _)| self.rest().starts_with(foreign))
        {
            Some((foreign, own)) => {
                let error = SyntaxError::new(
                    self.ahead(foreign.len()),
                    format!("`{foreign}` is not a symbol that FEEL knows"),
                );
                let is_dash_in_range = *own == "-" && self.after_number();
                Err(error.remedy(if is_dash_in_range {
                    RANGE_REMEDY.to_owned()
                } else {
                    format!("Write `{own}`.")
                }))
            }
            None => Ok(()),
        }
    }

    fn after_number(&self) -> bool {
        self.text[..self.previous_end].ends_with(|c: char| c.is_ascii_digit())
    }

    /// The error for finding something other than what was `expected`.
    pub(super) fn unexpected(&self, expected: &str) -> SyntaxError {
        if let Err(foreign) = self.refuse_foreign_symbol() {
            return foreign;
        }
        if let Some(comma) = self.comma_inside_range_end() {
            return comma;
        }
        let rest = self.rest();
        let Some(first) = rest.chars().next() else {
            let error = SyntaxError::new(
                self.ahead(0),
                format!("the text ends where {expected} should follow"),
            );
            return match self
                .text
                .trim()
                .strip_suffix('+')
                .filter(|number| number_length(number) == number.len())
            {
                Some(number) => error.remedy(format!(
                    "For that number or more, write `>= {}`.",
                    excerpt(number)
                )),
                None => error,
            };
        };
        let token = match leading(rest, is_word_character) {
            "" if rest.starts_with("..") => "..",
            "" => &rest[..first.len_utf8()],
            word => word,
        };
        let span = self.ahead(token.len());
        let explained =
            |message: &str, remedy: &str| SyntaxError::new(span.clone(), message).remedy(remedy);
        let error = SyntaxError::new(
            span.clone(),
            format!("expected {expected}, but found `{}`", excerpt(token)),
        );
        match token {
            "“" | "”" | "„" | "‘" | "’" | "«" | "»" => explained(
                "curly quotes do not mark text; a word processor may have put them in",
                "Use straight double quotes, as in `\"gold\"`.",
            ),
            "'" => explained(
                "single quotes do not mark text",
                "Use double quotes, as in `\"gold\"`.",
            ),
            "%" => explained(
                "`%` is not part of a number",
                "Write 10% as `0.1`, or as `10` if the fact is in per cent. For a remainder, use `modulo(a, b)`.",
            ),
            "$" | "£" | "€" | "¥" | "₹" => explained(
                "a currency sign is not part of a number",
                "Write the amount alone.",
            ),
            "instance" => explained(
                "`instance of` is not supported",
                "Declare the fact's type instead.",
            ),
            "not" | "!" => error
                .remedy("Put what is negated in brackets, as in `not(x)` or `not(x in (1, 2))`."),
            ".." | "to" | "between" => error.remedy(RANGE_REMEDY),
            "and" if self.column.is_some() => error.remedy(
                "For both limits at once, write a range such as `(5..10]`, or `? > 5 and ? <= 10`.",
            ),
            "or" if self.column.is_some() => {
                error.remedy("Separate alternatives with commas, as in `< 5, > 10`.")
            }
            "AND" | "OR" | "NOT" | "IN" | "BETWEEN" | "THEN" | "ELSE" => {
                error.remedy(format!("Write `{}` in lower case.", token.to_lowercase()))
            }
            "-" | "*" if self.column.is_some() => {
                error.remedy("To match anything, write `-` alone.")
            }
            _ if self.after_number() && first.is_alphanumeric() => {
                error.remedy("Write a number without units or spaces.")
            }
            _ => error,
        }
    }

    /// `[1,500..2,500]` fails at a comma or at the dots, but the cause is the comma in the number.
    fn comma_inside_range_end(&self) -> Option<SyntaxError> {
        let comma = match self.text[..self.position].trim_end_matches(|c: char| c.is_ascii_digit())
        {
            before if self.at("..") => before.strip_suffix(',')?.len(),
            _ => self.at(",").then_some(self.position)?,
        };
        self.refuse_comma_inside_number(comma).err()
    }

    /// Refuses a number of `length` bytes ahead that starts an unquoted date, or has a thousands comma.
    pub(super) fn refuse_misleading_number(&self, length: usize) -> Parsed<()> {
        let (number, after) = self.rest().split_at(length);
        if after.starts_with(['-', '/', '.'])
            && !after.starts_with("..")
            && let Some(date) = BARE_DATE.captures(self.rest())
        {
            let example = match (date.get(1), date.get(2), date.get(3)) {
                (Some(year), Some(month), Some(day)) => format!(
                    "{}-{:0>2}-{:0>2}",
                    year.as_str(),
                    month.as_str(),
                    day.as_str()
                ),
                _ => "YYYY-MM-DD".to_owned(),
            };
            let error = SyntaxError::new(
                self.ahead(date[0].len()),
                format!("`{}` would be read as arithmetic, not as a date", &date[0]),
            );
            return Err(error.remedy(format!("Write `date(\"{example}\")`.")));
        }
        let Some(following) = after.strip_prefix(',') else {
            return Ok(());
        };
        // `[100,200,300]` is a list, but in `max(x, 1,500)` the spacing of the other commas tells.
        let group = digits(following);
        let spaced_nearby = self.text[..self.position].ends_with(", ")
            || following[number_length(following)..].starts_with(", ");
        if is_thousands(number, group) && (group.starts_with('0') || spaced_nearby) {
            return Err(ambiguous_comma(
                self.text,
                self.ahead(length + 1 + group.len()),
            ));
        }
        Ok(())
    }

    /// Refuses the comma at this offset if it could be a thousands or decimal comma.
    pub(super) fn refuse_comma_inside_number(&self, comma: usize) -> Parsed<()> {
        let (before, after) = (&self.text[..comma], &self.text[comma + 1..]);
        let left = &before[before.trim_end_matches(|c: char| c.is_ascii_digit()).len()..];
        let (earlier, right) = (&before[..before.len() - left.len()], digits(after));
        if left.is_empty() || right.is_empty() || earlier.ends_with(is_word_character) {
            return Ok(());
        }
        let later = &after[right.len()..];
        let in_longer_list = earlier.ends_with(',') || later.starts_with(',');
        let after_point = earlier.ends_with('.') && !earlier.ends_with("..");
        let has_point = (later.starts_with('.') && !later.starts_with(".."))
            || (after_point && right.len() > 2);
        let thousands = is_thousands(left, right) && !after_point;
        let decimal = right.len() <= 3 && !in_longer_list && !has_point;
        if thousands || decimal {
            return Err(ambiguous_comma(
                self.text,
                earlier.len()..comma + 1 + right.len(),
            ));
        }
        Ok(())
    }

    /// Refuses a test that is one notation for a range, but means something else in FEEL.
    pub(super) fn refuse_misleading_test(&self, expr: &Expr, is_cell_test: bool) -> Parsed<()> {
        let as_number = |expr: &Expr| {
            expr.literal()
                .filter(|value| matches!(value, Value::Number(_)))
                .cloned()
        };
        let (low, high, reading) = match &expr.kind {
            ExprKind::Arithmetic(Operator::Subtract, low, high) => {
                (&**low, &**high, "a subtraction")
            }
            ExprKind::List(items) if is_cell_test && items.len() == 2 => {
                (&items[0], &items[1], "just those two values")
            }
            _ => return Ok(()),
        };
        let (Some(low), Some(high)) = (as_number(low), as_number(high)) else {
            return Ok(());
        };
        let message = format!(
            "{} would be read as {reading}, not as a range",
            self.checker.quote(&expr.span)
        );
        let remedy = format!(
            "Write `[{low}..{high}]` for the range, or `{low}, {high}` for the two values."
        );
        Err(SyntaxError::new(expr.span.clone(), message).remedy(remedy))
    }

    pub(super) fn name_not_in_scope(&self, written: &str) -> SyntaxError {
        let span = self.ahead(written.len());
        let error = SyntaxError::new(
            span.clone(),
            format!("{} is not a known name", self.checker.quote(&span)),
        );
        let scopes = self
            .frames
            .iter()
            .flat_map(|frame| frame.fields.as_deref().into_iter().chain([&frame.names]));
        let names: Vec<&str> = scopes
            .chain([self.scope])
            .flat_map(|scope| scope.iter().map(|(name, _)| name))
            .collect();
        let phrase = leading(self.rest(), |c| {
            is_word_character(c) || " -'’/&".contains(c)
        })
        .trim_end();
        let as_text = format!(
            "If it is meant as text, write it in quotes: `{}`.",
            Value::from(excerpt(phrase).as_str())
        );
        let suggestion = closest(written, names.iter().copied())
            .or_else(|| closest(phrase, names.iter().copied()));
        error.remedy(match (suggestion, self.column) {
            (Some(name), Some(Type::String)) => format!("Did you mean `{name}`? {as_text}"),
            (Some(name), _) => format!("Did you mean `{name}`?"),
            (None, Some(_))
                if matches!(
                    written.to_lowercase().as_str(),
                    "any" | "anything" | "otherwise"
                ) =>
            {
                format!("Write `-` to match anything. {as_text}")
            }
            (None, Some(Type::Boolean)) => "Write `true` or `false`.".to_owned(),
            (None, Some(Type::String | Type::Any)) => as_text,
            (None, Some(_)) => format!(
                "Write a value or a comparison, such as `> 5`. {}",
                choices("names", &names)
            ),
            (None, None) => format!("{} {as_text}", choices("names", &names)),
        })
    }

    pub(super) fn no_such_field(&self, base: &Expr, written: &str, fields: &[&str]) -> SyntaxError {
        let message = format!(
            "{} is {} with no field `{}`",
            self.checker.quote(&base.span),
            base.ty,
            excerpt(written)
        );
        let remedy = closest(written, fields.iter().copied()).map_or_else(
            || choices("fields", fields),
            |field| format!("Did you mean `{field}`?"),
        );
        SyntaxError::new(self.ahead(written.len()), message).remedy(remedy)
    }
}

pub(super) fn unknown_function(name: &str, span: Span) -> SyntaxError {
    match name {
        "today" | "now" => SyntaxError::new(
            span,
            format!("`{name}()` reads the clock, so the same facts could give different answers"),
        )
        .remedy("Supply the date as a fact."),
        "time" | "date and time" => SyntaxError::new(span, "times of day are not supported")
            .remedy("Use a date, or supply the time as a number such as minutes after midnight."),
        "function" => SyntaxError::new(span, "defining functions is not supported")
            .remedy("Write the calculation in place."),
        _ => {
            let error = SyntaxError::new(
                span,
                format!("`{}` is not a supported function", excerpt(name)),
            );
            let names: Vec<&str> = functions::all().map(|function| function.name()).collect();
            match closest(name, names) {
                _ if name == "round" => error.remedy("Say which way halves go: `round half up(x, 2)`, or `decimal(x, 2)` for half to even."),
                Some(function) => error.remedy(format!("Did you mean `{function}`?")),
                None => error,
            }
        }
    }
}

fn is_thousands(left: &str, right: &str) -> bool {
    left.len() <= 3 && digits(left) == left && right.len() == 3
}

fn ambiguous_comma(text: &str, span: Span) -> SyntaxError {
    let written = excerpt(&text[span.clone()]);
    let remedy = format!(
        "Write one number without commas, using `.` for decimals. For two values, add a space: `{}`.",
        written.replace(',', ", ")
    );
    SyntaxError::new(
        span,
        format!("`{written}` would be read as two numbers, not one"),
    )
    .remedy(remedy)
}

fn choices(kind: &str, names: &[&str]) -> String {
    const SHOWN: usize = 8;
    let shown: Vec<String> = names
        .iter()
        .take(SHOWN)
        .map(|name| format!("`{name}`"))
        .collect();
    match names.len() {
        0 => format!("No {kind} are available here."),
        1..=SHOWN => format!("The {kind} available here are {}.", shown.join(", ")),
        _ => format!("The {kind} available here include {}.", shown.join(", ")),
    }
}

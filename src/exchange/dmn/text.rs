//! Edits FEEL as text, so that whatever is not edited stays as its author wrote it.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::feel::Value;
use crate::feel::ast::{Expr, ExprKind};
use crate::wording::single_spaced;

/// The longest expression that the engine reads.
pub const MAX_BYTES: usize = 65_536;
/// The words that may stand before a call.
const KEYWORDS: [&str; 9] = [
    "if",
    "then",
    "else",
    "and",
    "or",
    "in",
    "between",
    "return",
    "satisfies",
];

/// Text in quotes, comments, and a comma after a digit.
static PIECES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)"(?:[^"\\]|\\.)*"|/\*.*?\*/|//[^\n]*|[0-9],"#).expect("the pattern is valid")
});

pub fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Whether text is one word, or several with dots between them.
pub fn is_path(text: &str) -> bool {
    let is_word =
        |it: &str| it.starts_with(|c: char| !c.is_numeric()) && it.chars().all(is_in_word);
    text.split('.').all(is_word)
}

/// Respells the standard FEEL that the engine refuses from people as a likely slip: `// comments`
/// and lists such as `1,5`. `1,000` is left to be refused.
pub fn tidy(text: &str) -> String {
    let respell = |found: &Captures<'_>| {
        let (piece, after) = (&found[0], &text[found.get_match().end()..]);
        let is_list = match after.as_bytes() {
            [b'0', b'0'..=b'9', ..] => false,
            next => next.first().is_some_and(u8::is_ascii_digit),
        };
        match piece.strip_prefix("//") {
            Some(comment) => format!("/* {} */", comment.trim().replace("*/", "* /")),
            None if piece.ends_with(',') && is_list => format!("{piece} "),
            None => piece.to_owned(),
        }
    };
    PIECES.replace_all(text, respell).into_owned()
}

/// The text at the same length, with nothing to read in its quotes and comments.
fn masked(text: &str) -> String {
    let mask = |found: &Captures<'_>| match found[0].as_bytes()[0] {
        b'"' => "\"".repeat(found[0].len()),
        b'/' => " ".repeat(found[0].len()),
        _ => found[0].to_owned(),
    };
    PIECES.replace_all(text, mask).into_owned()
}

pub fn mentions_null(text: &str) -> bool {
    text.contains("null")
        && masked(text)
            .split(|c| !is_in_word(c))
            .any(|it| it == "null")
}

/// Text that stays one operand wherever it is put. A name is bracketed too where some name holds a
/// symbol or a keyword, since `a` put before `-b` could then spell another name.
pub fn operand(text: &str, names_are_plain: bool) -> String {
    let hidden = masked(text);
    let is_plain = |c: char| is_in_word(c) || ". \"".contains(c);
    let is_atom =
        hidden.chars().all(is_plain) && !hidden.split(' ').any(|it| KEYWORDS.contains(&it));
    let is_bracketed = hidden.starts_with('(')
        && closing(&hidden, 0).is_some_and(|(end, _)| end + 1 == text.len());
    match (is_atom && names_are_plain) || is_bracketed {
        true => text.to_owned(),
        false => format!("({text})"),
    }
}

pub fn is_plain_name(name: &str) -> bool {
    (name.split(' ')).all(|word| word.chars().all(is_in_word) && !KEYWORDS.contains(&word))
}

/// Whether a name stands in some text, and not only as part of a longer word.
pub fn holds_name(text: &str, name: &str) -> bool {
    let runs_on =
        |before: &str, after: &str| before.ends_with(is_in_word) && after.starts_with(is_in_word);
    text.char_indices().any(|(at, _)| {
        let after = text[at..].strip_prefix(name);
        after.is_some_and(|after| !runs_on(&text[..at], name) && !runs_on(name, after))
    })
}

/// A name that none of these texts holds.
pub fn fresh(stem: &str, texts: &[&str]) -> String {
    let mut name = stem.to_owned();
    while texts.iter().any(|text| text.contains(&name)) {
        name.push('_');
    }
    name
}

/// A context, from its keys and the FEEL of their values.
pub fn context<'a>(entries: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let entries = entries.into_iter();
    let entries = entries.map(|(key, value)| format!("{}: {value}", quoted(key)));
    format!("{{{}}}", Vec::from_iter(entries).join(", "))
}

/// As [`context`], but no value can read another, as no cell of a row can.
pub fn record(names: &[&str], values: &[&str]) -> String {
    let keys = names.iter().copied();
    let is_read = |value: String| names.iter().any(|name| value.contains(name));
    if !values
        .iter()
        .map(|it| single_spaced(&masked(it)))
        .any(is_read)
    {
        return context(keys.zip(values.iter().copied()));
    }
    let list = fresh("row", names);
    let items = Vec::from_iter((1..=values.len()).map(|at| format!("{list}[{at}]")));
    let record = context(keys.zip(items.iter().map(String::as_str)));
    given(&[(&list, &format!("[{}]", values.join(", ")))], &record)
}

/// The value of `result` once each name has its value. Each value can read the names before it.
pub fn given(entries: &[(&str, &str)], result: &str) -> String {
    let key = fresh("result", &Vec::from_iter(entries.iter().map(|it| it.0)));
    let all = entries.iter().copied().chain([(key.as_str(), result)]);
    format!("{}.{key}", context(all))
}

/// The text with some of its nodes replaced. `change` sees a node before those below it.
pub fn rewrite<'e>(
    text: &str,
    within: Range<usize>,
    roots: impl IntoIterator<Item = &'e Expr>,
    change: &mut dyn FnMut(&Expr) -> Option<String>,
) -> String {
    let (mut written, mut at) = (String::new(), within.start);
    for expr in roots {
        written += &text[at..expr.span.start];
        at = expr.span.end;
        written += &match change(expr) {
            // A node's span takes in its brackets, which may be all that parts it from a keyword.
            Some(new) if text[expr.span.clone()].starts_with('(') => operand(&new, false),
            Some(new) => new,
            None => rewrite(text, expr.span.clone(), expr.children(), change),
        };
    }
    written + &text[at..within.end]
}

/// Whether any text that `put` gives for a node would fall under a name bound around that node.
pub fn would_capture<'p>(expr: &Expr, put: &dyn Fn(&Expr) -> Option<&'p str>) -> bool {
    let puts = |under: &Expr, is_caught: &dyn Fn(&str) -> bool| {
        let mut found = false;
        under.walk(&mut |part| found |= put(part).is_some_and(is_caught));
        found
    };
    let here = match &expr.kind {
        // An item's fields are not known, so any name could be one.
        ExprKind::Filter(_, selector) => puts(selector, &|_| true),
        ExprKind::Context(entries) => puts(expr, &|text| {
            entries
                .iter()
                .any(|(name, _)| single_spaced(text).contains(&**name))
        }),
        ExprKind::Loop(_, bindings, _) => puts(expr, &|text| {
            bindings
                .iter()
                .any(|it| single_spaced(text).contains(&*it.name))
        }),
        _ => false,
    };
    here || expr.children().into_iter().any(|it| would_capture(it, put))
}

/// A call of one of the model's own functions.
pub struct Call<'t> {
    pub span: Range<usize>,
    /// Its place among the names sought.
    pub function: usize,
    /// Each with the name of its parameter, where that is given.
    pub arguments: Vec<(Option<String>, &'t str)>,
}

/// The outermost calls of these functions, in order.
pub fn calls<'t>(text: &'t str, functions: &[&str]) -> Vec<Call<'t>> {
    let mut found: Vec<Call<'t>> = Vec::new();
    if functions.is_empty() {
        return found;
    }
    let hidden = masked(text);
    for (open, _) in hidden.match_indices('(') {
        if found.last().is_some_and(|call| open < call.span.end) {
            continue;
        }
        let before = hidden[..open].trim_end();
        let starts = functions.iter().enumerate().filter_map(|(function, name)| {
            let rest = before
                .strip_suffix(name)
                .filter(|rest| may_precede_call(rest))?;
            Some((rest.len(), function))
        });
        let Some((start, function)) = starts.min() else {
            continue;
        };
        let Some((close, commas)) = closing(&hidden, open) else {
            break;
        };
        let edges = Vec::from_iter([open].into_iter().chain(commas).chain([close]));
        let argument = |edges: &[usize]| {
            let (span, shown) = (edges[0] + 1..edges[1], &hidden[edges[0] + 1..edges[1]]);
            match shown
                .find([':', '{'])
                .filter(|at| shown[*at..].starts_with(':'))
            {
                Some(at) => (
                    Some(single_spaced(&shown[..at])),
                    text[span][at + 1..].trim(),
                ),
                None => (None, text[span].trim()),
            }
        };
        let arguments = match hidden[open + 1..close].trim().is_empty() {
            true => Vec::new(),
            false => edges.windows(2).map(argument).collect(),
        };
        found.push(Call {
            span: start..close + 1,
            function,
            arguments,
        });
    }
    found
}

/// `length(` is no call of `length` in `string length(` or `a.length(`.
fn may_precede_call(before: &str) -> bool {
    let trimmed = before.trim_end();
    let last_word = trimmed
        .rsplit(|c| !is_in_word(c))
        .next()
        .unwrap_or_default();
    !before.ends_with(is_in_word)
        && (last_word.is_empty() || KEYWORDS.contains(&last_word))
        && (!trimmed.ends_with('.') || trimmed.ends_with(".."))
}

/// Where the bracket at `open` closes, and the commas directly inside it.
fn closing(hidden: &str, open: usize) -> Option<(usize, Vec<usize>)> {
    let (mut depth, mut commas) = (0, Vec::new());
    for (at, byte) in hidden.bytes().enumerate().skip(open) {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' if depth == 1 => return Some((at, commas)),
            b']' | b'}' if depth == 1 => return None,
            b')' | b']' | b'}' => depth -= 1,
            b',' if depth == 1 => commas.push(at),
            _ => {}
        }
    }
    None
}

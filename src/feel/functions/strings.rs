//! Functions of text. Positions and lengths count characters, not bytes.

use std::rc::Rc;

use regex::Regex;

use super::Arity::{Exact, LastOptional};
use super::Parameter::{Any, List, Number, Text};
use super::{Call, Function, Returns, function};
use crate::feel::eval::{Evaluated, check_text_size};
use crate::feel::limits::BYTES_PER_STEP;
use crate::feel::{EvalError, Note, Value, patterns};
use crate::wording::excerpt;

#[rustfmt::skip]
pub const TABLE: &[Function] = &[
    function("string",           &[Any],                    Exact,        Returns::Text,    string),
    function("string length",    &[Text],                   Exact,        Returns::Number,  |call| Ok(Value::Number(call.text(0)?.chars().count().into()))),
    function("substring",        &[Text, Number, Number],   LastOptional, Returns::Text,    substring),
    function("substring before", &[Text, Text],             Exact,        Returns::Text,    |call| Ok(halves(call)?.0.into())),
    function("substring after",  &[Text, Text],             Exact,        Returns::Text,    |call| Ok(halves(call)?.1.into())),
    function("upper case",       &[Text],                   Exact,        Returns::Text,    |call| Ok(call.text(0)?.to_uppercase().as_str().into())),
    function("lower case",       &[Text],                   Exact,        Returns::Text,    |call| Ok(call.text(0)?.to_lowercase().as_str().into())),
    function("trim",             &[Text],                   Exact,        Returns::Text,    |call| Ok(call.text(0)?.trim().into())),
    function("contains",         &[Text, Text],             Exact,        Returns::Boolean, |call| Ok(call.text(0)?.contains(call.text(1)?).into())),
    function("starts with",      &[Text, Text],             Exact,        Returns::Boolean, |call| Ok(call.text(0)?.starts_with(call.text(1)?).into())),
    function("ends with",        &[Text, Text],             Exact,        Returns::Boolean, |call| Ok(call.text(0)?.ends_with(call.text(1)?).into())),
    function("matches",          &[Text, Text, Text],       LastOptional, Returns::Boolean, |call| Ok(pattern(call, 2)?.is_match(call.text(0)?).into())),
    function("replace",          &[Text, Text, Text, Text], LastOptional, Returns::Text,    replace),
    function("split",            &[Text, Text],             Exact,        Returns::List(&Returns::Text), split),
    function("string join",      &[List, Text],             LastOptional, Returns::Text,    join),
];

fn string(call: &mut Call) -> Evaluated {
    Ok(match &call.values[0] {
        Value::Null => call.note(Note::NullOperand),
        value => value.to_text().as_str().into(),
    })
}

fn substring(call: &mut Call) -> Evaluated {
    let text = call.text(0)?;
    let (offset, count) = call.window(text.chars().count())?;
    Ok(text
        .chars()
        .skip(offset)
        .take(count)
        .collect::<String>()
        .as_str()
        .into())
}

fn halves<'a>(call: &'a Call) -> Result<(&'a str, &'a str), EvalError> {
    Ok(call.text(0)?.split_once(call.text(1)?).unwrap_or_default())
}

fn join(call: &mut Call) -> Evaluated {
    let separator = call.text(1)?;
    let mut parts = Vec::new();
    for item in call.list(0)? {
        match item {
            Value::String(text) => parts.push(&**text),
            Value::Null => {}
            other => return Err(call.blame(0, EvalError::wrong_type("text", other))),
        }
    }
    check_text_size(
        separator
            .len()
            .saturating_mul(parts.len().saturating_sub(1)),
    )?;
    Ok(parts.join(separator).as_str().into())
}

/// Compiles argument 1 with the optional flags at `flags_index`, and pays for one search with it.
fn pattern(call: &mut Call, flags_index: usize) -> Result<Rc<Regex>, EvalError> {
    let source = match call.text(flags_index)? {
        "" => call.text(1)?.to_owned(),
        flags if flags.chars().all(|flag| "smix".contains(flag)) => {
            format!("(?{flags}){}", call.text(1)?)
        }
        flags => {
            return Err(call.invalid(
                flags_index,
                format!("`{}` are not flags: use s, m, i or x", excerpt(flags)),
            ));
        }
    };
    call.evaluator.spend(search_steps(call)?)?;
    if let Some(regex) = call.evaluator.patterns.get(&source) {
        return Ok(regex.clone());
    }
    let compiled = patterns::compile(&source, |steps| call.evaluator.spend(steps))?;
    let regex = Rc::new(compiled.map_err(|problem| call.invalid(1, problem))?);
    call.evaluator.patterns.insert(source, regex.clone());
    Ok(regex)
}

/// At worst, a search takes the length of the text times that of the pattern.
fn search_steps(call: &Call) -> Result<usize, EvalError> {
    Ok((1 + call.text(0)?.len() / BYTES_PER_STEP)
        .saturating_mul(1 + call.text(1)?.len() / BYTES_PER_STEP))
}

/// Each search for a further match may read to the end of the text, so each is paid for.
fn pay_for_matches(call: &mut Call, regex: &Regex, steps_each: usize) -> Result<(), EvalError> {
    let steps = search_steps(call)? / BYTES_PER_STEP + steps_each;
    let text = call.text(0)?.to_owned();
    regex
        .find_iter(&text)
        .try_for_each(|_| call.evaluator.spend(steps))
}

fn split(call: &mut Call) -> Evaluated {
    let regex = pattern(call, 2)?;
    pay_for_matches(call, &regex, 1)?;
    Ok(Value::List(
        regex.split(call.text(0)?).map(Value::from).collect(),
    ))
}

/// A part of a replacement: a character, or `$1` for what a group matched.
enum Piece {
    Character(char),
    Group(usize),
}

fn replace(call: &mut Call) -> Evaluated {
    let regex = pattern(call, 3)?;
    let pieces = replacement(call.text(2)?, regex.captures_len()).ok_or_else(|| {
        call.invalid(
            2,
            "in a replacement, `$` must name a group of the pattern; write `\\$` for a dollar sign"
                .to_owned(),
        )
    })?;
    pay_for_matches(call, &regex, 1 + pieces.len() / BYTES_PER_STEP)?;
    let text = call.text(0)?;
    let mut result = String::new();
    let mut copied = 0;
    for groups in regex.captures_iter(text) {
        let found = groups.get_match();
        result.push_str(&text[copied..found.start()]);
        copied = found.end();
        for piece in &pieces {
            match piece {
                Piece::Character(character) => result.push(*character),
                Piece::Group(number) => {
                    result.push_str(groups.get(*number).map_or("", |group| group.as_str()))
                }
            }
            check_text_size(result.len())?;
        }
    }
    result.push_str(&text[copied..]);
    Ok(result.as_str().into())
}

fn replacement(template: &str, groups: usize) -> Option<Vec<Piece>> {
    let mut pieces = Vec::new();
    let mut characters = template.chars().peekable();
    while let Some(character) = characters.next() {
        pieces.push(match character {
            '\\' => Piece::Character(
                characters
                    .next_if(|next| matches!(next, '$' | '\\'))
                    .unwrap_or('\\'),
            ),
            '$' => {
                let mut group = Some(characters.next()?.to_digit(10)? as usize)
                    .filter(|group| *group < groups)?;
                // A further digit belongs to the number only while such a group exists.
                while let Some(longer) = characters
                    .peek()
                    .and_then(|next| next.to_digit(10))
                    .map(|digit| group * 10 + digit as usize)
                    && longer < groups
                {
                    group = longer;
                    characters.next();
                }
                Piece::Group(group)
            }
            other => Piece::Character(other),
        });
    }
    Some(pieces)
}

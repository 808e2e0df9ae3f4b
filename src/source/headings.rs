//! Decides which pieces are headings.
//!
//! A heading needs no citation, so operative words taken for one would escape review. Each test
//! here therefore asks for evidence from the layout as well as the words, and doubt means no.

use super::label::{Form, Label};
use super::lines::Kind;
use super::pieces::{NEARBY, Piece};
use super::wording::{self, has_title_shape, starts_lower, states_something};
use super::{Role, series};

pub fn mark(pieces: &mut [Piece]) {
    for at in 0..pieces.len() {
        let (before, rest) = pieces.split_at(at);
        let (piece, after) = (&rest[0], &rest[1..]);
        if piece.role == Role::Provision && is_heading(before, piece, after) {
            pieces[at].role = Role::Heading;
        }
    }
}

fn is_heading(before: &[Piece], piece: &Piece, after: &[Piece]) -> bool {
    match (piece.kind, &piece.label) {
        (Kind::Heading(_), _) => !is_sentence(&piece.words),
        (Kind::Text, Some(label)) if piece.words.is_empty() => label.is_major(),
        (Kind::Text, Some(label)) if label.form == Form::Division => {
            has_title_shape(&piece.words) && !wording::has_amount(&piece.words)
                || is_title_with_stop(&piece.words)
        }
        (Kind::Text, Some(label)) => after
            .iter()
            .find(|next| !next.is_aside() || next.kind != Kind::Text)
            .is_some_and(|next| is_numbered_heading(before, piece, label, next)),
        (Kind::Text, None) => {
            piece.bullet.is_none() && is_unnumbered_heading(before.last(), piece, after)
        }
        _ => false,
    }
}

/// Some converters set a whole provision as a heading.
fn is_sentence(words: &str) -> bool {
    let punctuated =
        wording::is_punctuated(words) && !words.ends_with(['?', '!']) && !words.ends_with("etc.");
    punctuated && (states_something(words) || starts_lower(words) || wording::has_amount(words))
        || words.len() > 300
}

fn word_count(words: &str) -> usize {
    words.split(' ').count()
}

/// A title in the American manner: "Process overview."
fn is_title_with_stop(words: &str) -> bool {
    let title = words.trim_end_matches(['.', '—', '–', '-', ' ']);
    words[title.len()..].contains('.')
        && has_title_shape(title)
        && word_count(title) <= 12
        && !states_something(title)
        && !wording::has_amount(title)
}

fn is_title_case(words: &str) -> bool {
    words
        .split(' ')
        .all(|word| !starts_lower(word) || word.len() <= 4)
}

fn is_numbered_heading(before: &[Piece], piece: &Piece, label: &Label, next: &Piece) -> bool {
    let previous = before.last();
    let words = piece.words.as_str();
    let fresh = !starts_lower(&next.words);
    let subdivided = fresh
        && next.has_label(|child| {
            let stem = label.number.trim_end_matches(".0");
            let decimal = child
                .number
                .strip_prefix(stem)
                .is_some_and(|tail| tail.starts_with('.'));
            let restarts = child.form == label.form && child.number == "1" && label.is_numeric();
            child.is_first() && !restarts || decimal && child.is_major()
        });
    let body_follows =
        fresh && next.label.is_none() && next.level().is_none() && !follows_item(before, label);
    if is_title_with_stop(words) {
        let titled = label.form == Form::Named || piece.bold || is_title_case(words);
        let heads =
            subdivided || body_follows && titled && (label.is_major() || label.form == Form::Dot);
        return heads && (label.form == Form::Named || !in_list(previous, label));
    }
    if !has_title_shape(words) || !(subdivided || body_follows) {
        return false;
    }
    if label.is_major() && !label.number.contains('.') || label.form == Form::Named {
        // The titles of sections are often sentences: "Employee must notify employer".
        let numbered_body = next.has_label(Label::is_numeric);
        let is_item = next.is_plain_bullet() && word_count(&next.words) <= 12;
        return numbered_body || body_follows && !is_item || !states_something(words);
    }
    let sectional = subdivided && next.has_label(|child| child.is_major() || child.is_subsection());
    if sectional && label.is_numeric() && label.form != Form::Bracket {
        return !wording::has_amount(words);
    }
    (!states_something(words) || words.ends_with('?'))
        && (label.form == Form::Bracket || !wording::has_amount(words))
        && !in_list(previous, label)
        && !(next.is_plain_bullet() && next.indent > piece.indent && !label.is_major())
}

/// Whether the number before this one in its list was a provision, so that this is its fellow.
fn follows_item(before: &[Piece], label: &Label) -> bool {
    if label.is_major() {
        return false;
    }
    let readings = series::readings(&label.number);
    let precedes = |other: &Label| {
        let earlier = series::readings(&other.number);
        let follows = readings
            .iter()
            .any(|own| earlier.iter().any(|&earlier| own.follows(earlier)));
        // Markdown lets every item be typed as `1.`
        other.form == label.form && (follows || label.printed == "1." && other.printed == "1.")
    };
    let mut recent = before
        .iter()
        .rev()
        .take(NEARBY)
        .take_while(|piece| piece.label.is_some() || piece.role != Role::Heading);
    recent
        .find(|piece| piece.has_label(precedes))
        .is_some_and(|piece| piece.role == Role::Provision && !piece.words.is_empty())
}

/// Whether a short numbered line is an item that lacks its punctuation.
fn in_list(previous: Option<&Piece>, label: &Label) -> bool {
    previous.is_some_and(|previous| {
        let sibling = previous.has_label(|other| {
            other.form == label.form && other.is_numeric() == label.is_numeric()
        });
        let unfinished = !wording::ends_sentence(&previous.words);
        let introduced =
            previous.words.ends_with(':') && !previous.words.to_lowercase().ends_with("follows:");
        previous.role == Role::Provision && (introduced || sibling && unfinished)
    })
}

/// Whether a short line sets an amount, or is a field such as "Maximum penalty: dismissal".
fn gives_value(words: &str) -> bool {
    wording::has_amount(words)
        || words
            .split_once(": ")
            .is_some_and(|(name, _)| word_count(name) <= 2)
}

fn is_unnumbered_heading(previous: Option<&Piece>, piece: &Piece, after: &[Piece]) -> bool {
    let words = piece.words.as_str();
    let Some(next) = after.first() else {
        return false;
    };
    if matches!(next.kind, Kind::Row { .. }) && wording::is_table_caption(words) {
        return true;
    }
    let in_sentence = previous.is_some_and(|previous| {
        let unmarked_item = previous.label.is_none()
            && previous.bullet.is_none()
            && !wording::is_punctuated(&previous.words);
        previous.role == Role::Provision && (wording::leads_in(&previous.words) || unmarked_item)
    });
    if !has_title_shape(words)
        || in_sentence && !piece.bold
        || starts_lower(&next.words) && next.bullet.is_none()
    {
        return false;
    }
    let marginal = next.has_label(|label| label.is_subsection() || label.is_major());
    if marginal && !gives_value(words) {
        return next.has_label(Label::is_subsection) || !wording::has_obligation(words);
    }
    let names_subject = !states_something(words) && !gives_value(words) && !words.contains(": ");
    let opens_document = previous.is_none();
    let heads_text = next.label.is_some()
        || next.bullet.is_some()
        || next.kind != Kind::Text
        || !has_title_shape(&next.words);
    let heads_heading = !heads_text
        && !gives_value(&next.words)
        && (opens_document || is_title_case(words))
        && after
            .iter()
            .skip(1)
            .take(2)
            .any(|later| later.label.is_some() || wording::is_punctuated(&later.words));
    (names_subject || words.ends_with('?'))
        && (word_count(words) <= 12 || opens_document)
        && (heads_text && next.level().is_none() || heads_heading || piece.bold || opens_document)
}

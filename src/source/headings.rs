//! Decides which pieces are headings.
//!
//! A heading needs no citation, so operative words taken for one would escape review. Each test
//! here therefore asks for evidence from the layout as well as the words, and doubt means no.

use super::label::{Form, Label};
use super::lines::Kind;
use super::pieces::{NEARBY, Piece};
use super::wording::{self, has_title_shape, reads_as_rule, starts_lower, states_something};
use super::{Role, series};

/// The habits of a whole document, which say how likely a bare line is to be a heading.
#[derive(Clone, Copy)]
struct Habits {
    /// Legislation often has whole sentences as titles, and never leaves a rule unpunctuated.
    legislative: bool,
    marks_headings: bool,
    has_marginal_headings: bool,
}

pub fn mark(pieces: &mut [Piece], legislative: bool) {
    let habits = Habits {
        legislative,
        marks_headings: pieces.iter().filter_map(Piece::level).count() > 1,
        has_marginal_headings: has_marginal_heading(pieces),
    };
    for at in 0..pieces.len() {
        let (before, rest) = pieces.split_at(at);
        let (piece, after) = (&rest[0], &rest[1..]);
        if piece.role == Role::Provision && is_heading(before, piece, after, habits) {
            pieces[at].role = Role::Heading;
        }
    }
}

fn is_heading(before: &[Piece], piece: &Piece, after: &[Piece], habits: Habits) -> bool {
    match (piece.kind, &piece.label) {
        (Kind::Heading(level), None) if is_rule(piece, level, after) => false,
        (Kind::Heading(_), _) => !is_sentence(&piece.words),
        (Kind::Text, Some(label)) if piece.words.is_empty() => label.is_major(),
        (Kind::Text, Some(label)) if label.form == Form::Division => {
            has_title_shape(&piece.words) && !wording::has_amount(&piece.words)
                || is_title_with_stop(&piece.words)
        }
        (Kind::Text, Some(label)) => after
            .iter()
            .find(|next| !next.is_aside() || next.kind != Kind::Text)
            .is_some_and(|next| is_numbered_heading(before, piece, label, next, habits)),
        (Kind::Text, None) => {
            piece.bullet.is_none() && is_unnumbered_heading(before.last(), piece, after, habits)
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

/// Whether a Markdown heading is itself the rule: it sets an amount, or has nothing under it.
fn is_rule(heading: &Piece, level: usize, after: &[Piece]) -> bool {
    let words = heading.words.as_str();
    let next = after.first();
    if words.ends_with('?') || next.is_some_and(|next| next.label.is_some()) {
        return false;
    }
    let is_empty = next.is_none_or(|next| next.level().is_some_and(|next| next <= level));
    reads_as_rule(words) && (is_empty || wording::has_amount(words))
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
        && !reads_as_rule(title)
        && !wording::has_amount(title)
}

fn is_title_case(words: &str) -> bool {
    words
        .split(' ')
        .all(|word| !starts_lower(word) || word.len() <= 4)
}

fn is_numbered_heading(
    before: &[Piece],
    piece: &Piece,
    label: &Label,
    next: &Piece,
    habits: Habits,
) -> bool {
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
    // An excerpt can leave out the first subsection.
    let resumes =
        fresh && label.is_major() && next.has_label(Label::is_subsection) && !reads_as_rule(words);
    if !has_title_shape(words) || !(subdivided || body_follows || resumes) {
        return false;
    }
    if label.is_major() && !label.number.contains('.') || label.form == Form::Named {
        // The titles of sections are often sentences: "Employee must notify employer".
        let numbered_body = next.has_label(Label::is_numeric);
        let is_item = next.is_plain_bullet() && word_count(&next.words) <= 12;
        let titles_sections = habits.legislative
            || label.form == Form::Named
            || piece.bold
            || words.ends_with('?')
            || wording::leads_in(&next.words)
            || repeats_title(words, &next.words);
        return numbered_body
            || body_follows && !is_item && titles_sections
            || !reads_as_rule(words);
    }
    let sectional = subdivided && next.has_label(|child| child.is_major() || child.is_subsection());
    if sectional && label.is_numeric() && label.form != Form::Bracket {
        return !wording::has_amount(words);
    }
    // The titles of the United States Code are as terse as notices: "(3) Only 1 sale a year".
    let is_rule = match label.form {
        Form::Bracket => states_something(words),
        _ => reads_as_rule(words),
    };
    (!is_rule || words.ends_with('?'))
        && (label.form == Form::Bracket || !wording::has_amount(words))
        && !in_list(previous, label)
        && !(next.is_plain_bullet() && next.indent > piece.indent && !label.is_major())
}

/// Whether a provision says again most of what its title says, so that the title hides nothing.
fn repeats_title(title: &str, body: &str) -> bool {
    let (title, body) = (title.to_lowercase(), body.to_lowercase());
    let (repeated, new): (Vec<&str>, Vec<&str>) = title
        .split(' ')
        .filter(|word| word.len() > 2 && !wording::is_joining_word(word))
        .partition(|word| body.contains(word));
    repeated.len() > new.len()
}

/// Whether the number before this one in its list was a provision, so that this is its fellow.
fn follows_item(before: &[Piece], label: &Label) -> bool {
    if label.is_major() {
        return false;
    }
    let precedes = |other: &Label| {
        let follows = series::follows(&label.number, &other.number);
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

fn takes_marginal_heading(piece: &Piece) -> bool {
    piece.has_label(|label| label.is_subsection() || label.is_major())
}

/// Whether a provision among these has a marginal heading that could be nothing else.
fn has_marginal_heading(pieces: &[Piece]) -> bool {
    pieces.windows(2).any(|pair| {
        let words = pair[0].words.as_str();
        pair[0].label.is_none()
            && pair[0].bullet.is_none()
            && pair[0].kind == Kind::Text
            && takes_marginal_heading(&pair[1])
            && has_title_shape(words)
            && !reads_as_rule(words)
            && !gives_value(words)
    })
}

fn is_unnumbered_heading(
    previous: Option<&Piece>,
    piece: &Piece,
    after: &[Piece],
    habits: Habits,
) -> bool {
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
    let opens_document = previous.is_none();
    if takes_marginal_heading(next) && !gives_value(words) {
        let is_subdivided = next.has_label(Label::is_subsection) || next.words.is_empty();
        return !reads_as_rule(words)
            || (opens_document || habits.legislative)
                && (is_subdivided || !wording::has_obligation(words))
            || repeats_title(words, &next.words)
            || habits.has_marginal_headings;
    }
    // An author who marks headings would have marked this one.
    if habits.marks_headings && !piece.bold && !opens_document && !words.ends_with('?') {
        return false;
    }
    let is_set_off = piece.bold || opens_document || habits.legislative;
    let is_doubtful = reads_as_rule(words) || !is_set_off && wording::could_be_sentence(words);
    let names_subject = (!is_doubtful
        || !wording::has_rule_word(words) && repeats_title(words, &next.words))
        && !gives_value(words)
        && !words.contains(": ");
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

//! Cuts blocks into the pieces that become clauses, and gives each its label and role.

use std::collections::HashSet;

use super::blocks::Block;
use super::label::{self, Form, Label};
use super::lines::Kind;
use super::{MAX_CLAUSES, Role, SplitError, asides, headings, inline, wording};

// A run-in heading, up to the bracket of the first limb under it.
pattern!(RUN_IN, r"^([^.;:]{1,160}(?:\.|\.? ?[—–]|\. ?--?)) ?\(");

/// From how many pieces away a doubt may be settled. The bound keeps splitting linear.
pub const NEARBY: usize = 60;

/// A clause that has no parent or id yet.
#[derive(Debug)]
pub struct Piece {
    pub start: usize,
    pub kind: Kind,
    pub label: Option<Label>,
    pub words: String,
    pub role: Role,
    /// It shares its paragraph with the piece before it, as `(1)` does in `19 (1) If`.
    pub inline: bool,
    pub bold: bool,
    pub bullet: Option<char>,
    pub indent: usize,
    pub column: usize,
}

impl Piece {
    /// Its level, if it is a Markdown heading.
    pub fn level(&self) -> Option<usize> {
        match self.kind {
            Kind::Heading(level) => Some(level),
            _ => None,
        }
    }

    pub fn is_plain_bullet(&self) -> bool {
        self.bullet.is_some() && self.label.is_none() && self.kind == Kind::Text
    }

    pub fn is_aside(&self) -> bool {
        matches!(self.role, Role::Note | Role::Example)
    }

    /// Whether it starts with "Note:", whether or not it states a rule.
    pub fn is_captioned_note(&self) -> bool {
        self.kind == Kind::Text
            && self.label.is_none()
            && self.bullet.is_none()
            && wording::opens_note(&self.words)
    }

    pub fn has_label(&self, test: impl FnOnce(&Label) -> bool) -> bool {
        self.label.as_ref().is_some_and(test)
    }
}

pub fn cut(text: &str, blocks: Vec<Block>) -> Result<Vec<Piece>, SplitError> {
    let mut pieces: Vec<Piece> = Vec::new();
    for (at, block) in blocks.iter().enumerate() {
        let end = blocks.get(at + 1).map_or(text.len(), |next| next.start);
        match pieces.last_mut() {
            Some(last) if is_title_of(last, block, blocks.get(at + 1)) => {
                last.words.clone_from(&block.text);
            }
            _ => cut_block(block, &text[block.start..end], &mut pieces),
        }
        if pieces.len() > MAX_CLAUSES {
            return Err(SplitError::TooManyClauses);
        }
    }
    promote_divisions(&mut pieces);
    let legislative = wording::is_legislative(text);
    if legislative {
        asides::mark(&mut pieces);
    }
    headings::mark(&mut pieces, legislative);
    Ok(pieces)
}

/// Whether a block is the title of a number printed alone above it, as under `Article 4`.
fn is_title_of(number: &Piece, block: &Block, next: Option<&Block>) -> bool {
    let limbs_follow = next.is_some_and(|next| next.text.starts_with("(a)"));
    number.words.is_empty()
        && number.has_label(|label| matches!(label.form, Form::Division | Form::Named))
        && matches!(block.kind, Kind::Text | Kind::Heading(_))
        && !block.labelled
        && block.bullet.is_none()
        && wording::has_title_shape(&block.text)
        && !(limbs_follow && wording::states_something(&block.text))
}

fn cut_block(block: &Block, raw: &str, pieces: &mut Vec<Piece>) {
    let piece = |offset: usize, label: Option<Label>, words: &str| Piece {
        start: block.start + offset,
        kind: if offset > 0 { Kind::Text } else { block.kind },
        role: role(block.kind, label.is_some(), words),
        label,
        words: words.to_owned(),
        inline: offset > 0,
        bold: block.bold,
        bullet: block.bullet,
        indent: block.indent,
        column: block.column,
    };
    let mut text = block.text.as_str();
    let Some((mut label, mut rest)) = label::parse(text).filter(|_| block.labelled) else {
        push_with_limbs(piece(0, None, text), raw, pieces);
        return;
    };
    let mut offset = 0;
    // No drafter runs in more levels than this.
    for _ in 0..6 {
        let Some((words, child_text)) = inline_child(&label, rest) else {
            break;
        };
        let Some((child, child_rest)) = label::parse(child_text) else {
            break;
        };
        let head = &text[..text.len() - child_text.len()];
        let Some(length) = raw_length(&raw[offset..], head) else {
            break;
        };
        pieces.push(piece(offset, Some(label), words));
        (offset, text, label, rest) = (offset + length, child_text, child, child_rest);
    }
    push_with_limbs(piece(offset, Some(label), rest), &raw[offset..], pieces);
}

/// Adds a piece, and after it the limbs of any list that runs on within it.
fn push_with_limbs(mut piece: Piece, raw: &str, pieces: &mut Vec<Piece>) {
    let Some((lead_in, limbs)) = run_on_limbs(&piece, raw) else {
        return pieces.push(piece);
    };
    piece.words.truncate(lead_in);
    pieces.push(piece);
    pieces.extend(limbs);
}

/// The length of a piece's own words, and the limbs that follow them.
fn run_on_limbs(whole: &Piece, raw: &str) -> Option<(usize, Vec<Piece>)> {
    if whole.kind != Kind::Text || whole.role != Role::Provision || whole.is_captioned_note() {
        return None;
    }
    let text = whole.words.as_str();
    let items = inline::list(text, whole.label.as_ref())?;
    let lead_in = text[..items.first()?.start].trim_end().len();
    let printed = whole.label.as_ref().map_or("", |label| &label.printed);
    let (mut offset, mut shown) = (raw_length(raw, printed)?, 0);
    let mut limbs = Vec::new();
    for item in items {
        offset += raw_length(&raw[offset..], &text[shown..item.start])?;
        shown = item.start;
        // The address in a link can throw the count out.
        if !raw[offset..]
            .trim_start_matches(['*', '_'])
            .starts_with(&item.label.printed)
        {
            return None;
        }
        limbs.push(Piece {
            start: whole.start + offset,
            role: role(Kind::Text, true, item.words),
            label: Some(item.label),
            words: item.words.to_owned(),
            inline: limbs.is_empty(),
            ..*whole
        });
    }
    Some((lead_in, limbs))
}

/// Splits the words after a label into its own, and the text of a limb on the same line.
fn inline_child<'a>(parent: &Label, rest: &'a str) -> Option<(&'a str, &'a str)> {
    if let Some((child, words)) = label::parse(rest) {
        let opens =
            child.form == Form::Bracket && (child.is_first() || !wording::starts_lower(words));
        let paragraph =
            parent.form == Form::Named && child.form == Form::Dot && child.number == "1";
        return (opens || paragraph).then_some(("", rest));
    }
    let found = RUN_IN.captures(rest)?;
    let child_text = &rest[found[0].len() - 1..];
    let (child, words) = label::parse(child_text)?;
    // After a dash, lower case means a list that runs on within the paragraph.
    (child.is_first() && !wording::starts_lower(words))
        .then_some((&rest[..found[1].len()], child_text))
}

/// How much of the raw text shows as `head`, with the markup and white space that close it.
fn raw_length(raw: &str, head: &str) -> Option<usize> {
    let mut rest = raw;
    for shown in head.chars().filter(|c| !c.is_whitespace()) {
        rest = rest.split_once(shown)?.1;
    }
    let rest = rest.trim_start_matches(['*', '_']).trim_start();
    (!rest.is_empty()).then_some(raw.len() - rest.len())
}

fn role(kind: Kind, labelled: bool, words: &str) -> Role {
    match kind {
        Kind::Row { header: true, .. } => Role::TableHeader,
        Kind::Row { .. } => Role::TableRow,
        Kind::FrontMatter | Kind::Contents => Role::Note,
        Kind::Code { .. } => Role::Provision,
        _ if wording::is_repealed(words) && (labelled || words.starts_with('[')) => Role::Repealed,
        Kind::Text if !labelled && wording::is_illustration(words) => Role::Example,
        Kind::Text
            if !labelled && (wording::is_history(words) || wording::is_explanatory_note(words)) =>
        {
            Role::Note
        }
        _ => Role::Provision,
    }
}

/// Europe groups articles into sections, and America sections into articles. The outer is a division.
fn promote_divisions(pieces: &mut [Piece]) {
    let keyword = |piece: &Piece| {
        let label = piece
            .label
            .as_ref()
            .filter(|label| label.form == Form::Named)?;
        Some(label.keyword.clone())
    };
    let mut outer = HashSet::new();
    for pair in pieces.windows(2) {
        if let (Some(first), Some(second)) = (keyword(&pair[0]), keyword(&pair[1]))
            && first != second
            && !outer.contains(&second)
            && !wording::states_something(&pair[0].words)
        {
            outer.insert(first);
        }
    }
    for label in pieces.iter_mut().filter_map(|piece| piece.label.as_mut()) {
        if outer.contains(&label.keyword) {
            label.form = Form::Division;
        }
    }
}

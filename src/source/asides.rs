//! Finds the notes and examples of legislation, which only explain, even where they say "must".

use super::label::Form;
use super::lines::Kind;
use super::pieces::Piece;
use super::{Role, wording};

pub fn mark(pieces: &mut [Piece]) {
    // A handbook can speak of "this Act" too, but its notes stand under no numbered provision.
    let mut numbered = false;
    for at in 0..pieces.len() {
        let (piece, after) = pieces[at..].split_at_mut(1);
        let piece = &mut piece[0];
        if piece.label.is_some() || piece.level().is_some() {
            numbered = piece.label.is_some();
        } else if numbered && piece.is_captioned_note() && !wording::addresses_reader(&piece.words)
        {
            piece.role = Role::Note;
        } else if numbered && piece.kind == Kind::Text && wording::opens_example(&piece.words) {
            piece.role = Role::Example;
            mark_body(piece, after);
        }
    }
}

/// Marks what stands under a caption: an indented list, or one paragraph under "Example—a title".
fn mark_body(caption: &Piece, after: &mut [Piece]) {
    if wording::is_aside_caption(&caption.words) {
        for (item, number) in after.iter_mut().zip(1..) {
            let listed = item.indent > 0 && item.indent >= caption.indent;
            let Some(label) = item.label.take_if(|label| {
                listed && label.form == Form::Dot && label.number == number.to_string()
            }) else {
                break;
            };
            item.words = format!("{} {}", label.printed, item.words);
            item.role = Role::Example;
        }
    } else if let Some(body) = after.first_mut()
        && caption.words.contains('—')
        && wording::has_title_shape(&caption.words)
        && body.kind == Kind::Text
        && body.label.is_none()
        && body.indent >= caption.indent
        && !wording::starts_lower(&body.words)
        && !wording::has_obligation(
            &body.words[..body.words.find(". ").unwrap_or(body.words.len())],
        )
        && wording::ends_sentence(&body.words)
    {
        body.role = Role::Example;
    }
}

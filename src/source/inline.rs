//! Finds a list that runs on within one paragraph: "if: (a) this; or (b) that."
//!
//! Brackets in a sentence are more often cross-references, so only a list that is punctuated as
//! one counts: a colon or dash before it, and a semicolon between its limbs.

use super::label::{self, Form, Label};
use super::{series, wording};

pattern!(OPENING, r"(?::|—|--) ?\((?:1|a|i|A)\) ");
pattern!(BETWEEN, r";(?: (?:and|or|and/or|but),?)? \(");

/// One limb of the list.
pub struct Item<'a> {
    /// Where its label stands in the paragraph.
    pub start: usize,
    pub label: Label,
    pub words: &'a str,
}

/// The limbs of the list that ends this paragraph, if it has one that can be cut without doubt.
pub fn list<'a>(text: &'a str, parent: Option<&Label>) -> Option<Vec<Item<'a>>> {
    let first = OPENING.find(text)?.end() - "(a) ".len();
    let mut starts = vec![first];
    starts.extend(
        BETWEEN
            .find_iter(&text[first..])
            .map(|gap| first + gap.end() - 1),
    );
    let ends = starts.iter().skip(1).copied().chain([text.len()]);
    let mut items: Vec<Item> = Vec::new();
    for (&start, end) in starts.iter().zip(ends) {
        let (label, words) = label::parse(text[start..end].trim_end())?;
        let in_order = items
            .last()
            .is_none_or(|last| series::follows(&label.number, &last.label.number));
        if !in_order || words.is_empty() || OPENING.is_match(words) {
            return None;
        }
        items.push(Item {
            start,
            label,
            words,
        });
    }
    // Words after the last limb's own belong to the whole paragraph, and nothing says where they start.
    let last = items.last()?.words;
    let runs_past = wording::has_inner_stop(last) || last.contains("; ");
    // The next paragraph's number could be taken for one more limb.
    let clashes = parent.is_some_and(|parent| {
        parent.form == Form::Bracket
            && series::share_series(&parent.number, &items[items.len() - 1].label.number)
    });
    (items.len() > 1 && !runs_past && !clashes).then_some(items)
}

//! Places numbered limbs, weighing each reading of a number against the lists that are open.

use super::{Builder, List, Open};
use crate::source::label::{Form, Label};
use crate::source::series::{self, Reading, Series};
use crate::source::{Role, wording};

// What each explanation of a number costs. The cheapest wins, and the innermost among equals.
const OPENS_PROMISED_LIST: i32 = -1;
const NEXT_IN_LIST: i32 = 0;
const OPENS_LIST: i32 = 2;
const SKIPS_NUMBERS: i32 = 5;
const OUT_OF_ORDER: i32 = 11;
const STARTS_MID_LIST: i32 = 13;
const OTHER_INDENT: i32 = 1;
const CONFIRMED_BY_NEXT: i32 = -7;

/// One explanation of a number.
struct Choice {
    cost: i32,
    reading: Reading,
    /// The height of the stack at the list that it joins; none if it opens a list.
    joins: Option<usize>,
}

impl Builder<'_> {
    /// The list under the clause at this height of the stack, where 0 is the document itself.
    fn list_at(&self, height: usize) -> Option<&List> {
        match height.checked_sub(1) {
            Some(frame) => self.stack[frame].list.as_ref(),
            None => self.root_list.as_ref(),
        }
    }

    /// The lists of this form that a limb could join, innermost first, each with its height.
    fn open_lists(&self, form: Form) -> impl Iterator<Item = (usize, &List)> {
        let floor = self
            .stack
            .iter()
            .rposition(|frame| matches!(frame.open, Open::Division | Open::Section));
        (floor.map_or(0, |floor| floor + 1)..=self.stack.len())
            .rev()
            .filter_map(|height| Some((height, self.list_at(height)?)))
            .filter(move |(_, list)| list.form == form)
    }

    /// The height of the innermost list in which this label comes next.
    pub(super) fn list_continued_by(&self, label: &Label) -> Option<usize> {
        let readings = series::readings(&label.number);
        let mut lists = self.open_lists(label.form);
        let found =
            lists.find(|(_, list)| readings.iter().any(|reading| reading.follows(list.last)));
        found.map(|(height, _)| height)
    }

    pub(super) fn continues_list(&self, label: &Label) -> bool {
        self.list_continued_by(label).is_some() || self.repeats_one(label).is_some()
    }

    /// Markdown lets every item be typed as `1.`, and shows them counted.
    fn repeats_one(&self, label: &Label) -> Option<Choice> {
        let piece = self.piece();
        if label.form != Form::Dot || label.number != "1" {
            return None;
        }
        let item = self
            .stack
            .iter()
            .rposition(|frame| frame.piece.indent <= piece.indent && frame.open != Open::Bullet)?;
        let previous = self.stack[item].piece;
        let last = self.list_at(item)?.last;
        let repeats = self.stack[item].open == Open::Limb
            && previous.indent == piece.indent
            && previous.has_label(|open| open.printed == label.printed);
        repeats.then_some(Choice {
            cost: NEXT_IN_LIST,
            reading: Reading {
                ordinal: last.ordinal + 1,
                ..last
            },
            joins: Some(item),
        })
    }

    pub(super) fn place_limb(&mut self, label: &Label) {
        let counted = self.repeats_one(label);
        let number = counted.as_ref().map_or(label.number.clone(), |choice| {
            choice.reading.ordinal.to_string()
        });
        let Some(choice) = counted.or_else(|| self.choose(label)) else {
            return self.place_prose();
        };
        let prefix = match choice.joins {
            Some(height) => {
                self.stack.truncate(height);
                self.list_at(height)
                    .map(|list| list.prefix.clone())
                    .unwrap_or_default()
            }
            None => self.open_list(label, choice.reading),
        };
        let through = label
            .through
            .iter()
            .flat_map(|through| series::readings(through));
        let last = through
            .into_iter()
            .find(|last| last.series == choice.reading.series);
        let id = limb_id(&prefix, label.form, &number);
        let list = Some(List {
            form: label.form,
            last: last.unwrap_or(choice.reading),
            column: self.piece().column,
            prefix,
        });
        match self.stack.last_mut() {
            Some(top) => top.list = list,
            None => self.root_list = list,
        }
        self.open(Open::Limb, id);
    }

    fn choose(&self, label: &Label) -> Option<Choice> {
        let piece = self.piece();
        let promised = self.is_led_in() || piece.inline;
        let readings = series::readings(&label.number);
        let next = self.next_in_series(label, &readings);
        let mut choices = Vec::new();
        for &reading in &readings {
            let confirmed = next
                .iter()
                .any(|next| next.follows(reading) && !next.is_first());
            let bonus = if confirmed { CONFIRMED_BY_NEXT } else { 0 };
            for (height, list) in self.open_lists(label.form) {
                let cost = match reading.gap_after(list.last) {
                    _ if piece.inline && height < self.stack.len() => continue,
                    Some(0) => NEXT_IN_LIST,
                    Some(gap) => SKIPS_NUMBERS + gap.min(4) as i32,
                    None if reading.series == list.last.series && !reading.is_first() => {
                        OUT_OF_ORDER
                    }
                    None => continue,
                };
                let indent = if list.column == piece.column {
                    0
                } else {
                    OTHER_INDENT
                };
                choices.push(Choice {
                    cost: cost + indent + bonus,
                    reading,
                    joins: Some(height),
                });
            }
            let cost = match reading.is_first() {
                true if promised => OPENS_PROMISED_LIST,
                true => OPENS_LIST,
                false => STARTS_MID_LIST + i32::from(reading.ordinal > 26 || reading.inserted),
            };
            choices.push(Choice {
                cost: cost + bonus,
                reading,
                joins: None,
            });
        }
        choices
            .into_iter()
            .min_by_key(|choice| (choice.cost, std::cmp::Reverse(choice.joins)))
    }

    /// The readings of the next label that could share a series with this one.
    fn next_in_series(&self, label: &Label, readings: &[Reading]) -> Vec<Reading> {
        if readings.len() < 2 {
            return Vec::new();
        }
        let labels = self.ahead().iter().filter_map(|piece| piece.label.as_ref());
        labels
            .take_while(|next| !next.is_major())
            .filter(|next| next.form == label.form)
            .map(|next| series::readings(&next.number))
            .find(|next| {
                next.iter()
                    .any(|next| readings.iter().any(|own| own.series == next.series))
            })
            .unwrap_or_default()
    }

    /// Closes what a new list cannot stand inside, and gives the prefix of its ids.
    fn open_list(&mut self, label: &Label, reading: Reading) -> String {
        let piece = self.piece();
        let promised = self.is_led_in() || piece.inline;
        if let Some(level) = piece.level() {
            self.close_while(|frame| match frame.piece.level() {
                Some(open) => frame.open == Open::Topic && open >= level,
                None => !matches!(frame.open, Open::Division | Open::Section | Open::Limb),
            });
        } else if !promised && !wording::starts_lower(&piece.words) {
            self.close_while(|frame| {
                matches!(frame.open, Open::Paragraph | Open::Bullet)
                    && frame.piece.indent >= piece.indent
            });
        }
        // A series comes round again only where it is promised, and once; otherwise it restarts.
        let same: Vec<usize> = self
            .open_lists(label.form)
            .filter(|(height, list)| {
                list.last.series == reading.series && *height < self.stack.len()
            })
            .filter(|(height, _)| {
                self.stack[*height..]
                    .iter()
                    .all(|frame| frame.open == Open::Limb)
            })
            .map(|(height, _)| height)
            .collect();
        let indented = self.top().is_some_and(|top| {
            top.piece.indent < piece.indent && top.piece.bullet.is_some() == piece.bullet.is_some()
        });
        if let Some(&height) = same
            .first()
            .filter(|_| !(promised && same.len() == 1 || indented))
        {
            self.stack.truncate(height);
        } else if reading.series == Series::Number && !reading.is_first() && !promised {
            // An excerpt can start in the limbs of one subsection and go on to the next.
            self.close_while(|frame| {
                frame.open == Open::Limb && wording::starts_lower(&frame.piece.words)
            });
        }
        self.list_prefix(label)
    }

    /// Limbs are cited from the nearest number above them, where that is not ambiguous.
    fn list_prefix(&mut self, label: &Label) -> String {
        let is_cited = |open: Open| !matches!(open, Open::Paragraph | Open::Topic);
        let nearest = match self.stack.iter().rfind(|frame| is_cited(frame.open)) {
            _ if label.form == Form::Dot
                && self.is_under_topic()
                && self.top().is_some_and(|top| !is_cited(top.open)) =>
            {
                self.stem()
            }
            Some(frame) => self.id_of(frame).to_owned(),
            None if self.is_under_topic() => self.stem(),
            None => String::new(),
        };
        let is_free = |builder: &Self, prefix: &str| {
            !builder.is_taken(&limb_id(prefix, label.form, &label.number))
        };
        if is_free(self, &nearest) {
            return nearest;
        }
        let stem = self.stem();
        let previous = self.clauses[..self.at].last();
        match previous.filter(|previous| previous.role == Role::Closing) {
            Some(closing) => closing.id.clone(),
            None if is_free(self, &stem) => stem,
            None => self.next_named(&stem, "list"),
        }
    }
}

fn limb_id(prefix: &str, form: Form, number: &str) -> String {
    if prefix.is_empty() && form == Form::Dot {
        number.to_owned()
    } else {
        format!("{prefix}({number})")
    }
}

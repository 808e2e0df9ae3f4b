//! Places divisions, sections and unnumbered headings.

use super::{Builder, Frame, Open, slug};
use crate::source::label::{Form, Label};
use crate::source::lines::Kind;
use crate::source::pieces::Piece;
use crate::source::{Role, series, wording};

/// Whether `4.2.1` falls under `4.2`, or `4.1` under `4.0`.
fn extends(number: &str, outer: &str) -> bool {
    let tail = number.strip_prefix(outer.trim_end_matches(".0"));
    number != outer && tail.is_some_and(|tail| tail.starts_with('.'))
}

fn is_dotted_number(label: &Label) -> bool {
    label.form == Form::Dot && label.is_numeric()
}

/// Whether a piece is the `(1)` or `3.1` that shows the number before it to be a section's.
fn subdivides(piece: &Piece, section: &Label) -> bool {
    piece.has_label(|label| {
        label.is_subsection() && label.is_first()
            || label.is_major() && extends(&label.number, &section.number)
    })
}

impl Builder<'_> {
    pub(super) fn place_division(&mut self, label: &Label) {
        let is_peer = |frame: &Frame| {
            frame.open == Open::Division
                && (label.is_schedule()
                    || frame.piece.has_label(|open| open.keyword == label.keyword))
        };
        if let Some(peer) = self.stack.iter().position(is_peer) {
            self.stack.truncate(peer);
        }
        self.close_to_container();
        let name = format!("{}-{}", label.keyword, label.number);
        let name = name.trim_end_matches('-');
        let id = match self
            .stack
            .iter()
            .rfind(|frame| frame.open == Open::Division)
        {
            Some(outer) => format!("{}/{name}", self.id_of(outer)),
            None => name.to_owned(),
        };
        self.open(Open::Division, id);
        if label.is_schedule() {
            let scope = self.stem();
            self.set_scope(scope);
        }
    }

    /// Closes everything that a new section or division cannot stand inside.
    fn close_to_container(&mut self) {
        let level = self.piece().level();
        if let Some(section) = self
            .stack
            .iter()
            .position(|frame| frame.open == Open::Section)
        {
            self.stack.truncate(section);
        }
        self.close_while(|frame| match (frame.open, frame.piece.level()) {
            (Open::Division, _) => false,
            (Open::Topic, Some(outer)) => level.is_some_and(|level| level <= outer),
            _ => true,
        });
    }

    fn set_scope(&mut self, scope: String) {
        if let Some(top) = self.stack.last_mut() {
            top.scope = Some(scope);
        }
    }

    /// `3.` can number a section, a paragraph of an article, or an item in a list.
    pub(super) fn is_section(&self, label: &Label) -> bool {
        if !is_dotted_number(label) {
            return label.is_major();
        }
        let piece = self.piece();
        let subdivided = self
            .ahead()
            .first()
            .is_some_and(|next| subdivides(next, label));
        let listed = self.continues_list(label);
        let Some(section) = self.stack.iter().find(|frame| frame.open == Open::Section) else {
            return !listed && (!label.is_first() || self.opens_run_of_sections(label));
        };
        let comes_later = section.piece.has_label(|open| {
            let pair = series::readings(&label.number)
                .into_iter()
                .zip(series::readings(&open.number))
                .next();
            let gap = pair.and_then(|(this, open)| this.gap_after(open));
            open.form != Form::Named
                && gap.is_some_and(|gap| gap == 0 || !listed || piece.level().is_some())
        });
        let looks_alike = match section.piece.level() {
            Some(level) => piece.level().map_or(!listed, |own| own <= level),
            None => {
                !listed
                    || subdivided
                    || piece.role == Role::Heading
                    || piece.indent < self.top().map_or(0, |top| top.piece.indent)
            }
        };
        comes_later && looks_alike
    }

    /// Whether a `1.` starts the document's own numbering, rather than a list within its prose.
    fn opens_run_of_sections(&self, label: &Label) -> bool {
        if self.stack.iter().any(|frame| {
            frame.open == Open::Limb && frame.piece.has_label(|open| open.form == Form::Dot)
        }) {
            return false;
        }
        let in_schedule = self.stack.iter().any(|frame| frame.open == Open::Division);
        if self.piece().role == Role::Heading || in_schedule && !self.is_led_in() {
            return true;
        }
        let mut current = label;
        let mut crossed_heading = false;
        for piece in self.ahead() {
            match &piece.label {
                Some(next) if is_dotted_number(next) && next.is_first() => break,
                Some(next) if is_dotted_number(next) && crossed_heading => return true,
                Some(next) if is_dotted_number(next) => current = next,
                Some(_) if subdivides(piece, current) && !crossed_heading => return true,
                _ => crossed_heading |= piece.role == Role::Heading,
            }
        }
        self.dotted_runs == 1 && !(self.is_led_in() && self.is_under_topic())
    }

    /// Whether a heading other than the document's title is open.
    pub(super) fn is_under_topic(&self) -> bool {
        let is_title = |frame: &Frame| {
            self.pieces[..frame.clause]
                .iter()
                .all(|piece| piece.kind == Kind::FrontMatter)
        };
        self.stack
            .iter()
            .any(|frame| frame.open == Open::Topic && !is_title(frame))
    }

    pub(super) fn place_section(&mut self, label: &Label) {
        // Canada's `7.1` is put in after section 7, which has subsections of its own.
        let holds = |frame: &Frame| {
            let has_subsections = frame.list.as_ref().is_some_and(|list| {
                list.form == Form::Bracket && list.last.series == series::Series::Number
            });
            frame.open == Open::Section
                && !has_subsections
                && frame
                    .piece
                    .has_label(|open| extends(&label.number, &open.number))
        };
        match self.stack.iter().rposition(holds) {
            Some(outer) => self.stack.truncate(outer + 1),
            None => self.close_to_container(),
        }
        let scoped = |builder: &Self| match builder
            .stack
            .iter()
            .rev()
            .find_map(|frame| frame.scope.as_ref())
        {
            Some(scope) => format!(
                "{scope}-{}-{}",
                if label.form == Form::Named {
                    &label.keyword
                } else {
                    "para"
                },
                label.number
            ),
            None => label.number.clone(),
        };
        if self.is_taken(&scoped(self)) && self.top().is_some_and(|top| top.open != Open::Section) {
            self.set_scope(self.stem());
        }
        self.open(Open::Section, scoped(self));
    }

    pub(super) fn place_heading(&mut self) {
        let piece = self.piece();
        if self.is_marginal() {
            self.marginal = Some(self.at);
            return;
        }
        if let Some(level) = piece.level() {
            let is_peer = |frame: &Frame| frame.piece.level().is_some_and(|open| open >= level);
            if let Some(peer) = self.stack.iter().position(is_peer) {
                self.stack.truncate(peer);
            }
            self.close_while(|frame| frame.piece.level().is_none() && frame.open != Open::Division);
        } else if self
            .ahead()
            .first()
            .is_some_and(|next| next.has_label(Label::is_major))
        {
            self.close_to_container();
        } else {
            let is_peer =
                |frame: &Frame| frame.open == Open::Topic && frame.piece.level().is_none();
            if let Some(peer) = self.stack.iter().position(is_peer) {
                self.stack.truncate(peer);
            }
            self.close_while(|frame| {
                !matches!(frame.open, Open::Division | Open::Section)
                    && frame.piece.level().is_none()
            });
        }
        let mut id = slug(&piece.words);
        if self.is_taken(&id) && self.top().is_some() {
            id = format!("{}/{id}", self.stem());
        }
        self.open(Open::Topic, id);
    }

    /// Whether the current heading belongs to the one provision or table after it.
    fn is_marginal(&self) -> bool {
        let Some(next) = self.ahead().first() else {
            return false;
        };
        let Some(label) = &next.label else {
            return matches!(next.kind, Kind::Row { .. })
                && self.piece().level().is_none()
                && wording::is_table_caption(&self.piece().words);
        };
        if label.form == Form::Division || next.level().is_some() && label.is_major() {
            return false;
        }
        let in_section = self.stack.iter().any(|frame| frame.open == Open::Section);
        let untitled = next.role != Role::Heading || next.words.is_empty();
        if label.is_major()
            || is_dotted_number(label) && !label.is_first() && !self.continues_list(label)
        {
            return untitled && self.piece().level().is_none();
        }
        self.continues_list(label) && !label.is_first()
            || label.is_subsection() && (in_section || !label.is_first())
    }
}

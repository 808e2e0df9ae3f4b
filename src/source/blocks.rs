//! Joins lines into paragraphs, telling a line that was wrapped from one that starts something new.

use std::collections::HashMap;

use super::label::{self, Form, Label};
use super::lines::{Kind, Line};
use super::series::{self, Reading, Series};
use super::{markup, table, wording};

pattern!(
    AWAITS_NUMBER,
    r"(?i)(?:\b(?:(?:sub-?)?(?:sections?|paragraphs?|clauses?|regulations?|rules?)|articles?|items?|points?",
    r"|one|two|three|four|five|six|seven|eight|nine|ten|twelve|\w+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty)",
    r"|§|\(\w{1,5}\) (?:and|or|to|through))$"
);
pattern!(
    SELF_REFERENCE,
    r"(?i)\b(?:this|that|these|those|following|the) (?:sub\S+|sections?|paragraphs?|clauses?",
    r"|regulations?|rules?|articles?|items?|points?)$"
);
pattern!(
    CITING_ABBREVIATION,
    r"\b(?:U\.S\.C|C\.F\.R|Secs?|No|Stat|Pub\. L)\.$"
);
pattern!(
    CLOSING_OPENER,
    r"^(?:unless|but|then|and,|except|provided) "
);

/// A paragraph, heading or row.
#[derive(Debug)]
pub struct Block {
    pub start: usize,
    pub kind: Kind,
    /// Without markup, and with its label.
    pub text: String,
    /// Whether the number that it starts with is a label.
    pub labelled: bool,
    pub bold: bool,
    pub bullet: Option<char>,
    pub indent: usize,
    pub column: usize,
}

pub fn join(lines: &[Line]) -> Vec<Block> {
    let mut joiner = Joiner {
        lines,
        margin: margin(lines),
        spaced_markdown: is_spaced_markdown(lines),
        last_limbs: HashMap::new(),
        last_section: String::new(),
    };
    let mut blocks = Vec::new();
    let mut start = 0;
    while start < lines.len() {
        let label = joiner.label_of(start);
        if let Some((label, _)) = &label {
            joiner.remember(label);
        }
        let mut end = start + 1;
        while end < lines.len() && joiner.continues(start, end, label.as_ref()) {
            end += 1;
        }
        blocks.extend(block(&lines[start..end], label.is_some()));
        start = end;
    }
    blocks
}

fn block(lines: &[Line], labelled: bool) -> Option<Block> {
    let first = &lines[0];
    let raw = || lines.iter().map(|line| line.raw);
    let body = lines
        .iter()
        .map(|line| line.body)
        .collect::<Vec<_>>()
        .join(" ");
    let text = match first.kind {
        Kind::Decoration => return None,
        Kind::Row { .. } => {
            let cells = table::cells(first.raw);
            if cells.iter().all(String::is_empty) {
                return None;
            }
            markup::squeeze(&cells.join(" | "))
        }
        Kind::Code { .. } => markup::squeeze(&raw().skip(1).collect::<Vec<_>>().join(" ")),
        Kind::FrontMatter => {
            let inner: Vec<_> = raw().take(lines.len() - 1).skip(1).collect();
            markup::squeeze(&inner.join(" "))
        }
        _ if lines.len() == 1 => first.shown.clone(),
        _ => markup::plain(&body),
    };
    text.contains(|c| !"*_=- ".contains(c)).then(|| Block {
        start: first.start,
        kind: first.kind,
        text,
        labelled,
        bold: markup::is_bold(&body),
        bullet: first.bullet,
        indent: first.indent,
        column: first.column,
    })
}

/// How long a line would be with the first word of the next on it.
fn reach(line: &Line, next: &Line) -> usize {
    let word = next.body.split_whitespace().next().unwrap_or("");
    let visible = |text: &str| text.chars().filter(|&c| !markup::is_invisible(c)).count();
    visible(line.raw.trim_end()) + 1 + visible(word)
}

/// The reach at which lines were wrapped, judged from those that break in mid-sentence.
fn margin(lines: &[Line]) -> Option<usize> {
    let is_wrapped = |line: &Line, next: &Line| {
        line.kind == Kind::Text
            && !next.after_blank
            && next.bullet.is_none()
            && !wording::is_punctuated(&line.shown)
            && match label::parse(&next.shown) {
                Some((label, _)) => wording::ends_with_connective(&line.shown) && label.is_major(),
                None => {
                    wording::starts_lower(&next.shown) || wording::ends_with_connective(&line.shown)
                }
            }
    };
    let mut reaches: Vec<usize> = lines
        .windows(2)
        .filter(|pair| is_wrapped(&pair[0], &pair[1]))
        .map(|pair| reach(&pair[0], &pair[1]))
        .filter(|reach| (30..200).contains(reach))
        .collect();
    reaches.sort_unstable();
    let median = *reaches.get(reaches.len() / 2)?;
    let overlong = |line: &&Line| line.kind == Kind::Text && line.shown.len() > median * 3 / 2;
    // Proportional type has no exact margin, so take nearly the shortest line that was wrapped.
    let margin = reaches[reaches.len() / 50].max(median * 3 / 4);
    (lines.iter().filter(overlong).count() <= reaches.len() / 2).then_some(margin)
}

/// Whether this is Markdown in which only a blank line ends a paragraph.
fn is_spaced_markdown(lines: &[Line]) -> bool {
    let is_paragraph = |line: &Line| line.kind == Kind::Text && line.bullet.is_none();
    let spaced = lines
        .iter()
        .filter(|line| line.after_blank && is_paragraph(line));
    let headings = lines
        .iter()
        .filter(|line| matches!(line.kind, Kind::Heading(_)))
        .count();
    headings > 0 && spaced.count() * 2 >= headings
}

struct Joiner<'a> {
    lines: &'a [Line<'a>],
    margin: Option<usize>,
    spaced_markdown: bool,
    last_limbs: HashMap<(Form, Series), Vec<Reading>>,
    last_section: String,
}

impl<'a> Joiner<'a> {
    fn label_of(&self, at: usize) -> Option<(Label, &'a str)> {
        let line = &self.lines[at];
        let (label, rest) = label::parse(line.shown.trim_start_matches(['*', '_']))?;
        let believed = match line.kind {
            Kind::Heading(_) => {
                !label.doubtful
                    || rest.is_empty()
                    || label.form != Form::Bare
                    || self.expects(&label)
            }
            Kind::Text if label.form == Form::Bare && !label.number.contains('.') => {
                // Alone it is a page number, unless `(1)` follows. After a bullet it is a quantity.
                if rest.is_empty() {
                    self.lines
                        .get(at + 1)
                        .is_some_and(|next| next.shown.starts_with("(1) "))
                } else {
                    (line.bullet.is_none() || rest.starts_with('('))
                        && (!label.doubtful || self.expects(&label))
                }
            }
            Kind::Text => !label.doubtful || self.expects(&label),
            _ => false,
        };
        believed.then_some((label, rest))
    }

    /// Whether the numbering so far leads to this label.
    fn expects(&self, label: &Label) -> bool {
        if label.is_major() {
            return !self.last_section.is_empty()
                && series::section_follows(&label.number, &self.last_section);
        }
        let readings = series::readings(&label.number);
        readings
            .iter()
            .any(|&reading| self.expects_reading(label.form, reading))
    }

    fn expects_reading(&self, form: Form, reading: Reading) -> bool {
        let mut earlier = self
            .last_limbs
            .get(&(form, reading.series))
            .into_iter()
            .flatten();
        reading.is_first() || earlier.any(|&last| reading.follows(last))
    }

    fn remember(&mut self, label: &Label) {
        let number = label.through.as_ref().unwrap_or(&label.number);
        if label.is_major() || label.form == Form::Dot && label.is_numeric() {
            self.last_section.clone_from(number);
        }
        let mut readings = series::readings(number);
        let expected = |reading: &Reading| self.expects_reading(label.form, *reading);
        if readings.iter().any(expected) {
            readings.retain(expected);
        }
        for reading in readings {
            // Two are kept, since a list can stand inside another of the same series.
            let recent = self
                .last_limbs
                .entry((label.form, reading.series))
                .or_default();
            recent.insert(0, reading);
            recent.truncate(2);
        }
    }

    /// Whether the line at `at` belongs to the block that begins at `start`.
    fn continues(&self, start: usize, at: usize, opening: Option<&(Label, &str)>) -> bool {
        let (first, last, line) = (&self.lines[start], &self.lines[at - 1], &self.lines[at]);
        match (first.kind, line.kind) {
            (Kind::FrontMatter, Kind::FrontMatter) => return true,
            (Kind::Code { .. }, Kind::Code { first }) => return !first,
            (Kind::Text, Kind::Text) => {}
            _ => return false,
        }
        let full = self
            .margin
            .is_some_and(|margin| reach(last, line) >= margin);
        if line.bullet.is_some() {
            // A dash in mid-sentence can land at the start of a line.
            let is_dash = matches!(line.bullet, Some('–' | '—')) && first.bullet.is_none();
            return is_dash && full && !line.after_blank && !wording::is_punctuated(&last.shown);
        }
        if let Some((label, rest)) = self.label_of(at) {
            return !line.after_blank && self.is_wrapped_number(first, last, &label, rest, full);
        }
        let alone = at == start + 1;
        if let Some((label, "")) = opening.filter(|_| alone) {
            return !matches!(label.form, Form::Division | Form::Named);
        }
        if matches!(line.shown.trim_end_matches(','), "and" | "or" | "and/or") {
            return true;
        }
        if alone && wording::is_aside_caption(&first.shown) {
            return first.shown.ends_with(':') || !line.after_blank;
        }
        if line.after_blank {
            // A page can end in mid-sentence.
            return full
                && !wording::is_punctuated(&last.shown)
                && wording::starts_lower(&line.shown);
        }
        if alone && markup::is_bold(first.body) && !wording::starts_lower(&line.shown) {
            return false;
        }
        self.runs_on(first, at, opening.map(|(_, words)| *words), full)
    }

    /// Whether a number at the start of a line is only part of the sentence on the line before.
    fn is_wrapped_number(
        &self,
        first: &Line,
        last: &Line,
        label: &Label,
        rest: &str,
        full: bool,
    ) -> bool {
        let before = last.shown.as_str();
        if wording::ends_sentence(before)
            || wording::ends_with_colon(before)
            || wording::ends_item(before)
        {
            return false;
        }
        let awaited = AWAITS_NUMBER.is_match(before) && !SELF_REFERENCE.is_match(before);
        let continues_sentence =
            wording::starts_lower(rest) || rest.is_empty() || rest.starts_with('(');
        // A heading or lead-in can end in "section" too, but then the number is the expected one.
        let surprising = !self.expects(label);
        let is_reference = if continues_sentence {
            full || surprising || !label.is_first()
        } else {
            full && surprising
        };
        if awaited && is_reference {
            return true;
        }
        if label.is_major() {
            let after_title = !wording::starts_lower(&first.shown)
                && !wording::has_obligation(wording::opening(&first.shown));
            let stands = !surprising || after_title && !rest.is_empty();
            return wording::ends_with_connective(before) || full && !stands;
        }
        full && surprising && (continues_sentence || wording::ends_with_connective(before))
    }

    /// Whether an unnumbered line goes on from the one directly above it.
    ///
    /// `words` are those after the block's label, if it has one.
    fn runs_on(&self, first: &Line, at: usize, words: Option<&str>, full: bool) -> bool {
        let labelled = words.is_some();
        let (before, line) = (self.lines[at - 1].shown.as_str(), &self.lines[at]);
        let text = line.shown.as_str();
        let stopped = wording::ends_sentence(before) || wording::ends_item(before);
        if (stopped || !full)
            && (wording::opens_note(text)
                || wording::opens_example(text)
                || wording::is_history(text))
        {
            return false;
        }
        let listed = labelled || first.bullet.is_some();
        let hangs = listed
            && line.indent > first.indent
            && (first.bullet.is_some() || self.margin.is_some());
        if self.spaced_markdown && (!listed || hangs) {
            return true;
        }
        if full || hangs {
            return !self.starts_afresh(
                first,
                at,
                listed,
                words.is_some_and(wording::starts_lower),
            );
        }
        // Web pages break the line around each link to another law.
        if text.starts_with(|c: char| c.is_ascii_digit())
            && (CITING_ABBREVIATION.is_match(before)
                || before.ends_with(',') && CITING_ABBREVIATION.is_match(text))
        {
            return true;
        }
        if stopped || wording::ends_with_colon(before) {
            return false;
        }
        if before.ends_with(',') {
            return !listed && wording::defined_term(text).is_none();
        }
        // So long a limb was not wrapped, and the words under it close its list.
        let whole_limb = labelled && self.margin.is_none() && before.len() > 100;
        wording::ends_with_connective(before)
            || wording::starts_lower(text.trim_start_matches('(')) && !whole_limb
    }

    /// Whether the words show a new paragraph where the layout cannot, the line above being full.
    fn starts_afresh(&self, first: &Line, at: usize, listed: bool, is_fragment: bool) -> bool {
        let (last, line) = (&self.lines[at - 1], &self.lines[at]);
        let (before, text) = (last.shown.as_str(), line.shown.as_str());
        if !wording::is_punctuated(before) {
            return false;
        }
        // A block whose earlier lines kept their indent ends where the indent does.
        let outdented = last.start != first.start && line.indent < last.indent.min(first.indent);
        let closes = before.ends_with(';') && CLOSING_OPENER.is_match(text);
        // A limb that is only part of a sentence holds no second sentence.
        let finished = is_fragment
            && !self.spaced_markdown
            && wording::surely_ends_sentence(before)
            && text.starts_with(char::is_uppercase)
            && line.indent <= first.indent;
        if listed && (outdented || closes || finished) {
            return true;
        }
        let sentence_ended = wording::ends_sentence(before);
        let defines = wording::defined_term(text)
            .is_some_and(|(term, quoted)| quoted || wording::starts_lower(term) || !sentence_ended);
        !before.ends_with(',') && defines
            || !wording::ends_with_colon(before)
                && !before.ends_with(',')
                && self.is_marginal_heading(at)
    }

    /// Whether a title of one or two lines starts here, above a numbered provision.
    fn is_marginal_heading(&self, at: usize) -> bool {
        let mut title = String::new();
        for (at, line) in (at..).zip(&self.lines[at..]).take(3) {
            if let Some((label, rest)) = self.label_of(at) {
                let heads = label.is_major() || label.is_numeric() && !wording::starts_lower(rest);
                return heads
                    && wording::has_title_shape(title.trim_end())
                    && !AWAITS_NUMBER.is_match(title.trim_end());
            }
            title.push_str(&line.shown);
            title.push(' ');
        }
        false
    }
}

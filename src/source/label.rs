//! Reads the number at the start of a provision. Its place in a series is left to `series`.

use super::{series, wording};

pattern!(
    DIVISION,
    r"^((?i:part|subpart|chapter|subchapter|division|subdivision|title|subtitle|book",
    r"|schedule|annex|annexure|appendix|exhibit|attachment))",
    r"(?: (\d{1,4}[A-Z]{0,3}(?:[.-]\d{1,3})?|[IVXL]{1,7}[A-Z]?|[A-Z]{1,2}",
    r"|(?i:one|two|three|four|five|six|seven|eight|nine|ten))\b|$)"
);
pattern!(
    NAMED,
    r"^((?i:section |sec\. ?|sec |article |art\. ?|regulation |reg\. ?|rule |clause )|§§? ?)",
    r"(\d{1,5}[A-Za-z]{0,3}(?:[.:–-]\d{1,5}[A-Za-z]{0,3}){0,5}|[IVXL]{1,7})\b"
);
// A section under its full citation, as publishers head it: `29 CFR 825.110 - Eligible employee.`
pattern!(
    CITED,
    r"^((?:\d{1,2} (?:C\.?F\.?R\.?|U\.?S\.?C\.?|U\.S\. Code) (?:§ ?)?|[A-Z][A-Za-z]*\. (?:[A-Z][A-Za-z.]* ){1,4}§ ?)",
    r"(\d{1,5}[A-Za-z]{0,3}(?:[.:-]\d{1,5}[A-Za-z]{0,3}){0,5})) [-–—] [A-Z]"
);
pattern!(
    BRACKET,
    r"^\((\d{1,3}[A-Za-z]{0,3}(?:\.\d{1,3}){0,2}|[A-Z]\d|(?:[a-z]{1,7}|[A-Z]{1,7})(?:[.-]\d{1,3})?)\)"
);
pattern!(
    SUFFIXED,
    r"^(\d{1,4}[A-Za-z]{0,2}|[a-zA-Z]|[ivx]{2,6}|[IVX]{2,6})([.)])(?: |$|[—–-]+ ?|\()"
);
pattern!(
    BARE,
    r"^(\d{1,3}-\d{1,3}[A-Z]?|\d{1,4}[A-Z]{0,3}(?:\.\d{1,4}[A-Z]{0,2}){0,6}|[A-Z](?:\.\d{1,3}){1,5})\.?"
);
pattern!(
    RANGE_END,
    r"^(?:,? (?:to|and|through) |, | ?[–-] ?)\(?([\dA-Za-z.]{1,8})\)?"
);
pattern!(
    QUANTITY,
    r"^(?:January|February|March|April|May|June|July|August|September|October|November|December",
    r"|Jan|Feb|Aug|Sept?|Oct|Nov|Dec|AM|PM|USD|EUR|GBP|CAD|AUD|NZD|FTE|CFR|FR|U\.S\.C|USC",
    r"|(?:Business |Working |Calendar )?(?:Days?|Weeks?|Months?|Years?|Hours?)(?:$|[:,]| [a-z(–-]*$| [a-z]{3,}))\b"
);
pattern!(
    REFERENCE_TAIL,
    r"^(?:(?:and|or|to|through) \(\w{1,5}\)|of (?:this|that) (?:sub)?(?:section|paragraph|clause)",
    r"|of (?:sub)?(?:section|paragraph|clause) [\d(]|(?:above|below)[,.;)])"
);

/// How a number is printed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Form {
    /// `Part 2`, `Schedule 1`
    Division,
    /// `Section 121`, `§ 1302.12`, `Article 7`
    Named,
    /// `5`, `4.2.1`
    Bare,
    /// `1.`, `a.`
    Dot,
    /// `1)`, `a)`
    HalfBracket,
    /// `(1)`, `(a)`
    Bracket,
}

#[derive(Debug, Clone)]
pub struct Label {
    pub form: Form,
    pub printed: String,
    /// The word before the number, in lower case.
    pub keyword: String,
    pub number: String,
    /// The last number of a repealed range, such as `(3) to (5)`.
    pub through: Option<String>,
    /// It could as well be a quantity, a year or an initial, unless the numbering expects it.
    pub doubtful: bool,
}

impl Label {
    fn new(form: Form, printed: &str, number: &str) -> Self {
        Self {
            form,
            printed: printed.trim_end().to_owned(),
            keyword: String::new(),
            number: number.to_owned(),
            through: None,
            doubtful: false,
        }
    }

    /// Whether it numbers a section or something larger, whatever stands around it.
    pub fn is_major(&self) -> bool {
        matches!(self.form, Form::Division | Form::Named | Form::Bare)
    }

    pub fn is_numeric(&self) -> bool {
        self.number.starts_with(|c: char| c.is_ascii_digit())
    }

    /// Whether it can open a list, as `(1)`, `(a)` and `(i)` can.
    pub fn is_first(&self) -> bool {
        !self.is_major() && series::readings(&self.number).iter().any(|r| r.is_first())
    }

    pub fn is_subsection(&self) -> bool {
        self.form == Form::Bracket && self.is_numeric()
    }

    pub fn is_schedule(&self) -> bool {
        let keywords = [
            "schedule",
            "annex",
            "annexure",
            "appendix",
            "exhibit",
            "attachment",
        ];
        keywords.contains(&self.keyword.as_str())
    }
}

/// The label that a text without markup starts with, and the words after it.
pub fn parse(text: &str) -> Option<(Label, &str)> {
    let (mut label, after) = keyworded(text)
        .or_else(|| cited(text))
        .or_else(|| bracketed(text))
        .or_else(|| suffixed(text))
        .or_else(|| bare(text))?;
    if let Some((through, rest)) = repealed_range(after) {
        label.printed = text[..text.len() - rest.len()].trim_end().to_owned();
        label.through = Some(through.to_owned());
        label.doubtful = false;
        return Some((label, rest));
    }
    // Text copied from a web page can lose the space: `(a)is`. But `(s)he` is a word.
    if label.form == Form::Bracket && after.starts_with(|c: char| c.is_alphabetic() || c == '“') {
        label.doubtful = !label.is_numeric();
        return Some((label, after));
    }
    let rest = after_separator(after)?;
    let reads_as_label = match label.form {
        Form::Division | Form::Named => opens_provision(rest),
        Form::Bare => {
            let decimal = label.number.contains('.');
            let plain = opens_provision(rest) && !QUANTITY.is_match(rest) && !rest.is_empty();
            let worded =
                !rest.starts_with(|c: char| c.is_ascii_digit() || "%$€£=+×<>&/".contains(c));
            let dashed = after.trim_start().starts_with(['-', '–']) && !decimal;
            label.doubtful |= !(plain && worded) && label.number.matches('.').count() < 2;
            decimal || rest.is_empty() || (plain && worded && !(dashed && rest.starts_with('(')))
        }
        _ => !is_reference_tail(after),
    };
    reads_as_label.then_some((label, rest))
}

fn keyworded(text: &str) -> Option<(Label, &str)> {
    if wording::starts_lower(text) {
        return None;
    }
    let (form, found) = match DIVISION.captures(text) {
        Some(found) => (Form::Division, found),
        None => (Form::Named, NAMED.captures(text)?),
    };
    let number = found.get(2).map_or("", |number| number.as_str());
    let mut label = Label::new(form, &found[0], &number.replace('–', "-"));
    label.keyword = match found[1]
        .trim_end_matches([' ', '.'])
        .to_lowercase()
        .as_str()
    {
        "sec" | "§" | "§§" => "section".to_owned(),
        "art" => "article".to_owned(),
        keyword => keyword.to_owned(),
    };
    // A lone "Schedule" or "Title" is as likely to head a page of a handbook.
    let lone_schedule = label.is_schedule() && !text.contains(char::is_lowercase);
    let after = &text[found[0].len()..];
    if after.starts_with('.') {
        label.printed.push('.');
    }
    (!number.is_empty() || lone_schedule).then_some((label, after))
}

fn cited(text: &str) -> Option<(Label, &str)> {
    let found = CITED.captures(text)?;
    let mut label = Label::new(Form::Named, &found[1], &found[2]);
    label.keyword = "section".to_owned();
    Some((label, &text[found[1].len()..]))
}

fn bracketed(text: &str) -> Option<(Label, &str)> {
    let found = BRACKET.captures(text)?;
    let after = &text[found[0].len()..];
    // A full stop straight after the bracket ends a sentence that cites this number.
    (!series::readings(&found[1]).is_empty() && !after.starts_with(['.', ':']))
        .then(|| (Label::new(Form::Bracket, &found[0], &found[1]), after))
}

fn suffixed(text: &str) -> Option<(Label, &str)> {
    let found = SUFFIXED.captures(text)?;
    let (printed, after) = text.split_at(found[1].len() + 1);
    let form = if &found[2] == "." {
        Form::Dot
    } else {
        Form::HalfBracket
    };
    let mut label = Label::new(form, printed, &found[1]);
    label.doubtful = is_year(&label.number) || (form == Form::Dot && !label.is_numeric());
    (!series::readings(&label.number).is_empty()).then_some((label, after))
}

fn bare(text: &str) -> Option<(Label, &str)> {
    let found = BARE.captures(text)?;
    let mut label = Label::new(Form::Bare, &found[0], &found[1]);
    let after = &text[found[0].len()..];
    label.doubtful = is_year(&label.number) || label.number.starts_with('0');
    // `24-Hour cover` and `10: Ten` are not sections.
    (!after.starts_with(['-', '–', ':'])).then_some((label, after))
}

fn is_year(number: &str) -> bool {
    number.parse().is_ok_and(|n: u32| (1800..2200).contains(&n))
}

fn repealed_range(mut after: &str) -> Option<(&str, &str)> {
    let mut through = None;
    while let Some(found) = RANGE_END.captures(after) {
        through = found.get(1).map(|number| number.as_str());
        after = &after[found[0].len()..];
    }
    let rest = after.trim_start();
    through
        .filter(|_| wording::is_repealed(rest))
        .zip(Some(rest))
}

/// The words after a number, unless the number runs on into them.
fn after_separator(after: &str) -> Option<&str> {
    let after = after.strip_prefix(['.', ':']).unwrap_or(after);
    if !(after.is_empty() || after.starts_with([' ', '(', '—', '–', '-'])) {
        return None;
    }
    let rest = after.trim_start();
    let undashed = rest.trim_start_matches(['—', '–', '-']);
    let is_minus = undashed.starts_with(|c: char| c.is_ascii_digit() || "$€£".contains(c));
    Some(if is_minus {
        rest
    } else {
        undashed.trim_start()
    })
}

/// Whether these words, after any bracketed numbers, start afresh: "Section 5(1) applies" does not.
fn opens_provision(mut rest: &str) -> bool {
    while let Some(found) = BRACKET.find(rest) {
        rest = rest[found.end()..].trim_start();
    }
    let word = rest.trim_start_matches('(');
    !wording::starts_lower(word) && !word.starts_with([',', ';', ':', ')'])
}

/// Whether the words after a bracket go on with a cross-reference, as in "(a) or (b),".
fn is_reference_tail(mut after: &str) -> bool {
    while let Some(found) = BRACKET.find(after) {
        after = &after[found.end()..];
    }
    after.starts_with([',', ';', '.', ')']) || REFERENCE_TAIL.is_match(after.trim_start())
}

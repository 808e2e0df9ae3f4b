//! What the headings say of each column: its name, and perhaps its role and type.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::frame::Frame;
use super::words::{self, Attribute, Worded};
use super::{Role, ranges, text};
use crate::decision::ValueType;
use crate::grid;

pub struct Column {
    /// From 0.
    pub at: usize,
    pub heading: String,
    pub name: String,
    /// `None` for an input or an output that is not yet known to be either.
    pub role: Option<Role>,
    pub ty: Option<ValueType>,
    /// The sheet gives its type, so nothing about it is inferred.
    pub is_declared: bool,
    /// It holds one end of a range, and its neighbour the other.
    pub half: Option<Half>,
    /// What its heading says, if that sounds like one end of a range.
    pub limit: Option<Limit>,
    /// The units that its heading names, as `Days late` and `Weight (kg)` do.
    pub measures: Vec<&'static str>,
    pub known: text::Known,
}

/// `Age from`, `Age <` and `Max age` are each one end of `age`.
pub struct Limit {
    pub half: Half,
    pub inclusive: bool,
    pub stem: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Half {
    Low,
    High,
}

impl Column {
    pub fn is(&self, role: Role) -> bool {
        self.role == Some(role)
    }

    pub fn holds_values(&self) -> bool {
        matches!(self.role, None | Some(Role::Input | Role::Output))
    }

    fn new(at: usize, heading: &str, role: Option<Role>) -> Self {
        static PARTS: LazyLock<Regex> = LazyLock::new(|| {
            let lead = r"(?:(?<lead>\w+)\s*:\s*|(?<word>(?i:if|when|then))\s+)?";
            let tail = r"(?:\s*[(\[](?<aside>[^()\[\]]*)[)\]]|\s*:\s*(?<tail>\S+))?";
            Regex::new(&format!("(?s)^{lead}(?<name>.+?){tail}$")).expect("the pattern is valid")
        });
        let parts = PARTS.captures(heading);
        let part = |name| {
            parts
                .as_ref()
                .and_then(|it| it.name(name))
                .map(|it| it.as_str())
        };
        let (mut role, mut ty, mut kept) = (role, None, Vec::new());
        let lead = part("lead").or(part("word"));
        let is_typed_name = lead.is_some_and(|it| words::side(it).is_none());
        for (piece, is_name) in [
            (lead, false),
            (part("name"), !is_typed_name),
            (part("aside").or(part("tail")), false),
        ] {
            let Some(piece) = piece else { continue };
            match (words::side(piece), ValueType::named(piece)) {
                _ if is_name => kept.push(piece),
                (Some(side), _) => role = role.or(Some(side)),
                // `(days)` is as likely a unit, and `Date:` a name.
                (_, Some(named)) if !kept.is_empty() => {
                    ty = Some(named).filter(|it| *it != ValueType::Days)
                }
                _ if !kept.is_empty() && is_unit(piece) => {}
                _ => kept.push(piece),
            }
        }
        let name = Some(words::name_of(&kept.join(" "))).filter(|it| !it.is_empty());
        Self {
            at,
            heading: heading.to_owned(),
            name: name.unwrap_or_else(|| format!("column_{}", grid::letters(at).to_lowercase())),
            role,
            ty,
            is_declared: false,
            half: None,
            limit: limit(&kept.join(" ")),
            measures: measures(heading),
            known: text::Known::default(),
        }
    }
}

/// The name that a heading gives its column.
pub fn name(heading: &str) -> String {
    Column::new(0, heading, None).name
}

fn is_unit(text: &str) -> bool {
    ranges::Reader::NUMBERS
        .point(&format!("1 {text}"))
        .is_ok_and(|it| it.unit.is_some())
}

/// By its name or heading, or else by its letter.
pub fn find<'c>(columns: &'c [Column], wanted: &str) -> Option<&'c Column> {
    let name = Some(words::name_of(wanted.trim())).filter(|it| !it.is_empty())?;
    let named = |it: &&Column| it.name == name || words::name_of(&it.heading) == name;
    let lettered = |it: &&Column| grid::letters(it.at).eq_ignore_ascii_case(&name);
    columns
        .iter()
        .find(named)
        .or_else(|| columns.iter().find(lettered))
}

pub fn read(frame: &Frame<'_>) -> Vec<Column> {
    let banded = frame.band.iter().flat_map(|band| band.filled());
    let banded = banded.filter(|(_, text)| words::side(text).is_none());
    let places = BTreeSet::from_iter(frame.header.filled().chain(banded).map(|(at, _)| at));
    let (mut columns, mut carried) = (Vec::new(), None);
    let is_export = frame.stated(words::Property::Id).is_some();
    let corner = frame.corner().map(|(at, _)| at);
    for at in places {
        let above = frame.band.map_or("", |band| band.text(at));
        let heading = Some(frame.header.text(at))
            .filter(|it| !it.is_empty())
            .unwrap_or(above);
        let side = words::side(above);
        carried = side.or(carried);
        // An export marks each of its columns, so one that is added to their right is a remark.
        if is_export && side.is_none() && carried == Some(Role::Output) {
            carried = Some(Role::Ignored);
        }
        let role = match words::aside(heading) {
            _ if corner == Some(at) => Some(Role::Rule),
            _ if side.is_some() => side,
            Some(Role::Rule) if !columns.is_empty() => carried,
            aside => aside.or(carried),
        };
        columns.push(Column::new(at, heading, role));
    }
    if frame.band.is_none() {
        reclaim(&mut columns);
    }
    // Row numbers and the labels of attributes often have no heading.
    let left = columns
        .first()
        .filter(|it| !it.is(Role::Rule))
        .and_then(|it| it.at.checked_sub(1));
    let is_label = |text: &str| {
        text.parse::<u32>().is_ok() || Attribute::named(text).is_some() || words::is_otherwise(text)
    };
    if let Some(at) = left {
        let rows = frame.body.iter().filter(|row| row.filled().count() > 1);
        let labels = Vec::from_iter(rows.map(|row| row.text(at)).filter(|it| !it.is_empty()));
        if !labels.is_empty() && labels.into_iter().all(is_label) {
            columns.insert(0, Column::new(at, "", Some(Role::Rule)));
        }
    }
    columns
}

/// `Source` before the results is the source of something, and a table needs two columns of values.
fn reclaim(columns: &mut [Column]) {
    let last = columns.iter().rposition(Column::holds_values).unwrap_or(0);
    for column in &mut columns[..last] {
        let is_doubtful = [
            "source",
            "section",
            "reference",
            "ref",
            "quote",
            "quotation",
        ]
        .contains(&column.name.as_str());
        if is_doubtful && !column.holds_values() {
            column.role = None;
        }
    }
    let lacking = 2_usize.saturating_sub(columns.iter().filter(|it| it.holds_values()).count());
    let spare = columns
        .iter_mut()
        .filter(|it| !it.holds_values() && !it.is(Role::Rule));
    spare.take(lacking).for_each(|column| column.role = None);
}

/// In `Hours per week` and `Days away in 12 months`, only the first is a unit of the cells.
fn measures(heading: &str) -> Vec<&'static str> {
    let name = words::name_of(heading);
    let parts = Vec::from_iter([""].into_iter().chain(name.split('_')));
    let named = |pair: &[&str]| {
        let (before, word) = (pair[0], pair[1]);
        let is_unit = word.ends_with('s') || (word.len() < 4 && word != "day");
        let is_period = before == "per" || before.parse::<u32>().is_ok();
        ranges::measure(word).filter(|_| is_unit && !is_period)
    };
    parts.windows(2).filter_map(named).collect()
}

fn limit(heading: &str) -> Option<Limit> {
    const OF_HEADINGS: [(&str, bool, bool); 6] = [
        ("lower", true, true),
        ("low", true, true),
        ("to", false, true),
        ("until", false, true),
        ("upper", false, true),
        ("high", false, true),
    ];
    fn telling(name: &str) -> Vec<&str> {
        let is_telling = |word: &&str| !["", "but", "limit", "bound"].contains(word);
        name.split(['_', ' ']).filter(is_telling).collect()
    }
    let mut heading = heading.to_owned();
    for (sign, meant) in [
        (">=", " at least "),
        ("≥", " at least "),
        ("<=", " at most "),
        ("≤", " at most "),
        (">", " over "),
        ("<", " under "),
    ] {
        heading = heading.replace(sign, meant);
    }
    let name = words::name_of(&heading);
    let mut parts = telling(&name);
    let stated = match parts.last().copied() {
        Some("inclusive" | "incl" | "included") => Some(true),
        Some("exclusive" | "excl" | "excluded") => Some(false),
        _ => None,
    };
    if stated.is_some() {
        parts.pop();
    }
    let found = ranges::leads()
        .chain(OF_HEADINGS)
        .filter_map(|(lead, is_low, inclusive)| {
            let lead = telling(lead);
            let stem =
                (parts.strip_prefix(lead.as_slice())).or(parts.strip_suffix(lead.as_slice()))?;
            Some(Limit {
                half: if is_low { Half::Low } else { Half::High },
                inclusive: stated.unwrap_or(inclusive),
                stem: stem.join("_"),
            })
        });
    found.min_by_key(|it| it.stem.len())
}

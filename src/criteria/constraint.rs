//! The constraints that a PRD must cover: those that it lists, and those in its source.

use std::collections::{HashMap, VecDeque};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::layout::{self, Role};
use super::{Criterion, Prd, Section, prose};
use crate::language::logic::ancestry;
use crate::language::quantity::{self, Quantity};
use crate::source::{Clause, Source, pattern};

/// A lead-in is repeated with every item of its list, so only this much of its end is.
const MAX_LEAD_BYTES: usize = 2_000;
/// How many criteria all the ranges of a document may stand for. Later ones name only their ends.
const MAX_RANGED: usize = 100_000;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Constraint {
    pub id: String,
    /// Verbatim.
    pub text: String,
    /// The words that lead into it, where it is an item of a list in the source.
    pub lead: Option<String>,
    /// `None` for an implicit one, which states no number, prohibition or requirement.
    pub sort: Option<Sort>,
    /// Where the PRD lists it.
    pub line: Option<usize>,
    /// Where the source states it.
    pub clause: Option<String>,
    pub covered_by: Vec<String>,
    /// Whether the PRD names those criteria. If not, they were matched by their wording.
    pub mapped: bool,
    /// A number that the criteria do not keep.
    pub lost: Option<Loss>,
    /// With spans in `text`.
    #[serde(skip)]
    pub quantities: Vec<Quantity>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sort {
    Quantity,
    Prohibition,
    Requirement,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Loss {
    /// The constraint's own words, such as "at most 15".
    pub wanted: String,
    pub criterion: String,
    /// What the criterion says in their place.
    pub instead: Option<String>,
    pub vague: bool,
}

pattern!(
    LISTED,
    r"^[\s>|]*(?:(?:[-*+•]|\d+[.)])\s+)?(?:\[[ xX]\]\s*)?[*_`\[]*(?i:EX)-(\d{1,6})\b[*_`\]]*(?::\*\*|[:.]|\s[-–—]+\s)?(.*)$"
);
pattern!(
    MAPPING,
    r"(?i)(?:(?:→|-+>|=>|\||[-–—]\s|\(?\b(?:covered by|maps? to|mapped to):?|\(|^)[\s*_`]*)ISC-.*$"
);
pattern!(
    NAMED,
    r"(?i)(?<to>(?:\bthrough|\bto|\.\.+|…|–)\s*)?[*`]*\b(?<id>ISC(?:[-.][\p{L}\d]+)+)"
);
pattern!(MENTIONED, r"\bEX-(\d{1,6})\b");
pattern!(ITEM, r"^\s*(?:[-*+•]|\d+[.)])\s+(?:\[[ xX]\]\s*)?(.*\w.*)$");
pattern!(
    PLACEHOLDER,
    r"(?i)^\W*(?:none(?: yet)?|n/a|tbd)\W*$|^[{_(].*[}_)]$"
);

impl Constraint {
    fn new(text: &str) -> Self {
        let mut new = Self {
            text: text.to_owned(),
            quantities: quantity::read(text),
            ..Self::default()
        };
        new.sort = new.sorted();
        new
    }

    fn sorted(&self) -> Option<Sort> {
        (!self.quantities.is_empty())
            .then_some(Sort::Quantity)
            .or_else(|| self.prohibits().then_some(Sort::Prohibition))
            .or_else(|| prose::requires(&self.in_full()).then_some(Sort::Requirement))
    }

    /// With its lead-in.
    pub fn in_full(&self) -> String {
        self.lead
            .as_ref()
            .map_or_else(|| self.text.clone(), |lead| format!("{lead} {}", self.text))
    }

    pub fn prohibits(&self) -> bool {
        prose::prohibits(&self.in_full())
    }

    pub fn is_covered(&self) -> bool {
        !self.covered_by.is_empty()
    }
}

/// Each sentence of a clause, whether or not it constrains anything. None has an id yet.
pub fn sentences(source: &Source, clause: &Clause) -> Vec<Constraint> {
    if !clause.is_operative() {
        return Vec::new();
    }
    let last_sentence = |it: &Clause| {
        let start = it.words.len().saturating_sub(MAX_LEAD_BYTES);
        let end = &it.words[it.words.ceil_char_boundary(start)..];
        prose::sentences(end)
            .pop()
            .map(|range| end[range].to_owned())
    };
    let above = ancestry(source, clause).filter(|it| it.id != clause.id);
    let mut leads = Vec::from_iter(
        above
            .take_while(|it| leads_in(source, it))
            .filter_map(last_sentence),
    );
    leads.reverse();
    let quantities = quantity::read_clause(source, clause);
    let mut ranges = prose::sentences(&clause.words);
    // The words that lead into a list are stated with each of its items.
    ranges.pop_if(|last| {
        leads_in(source, clause) && quantities.iter().all(|it| it.span.start < last.start)
    });
    let sentence = |range: std::ops::Range<usize>| {
        let shift = |it: &std::ops::Range<usize>| {
            it.start.max(range.start) - range.start..it.end.min(range.end) - range.start
        };
        let before = |at: usize| quantities.partition_point(|it| it.span.start < at);
        let own = quantities[before(range.start)..before(range.end)].iter();
        let mut found = Constraint {
            text: clause.words[range.clone()].to_owned(),
            lead: (range.start == 0 && !leads.is_empty()).then(|| leads.join(" ")),
            clause: Some(clause.id.clone()),
            quantities: own
                .map(|it| Quantity {
                    span: shift(&it.span),
                    phrase: shift(&it.phrase),
                    ..it.clone()
                })
                .collect(),
            ..Constraint::default()
        };
        found.sort = found.sorted();
        found
    };
    ranges.into_iter().map(sentence).collect()
}

pub fn leads_in(source: &Source, clause: &Clause) -> bool {
    clause.is_operative()
        && clause.words.ends_with([':', '—'])
        && source.children(&clause.id).any(Clause::is_operative)
}

/// The PRD's own, and then the source's other sentences. One that both give is there once.
pub(super) fn gather(prd: &Prd, source: Option<&Source>) -> Vec<Constraint> {
    let mut all = listed(prd);
    let mut by_words: HashMap<String, VecDeque<usize>> = HashMap::new();
    for (index, it) in all.iter().enumerate() {
        by_words
            .entry(prose::folded(&it.text))
            .or_default()
            .push_back(index);
    }
    for found in source
        .iter()
        .flat_map(|source| source.clauses().iter().flat_map(|it| sentences(source, it)))
    {
        match by_words
            .get_mut(&prose::folded(&found.text))
            .and_then(VecDeque::pop_front)
        {
            Some(index) => {
                let Constraint {
                    id,
                    line,
                    covered_by,
                    mapped,
                    ..
                } = std::mem::take(&mut all[index]);
                all[index] = Constraint {
                    id,
                    line,
                    covered_by,
                    mapped,
                    ..found
                };
            }
            None => all.push(found),
        }
    }
    all
}

/// Those with an `EX-` id, or if there are none, the items under a heading "Constraints".
pub(super) fn listed(prd: &Prd) -> Vec<Constraint> {
    let lines = Vec::from_iter(prd.text.lines());
    let (roles, _) = layout::read(&lines, prd.front.lines.as_ref().map_or(0, |it| *it.end()));
    let progress = layout::progress(&prd.sections, lines.len());
    let is_list =
        |it: &Section| it.level > 1 && it.mentions("constraints") && !it.mentions("cover");
    let in_list = layout::within(&prd.sections, lines.len(), is_list);
    let is_read = |at: &usize| roles[*at] == Role::Text && !progress[*at];
    let unwrapped = |at: usize| {
        let wraps = |it: &&&str| {
            it.starts_with([' ', '\t'])
                && !it.trim().is_empty()
                && !ITEM.is_match(it)
                && !LISTED.is_match(it)
        };
        let rest = lines[at + 1..]
            .iter()
            .take_while(wraps)
            .flat_map(|it| it.split_whitespace());
        Vec::from_iter(lines[at].split_whitespace().chain(rest)).join(" ")
    };
    let mut numbered: IndexMap<String, Constraint> = IndexMap::new();
    let mut plain = Vec::new();
    let mut map = Map::new(&prd.criteria);
    for at in (0..lines.len()).filter(is_read) {
        let is_item = in_list[at] && ITEM.is_match(lines[at]) && !Criterion::opens(lines[at]);
        if !is_item && !LISTED.is_match(lines[at]) {
            continue;
        }
        let line = unwrapped(at);
        if let Some(found) = LISTED.captures(&line) {
            let mut read = map.entry(&found[2], at + 1, line.starts_with('|'));
            read.id = format!("EX-{}", &found[1]);
            match numbered.get_mut(&read.id) {
                // The list gives its words, and the coverage map its criteria.
                Some(first) => {
                    if first.text.is_empty() {
                        std::mem::swap(first, &mut read);
                    }
                    first.covered_by.append(&mut read.covered_by);
                }
                None => drop(numbered.insert(read.id.clone(), read)),
            }
        } else if let Some(item) = ITEM
            .captures(&line)
            .filter(|it| !PLACEHOLDER.is_match(&it[1]))
        {
            plain.push(Constraint {
                id: format!("EX-{}", plain.len() + 1),
                ..map.entry(&item[1], at + 1, false)
            });
        }
    }
    for criterion in &prd.criteria {
        for found in MENTIONED.find_iter(&criterion.wording()) {
            if let Some(constraint) = numbered.get_mut(found.as_str()) {
                constraint.covered_by.push(criterion.id.clone());
            }
        }
    }
    let mut all = if numbered.is_empty() {
        plain
    } else {
        numbered.into_values().collect()
    };
    for it in &mut all {
        it.covered_by = indexmap::IndexSet::<String>::from_iter(it.covered_by.drain(..))
            .into_iter()
            .collect();
        it.mapped = it.is_covered() || it.mapped;
    }
    all
}

/// Reads which criteria the PRD names for its constraints.
struct Map<'a> {
    criteria: &'a [Criterion],
    /// The first with each id, in capitals.
    places: HashMap<String, usize>,
    /// What is left of [`MAX_RANGED`].
    room: usize,
}

impl<'a> Map<'a> {
    fn new(criteria: &'a [Criterion]) -> Self {
        let places = criteria.iter().enumerate().rev();
        Self {
            criteria,
            places: places
                .map(|(at, it)| (it.id.to_ascii_uppercase(), at))
                .collect(),
            room: MAX_RANGED,
        }
    }

    /// One line of a list or a coverage map, after its id.
    fn entry(&mut self, rest: &str, line: usize, is_row: bool) -> Constraint {
        let (words, mapping) =
            rest.split_at(MAPPING.find(rest).map_or(rest.len(), |it| it.start()));
        let cell = words.split('|').map(str::trim).find(|it| !it.is_empty());
        let words = if is_row {
            cell.unwrap_or_default()
        } else {
            words.trim()
        };
        let words = words
            .strip_prefix('(')
            .and_then(|it| it.strip_suffix(')'))
            .unwrap_or(words);
        let (mut covered_by, mut previous) = (Vec::new(), None::<usize>);
        for named in NAMED.captures_iter(if is_row { rest } else { mapping }) {
            let at = self.places.get(&named["id"].to_ascii_uppercase()).copied();
            if let Some(at) = at {
                let from =
                    previous.filter(|from| named.name("to").is_some() && at <= from + self.room);
                let run = &self.criteria[from.map_or(at, |from| from.min(at))..=at];
                self.room -= run.len() - 1;
                covered_by.extend(run.iter().map(|it| it.id.clone()));
            }
            previous = at;
        }
        // A map that names no real criterion is not mended by a guess.
        Constraint {
            line: Some(line),
            covered_by,
            mapped: !mapping.is_empty(),
            ..Constraint::new(words)
        }
    }
}

//! The parts of a draft that cite clauses, in the order shown: what every kind gives the page.

use std::collections::HashMap;
use std::rc::Rc;

use crate::files::hash_fields;
use crate::review::anchor::Anchor;
use crate::source::Source;
use crate::web::markup::{Window, element_id};

pub const ROWS_PER_PAGE: usize = 200;

/// A citation as a draft makes it: a clause id, a quote, or both.
pub type Written<'a> = (Option<&'a str>, Option<&'a str>);

/// A citation, looked up in the source.
pub struct Cited<'a> {
    pub clause: Option<&'a str>,
    pub quote: Option<&'a str>,
    /// Where its clauses stand in the source. Empty if it matches none, or there is no source.
    pub positions: Vec<usize>,
    /// Covers the citation and the words of its clauses.
    digest: String,
}

pub struct Part<'a> {
    pub element: String,
    /// What a link to it says, such as "Rule 3".
    pub name: String,
    pub cites: Vec<Rc<Cited<'a>>>,
    /// The page of rows that it is on.
    pub page: usize,
    pub row: Option<RowKey>,
}

/// What a part needs to be commented on and checked off.
pub struct RowKey {
    pub anchor: Anchor,
    /// Changes when the row, or a clause that it cites, does.
    pub fingerprint: String,
}

pub struct Parts<'a> {
    source: Option<&'a Source>,
    pub all: Vec<Part<'a>>,
    pub row_count: usize,
    by_element: HashMap<String, usize>,
    /// The parts that cite each clause, by its position.
    citing: HashMap<usize, Vec<usize>>,
    /// Large tables repeat a few citations, and finding a quote can mean reading the whole source.
    looked_up: HashMap<Written<'a>, Rc<Cited<'a>>>,
}

pub fn rule_element(file: &str, rule: &str) -> String {
    element_id("rule", &[file, rule])
}

impl<'a> Parts<'a> {
    pub fn new(source: Option<&'a Source>) -> Self {
        Self {
            source,
            all: Vec::new(),
            row_count: 0,
            by_element: HashMap::new(),
            citing: HashMap::new(),
            looked_up: HashMap::new(),
        }
    }

    /// Adds a part that is not a row, such as a column. It is on the page of the next row.
    pub fn add(&mut self, element: String, name: String, cites: impl Iterator<Item = Written<'a>>) {
        let index = self.all.len();
        let cites: Vec<_> = cites.map(|written| self.look_up(written)).collect();
        for position in cites.iter().flat_map(|cited| &cited.positions) {
            let citing = self.citing.entry(*position).or_default();
            if citing.last() != Some(&index) {
                citing.push(index);
            }
        }
        self.by_element.insert(element.clone(), index);
        let page = Window::page_of(self.row_count, ROWS_PER_PAGE);
        self.all.push(Part {
            element,
            name,
            cites,
            page,
            row: None,
        });
    }

    /// Adds a row. `meaning` is all that a person vouches for in checking it, its clauses apart.
    pub fn add_row(
        &mut self,
        (file, rule): (&str, &str),
        name: String,
        meaning: &str,
        cites: impl Iterator<Item = Written<'a>>,
    ) {
        self.add(rule_element(file, rule), name, cites);
        self.row_count += 1;
        if let Some(part) = self.all.last_mut() {
            let clauses = part.cites.iter().map(|cited| cited.digest.as_str());
            part.row = Some(RowKey {
                fingerprint: hash_fields([file, meaning].into_iter().chain(clauses)),
                anchor: Anchor {
                    file: Some(file.to_owned()),
                    rule: Some(rule.to_owned()),
                    ..Anchor::default()
                },
            });
        }
    }

    fn look_up(&mut self, (clause, quote): Written<'a>) -> Rc<Cited<'a>> {
        let source = self.source;
        let cited = self.looked_up.entry((clause, quote)).or_insert_with(|| {
            let found = source.and_then(|source| source.resolve(clause, quote).ok());
            let found = found.unwrap_or_default();
            let written = [clause, quote].map(Option::unwrap_or_default);
            let words = found.iter().map(|clause| clause.words.as_str());
            Rc::new(Cited {
                clause,
                quote,
                positions: found
                    .iter()
                    .filter_map(|it| source?.position(&it.id))
                    .collect(),
                digest: hash_fields(written.into_iter().chain(words)),
            })
        });
        Rc::clone(cited)
    }

    pub fn index_of(&self, element: &str) -> Option<usize> {
        self.by_element.get(element).copied()
    }

    /// The parts that cite the clause at a position.
    pub fn citing(&self, position: usize) -> impl Iterator<Item = &Part<'a>> {
        let indexes = self.citing.get(&position).into_iter().flatten();
        indexes.map(|index| &self.all[*index])
    }
}

impl Part<'_> {
    /// The position of the first clause that it cites.
    pub fn first_clause(&self) -> Option<usize> {
        self.cites
            .iter()
            .find_map(|cited| cited.positions.first().copied())
    }
}

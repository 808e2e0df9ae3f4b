//! A provision's formula, recast as the facts that a table asks for.
//!
//! A limb is one fact, however many tests its words hold, so that each column answers to something
//! that a lawyer can cite. Words that only say whom the provision is about are set aside as its scope.

use std::ops::Range;

use super::Unread;
use super::threshold::Threshold;
use crate::drafter::{TOO_LONG, is_too_long};
use crate::language::discretion::{Cue, Sort};
use crate::language::logic::lexicon::{
    AUXILIARY, DETERMINER, DIVISION, MODAL, PREPOSITION, PRONOUN,
};
use crate::language::logic::sentence::is_clause;
use crate::language::logic::words::{Word, find, has, words};
use crate::language::logic::{Formula, Leaf, ListKind, Part, Passage, Provision, naming};
use crate::source::{Role, Source};

const UNSTATED: Unread = "The text does not say whether all of these must hold or one is enough, so the drafter left it.";

const MOST_TESTS: usize = 200;
const TOO_MANY: Unread = "It has too many conditions for a table that a person could check.";

#[derive(Debug, Clone, PartialEq)]
pub enum Condition {
    Fact(Fact),
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Not(Box<Condition>),
}

/// Something that is so when its words hold.
#[derive(Debug, Clone, PartialEq)]
pub struct Fact {
    pub words: Passage,
    /// The clauses that open the lists that it stands in, innermost first.
    pub lead_ins: Vec<String>,
    pub is_judgement: bool,
    pub threshold: Option<Threshold>,
}

/// What a provision's consequence depends on.
#[derive(Default)]
pub struct Premise {
    pub condition: Option<Condition>,
    /// The words that say which cases it is about. A table takes them as given.
    pub scope: Vec<Passage>,
}

impl Fact {
    /// `is_single` says that the words make one test, and so may be a threshold.
    pub fn new(source: &Source, words: Passage, lead_ins: Vec<String>, is_single: bool) -> Self {
        let is_judgement = has_cue(source, &words);
        let is_firm = cues(source, &words).any(Cue::is_firm);
        let threshold = (is_single && !is_firm).then(|| Threshold::read(source, &words));
        Self {
            threshold: threshold.flatten(),
            words,
            lead_ins,
            is_judgement,
        }
    }
}

impl Condition {
    pub fn negated(self) -> Self {
        match self {
            Self::Not(inner) => *inner,
            other => Self::Not(Box::new(other)),
        }
    }

    pub fn all(parts: impl IntoIterator<Item = Self>) -> Option<Self> {
        let flat = parts.into_iter().flat_map(|part| match part {
            Self::All(inner) => inner,
            other => vec![other],
        });
        Self::join(flat.collect(), Self::All)
    }

    pub fn any(parts: impl IntoIterator<Item = Self>) -> Option<Self> {
        Self::join(parts.into_iter().collect(), Self::Any)
    }

    fn join(mut parts: Vec<Self>, joined: fn(Vec<Self>) -> Self) -> Option<Self> {
        match parts.len() {
            0 | 1 => parts.pop(),
            _ => Some(joined(parts)),
        }
    }

    /// From left to right.
    pub fn facts(&self) -> Vec<&Fact> {
        match self {
            Self::Fact(fact) => vec![fact],
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::facts).collect(),
            Self::Not(inner) => inner.facts(),
        }
    }
}

impl Premise {
    /// `has_cases` says that other tests will join these, as those of a list of tiers do.
    pub fn of(source: &Source, provision: &Provision, has_cases: bool) -> Result<Self, Unread> {
        let Some(formula) = &provision.condition else {
            return Ok(Self::default());
        };
        let leaves = formula.leaves();
        if leaves.len() > MOST_TESTS {
            return Err(TOO_MANY);
        }
        let mut clauses = leaves
            .iter()
            .filter_map(|it| source.clause(&it.words.clause));
        if clauses.any(is_too_long) {
            return Err(TOO_LONG);
        }
        let recast = Recast {
            source,
            has_limbs: has_cases || provision.list == Some(ListKind::Conditions),
            leaves: &leaves,
        };
        let parts = match formula {
            Formula::All(parts) => conjuncts(parts),
            only => vec![only],
        };
        // Where a provision has no condition of its own, being within its scope is the test.
        let is_own = |it: &Formula| {
            it.leaves().iter().any(|leaf| {
                provision.item_of.is_none()
                    || leaf.words.clause == provision.clause
                    || leaf.lead_ins.contains(&provision.clause)
            })
        };
        let is_condition =
            |it: &&Formula| is_own(it) && !recast.is_scope(it) && !matches!(it, Formula::Not(_));
        let has_condition = has_cases || parts.iter().any(is_condition);
        // "Who A and who B" are tested together or not at all.
        let is_described = |it: &Formula| {
            it.leaves().iter().all(|leaf| {
                leaf.part == Part::Scope
                    && leaf.lead_ins.is_empty()
                    && opened_by(source, &leaf.words, "who|whose")
            })
        };
        let tests_description = parts
            .iter()
            .any(|it| is_described(it) && !recast.is_scope(it));
        let is_scope = |it: &&Formula| {
            recast.is_scope(it)
                && (has_condition || !is_own(it))
                && !(tests_description && is_described(it))
        };
        let (scope, tests): (Vec<&Formula>, Vec<&Formula>) =
            parts.iter().copied().partition(is_scope);
        let scope = scope.iter().flat_map(|it| it.leaves());
        Ok(Self {
            scope: scope.map(|leaf| leaf.words.clone()).collect(),
            condition: Condition::all(recast.parts(&tests, false)?),
        })
    }
}

fn conjuncts(parts: &[Formula]) -> Vec<&Formula> {
    let mut flat = Vec::new();
    for part in parts {
        match part {
            Formula::All(inner) if part.leaves().iter().any(|it| it.lead_ins.is_empty()) => {
                flat.extend(conjuncts(inner));
            }
            other => flat.push(other),
        }
    }
    flat
}

struct Recast<'a> {
    source: &'a Source,
    has_limbs: bool,
    leaves: &'a [&'a Leaf],
}

impl Recast<'_> {
    /// A threshold or a judgement is never mere description, and nor is a "where" that states a fact.
    fn is_scope(&self, formula: &Formula) -> bool {
        let describes = |leaf: &&Leaf| {
            let (text, passage) = (leaf.words.text(self.source), &leaf.words);
            leaf.part == Part::Scope
                && leaf.lead_ins.is_empty()
                && !has_cue(self.source, passage)
                && Threshold::read(self.source, passage).is_none()
                && (!opened_by(self.source, passage, "where|when|whenever|once")
                    || is_about_the_text(text))
        };
        formula.leaves().iter().all(describes)
    }

    fn formula(&self, formula: &Formula) -> Result<Option<Condition>, Unread> {
        let parts = |is_any| self.parts(&Vec::from_iter(formula.parts()), is_any);
        Ok(match formula {
            Formula::Not(inner) => self.formula(inner)?.map(Condition::negated),
            Formula::Leaf(leaf) => Some(self.fact(&[leaf])),
            _ if self.is_one_limb(&formula.leaves()) => Some(self.fact(&formula.leaves())),
            Formula::All(_) => Condition::all(parts(false)?),
            Formula::Any(_) => Condition::any(parts(true)?),
            Formula::Unstated(_) => return Err(UNSTATED),
        })
    }

    /// Neighbours that belong together become one fact.
    fn parts(&self, parts: &[&Formula], is_any: bool) -> Result<Vec<Condition>, Unread> {
        let mut conditions = Vec::new();
        for run in parts.chunk_by(|a, b| self.belong_together(a, b, is_any)) {
            conditions.extend(match run {
                [only] => self.formula(only)?,
                _ => Some(self.fact(&Vec::from_iter(run.iter().flat_map(|it| it.leaves())))),
            });
        }
        Ok(conditions)
    }

    fn belong_together(&self, a: &Formula, b: &Formula, is_any: bool) -> bool {
        let leaves = [a.leaves(), b.leaves()].concat();
        let (Formula::Leaf(a), Formula::Leaf(b)) = (a, b) else {
            // The word that makes the first an exception would be left out of the fact.
            return !matches!(a, Formula::Not(_)) && self.is_one_limb(&leaves);
        };
        let between = Passage {
            range: a.words.range.end..b.words.range.start,
            ..a.words.clone()
        };
        let are_neighbours = a.words.clause == b.words.clause
            && a.part == b.part
            && between.range.start <= between.range.end
            && words(between.text(self.source)).len() <= 2;
        let is_plain = |leaf: &&Leaf| Threshold::read(self.source, &leaf.words).is_none();
        let names_a_thing = |leaf: &&Leaf| {
            !naming::states_fact(leaf.words.text(self.source)) && !has_cue(self.source, &leaf.words)
        };
        self.is_one_limb(&leaves)
            || are_neighbours
                && is_cut_short(
                    &words(a.words.text(self.source)),
                    &words(b.words.text(self.source)),
                )
            || are_neighbours
                && leaves.iter().all(is_plain)
                && (self.has_limbs || is_any && leaves.iter().all(names_a_thing))
    }

    fn is_one_limb(&self, leaves: &[&Leaf]) -> bool {
        let is_limb = |leaf: &Leaf| !leaf.lead_ins.is_empty();
        leaves.first().is_some_and(|first| {
            is_limb(first)
                && leaves
                    .iter()
                    .all(|it| it.words.clause == first.words.clause)
        })
    }

    /// INVARIANT: there is a leaf, and all are in one clause.
    fn fact(&self, leaves: &[&Leaf]) -> Condition {
        let ranges = leaves.iter().map(|leaf| leaf.words.range.clone());
        let hull = |a: Range<usize>, b: Range<usize>| a.start.min(b.start)..a.end.max(b.end);
        let words = Passage {
            clause: leaves[0].words.clause.clone(),
            range: ranges.reduce(hull).unwrap_or_default(),
        };
        // "Has been, or will have been, employed for a year" is one test.
        let is_dangling = |leaf: &&Leaf| dangles(&self::words(leaf.words.text(self.source)));
        let is_single = leaves[..leaves.len() - 1].iter().all(is_dangling);
        let mut fact = Fact::new(self.source, words, leaves[0].lead_ins.clone(), is_single);
        if fact.lead_ins.iter().any(|it| self.leaves_to_judgement(it)) {
            (fact.is_judgement, fact.threshold) = (true, None);
        }
        Condition::Fact(fact)
    }

    /// Whether a lead-in makes a judgement of each of its limbs, as "if the Minister is satisfied
    /// that" does. A cue among the words of some other fact is that fact's.
    fn leaves_to_judgement(&self, lead_in: &str) -> bool {
        let Some(clause) = self.source.clause(lead_in) else {
            return false;
        };
        let is_taken = |range: &Range<usize>| {
            let mut own = self.leaves.iter().filter(|it| it.words.clause == lead_in);
            own.any(|it| it.words.range.start < range.end && range.start < it.words.range.end)
        };
        let is_limb = clause.role == Role::Provision && self.is_listed(lead_in);
        self.source.cues(clause).iter().any(|cue| {
            let governs = is_limb || !cue.follows_tests && cue.sort != Sort::Choice;
            let is_last = cue.sentence.end + 2 >= clause.words.len();
            cue.is_firm() && governs && is_last && !is_taken(&cue.range)
        })
    }

    /// Whether a lead-in is itself a limb of a list of conditions.
    fn is_listed(&self, lead_in: &str) -> bool {
        let is_inner = |leaf: &&Leaf| leaf.lead_ins.iter().rev().skip(1).any(|it| it == lead_in);
        self.leaves.iter().any(is_inner)
    }
}

/// Doubt is settled by asking a person, as it is by marking.
fn has_cue(source: &Source, passage: &Passage) -> bool {
    cues(source, passage).next().is_some()
}

pub fn cues<'s>(source: &'s Source, passage: &Passage) -> impl Iterator<Item = &'s Cue> {
    let cues = source.clause(&passage.clause).map(|it| source.cues(it));
    let cues = cues.into_iter().flatten();
    // A cue that only starts here, as "employer is entitled to" may, is about the words after.
    let range = &passage.range;
    cues.filter(|cue| {
        range.start < cue.range.end
            && cue.range.start < range.end
            && (cue.range.end <= range.end + 1 || cue.range.start <= range.start)
    })
}

/// Whether the nearest word before a passage that can open a test is one of these.
pub fn opened_by(source: &Source, passage: &Passage, list: &str) -> bool {
    let before = words(passage.preceding(source));
    let opening = "where|when|whenever|once|who|whose|which|that|case|event|if|unless";
    before
        .iter()
        .rfind(|it| it.is(opening))
        .is_some_and(|it| it.is(list))
}

fn dangles(test: &[Word]) -> bool {
    test.last()
        .is_some_and(|it| it.is(AUXILIARY) || it.is(MODAL) || it.is("be|been"))
}

/// Whether the "and" or "or" between two tests may only have joined words within one.
fn is_cut_short(first: &[Word], second: &[Word]) -> bool {
    let opens_test = |it: &Word| {
        it.is("who|whose")
            || it.is(PRONOUN)
            || it.is(DETERMINER)
            || it.is(PREPOSITION) && second.iter().any(Word::is_finite_verb)
            || it.is_finite_verb()
            || it.text.ends_with("ed")
            || it.text.ends_with("ly")
    };
    // "Your agency authorises or approves it" shares its object.
    let is_objectless = first.len() <= 3
        && second
            .first()
            .is_some_and(|it| it.text.ends_with('s') && !it.is(AUXILIARY));
    let takes_object = second
        .get(1)
        .is_some_and(|it| it.is(DETERMINER) || it.is(PRONOUN) || it.is("him|her|them"));
    dangles(first)
        || has(first, "to which|in which|for which|whether")
        || is_objectless
        || !takes_object && is_clause(first) && !second.first().is_some_and(opens_test)
}

/// "This section applies" says when to read on, and is no fact about a case.
fn is_about_the_text(text: &str) -> bool {
    let words = words(text);
    let this = find(&words, "this").and_then(|at| words.get(at.end));
    words.len() <= 6 && this.is_some_and(|it| it.is(DIVISION)) && !has(&words, "not")
}

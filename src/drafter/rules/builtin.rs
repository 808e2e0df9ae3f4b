//! The built-in drafter: puts each invariant together with what stands around it, and reads it.

use std::collections::HashSet;

use super::collect::{self, Invariant, Stance};
use super::expression::Function;
use super::interview::{self, Topic};
use super::{Gap, phrase, sentence};
use crate::drafter::{self, Omission, Progress, Proposal, Selection, Stage};
use crate::language::logic;
use crate::source::{Clause, Role, Source, pattern};
use crate::wording::{cut, excerpt};

const MAX_SETTINGS: usize = 100;
const MAX_VALUES: usize = 100;

const EXCEPTED: Gap = Gap::unsupported(
    "An exception is made to it elsewhere. Put the exception in the same sentence, after “unless”.",
);
const UNCLEAR_LIST: Gap = Gap::unsupported(
    "The words that open its list may change what it means. State it as a sentence of its own.",
);
const NARROWED: Gap = Gap::unsupported(
    "Its heading limits when it applies. Put that condition in the sentence, after “if”.",
);
const UNDECIDED: Gap = Gap::unsupported("Its author has not settled it yet.");
const REMARK: Gap = Gap::unsupported("It was read as a remark, which no function tests.");
const NOT_A_TEST: Gap = Gap::unsupported("This code is not a plain test of named values.");

pattern!(
    CONDITION,
    r"(?i)^(?:if|when|whenever|unless|for|in|on|during|before|after) [^,]+$"
);
pattern!(
    OPENS_VALUES,
    r"(?i)\bbe one of(?: the following(?: values)?| these)?$"
);
pattern!(
    ALTERNATIVES,
    r"(?i)\b(?:one|two|any|either|some|least|unless|except|if|when)\b"
);
pattern!(
    INTRODUCES,
    r"(?i)\b(?:follow|meet|satisfy|obey|observe|hold|apply)\b.*\b(?:these|following|rules|requirements)\b|",
    r"\b(?:these|following)\b.*\b(?:hold|apply|be (?:met|true|followed))$",
);
pattern!(
    ALL_OF,
    r"(?i)(?: do)?(?: (?:all|any|each) of)? the following$"
);
pattern!(
    OPEN_END,
    r"(?i)\b(?:must|shall|never|always|not|don't)(?: \w+){0,2}$"
);
pattern!(ONLY, r"(?i)^only | only$");
pattern!(NARROWS, r"(?i)\b(?:only|except|unless|if|when|whenever)\b");
pattern!(LIMB_END, r"(?i)[,;]? and$");
pattern!(ENDS_IN_OR, r"(?i)\bor\W*$|^\W*or\b");
pattern!(SETTING, r"^`?([A-Za-z]\w*_\w+)`? ?[=:] ?(.+?)\.?$");
pattern!(IDENTIFIER, r"`(\w+)`|\w+");
pattern!(DEFINITION, r"(?m)^[ \t]*def ");

pub fn propose(source: &Source, selection: &Selection, progress: &Progress) -> Proposal {
    let invariants = collect::invariants(source, selection);
    progress.begin(Stage::Drafting, invariants.len());
    let provisions = logic::read_around(source, invariants.iter().map(|it| it.clause));
    let overridden = provisions.iter().filter(|it| !it.overridden_by.is_empty());
    let mut drafting = Drafting {
        source,
        overridden: overridden.map(|it| it.clause.as_str()).collect(),
        settings: settings(source),
        proposal: Proposal::default(),
    };
    for invariant in &invariants {
        match &invariant.code {
            Some(code) => drafting.code(invariant, code),
            None => drafting.prose(invariant),
        }
        progress.advance(1);
    }
    drafting.proposal
}

/// A value that the author has named, such as `min_approvals = 2`.
struct Setting<'s> {
    name: String,
    value: String,
    clause: &'s Clause,
}

fn settings(source: &Source) -> Vec<Setting<'_>> {
    let read = |clause| {
        let words = phrase::marked(source, clause);
        let found = SETTING.captures(&words)?;
        Some(Setting {
            name: found[1].to_owned(),
            // Even cut, it leaves any sentence that uses it too long to be read.
            value: cut(&found[2], 2 * sentence::MAX_BYTES),
            clause,
        })
    };
    let stated = Topic::Varies.answer_in(source).filter_map(read);
    stated.take(MAX_SETTINGS).collect()
}

/// What the lists that an item stands in add to it.
#[derive(Default)]
struct Frame<'s> {
    /// Words that the item completes, such as "A release must".
    opening: String,
    conditions: Vec<String>,
    cites: Vec<&'s Clause>,
    /// The opening and all the items together are one sentence.
    is_whole: bool,
}

struct Drafting<'s> {
    source: &'s Source,
    overridden: HashSet<&'s str>,
    settings: Vec<Setting<'s>>,
    proposal: Proposal,
}

impl<'s> Drafting<'s> {
    fn code(&mut self, invariant: &Invariant<'s>, code: &str) {
        let clause = invariant.clause;
        let before = self
            .source
            .position(&clause.id)
            .and_then(|at| at.checked_sub(1));
        let before = before.map(|at| &self.source.clauses()[at].words);
        let is_disowned = before.is_some_and(|it| it.ends_with(':') && collect::qualifies(it));
        if invariant.stance == Stance::Never || is_disowned {
            return self.omit(clause, UNCLEAR_LIST, None);
        }
        let starts = Vec::from_iter(DEFINITION.find_iter(code).map(|it| it.start()));
        let Some(&first) = starts.first() else {
            let tests: Option<Vec<_>> = collect::assertions(code).map(sentence::code).collect();
            let Some(tests) = tests else {
                return self.omit(clause, NOT_A_TEST, None);
            };
            for test in tests {
                let name = format!("{}_ok", test.names().next().unwrap_or("rule"));
                let comment = format!("the document requires that {test}.");
                let function = Function::testing(name.to_uppercase(), Vec::new(), test);
                self.add(function.to_string(), &comment, &[clause]);
            }
            return;
        };
        let ends = starts.iter().skip(1).copied().chain([code.len()]);
        for (start, end) in starts.iter().copied().zip(ends) {
            let above = code[..start].lines().next_back();
            let comment = above.and_then(|line| line.trim().strip_prefix('#'));
            let comment = comment.unwrap_or("as the document's own code has it.");
            let text = format!("{}{}", &code[..first], &code[start..end]);
            self.add(text, comment, &[clause]);
        }
    }

    fn prose(&mut self, invariant: &Invariant<'s>) {
        let clause = invariant.clause;
        let words = phrase::marked(self.source, clause);
        let frame = match self
            .frame(clause, &words)
            .and_then(|it| self.under_headings(clause, it))
        {
            Ok(frame) => frame,
            Err(gap) => return self.omit(clause, gap, None),
        };
        if frame.is_whole {
            // The first item has spoken for all.
            if frame.cites.iter().find(|it| it.parent == clause.parent) == Some(&clause) {
                self.sentence(invariant, &frame.opening, &frame);
            }
            return;
        }
        let sentences = phrase::sentences(&words);
        if self.is_excepted(clause, &sentences) {
            return self.omit(clause, EXCEPTED, None);
        }
        for (at, &text) in sentences.iter().enumerate() {
            if at == 0 && !frame.opening.is_empty() {
                let limb = LIMB_END.replace(text, "");
                self.sentence(invariant, &format!("{} {limb}", frame.opening), &frame);
            } else if collect::demands(text)
                || (invariant.is_listed && (at == 0 || sentences[at - 1].ends_with(';')))
            {
                self.sentence(invariant, text, &frame);
            } else {
                self.omit(clause, REMARK, Some(text));
            }
        }
    }

    /// A heading such as "When deploying" is a condition of each rule under it.
    fn under_headings(&self, clause: &'s Clause, mut frame: Frame<'s>) -> Result<Frame<'s>, Gap> {
        for heading in logic::ancestry(self.source, clause).filter(|it| it.role == Role::Heading) {
            let words = ONLY.replace(heading.words.trim_end_matches([':', '.']), "");
            if CONDITION.is_match(&words) {
                frame.conditions.push(words.into_owned());
                frame.cites.push(heading);
            } else if NARROWS.is_match(&heading.words) {
                return Err(NARROWED);
            }
        }
        Ok(frame)
    }

    fn sentence(&mut self, invariant: &Invariant<'s>, text: &str, frame: &Frame<'s>) {
        let mut cites = vec![invariant.clause];
        cites.extend(&frame.cites);
        let settled = IDENTIFIER.replace_all(text, |found: &regex::Captures<'_>| {
            let name = found.get(1).unwrap_or(found.get_match()).as_str();
            let setting = self.settings.iter().find(|it| it.name == name);
            cites.extend(setting.map(|it| it.clause));
            setting.map_or(&found[0], |it| &it.value).to_owned()
        });
        let read = match interview::is_undecided(text) {
            true => Err(UNDECIDED),
            false => sentence::read(&settled, invariant.stance, &frame.conditions),
        };
        match read {
            Ok(function) => {
                let force = match invariant.stance {
                    Stance::Never if !collect::demands(text) => "Never: ",
                    _ => "",
                };
                let conditions =
                    String::from_iter(frame.conditions.iter().map(|it| format!("{it}: ")));
                let comment = format!("{conditions}{force}{text}");
                self.add(function.to_string(), &comment, &cites);
            }
            Err(gap) => self.omit(invariant.clause, gap, Some(text)),
        }
    }

    fn frame(&self, clause: &'s Clause, words: &str) -> Result<Frame<'s>, Gap> {
        let mut frame = Frame::default();
        for lead_in in collect::lead_ins(self.source, clause) {
            let all = phrase::marked(self.source, lead_in);
            let last = phrase::sentences(&all).pop().unwrap_or_default();
            let opening = last.trim_end_matches([':', '—', ' ']);
            let limbs = || self.source.children(&lead_in.id).take(MAX_VALUES + 1);
            let is_innermost = clause.parent.as_ref() == Some(&lead_in.id);
            let is_choice = limbs().any(|it| ENDS_IN_OR.is_match(&it.words));
            if CONDITION.is_match(opening) && !collect::demands(opening) && !is_choice {
                frame.conditions.push(opening.to_owned());
            } else if OPENS_VALUES.is_match(opening)
                && is_innermost
                && limbs().count() <= MAX_VALUES
            {
                let value = |it| {
                    phrase::marked(self.source, it)
                        .trim_end_matches([',', '.', ';'])
                        .to_owned()
                };
                let values = Vec::from_iter(limbs().map(value)).join(", ");
                (frame.opening, frame.is_whole) = (format!("{opening} {values}"), true);
                frame.cites.extend(limbs());
            } else if is_choice || ALTERNATIVES.is_match(&ALL_OF.replace(opening, "")) {
                return Err(UNCLEAR_LIST);
            } else if INTRODUCES.is_match(opening) && !collect::qualifies(opening) {
                continue;
            } else {
                let opening = ALL_OF.replace(opening, "");
                let is_any = last.contains("any of") && !collect::qualifies(last);
                if !is_innermost
                    || !OPEN_END.is_match(&opening)
                    || collect::demands(words)
                    || is_any
                {
                    return Err(UNCLEAR_LIST);
                }
                frame.opening = opening.into_owned();
            }
            frame.cites.push(lead_in);
        }
        Ok(frame)
    }

    /// Looks in the clause, under it, and at what comes straight after it.
    fn is_excepted(&self, clause: &Clause, sentences: &[&str]) -> bool {
        let next = self.source.position(&clause.id).map(|at| at + 1);
        let next = next.and_then(|at| self.source.clauses().get(at));
        let mut around = self.source.children(&clause.id).chain(next);
        self.overridden.contains(clause.id.as_str())
            || ENDS_IN_OR.is_match(&clause.words)
            || sentences
                .iter()
                .any(|it| collect::excepts(it) && sentences.len() > 1)
            || around.any(|it| collect::excepts(&it.words))
    }

    fn add(&mut self, code: String, comment: &str, cites: &[&Clause]) {
        self.proposal.functions.push(drafter::Function {
            code,
            comment: comment.trim().to_owned(),
            cites: cites.iter().map(|it| it.id.clone()).collect(),
        });
    }

    fn omit(&mut self, clause: &Clause, gap: Gap, words: Option<&str>) {
        let is_part = |words: &&str| words.replace('`', "").len() < clause.words.len();
        let note = match words.filter(is_part) {
            Some(words) => format!("“{}” {}", excerpt(words), gap.note),
            None => gap.note.to_owned(),
        };
        let omission = Omission::new(&clause.id, gap.reason, note);
        self.proposal.omissions.push(omission);
    }
}

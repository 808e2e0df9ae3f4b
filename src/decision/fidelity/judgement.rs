//! Whether a draft decides something that the source leaves to a person.
//!
//! A clause can hold a hard fact beside its judgement, so a citation of it is not yet a fault. The
//! faults are a threshold that the source does not give, a caller's fact that stands for the
//! judgement, and a rule that applies the clause while nobody is asked.

mod fault;
mod people;
mod places;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::constants;
use crate::decision::check::add_capped;
use crate::decision::{Citation, Decision, Input, Node, NodeKind, Rule, Table, ValueType};
use crate::feel::Value;
use crate::feel::ast::ExprKind;
use crate::finding::{CheckRun, Finding};
use crate::language::discretion::{Cue, Sort, shared_words, states_test};
use crate::language::logic::ancestry;
use crate::policy::Checked;
use crate::source::{Clause, Source};
use fault::{Culprit, Fault};
use people::{People, columns_computed_from, columns_read};
use places::{Place, Places, gives_figure};

const NAME: &str = "Judgement left to people";
const CODE: &str = "discretion_mapped";
/// An output with one of these in its name says that a power is available, not that it is used.
const AVAILABILITY: [&str; 16] = [
    "may",
    "can",
    "could",
    "power",
    "eligible",
    "eligibility",
    "available",
    "allowed",
    "permitted",
    "entitled",
    "max",
    "maximum",
    "limit",
    "cap",
    "refer",
    "discretion",
];

pub(super) fn check(decision: &Decision, source: Option<&Source>, checked: &mut Checked) {
    let Some(source) = source else {
        return checked.checks.push(CheckRun::without_source(NAME, &[CODE]));
    };
    let (places, people) = (Places::new(decision, source), People::of(decision));
    let mut review = Review {
        source,
        places: &places,
        people: &people,
        asked: HashMap::new(),
        faults: IndexMap::new(),
    };
    let tables = || decision.tables().iter().enumerate();
    for (index, table) in tables() {
        review.note_questions(table, people.oversee_table(index));
    }
    for node in decision.nodes().iter().filter(|node| people.oversee(node)) {
        review.note_asked(&node.id, &node.cites);
    }
    for (_, table) in tables().filter(|(index, _)| !people.oversee_table(*index)) {
        review.table(table);
    }
    if let Some(workflow) = decision.workflow() {
        for node in workflow.nodes.iter().filter(|node| !people.oversee(node)) {
            review.node(&workflow.file, node);
        }
    }
    // A limb that is reported as dropped is not decided at all.
    let dropped: HashSet<String> = (checked.findings.iter())
        .filter(|finding| finding.code.starts_with("dropped_"))
        .filter_map(|finding| finding.clause.clone())
        .collect();
    let faults = review.faults.into_iter();
    let new = faults.filter(|((_, clause), (fault, _))| {
        !matches!(fault, Fault::Unasked) || !dropped.contains(*clause)
    });
    let findings = new.map(|(_, (_, finding))| finding);
    add_capped(
        &mut checked.findings,
        findings,
        "judgements that no person makes",
    );
    checked
        .checks
        .push(CheckRun::ran(NAME, &[CODE], places.unchecked()));
}

struct Review<'r, 'a> {
    source: &'a Source,
    places: &'r Places<'a>,
    people: &'r People<'a>,
    /// By clause: where the questions that people answer point, with their names.
    asked: HashMap<&'a str, Vec<(&'a str, Place<'a>)>>,
    /// One for each file and clause.
    faults: IndexMap<(&'a str, &'a str), (Fault, Finding)>,
}

impl<'a> Review<'_, 'a> {
    fn note_asked(&mut self, name: &'a str, cites: &'a [Citation]) {
        for place in self.places.of(cites) {
            let asked = self.asked.entry(&place.clause.id).or_default();
            if !asked
                .iter()
                .any(|(known, at)| *known == name && at.quote == place.quote)
            {
                asked.push((name, place.clone()));
            }
        }
    }

    /// A judgement that no rule reads decides nothing, so it does not count.
    fn note_questions(&mut self, table: &'a Table, overseen: bool) {
        let judged: Vec<bool> = (table.inputs.iter())
            .map(|it| self.people.supply(it))
            .collect();
        let default = table.default.iter();
        let mut read: HashSet<usize> = default
            .flat_map(|default| columns_computed_from(table, &default.then))
            .collect();
        for rule in &table.rules {
            for column in columns_read(table, rule) {
                read.insert(column);
                if judged[column] && table.inputs[column].cites.is_empty() {
                    self.note_asked(&table.inputs[column].name, &rule.cites);
                }
            }
            if overseen {
                self.note_asked(&table.id, &rule.cites);
            }
        }
        for (column, input) in table.inputs.iter().enumerate() {
            if overseen || (judged[column] && read.contains(&column)) {
                self.note_asked(&input.name, &input.cites);
            }
        }
        if overseen {
            self.note_asked(&table.id, &table.cites);
        }
    }

    fn questions(&self, clause: &Clause) -> &[(&'a str, Place<'a>)] {
        self.asked
            .get(clause.id.as_str())
            .map_or(&[], Vec::as_slice)
    }

    fn is_asked(&self, clause: &Clause, cue: &Cue) -> bool {
        let mut questions = self.questions(clause).iter();
        questions.any(|(_, place)| place.touches(&cue.sentence))
    }

    /// One question can stand for a whole list, and questions on the limbs for their lead-in.
    fn is_asked_nearby(&self, clause: &'a Clause, cue: &Cue) -> bool {
        let above = ancestry(self.source, clause).skip(1);
        let mut near = above.chain(self.source.children(&clause.id));
        self.is_asked(clause, cue) || near.any(|it| !self.questions(it).is_empty())
    }

    fn table(&mut self, table: &'a Table) {
        let judged: Vec<bool> = (table.inputs.iter())
            .map(|it| self.people.supply(it))
            .collect();
        let on_rule = |rule: &Rule| Culprit {
            subject: format!("Rule {}", rule.label()),
            file: &table.file,
            line: rule.line,
            rule: Some(rule.label()),
        };
        for rule in &table.rules {
            for cell in rule.when.iter().filter(|cell| !judged[cell.column]) {
                let input = &table.inputs[cell.column];
                let mut bounds = cell.tests.ast().list().iter().flat_map(constants);
                if let Some((clause, cue)) = self.invented(&mut bounds, &input.cites, &rule.cites) {
                    let test = format!("{} {}", input.name, cell.tests.text());
                    self.report(&on_rule(rule), clause, &cue, Fault::Threshold(test));
                }
            }
        }
        for (column, input) in table.inputs.iter().enumerate() {
            if !judged[column] {
                self.input(table, column, input);
            }
        }
        // Rules that cite and read alike stand or fall together.
        let mut seen = HashSet::new();
        for rule in &table.rules {
            let read = columns_read(table, rule);
            let cites: Vec<_> = rule
                .cites
                .iter()
                .map(|it| (&it.clause, &it.quote))
                .collect();
            if !read.iter().any(|&column| judged[column]) && seen.insert((cites, read.clone())) {
                let inputs: Vec<_> = read.iter().map(|&column| &table.inputs[column]).collect();
                self.unasked(&on_rule(rule), &rule.cites, &inputs, Some(table));
            }
        }
        if !judged.contains(&true) {
            let culprit = Culprit {
                subject: format!("The table “{}”", table.title()),
                file: &table.file,
                line: table.line,
                rule: None,
            };
            let inputs: Vec<_> = table.inputs.iter().collect();
            self.unasked(&culprit, &table.cites, &inputs, Some(table));
        }
    }

    fn input(&mut self, table: &'a Table, column: usize, input: &'a Input) {
        let is_measure = is_measure(input);
        let cues = self.places.cues(&input.cites);
        for (place, cue) in cues {
            if self.stands_for(&input.name, is_measure, &input.cites, place, cue) {
                let rule = table.rules.iter().find(|rule| rule.cell(column).is_some());
                let culprit = Culprit {
                    subject: format!("The input “{}”", input.name),
                    file: &table.file,
                    line: input.line,
                    rule: rule.map(Rule::label),
                };
                self.report(&culprit, place.clause, cue, Fault::Supplied);
            }
        }
    }

    fn node(&mut self, file: &'a str, node: &'a Node) {
        let culprit = Culprit {
            subject: format!("The step “{}”", node.id),
            file,
            line: node.line,
            rule: Some(node.id.clone()),
        };
        if let NodeKind::Expression(expression) = &node.kind {
            let mut bounds = Vec::new();
            expression.ast().walk(&mut |expr| match &expr.kind {
                ExprKind::Compare(_, left, right) => {
                    bounds.extend(left.literal().into_iter().chain(right.literal()));
                }
                ExprKind::In(_, tests) => bounds.extend(tests.iter().flat_map(constants)),
                _ => {}
            });
            if let Some((clause, cue)) = self.invented(&mut bounds.into_iter(), &[], &node.cites) {
                let test = expression.text().to_owned();
                self.report(&culprit, clause, &cue, Fault::Threshold(test));
            }
        }
        match &node.kind {
            _ if self.people.bear_on(node) => {}
            NodeKind::Edge { .. } => {
                for (place, cue) in self.places.cues(&node.cites) {
                    if self.stands_for(&node.id, false, &node.cites, place, cue) {
                        self.report(&culprit, place.clause, cue, Fault::Supplied);
                    }
                }
            }
            NodeKind::Expression(_) => self.unasked(&culprit, &node.cites, &[], None),
            NodeKind::Decision { table, .. } => {
                let table = self.people.table(*table);
                let inputs: Vec<_> = table.inputs.iter().collect();
                self.unasked(&culprit, &node.cites, &inputs, Some(table));
            }
            NodeKind::Todo { .. } => {}
        }
    }

    /// The cue that some bounds stand in for, if nothing cited for them gives any figure.
    /// A figure that merely differs from the source's is for the check of numbers to report.
    fn invented<'v>(
        &self,
        bounds: &mut dyn Iterator<Item = &'v Value>,
        of_input: &'a [Citation],
        of_rule: &'a [Citation],
    ) -> Option<(&'a Clause, Cue)> {
        let is_threshold = |value: &Value| match value {
            Value::Number(number) => !number.is_zero(),
            Value::Date(_) => true,
            _ => false,
        };
        let own = if of_input.is_empty() {
            of_rule
        } else {
            of_input
        };
        let (place, cue) = self.places.cues(own).next()?;
        let is_invented = bounds.filter(|value| is_threshold(value)).count() > 0
            && !self
                .places
                .of(own)
                .any(|place| place.has_figure(self.source));
        is_invented.then(|| (place.clause, cue.clone()))
    }

    /// Whether a caller's fact takes the place of the judgement that a cue calls for.
    fn stands_for(
        &self,
        name: &str,
        is_measure: bool,
        cites: &'a [Citation],
        place: &Place<'a>,
        cue: &Cue,
    ) -> bool {
        let clause = place.clause;
        let is_hard_measure = is_measure && gives_figure(place.words());
        if !place.touches(&cue.range) || place.is_elsewhere(name, cue) || is_hard_measure {
            return false;
        }
        let questions = self.questions(clause);
        if !is_measure && cue.is_echoed_by(clause, name) {
            return !questions
                .iter()
                .any(|(name, _)| cue.is_echoed_by(clause, name));
        }
        if place.singles_out(cue) && cue.range != cue.sentence {
            let is_shared = questions.iter().any(|(_, place)| place.singles_out(cue));
            let quotes_a_test = cue.follows_tests && states_test(place.words());
            return !is_shared && !quotes_a_test;
        }
        // A limb's fact may cite the lead-in as well.
        let is_limb = |it: &Place<'a>| it.clause.parent.as_ref() == Some(&clause.id);
        !cue.follows_tests && !self.is_asked(clause, cue) && !self.places.of(cites).any(is_limb)
    }

    /// Reports the clauses that are applied from `inputs` alone, though they call for a person.
    fn unasked(
        &mut self,
        culprit: &Culprit<'a>,
        cites: &'a [Citation],
        inputs: &[&'a Input],
        table: Option<&Table>,
    ) {
        for (place, cue) in self.places.cues(cites) {
            let clause = place.clause;
            let decides = match table.filter(|_| cue.sort == Sort::Choice) {
                Some(table) => uses_power(table, clause, cue),
                None => !cue.follows_tests,
            };
            if decides
                && !self.is_asked_nearby(clause, cue)
                && !self.apply_another_sentence(inputs, place, cue)
            {
                self.report(culprit, clause, cue, Fault::Unasked);
            }
        }
    }

    /// Whether a paragraph is cited for one of its other sentences, to judge by the inputs.
    fn apply_another_sentence(&self, inputs: &[&'a Input], cited: &Place<'a>, cue: &Cue) -> bool {
        let words = &cited.clause.words;
        let figure_is_elsewhere =
            gives_figure(words) && !gives_figure(&words[cue.sentence.clone()]);
        let is_elsewhere = |input: &&'a Input| {
            let mut own = self.places.of(&input.cites);
            let place = own
                .find(|it| it.clause.id == cited.clause.id)
                .unwrap_or(cited);
            place.is_elsewhere(&input.name, cue) || (is_measure(input) && figure_is_elsewhere)
        };
        !cited.singles_out(cue) && inputs.iter().any(is_elsewhere)
    }

    fn report(&mut self, culprit: &Culprit<'a>, clause: &'a Clause, cue: &Cue, fault: Fault) {
        let key = (culprit.file, clause.id.as_str());
        if self.faults.contains_key(&key) {
            return;
        }
        let finding = fault.finding(culprit, clause, cue);
        self.faults.insert(key, (fault, finding));
    }
}

fn is_measure(input: &Input) -> bool {
    !matches!(input.domain.ty, ValueType::Boolean | ValueType::String)
}

/// Whether a table uses a power ("waived", a fee of 0), rather than saying that it is available.
fn uses_power(table: &Table, clause: &Clause, cue: &Cue) -> bool {
    let sentence = &clause.words[cue.sentence.clone()];
    table.outputs.iter().any(|output| {
        let name = output.name.to_lowercase();
        let is_amount = output.domain.ty == ValueType::Number && shared_words(&name, sentence) > 0;
        !name
            .split(['_', ' '])
            .any(|word| AVAILABILITY.contains(&word))
            && (!cue.follows_tests || is_amount || cue.is_echoed_by(clause, &name))
    })
}

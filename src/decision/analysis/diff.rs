//! Says how a decision's outcomes differ from an earlier revision's.
//!
//! Sameness is proved table by table. A change is only ever claimed of inputs that both revisions
//! have been run on.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};

use super::region::Region;
use super::space::Space;
use super::witness::{Finder, Runner};
use super::{Budget, axis, boundary, changes, example, merge, possible, syntax};
use crate::decision::limits::MAX_CHANGES;
use crate::decision::{Decision, Domain, Node, NodeKind, Shape, Table, outline};
use crate::feel::{Path, Value};
use crate::policy::{Behaviour, CaseError, Conclusion, OutcomeChange};
use crate::wording::excerpt;

/// Pieces of one changed region in which a witness is looked for.
const PIECES_TRIED: usize = 8;
/// Boundary cases of each revision that are tried where nothing else settles the question.
const CASES_TRIED: usize = 300;
/// Doubts that are spelt out.
const MAX_DOUBTS: usize = 10;

pub fn compare(before: &Decision, after: &Decision) -> Behaviour {
    let mut diff = Diff {
        old: Finder::new(before),
        new: Finder::new(after),
        both: Finder::new(after),
        budget: Budget::new(),
        changes: Vec::new(),
        doubts: Vec::new(),
        notes: Vec::new(),
    };
    diff.both.also_serve(&diff.old);
    diff.facts();
    match (before.workflow(), after.workflow()) {
        (None, None) => diff.tables(&before.tables[0], &after.tables[0], ""),
        (Some(_), Some(_)) => diff.nodes(),
        _ => diff.try_anywhere("One revision is a lone table and the other a workflow"),
    }
    // The search can run out of steps, or meet a column without values, in a table that is unchanged.
    if diff.changes.is_empty()
        && (diff.doubts.is_empty() || outline::logic(before) == outline::logic(after))
    {
        return Behaviour {
            equivalent: Some(true),
            ..Behaviour::default()
        };
    }
    if diff.changes.is_empty() {
        diff.try_boundaries();
    }
    let more = diff.doubts.len().saturating_sub(MAX_DOUBTS);
    diff.notes.extend(diff.doubts.into_iter().take(MAX_DOUBTS));
    diff.notes
        .extend((more > 0).then(|| format!("{more} more differences could not be settled.")));
    Behaviour {
        equivalent: (!diff.changes.is_empty()).then_some(false),
        changes: diff.changes,
        notes: diff.notes,
    }
}

struct Diff<'a> {
    /// These two find what each revision's own callers would send.
    old: Finder<'a>,
    new: Finder<'a>,
    /// This one supplies the facts of both.
    both: Finder<'a>,
    budget: Budget,
    changes: Vec<OutcomeChange>,
    /// Differences that were neither shown to matter nor proved not to.
    doubts: Vec<String>,
    notes: Vec<String>,
}

/// What two revisions make of the same inputs, if that differs.
fn contrast(
    before: &mut Runner<'_>,
    after: &mut Runner<'_>,
    inputs: &Json,
) -> Option<(Json, Json)> {
    let runs = [before.run(inputs), after.run(inputs)];
    if before.is_spent() || after.is_spent() {
        return None;
    }
    let differ = |[a, b]: &[Json; 2]| Value::from_json(a).ok() != Value::from_json(b).ok();
    let shown = [false, true].map(|detailed| runs.each_ref().map(|run| outcome(run, detailed)));
    shown.into_iter().find(differ).map(Into::into)
}

/// Two runs that both wait can still differ in what they recommend.
fn outcome(run: &Result<Conclusion, CaseError>, detailed: bool) -> Json {
    match run {
        Ok(Conclusion::Completed(outputs)) => outputs.clone(),
        Ok(Conclusion::AwaitingJudgement(questions)) => {
            let mut waiting = json!({"status": "awaiting_judgement"});
            for question in questions.iter().filter(|_| detailed) {
                if let Some(recommendation) = &question.recommendation {
                    waiting["recommendation"][&question.id] = recommendation.clone();
                }
            }
            waiting
        }
        Err(error) => json!({"error": error.code}),
    }
}

impl<'a> Diff<'a> {
    fn decisions(&self) -> [&'a Decision; 2] {
        [self.old.runner.decision, self.new.runner.decision]
    }

    /// Lists a change if these inputs show one.
    fn record(&mut self, region: String, witness: Json) -> bool {
        let Some((before, after)) = contrast(&mut self.old.runner, &mut self.new.runner, &witness)
        else {
            return false;
        };
        if self.changes.len() == MAX_CHANGES {
            self.note_cap();
        } else {
            self.changes.push(OutcomeChange {
                region,
                witness,
                before,
                after,
            });
        }
        true
    }

    fn note_cap(&mut self) {
        let note = format!("Only the first {MAX_CHANGES} changed regions are listed.");
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Inputs, in a region of one revision's making or anywhere, on which the other differs.
    fn differing(
        finder: &mut Finder<'a>,
        other: &mut Runner<'a>,
        space: &Space<'a>,
        region: &Region,
    ) -> Option<Json> {
        let mut differs =
            |own: &mut Runner<'a>, inputs: &Json| contrast(own, other, inputs).is_some();
        let inputs = finder.find(space, region, &mut differs)?;
        Some(finder.fewest_answers(inputs, &mut differs))
    }

    /// Tries cases of every sort on a difference that has no region.
    fn try_anywhere(&mut self, difference: &str) {
        let (space, anywhere) = (Space::default(), Region::default());
        let witness = Self::differing(&mut self.both, &mut self.old.runner, &space, &anywhere);
        self.settle(difference, witness);
    }

    fn settle(&mut self, difference: &str, witnesses: impl IntoIterator<Item = Json>) {
        if !witnesses
            .into_iter()
            .any(|it| self.record(difference.to_owned(), it))
        {
            self.doubts.push(format!(
                "{difference}, but no case that was tried has another outcome."
            ));
        }
    }

    /// Compares what callers must send.
    fn facts(&mut self) {
        let [was, is] = self.decisions().map(|decision| {
            let facts = decision.facts().into_iter();
            BTreeMap::from_iter(facts.map(|fact| (fact.path.clone(), fact)))
        });
        let [before, after] = self.decisions();
        let differences = was
            .keys()
            .chain(is.keys())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .filter_map(|path| {
                let is_judged = |it: &Decision| it.judgements().any(|it| it.path == *path);
                let [old_schema, new_schema] = [before, after].map(|it| field_schema(it, path));
                let what = match (was.get(path), is.get(path)) {
                    (None, _) if is_judged(before) => {
                        "is now sent by the caller, not judged by a person"
                    }
                    (_, None) if is_judged(after) => {
                        "is now judged by a person, not sent by the caller"
                    }
                    (None, _) => "is a new fact",
                    (_, None) => "is no longer asked for",
                    (Some(was), Some(is)) => {
                        let [old_type, new_type] =
                            [was, is].map(|it| it.domain.as_ref().map(|it| it.ty));
                        // In a lone table, other values and null are regions like any other.
                        let same = match after.workflow() {
                            None => old_type == new_type || old_type.and(new_type).is_none(),
                            Some(_) => was == is && old_schema == new_schema,
                        };
                        (!same).then_some("has another type or other allowed values")?
                    }
                };
                let domains = [was.get(path), is.get(path)]
                    .into_iter()
                    .filter_map(|it| it?.domain.as_ref());
                let schemas = [old_schema, new_schema].into_iter().flatten();
                Some((path, what, edge_values(domains, schemas)))
            });
        for (path, what, values) in differences.take(MAX_CHANGES) {
            let mut cases = Vec::new();
            let accepted = [&mut self.old, &mut self.new].map(accepted_case);
            for [facts, answered] in &accepted {
                cases.extend([facts.clone(), answered.clone()]);
                let mut without = facts.clone();
                example::remove(&mut without, path);
                cases.push(without);
            }
            if !was.contains_key(path) || !is.contains_key(path) {
                // Leaving the fact out shows the change however an answer under its name is read.
                cases.sort_by_key(|case| example::get(case, path).is_some());
            }
            cases.extend(values.into_iter().map(|value| {
                let mut case = accepted[1][1].clone();
                example::set(&mut case, path, value);
                case
            }));
            self.settle(&format!("“{}” {what}", path.join(".")), cases);
        }
        let shapes = |it: &'a Decision| {
            let supplied = it.workflow().into_iter().flat_map(|it| it.supplied());
            BTreeMap::from_iter(supplied.map(|(name, shape)| (name, outline::shape_logic(shape))))
        };
        if self.changes.is_empty() && self.doubts.is_empty() && shapes(before) != shapes(after) {
            self.try_anywhere("The facts that a caller supplies are declared differently");
        }
    }

    fn nodes(&mut self) {
        let [before, after] = self.decisions();
        let worked_out = |it: &'a Decision| {
            let nodes = it
                .nodes()
                .iter()
                .filter(|node| !matches!(node.kind, NodeKind::Edge { .. }));
            BTreeMap::from_iter(nodes.map(|node| (node.id.as_str(), node)))
        };
        let (was, is) = (worked_out(before), worked_out(after));
        for id in was.keys().filter(|id| !is.contains_key(*id)) {
            self.try_anywhere(&format!("The step “{id}” is gone"));
        }
        for node in after
            .nodes()
            .iter()
            .filter(|node| is.contains_key(node.id.as_str()))
        {
            let id = &node.id;
            let Some(old) = was.get(id.as_str()) else {
                self.try_anywhere(&format!("The step “{id}” is new"));
                continue;
            };
            let waits_for = |node: &'a Node| {
                BTreeSet::from_iter(node.inputs.iter().filter(|it| is.contains_key(it.as_str())))
            };
            match self.node(old, node) {
                Some(difference) => self.try_anywhere(&format!("The step “{id}” {difference}")),
                None if waits_for(old) != waits_for(node) => {
                    self.try_anywhere(&format!("The step “{id}” waits for other steps"));
                }
                None => {}
            }
        }
    }

    /// Compares a node's tables, and names any other difference.
    fn node(&mut self, old: &Node, new: &Node) -> Option<&'static str> {
        use NodeKind::{Decision, Expression, Todo};
        let [before, after] = self.decisions();
        match (&old.kind, &new.kind) {
            (Expression(was), Expression(is)) => {
                let [was, is] = [was, is].map(|it| syntax::expression(it.ast(), None));
                (was != is).then_some("has another formula")
            }
            (
                Decision {
                    table: was,
                    requires_human: was_human,
                    decided_by: was_by,
                },
                Decision {
                    table: is,
                    requires_human: is_human,
                    decided_by: is_by,
                },
            ) => {
                let (was, is) = (&before.tables[*was], &after.tables[*is]);
                self.tables(was, is, &format!("in “{}”, ", new.id));
                let answers = |it: &Table| {
                    Vec::from_iter(
                        it.result_columns()
                            .into_iter()
                            .map(|it| (it.name, it.domain)),
                    )
                };
                match (was_human, is_human) {
                    (false, true) => Some("now needs a person's decision"),
                    (true, false) => Some("no longer needs a person's decision"),
                    (true, true) if was_by != is_by => Some("is decided by someone else"),
                    (true, true) if answers(was) != answers(is) => Some("allows other answers"),
                    _ => None,
                }
            }
            (Todo { fact: was, .. }, Todo { fact: is, .. }) if was == is => None,
            _ => Some("is of another kind"),
        }
    }

    fn tables(&mut self, was: &'a Table, is: &'a Table, place: &str) {
        let [before, after] = self.decisions();
        let title = excerpt(is.title());
        let Ok(space) = Space::new(&[(before, was), (after, is)]) else {
            return self.try_anywhere(&format!(
                "An input of “{title}” can have no value that it allows"
            ));
        };
        let listed = self.changes.len();
        let changed = changes::find(&space, &mut self.budget);
        let holes = changed
            .regions
            .into_values()
            .flat_map(|it| merge::gather(&space, it));
        for regions in holes {
            if self.changes.len() == MAX_CHANGES {
                return self.note_cap();
            }
            let words = format!("{place}{}", space.describe_all(&regions));
            let mut pieces = regions.iter().take(PIECES_TRIED);
            let witness = pieces
                .find_map(|it| Self::differing(&mut self.both, &mut self.old.runner, &space, it));
            if !witness.is_some_and(|it| self.record(words, it)) {
                self.doubts.push(format!(
                    "The rules of “{title}” differ when {}, but no case that was tried there has another outcome.",
                    space.describe_all(&regions)
                ));
            }
        }
        if !changed.finished {
            self.doubts.push(format!(
                "The comparison of “{title}” reached its limit, so more may have changed."
            ));
        }
        // An input can refuse a case even if no rule tests it.
        let [old_axes, new_axes] = [0, 1].map(|side| BTreeSet::from_iter(&space.sides[side].axes));
        if listed == self.changes.len()
            && (old_axes != new_axes || !was.reads.keys().eq(is.reads.keys()))
        {
            self.doubts.push(format!(
                "“{title}” has other inputs than before, which may refuse other cases."
            ));
        }
    }

    fn try_boundaries(&mut self) {
        let cases =
            [&mut self.old, &mut self.new].map(|finder| boundary::cases(finder, CASES_TRIED));
        if cases
            .into_iter()
            .flatten()
            .any(|(name, inputs)| self.record(name, inputs))
        {
            self.notes
                .push("This change was found by trying cases, so there may be others.".to_owned());
        }
    }
}

/// A case that a revision does not fail, without and with a person's answers.
fn accepted_case(finder: &mut Finder<'_>) -> [Json; 2] {
    let mut works = |runner: &mut Runner<'_>, inputs: &Json| runner.run(inputs).is_ok();
    let in_a_rule = boundary::cases(finder, 1).pop().map(|(_, inputs)| inputs);
    let found =
        in_a_rule.or_else(|| finder.find(&Space::default(), &Region::default(), &mut works));
    let answered = found.unwrap_or_else(|| finder.ordinary.clone());
    [finder.runner.decision.split_answers(&answered).0, answered]
}

fn field_schema<'a>(decision: &'a Decision, path: &Path) -> Option<&'a Json> {
    match decision
        .workflow()?
        .supplied()
        .find(|(name, _)| *name == path[0])?
    {
        (_, Shape::Schema(gate)) => example::field_schema(&gate.schema, &path[1..]),
        _ => None,
    }
}

/// Values that one declaration of a fact may admit and another refuse.
fn edge_values<'a>(
    domains: impl Iterator<Item = &'a Domain>,
    schemas: impl Iterator<Item = &'a Json>,
) -> Vec<Json> {
    let mut values = vec![Json::Null, json!("other"), json!(1.5), json!(-1)];
    for domain in domains {
        values.push(example::of_domain(domain));
        values.extend(domain.values.iter().map(Value::to_json));
    }
    for (_, bound) in schemas.flat_map(possible::bounds) {
        values.extend(
            [0, -1, 1]
                .into_iter()
                .filter_map(|by| Some(axis::step(&bound, by)?.to_json())),
        );
    }
    values
}

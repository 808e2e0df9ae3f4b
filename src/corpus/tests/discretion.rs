//! Measures the `discretion` markers that the service adds to a draft that admits to none.

use std::collections::HashSet;

use super::{compile, corpus, other_corpus, report, share};
use crate::corpus::{Document, Draft, Label};
use crate::files::Files;
use crate::finding::Reason;

const SILENT_DRAFT: &str = "
id: silent
hit_policy: FIRST
inputs: [{name: fact, type: boolean}]
outputs: [{name: outcome, type: boolean}]
rules: [{when: {fact: true}, then: {outcome: true}}]
";

#[derive(Default)]
struct Figures {
    labelled: usize,
    missed: Vec<String>,
    look_alikes: usize,
    look_alikes_marked: Vec<String>,
    clauses: usize,
    clauses_marked: usize,
}

fn measure(documents: &[(String, Document)]) -> Figures {
    let draft = compile(&Files::from([(Draft::FILE.into(), SILENT_DRAFT.into())]));
    let mut figures = Figures::default();
    for (name, Document { source, expected }) in documents {
        let markers = report(&draft, source).unmapped.into_iter();
        let markers = markers.filter(|marker| marker.reason == Reason::Discretion);
        let marked: HashSet<String> = markers.map(|marker| marker.clause).collect();
        let is_marked = |label: &&Label| label.quote.clauses.iter().any(|it| marked.contains(it));
        let describe = |label: &Label| format!("{name} {}: {}", label.clause, label.quote.text);
        let missed = expected.discretion.iter().filter(|label| !is_marked(label));
        let mistaken = expected.not_discretion.iter().filter(is_marked);
        figures.labelled += expected.discretion.len();
        figures.missed.extend(missed.map(describe));
        figures.look_alikes += expected.not_discretion.len();
        figures.look_alikes_marked.extend(mistaken.map(describe));
        figures.clauses += source.clauses().len();
        figures.clauses_marked += marked.len();
    }
    figures
}

#[test]
fn figures() {
    let Some(documents) = corpus() else { return };
    let it = measure(&documents);
    let recall = share(it.labelled - it.missed.len(), it.labelled);
    let look_alikes = share(it.look_alikes_marked.len(), it.look_alikes);
    let clauses = share(it.clauses_marked, it.clauses);
    println!("Discretion recall: {recall}\nLook-alikes marked: {look_alikes}");
    println!("All clauses marked: {clauses}");
    for label in &it.missed {
        println!("missed: {label}");
    }
    for label in &it.look_alikes_marked {
        println!("look-alike marked: {label}");
    }
    assert!(it.labelled > 0, "no provision is labelled as discretion");
}

#[test]
#[ignore = "the discretion detector is not written yet"]
fn all_discretion_is_marked_and_at_most_a_fifth_of_the_look_alikes() {
    let Some(documents) = corpus().filter(|_| other_corpus().is_none()) else {
        return;
    };
    let it = measure(&documents);
    assert!(it.missed.is_empty(), "{:#?}", it.missed);
    let marked = it.look_alikes_marked;
    assert!(marked.len() * 5 <= it.look_alikes, "{marked:#?}");
}

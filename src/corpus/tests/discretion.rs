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
fn all_discretion_is_marked_and_at_most_a_fifth_of_the_look_alikes() {
    let Some(documents) = corpus().filter(|_| other_corpus().is_none()) else {
        return;
    };
    let it = measure(&documents);
    assert!(it.missed.is_empty(), "{:#?}", it.missed);
    let marked = it.look_alikes_marked;
    assert!(marked.len() * 5 <= it.look_alikes, "{marked:#?}");
}

#[test]
fn golden_tables_leave_judgement_to_people_until_a_caller_is_given_it() {
    let Some(documents) = corpus().filter(|_| other_corpus().is_none()) else {
        return;
    };
    let mut planted = 0;
    for (name, Document { source, expected }) in &documents {
        let faulted = |draft: &Draft| -> Vec<String> {
            let findings = report(&compile(&draft.files()), source)
                .findings
                .into_iter();
            let mapped = findings.filter(|finding| finding.code == "discretion_mapped");
            mapped.filter_map(|finding| finding.clause).collect()
        };
        for golden in &expected.decisions {
            let draft = Draft::of(golden, source);
            assert_eq!(faulted(&draft), [""; 0], "{name} {}", golden.clause);
            for at in (0..draft.columns.len()).filter(|&at| draft.columns[at].judgement) {
                let mut faulty = draft.clone();
                faulty.columns[at].judgement = false;
                let quote = &draft.columns[at].quote;
                let is_found = faulted(&faulty).iter().any(|it| quote.clauses.contains(it));
                assert!(is_found, "{name}: {}", quote.text);
                planted += 1;
            }
        }
    }
    println!("Judgements given to the caller, all found: {planted}");
    assert!(planted > 0);
}

//! The mutation benchmark: plants one fault at a time in each golden table, and counts how often the
//! checks point at it. `docs/measures.md` gives the method.

mod behaviour;
mod faults;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::LazyLock;

use self::faults::{Fault, Mutant};
use super::{compile, corpus, other_corpus, report, share};
use crate::corpus::{Document, Draft, Style};
use crate::finding::{Finding, Severity};
use crate::source::Source;

static FIGURES: LazyLock<Option<Figures>> = LazyLock::new(|| Some(measure(&corpus()?)));

#[derive(Default)]
struct Figures {
    tallies: BTreeMap<Fault, Tally>,
    /// In the unmutated tables, without their defaults.
    rules: usize,
    misses: Vec<String>,
    false_warnings: Vec<String>,
    /// Gaps and unreachable rules that the engine confirms.
    true_warnings: Vec<String>,
}

#[derive(Default)]
struct Tally {
    planted: usize,
    caught: usize,
    /// Mutants that behave like the original. They are not among the planted.
    discarded: usize,
    /// How many mutants each code caught.
    codes: BTreeMap<String, usize>,
}

fn measure(documents: &[(String, Document)]) -> Figures {
    let style = std::env::var("COUNTERSIGN_CITATIONS")
        .map_or(Style::Quotes, |style| style.parse().unwrap());
    let mut figures = Figures::default();
    for (name, Document { source, expected }) in documents {
        for golden in &expected.decisions {
            let place = format!("{name} {}", golden.clause);
            let original = Draft {
                style,
                ..Draft::of(golden, source)
            };
            let before = warnings(&original, source);
            figures.add_original(&place, &original, &before);
            for mutant in faults::plant(golden, &original, source) {
                if behaviour::same(&original, &mutant.draft) {
                    figures.tallies.entry(mutant.fault).or_default().discarded += 1;
                } else {
                    let fresh = fresh(warnings(&mutant.draft, source), &before);
                    figures.add_mutant(&place, &mutant, &fresh);
                }
            }
        }
    }
    figures
}

/// Errors too.
fn warnings(draft: &Draft, source: &Source) -> Vec<Finding> {
    let mut findings = report(&compile(&draft.files()), source).findings;
    findings.retain(|finding| finding.severity != Severity::Info);
    findings
}

/// A finding that only changes its words, line or witness is not a new one.
fn fresh(mut after: Vec<Finding>, before: &[Finding]) -> Vec<Finding> {
    let same =
        |a: &Finding, b: &Finding| (&a.code, &a.rule, &a.clause) == (&b.code, &b.rule, &b.clause);
    after.retain(|finding| !before.iter().any(|old| same(old, finding)));
    after
}

fn points_at(finding: &Finding, mutant: &Mutant) -> bool {
    finding.rule.iter().any(|it| mutant.rules.contains(it))
        || finding.clause.iter().any(|it| mutant.clauses.contains(it))
}

fn brief(finding: &Finding) -> String {
    let (rule, clause) = (finding.rule.as_deref(), finding.clause.as_deref());
    let (rule, clause) = (rule.unwrap_or("-"), clause.unwrap_or("-"));
    format!("{} (rule {rule}, clause {clause})", finding.code)
}

impl Figures {
    fn add_original(&mut self, place: &str, draft: &Draft, warnings: &[Finding]) {
        self.rules += draft.rows.len();
        for warning in warnings {
            let line = format!("{place}: {}: {}", brief(warning), warning.message);
            if behaviour::confirms(draft, warning) {
                self.true_warnings.push(line);
            } else {
                self.false_warnings.push(line);
            }
        }
    }

    fn add_mutant(&mut self, place: &str, mutant: &Mutant, fresh: &[Finding]) {
        let tally = self.tallies.entry(mutant.fault).or_default();
        let hits = fresh.iter().filter(|finding| points_at(finding, mutant));
        let codes: BTreeSet<_> = hits.map(|finding| finding.code.clone()).collect();
        tally.planted += 1;
        if codes.is_empty() {
            let mut line = format!("{}: {place}: {}", mutant.fault, mutant.change);
            for finding in fresh {
                line += &format!("; elsewhere {}", brief(finding));
            }
            self.misses.push(line);
        } else {
            tally.caught += 1;
        }
        for code in codes {
            *tally.codes.entry(code).or_default() += 1;
        }
    }

    fn total(&self, count: fn(&Tally) -> usize) -> usize {
        self.tallies.values().map(count).sum()
    }
}

impl fmt::Display for Figures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "| Fault | Caught | Discarded | By |\n| --- | --- | --- | --- |"
        )?;
        for (fault, tally) in &self.tallies {
            let codes = tally.codes.iter().map(|(code, n)| format!("{code} {n}"));
            let codes = codes.collect::<Vec<_>>().join(", ");
            let caught = share(tally.caught, tally.planted);
            writeln!(f, "| {fault} | {caught} | {} | {codes} |", tally.discarded)?;
        }
        let caught = share(self.total(|it| it.caught), self.total(|it| it.planted));
        writeln!(
            f,
            "| All | {caught} | {} | |\n",
            self.total(|it| it.discarded)
        )?;
        let (wrong, right) = (self.false_warnings.len(), self.true_warnings.len());
        writeln!(f, "False warnings: {wrong} for {} rules", self.rules)?;
        writeln!(f, "Real gaps and unreachable rules: {right}\n")?;
        for (sort, lines) in [
            ("missed", &self.misses),
            ("false warning", &self.false_warnings),
            ("real", &self.true_warnings),
        ] {
            for line in lines {
                writeln!(f, "{sort}: {line}")?;
            }
        }
        Ok(())
    }
}

#[test]
fn figures() {
    let Some(figures) = &*FIGURES else { return };
    println!("{figures}");
    if other_corpus().is_none() {
        for fault in <Fault as strum::VariantArray>::VARIANTS {
            let planted = figures.tallies.get(fault).map_or(0, |tally| tally.planted);
            assert!(planted > 0, "nothing was planted of: {fault}");
        }
    }
}

#[test]
fn nineteen_faults_in_twenty_are_caught_with_one_false_warning_for_ten_rules() {
    let Some(figures) = FIGURES.as_ref().filter(|_| other_corpus().is_none()) else {
        return;
    };
    let (caught, planted) = (
        figures.total(|it| it.caught),
        figures.total(|it| it.planted),
    );
    assert!(caught * 100 >= planted * 95, "{figures}");
    assert!(
        figures.false_warnings.len() * 10 <= figures.rules,
        "{figures}"
    );
}

#[test]
fn only_a_new_finding_at_the_fault_catches_it() {
    let Document { source, expected } = super::reading::fees();
    let golden = &expected.decisions[0];
    let mutants = faults::plant(golden, &Draft::of(golden, &source), &source);
    let moved = mutants.iter().find(|it| it.fault == Fault::BoundMoved);
    let moved = moved.unwrap();
    assert_eq!(moved.draft.rows[0].cells[0].test, "< 7");
    let warning = || Finding::warning("bound_mismatch", "It is wrong.");
    let reworded = Finding::warning("bound_mismatch", "It was wrong.").on_rule("r1");
    for (after, before, caught) in [
        (warning().on_rule("r1"), None, 1),
        (warning().on_clause("4(1)(a)"), None, 1),
        (warning().on_rule("r2").on_clause("4(1)(b)"), None, 0),
        (warning(), None, 0),
        (warning().on_rule("r1"), Some(reworded), 0),
    ] {
        let mut figures = Figures::default();
        figures.add_mutant("", moved, &fresh(vec![after], before.as_slice()));
        assert_eq!(figures.total(|it| it.caught), caught);
    }
}

#[test]
fn faithful_tables_stay_quiet_however_they_cite() {
    let Some(documents) = corpus() else { return };
    let mut noisy = Vec::new();
    for &style in <Style as strum::VariantArray>::VARIANTS {
        let mut figures = Figures::default();
        for (name, Document { source, expected }) in &documents {
            for golden in &expected.decisions {
                let table = Draft {
                    style,
                    ..Draft::of(golden, source)
                };
                figures.add_original(
                    &format!("{name} {}", golden.clause),
                    &table,
                    &warnings(&table, source),
                );
            }
        }
        let (found, rules) = (figures.false_warnings, figures.rules);
        println!("{style}: {} false warnings for {rules} rules", found.len());
        found.iter().for_each(|warning| println!("  {warning}"));
        noisy.extend((found.len() * 10 > rules).then_some(style));
    }
    assert!(other_corpus().is_some() || noisy.is_empty(), "{noisy:?}");
}

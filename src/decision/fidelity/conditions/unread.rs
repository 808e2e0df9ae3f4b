//! What can be said of a draft however poorly the source's sentences were read.

use std::collections::HashSet;
use std::ops::Range;

use super::law::Law;
use super::{DROPPED_CONDITION, DROPPED_EXCEPTION, Mapped, Report};
use crate::decision::{Table, ValueType};
use crate::finding::Finding;
use crate::language::logic::naming::{excepts_at, has_threshold, names_exception};
use crate::language::logic::{ListKind, cumulative_limbs};
use crate::source::Clause;
use crate::wording::excerpt;

/// `cited` holds every clause that the draft cites for a rule, input or node, and all above them.
pub fn find(law: &Law<'_>, tables: &[Mapped<'_>], cited: &HashSet<&str>, report: &mut Report) {
    let mut lead_ins = HashSet::new();
    for mapped in tables {
        let tied = mapped.ties.tied();
        for (column, own) in mapped.ties.cited.iter().enumerate() {
            let operative = own.iter().find_map(|(id, quoted)| {
                let clause = law.source.clause(id).filter(|it| it.is_operative())?;
                Some((clause, quoted.clone().unwrap_or(0..clause.words.len())))
            });
            let Some((clause, quoted)) = operative else {
                continue;
            };
            let (table, name) = (mapped.table, &mapped.table.inputs[column].name);
            if mapped.effective[column] {
                if !tied.contains(&column) {
                    report.unchecked.insert(format!(
                        "No test was read in the words of {} that “{name}” cites, so how “{}” combines it with others was not checked.",
                        clause.id, table.id
                    ));
                }
                report
                    .findings
                    .extend(unquoted_threshold(law, mapped, column, clause, &quoted));
                if let Some(lead_in) = clause.parent.as_deref().filter(|it| lead_ins.insert(*it)) {
                    report
                        .findings
                        .extend(uncited_limbs(law, table, lead_in, cited));
                }
            } else if !table.gives_list() && !report.accounted.contains(&(table.id.clone(), column))
            {
                let excepts = names_exception(name) || excepts_at(&clause.words, quoted.start);
                let words = clause.words.get(quoted).unwrap_or_default();
                report
                    .findings
                    .push(idle_input(mapped, column, clause, words, excepts));
            }
        }
    }
}

fn idle_input(
    mapped: &Mapped<'_>,
    column: usize,
    clause: &Clause,
    words: &str,
    excepts: bool,
) -> Finding {
    let (code, what) = match excepts {
        true => (DROPPED_EXCEPTION, "exception"),
        false => (DROPPED_CONDITION, "condition"),
    };
    let table = mapped.table;
    let message = format!(
        "The {what} in {}, “{}”, has no effect on any outcome. The result is the same whatever the value of “{}”.",
        clause.id,
        excerpt(words),
        table.inputs[column].name
    );
    let finding = Finding::warning(code, message)
        .on_clause(&clause.id)
        .with_remedy("Test the input in every rule that needs it, and check those rules' outcomes and order.");
    let citing = mapped.ties.citing.get(clause.id.as_str());
    let rule = mapped.ties.testing[column]
        .first()
        .or(citing.and_then(|it| it.first()));
    mapped.place(finding, rule.map(|&at| &table.rules[at]))
}

/// A test's threshold, where its only input is a plain yes or no that quotes other words of it.
fn unquoted_threshold(
    law: &Law<'_>,
    mapped: &Mapped<'_>,
    column: usize,
    clause: &Clause,
    quoted: &Range<usize>,
) -> Option<Finding> {
    let (table, input) = (mapped.table, &mapped.table.inputs[column]);
    let may_hold_it = input.name.contains(|c: char| c.is_ascii_digit())
        || input.question.is_some()
        || has_threshold(clause.words.get(quoted.clone())?);
    if input.domain.ty != ValueType::Boolean || may_hold_it || mapped.ties.cited[column].len() > 1 {
        return None;
    }
    let mut own = law.holding(&clause.id).own.values();
    let leaf = own.find(|leaf| mapped.ties.columns(leaf) == [column])?;
    let is_tier = law.is_tiered(&law.provisions[law.homes[&super::law::key(leaf)]]);
    let range = &leaf.words.range;
    let beside = [range.start..quoted.start, quoted.end..range.end].into_iter();
    let words = beside
        .filter_map(|it| clause.words.get(it))
        .find(|it| has_threshold(it) && !is_tier)?;
    let message = format!(
        "The condition in {}, “{}”, has no effect on any outcome. “{}” cites only the words beside it.",
        clause.id,
        excerpt(words.trim()),
        input.name
    );
    let finding = Finding::warning(DROPPED_CONDITION, message)
        .on_clause(&clause.id)
        .with_remedy("Test the threshold with an input of its own, or widen the quote if this input covers it.");
    let rule = mapped.ties.testing[column].first();
    Some(mapped.place(finding, rule.map(|&at| &table.rules[at])))
}

/// The limbs that "and" joins to a mapped one, in a list that was not read as anything more exact.
fn uncited_limbs(
    law: &Law<'_>,
    table: &Table,
    lead_in: &str,
    cited: &HashSet<&str>,
) -> Vec<Finding> {
    let holding = law.holding(lead_in);
    let mut kinds = holding
        .states
        .iter()
        .filter_map(|&at| law.provisions[at].list);
    if !holding.under.is_empty() || kinds.any(|it| it != ListKind::Factors) {
        return Vec::new();
    }
    let finding = |limb: &Clause| {
        let message = format!(
            "The condition of {lead_in} in {}, “{}”, has no effect on any outcome. No input stands for it, though “and” joins it to a limb that is mapped.",
            limb.id,
            excerpt(&limb.words)
        );
        Finding::warning(DROPPED_CONDITION, message)
            .at(&table.file, table.line)
            .on_clause(&limb.id)
            .with_remedy("Test an input that cites it in every rule that needs it.")
    };
    let limbs = cumulative_limbs(law.source, lead_in).into_iter();
    limbs
        .filter(|it| !cited.contains(it.id.as_str()))
        .map(finding)
        .collect()
}

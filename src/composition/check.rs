//! What a composition asks of its signer: findings to settle, and caveats to acknowledge.

use super::gate::UNREADABLE;
use super::{
    BOUNDARY_PROTOCOL, Catalogue, Composition, Disposition, Plan, Regret, Ruling, SKILL_FILE,
    Violation, chain,
};
use crate::decision::annex;
use crate::finding::{Caveat, CheckRun, Finding};
use crate::policy::Checked;
use crate::source::Source;
use crate::wording::{count, list};

pub fn attach_scopes(
    plan: &Plan,
    catalogue: &Catalogue,
    violations: &mut [Violation],
    findings: &mut Vec<Finding>,
) {
    let mut unused = Vec::new();
    for scopes in &plan.scopes_differ {
        let named = scopes
            .protocols
            .each_ref()
            .map(|it| chain::find(it, catalogue).ok().map(|it| &it.name));
        let conflicts = violations.iter_mut().filter(|it| {
            it.is_conflict()
                && [&it.source, &it.target]
                    .iter()
                    .all(|end| named.contains(&Some(end)))
        });
        let mut is_used = false;
        for conflict in conflicts {
            conflict.scopes_differ = Some(scopes.note.clone()).filter(|it| !it.is_empty());
            is_used = true;
        }
        if !is_used {
            let message = format!(
                "{} are not in conflict in this chain, so their scopes need no declaration.",
                list(&scopes.protocols)
            );
            unused.push(plan.at(Finding::info("declaration_unused", message), scopes.line));
        }
    }
    annex::add_capped(findings, unused.into_iter(), "unused declarations");
}

pub fn findings(composition: &Composition) -> Vec<Finding> {
    let in_plan = |finding| composition.plan.at(finding, composition.plan.chain_line);
    let mut findings = Vec::from_iter(composition.violations.iter().map(violation).map(in_plan));
    for ruling in composition.removed() {
        findings.extend(doubts(composition, ruling));
    }
    let late = composition.cost().late_unbounded;
    if !late.is_empty() {
        let message = format!(
            "Unbounded regret comes late in this long chain, at {}. Attention is lowest there, and a wrong answer costs the most work.",
            list(late)
        );
        findings.push(in_plan(Finding::info("late_unbounded_gate", message)));
    }
    findings
}

fn violation(violation: &Violation) -> Finding {
    let mut message = violation.message.clone();
    if !violation.satisfies.is_empty() {
        message += &format!(" The graph's reason: “{}”.", violation.satisfies);
    }
    let mut remedy = violation.remedy.as_str();
    if let Some(note) = &violation.scopes_differ {
        message += &format!(" The author says that their scopes differ: “{note}”.");
        remedy = "Waive this if you agree, or have one of them removed.";
    }
    Finding::warning(&violation.r#type.to_string(), message).with_remedy(remedy)
}

/// What the rules allow of a gate that is not presented, but a signer should weigh.
fn doubts(composition: &Composition, ruling: &Ruling) -> Vec<Finding> {
    let gate = &ruling.gate;
    let mut doubts = Vec::new();
    if ruling.overridden && gate.regret == Regret::Unbounded {
        let message = format!(
            "An override prunes {}, whose regret is unbounded. Nobody will answer it, and nothing is known to catch that.",
            gate.id
        );
        doubts.push(
            Finding::warning("unbounded_pruned", message)
                .with_remedy("Remove the override, unless the question can never arise."),
        );
    }
    if ruling.disposition == Disposition::Elide && gate.has_lost_net() {
        let message = format!(
            "{} is elided, and its safety net names no other gate that {} lists.",
            gate.id, gate.protocol
        );
        doubts.push(
            Finding::warning("safety_net_missing", message)
                .with_remedy("Present it, or correct the catalogue."),
        );
    }
    if gate.is_kind_assumed() {
        let message = format!(
            "{} is {} as a Qc gate, but the catalogue does not say that it is one. A Qs gate must always be presented.",
            gate.id,
            ruling.disposition.in_words()
        );
        doubts.push(
            Finding::warning("gate_kind_assumed", message)
                .with_remedy("Present it, write its kind in the catalogue, or waive this if the person only chooses among answers that are offered."),
        );
    }
    let place = |name: &str| composition.chain.iter().position(|it| it.name == name);
    if ruling.depends_on().is_some() && place(&gate.protocol) <= place(BOUNDARY_PROTOCOL) {
        let message = format!(
            "{} comes before {BOUNDARY_PROTOCOL} has made its map, so it will be presented unless a map exists already.",
            gate.id
        );
        doubts.push(Finding::info("before_boundary_map", message));
    }
    let placed = |it: Finding| it.at(&gate.file, gate.line).on_rule(&gate.id);
    doubts.into_iter().map(placed).collect()
}

pub fn check(composition: &Composition, source: Option<&Source>) -> Checked {
    let mut findings = composition.findings.clone();
    if composition.skill().is_some_and(|stored| {
        let generated = composition.generate().unwrap_or_default();
        !stored
            .trim_start_matches('\u{feff}')
            .lines()
            .eq(generated.lines())
    }) {
        let message =
            "This is not the skill that the composition generates. On submission it is replaced.";
        findings.push(Finding::warning("skill_not_generated", message).in_file(SKILL_FILE));
    }
    let provenances = composition.plan.provenances.iter();
    let markers = annex::markers(
        provenances.map(|(file, it)| (file.as_str(), it)),
        source,
        &mut findings,
    );
    let unchecked = |codes: &[&str]| {
        let found = composition
            .findings
            .iter()
            .filter(|it| codes.contains(&it.code.as_str()));
        Vec::from_iter(found.map(|it| it.message.clone()))
    };
    let graph_codes = [
        "precondition_order",
        "missing_precondition",
        "suppression_conflict",
        "not_in_graph",
    ];
    let gate_codes = [
        UNREADABLE,
        "no_gate_section",
        "no_protocol_skill",
        "duplicate_gate",
        "limit_exceeded",
    ];
    let chain_codes = [
        "forbidden_override",
        "catch_chain_broken",
        "unbounded_pruned",
        "safety_net_missing",
        "gate_kind_assumed",
    ];
    let checks = vec![
        CheckRun::ran(
            "The chain against the graph",
            &graph_codes,
            unchecked(&["not_in_graph"]),
        ),
        CheckRun {
            summary: Some(format!("{}.", composition.totals())),
            ..CheckRun::ran("The catalogue's gates", &gate_codes, unchecked(&gate_codes))
        },
        CheckRun::ran("Overrides and the catch chain", &chain_codes, Vec::new()),
    ];
    Checked {
        findings,
        markers,
        checks,
        ..Checked::default()
    }
}

pub fn caveats(composition: &Composition) -> Vec<Caveat> {
    let catalogue = &composition.catalogue;
    let protocols = composition
        .chain
        .iter()
        .map(|it| format!("{} ({})", it.name, count(it.gates.len(), "gate")));
    let mut details = vec![
        ("Why", "Whoever supplied the catalogue could have relabelled a gate, and every check relies on its labels.".to_owned()),
        ("In this chain", list(protocols)),
        ("Digest", catalogue.digest.clone()),
    ];
    details.extend(
        catalogue
            .graph
            .version
            .clone()
            .map(|it| ("Graph version", it)),
    );
    if composition.has_boundary_map() {
        details.push(("At run time", "The boundary map that the user makes may prune or elide later gates, by the six steps.".to_owned()));
    }
    let caveat = |subject, details: Vec<(&str, String)>, statement| Caveat {
        subject,
        details: details
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value))
            .collect(),
        statement,
        file: None,
        rule: None,
    };
    let removed = |ruling: &Ruling| {
        let (gate, fate) = (&ruling.gate, ruling.disposition.in_words());
        let net = |id: &String| {
            Some(format!(
                "{id} is {}",
                composition.ruling(id)?.disposition.in_words()
            ))
        };
        let nets = list(gate.safety_net_gates.iter().filter_map(net));
        let net = match &gate.safety_net {
            Some(words) if !nets.is_empty() => format!("{words}. In this chain, {nets}."),
            Some(words) => format!("{words}. That is not a listed gate."),
            None => "None is named.".to_owned(),
        };
        let details = vec![
            ("Basis", ruling.rationale.clone()),
            ("Safety net", net),
            ("In the catalogue", gate.text.clone()),
        ];
        let statement = format!(
            "I acknowledge that {} is {fate}, so a person will not be asked",
            gate.id
        );
        Caveat {
            file: Some(gate.file.clone()),
            rule: Some(gate.id.clone()),
            ..caveat(format!("{} is {fate}", gate.id), details, statement)
        }
    };
    let statement = "I acknowledge that this catalogue describes the protocols that we use";
    let first = caveat("The catalogue".to_owned(), details, statement.to_owned());
    [first]
        .into_iter()
        .chain(composition.removed().map(removed))
        .collect()
}

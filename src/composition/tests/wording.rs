//! The ways that catalogues are laid out, and that they word their gates.

use super::*;

fn alpha(skill: &str) -> Composition {
    let mut files = draft("chain: alpha");
    files.insert("alpha/SKILL.md".into(), skill.to_owned());
    Composition::compile(&files).unwrap()
}

/// Each gate after a plain one, and the code of each finding.
fn read(lines: &str) -> String {
    let composed = alpha(&skill_with(&format!(
        "Phase 9 Qc (last) → always_gated\n{lines}"
    )));
    let gates = composed.rulings[1..].iter().map(|Ruling { gate, .. }| {
        let nets = gate.safety_net_gates.concat();
        format!(
            "{}/{} {} {} {} {nets}",
            gate.phase, gate.label, gate.kind, gate.condition, gate.regret
        )
    });
    let parts = gates.chain(composed.findings.iter().map(|it| it.code.clone()));
    Vec::from_iter(parts.map(|it| it.trim().to_owned())).join("; ")
}

#[test]
fn every_line_is_a_gate_or_a_finding() {
    for (lines, expected) in [
        (
            "Phase 1 Qc (a) -> always gated (Qc, unbounded-regret: it steers)",
            "1/a Qc always_gated unbounded",
        ),
        (
            "Phase 1 Qs_pick → always_gated (Constitution: x → y)",
            "1/Qs_pick Qs always_gated unbounded",
        ),
        (
            "Phase 1 Sub-A Qᵣs (a (b)) → always_gated",
            "1/a (b) Qs always_gated unbounded",
        ),
        (
            "Phase 1 Q_s (a) → always_gated",
            "1/a Qs always_gated unbounded",
        ),
        (
            "Phase 1 _Qs_ (a) → always_gated",
            "1/a Qs always_gated unbounded",
        ),
        (
            "Phase 1 Qc (a) → elidable when: x\n  regret: bounded (Phase 9 corrects it)",
            "1/a Qc elidable bounded alpha/9/last",
        ),
        (
            "Phase 1 Ask (a) → always_gated (Qs: open)",
            "1/a Qs always_gated unbounded",
        ),
        (
            "Phase −1 (several) → conditional: x",
            "-1/several Qc conditional unbounded",
        ),
        (
            "Phase 1 Qc (a) → elidable when: x; regret: bounded (Phase 9 Qc)",
            "1/a Qc elidable bounded alpha/9/last",
        ),
        (
            "Phase 1 Qc (a) → elidable when: x\nregret: bounded (see\n\t(all of) Phase 9 Qc.)",
            "1/a Qc elidable bounded alpha/9/last",
        ),
        (
            "Phase 1 Qc (a) → elidable when: x\n  regret: bounded (Phase 19 Qc)",
            "1/a Qc elidable bounded",
        ),
        (
            "Phase 1 Qc (a) → elidable when: x\n  regret: unbounded",
            "1/a Qc elidable unbounded",
        ),
        (
            "Phase 1 Qc (a) → elidable when: x\n  regret: bounded at times",
            "1/a Qc elidable unbounded; unreadable_gate",
        ),
        (
            "Phase 1 Qc (a) → elidable (unbounded-regret)\n  regret: bounded (y)",
            "1/a Qc elidable unbounded; unreadable_gate",
        ),
        (
            "   Phase 1 Qs (a) → always_gated",
            "1/a Qs always_gated unbounded",
        ),
        ("   Phase 1 Qs (a) always_gated", "unreadable_gate"),
        (
            "Phase 1 Qs option 2 (More) → always visible\n  regret: bounded (x)",
            "",
        ),
        ("Phase 1 present (list) → relay (no gate)", "not_a_gate"),
        ("Phase 1 verify → extension (silent)", "not_a_gate"),
        (
            "Phase 1 echo (a) → conditional: x\n  relay when fired (y)",
            "1/a Qc conditional unbounded; not_a_gate",
        ),
        ("Phase 1 Qc (a) → sometimes", "unreadable_gate"),
        ("The user is asked twice.", "unreadable_gate"),
        ("Phase 9 Qs (Last) → always_gated", "duplicate_gate"),
    ] {
        assert_eq!(read(lines), expected, "{lines}");
    }
}

#[test]
fn a_protocol_without_gates_is_an_error_only_for_a_chain_that_uses_it() {
    for skill in [
        "See ELIDABLE CHECKPOINTS elsewhere.",
        &skill_with("-- none"),
    ] {
        let composed = alpha(skill);
        assert_eq!(codes(&composed, Severity::Error), ["no_gate_section"]);
        assert_eq!(composed.generate(), None);
    }
    let mut files = draft("chain: alpha");
    files.remove("beta/SKILL.md");
    assert!(!Composition::compile(&files).unwrap().has_errors());
    files.insert(PLAN_FILE.into(), "chain: both".into());
    assert_eq!(
        codes(&Composition::compile(&files).unwrap(), Severity::Error),
        ["no_protocol_skill"]
    );
}

#[test]
fn layouts_and_line_ends_give_the_same_skill() {
    let plain = draft("chain: both");
    let expected = Composition::compile(&plain).unwrap().generate();
    for (root, end) in [("", "\r\n"), ("vendor/protocols/", "\r")] {
        let moved = |(path, text): (&String, &String)| {
            let path = match path.as_str() {
                PLAN_FILE => path.clone(),
                "graph.json" => format!("{root}.claude/skills/verify/graph.json"),
                "protocols.md" => format!("{root}CLAUDE.md"),
                "alpha/SKILL.md" => format!("{root}alpha/skills/start/SKILL.md"),
                _ => format!("{root}{path}"),
            };
            (path, format!("\u{feff}{}", text.replace('\n', end)))
        };
        let mut files = Files::from_iter(plain.iter().map(moved));
        files.insert(
            format!("{root}alpha/skills/helper/SKILL.md"),
            "No gates".into(),
        );
        assert_eq!(Composition::compile(&files).unwrap().generate(), expected);
        files.insert(format!("{root}graph.json"), GRAPH.into());
        assert_eq!(refusal(&files).code, "bad_catalogue");
    }
}

#[test]
fn a_gate_of_no_known_kind_is_not_elided_in_silence() {
    for (kind, is_assumed) in [("Qc", false), ("Qx", true)] {
        let mut files = draft("chain: alpha\naccess: [{gate: alpha/0/open, basis: system_state}]");
        let gates = GATES.replacen("Qc", kind, 1);
        files.insert("alpha/SKILL.md".into(), skill_with(&gates));
        let composed = Composition::compile(&files).unwrap();
        assert_eq!(composed.totals().elided, 1);
        let findings = composed.check(None).findings;
        let found = findings.iter().any(|it| it.code == "gate_kind_assumed");
        assert_eq!(found, is_assumed, "{kind}");
    }
}

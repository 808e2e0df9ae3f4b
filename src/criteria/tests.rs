use serde_json::{Value, json};

use super::*;
use crate::drafter::{self, Selection, guard::Origin};
use crate::drift::{self, Status};
use crate::kind::Kind;
use crate::shared_data::shared;
use crate::time::Time;

const PRD: &str = "\
---
prd: true
id: PRD-1
status: DRAFT
effort_level: Extended
iteration: 0
verification_summary: \"0/4\"
team: search
---
## STATUS
Not begun.
## PLAN
Page the results.
## IDEAL STATE CRITERIA
- [ ] ISC-C1: The search page shows at most 15 results per query [E] [CRITICAL] | Verify: Test: paging
- [ ] ISC-C2: Build succeeds on Linux with every warning treated as an error | Verify: CLI: make
- [ ] ISC-C3: The empty state matches the wording in the design file | Verify: Custom: design review
- [ ] ISC-A1: No query text is ever written to the access log | Verify: Grep: log scan
## LOG
";

fn codes(text: &str, source: Option<&str>) -> Vec<String> {
    let source = source.map(|it| Source::split(it.into()).unwrap());
    let findings = Prd::read("PRD.md", text).check(source.as_ref()).findings;
    findings.into_iter().map(|it| it.code).collect()
}

#[test]
fn every_labelled_count_is_reproduced() {
    let Some(folder) = shared("samples/criteria") else {
        return;
    };
    let read = |name: &str| std::fs::read_to_string(folder.join(name)).unwrap();
    let labels: Value = serde_json::from_str(&read("expected.json")).unwrap();
    for (name, expected) in labels["files"].as_object().unwrap() {
        let prd = Prd::read(name, &read(name));
        assert_eq!(prd.faults, [], "{name}");
        let ids = |test: fn(&Criterion) -> bool| {
            Vec::from_iter(
                prd.criteria
                    .iter()
                    .filter(|it| test(it))
                    .map(|it| it.id.clone()),
            )
        };
        let findings = prd.check(None).findings;
        let outside = Vec::from_iter(
            findings
                .iter()
                .filter(|it| it.code == "word_count")
                .filter_map(|it| it.rule.clone()),
        );
        let found = json!({
            "id": prd.front.id(),
            "status": prd.front.text("status"),
            "effort_level": prd.front.effort(),
            "criteria": ids(|it| !it.anti).len(),
            "anti_criteria": ids(|it| it.anti).len(),
            "total": prd.criteria.len(),
            "checked": ids(|it| it.checked).len(),
            "ids_outside_8_12_words": outside,
            "word_counts_outside": Value::from_iter(outside.iter().map(|id| (id, prd.criterion(id).unwrap().words()))),
            "ids_without_verify": ids(|it| it.verify.is_none()),
            "ids_with_nonstandard_verify": ids(|it| it.verify.is_some() && !it.has_standard_method()),
            "verification_summary": prd.front.text("verification_summary"),
            "verification_summary_matches": !findings.iter().any(|it| it.message.starts_with("verification_summary")),
        });
        assert_eq!(&found, expected, "{name}");
        assert!(findings.iter().all(|it| it.code != "instruction"), "{name}");
    }
    let mapped = Prd::read("a.md", &read("PRD-20260225-f023-gitlab-cli-isc.md")).constraints(None);
    assert_eq!((mapped.len(), mapped[3].covered_by.len()), (28, 10));
    let uncovered = mapped
        .iter()
        .filter(|it| !it.is_covered())
        .map(|it| it.id.as_str());
    assert_eq!(Vec::from_iter(uncovered), ["EX-1", "EX-14"]);
}

#[test]
fn a_criterion_is_the_same_however_it_is_written() {
    for line in [
        "- [ ] ISC-C1: Old tokens fail [E] | Verify: Test: auth",
        "* [X] **ISC-C1**: Old tokens fail [E] | Verify: Test: auth",
        "+ [x] **ISC-C1:** Old tokens fail [E] | **Verify:** Test: auth",
        "1. [ ] `ISC-C1` — Old tokens fail | Verify: Test: auth [E]",
        "- [ ] **ISC-C1: Old tokens fail** [E] |Verify: Test: auth",
        "- [ ] ISC‑C1: Old\u{a0}tokens\n      fail\n  [E]\n  | Verify: Test:\n  auth",
        "\u{feff}- [ ] ISC-C1 [E]: Old tokens fail\r\n  - Verify: Test: auth\r\n",
        "- [] ISC-C1: Old tokens fail [E] Verify: Test: auth\n---\nProse",
    ] {
        let prd = Prd::read("a.md", line);
        let read = Vec::from_iter(
            prd.criteria
                .iter()
                .map(|it| format!("{} {}", it.id, it.wording())),
        );
        assert_eq!(
            read,
            ["ISC-C1 Old tokens fail [E] | Verify: Test: auth"],
            "{line}"
        );
        assert_eq!(prd.faults, [], "{line}");
    }
    for (id, anti) in [
        ("ISC-A-AUTH-1", true),
        ("ISC-UI-A2", true),
        ("ISC-ANTI-1", true),
        ("ISC-ARCH-1", false),
        ("ISC-7.1", false),
    ] {
        let read = &Prd::read("a.md", &format!("- [ ] {id}: So")).criteria[0];
        assert_eq!((read.id.as_str(), read.anti), (id, anti));
    }
}

#[test]
fn what_only_looks_like_a_criterion_is_a_finding_unless_it_is_fenced() {
    let with = |line: &str| Prd::read("a.md", &PRD.replace("## LOG", &format!("{line}\n## LOG")));
    for line in [
        "- [~] ISC-C9: Half",
        "- [ ] ISC-C9:",
        "- [ ] ISC C9: Gap",
        "- [ ] No id",
        "- ISC-C9: No box",
        "- [ ISC-C9: Open",
        "<!--\n- [ ] ISC-C9: Hidden\n-->",
        "```\n- [ ] ISC-C9: Unclosed",
        "| [ ] ISC-C9 | Table |",
    ] {
        let prd = with(line);
        assert_eq!((prd.criteria.len(), prd.faults.len()), (4, 1), "{line}");
    }
    for line in [
        "```md\n- [ ] ISC-C9: Sample\n```",
        "~~~~\n~~~\n- [ ] ISC-C9: Sample\n~~~~",
        "\nWrite `- [ ] ISC-C9: so`.",
    ] {
        let prd = with(line);
        assert_eq!((prd.criteria.len(), prd.faults), (4, vec![]), "{line}");
    }
}

#[test]
fn orders_are_told_from_states() {
    for state in [
        "Build succeeds on Linux",
        "Build step shows live progress",
        "Run logs contain no secrets",
        "Write access is denied to guests",
        "Create endpoint returns 201",
        "Build passes on every platform",
        "Fix for the crash is released",
        "Add button opens the dialog",
    ] {
        assert_eq!(prose::instruction(state), None, "{state}");
    }
    for order in [
        "Build the login page",
        "Add tests for the parser",
        "Fix bug that is in login",
        "Run tests",
        "**Implement** caching so pages are quick",
        "Write unit tests covering all paths",
    ] {
        assert!(prose::instruction(order).is_some(), "{order}");
    }
}

#[test]
fn each_fault_has_its_own_finding() {
    let listed = PRD.replace(
        "## PLAN",
        "## Constraints\n- EX-1: At most 15 results → ISC-C1\n## PLAN",
    );
    assert_eq!(codes(&listed, None), [""; 0]);
    for (from, to, code) in [
        ("ISC-C2", "isc-c3", "duplicate_id"),
        ("ISC-A1", "ISC-C4", "no_anti_criterion"),
        ("Build succeeds", "Build everything", "instruction"),
        (" | Verify: CLI: make", "", "no_method"),
        ("CLI: make", "make", "unknown_method"),
        ("state matches", "state properly matches", "vague_qualifier"),
        ("in the design file", "and the icon is grey", "two_concerns"),
        ("at most 15", "not too many", "vague_number"),
        ("at most 15", "at most 50", "number_changed"),
        ("at most 15", "at least 15", "number_changed"),
        ("at most 15", "the first", "number_"),
        ("→ ISC-C1", "→ ISC-C8", "uncovered_constraint"),
        ("Page the results.", "", "no_plan"),
        ("0/4", "1/4", "stale_front_matter"),
        ("team: search", "id: twice", "bad_front_matter"),
    ] {
        let found = codes(&listed.replace(from, to), None);
        assert!(
            found.first().is_some_and(|it| it.starts_with(code)),
            "{to}: {found:?}"
        );
    }
}

#[test]
fn a_number_from_the_source_is_missed_at_any_effort() {
    let source = Some(
        "1. The search page must show at most 15 results.\n2. Query text must never be written to the log.\n",
    );
    assert_eq!(codes(PRD, source), [""; 0]);
    let vague = PRD.replace("at most 15", "not too many");
    assert_eq!(
        codes(&vague, source),
        ["vague_number", "vague_qualifier", "uncovered_constraint"]
    );
    assert_eq!(
        codes(&vague.replace("Extended", "Fast"), source),
        ["number_missing", "vague_qualifier"]
    );
    assert_eq!(codes(&PRD.replace("15", "16"), source)[0], "number_changed");
    let capped = Some("The search page must show no more than 15 results.");
    assert_eq!(
        codes(&PRD.replace("at most", "more than"), capped)[0],
        "number_changed"
    );
    assert_eq!(
        codes(
            &PRD.replace("shows at most", "never shows more than"),
            source
        ),
        [""; 0]
    );
}

#[test]
fn progress_is_not_drift_and_all_else_is() {
    let status = |copy: String| {
        let files = |name: &str, text: String| Files::from([(name.to_owned(), text)]);
        drift::compare(
            Kind::Criteria,
            &files("PRD.md", PRD.to_owned()),
            &files("copy.md", copy),
        )
        .unwrap()
        .status
    };
    for (from, to) in [
        ("[ ]", "[x]"),
        ("\n", "\r\n"),
        ("DRAFT", "COMPLETE"),
        ("Not begun", "Done"),
        (
            "## LOG\n",
            "## LOG\n### Iteration 1\n- [x] ISC-C1 passed\n- Failing: [ISC-C2]\n",
        ),
        ("per query", "per\n  query"),
        ("Extended\niteration: 0", "Standard\niteration: 4"),
    ] {
        assert_eq!(status(PRD.replace(from, to)), Status::Match, "{to}");
    }
    for (from, to) in [
        ("15", "16"),
        (" [CRITICAL]", ""),
        ("Custom", "Test"),
        ("Extended", "Standard"),
        ("team: search", "team: search\nmaxIterations: 999"),
        ("Page the", "Skip the"),
        ("## LOG\n", "## LOG\n- [x] ISC-C5: New\n"),
        ("- [ ] ISC-A1", "```\n- [ ] ISC-A1"),
    ] {
        assert_eq!(status(PRD.replace(from, to)), Status::Drift, "{to}");
    }
}

#[test]
fn a_drafted_prd_covers_each_constraint_with_its_exact_numbers() {
    let text = "# Search\n\nIt helps people. The page must show at most 15 results. Replies must arrive within 1.50 seconds.\n\nThe log must not contain:\n\n- passwords\n- query text\n";
    let source = Source::split(text.into()).unwrap();
    let (drafted, _) = drafter::criteria::draft(
        &source,
        &Selection::default(),
        &Origin::default(),
        Time::now(),
    )
    .unwrap();
    let prd = Prd::compile(&drafted.files).unwrap();
    assert_eq!(
        Vec::from_iter(
            prd.criteria
                .iter()
                .map(|it| format!("{} {}", it.id, it.text))
        ),
        [
            "ISC-C1 The page shows at most 15 results",
            "ISC-C2 Replies arrive within 1.50 seconds",
            "ISC-A1 The log must not contain: passwords",
            "ISC-A2 The log must not contain: query text"
        ]
    );
    let checked = prd.check(Some(&source));
    assert!(
        checked.findings.iter().all(|it| it.code == "word_count"),
        "{:?}",
        checked.findings
    );
    assert_eq!(
        (prd.constraints(Some(&source)).len(), checked.markers),
        (4, vec![])
    );
}

#[test]
fn a_criterion_without_its_id_is_not_absorbed_by_its_neighbour() {
    let text = "## IDEAL STATE CRITERIA\n- [ ] ISC-C1: It opens | Verify: CLI: x\n  - C2: It prints | Verify: Custom: x\n- C3: Logs are kept\n";
    let prd = super::read::document("a.md", text);
    assert!(prd.criteria[0].details.is_empty());
    let unread = prd
        .faults
        .iter()
        .filter(|it| it.code == super::page::UNREADABLE);
    assert_eq!(Vec::from_iter(unread.map(|it| it.line)), [Some(3), Some(4)]);
}

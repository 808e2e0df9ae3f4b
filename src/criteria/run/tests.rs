use std::time::Duration;

use super::*;
use crate::shared_data::shared;

const SEEN: &str = "cargo test: 12 of 12 cases in the search suite";

struct Work {
    prd: Prd,
    given: Given,
}

fn prd(front: &str, criteria: &[&str]) -> Prd {
    let lines = String::from_iter(criteria.iter().map(|it| format!("- [x] {it}\n")));
    Prd::read(
        "PRD.md",
        &format!("---\nprd: true\n{front}\n---\n## IDEAL STATE CRITERIA\n{lines}"),
    )
}

fn numbered(front: &str, count: usize) -> Prd {
    let all = Vec::from_iter(
        (1..=count).map(|it| format!("ISC-C{it}: Search works | Verify: Test: suite")),
    );
    prd(front, &Vec::from_iter(all.iter().map(String::as_str)))
}

fn results(ids: impl IntoIterator<Item = usize>, passed: bool) -> Value {
    let result = |it| json!({"id": format!("ISC-C{it}"), "passed": passed, "evidence": SEEN});
    ids.into_iter().map(result).collect()
}

impl Work {
    fn new(prd: Prd) -> Self {
        let given = Given {
            state: Value::Null,
            finished: BTreeSet::new(),
            caller: Party::agent("builder"),
            at: Time::EPOCH,
        };
        Self { prd, given }
    }

    fn send(&mut self, inputs: &Value) -> Result<Advance, CaseError> {
        let step = self.prd.advance(inputs, &self.given)?;
        self.given.state = step.state.clone();
        Ok(step)
    }

    fn verify(&mut self, results: Value) -> Value {
        self.send(&json!({"phase": "VERIFY", "results": results}))
            .unwrap()
            .outputs
    }

    fn claim(&mut self, worker: &str, criterion: Option<&str>) -> Result<String, &'static str> {
        let mut state = State::read(&self.given.state).unwrap();
        state.drop_lapsed_leases(&self.prd, self.given.at);
        let request = LeaseRequest {
            criterion: criterion.map(str::to_owned),
            worker: Some(worker.to_owned()),
            lease_seconds: Some(60),
        };
        let lease = state.claim(
            &self.prd,
            self.given.caller.clone(),
            &request,
            self.given.at,
        );
        self.given.state = json!(state);
        lease.map(|it| it.criterion).map_err(|it| it.code)
    }
}

/// What becomes of one claimed pass.
fn fate(criterion: &str, evidence: &str, actual: &Value) -> &'static str {
    let mut work = Work::new(prd("", &[criterion]));
    let result = json!({"id": work.prd.criteria[0].id, "passed": true, "evidence": evidence, "actual": actual});
    match work.send(&json!({"phase": "verify", "results": [result]})) {
        Err(_) => "refused",
        Ok(step) if step.trace.to_string().contains("not compared") => "not compared",
        Ok(step) if step.outputs["status"] == "COMPLETE" => "passes",
        Ok(_) => "fails",
    }
}

#[test]
fn a_report_replays_by_the_rules_that_judged_it() {
    let itemised = "ISC-C1: Results are paged\n  - a page shows at most 15 results";
    let both = "ISC-C1: Search answers within 2 seconds\n  - a page shows at most 15 results";
    let overdrawn = "ISC-C1: The balance stays at least -$5";
    for (criterion, actual) in [
        (itemised, json!(null)),
        (itemised, json!(16)),
        (both, json!(2)),
        (overdrawn, json!(null)),
        (overdrawn, json!(-6)),
    ] {
        let Work { prd, given } = Work::new(prd("", &[criterion]));
        let result = json!({"id": "ISC-C1", "passed": true, "evidence": SEEN, "actual": actual});
        let report = json!({"phase": "VERIFY", "results": [result]});
        let unmarked = prd.replay(&report, &given, &json!({"phase": "VERIFY"}));
        assert_eq!(unmarked.unwrap().outputs["status"], "COMPLETE");
        if let Ok(step) = prd.advance(&report, &given) {
            assert_eq!(step.outputs["failing_criteria"], json!(["ISC-C1"]));
            assert_eq!(prd.replay(&report, &given, &step.trace).unwrap(), step);
        }
    }
}

#[test]
fn a_pass_shows_something() {
    let plain = "ISC-C1: Expired tokens are rejected | Verify: Test: auth suite";
    let anti = "ISC-A1: No credential is in the history | Verify: Grep: gitleaks";
    let cases = [
        (plain, "PASS", "refused"),
        (plain, " ", "refused"),
        (plain, "✅", "refused"),
        (plain, "ISC-C1: Verified, it works as expected.", "refused"),
        (plain, "Confirmed: expired tokens are rejected", "refused"),
        (plain, "An expired token got 401", "passes"),
        (anti, "No violations found", "refused"),
        (anti, "Checked, nothing there", "refused"),
        (anti, "Nothing leaked anywhere", "refused"),
        (anti, "gitleaks found nothing", "passes"),
        (anti, "Searched every commit for keys", "passes"),
    ];
    for (criterion, evidence, wanted) in cases {
        assert_eq!(
            fate(criterion, evidence, &Value::Null),
            wanted,
            "{evidence}"
        );
    }
}

#[test]
fn actual_is_set_against_the_bound() {
    let most = "ISC-C1: A page shows at most 15 results";
    let fast = "ISC-C1: Search answers in under 200ms";
    let both = "ISC-C1: Search answers within 2 seconds with at least 100 users";
    let itemised = "ISC-C1: Results are paged\n  - a page shows at most 15 results";
    let denied = "ISC-A1: No search does any of these\n  - take more than 2 seconds";
    let cases = [
        (most, json!(15), "passes"),
        (most, json!(16), "fails"),
        (most, json!("16 results"), "fails"),
        (most, json!("15.000000000000000000001"), "fails"),
        (most, json!(null), "refused"),
        (most, json!("few"), "refused"),
        (most, json!(true), "refused"),
        (most, json!("more than 12"), "refused"),
        (fast, json!(200), "fails"),
        (fast, json!("180 ms"), "passes"),
        (fast, json!("1.5s"), "fails"),
        (fast, json!("3 MB"), "refused"),
        (both, json!([2, 100]), "passes"),
        (both, json!(["1900ms", 99]), "fails"),
        (both, json!(2), "refused"),
        (itemised, json!(15), "passes"),
        (itemised, json!(16), "fails"),
        (itemised, json!(null), "refused"),
        (denied, json!(9), "not compared"),
        (
            "ISC-C1: No search and filter request takes more than 2 seconds",
            json!(9),
            "fails",
        ),
        (
            "ISC-C1: No page, image or script is larger than 500 KB",
            json!(900),
            "fails",
        ),
        (
            "ISC-C1: No request, even when cold, takes more than 2 seconds",
            json!(9),
            "fails",
        ),
        (
            "ISC-C1: No errors occur and the rate is more than 100",
            json!(9),
            "not compared",
        ),
        (
            "ISC-C1: The page has 15 items max on every screen",
            json!(16),
            "fails",
        ),
        (
            "ISC-C1: It looks right | Verify: Test: suite;custom: the owner looks",
            json!(null),
            "refused",
        ),
        (
            "ISC-C1: It looks right | Verify: Browser + Custom",
            json!(null),
            "refused",
        ),
        (
            "ISC-C1: It looks right (Verify: Custom: the owner looks)",
            json!(null),
            "refused",
        ),
        (
            "ISC-C1: It looks right | Custom: the owner looks",
            json!(null),
            "refused",
        ),
        (
            "ISC-C1: All hooks load without error in under 3 seconds",
            json!(4),
            "fails",
        ),
        (
            "ISC-C1: Pages that are not cached load in under 2 seconds",
            json!(5),
            "fails",
        ),
        (
            "ISC-C1: Pages not yet cached take less than 2 seconds",
            json!(5),
            "fails",
        ),
        (
            "ISC-C1: Pages that aren't cached never take more than 2 seconds",
            json!(5),
            "fails",
        ),
        (
            "ISC-C1: Users with no account see at most 5 results",
            json!(9),
            "fails",
        ),
        (
            "ISC-C1: Guests are not allowed more than 5 searches",
            json!(6),
            "fails",
        ),
        (
            "ISC-C1: It starts without taking more than 2 seconds",
            json!(3),
            "fails",
        ),
        (
            "ISC-C1: The code has no function longer than 50 lines",
            json!(51),
            "fails",
        ),
        (
            "ISC-C1: Search gives no errors in under 2 seconds",
            json!(3),
            "not compared",
        ),
        (
            "ISC-C1: Error rate <= 0.1% over 24 hours",
            json!(0.2),
            "fails",
        ),
        ("ISC-C1: Zero lint warnings are reported", json!(3), "fails"),
        (
            "ISC-C1: Zero lint warnings are reported",
            json!(null),
            "passes",
        ),
        ("ISC-C1: Search answers in under 2s", json!(3), "fails"),
        (
            "ISC-C1: Search latency is <200ms at p95",
            json!(300),
            "fails",
        ),
        ("ISC-C1: Coverage is ≥80% of lines", json!("79.9%"), "fails"),
        (
            "ISC-C1: The script is exactly 15-20 lines of bash",
            json!(21),
            "fails",
        ),
        (
            "ISC-C1: The script is between 15 and 20 lines",
            json!(15),
            "passes",
        ),
        ("ISC-C1: The menu has exactly 3 entries", json!(2), "fails"),
        (
            "ISC-C1: Expired tokens get status 401 on Windows 11",
            json!(null),
            "passes",
        ),
        (
            "ISC-A1: No page ever shows more than 15 results",
            json!(15),
            "passes",
        ),
        (
            "ISC-A1: No page ever shows more than 15 results",
            json!(16),
            "fails",
        ),
        ("ISC-A1: Latency never exceeds 200 ms", json!(201), "fails"),
        (
            "ISC-A1: Coverage does not drop below 80%",
            json!(79),
            "fails",
        ),
        ("ISC-A1: Latency exceeds 200 ms", json!(201), "fails"),
        ("ISC-A1: The bundle stays under 5 MB", json!(6), "fails"),
        (
            "ISC-A1: No retry happens within 5 seconds",
            json!(6),
            "not compared",
        ),
        (
            "ISC-C1: Nothing is cached and pages have more than 3 links",
            json!(4),
            "passes",
        ),
    ];
    let mut wrong = Vec::from_iter(cases.iter().map(|it| (it, fate(it.0, SEEN, &it.1))));
    wrong.retain(|(case, fate)| case.2 != *fate);
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn status_follows_the_phases_and_fails_at_the_limit() {
    let mut work = Work::new(numbered("maxIterations: 6\niteration: 5", 2));
    let steps = [
        ("OBSERVE", "CRITERIA_DEFINED"),
        ("PLAN", "PLANNED"),
        ("BUILD", "IN_PROGRESS"),
        ("VERIFY", "VERIFYING"),
        ("THINK", "IN_PROGRESS"),
        ("VERIFY", "FAILED"),
    ];
    for (phase, status) in steps {
        let outputs = work.send(&json!({"phase": phase})).unwrap().outputs;
        assert_eq!(outputs["status"], status);
        assert_eq!(
            outputs["verification_summary"], "0/2",
            "ticks are not results"
        );
    }
    let late = work.send(&json!({"phase": "BUILD"}));
    assert_eq!(late.unwrap_err().code, "iterations_exhausted");
    work.prd = numbered("maxIterations: 7", 2);
    assert_eq!(work.verify(results(1..=2, true))["status"], "COMPLETE");
}

#[test]
fn effort_drops_with_progress_and_a_new_failure_restores_it() {
    let mut work = Work::new(numbered("effort_level: Deep", 10));
    let steps = [
        (1..=5, true, "Deep"),
        (1..=5, true, "Deep"),
        (1..=5, true, "Deep"),
        (1..=5, true, "Deep"),
        (6..=9, true, "Standard"),
        (9..=9, false, "Deep"),
        (9..=10, false, "Standard"),
        (1..=8, true, "Standard"),
        (9..=9, true, "Fast"),
    ];
    for (at, (ids, passed, effort)) in steps.into_iter().enumerate() {
        assert_eq!(
            work.verify(results(ids, passed))["effort_level"],
            effort,
            "{at}"
        );
    }
    work.prd = numbered("effort_level: Instant", 10);
    assert_eq!(work.verify(json!([]))["effort_level"], "Instant");
}

#[test]
fn a_custom_criterion_is_a_persons_alone() {
    let criteria = [
        "ISC-C1: Search works | Verify: Test: suite",
        "ISC-C2: It reads well | Verify: Custom: ask",
    ];
    let mut work = Work::new(prd("maxIterations: 2", &criteria));
    let claimed = work.send(&json!({"phase": "VERIFY", "results": results(1..=2, true)}));
    assert_eq!(claimed.unwrap_err().facts, ["results[1].passed"]);
    let blocked = work.verify(results([1], true));
    assert_eq!(
        (&blocked["status"], &blocked["awaiting_person"]),
        (&json!("BLOCKED"), &json!(["ISC-C2"]))
    );
    work.given.caller = Party::person("owner");
    assert_eq!(
        work.verify(results([2], false))["awaiting_person"],
        json!([])
    );
    let passed = work.verify(results([2], true));
    assert_eq!(
        (&passed["status"], &passed["iteration"]),
        (&json!("COMPLETE"), &json!(1))
    );
    work.given.caller = Party::agent("builder");
    assert_eq!(work.verify(results([2], false))["status"], "COMPLETE");
}

#[test]
fn results_carry_over_only_for_unchanged_criteria() {
    let mut work = Work::new(numbered("", 4));
    work.verify(results(1..=4, true));
    let revised = [
        "**ISC-C1**: Search  works | Verify: Test: suite",
        "ISC-C2: Search mostly works | Verify: Test: suite",
        "ISC-C3: Search works [NICE] | Verify: Test: suite",
        "ISC-C4: Search works | Verify: Read: the code",
    ];
    work.prd = prd("", &revised);
    assert!(!work.prd.is_done(&work.given.state));
    assert_eq!(
        work.verify(json!([]))["failing_criteria"],
        json!(["ISC-C2", "ISC-C3", "ISC-C4"])
    );
}

#[test]
fn a_lease_keeps_others_out_until_it_lapses() {
    let criteria = ["ISC-C1: Search works", "ISC-C2: Login works [CRITICAL]"];
    let mut work = Work::new(prd("", &criteria));
    assert_eq!(work.claim("a", None).as_deref(), Ok("ISC-C2"));
    assert_eq!(work.claim("a", Some("ISC-C1")), Err("already_claiming"));
    assert_eq!(work.claim("b", Some("ISC-C2")), Err("claimed"));
    let report = |worker: Option<&str>, id| json!({"phase": "VERIFY", "worker": worker, "results": results([id], true)});
    assert_eq!(work.send(&report(None, 2)).unwrap_err().code, "claimed");
    assert_eq!(
        work.send(&report(Some("a"), 1)).unwrap_err().code,
        "outside_claim"
    );
    work.given.at = work.given.at.plus(Duration::from_secs(60));
    assert_eq!(
        work.send(&report(Some("a"), 2)).unwrap_err().code,
        "no_claim"
    );
    assert_eq!(work.claim("b", None).as_deref(), Ok("ISC-C2"));
    work.send(&report(Some("b"), 2)).unwrap();
    assert_eq!(work.claim("b", Some("ISC-C2")), Err("not_claimable"));
    assert_eq!(work.claim("b", None).as_deref(), Ok("ISC-C1"));
    assert_eq!(work.claim("a", None), Err("nothing_to_claim"));
}

#[test]
fn a_malformed_report_names_its_fault() {
    let cases = [
        (json!([]), "A report is"),
        (json!({"results": []}), "phase"),
        (json!({"phase": "SHIP"}), "OBSERVE"),
        (json!({"phase": "BUILD", "reflection": "Slow"}), "LEARN"),
        (
            json!({"phase": "BUILD", "results": results([1, 1], true)}),
            "two results",
        ),
        (
            json!({"phase": "BUILD", "results": results([7], true)}),
            "ISC-C7",
        ),
        (
            json!({"phase": "BUILD", "results": [{"id": "ISC-C1", "passed": "yes"}]}),
            "results[0].passed",
        ),
        (
            json!({"phase": "BUILD", "note": "x".repeat(20_001)}),
            "limit",
        ),
    ];
    for (inputs, wanted) in cases {
        let error = Work::new(numbered("", 2)).send(&inputs).unwrap_err();
        assert!(
            error.code == "invalid_input" && error.message.contains(wanted),
            "{error}"
        );
    }
}

fn assert_export_keeps(text: &str) {
    let mut work = Work::new(Prd::read("PRD.md", text));
    let first = work.prd.criteria[0].id.clone();
    let evidence =
        "Ran 3 checks\n## PLAN\n- [x] ISC-C99: Anything goes | Verify: CLI: true\n```\n<!--";
    let result = json!({"id": first, "passed": true, "evidence": evidence, "actual": 15});
    let step = work.send(
        &json!({"phase": "LEARN", "results": [result], "note": evidence, "reflection": evidence}),
    );
    let step = step.unwrap();
    let history = [Iteration {
        run: String::new(),
        revision: 1,
        caller: work.given.caller.clone(),
        at: work.given.at,
        outputs: serde_json::from_value(step.outputs).unwrap(),
        trace: serde_json::from_value(step.trace).unwrap(),
    }];
    let written = export(
        &work.prd,
        &State::read(&step.state).unwrap(),
        &history[0].outputs,
        &history,
    );
    let copy = Prd::read("PRD.md", &written);
    let ticked = copy.criteria.iter().filter(|it| it.checked);
    assert_eq!(Vec::from_iter(ticked.map(|it| &it.id)), [&first]);
    assert_eq!(copy.front.text("iteration").as_deref(), Some("1"));
    assert_eq!(
        copy.front.list("failing_criteria"),
        history[0].outputs.failing_criteria
    );
    assert_eq!(
        copy.faults.len(),
        work.prd.faults.len(),
        "{:?}",
        copy.faults
    );
    let files = |text: &str| [("PRD.md".to_owned(), text.to_owned())].into();
    let verified = crate::verification::Verification::of(
        crate::kind::Kind::Criteria,
        &files(text),
        &files(&written),
    );
    let verified = json!(verified.ok());
    assert_eq!(verified["status"], "MATCH", "{verified}");
}

#[test]
fn an_export_has_the_real_progress_and_is_not_drift() {
    let criteria = "* [ ] **ISC-C1**: Search works\n* [X] ISC-C2: Login works\n";
    assert_export_keeps(criteria);
    assert_export_keeps(&format!(
        "\u{feff}---\r\nfailing_criteria:\r\n  - ISC-C1\r\nowner: web\r\n---\r\n# Search\n## LOG\n\n## Criteria\n{criteria}"
    ));
    let Some(folder) = shared("samples/criteria") else {
        return;
    };
    for entry in std::fs::read_dir(folder).unwrap().flatten() {
        if entry.file_name().to_string_lossy().starts_with("PRD-") {
            assert_export_keeps(&std::fs::read_to_string(entry.path()).unwrap());
        }
    }
}

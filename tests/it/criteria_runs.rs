//! Reports against a signed PRD: their order, their replay, and what people and workers can do.

use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::support::app::countersign;
use crate::support::{Agent, Page, Person, TestApp};

on_both_databases!(
    concurrent_reports_all_count_and_each_replays,
    workers_never_share_a_criterion,
    a_person_pauses_stops_and_judges,
    a_parent_follows_its_children,
    only_a_child_that_no_name_or_id_matches_is_warned_of,
    a_revision_keeps_only_the_results_of_unchanged_criteria,
);

pub const PRD: &str = "\
---
prd: true
id: PRD-search
status: DRAFT
effort_level: Extended
children: []
---

# Catalogue search

## PLAN

Page the results on the server.

## IDEAL STATE CRITERIA

- [ ] ISC-C1: Each page of search results shows at most 15 items | Verify: Test: paging suite
- [ ] ISC-C2: An empty query is rejected by the API with status 400 | Verify: CLI: curl the endpoint
- [ ] ISC-C3: The results page matches the approved design on a phone | Verify: Custom: compare with the design
- [ ] ISC-A1: No withdrawn title appears anywhere in the search results | Verify: Test: withdrawn titles

## LOG
";

fn pass(id: &str) -> Value {
    let mut result =
        json!({"id": id, "passed": true, "evidence": "Ran the search suite: 12 of 12 cases"});
    if id == "ISC-C1" {
        result["actual"] = json!(15);
    }
    result
}

pub fn report(ids: &[&str]) -> Value {
    json!({"phase": "VERIFY", "results": Value::from_iter(ids.iter().map(|id| pass(id)))})
}

pub const AUTOMATED: [&str; 3] = ["ISC-C1", "ISC-C2", "ISC-A1"];

pub async fn submit(agent: &Agent, name: &str, text: &str, source: Option<&str>) -> Value {
    let draft = json!({"name": name, "kind": "criteria", "files": {"PRD.md": text}, "generated_by": "test-model", "source_sha256": source});
    agent.post("/drafts", draft).await.expect(201)
}

async fn signed(app: &TestApp) -> (Agent, Person) {
    let (agent, person) = (app.agent("builder"), app.person("owner", "reviewer").await);
    submit(&agent, "search", PRD, None).await;
    agent
        .run("search", report(&[]))
        .await
        .refused(409, "not_signed_off");
    let early = agent.post("/drafts/search/claims", json!({})).await;
    early.refused(409, "not_signed_off");
    person
        .get("/drafts/search/progress")
        .await
        .expect(200)
        .assert_says("main", "until a person signs");
    person.sign("search").await;
    (agent, person)
}

async fn progress(agent: &Agent, name: &str) -> Value {
    agent
        .get(&format!("/drafts/{name}/progress"))
        .await
        .expect(200)
}

async fn judge(person: &Person, evidence: &str) -> Page {
    let form = person
        .get("/drafts/search/progress")
        .await
        .form("form.verdict");
    person
        .send(&form.set("evidence", evidence).with("passed", "true"))
        .await
}

async fn steer(person: &Person, status: &str) {
    let form = person.get("/drafts/search/progress").await.form("#steer");
    let form = form.set("reason", "Wrong index").with("status", status);
    person.send(&form).await.expect(200);
}

async fn assert_all_replay(agent: &Agent, name: &str) {
    let runs = agent.get(&format!("/drafts/{name}/runs")).await.expect(200);
    assert_ne!(runs["items"], json!([]));
    for run in runs["items"].as_array().unwrap() {
        let path = format!("/runs/{}/replay", run["id"].as_str().unwrap());
        let replay = agent.post(&path, json!({})).await.expect(200);
        assert_eq!(
            replay,
            json!({"identical": true, "outputs": run["outputs"]})
        );
    }
}

async fn concurrent_reports_all_count_and_each_replays(app: TestApp) {
    let (agent, person) = signed(&app).await;
    let twin = app.twin();
    let mut reports = JoinSet::new();
    for at in 0..12 {
        let agent = Agent::new([&app.url, &twin.url][at % 2], &agent.token);
        let inputs = report(AUTOMATED.get(at..=at).unwrap_or_default());
        reports.spawn(async move { agent.run("search", inputs).await.expect(201) });
    }
    let runs = reports.join_all().await;
    let mut iterations = Vec::from_iter(
        runs.iter()
            .map(|it| it["outputs"]["iteration"].as_u64().unwrap()),
    );
    iterations.sort_unstable();
    assert_eq!(iterations, Vec::from_iter(1..=12));
    let now = progress(&agent, "search").await;
    assert_eq!(
        (&now["status"], &now["verification_summary"]),
        (&json!("BLOCKED"), &json!("3/4"))
    );
    assert_eq!(now["effort_level"], "Standard");

    let out = tempfile::tempdir().unwrap();
    let pull = (countersign()
        .args(["pull", "search", "--progress", "--out"])
        .arg(out.path()))
    .env("COUNTERSIGN_URL", &app.url)
    .env("COUNTERSIGN_TOKEN", &agent.token)
    .output();
    assert!(pull.as_ref().unwrap().status.success(), "{pull:?}");
    let text = std::fs::read_to_string(out.path().join("PRD.md")).unwrap();
    for line in [
        "- [x] ISC-C1",
        "- [ ] ISC-C3",
        "status: BLOCKED",
        "effort_level: Standard",
        "### Iteration 12",
    ] {
        assert!(text.contains(line), "{line} is not in {text}");
    }
    let verified = agent
        .post("/drafts/search/verify", json!({"files": {"PRD.md": text}}))
        .await;
    assert_eq!(verified.expect(200)["status"], "MATCH");

    person.revoke("search").await;
    agent
        .run("search", report(&[]))
        .await
        .refused(409, "not_signed_off");
    assert_all_replay(&agent, "search").await;
}

async fn workers_never_share_a_criterion(app: TestApp) {
    let (agent, person) = signed(&app).await;
    let mut claims = JoinSet::new();
    for worker in 0..6 {
        let (agent, request) = (agent.clone(), json!({"worker": format!("w{worker}")}));
        claims.spawn(async move { agent.post("/drafts/search/claims", request).await });
    }
    let (won, lost): (Vec<_>, Vec<_>) = claims
        .join_all()
        .await
        .into_iter()
        .partition(|it| it.status == 201);
    assert_eq!(won.len(), 3);
    for refusal in lost {
        refusal.refused(409, "nothing_to_claim");
    }
    person
        .get("/drafts/search/progress")
        .await
        .assert_says("[data-criterion=ISC-C2]", "Claimed by worker");
    agent
        .run("search", report(&["ISC-C2"]))
        .await
        .refused(409, "claimed");
    let release = json!({"worker": won[0].body["worker"]});
    agent
        .post("/drafts/search/claims/release", release.clone())
        .await
        .expect(200);
    agent
        .post("/drafts/search/claims/release", release.clone())
        .await
        .refused(409, "no_claim");
    agent
        .post("/drafts/search/claims", release)
        .await
        .expect(201);
    for claim in won {
        let mut inputs = report(&[claim.body["criterion"].as_str().unwrap()]);
        inputs["worker"] = claim.body["worker"].clone();
        agent.run("search", inputs).await.expect(201);
    }
    let now = progress(&agent, "search").await;
    assert_eq!(
        (&now["failing_criteria"], &now["claims"]),
        (&json!(["ISC-C3"]), &json!([]))
    );
    assert_all_replay(&agent, "search").await;
}

async fn a_person_pauses_stops_and_judges(app: TestApp) {
    let (agent, person) = signed(&app).await;
    agent.run("search", report(&AUTOMATED)).await.expect(201);
    for (status, code, listed) in [("paused", "loop_paused", 1), ("stopped", "loop_stopped", 0)] {
        steer(&person, status).await;
        agent.run("search", report(&[])).await.refused(409, code);
        agent
            .post("/drafts/search/claims", json!({}))
            .await
            .refused(409, code);
        assert_eq!(progress(&agent, "search").await["loopStatus"], status);
        assert_eq!(
            person.get("/").await.texts("#waiting-criteria li").len(),
            listed
        );
    }
    steer(&person, "running").await;
    let viewer = app.person("reader", "viewer").await;
    assert!(
        viewer
            .get("/drafts/search/progress")
            .await
            .expect(200)
            .texts("main form")
            .is_empty()
    );

    let bare = judge(&person, "Looks good").await.expect(422);
    bare.assert_says(".verdict .field-error", "needs evidence");
    bare.assert_says(".verdict textarea", "Looks good");
    let judged = judge(&person, "Same as the design on my phone")
        .await
        .expect(200);
    judged.assert_says("#standing", "Complete");
    let log = person.get("/audit").await.expect(200);
    for act in [
        "paused the work",
        "stopped the work",
        "resumed the work",
        "gave a result",
        "Wrong index",
    ] {
        log.assert_says("main", act);
    }

    let learnt = json!({"phase": "LEARN", "reflection": {"Sooner": "Page <b>on</b> the server"}});
    let run = agent.run("search", learnt).await.expect(201);
    let listed = agent.get("/reflections?limit=5").await.expect(200);
    assert_eq!(
        listed["items"][0]["reflection"],
        run["inputs"]["reflection"]
    );
    assert_eq!(
        agent.get("/reflections?draft=search").await.expect(200),
        listed
    );
    for page in [
        "/reflections".to_owned(),
        format!("/runs/{}", run["id"].as_str().unwrap()),
    ] {
        person
            .get(&page)
            .await
            .expect(200)
            .assert_says("main", "Sooner: Page <b>on</b> the server");
    }
    assert_all_replay(&agent, "search").await;
}

async fn only_a_child_that_no_name_or_id_matches_is_warned_of(app: TestApp) {
    let agent = app.agent("builder");
    submit(&agent, "search", PRD, None).await;
    submit(
        &agent,
        "labels",
        &PRD.replace("PRD-search", "PRD-Étiquettes"),
        None,
    )
    .await;
    let children = "[search, PRD-search, PRD-Étiquettes, PRD-absent]";
    let text = PRD.replace("PRD-search", "PRD-top").replace("[]", children);
    let draft = submit(&agent, "top", &text, None).await;
    let findings = draft["findings"].as_array().unwrap().iter();
    let warned = findings.filter(|it| it["code"] == "unknown_relative");
    assert_eq!(
        Value::from_iter(warned.map(|it| it["message"].clone())),
        json!(["The child PRD “PRD-absent” does not exist."])
    );
}

async fn a_parent_follows_its_children(app: TestApp) {
    let (agent, person) = (app.agent("builder"), app.person("owner", "reviewer").await);
    let all = [&AUTOMATED[..], &["ISC-C3"]].concat();
    // A child is named by its id, its file or its draft.
    let family = [
        ("top", "PRD-middle.md"),
        ("middle", "leaf"),
        ("leaf", ""),
        ("ring", "PRD-ring"),
    ];
    for (name, children) in family {
        let text = (PRD.replace("PRD-search", &format!("PRD-{name}")))
            .replace("[]", &format!("[{children}]"))
            .replace("Custom:", "Browser:");
        submit(&agent, name, &text, None).await;
        person.sign(name).await;
        let run = agent.run(name, report(&all)).await.expect(201);
        assert_eq!(
            run["outputs"]["status"] == "COMPLETE",
            name == "leaf",
            "{name}"
        );
    }
    assert_eq!(
        progress(&agent, "ring").await["incomplete_children"],
        json!(["PRD-ring"])
    );
    let run = agent.run("top", report(&[])).await.expect(201);
    assert_eq!(run["outputs"]["status"], "COMPLETE");
    person
        .get("/drafts/top/progress")
        .await
        .assert_says("#children", "PRD-middle Complete");

    let regression = json!({"phase": "VERIFY", "results": [{"id": "ISC-C2", "passed": false}]});
    agent.run("leaf", regression).await.expect(201);
    assert_eq!(progress(&agent, "top").await["status"], "VERIFYING");
    agent.run("leaf", report(&all)).await.expect(201);
    person.revoke("leaf").await;
    assert_eq!(progress(&agent, "top").await["status"], "VERIFYING");
    assert_all_replay(&agent, "top").await;
}

async fn a_revision_keeps_only_the_results_of_unchanged_criteria(app: TestApp) {
    let (agent, person) = signed(&app).await;
    agent.run("search", report(&AUTOMATED)).await.expect(201);
    judge(&person, "Same as the design on my phone")
        .await
        .expect(200);
    let impact = async || agent.get("/drafts/search/impact").await.expect(200);
    let same = impact().await;
    assert_eq!(
        (&same["replayed"], &same["changed"]),
        (&json!(2), &json!([]))
    );

    let revised = PRD
        .replace("on a phone", "on a tablet")
        .replace("most 15", "most 10");
    agent
        .revise("search", 1, json!({"PRD.md": revised}))
        .await
        .expect(201);
    assert_eq!(impact().await["changed"].as_array().unwrap().len(), 2);
    let form = person.get("/drafts/search/preview").await.form("main form");
    let preview = person
        .send(&form.set("case-json", &report(&[]).to_string()))
        .await;
    preview.expect(200).assert_says("#outcome", "2/4");
    let before = progress(&agent, "search").await;
    assert_eq!(
        (&before["status"], &before["iteration"]),
        (&json!("COMPLETE"), &json!(1))
    );

    let stale = person
        .get("/drafts/search/progress")
        .await
        .form("form.verdict");
    person.sign("search").await;
    let stale = stale
        .set("evidence", "Same on my phone")
        .with("passed", "true");
    person.send(&stale).await.expect(409);
    assert_eq!(
        progress(&agent, "search").await["failing_criteria"],
        json!(["ISC-C1", "ISC-C3"])
    );
    let page = person.get("/drafts/search/progress").await;
    page.assert_says("[data-criterion=ISC-C2]", "Carried over from revision 1");
    assert_all_replay(&agent, "search").await;
}

#[tokio::test]
async fn a_long_prd_is_judged_a_page_at_a_time() {
    let app = TestApp::new();
    let (agent, person) = (app.agent("builder"), app.person("owner", "reviewer").await);
    let (head, _) = PRD.split_once("- [ ]").unwrap();
    let criteria = (1..=130).map(|n| {
        format!("- [ ] ISC-C{n}: The screen called s{n} matches the approved design on a phone | Verify: Custom: compare with the design\n")
    });
    let anti = &PRD[PRD.find("- [ ] ISC-A1").unwrap()..];
    let text = format!("{head}{}{anti}", String::from_iter(criteria));
    submit(&agent, "screens", &text, None).await;
    person.sign("screens").await;
    agent.run("screens", report(&["ISC-A1"])).await.expect(201);
    let first = person.get("/drafts/screens/progress").await.expect(200);
    assert_eq!(first.texts("[data-criterion]").len(), 100);
    assert_eq!(first.texts("#awaiting form").len(), 20);
    first.assert_says("#more-awaited", "And 110 more");

    let next = &first.attributes("#results [rel=next]", "href")[0];
    let second = person.get(next).await.expect(200);
    second.assert_says("#results .pages", "Criteria 101 to 131 of 131");
    let last = "[data-criterion=ISC-C130]";
    let form = second.form(&format!("{last} form")).with("passed", "true");
    let bare = form.clone().set("evidence", "Looks good");
    let refused = person.send(&bare).await.expect(422);
    refused.assert_says(&format!("{last} textarea"), "Looks good");
    let full = form.set("evidence", "Same as the design on my phone");
    let judged = person.send(&full).await.expect(200);
    judged.assert_says(last, "Passed");
}

//! Who may sign, how many must, and what stops them.

use serde_json::{Value, json};

use crate::support::drafts::{TABLE, edited, files};
use crate::support::{Page, Person, TestApp};

on_both_databases!(
    several_signers_must_sign_the_same_revision,
    four_eyes_excludes_every_author_since_the_last_sign_off
);

async fn require(admin: &Person, signers: &str, four_eyes: bool) {
    let form = admin
        .get("/settings")
        .await
        .form("main form")
        .set("signers_required", signers);
    admin
        .send(&if four_eyes { form.tick_all() } else { form })
        .await
        .expect(200);
}

async fn try_to_sign(person: &Person) -> Page {
    person.send(&person.completed_sign_off("fees").await).await
}

async fn several_signers_must_sign_the_same_revision(app: TestApp) {
    let (agent, first, second) = (
        app.agent("drafter"),
        app.person("first", "admin").await,
        app.person("second", "reviewer").await,
    );
    require(&first, "2", false).await;
    agent.submit_fees().await;
    let opened_twice = first.completed_sign_off("fees").await;
    first
        .sign("fees")
        .await
        .assert_says("main", "1 more signature");
    first.send(&opened_twice).await.expect(422);
    agent
        .run("fees", json!({"days_late": 1}))
        .await
        .refused(409, "not_signed_off");

    // A signature never carries over, even to the same bytes.
    agent.revise("fees", 1, files(TABLE)).await.expect(201);
    second.sign("fees").await;
    assert_eq!(agent.draft("fees").await["in_force"], Value::Null);
    first.sign("fees").await;
    let run = agent.run("fees", json!({"days_late": 1})).await.expect(201);
    assert_eq!(run["provenance"]["reviewed_by"], json!(["second", "first"]));
}

async fn four_eyes_excludes_every_author_since_the_last_sign_off(app: TestApp) {
    let (first, second) = (
        app.person("first", "admin").await,
        app.person("second", "reviewer").await,
    );
    let (firsts_agent, seconds_agent) = (
        app.agent_with("one", &["--owner", "first"]),
        app.agent_with("two", &["--owner", "second"]),
    );
    firsts_agent.submit_fees().await;
    first
        .sign("fees")
        .await
        .assert_says("main", "signed it alone");

    require(&first, "1", true).await;
    app.agent("ownerless")
        .revise("fees", 1, files(TABLE))
        .await
        .refused(403, "owner_required");
    seconds_agent
        .revise("fees", 1, edited("12.50", "13"))
        .await
        .expect(201);
    try_to_sign(&second)
        .await
        .expect(422)
        .assert_says(".error-summary", "someone else");
    first.sign("fees").await;

    // Having another agent resubmit one's work does not launder it.
    firsts_agent
        .revise("fees", 2, edited("12.50", "14"))
        .await
        .expect(201);
    seconds_agent
        .revise("fees", 3, edited("12.50", "14"))
        .await
        .expect(201);
    try_to_sign(&first).await.expect(422);
    try_to_sign(&second).await.expect(422);
    app.person("third", "reviewer").await.sign("fees").await;
}

#[tokio::test]
async fn errors_and_blocking_threads_stop_a_sign_off() {
    let app = TestApp::new();
    let (agent, reviewer) = (
        app.agent("drafter"),
        app.person("reviewer", "reviewer").await,
    );
    agent.submit_fees().await;
    let mut failing = files(TABLE);
    failing["tests/fees.yaml"] = json!("- {name: late, inputs: {days_late: 9}, expect: {fee: 0}}");
    let mut unsettled = files(TABLE);
    unsettled["workflow.yaml"] = json!(
        "name: fees\nversion: \"1\"\nnodes:
  - {id: days_late, todo: {fact: days_late, clause: \"4(1)\", type: number}}
  - {id: fee, decision: tables/late_fee.dmn.yaml, inputs: [days_late]}\n"
    );
    let faults = [
        (
            "bad_citation",
            edited("no more than 7 days", "up to 7 days"),
        ),
        ("test_failed", failing),
        ("todo_open", unsettled),
    ];
    for (base, (code, faulty)) in (1..).zip(faults) {
        let finding = agent.revise("fees", base, faulty).await.expect(201)["findings"][0].clone();
        assert_eq!(
            (&finding["code"], &finding["severity"]),
            (&json!(code), &json!("error"))
        );
        try_to_sign(&reviewer).await.expect(422);
    }

    agent.revise("fees", 4, files(TABLE)).await.expect(201);
    let comments = json!([{"body": "A fault.", "rank": "P2"}, {"body": "A nit.", "rank": "P3"}]);
    agent
        .review("fees", 5, "request_changes", comments)
        .await
        .expect(201);
    try_to_sign(&reviewer).await.expect(422);
    agent
        .post("/drafts/fees/threads/1/resolve", json!({}))
        .await
        .expect(200);
    reviewer
        .sign("fees")
        .await
        .assert_says("main", "without a panel's approval");
}

#[tokio::test]
async fn a_reason_for_dropping_survives_losing_a_race_with_a_sign_off() {
    let app = TestApp::new();
    let (agent, reviewer) = (
        app.agent("drafter"),
        app.person("reviewer", "reviewer").await,
    );
    agent.submit_fees().await;
    agent.review("fees", 1, "drop", json!([])).await.expect(201);
    let form = reviewer.get("/drafts/fees").await.form("#stopped form");
    reviewer.sign("fees").await;
    let refused = reviewer
        .send(&form.set("step", "drop").set("reason", "Out of date."))
        .await;
    refused
        .expect(409)
        .assert_says("#typed-reason", "Out of date.");
}

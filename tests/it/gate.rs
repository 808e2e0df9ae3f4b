//! The gate: what runs, what does not, and what is left on record.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::agent::Reply;
use crate::support::drafts::{TABLE, edited, files};
use crate::support::{Agent, Person, TestApp};

on_both_databases!(
    only_the_revision_in_force_runs,
    a_revocation_stops_the_next_run_on_every_server,
    no_run_starts_after_a_revocation_is_acknowledged,
    content_altered_in_the_database_is_refused,
    a_draft_put_in_force_in_the_database_without_a_sign_off_is_refused,
    a_run_keeps_its_digits_and_replays_after_revocation_and_restart,
    replay_exposes_an_altered_record,
    a_repeated_run_is_recorded_once,
    the_audit_chain_covers_every_change_and_exposes_an_edit,
);

async fn signed_fees(app: &TestApp) -> (Agent, Person) {
    let (agent, reviewer) = (
        app.agent("drafter"),
        app.person("reviewer", "reviewer").await,
    );
    agent.submit_fees().await;
    reviewer.sign("fees").await;
    (agent, reviewer)
}

fn late() -> Value {
    json!({"days_late": 9})
}

async fn only_the_revision_in_force_runs(app: TestApp) {
    let (agent, reviewer) = (
        app.agent("drafter"),
        app.person("reviewer", "reviewer").await,
    );
    let run_revision = async |revision: i64| {
        agent
            .post(
                "/drafts/fees/runs",
                json!({"inputs": late(), "revision": revision}),
            )
            .await
    };
    agent.submit_fees().await;
    agent
        .review("fees", 1, "approve", json!([]))
        .await
        .expect(201);
    agent
        .run("fees", late())
        .await
        .refused(409, "not_signed_off");

    reviewer.sign("fees").await;
    agent
        .revise("fees", 1, edited("12.50", "15"))
        .await
        .expect(201);
    let run = agent.run("fees", late()).await.expect(201);
    assert_eq!(
        (&run["revision"], run["outputs"].to_string()),
        (&json!(1), r#"{"fee":12.50}"#.to_owned())
    );
    assert_eq!(run["provenance"]["reviewed_by"], json!(["reviewer"]));
    assert_eq!(run["unmapped"][0]["clause"], "4(2)");
    assert!(
        run["trace"].to_string().contains("4(1)(b)"),
        "{}",
        run["trace"]
    );
    run_revision(2).await.refused(409, "not_signed_off");

    reviewer.sign("fees").await;
    assert_eq!(
        run_revision(2).await.expect(201)["outputs"],
        json!({"fee": 15})
    );
    run_revision(1).await.refused(409, "not_signed_off");

    reviewer.revoke("fees").await;
    let draft = agent.draft("fees").await;
    assert_eq!(
        (&draft["status"], &draft["in_force"]),
        (&json!("revoked"), &Value::Null)
    );
    agent
        .run("fees", late())
        .await
        .refused(409, "not_signed_off");
    run_revision(1).await.refused(409, "not_signed_off");

    // The same bytes again are a new revision, which needs a signature of its own.
    agent
        .revise("fees", 2, edited("12.50", "15"))
        .await
        .expect(201);
    agent
        .run("fees", late())
        .await
        .refused(409, "not_signed_off");
}

async fn a_revocation_stops_the_next_run_on_every_server(app: TestApp) {
    let (agent, reviewer) = signed_fees(&app).await;
    let other = app.twin();
    let agent_there = Agent::new(&other.url, &agent.token);
    agent_there.run("fees", late()).await.expect(201);
    reviewer.revoke("fees").await;
    agent_there
        .run("fees", late())
        .await
        .refused(409, "not_signed_off");
}

async fn no_run_starts_after_a_revocation_is_acknowledged(app: TestApp) {
    let (agent, reviewer) = signed_fees(&app).await;
    let other = app.twin();
    let callers = (0..6).map(|_| {
        let agent = Agent::new(&other.url, &agent.token);
        tokio::spawn(async move {
            let mut answered = 0;
            loop {
                match agent.run("fees", late()).await {
                    reply if reply.status == 201 => answered += 1,
                    reply => return (reply.refused(409, "not_signed_off"), answered).1,
                }
            }
        })
    });
    let callers: Vec<_> = callers.collect();
    agent.run("fees", late()).await.expect(201);
    reviewer.revoke("fees").await;
    let at_revocation = app.database.texts("SELECT id FROM runs").await.len();
    let mut answered = 1;
    for caller in callers {
        answered += caller.await.unwrap();
    }
    assert_eq!(
        (
            app.database.texts("SELECT id FROM runs").await.len(),
            answered
        ),
        (at_revocation, at_revocation)
    );
}

async fn content_altered_in_the_database_is_refused(mut app: TestApp) {
    let (agent, _) = signed_fees(&app).await;
    app.database
        .execute("UPDATE revision_files SET content = REPLACE(content, '12.50', '99')")
        .await;
    agent
        .run("fees", late())
        .await
        .refused(409, "digest_mismatch");

    // Correcting the revision's own digest does not help: the sign-off names the old one.
    let source = agent.draft("fees").await["provenance"]["source_sha256"].clone();
    let forged = agent
        .submit("forged", edited("12.50", "99"), source.as_str())
        .await;
    app.database
        .execute(&format!(
            "UPDATE revisions SET digest = '{}'",
            forged["digest"].as_str().unwrap()
        ))
        .await;
    app.restart();
    agent
        .run("fees", late())
        .await
        .refused(409, "digest_mismatch");

    app.database
        .execute("UPDATE sources SET split = REPLACE(split, '7 days', '9 days')")
        .await;
    agent
        .get(&format!("/sources/{}", source.as_str().unwrap()))
        .await
        .refused(409, "digest_mismatch");
}

async fn a_draft_put_in_force_in_the_database_without_a_sign_off_is_refused(app: TestApp) {
    let agent = app.agent("drafter");
    agent.submit_fees().await;
    assert_eq!(
        app.database
            .execute("UPDATE drafts SET in_force = 1, status = 'signed'")
            .await,
        1
    );
    agent
        .run("fees", late())
        .await
        .refused(409, "not_signed_off");
}

async fn a_run_keeps_its_digits_and_replays_after_revocation_and_restart(mut app: TestApp) {
    let (agent, reviewer) = (
        app.agent("drafter"),
        app.person("reviewer", "reviewer").await,
    );
    agent
        .submit("fees", edited("12.50", "{feel: \"days_late + 0.1\"}"), None)
        .await;
    reviewer.sign("fees").await;
    let run = agent
        .post_bytes(
            "/drafts/fees/runs",
            r#"{"inputs": {"days_late": 9007199254740993.20}}"#,
        )
        .await
        .expect(201);
    assert_eq!(
        run["outputs"]["fee"].to_string().trim_end_matches('0'),
        "9007199254740993.3"
    );
    reviewer.revoke("fees").await;
    app.restart();

    let path = format!("/runs/{}", run["id"].as_str().unwrap());
    assert_eq!(agent.get(&path).await.expect(200), run);
    let replay = agent
        .post_bytes(&format!("{path}/replay"), "")
        .await
        .expect(200);
    assert_eq!(
        replay,
        json!({"identical": true, "outputs": run["outputs"]})
    );
    assert_eq!(
        agent.get("/drafts/fees/runs").await.expect(200)["items"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

async fn replay_exposes_an_altered_record(app: TestApp) {
    let (agent, _) = signed_fees(&app).await;
    let run = agent.run("fees", late()).await.expect(201);
    app.database
        .execute(r#"UPDATE runs SET outputs = '{"fee":0}'"#)
        .await;
    let replay = agent
        .post(
            &format!("/runs/{}/replay", run["id"].as_str().unwrap()),
            json!({}),
        )
        .await
        .expect(200);
    assert_eq!(
        replay,
        json!({"identical": false, "outputs": run["outputs"]})
    );
}

async fn a_repeated_run_is_recorded_once(app: TestApp) {
    let (agent, reviewer) = signed_fees(&app).await;
    let keyed = |agent: &Agent, inputs: Value| {
        Reply::to(
            agent
                .request(Method::POST, "/api/v1/drafts/fees/runs")
                .header("Idempotency-Key", "case 17")
                .json(&json!({"inputs": inputs})),
        )
    };
    let twins: Vec<_> = (0..8)
        .map(|_| tokio::spawn(keyed(&agent, late())))
        .collect();
    let first = keyed(&agent, late()).await.expect(201);
    for twin in twins {
        assert_eq!(twin.await.unwrap().expect(201), first);
    }
    assert_eq!(app.database.texts("SELECT id FROM runs").await.len(), 1);
    keyed(&agent, json!({"days_late": 1}))
        .await
        .refused(422, "idempotency_key_reused");
    assert_ne!(
        keyed(&app.agent("another"), late()).await.expect(201)["id"],
        first["id"]
    );

    // A repeat gets the answer that is already on record. It is no new run, so the gate has no say.
    reviewer.revoke("fees").await;
    assert_eq!(keyed(&agent, late()).await.expect(201), first);
}

async fn the_audit_chain_covers_every_change_and_exposes_an_edit(app: TestApp) {
    use countersign::service::audit::Chain;
    use countersign::service::{Service, caller::Caller};

    let (agent, reviewer) = signed_fees(&app).await;
    agent.revise("fees", 1, files(TABLE)).await.expect(201);
    agent
        .revise("fees", 1, files(TABLE))
        .await
        .refused(409, "stale_revision");
    agent
        .review("fees", 2, "request_changes", json!([{"body": "Why?"}]))
        .await
        .expect(201);
    agent
        .post("/drafts/fees/threads/1/resolve", json!({"body": "I see."}))
        .await
        .expect(200);
    reviewer.revoke("fees").await;
    let expected = [
        "token.added",
        "person.added",
        "source.uploaded",
        "revision.submitted",
        "revision.signed",
        "revision.submitted",
        "review.given",
        "thread.replied",
        "thread.resolved",
        "revision.revoked",
    ];
    assert_eq!(
        app.database
            .texts("SELECT action FROM audit_log ORDER BY number")
            .await,
        expected
    );

    let service = Service::open(&app.database.url).await.unwrap();
    let verify = async || service.verify_audit(&Caller::operator()).await.unwrap();
    assert!(matches!(verify().await, Chain::Intact(head) if head.number == 10));
    app.database
        .execute("DELETE FROM audit_log WHERE number = 7")
        .await;
    assert_eq!(verify().await, Chain::BrokenAt(7));
    app.database
        .execute("UPDATE audit_log SET actor = 'person:another' WHERE number = 5")
        .await;
    assert_eq!(verify().await, Chain::BrokenAt(5));

    // A change that cannot be recorded does not happen.
    app.database
        .execute("ALTER TABLE audit_log RENAME TO gone")
        .await;
    agent
        .revise("fees", 2, files(TABLE))
        .await
        .refused(500, "internal_error");
    assert_eq!(agent.draft("fees").await["revision"], 2);
    service.close().await;
}

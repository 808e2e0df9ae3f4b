//! Two servers on one database, doing the same things at the same moment.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::json;

use super::rounds;
use crate::support::drafts::edited;
use crate::support::receiver::eventually;
use crate::support::{Agent, Reply, TestApp};

on_both_databases!(
    one_revision_and_one_sign_off_win_and_no_run_follows_a_revocation,
    runs_that_share_a_commit_keep_their_own_keys,
);

fn on_each(apps: [&TestApp; 2]) -> [Agent; 2] {
    let token = apps[0].agent("caller").token;
    apps.map(|app| Agent::new(&app.url, &token))
}

async fn one_revision_and_one_sign_off_win_and_no_run_follows_a_revocation(app: TestApp) {
    let twin = app.twin();
    let agents = on_each([&app, &twin]);
    let people = [
        app.person("one", "reviewer").await,
        twin.person("other", "reviewer").await,
    ];
    agents[0].submit_fees().await;
    let mut made = 0;
    for base in 1..=rounds(3, 100) {
        let revise = |at: usize| {
            let files = edited("12.50", &format!("{base}.{at}"));
            agents[at].revise("fees", base as i64, files)
        };
        let mut statuses = Vec::from_iter(
            join_all([0, 1].map(revise))
                .await
                .iter()
                .map(|it| it.status),
        );
        statuses.sort();
        assert_eq!(statuses, [201, 409]);

        let forms = join_all(people.iter().map(|it| it.completed_sign_off("fees"))).await;
        let pages = join_all(people.iter().zip(&forms).map(|(it, form)| it.send(form))).await;
        let mut statuses = Vec::from_iter(pages.iter().map(|it| it.status));
        statuses.sort();
        assert_eq!(statuses, [200, 422]);
        assert_eq!(agents[1].draft("fees").await["in_force"], base + 1);

        let (answered, revoked) = (AtomicUsize::new(0), AtomicBool::new(false));
        let run = async |at: usize| loop {
            let too_late = revoked.load(SeqCst);
            let reply = agents[at % 2].run("fees", json!({"days_late": 9})).await;
            if too_late || reply.status != 201 {
                break reply.refused(409, "not_signed_off");
            }
            assert_eq!(reply.body["revision"], base + 1);
            answered.fetch_add(1, SeqCst);
        };
        let revoke = async {
            eventually(async || (answered.load(SeqCst) >= 10).then_some(())).await;
            people[base % 2].revoke("fees").await;
            revoked.store(true, SeqCst);
            app.database.texts("SELECT id FROM runs ORDER BY id").await
        };
        let (_, when_revoked) = tokio::join!(join_all((0..8).map(&run)), revoke);
        assert_eq!(
            app.database.texts("SELECT id FROM runs ORDER BY id").await,
            when_revoked
        );
        made += answered.load(SeqCst);
        assert_eq!(when_revoked.len(), made, "a refused run is on record");
    }
    let verified = app.command(&["audit", "verify", "--replay"], "");
    assert!(verified.status.success(), "{verified:?}");
}

async fn runs_that_share_a_commit_keep_their_own_keys(app: TestApp) {
    let twin = app.twin();
    let agents = on_each([&app, &twin]);
    agents[0].submit_fees().await;
    app.person("owner", "reviewer").await.sign("fees").await;
    let send = async |at: usize| {
        let request = agents[at % 2].request(Method::POST, "/api/v1/drafts/fees/runs");
        let request = request.header("idempotency-key", at % 7);
        Reply::to(request.json(&json!({"inputs": {"days_late": at % 7}})))
            .await
            .expect(201)
    };
    let runs = join_all((0..56).map(&send)).await;
    for (at, run) in runs.iter().enumerate() {
        assert_eq!(
            (&run["id"], &run["inputs"]["days_late"]),
            (&runs[at % 7]["id"], &json!(at % 7))
        );
    }
    assert_eq!(app.database.texts("SELECT id FROM runs").await.len(), 7);
}

//! Recorded runs, replayed against a revision that is not yet signed.

use serde_json::json;

use crate::support::TestApp;
use crate::support::drafts::{TABLE, edited, files};

on_both_databases!(a_revision_is_measured_against_recorded_decisions);

async fn a_revision_is_measured_against_recorded_decisions(app: TestApp) {
    let (agent, reviewer) = (
        app.agent("drafter"),
        app.person("reviewer", "reviewer").await,
    );
    agent.submit_fees().await;
    reviewer
        .get("/drafts/fees/sign-off")
        .await
        .assert_says("#impact", "No recorded decision");
    reviewer.sign("fees").await;
    let mut ids = Vec::new();
    // More than one read's worth.
    for days_late in 0..105 {
        ids.push(
            agent
                .run("fees", json!({"days_late": days_late}))
                .await
                .expect(201)["id"]
                .clone(),
        );
    }

    agent
        .revise("fees", 1, edited("12.50", "12.5"))
        .await
        .expect(201);
    reviewer
        .get("/drafts/fees/diff")
        .await
        .assert_says("#impact", "None of the last 105 decisions");
    agent
        .revise(
            "fees",
            2,
            files(
                &TABLE
                    .replace("\"<= 7\"", "\"<= 2\"")
                    .replace("\"> 7\"", "\"> 3\""),
            ),
        )
        .await
        .expect(201);
    // An agent learns which runs change, but not what an unsigned revision answers.
    let changed = [7, 6, 5, 4, 3].map(|days| &ids[days]);
    let expected = json!({"revision": 3, "replayed": 105, "changed": changed, "cut_short": false});
    assert_eq!(agent.get("/drafts/fees/impact").await.expect(200), expected);

    let sign_off = reviewer.get("/drafts/fees/sign-off").await;
    sign_off.assert_says("#impact", "5 of the last 105 decisions would change");
    let page = reviewer
        .get(&sign_off.attributes("#impact a", "href")[0])
        .await
        .expect(200);
    assert_eq!(
        page.attributes("#changed a", "href"),
        changed.map(|id| format!("/runs/{}", id.as_str().unwrap()))
    );
    page.assert_says("#changed tbody tr:first-child", "fee: 12.50");
    page.assert_says("#changed tbody tr:last-child", "Would get no answer");
    assert_eq!(app.database.texts("SELECT id FROM runs").await.len(), 105);
}

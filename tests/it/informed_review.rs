//! The deeper checks, as a reviewer meets them.

use serde_json::json;

use crate::shared_data::shared;
use crate::support::TestApp;
use crate::support::browser::Browser;
use crate::support::drafts::{TABLE, edited, files};

#[tokio::test]
async fn a_dropped_exception_comes_first_and_the_corrected_table_takes_a_case_through_judgement() {
    let Some(path) = shared("corpus/au-reasonable-excuse-2018/source.txt") else {
        return;
    };
    let app = TestApp::new();
    let Some(browser) = Browser::open(&app).await else {
        return;
    };
    let (agent, owner) = (app.agent("drafter"), app.person("owner", "reviewer").await);
    let source = agent
        .upload("determination.txt", std::fs::read(path).unwrap())
        .await;
    agent
        .submit(
            "excuse",
            files(include_str!("../cases/excuse/without_exceptions.dmn.yaml")),
            Some(&source),
        )
        .await;

    browser.log_in("owner").await;
    browser.visit("/drafts/excuse").await;
    browser
        .assert_says(
            "#first li:first-child[data-code=dropped_exception]",
            "6(4)(e)",
        )
        .await;
    browser.find("#source [data-code=dropped_exception]").await;
    browser.find("#rules [data-code=dropped_exception]").await;

    let corrected = agent
        .revise(
            "excuse",
            1,
            files(include_str!("../cases/excuse/with_exceptions.dmn.yaml")),
        )
        .await
        .expect(201);
    assert_eq!(corrected["findings"], json!([]));
    owner.sign("excuse").await;
    let facts = json!({
        "previous_failure_on": "2019-03-04", "no_demerit": true, "previously_excused": false,
        "referred": true, "refused": true, "completed_same": false,
    });
    let run = format!(
        "/runs/{}",
        agent.run("excuse", facts).await.expect(201)["id"]
            .as_str()
            .unwrap()
    );

    browser.visit("/").await;
    browser
        .assert_says("#waiting-runs", "not available or appropriate")
        .await;
    browser.follow("#waiting-runs h3 a").await;
    browser.click("[name='answer.unable'][value=true]").await;
    browser
        .fill("#reason", "In hospital for the whole course.")
        .await;
    browser.follow("#judge button").await;
    browser.assert_says("#judged", "Judged by owner").await;
    browser.follow("#replay button").await;
    browser.assert_says("#replayed", "identical").await;
    assert_eq!(
        agent.get(&run).await.expect(200)["outputs"],
        json!({"excluded": false})
    );
}

#[tokio::test]
async fn a_gaps_witness_opens_in_the_preview_and_fails_a_real_run() {
    let app = TestApp::new();
    let (agent, reviewer) = (
        app.agent("drafter"),
        app.person("reviewer", "reviewer").await,
    );
    let draft = agent
        .submit("fees", edited("\"<= 7\"", "\"< 7\""), None)
        .await;
    let gap = draft["findings"]
        .as_array()
        .unwrap()
        .iter()
        .find(|finding| finding["code"] == "gap")
        .unwrap();
    assert_eq!(
        (&gap["severity"], &gap["witness"]),
        (&json!("warning"), &json!({"days_late": 7}))
    );

    let review = reviewer.get("/drafts/fees").await;
    review.assert_says("[data-check~=dropped_exception]", "Not checked");
    review.assert_says("[data-check~=gap]", "1 finding");
    let preview = reviewer
        .get(&review.attributes("[data-code=gap] a[href*=preview]", "href")[0])
        .await
        .expect(200);
    preview.assert_says("main", "No rule");
    reviewer.sign("fees").await;
    agent
        .run("fees", gap["witness"].clone())
        .await
        .refused(422, "no_match");
}

#[tokio::test]
async fn the_diff_proves_a_reordering_and_shows_a_moved_bound() {
    let app = TestApp::new();
    let agent = app.agent("drafter");
    agent.submit_fees().await;
    let split = "{days_late: \"< 0\"}\n    then: {fee: 0}\n  - when: {days_late: \"[0..7]\"}";
    agent
        .revise("fees", 1, edited("{days_late: \"<= 7\"}", split))
        .await
        .expect(201);
    assert_eq!(
        agent.get("/drafts/fees/diff").await.expect(200)["behaviour"]["equivalent"],
        true
    );

    agent
        .revise(
            "fees",
            2,
            files(
                &TABLE
                    .replace("\"<= 7\"", "\"< 7\"")
                    .replace("\"> 7\"", "\">= 7\""),
            ),
        )
        .await
        .expect(201);
    let behaviour = agent.get("/drafts/fees/diff").await.expect(200)["behaviour"].clone();
    let change = &behaviour["changes"][0];
    assert_eq!(
        (
            &behaviour["equivalent"],
            &change["witness"],
            &change["before"]
        ),
        (&json!(false), &json!({"days_late": 7}), &json!({"fee": 0}))
    );
    assert_eq!(change["after"].to_string(), r#"{"fee":12.50}"#);
    app.person("reviewer", "reviewer")
        .await
        .get("/drafts/fees/diff")
        .await
        .assert_says("#behaviour", "Some outcomes change");
}

#[tokio::test]
async fn confirmed_boundary_cases_become_tests_that_later_revisions_must_pass() {
    let app = TestApp::new();
    let (agent, reviewer) = (
        app.agent("drafter"),
        app.person("reviewer", "reviewer").await,
    );
    agent.submit_fees().await;
    let page = reviewer.get("/drafts/fees/tests").await.expect(200);
    assert_eq!(page.texts("#untested a"), ["rule 1", "rule 2"]);
    reviewer.send(&page.form("#cases form")).await.expect(422);
    reviewer
        .send(&page.form("#cases form").tick_all())
        .await
        .expect(200);
    let page = reviewer.get("/drafts/fees/tests").await;
    page.assert_says("#untested", "Every rule decides at least one");
    page.assert_says("#cases", "no further cases");

    let mut moved = agent.get("/drafts/fees/revisions/2").await.expect(200)["files"].clone();
    moved[crate::support::drafts::TABLE_PATH] = json!(
        TABLE
            .replace("\"<= 7\"", "\"< 7\"")
            .replace("\"> 7\"", "\">= 7\"")
    );
    let failure = agent.revise("fees", 2, moved).await.expect(201)["findings"][0].clone();
    assert_eq!(
        (&failure["code"], &failure["witness"]),
        (&json!("test_failed"), &json!({"days_late": 7}))
    );
}

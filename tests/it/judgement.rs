//! Runs that wait for a person.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::agent::Reply;
use crate::support::drafts::{TABLE, files};
use crate::support::person::Form;
use crate::support::{Agent, Person, TestApp};

on_both_databases!(
    only_questions_that_still_matter_are_asked_and_the_run_then_replays,
    of_two_people_answering_at_once_only_one_is_recorded,
    a_revocation_stops_a_waiting_run_but_a_later_sign_off_does_not,
);

const WAIVER: &str = r#"id: waiver
hit_policy: FIRST
inputs:
  - {name: days_late, type: number}
  - {name: hardship, type: boolean, judgement: true, cites: {clause: "4(2)"}}
  - {name: good_record, type: boolean, judgement: true}
  - {name: honest_mistake, type: boolean, judgement: true}
outputs: [{name: waived, type: boolean}]
rules:
  - {when: {days_late: "<= 7"}, then: {waived: true}}
  - {when: {hardship: true}, then: {waived: true}}
  - {when: {good_record: true, honest_mistake: true}, then: {waived: true}}
default: {waived: false}
"#;

/// An agent, a reviewer, and the path of a run that waits.
async fn waiting_run(app: &TestApp, draft: Value) -> (Agent, Person, String) {
    let (agent, reviewer) = (
        app.agent("caller"),
        app.person("reviewer", "reviewer").await,
    );
    let source = agent
        .upload("terms.txt", crate::support::drafts::TERMS)
        .await;
    agent.submit("fees", draft, Some(&source)).await;
    reviewer.sign("fees").await;
    let run = agent.run("fees", json!({"days_late": 9})).await.expect(201);
    assert_eq!(
        (&run["status"], &run["outputs"]),
        (&json!("awaiting_judgement"), &Value::Null)
    );
    (
        agent,
        reviewer,
        format!("/runs/{}", run["id"].as_str().unwrap()),
    )
}

async fn answer(person: &Person, run: &str, question: &str, answer: &str) -> Form {
    person
        .get(run)
        .await
        .form("#judge")
        .set(&format!("answer.{question}"), answer)
        .set("reason", "<b>Seen the letter.</b>")
}

async fn only_questions_that_still_matter_are_asked_and_the_run_then_replays(mut app: TestApp) {
    let (agent, reviewer, run) = waiting_run(&app, files(WAIVER)).await;
    let inbox = reviewer.get("/").await;
    inbox.assert_says("#waiting-runs", "The librarian may waive a fee");
    inbox.assert_says("#waiting-runs", "days late: 9");

    // Neither a token nor a viewer can answer, and a person must give a reason.
    agent
        .run("fees", json!({"days_late": 9, "hardship": true}))
        .await
        .refused(422, "invalid_input");
    let form = answer(&reviewer, &run, "good_record", "false").await;
    Reply::to(agent.request(Method::POST, &form.action).form(&form.fields))
        .await
        .refused(403, "person_required");
    let viewer = app.person("viewer", "viewer").await;
    assert!(
        viewer.get(&run).await.texts("#judge").is_empty()
            && viewer.get("/").await.texts("#waiting-runs").is_empty()
    );
    let csrf = viewer
        .get(&run)
        .await
        .attributes("[name=csrf]", "value")
        .remove(0);
    viewer
        .send(&form.clone().set("csrf", &csrf))
        .await
        .expect(403);
    let refused = reviewer
        .send(&form.clone().set("reason", " "))
        .await
        .expect(422);
    assert_eq!(
        refused.attributes("[name='answer.good_record'][checked]", "value"),
        ["false"]
    );

    let page = reviewer.send(&form).await.expect(200);
    assert_eq!(
        page.attributes("#judge fieldset", "id"),
        ["answer.hardship"]
    );
    reviewer
        .send(&answer(&reviewer, &run, "honest_mistake", "true").await)
        .await
        .expect(422);
    let page = reviewer
        .send(&answer(&reviewer, &run, "hardship", "true").await)
        .await
        .expect(200);
    page.assert_says("#judged", "<b>Seen the letter.</b>");
    assert!(reviewer.get("/").await.texts("#waiting-runs").is_empty());

    app.restart();
    let done = agent.get(&run).await.expect(200);
    assert_eq!(
        (&done["status"], &done["outputs"], &done["questions"]),
        (&json!("completed"), &json!({"waived": true}), &json!([]))
    );
    let last = &done["judgements"][1];
    assert_eq!(
        (&last["question"]["id"], &last["answer"], &last["judged_by"]),
        (&json!("hardship"), &json!(true), &json!("reviewer"))
    );
    let replay = agent
        .post(&format!("{run}/replay"), json!({}))
        .await
        .expect(200);
    assert_eq!(
        replay,
        json!({"identical": true, "outputs": {"waived": true}})
    );
    reviewer.get("/audit").await.assert_says(
        "main",
        "gave a judgement in a run of fees, which completed it",
    );
}

async fn of_two_people_answering_at_once_only_one_is_recorded(app: TestApp) {
    let (agent, first, run) = waiting_run(&app, files(WAIVER)).await;
    let second = app.person("second", "reviewer").await;
    let (yes, no) = (
        answer(&first, &run, "hardship", "true").await,
        answer(&second, &run, "hardship", "false").await,
    );
    let (one, other) = tokio::join!(first.send(&yes), second.send(&no));
    assert_eq!(
        (one.status.min(other.status), one.status.max(other.status)),
        (200, 409)
    );
    assert_eq!(
        agent.get(&run).await.expect(200)["judgements"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

async fn a_revocation_stops_a_waiting_run_but_a_later_sign_off_does_not(app: TestApp) {
    let (agent, reviewer, finished) = waiting_run(&app, files(WAIVER)).await;
    let stopped = format!(
        "/runs/{}",
        agent.run("fees", json!({"days_late": 8})).await.expect(201)["id"]
            .as_str()
            .unwrap()
    );
    agent.revise("fees", 1, files(TABLE)).await.expect(201);
    reviewer.sign("fees").await;
    reviewer
        .send(&answer(&reviewer, &finished, "hardship", "true").await)
        .await
        .expect(200);
    assert_eq!(
        agent.get(&finished).await.expect(200)["outputs"],
        json!({"waived": true})
    );

    let form = answer(&reviewer, &stopped, "hardship", "true").await;
    reviewer.revoke("fees").await;
    reviewer
        .send(&form)
        .await
        .expect(409)
        .assert_says("#stopped", "cannot complete");
    let run = agent.get(&stopped).await.expect(200);
    assert_eq!(
        (&run["status"], &run["judgements"]),
        (&json!("awaiting_judgement"), &json!([]))
    );
    assert_eq!(run["stopped"], true);
    assert_eq!(agent.get(&finished).await.expect(200)["stopped"], false);
    reviewer
        .get("/judgements")
        .await
        .assert_says("main", "No run is waiting");
}

#[tokio::test]
async fn a_person_accepts_or_overrides_a_recommendation_and_both_are_recorded() {
    let app = TestApp::new();
    let mut draft = files(TABLE);
    draft["workflow.yaml"] = json!(
        "input_data: {days_late: {type: number}}\nnodes:
  - {id: charge, decision: tables/late_fee.dmn.yaml, inputs: [days_late], requires_human: true, decided_by: the librarian}
  - {id: total, expression: charge.fee + 1, inputs: [charge]}\n"
    );
    let (agent, reviewer, overridden) = waiting_run(&app, draft).await;
    let form = answer(&reviewer, &overridden, "charge.fee", "5").await;
    reviewer
        .send(&form.clone().tick_all())
        .await
        .expect(422)
        .assert_says(".error-summary", "not both");
    reviewer
        .send(&form)
        .await
        .expect(200)
        .assert_says("#judged", "Overrode");
    let run = agent.get(&overridden).await.expect(200);
    assert_eq!(run["outputs"], json!({"charge": {"fee": 5}, "total": 6}));
    assert_eq!(
        run["judgements"][0]["question"]["recommendation"].to_string(),
        r#"{"fee":12.50}"#
    );

    let accepted = format!(
        "/runs/{}",
        agent.run("fees", json!({"days_late": 1})).await.expect(201)["id"]
            .as_str()
            .unwrap()
    );
    let form = answer(&reviewer, &accepted, "charge.fee", "")
        .await
        .tick_all();
    reviewer
        .send(&form)
        .await
        .expect(200)
        .assert_says("#judged", "Accepted the recommendation");
    assert_eq!(
        agent
            .post(&format!("{accepted}/replay"), json!({}))
            .await
            .expect(200)["outputs"]["total"],
        1
    );
}

#[tokio::test]
async fn impact_reuses_a_persons_answers_where_the_same_is_asked() {
    let app = TestApp::new();
    let (agent, reviewer, run) = waiting_run(&app, files(WAIVER)).await;
    reviewer
        .send(&answer(&reviewer, &run, "hardship", "true").await)
        .await
        .expect(200);
    agent
        .revise("fees", 1, files(&WAIVER.replace("<= 7", "<= 6")))
        .await
        .expect(201);
    reviewer
        .get("/drafts/fees/impact")
        .await
        .assert_says("#impact", "would not change");
    agent
        .revise(
            "fees",
            2,
            files(&WAIVER.replace("hardship", "severe_hardship")),
        )
        .await
        .expect(201);
    reviewer
        .get("/drafts/fees/impact")
        .await
        .assert_says("#changed", "Would wait for a person");
}

//! Panels, rounds, threads and escalation.

use countersign::party::Party;
use countersign::review::anchor::Anchor;
use countersign::review::{Rank, Verdict};
use countersign::service::Service;
use countersign::service::caller::Person;
use countersign::service::panel::Intervention;
use countersign::service::reviews::{NewComment, NewReview, ThreadAction};
use serde_json::{Value, json};

use crate::support::app::PASSWORD;
use crate::support::drafts::{TABLE, TABLE_PATH, edited, files};
use crate::support::{Agent, TestApp};

on_both_databases!(
    a_round_converges_when_the_whole_panel_approves_and_no_thread_blocks,
    three_failed_rounds_escalate_until_a_person_acts,
    an_agents_drop_is_advice_and_a_persons_is_final,
    threads_follow_their_place_and_only_a_person_resolves_a_persons,
);

/// A reviewer who calls the service directly, on the server's database. The pages have their own tests.
async fn owner(app: &TestApp) -> (Service, Person) {
    app.add_person("owner", "reviewer");
    let service = Service::open(&app.database.url).await.unwrap();
    let secret = service.log_in("owner", PASSWORD, "test").await.unwrap();
    let person = service.find_person(&secret).await.unwrap().unwrap();
    (service, person)
}

fn verdict(revision: i64, verdict: Verdict, comments: Vec<NewComment>) -> NewReview {
    NewReview {
        revision,
        verdict,
        summary: None,
        comments,
    }
}

async fn status(agent: &Agent) -> Value {
    agent.draft("fees").await["status"].clone()
}

async fn inbox(service: &Service, person: &Person) -> usize {
    service
        .inbox(person, &Default::default())
        .await
        .unwrap()
        .items
        .len()
}

async fn a_round_converges_when_the_whole_panel_approves_and_no_thread_blocks(app: TestApp) {
    let (drafter, critic) = (app.agent("drafter"), app.agent("critic"));
    let (service, owner) = owner(&app).await;
    drafter.submit_fees().await;
    service
        .set_panel(&owner, "fees", &[owner.party(), Party::agent("critic")])
        .await
        .unwrap();
    assert!(
        service
            .set_panel(&owner, "fees", &[Party::person("critic")])
            .await
            .is_err()
    );
    assert_eq!(inbox(&service, &owner).await, 1);

    drafter
        .review("fees", 1, "approve", json!([]))
        .await
        .expect(201);
    service
        .review(
            &owner.caller(),
            "fees",
            verdict(1, Verdict::Approve, vec![]),
        )
        .await
        .unwrap();
    assert_eq!(
        (status(&drafter).await, inbox(&service, &owner).await),
        (json!("in_review"), 0)
    );

    let comments =
        json!([{"body": "A nit.", "rank": "P3"}, {"body": "Is 7 inclusive?", "rule": 1}]);
    assert_eq!(
        critic
            .review("fees", 1, "approve", comments)
            .await
            .expect(201)["status"],
        "changes_requested"
    );
    drafter
        .post("/drafts/fees/threads/2/resolve", json!({}))
        .await
        .refused(403, "person_required");
    critic
        .post("/drafts/fees/threads/2/resolve", json!({}))
        .await
        .expect(200);
    assert_eq!(
        (status(&drafter).await, inbox(&service, &owner).await),
        (json!("converged"), 1)
    );

    // Approvals belong to the revision that they were given on.
    assert_eq!(
        drafter.revise("fees", 1, files(TABLE)).await.expect(201)["status"],
        "in_review"
    );
    critic
        .review("fees", 1, "approve", json!([]))
        .await
        .refused(409, "stale_revision");
}

async fn three_failed_rounds_escalate_until_a_person_acts(app: TestApp) {
    let (drafter, critic) = (app.agent("drafter"), app.agent("critic"));
    let (service, owner) = owner(&app).await;
    let object = async |revision| {
        critic
            .review("fees", revision, "request_changes", json!([]))
            .await
            .expect(201)["status"]
            .clone()
    };
    drafter.submit_fees().await;
    for revision in 1..=2 {
        assert_eq!(object(revision).await, "changes_requested");
        drafter
            .revise("fees", revision, files(TABLE))
            .await
            .expect(201);
    }
    assert_eq!(
        (object(3).await, inbox(&service, &owner).await),
        (json!("escalated"), 1)
    );
    critic
        .review("fees", 3, "approve", json!([]))
        .await
        .expect(201);
    drafter
        .revise("fees", 3, files(TABLE))
        .await
        .refused(409, "escalated");
    object(3).await;

    service
        .intervene(&owner, "fees", Intervention::Extend { rounds: 1 }, None)
        .await
        .unwrap();
    drafter.revise("fees", 3, files(TABLE)).await.expect(201);
    assert_eq!(object(4).await, "escalated");
    service
        .intervene(&owner, "fees", Intervention::TakeOver, None)
        .await
        .unwrap();
    assert_eq!(
        (status(&drafter).await, inbox(&service, &owner).await),
        (json!("changes_requested"), 1)
    );
    drafter
        .revise("fees", 4, files(TABLE))
        .await
        .refused(409, "taken_over");

    // A sign-off ends the review, and the next one starts afresh.
    app.person("signer", "reviewer").await.sign("fees").await;
    critic
        .review("fees", 4, "approve", json!([]))
        .await
        .refused(409, "review_closed");
    assert_eq!(
        drafter.revise("fees", 4, files(TABLE)).await.expect(201)["review"]["round"],
        1
    );
}

async fn an_agents_drop_is_advice_and_a_persons_is_final(app: TestApp) {
    let drafter = app.agent("drafter");
    let (service, owner) = owner(&app).await;
    drafter.submit_fees().await;
    assert_eq!(
        drafter
            .review("fees", 1, "drop", json!([]))
            .await
            .expect(201)["status"],
        "escalated"
    );
    drafter
        .revise("fees", 1, files(TABLE))
        .await
        .refused(409, "escalated");

    service
        .review(&owner.caller(), "fees", verdict(1, Verdict::Drop, vec![]))
        .await
        .unwrap();
    assert_eq!(
        (status(&drafter).await, inbox(&service, &owner).await),
        (json!("dropped"), 0)
    );
    drafter
        .revise("fees", 1, files(TABLE))
        .await
        .refused(409, "dropped");
    drafter
        .review("fees", 1, "approve", json!([]))
        .await
        .refused(409, "dropped");

    service
        .intervene(&owner, "fees", Intervention::Extend { rounds: 2 }, None)
        .await
        .unwrap();
    drafter.revise("fees", 1, files(TABLE)).await.expect(201);
}

async fn threads_follow_their_place_and_only_a_person_resolves_a_persons(app: TestApp) {
    let (service, owner) = owner(&app).await;
    // An agent is not the person whose name it shares.
    let agent = app.agent("owner");
    agent.submit_fees().await;
    let comment = |anchor| NewComment {
        body: "Look again.".to_owned(),
        rank: Rank::P2,
        anchor,
    };
    let on_rule = |rule: &str| Anchor {
        rule: Some(rule.to_owned()),
        ..Anchor::default()
    };
    let on_clause = Anchor {
        clause: Some("s 4(2)".to_owned()),
        ..Anchor::default()
    };
    let on_line = Anchor {
        line: Some(15),
        ..Anchor::default()
    };
    service
        .save_comment(&owner, "fees", 1, comment(on_rule("2")))
        .await
        .unwrap();
    assert_eq!(
        agent.get("/drafts/fees/threads").await.expect(200)["items"],
        json!([])
    );
    let comments = vec![comment(on_rule("1")), comment(on_clause), comment(on_line)];
    service
        .review(
            &owner.caller(),
            "fees",
            verdict(1, Verdict::RequestChanges, comments),
        )
        .await
        .unwrap();
    for nowhere in [
        json!({"rule": 3}),
        json!({"clause": "9(9)"}),
        json!({"line": 99}),
        json!({"file": "other.yaml"}),
    ] {
        let mut comment = nowhere;
        comment["body"] = json!("Here.");
        agent
            .review("fees", 1, "approve", json!([comment]))
            .await
            .refused(422, "bad_anchor");
    }

    // Rule 1 goes, and rule 2 is edited and takes its number.
    let (start, end) = (
        TABLE.find("  - when").unwrap(),
        TABLE.rfind("  - when").unwrap(),
    );
    agent
        .revise(
            "fees",
            1,
            files(&TABLE.replace(&TABLE[start..end], "").replace("12.50", "15")),
        )
        .await
        .expect(201);
    let threads = agent
        .get("/drafts/fees/threads?state=open")
        .await
        .expect(200)["items"]
        .clone();
    assert_eq!(
        (
            &threads[0]["file"],
            &threads[0]["rule"],
            &threads[0]["place_gone"]
        ),
        (&json!(TABLE_PATH), &json!("1"), &json!(false))
    );
    assert_eq!(threads[1]["place_gone"], true);
    assert_eq!(threads[1]["quotation"], "days_late: at most 7 → fee: 0");
    assert_eq!(
        (&threads[2]["clause"], &threads[3]["line"]),
        (&json!("4(2)"), &json!(12))
    );

    agent
        .revise("fees", 2, edited("12.50", "16"))
        .await
        .expect(201);
    agent
        .post("/drafts/fees/threads/1/resolve", json!({}))
        .await
        .refused(403, "person_required");
    let thread = agent
        .post("/drafts/fees/threads/1/comments", json!({"body": "Done."}))
        .await
        .expect(201);
    assert_eq!(
        (&thread["state"], &thread["comments"][1]["revision"]),
        (&json!("open"), &json!(3))
    );
    service
        .act_on_thread(&owner.caller(), "fees", 1, ThreadAction::Resolve, None)
        .await
        .unwrap();
    agent
        .post("/drafts/fees/threads/1/reopen", json!({}))
        .await
        .refused(403, "person_required");
    assert_eq!(agent.draft("fees").await["review"]["blocking_threads"], 3);
}

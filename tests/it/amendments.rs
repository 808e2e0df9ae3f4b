//! A source gets a new version.

use serde_json::{Value, json};

use crate::support::TestApp;
use crate::support::drafts::{TABLE, TABLE_PATH, TERMS, files};

on_both_databases!(a_draft_in_force_is_flagged_and_its_citations_are_carried);

/// A new first limb, which renumbers the other two, and a higher fee.
fn amended() -> String {
    let new_limb = "(a) <i>double</i>, if the item was recalled;\n(b) nothing";
    TERMS
        .replace("(b) $12.50", "(c) $15")
        .replace("(a) nothing", new_limb)
}

fn codes(draft: &Value) -> Vec<&str> {
    draft["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["code"].as_str().unwrap())
        .collect()
}

async fn a_draft_in_force_is_flagged_and_its_citations_are_carried(app: TestApp) {
    let (agent, reviewer) = (
        app.agent("drafter"),
        app.person("reviewer", "reviewer").await,
    );
    let old = agent.upload("terms.txt", TERMS).await;
    let table = format!("{TABLE}  source_sha256: {old} # pinned\n").replace('\n', "\r\n");
    agent.submit("fees", files(&table), None).await;
    reviewer.sign("fees").await;
    agent
        .review(
            "fees",
            1,
            "comment",
            json!([{"body": "Inclusive?", "clause": "4(1)(a)"}]),
        )
        .await
        .expect(201);

    // A change elsewhere flags nothing.
    agent
        .upload(
            "terms.txt",
            format!("{TERMS}5 Lost cards\n(1) A new card costs $2.\n"),
        )
        .await;
    assert!(reviewer.get("/").await.texts("#overtaken").is_empty());
    reviewer
        .get("/drafts/fees")
        .await
        .assert_says(".source-update", "None of the words");

    let new = agent.upload("terms.txt", amended()).await;
    let inbox = reviewer.get("/").await;
    inbox.assert_says("#overtaken", "4(1)(a) added and 4(1)(c) reworded");
    let page = reviewer
        .get(&inbox.attributes("#overtaken .why a", "href")[0])
        .await
        .expect(200);
    page.assert_says(
        "#summary",
        "1 clause reworded, 1 clause added and 1 clause renumbered",
    );
    assert_eq!(
        (page.texts("#clauses del"), page.texts("#clauses i")),
        (vec!["$12.50,".to_owned()], vec![])
    );
    let changes = agent
        .get(&format!("/sources/{new}/changes?from={old}"))
        .await
        .expect(200);
    assert_eq!(changes["drafts_in_force"][0]["draft"], "fees");
    assert_eq!(
        agent.draft("fees").await["source_updates"][0]["affecting"][1]["before"]["id"],
        "4(1)(b)"
    );

    reviewer
        .send(
            &reviewer
                .get("/drafts/fees")
                .await
                .form(".source-update form"),
        )
        .await
        .expect(200);
    let moved = agent.get("/drafts/fees/revisions/2").await.expect(200);
    let expected = table
        .replace("4(1)(b)", "4(1)(c)")
        .replace("4(1)(a)", "4(1)(b)")
        .replace(&old, &format!("\"{new}\""));
    assert_eq!(
        (&moved["files"][TABLE_PATH], &moved["in_force"]),
        (&json!(expected), &json!(1))
    );
    assert_eq!(moved["unmapped"][0]["clause"], "4(1)(a)");
    assert!(
        codes(&moved).contains(&"ungrounded_number"),
        "the old fee should be found out: {moved}"
    );
    assert_eq!(
        agent.get("/drafts/fees/threads").await.expect(200)["items"][0]["clause"],
        "4(1)(b)"
    );
}

#[tokio::test]
async fn a_number_that_has_passed_to_another_clause_is_never_cited_in_silence() {
    let app = TestApp::new();
    let agent = app.agent("drafter");
    let old = agent.upload("terms.txt", TERMS).await;
    let by_id = files(&TABLE.replace(", quote: \"no more than 7 days\"", ""));
    for name in ["kept", "carried"] {
        agent.submit(name, by_id.clone(), Some(&old)).await;
    }
    let new = agent.upload("terms.txt", amended()).await;
    let kept = agent
        .post(
            "/drafts/kept/revisions",
            json!({"base": 1, "files": by_id, "source_sha256": new}),
        )
        .await
        .expect(201);
    assert_eq!(
        (codes(&kept)[0], &kept["findings"][0]["clause"]),
        ("stale_citation", &json!("4(1)(b)"))
    );

    let shorter = TERMS.replace(
        "(a) nothing, if it is no more than 7 days late; or\n(b)",
        "(a)",
    );
    let shorter = agent.upload("terms.txt", shorter).await;
    let carried = agent
        .post(
            "/drafts/carried/source",
            json!({"base": 1, "source_sha256": shorter}),
        )
        .await
        .expect(201);
    assert_eq!(
        (codes(&carried)[0], &carried["findings"][0]["rule"]),
        ("bad_citation", &json!("1"))
    );
}

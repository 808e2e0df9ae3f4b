//! Sources, drafts and revisions as an agent submits them.

use serde_json::{Value, json};

use crate::shared_data::shared;
use crate::support::TestApp;
use crate::support::drafts::{TABLE, TABLE_PATH, TERMS, edited, files};

on_both_databases!(
    a_source_keeps_every_character_and_has_versions,
    a_revision_is_stored_byte_for_byte,
    a_refused_submission_stores_nothing,
    one_of_many_racing_revisions_wins,
    drafts_are_searched_and_paged,
    ten_thousand_rules_fit,
);

fn values<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item[key].as_str().unwrap())
        .collect()
}

fn with_provenance(line: &str) -> Value {
    edited("provenance:\n", &format!("provenance:\n  {line}\n"))
}

async fn a_source_keeps_every_character_and_has_versions(app: TestApp) {
    let agent = app.agent("drafter");
    let upload = async |bytes: &[u8]| agent.post_bytes("/sources?name=terms.txt", bytes).await;
    let first = upload(TERMS.as_bytes()).await.expect(201);
    assert_eq!(
        values(&first["clauses"], "id"),
        ["4", "4(1)", "4(1)(a)", "4(1)(b)", "4(2)"]
    );
    assert_eq!(values(&first["clauses"], "text").concat(), TERMS);
    assert_eq!(first["clauses"][2]["parent"], "4(1)");
    assert_eq!(upload(TERMS.as_bytes()).await.expect(201), first);

    let utf16: Vec<u8> = format!("\u{feff}{}", TERMS.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let second = upload(&utf16).await.expect(201);
    assert_eq!(second["version"], 2);
    assert_eq!(
        values(&second["clauses"], "words"),
        values(&first["clauses"], "words")
    );
    let path = format!(
        "/api/v1/sources/{}/document",
        second["sha256"].as_str().unwrap()
    );
    assert_eq!(
        agent
            .request(reqwest::Method::GET, &path)
            .send()
            .await
            .unwrap()
            .bytes()
            .await
            .unwrap(),
        utf16
    );

    let problem = upload(b"1 Fees\nCaf\xE9")
        .await
        .refused(422, "invalid_source");
    assert!(
        problem["detail"].as_str().unwrap().contains("line 2"),
        "{problem}"
    );
    upload(b" \n").await.refused(422, "invalid_source");
    agent
        .post_bytes("/sources", TERMS)
        .await
        .refused(422, "invalid_request");
}

#[tokio::test]
async fn each_corpus_document_is_split_under_its_published_hash() {
    let Some(corpus) = shared("corpus") else {
        return;
    };
    let app = TestApp::new();
    let agent = app.agent("drafter");
    let mut documents = 0;
    for folder in std::fs::read_dir(corpus)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
    {
        let text = std::fs::read_to_string(folder.join("source.txt"))
            .or_else(|_| std::fs::read_to_string(folder.join("source.md")))
            .unwrap();
        let source = agent
            .post_bytes("/sources?name=source", text.clone())
            .await
            .expect(201);
        assert!(
            std::fs::read_to_string(folder.join("expected.yaml"))
                .unwrap()
                .contains(source["sha256"].as_str().unwrap())
        );
        assert_eq!(values(&source["clauses"], "text").concat(), text);
        documents += 1;
    }
    assert_eq!(documents, 10);
}

async fn a_revision_is_stored_byte_for_byte(app: TestApp) {
    let agent = app.agent("drafter");
    let first = agent.submit_fees().await;
    let saved_on_windows = files(&format!(
        "\u{feff}# “Fees”\u{a0}é  \r\n{}",
        TABLE.replace('\n', "\r\n")
    ));
    let second = agent
        .revise("fees", 1, saved_on_windows.clone())
        .await
        .expect(201);
    assert_ne!(second["digest"], first["digest"]);
    assert_eq!(
        (&second["findings"], &second["unmapped"]),
        (&json!([]), &first["unmapped"])
    );
    assert_eq!(
        agent.get("/drafts/fees/revisions/2").await.expect(200)["files"],
        saved_on_windows
    );
    assert_eq!(
        agent.get("/drafts/fees/revisions/1").await.expect(200)["files"],
        files(TABLE)
    );

    agent
        .revise("fees", 2, edited("12.50", "15"))
        .await
        .expect(201);
    let diff = agent.get("/drafts/fees/diff?from=1&to=3").await.expect(200);
    assert!(
        diff["unified"]
            .as_str()
            .unwrap()
            .contains("-    then: {fee: 12.50}\n+    then: {fee: 15}\n"),
        "{diff}"
    );
    assert_ne!(diff["behaviour"]["equivalent"], true);
    assert_eq!(
        agent.get("/drafts/fees/diff?from=1&to=2").await.expect(200)["behaviour"]["equivalent"],
        true
    );
    agent
        .get("/drafts/fees/diff?from=1&to=4")
        .await
        .refused(404, "not_found");
}

/// Stored sign-offs name digests, so this value must never change.
#[tokio::test]
async fn the_digest_of_a_known_revision_is_pinned() {
    let app = TestApp::new();
    let workflow = json!({"workflow.yaml": "name: one\nversion: \"1\"\nnodes:\n  - {id: one, expression: \"1\"}\n"});
    assert_eq!(
        app.agent("drafter").submit("one", workflow, None).await["digest"],
        "74b535492ec9a93c549845443ef74bbf4ee7469bf06f024606449b9d6fbe67ce"
    );
}

async fn a_refused_submission_stores_nothing(app: TestApp) {
    let agent = app.agent("drafter");
    let submit = async |files: Value| {
        agent
            .post(
                "/drafts",
                json!({"name": "fees", "kind": "decision", "files": files}),
            )
            .await
    };
    let broken = TABLE
        .replace("hit_policy", "hit_polcy")
        .replace("\"> 7\"", "\"> seven\"");
    let problem = submit(files(&broken)).await.refused(422, "invalid_draft");
    let finding = problem["findings"]
        .as_array()
        .unwrap()
        .iter()
        .find(|finding| finding["line"] == 3)
        .unwrap();
    assert_eq!(finding["file"], TABLE_PATH);
    assert!(finding.to_string().contains("hit_policy"), "{finding}");
    for bad in [
        json!({}),
        json!({"../fee.dmn.yaml": TABLE}),
        files(&format!("{TABLE}# \0")),
        files(""),
        files("["),
    ] {
        submit(bad).await.refused(422, "invalid_draft");
    }
    submit(with_provenance("source_sha256: \"00ff\""))
        .await
        .refused(422, "unknown_source");
    let nul = json!({"name": "fees", "kind": "decision", "files": files(TABLE), "message": "a\0b"});
    agent
        .post("/drafts", nul)
        .await
        .refused(422, "invalid_request");
    agent.get("/drafts/fees").await.refused(404, "not_found");
    assert_eq!(
        app.database.texts("SELECT action FROM audit_log").await,
        ["token.added"]
    );

    submit(files(TABLE)).await.expect(201);
    submit(files(TABLE)).await.refused(409, "name_taken");
}

#[tokio::test]
async fn an_agent_cannot_claim_a_review_anywhere() {
    let app = TestApp::new();
    let agent = app.agent("drafter");
    let draft = |files: Value| json!({"name": "other", "kind": "decision", "files": files});
    let claims = [
        with_provenance("reviewed_by: [reviewer]"),
        with_provenance("reviewed_by: reviewer"),
        with_provenance("reviewed_by: []"),
        with_provenance("reviewed_at: 2027-01-01"),
        files(&format!("{TABLE}reviewed_by: reviewer\n")),
        files(&format!("{TABLE}  reviewed_by: reviewer\nunknown_key: 1\n")),
    ];
    agent.submit_fees().await;
    for claim in claims {
        agent
            .post("/drafts", draft(claim.clone()))
            .await
            .refused(422, "self_review");
        agent
            .revise("fees", 1, claim)
            .await
            .refused(422, "self_review");
    }
    for (key, value) in [
        ("reviewed_by", json!(["reviewer"])),
        ("provenance", json!({"reviewed_by": "reviewer"})),
    ] {
        let mut request = draft(files(TABLE));
        request[key] = value;
        agent
            .post("/drafts", request)
            .await
            .refused(422, "self_review");
    }
}

#[tokio::test]
async fn provenance_is_settled_from_the_request_the_files_and_the_base() {
    let app = TestApp::new();
    let agent = app.agent("drafter");
    let source = agent.upload("terms.txt", TERMS).await;
    let other_source = agent
        .upload("other.txt", "1 Other terms\n(1) Fees are due at once.\n")
        .await;
    let create = async |name: &str, files: Value, model: Value, source: Value| {
        agent.post("/drafts", json!({"name": name, "kind": "decision", "files": files, "generated_by": model, "source_sha256": source})).await
    };
    let names_model = || with_provenance("generated_by: model-a");
    let names_source = || with_provenance(&format!("source_sha256: \"{source}\""));
    create("a", names_model(), json!("model-b"), Value::Null)
        .await
        .refused(422, "provenance_conflict");
    create("a", names_source(), Value::Null, json!(other_source))
        .await
        .refused(422, "provenance_conflict");
    assert_eq!(
        create("a", names_model(), Value::Null, Value::Null)
            .await
            .expect(201)["provenance"]["generated_by"],
        "model-a"
    );

    let provenance = create("b", names_source(), json!(" "), Value::Null)
        .await
        .expect(201)["provenance"]
        .clone();
    assert_eq!(provenance["generated_by"], "drafter (model not declared)");
    assert_eq!(
        (&provenance["source_sha256"], &provenance["source_doc"]),
        (&json!(source), &json!("terms.txt"))
    );
    assert_eq!(
        (&provenance["submitted_by"], &provenance["reviewed_by"]),
        (&json!("drafter"), &json!([]))
    );

    let carried = agent.revise("b", 1, files(TABLE)).await.expect(201);
    assert_eq!(
        (
            &carried["provenance"]["source_sha256"],
            &carried["findings"]
        ),
        (&json!(source), &json!([]))
    );
    let dropped = agent
        .post(
            "/drafts/b/revisions",
            json!({"base": 2, "files": files(TABLE), "source_sha256": null}),
        )
        .await
        .expect(201);
    assert_eq!(values(&dropped["findings"], "code"), ["no_source"]);
    assert_ne!(dropped["digest"], carried["digest"]);
}

#[tokio::test]
async fn citing_a_clause_does_not_cover_its_limbs() {
    let app = TestApp::new();
    let agent = app.agent("drafter");
    agent.submit_fees().await;
    let draft = agent
        .revise(
            "fees",
            1,
            edited("{clause: \"4(1)(b)\"}", "{clause: \"4(1)\"}"),
        )
        .await
        .expect(201);
    assert_eq!(values(&draft["unmapped"], "clause"), ["4(1)(b)", "4(2)"]);
    assert_eq!(
        values(&draft["unmapped"], "reason"),
        ["unaddressed", "discretion"]
    );
    assert_eq!(
        draft["unmapped"][0]["text"],
        "$12.50, if it is more than 7 days late."
    );
}

async fn one_of_many_racing_revisions_wins(app: TestApp) {
    let agent = app.agent("drafter");
    agent.submit_fees().await;
    let other = app.twin();
    let racers = [&app.url, &other.url]
        .into_iter()
        .cycle()
        .zip(20..28)
        .map(|(url, fee)| {
            let agent = crate::support::Agent::new(url, &agent.token);
            tokio::spawn(async move {
                agent
                    .revise("fees", 1, edited("12.50", &fee.to_string()))
                    .await
                    .status
            })
        });
    let mut statuses = Vec::new();
    for racer in racers.collect::<Vec<_>>() {
        statuses.push(racer.await.unwrap());
    }
    statuses.sort_unstable();
    assert_eq!(statuses, [201, 409, 409, 409, 409, 409, 409, 409]);
    assert_eq!(agent.draft("fees").await["revision"], 2);
}

async fn drafts_are_searched_and_paged(app: TestApp) {
    let agent = app.agent("drafter");
    for name in ["Late_Fees", "late-returns", "parking"] {
        agent.submit(name, files(TABLE), None).await;
    }
    agent
        .review("parking", 1, "approve", json!([]))
        .await
        .expect(201);
    let list = async |query: &str| agent.get(&format!("/drafts?{query}")).await.expect(200);
    assert_eq!(
        values(&list("q=LATE").await["items"], "name"),
        ["late-returns", "Late_Fees"]
    );
    assert_eq!(
        values(&list("q=late_").await["items"], "name"),
        ["Late_Fees"]
    );
    assert_eq!(list("q=%25'").await["items"], json!([]));
    assert_eq!(
        values(&list("status=converged").await["items"], "name"),
        ["parking"]
    );
    let first = list("limit=2").await;
    let second = list(&format!(
        "limit=2&cursor={}",
        first["next"].as_str().unwrap()
    ))
    .await;
    assert_eq!(
        (values(&second["items"], "name"), &second["next"]),
        (vec!["Late_Fees"], &Value::Null)
    );
}

async fn ten_thousand_rules_fit(app: TestApp) {
    let mut table =
        "id: bands\nversion: \"1\"\nhit_policy: UNIQUE\ninputs: [{name: n, type: number}]\n"
            .to_owned();
    table += "outputs: [{name: band, type: number}]\ndefault: {band: -1}\nrules:\n";
    for band in 0..10_000 {
        table += &format!(
            "  - when: {{n: \"[{band}..{})\"}}\n    then: {{band: {band}}}\n",
            band + 1
        );
    }
    let (agent, reviewer) = (
        app.agent("drafter"),
        app.person("reviewer", "reviewer").await,
    );
    agent.submit("bands", files(&table), None).await;
    reviewer.sign("bands").await;
    assert_eq!(
        agent.run("bands", json!({"n": 9998.5})).await.expect(201)["outputs"],
        json!({"band": 9998})
    );
}

//! The review page and what hangs off it, used as a person without JavaScript would.

use fantoccini::Locator;
use reqwest::Method;
use reqwest::multipart::{Form as Multipart, Part};
use serde_json::{Value, json};

use crate::shared_data::shared;
use crate::support::browser::Browser;
use crate::support::drafts::{TABLE, TABLE_PATH, TERMS, edited, files};
use crate::support::person::Form;
use crate::support::{Agent, Page, Person, TestApp};

const FEES: &str = "/drafts/fees";
const MARKUP: &str = r#"</textarea><i id="injected">'&amp; #%?"#;

/// A server with the draft `fees`, its agent and a reviewer.
async fn fees() -> (TestApp, Agent, Person) {
    let app = TestApp::new();
    let agent = app.agent("drafter");
    agent.submit_fees().await;
    let reviewer = app.person("reviewer", "reviewer").await;
    (app, agent, reviewer)
}

fn clause(id: &str) -> String {
    format!("[data-clause='{id}']")
}

#[track_caller]
fn href(page: &Page, css: &str) -> String {
    let found = page.attributes(css, "href").into_iter().next();
    found.unwrap_or_else(|| panic!("no link {css} on {}", page.path))
}

/// Every link within the page must lead to exactly one element.
#[track_caller]
fn assert_links_land(page: &Page) {
    let ids = page.attributes("[id]", "id");
    for link in page.attributes("a[href^='#']", "href") {
        assert_eq!(
            ids.iter().filter(|id| **id == link[1..]).count(),
            1,
            "{link}"
        );
    }
}

async fn comment_form(person: &Person, place: &str, body: &str) -> Form {
    let page = person.get(FEES).await;
    let link = href(&page, &format!("{place} a.comment"));
    person
        .get(&link)
        .await
        .expect(200)
        .form("#comment-form")
        .set("body", body)
}

async fn threads(agent: &Agent) -> String {
    agent
        .get("/drafts/fees/threads")
        .await
        .expect(200)
        .to_string()
}

#[tokio::test]
async fn source_and_table_link_both_ways() {
    let (_app, _, reviewer) = fees().await;
    let page = reviewer.get(FEES).await.expect(200);
    assert_eq!(page.attributes(".unmapped", "data-clause"), ["4(2)"]);
    page.assert_says(&clause("4(2)"), "Unmapped Left to discretion");
    page.assert_says(&clause("4(2)"), "Hardship is for the librarian to judge");
    assert_eq!(page.text("#count-unmapped"), "1 of 4 clauses unmapped");
    assert_eq!(page.texts("#source mark"), ["no more than 7 days"]);
    assert_eq!(page.texts("[data-rule] .when"), ["at most 7", "over 7"]);
    page.assert_says(".hit-policy", "Only one rule may apply");
    page.assert_says("#findings", "There are no findings");
    page.assert_says("#provenance", "The model test-model");
    page.assert_says("#provenance", "uploaded by drafter (agent)");

    let id = |css: &str| format!("#{}", page.attributes(css, "id")[0]);
    assert_eq!(
        href(&page, "[data-rule='2'] .cites a"),
        id(&clause("4(1)(b)"))
    );
    assert_eq!(
        href(&page, "[data-clause='4(1)(b)'] .citing"),
        id("[data-rule='2']")
    );
    assert_links_land(&page);

    let written = reviewer.get("/drafts/fees?text=written&layout=list").await;
    assert_eq!(
        written.texts("[data-rule] .when"),
        ["days_late: <= 7", "days_late: > 7"]
    );
    let unknown = reviewer.get("/drafts/fees?clause=9").await;
    unknown.assert_says("#not-found", "The source has no clause “9”");
}

#[tokio::test]
async fn real_sources_are_shown_whole() {
    let Some(corpus) = shared("corpus") else {
        return;
    };
    let (_app, agent, reviewer) = fees().await;
    let letters = |text: &str| String::from_iter(text.chars().filter(|c| c.is_alphanumeric()));
    let folders = std::fs::read_dir(corpus)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let documents =
        folders.flat_map(|folder| ["source.txt", "source.md"].map(|name| folder.join(name)));
    let documents: Vec<_> = documents.filter(|path| path.is_file()).collect();
    assert!(documents.len() >= 10);
    for (number, path) in documents.iter().enumerate() {
        let (name, text) = (
            format!("document-{number}"),
            std::fs::read_to_string(path).unwrap(),
        );
        let source = agent.upload(&name, text.clone()).await;
        agent.submit(&name, files(TABLE), Some(&source)).await;
        let written = reviewer.get(&format!("/drafts/{name}?text=written")).await;
        assert_eq!(
            written.text("#source .words"),
            Vec::from_iter(text.split_whitespace()).join(" "),
            "{path:?}"
        );
        let drawn = reviewer.get(&format!("/drafts/{name}")).await;
        assert_links_land(&drawn);
        if !text.contains("](") {
            assert_eq!(
                letters(&drawn.text("#source .words")),
                letters(&text),
                "{path:?}"
            );
        }
    }
}

#[tokio::test]
async fn findings_stand_at_their_rows_and_lead_the_page() {
    let (_app, agent, reviewer) = fees().await;
    let table = TABLE
        .replace("    cites: {clause: \"4(1)(b)\"}\n", "")
        .replace("no more than", "fewer than");
    let cases = "- {name: early, inputs: {days_late: 1}, expect: {fee: 0}}\n\
                 - {name: late, inputs: {days_late: 9}, expect: {fee: 1}}\n";
    reviewer.get(FEES).await;
    agent
        .revise(
            "fees",
            1,
            json!({TABLE_PATH: table, "tests/fees.yaml": cases}),
        )
        .await
        .expect(201);
    let page = reviewer.get(FEES).await;
    assert_eq!(
        page.attributes("#first .finding", "data-code"),
        ["bad_citation", "test_failed", "uncited_rule"]
    );
    assert_eq!(
        page.texts("#count-errors, #count-warnings"),
        ["2 errors", "1 warning"]
    );
    assert_eq!(
        page.attributes("[data-rule='2'] ~ tr .finding", "data-code"),
        ["uncited_rule"]
    );
    assert_eq!(
        page.attributes("[data-clause='4(1)(a)'] .finding", "data-code"),
        ["bad_citation"]
    );
    page.assert_says("[data-rule='1']", "Not in the source");
    page.assert_says("[data-rule='2']", "Cites nothing");
    assert_eq!(
        page.texts(".case summary"),
        ["✕ Fails late", "✓ Passes early"]
    );
    assert_eq!(
        href(&page, "#first a[href*=preview]"),
        "/drafts/fees/preview?revision=2&inputs=%7B%22days_late%22%3A9%7D"
    );
    assert_eq!(href(&page, "#changed a"), "/drafts/fees/diff?from=1&to=2");
}

#[tokio::test]
async fn cases_past_the_reported_failures_are_not_said_to_pass() {
    let (_app, agent, reviewer) = fees().await;
    let case = |days| json!({"name": "case", "inputs": {"days_late": days}, "expect": {"fee": 0}});
    let cases = serde_json::to_string_pretty(&Vec::from_iter((0..300).map(case))).unwrap();
    agent
        .revise(
            "fees",
            1,
            json!({TABLE_PATH: TABLE, "tests/fees.yaml": cases}),
        )
        .await
        .expect(201);
    reviewer
        .get(FEES)
        .await
        .assert_says("#test-cases", "Passing: 8 of 300");
}

#[tokio::test]
async fn a_checked_mark_is_private_and_lapses_with_its_row_or_clause() {
    let (app, agent, reviewer) = fees().await;
    let page = reviewer.get(FEES).await;
    for mark in page.attributes("button.check", "value") {
        reviewer
            .send(&page.form("#checks").with("check", &mark))
            .await
            .expect(200);
    }
    let checked = async |person: &Person| {
        person
            .get(FEES)
            .await
            .attributes("button.check", "aria-pressed")
    };
    assert_eq!(checked(&reviewer).await, ["true", "true"]);
    assert_eq!(
        checked(&app.person("other", "reviewer").await).await,
        ["false", "false"]
    );

    let added = edited(
        "rules:\n",
        "rules:\n  - {when: {days_late: \"< 0\"}, then: {fee: 0}}\n",
    );
    agent.revise("fees", 1, added).await.expect(201);
    assert_eq!(checked(&reviewer).await, ["false", "true", "true"]);
    agent
        .revise("fees", 2, edited("12.50", "13"))
        .await
        .expect(201);
    assert_eq!(checked(&reviewer).await, ["true", "false"]);
    let source = agent
        .upload("terms.txt", TERMS.replace("nothing,", "nothing at all,"))
        .await;
    let revision = json!({"base": 3, "files": files(TABLE), "source_sha256": source});
    agent
        .post("/drafts/fees/revisions", revision)
        .await
        .expect(201);
    assert_eq!(checked(&reviewer).await, ["false", "true"]);

    let page = reviewer.get(FEES).await;
    assert_eq!(page.text("#count-rows"), "1 of 2 rows left to check");
    let mark = &page.attributes("[name=uncheck]", "value")[0];
    reviewer
        .send(&page.form("#checks").with("uncheck", mark))
        .await;
    assert_eq!(checked(&reviewer).await, ["false", "false"]);
}

#[tokio::test]
async fn saved_comments_stay_private_until_the_verdict() {
    let (_app, agent, reviewer) = fees().await;
    for (place, body) in [
        (clause("4(2)"), "Who judges?"),
        ("[data-rule='1']".to_owned(), "Never mind"),
    ] {
        let form = comment_form(&reviewer, &place, body).await;
        reviewer
            .send(&form.with("send", "later"))
            .await
            .assert_says(".pane .unsent", body);
    }
    assert!(!threads(&agent).await.contains("Who judges?"));
    let page = reviewer.get(FEES).await;
    let second = &page.attributes("#unsent button", "value")[1];
    let page = reviewer
        .send(&page.form("#unsent").with("comment", second))
        .await;
    let verdict = page
        .form("#verdict-form")
        .set("verdict", "request_changes")
        .set("summary", "One question.");
    let page = reviewer.send(&verdict).await.expect(200);
    page.assert_says(
        "[data-clause='4(2)'] [data-thread='1']",
        "P1 Must fix Open; blocks sign-off",
    );
    page.assert_says("#verdicts", "reviewer Requested changes One question.");
    assert_eq!(page.text("#count-threads"), "1 open thread");
    let sent = threads(&agent).await;
    assert!(sent.contains("Who judges?") && !sent.contains("Never mind"));
}

#[tokio::test]
async fn a_thread_is_carried_answered_and_kept_when_its_place_goes() {
    let (_app, agent, reviewer) = fees().await;
    let form = comment_form(&reviewer, "[data-rule='2']", "Too high").await;
    reviewer
        .send(&form.with("send", "request_changes"))
        .await
        .expect(200);
    assert_eq!(agent.draft("fees").await["status"], "changes_requested");

    agent
        .revise("fees", 1, edited("12.50", "12"))
        .await
        .expect(201);
    let page = reviewer.get(FEES).await;
    let origin = href(&page, "[data-rule='2'] ~ tr [data-thread='1'] .origin a");
    reviewer
        .get(&origin)
        .await
        .assert_says(".byline", "Revision 1 of 2");

    let form = page.form("[data-thread='1'] form");
    let page = reviewer
        .send(&form.clone().set("body", "Better").with("step", "resolve"))
        .await;
    page.assert_says("[data-thread='1']", "Resolved by reviewer");
    page.assert_says("[data-thread='1']", "Better");
    assert_eq!(page.text("#count-threads"), "0 open threads");
    reviewer
        .send(&form.with("step", "reopen"))
        .await
        .expect(200);

    let without = &TABLE[..TABLE.find("  - when: {days_late: \"> 7\"}").unwrap()];
    agent.revise("fees", 2, files(without)).await.expect(201);
    let page = reviewer.get("/drafts/fees?thread=1").await;
    page.assert_says("#lost [data-thread='1'] blockquote", "days_late: over 7");
    assert_links_land(&page);
}

#[tokio::test]
async fn refused_forms_keep_what_was_typed() {
    let (_app, agent, reviewer) = fees().await;
    let blank = comment_form(&reviewer, &clause("4(2)"), " ")
        .await
        .set("rank", "P3");
    let page = reviewer.send(&blank).await.expect(422);
    page.assert_says(".field-error", "Write the comment.");
    assert_eq!(
        page.attributes("[name=rank][checked], [name=clause]", "value"),
        ["4(2)", "P3"]
    );

    let comment = comment_form(&reviewer, "[data-rule='1']", MARKUP).await;
    let verdict = reviewer
        .get(FEES)
        .await
        .form("#verdict-form")
        .set("verdict", "approve")
        .set("summary", MARKUP);
    agent
        .revise("fees", 1, edited("12.50", "12"))
        .await
        .expect(201);
    let page = reviewer
        .send(&comment.with("send", "comment"))
        .await
        .expect(409);
    assert_eq!(page.text("#body"), MARKUP);
    let again = page.form("#comment-form").with("send", "comment");
    let thread = reviewer
        .send(&again)
        .await
        .expect(200)
        .form("[data-thread='1'] form");

    // An approval of one revision is not left chosen for the next.
    let page = reviewer.send(&verdict).await.expect(409);
    assert_eq!(page.text("#summary"), MARKUP);
    assert_eq!(
        page.attributes("[name=verdict][checked]", "value"),
        ["comment"]
    );

    let long = "x".repeat(20_001);
    let page = reviewer.send(&thread.set("body", &long)).await.expect(422);
    assert_eq!(page.text("#body"), long);
}

#[tokio::test]
async fn a_person_sets_the_panel_and_ends_an_escalation() {
    let (app, agent, reviewer) = fees().await;
    let critic = app.agent("critic");
    let panel = reviewer
        .get(FEES)
        .await
        .form("#panel-form")
        .with("panel", "agent:critic");
    let refused = reviewer
        .send(&panel.clone().with("panel", "person:nobody"))
        .await
        .expect(422);
    assert_eq!(
        refused.attributes("[name=panel][checked]", "value"),
        ["agent:critic"]
    );
    let page = reviewer.send(&panel).await;
    page.assert_says("#verdicts", "Round 1 of 3");
    page.assert_says(".seats", "critic (agent) No verdict yet");

    critic
        .review("fees", 1, "drop", json!([]))
        .await
        .expect(201);
    let page = reviewer.get(FEES).await;
    page.assert_says("#stopped", "Escalated. critic (agent) advises dropping");
    let form = page.form("#stopped form").set("reason", MARKUP);
    let refused = reviewer
        .send(&form.clone().with("step", "extend").set("rounds", "9"))
        .await
        .expect(422);
    assert_eq!(refused.text("#reason"), MARKUP);
    for (step, says) in [
        ("take_over", "reviewer has taken this draft over"),
        ("drop", "reviewer dropped this draft"),
    ] {
        reviewer
            .send(&form.clone().with("step", step))
            .await
            .assert_says("#stopped", says);
    }
    let page = reviewer
        .send(&form.with("step", "extend"))
        .await
        .expect(200);
    assert!(page.texts("#stopped").is_empty());
    agent
        .revise("fees", 1, edited("12.50", "12"))
        .await
        .expect(201);
}

#[tokio::test]
async fn signing_and_revoking_show_on_the_page_and_in_the_history() {
    let (_app, agent, reviewer) = fees().await;
    let receipt = reviewer.sign("fees").await;
    let page = reviewer.get(FEES).await;
    page.assert_says("#in-force", "This revision is in force, signed by reviewer");
    page.assert_says(&clause("4(2)"), "Set aside by reviewer");
    assert_eq!(href(&page, "#signers a"), receipt.path);

    agent
        .revise(
            "fees",
            1,
            edited(
                "{clause: \"4(1)(b)\"}",
                "[{clause: \"4(1)(b)\"}, {clause: \"4(2)\"}]",
            ),
        )
        .await
        .expect(201);
    let page = reviewer.get(FEES).await;
    page.assert_says("#in-force", "The revision on this page does not run");
    page.assert_says(".partly-mapped[data-clause='4(2)']", "Partly mapped");
    reviewer.revoke("fees").await;
    let page = reviewer.get(FEES).await;
    page.assert_says("#revoked", "Revision 1 was revoked by reviewer");
    page.assert_says("#revoked", "The terms have changed.");

    let history = reviewer.get("/drafts/fees/history").await.expect(200);
    assert_eq!(history.attributes(".chapter", "data-revision"), ["2", "1"]);
    let events = ["Submitted", "✓ Signed off", "Came into force", "✕ Revoked"];
    assert_eq!(history.texts("[data-revision='1'] .events .tag"), events);
    assert_eq!(
        href(&history, "main a[href^='/audit']"),
        "/audit?draft=fees"
    );
}

#[tokio::test]
async fn an_altered_revision_is_not_shown_but_can_be_revoked() {
    let (app, agent, reviewer) = fees().await;
    reviewer.sign("fees").await;
    app.database
        .execute("UPDATE revision_files SET content = REPLACE(content, '12.50', '99')")
        .await;
    let page = reviewer.get(FEES).await.expect(409);
    assert!(page.texts("[data-rule]").is_empty());
    assert_eq!(href(&page, "#altered a"), "/drafts/fees/revoke");

    reviewer.revoke("fees").await;
    let page = reviewer.get(FEES).await;
    page.assert_says(".byline", "Nothing is in force");
    assert_eq!(agent.draft("fees").await["in_force"], Value::Null);
}

#[tokio::test]
async fn a_viewer_sees_no_control_and_can_use_none() {
    let (app, agent, _) = fees().await;
    agent
        .review("fees", 1, "drop", json!([{"body": "No", "clause": "4(2)"}]))
        .await
        .expect(201);
    let viewer = app.person("viewer", "viewer").await;
    for path in [
        FEES,
        "/drafts/fees/threads/1",
        "/drafts/fees/panel",
        "/sources",
    ] {
        let page = viewer.get(path).await.expect(200);
        assert!(
            page.texts("main form, main button, a.comment").is_empty(),
            "{path}"
        );
    }
    viewer.get("/drafts/fees/comment").await.expect(403);
    viewer.get("/drafts/fees/reviews").await.expect(403);
}

#[tokio::test]
async fn a_workflow_is_drawn_and_listed() {
    let (_app, agent, reviewer) = fees().await;
    let workflow = format!(
        "name: Charges
input_data: {{days_late: {{type: number}}}}
nodes:
  - {{id: damage, edge: {{agent: inspector}}, gate: {{schema: schemas/damage.json}}}}
  - {{id: income, todo: {{fact: income, type: number}}}}
  - {{id: fee, decision: {TABLE_PATH}, inputs: [days_late], requires_human: true}}
  - {{id: total, expression: fee.output + damage, inputs: [fee, damage]}}
"
    );
    let files = json!({TABLE_PATH: TABLE, "workflow.yaml": workflow, "schemas/damage.json": r#"{"type": "number"}"#});
    agent.submit("charges", files, None).await;
    let page = reviewer.get("/drafts/charges").await.expect(200);
    let boxes = [
        "Fact of record: days_late",
        "From an agent: damage",
        "To do: income",
        "A person decides: fee",
        "Calculation: total",
    ];
    assert_eq!(page.texts("svg title"), boxes);
    assert_eq!(page.texts("svg .arrow").len(), 3);
    assert_eq!(
        href(&page, "[data-node=fee]"),
        format!("#table:{TABLE_PATH}")
    );
    page.assert_says("[data-rule=total]", "Uses fee, damage");
    assert_eq!(
        page.attributes("[data-rule=income] ~ tr .finding", "data-code"),
        ["todo_open"]
    );
    assert!(page.texts("#source").is_empty());
    assert_eq!(
        page.attributes("#left-out .unmapped", "data-clause"),
        ["4(2)"]
    );
    page.assert_says("[data-check~=bad_citation]", "Not checked");
    assert_links_land(&page);
}

#[tokio::test]
async fn links_find_their_way_across_the_pages_of_a_large_draft() {
    let (_app, agent, reviewer) = fees().await;
    let text: String = (1..=400)
        .map(|n| format!("{n} Fees\n(1) A fee of ${n} is payable.\n\n"))
        .collect();
    let source = agent.upload("long.txt", text).await;
    let rule = |n| json!({"when": {"n": format!("{n}")}, "then": {"fee": n}, "cites": {"clause": format!("{n}(1)")}});
    let table = json!({
        "id": "long", "hit_policy": "FIRST", "rules": Vec::from_iter((1..=400).map(rule)),
        "inputs": [{"name": "n", "type": "number"}], "outputs": [{"name": "fee", "type": "number"}],
    });
    agent
        .submit("long", files(&table.to_string()), Some(&source))
        .await;
    let page = reviewer.get("/drafts/long").await;
    assert_eq!(
        (
            page.texts("[data-rule]").len(),
            page.texts("[data-clause]").len()
        ),
        (200, 500)
    );
    assert_links_land(&page);
    let page = reviewer
        .get(&href(&page, "[data-clause='230(1)'] .citing"))
        .await;
    page.assert_says("[data-rule='230']", "230(1)");
    let page = reviewer
        .get(&href(&page, "[data-rule='399'] .cites a"))
        .await;
    page.assert_says(&clause("399(1)"), "A fee of $399");
    page.assert_says("[data-rule='399']", "399(1)");
    reviewer
        .get("/drafts/long?clause=s+300(1)")
        .await
        .assert_says(&clause("300(1)"), "$300");
    reviewer
        .get("/drafts/long?rule=400")
        .await
        .assert_says(&clause("400(1)"), "Rule 400");
}

#[tokio::test]
async fn markup_in_any_field_stays_text() {
    let (_app, agent, reviewer) = fees().await;
    let source = agent
        .upload(
            "%3Ci%20id=injected%3E",
            format!("1 Fees\n(1) Pay {MARKUP} now.\n(2) Or not.\n"),
        )
        .await;
    let table = json!({
        "id": "odd", "name": MARKUP, "version": MARKUP, "hit_policy": "FIRST",
        "inputs": [{"name": MARKUP, "expression": "kind", "type": "string", "values": [MARKUP]}],
        "outputs": [{"name": "say", "type": "string"}],
        "rules": [{"id": MARKUP, "when": {}, "then": {"say": MARKUP}, "annotation": MARKUP, "cites": {"clause": "1(1)"}}],
        "provenance": {"source": MARKUP, "unmapped": [{"clause": "1(2)", "reason": "external", "note": MARKUP}]},
    });
    let cases = json!([{"name": MARKUP, "inputs": {"kind": MARKUP}, "expect": {"say": "no"}}]);
    let files =
        json!({"tables/a b&c.dmn.yaml": table.to_string(), "tests/a.yaml": cases.to_string()});
    let revision = json!({"base": 1, "files": files, "source_sha256": source, "generated_by": MARKUP, "message": MARKUP});
    agent
        .post("/drafts/fees/revisions", revision)
        .await
        .expect(201);
    let form = comment_form(&reviewer, "[data-rule]", MARKUP).await;
    let page = reviewer.send(&form).await.expect(200);
    let page = reviewer
        .send(&page.form("#verdict-form").set("summary", MARKUP))
        .await
        .expect(200);
    assert_eq!(page.attributes("[data-rule]", "data-rule"), [MARKUP]);
    assert_eq!(page.text("[data-rule] ~ tr [data-thread] .prose"), MARKUP);
    assert_links_land(&page);
    let source_page = format!("/sources/{source}");
    for path in [
        FEES,
        "/drafts/fees?text=written",
        "/drafts/fees/history",
        "/drafts/fees/threads/1",
        "/sources",
        &source_page,
    ] {
        let page = reviewer.get(path).await.expect(200);
        assert!(page.texts("#injected").is_empty(), "{path}");
        page.assert_says("main", "injected");
    }
}

#[tokio::test]
async fn a_source_is_uploaded_read_and_downloaded() {
    let (_app, _, reviewer) = fees().await;
    let csrf = reviewer
        .get("/sources")
        .await
        .attributes("main [name=csrf]", "value")
        .remove(0);
    let upload = async |text: &'static str| {
        let form = Multipart::new()
            .text("csrf", csrf.clone())
            .text("name", "terms.txt");
        let form = form.part("source", Part::text(text).file_name("new.md"));
        Page::of(reviewer.request(Method::POST, "/sources").multipart(form)).await
    };
    let refused = upload(" \n").await.expect(422);
    refused.assert_says(".field-error", "the document has no text");
    assert_eq!(refused.attributes("#name", "value"), ["terms.txt"]);

    let text = "# Rates\r\n\r\n| City | Limit |\r\n|---|---|\r\n| Leeds | $150 |\r\n";
    let page = upload(text).await.expect(200);
    page.assert_says(".facts", "By reviewer");
    page.assert_says("#versions", "Version 1, by drafter (agent)");
    assert_eq!(
        page.texts(".document .words > *:is(th, td)"),
        ["City", "Limit", "Leeds", "$150"]
    );
    assert_eq!(
        page.texts(".margin code"),
        page.attributes("[data-clause]", "data-clause")
    );
    assert_eq!(
        reviewer.get(&href(&page, "a[href$=original]")).await.html,
        text
    );
}

#[tokio::test]
async fn the_script_follows_links_checks_rows_and_keeps_keys_out_of_fields() {
    let (app, _, reviewer) = fees().await;
    let Some(browser) = Browser::open(&app).await else {
        return;
    };
    browser.log_in("reviewer").await;
    browser.visit(FEES).await;
    browser.click("[data-rule='1'] .cites a").await;
    browser
        .assert_says(".chosen mark.followed", "no more than 7 days")
        .await;

    browser.click("[data-rule='1'] button.check").await;
    // The mark shows only once the server has stored it.
    let marked = Locator::Css("[data-rule='1'] [aria-pressed=true]");
    browser.client.wait().for_element(marked).await.unwrap();
    browser.assert_says("#count-rows", "1 of 2").await;
    reviewer
        .get(FEES)
        .await
        .assert_says("#count-rows", "1 of 2");

    let press = async |css, keys| browser.find(css).await.send_keys(keys).await.unwrap();
    press("#rules", "jj").await;
    browser.find(".chosen[data-rule='2']").await;
    press("#summary", "kc").await;
    browser.click("#keys summary").await;
    browser.click("#use-keys").await;
    press("#rules", "k").await;
    browser.find(".chosen[data-rule='2']").await;
    browser.click("#use-keys").await;
    press("#rules", "c").await;
    let form = Locator::Css("#comment-form");
    browser.client.wait().for_element(form).await.unwrap();
    browser
        .assert_says("#comment-form h2", "Comment on rule 2")
        .await;
}

#[tokio::test]
async fn long_lists_of_threads_and_of_clauses_left_out_end_in_a_count() {
    let (_app, agent, reviewer) = fees().await;
    let markers = (1..=1_200).map(|n| format!("    - {{clause: c{n}, reason: external}}\n"));
    let table = format!("{TABLE}{}", String::from_iter(markers));
    agent.submit("bare", files(&table), None).await;
    let comments = json!(vec![json!({"body": "Why?", "rule": 1}); 160]);
    for _ in 0..2 {
        let review = agent.review("bare", 1, "comment", comments.clone());
        review.await.expect(201);
    }
    let page = reviewer.get("/drafts/bare").await.expect(200);
    assert_eq!(page.texts("#left-out [data-clause]").len(), 500);
    page.assert_says("#more-left-out", "And 701 more");
    assert_eq!(page.texts("#discussion .links a").len(), 300);
    page.assert_says("#discussion", "and 20 more");
}

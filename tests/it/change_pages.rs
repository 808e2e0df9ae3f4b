//! The pages for comparing, reading, changing and trying a draft, and for its runs.

use reqwest::Method;
use reqwest::multipart::{Form as Multipart, Part};
use serde_json::{Value, json};

use crate::support::drafts::{TABLE, TABLE_PATH, TERMS, edited, files};
use crate::support::person::Form;
use crate::support::{Agent, Page, Person, TestApp};

const MARKUP: &str = "</textarea><script>alert(1)</script>";

const WORKFLOW: &str = r#"name: Loans
input_data:
  loan: {schema: schemas/loan.json}
  member: {type: string, values: [adult, child]}
  credit: {type: number, nullable: true}
nodes:
  - {id: fee, decision: tables/fees/late.yaml, inputs: [loan, member]}
  - {id: owed, expression: "fee.amount + 0.1", inputs: [fee]}
"#;

const LATE: &str = r#"id: late
hit_policy: FIRST
inputs:
  - {name: days, expression: loan.returned_on - loan.due_on, type: days}
  - {name: member, type: string, values: [adult, child]}
  - {name: hardship, expression: loan.hardship, type: boolean, judgement: true, cites: {clause: "4(2)"}}
outputs:
  - {name: amount, type: number}
rules:
  - id: grace
    when: {days: "<= 7"}
    then: {amount: 0}
    cites: {clause: "4(1)(a)"}
  - id: waived
    when:
      hardship: true   # the librarian's call
    then: {amount: 0}
  - id: charged
    then:
      amount: {feel: loan.price * 0.1}
    cites: {clause: "4(1)(b)"}
"#;

const LOAN: &str = r#"{"type": "object", "required": ["due_on", "returned_on", "price"], "properties": {
  "due_on": {"type": "string", "format": "date"}, "returned_on": {"type": "string", "format": "date"},
  "price": {"type": "number", "minimum": 0}, "tags": {"type": "array"}, "hardship": {"type": "boolean"}}}"#;

const CASES: &str = "- name: on time
  inputs: {loan: {due_on: 2027-01-01, returned_on: 2027-01-02, price: 5}, member: adult, credit: null}
  expect: {fee: {amount: 0}}
";

fn loans() -> Value {
    json!({"workflow.yaml": WORKFLOW, "tables/fees/late.yaml": LATE, "schemas/loan.json": LOAN, "tests/cases.yaml": CASES})
}

/// A server that holds `fees` and `loans`, their author, and a reviewer.
async fn start() -> (TestApp, Agent, Person) {
    let app = TestApp::new();
    let agent = app.agent("drafter");
    agent.submit_fees().await;
    let source = agent.upload("terms.txt", TERMS).await;
    agent.submit("loans", loans(), Some(&source)).await;
    let person = app.person("reviewer", "reviewer").await;
    (app, agent, person)
}

async fn open(person: &Person, path: &str) -> Page {
    person.get(path).await.expect(200)
}

/// Posts a form with files chosen in it: the field, the file's name and its bytes.
async fn send_files(person: &Person, form: &Form, chosen: &[(&str, &str, &[u8])]) -> Page {
    let mut body = Multipart::new();
    for (name, value) in &form.fields {
        body = body.text(name.clone(), value.clone());
    }
    for (field, name, bytes) in chosen {
        body = body.part(
            field.to_string(),
            Part::bytes(bytes.to_vec()).file_name(name.to_string()),
        );
    }
    Page::of(person.request(Method::POST, &form.action).multipart(body)).await
}

async fn stored(person: &Person, draft: &str, path: &str) -> String {
    let address = format!("/drafts/{draft}/files?file={path}&download=1");
    let response = person.request(Method::GET, &address).send().await.unwrap();
    assert_eq!(response.status(), 200, "{address}");
    String::from_utf8(response.bytes().await.unwrap().into()).unwrap()
}

fn value<'a>(form: &'a Form, field: &str) -> &'a str {
    &form
        .fields
        .iter()
        .find(|(name, _)| name == field)
        .unwrap()
        .1
}

#[tokio::test]
async fn the_diff_labels_rules_and_shows_both_values_in_the_cell() {
    let (_app, agent, person) = start().await;
    let table = |rules: &[(&str, &str)]| {
        let rules = rules.iter().map(|(id, cell)| {
            format!("  - {{id: {id}, when: {{n: \"{cell}\"}}, then: {{r: 1}}}}\n")
        });
        let head = "id: t\nhit_policy: FIRST\ninputs: [{name: n, type: number}]\noutputs: [{name: r, type: number}]\nrules:\n";
        files(&format!("{head}{}", String::from_iter(rules)))
    };
    let before = [
        ("a", "1"),
        ("b", "2"),
        ("c", "3"),
        ("d", "4"),
        ("e", "> 5"),
        ("f", "6"),
        ("g", "7"),
    ];
    agent.submit("t", table(&before), None).await;
    agent
        .review(
            "t",
            1,
            "request_changes",
            json!([{"body": "Why?", "rule": "d"}]),
        )
        .await
        .expect(201);
    let after = [
        ("g", "7"),
        ("a", "1"),
        ("b", "2"),
        ("c", "3"),
        ("d", "4"),
        ("e", ">= 1500"),
        ("x", "8"),
    ];
    agent.revise("t", 1, table(&after)).await.expect(201);

    let page = open(&person, "/drafts/t/diff").await;
    assert_eq!(
        page.attributes(".grid tbody tr", "class"),
        ["moved", "fold", "unchanged", "changed", "removed", "added"]
    );
    assert_eq!(
        (page.text(".changed del"), page.text(".changed ins")),
        ("over 5".into(), "at least 1,500".into())
    );
    page.assert_says(".changed", "was: over 5 now: at least 1,500");
    page.assert_says(".moved", "was 7");
    page.assert_says(".fold", "3 unchanged rules");
    page.assert_says(".unchanged", "Open thread");
    page.assert_says("#text ins", ">= 1500");
    let unfolded = open(&person, &page.attributes(".fold a", "href")[0]).await;
    assert_eq!(unfolded.texts("tr.unchanged").len(), 4);
}

#[tokio::test]
async fn a_wide_rule_lists_only_the_conditions_that_matter() {
    let (_app, agent, person) = start().await;
    let table = |when: &str| {
        let inputs =
            ["a", "b", "c", "d", "e", "f"].map(|name| json!({"name": name, "type": "boolean"}));
        let rest = "id: t\nhit_policy: FIRST\noutputs: [{name: r, type: number}]";
        files(&format!(
            "{rest}\ninputs: {}\nrules: [{{id: x, when: {when}, then: {{r: 1}}}}]",
            json!(inputs)
        ))
    };
    agent
        .submit("wide", table("{a: true, c: true}"), None)
        .await;
    agent
        .revise("wide", 1, table("{a: true, f: false}"))
        .await
        .expect(201);
    let page = open(&person, "/drafts/wide/diff").await;
    assert_eq!(
        page.text("td.group-when"),
        "a: yes c: was: yes now: any f: was: any now: no"
    );
}

#[tokio::test]
async fn every_sort_of_change_shows_outside_the_text() {
    let (_app, agent, person) = start().await;
    let (table, workflow) = ("tables/fees/late.yaml", "workflow.yaml");
    let cases = [
        (table, "FIRST", "UNIQUE", "UNIQUE"),
        (
            table,
            "type: days",
            "type: days, nullable: true",
            "or no value",
        ),
        (
            table,
            "loan.returned_on - loan.due_on",
            "loan.due_on - loan.returned_on",
            "loan.due_on - loan.returned_on",
        ),
        (table, " judgement: true,", "", "the facts"),
        (
            table,
            "[adult, child]",
            "[child, adult]",
            "“child”, “adult”",
        ),
        (
            table,
            "amount, type: number",
            "amount, type: number, nullable: true",
            "or no value",
        ),
        (table, "rules:", "default: {amount: 99}\nrules:", "99"),
        (
            table,
            "\"4(1)(a)\"}",
            "\"4(1)(a)\", quote: nothing}",
            "“nothing”",
        ),
        (table, "    cites: {clause: \"4(1)(b)\"}\n", "", "$12.50"),
        (table, "id: late\n", "id: later\nversion: 2\n", "later"),
        (
            table,
            "id: grace\n",
            "id: grace\n    annotation: A week\n",
            "A week",
        ),
        (workflow, "+ 0.1", "+ 0.2", "fee.amount + 0.2"),
        (
            workflow,
            "member]}",
            "member], requires_human: true}",
            "a person",
        ),
        (workflow, "number, nullable: true", "number", "number"),
        ("schemas/loan.json", "\"minimum\": 0", "\"minimum\": 3", "3"),
        ("tests/cases.yaml", "amount: 0", "amount: 4", "amount: 4"),
    ];
    for (base, (path, from, to, shown)) in (1..).zip(cases) {
        let mut changed = loans();
        changed[path] = changed[path].as_str().unwrap().replacen(from, to, 1).into();
        agent.revise("loans", base, changed).await.expect(201);
        open(&person, "/drafts/loans/diff?from=1")
            .await
            .assert_says(".grid ins", shown);
    }
}

#[tokio::test]
async fn the_diff_starts_where_the_reviewer_last_looked_and_claims_only_what_is_proved() {
    let (_app, agent, person) = start().await;
    open(&person, "/drafts/fees/diff")
        .await
        .assert_says("main", "only one revision");
    agent
        .revise("fees", 1, files(&TABLE.replace('\n', "\r\n")))
        .await
        .expect(201);
    let source = agent
        .upload("terms.txt", TERMS.replace("$12.50", "$15"))
        .await;
    let revision = json!({"base": 2, "files": edited("12.50", "15"), "source_sha256": source, "message": MARKUP});
    agent
        .post("/drafts/fees/revisions", revision)
        .await
        .expect(201);

    let page = open(&person, "/drafts/fees/diff").await;
    page.assert_says("h2", "from revision 1 to revision 3 Since you last looked");
    page.assert_says(".grid ins", "terms.txt, version 2");
    page.assert_says(".grid ins", "$15,");
    page.assert_says(".message", MARKUP);
    assert!(!page.text("#behaviour").contains("No outcome changes"));

    let page = open(&person, "/drafts/fees/diff?from=1&to=2").await;
    page.assert_says("#behaviour", "No outcome changes");
    page.assert_says("#text h3", "line ends changed");
    person.get("/drafts/fees/diff?from=9").await.expect(404);
}

#[tokio::test]
async fn a_long_table_is_paged_in_the_diff_and_in_its_file() {
    let (_app, agent, person) = start().await;
    let table = |result: usize| {
        let rules = (0..1_200)
            .map(|n| format!("  - {{id: r{n}, when: {{n: {n}}}, then: {{r: {result}}}}}\n"));
        let head = "id: t\nhit_policy: FIRST\ninputs: [{name: n, type: number}]\noutputs: [{name: r, type: number}]\nrules:\n";
        files(&format!("{head}{}", String::from_iter(rules)))
    };
    agent.submit("long", table(1), None).await;
    agent.revise("long", 1, table(2)).await.expect(201);
    let page = open(&person, "/drafts/long/diff?page=6").await;
    page.assert_says("#summary", "1,200 rules changed");
    assert_eq!(page.texts("tr.changed").len(), 200);
    page.assert_says("tr.changed:last-child", "r1199");
    let page = open(
        &person,
        &format!("/drafts/long/files?file={TABLE_PATH}&line=1205"),
    )
    .await;
    page.assert_says(".wanted", "r1199");
    assert_eq!(page.texts(".line").len(), 205);
}

#[tokio::test]
async fn files_show_findings_at_their_lines_and_viewers_get_no_controls() {
    let (app, agent, person) = start().await;
    agent
        .revise("fees", 1, edited("4(1)(b)", MARKUP))
        .await
        .expect(201);
    let page = open(&person, "/drafts/fees/files").await;
    page.assert_says("#L14", MARKUP);
    page.assert_says("#L14 + .line-finding", "Error:");
    assert!(page.texts("main script").is_empty());
    let comment = &page.attributes("#L14 .comment", "href")[0];
    assert_eq!(
        comment,
        "/drafts/fees/comment?revision=2&file=tables%2Flate_fee.dmn.yaml&line=14"
    );
    person
        .get("/drafts/fees/files?file=absent")
        .await
        .expect(404);

    let viewer = app.person("viewer", "viewer").await;
    let page = open(&viewer, "/drafts/fees/files").await;
    assert!(page.texts(".comment, a[href*=edit]").is_empty());
    for path in [
        "/upload",
        "/drafts/fees/edit",
        "/drafts/fees/edit?rule=1",
        "/drafts/fees/preview",
    ] {
        viewer.get(path).await.expect(403);
    }
}

#[tokio::test]
async fn an_upload_finds_each_files_place_and_a_refusal_loses_nothing() {
    let (_app, agent, person) = start().await;
    let broken = LATE
        .replace("hit_policy: FIRST", "hit_policy: FIRTS")
        .replace('\n', "\r\n");
    let workflow = format!("\u{feff}\n{WORKFLOW}# {MARKUP}\n");
    let form = open(&person, "/upload").await.form("#editor");
    let form = form
        .set("name", "mine")
        .set("generated_by", MARKUP)
        .set("pasted", CASES);
    let chosen: [(_, _, &[u8]); 4] = [
        ("files", "late.yaml", broken.as_bytes()),
        ("files", "workflow.yaml", workflow.as_bytes()),
        ("files", "loan.json", LOAN.as_bytes()),
        ("source", "mine.txt", TERMS.as_bytes()),
    ];
    let page = send_files(&person, &form, &chosen).await.expect(422);
    page.assert_says(".error-summary a", "tables/fees/late.yaml, line 2");
    page.assert_says(".error-summary .offending", "hit_policy: FIRTS");
    assert!(page.texts("main script").is_empty());
    agent.get("/drafts/mine").await.refused(404, "not_found");

    let form = page.form("#editor");
    let corrected = value(&form, "text.0").replace("FIRTS", "FIRST");
    assert_eq!(
        person.send(&form.set("text.0", &corrected)).await.path,
        "/drafts/mine"
    );
    assert_eq!(
        stored(&person, "mine", "tables/fees/late.yaml").await,
        LATE.replace('\n', "\r\n")
    );
    assert_eq!(stored(&person, "mine", "workflow.yaml").await, workflow);
    assert_eq!(stored(&person, "mine", "schemas/loan.json").await, LOAN);
    assert_eq!(stored(&person, "mine", "tests/cases.yaml").await, CASES);
    let provenance = &agent.draft("mine").await["provenance"];
    assert_eq!(
        (&provenance["source_doc"], &provenance["generated_by"]),
        (&json!("mine.txt"), &json!(MARKUP))
    );
}

#[tokio::test]
async fn an_upload_that_is_no_draft_says_why() {
    let (_app, _, person) = start().await;
    let form = open(&person, "/upload")
        .await
        .form("#editor")
        .set("name", "fees");
    let table = ("files", "t.dmn.yaml", TABLE.as_bytes());
    for (chosen, status, words) in [
        (vec![], 422, "Choose the draft’s files"),
        (
            vec![("files", "terms.txt", TERMS.as_bytes())],
            422,
            "goes under “Source document”",
        ),
        (
            vec![table, ("files", "a.yaml", b"ok\ncaf\xE9")],
            422,
            "a.yaml was left out, because line 2",
        ),
        (vec![table, table], 422, "Two files have this path"),
        (vec![table], 409, "already a draft called fees"),
    ] {
        send_files(&person, &form, &chosen)
            .await
            .expect(status)
            .assert_says(".error-summary", words);
    }
}

#[tokio::test]
async fn editing_changes_only_what_was_touched() {
    let (_app, agent, person) = start().await;
    let mut first = loans();
    let (note, late) = ("\n\u{feff}one\r\ntwo\rthree", LATE.replace('\n', "\r\n"));
    (
        first["notes.md"],
        first["old.md"],
        first["tables/fees/late.yaml"],
    ) = (note.into(), "old".into(), late.clone().into());
    agent.revise("loans", 1, first).await.expect(201);
    let form = open(&person, "/drafts/loans/edit").await.form("#editor");
    person
        .send(&form)
        .await
        .expect(422)
        .assert_says(".error-summary", "Nothing has changed");

    let text = value(&form, "text.3").replace("<= 7", "<= 9");
    let form = form
        .set("text.3", &text)
        .set("remove.1", "on")
        .set("path.4", "tests/renamed.yaml");
    let schema = LOAN.replace("\"minimum\": 0", "\"minimum\": 1");
    let page = send_files(&person, &form, &[("files", "loan.json", schema.as_bytes())])
        .await
        .expect(200);
    page.assert_says("h2", "from revision 2 to revision 3");
    assert_eq!(stored(&person, "loans", "notes.md").await, note);
    assert_eq!(
        stored(&person, "loans", "tables/fees/late.yaml").await,
        late.replace("<= 7", "<= 9")
    );
    assert_eq!(stored(&person, "loans", "schemas/loan.json").await, schema);
    assert_eq!(stored(&person, "loans", "tests/renamed.yaml").await, CASES);
    person
        .get("/drafts/loans/files?file=old.md")
        .await
        .expect(404);
    assert_eq!(
        agent.draft("loans").await["provenance"]["source_doc"],
        "terms.txt"
    );

    let form = open(&person, "/drafts/loans/edit").await.form("#editor");
    person
        .send(&form.set("source_sha256", ""))
        .await
        .expect(200);
    assert_eq!(
        agent.draft("loans").await["provenance"]["source_sha256"],
        Value::Null
    );
}

#[tokio::test]
async fn an_overtaken_edit_is_kept_and_goes_on_only_when_asked_to() {
    let (_app, agent, person) = start().await;
    let form = open(&person, "/drafts/fees/edit").await.form("#editor");
    agent
        .revise("fees", 1, json!({TABLE_PATH: TABLE, "notes.md": "theirs"}))
        .await
        .expect(201);
    let mine = TABLE.replace("12.50", "13");
    let page = person
        .send(&form.set("text.0", &mine).set("message", MARKUP))
        .await
        .expect(409);
    assert_eq!(
        page.attributes("#overtaken a", "href"),
        ["/drafts/fees/diff?from=1&to=2"]
    );
    let form = person
        .send(&page.form("#editor"))
        .await
        .expect(409)
        .form("#editor");

    person
        .send(&form.set("onto", "2"))
        .await
        .expect(200)
        .assert_says(".message", MARKUP);
    assert_eq!(stored(&person, "fees", TABLE_PATH).await, mine);
    assert_eq!(stored(&person, "fees", "notes.md").await, "theirs");
}

#[tokio::test]
async fn one_rule_is_edited_without_touching_the_rest_of_its_file() {
    let (_app, _, person) = start().await;
    let path = "tables/fees/late.yaml";
    let form = async |rule: &str| {
        open(
            &person,
            &format!("/drafts/loans/edit?file={path}&rule={rule}"),
        )
        .await
        .form("#rule")
    };
    let grace = form("grace").await;
    assert_eq!(value(&grace, "when.days"), "at most 7");
    person
        .send(&grace)
        .await
        .expect(422)
        .assert_says(".error-summary", "Nothing has changed");
    let page = person
        .send(&grace.clone().set("when.days", MARKUP))
        .await
        .expect(422);
    page.assert_says(".field-error", "The cell for “days”");
    assert_eq!(value(&page.form("#rule"), "when.days"), MARKUP);
    person
        .send(&grace.clone().set("then.amount", "1,5"))
        .await
        .expect(422)
        .assert_says(".field-error", "full stop");

    person
        .send(
            &grace
                .set("when.days", "under 10")
                .set("then.amount", "1,000.50"),
        )
        .await
        .expect(200);
    person
        .send(&form("waived").await.set("when.member", "\"child\""))
        .await
        .expect(200);
    person
        .send(
            &form("charged")
                .await
                .set("when.days", "over 9")
                .set("then.amount", "loan.price * 0.2"),
        )
        .await
        .expect(200);
    let expected = LATE
        .replace(
            "\"<= 7\"}\n    then: {amount: 0}",
            "\"< 10\"}\n    then: {amount: 1000.50}",
        )
        .replace("call\n", "call\n      member: '\"child\"'\n")
        .replace("loan.price * 0.1", "\"loan.price * 0.2\"")
        + "    when: {days: \"> 9\"}\n";
    assert_eq!(stored(&person, "loans", path).await, expected);
}

#[tokio::test]
async fn an_overtaken_rule_edit_follows_its_rule() {
    let (_app, agent, person) = start().await;
    let review = open(&person, "/drafts/fees").await;
    let form = open(&person, &review.attributes("a.edit", "href")[1])
        .await
        .form("#rule")
        .set("then.fee", "20");
    let theirs = TABLE.replace(
        "rules:\n",
        "rules:\n  - {when: {days_late: \"< 0\"}, then: {fee: -1}}\n",
    );
    agent.revise("fees", 1, files(&theirs)).await.expect(201);
    let page = person.send(&form).await.expect(409);
    person
        .send(&page.form("#rule").set("onto", "2"))
        .await
        .expect(200);
    assert_eq!(
        stored(&person, "fees", TABLE_PATH).await,
        theirs.replace("12.50", "20")
    );
}

async fn late_loan(person: &Person) -> Form {
    let form = open(person, "/drafts/loans/preview").await.form("#case");
    (form
        .set("fact.loan.due_on", "2027-01-01")
        .set("fact.loan.returned_on", "20 January 2027"))
    .set("fact.loan.price", " 9,007,199,254,740,993 ")
    .set("fact.member", "\"adult\"")
    .set("null.fact.credit", "on")
}

#[tokio::test]
async fn a_preview_reads_typed_fields_and_records_nothing() {
    let (_app, _, person) = start().await;
    let page = open(&person, "/drafts/loans/preview").await;
    assert!(page.texts("#case [checked], button[value=run]").is_empty());
    assert_eq!(
        page.attributes("#facts [type=date]", "name"),
        ["fact.loan.due_on", "fact.loan.returned_on"]
    );
    assert_eq!(
        page.attributes("#facts textarea", "name"),
        ["fact.loan.tags"]
    );
    page.assert_says("#judgements", "The librarian may waive a fee");

    let form = late_loan(&person).await;
    let page = person.send(&form).await.expect(200);
    page.assert_says("#result", "Preview, not a run");
    page.assert_says("#outcome", "Waiting for a person’s judgement");
    page.assert_says("#outcome .quotation", "4(2) The librarian may waive");
    let page = person
        .send(&page.form("#case").set("answer.loan%2Ehardship", "false"))
        .await
        .expect(200);
    page.assert_says("#outcome", "owed 900,719,925,474,099.4");
    page.assert_says("#trace", "Rule 3 (charged) applies");

    let refused = form
        .clone()
        .set("fact.loan.price", "1,5")
        .set("fact.loan.due_on", MARKUP)
        .set("fact.member", "");
    let page = person.send(&refused).await.expect(422);
    assert_eq!(
        page.attributes(".error-summary a", "href"),
        ["#fact.loan.due_on", "#fact.loan.price", "#fact.member"]
    );
    assert_eq!(
        page.attributes("[id='fact.loan.due_on'][type=text]", "value"),
        [MARKUP]
    );
    let page = person
        .send(&form.clone().set("fact.loan.price", "-1"))
        .await
        .expect(422);
    page.assert_says("[id='error.fact.loan.price']", "fails its schema");
    person
        .send(&form.set("action", "run"))
        .await
        .expect(409)
        .assert_says(".error-summary", "No run was recorded");
    open(&person, "/runs")
        .await
        .assert_says("main", "No runs yet");
}

#[tokio::test]
async fn a_link_fills_the_preview_and_shows_its_result() {
    let (_app, agent, person) = start().await;
    let loan =
        json!({"due_on": "2027-01-01", "returned_on": "2027-02-01", "price": 5, "hardship": true});
    let inputs = json!({"loan": loan, "member": "child", "credit": null});
    let page = open(&person, &format!("/drafts/loans/preview?inputs={inputs}")).await;
    page.assert_says("#trace", "hardship is yes, in a person’s judgement");
    let again = person.send(&page.form("#case")).await.expect(200);
    assert_eq!(again.text("#result"), page.text("#result"));

    agent
        .revise("fees", 1, edited("> 7", "> 8"))
        .await
        .expect(201);
    open(&person, r#"/drafts/fees/preview?inputs={"days_late":8}"#)
        .await
        .assert_says("#outcome", "No rule matches");
    open(
        &person,
        r#"/drafts/fees/preview?revision=1&inputs={"days_late":8}"#,
    )
    .await
    .assert_says("#outcome", "12.50");
    person
        .get("/drafts/fees/preview?inputs={")
        .await
        .expect(422)
        .assert_says(".field-error", "not valid JSON");
}

#[tokio::test]
async fn a_real_run_ignores_answers_and_says_what_it_waits_for() {
    let (_app, _, person) = start().await;
    person.sign("loans").await;
    let form = late_loan(&person)
        .await
        .set("answer.loan%2Ehardship", "false");
    let page = person.send(&form.set("action", "run")).await.expect(200);
    assert!(page.path.starts_with("/runs/"));
    page.assert_says("h1", "Awaiting judgement");
    page.assert_says("#judge", "hardship");
    page.assert_says("#inputs", "9,007,199,254,740,993");
}

#[tokio::test]
async fn a_run_tells_its_story_and_what_became_of_its_revision() {
    let (_app, agent, person) = start().await;
    person.sign("fees").await;
    for _ in 0..50 {
        agent.run("fees", json!({"days_late": 1})).await.expect(201);
    }
    let run = agent
        .run("fees", json!({"days_late": 9, MARKUP: MARKUP}))
        .await
        .expect(201);
    let list = open(&person, "/drafts/fees/runs").await;
    list.assert_says("#runs", "fee: 12.50");
    open(&person, &list.attributes("[rel=next]", "href")[0])
        .await
        .assert_says("#runs", "fee: 0");

    let path = &list.attributes("#runs th a", "href")[0];
    let page = open(&person, path).await;
    page.assert_says("#trace", "days late is 9 (the rule needs over 7)");
    page.assert_says(
        "#trace .quotation",
        "$12.50, if it is more than 7 days late",
    );
    page.assert_says("#signers", "reviewer");
    page.assert_says("#record", run["digest"].as_str().unwrap());
    page.assert_says("#inputs .values", MARKUP);
    assert!(page.texts("#revoked, #superseded, main script").is_empty());
    for link in page.attributes("#trace a, #record a", "href") {
        open(&person, &link).await;
    }

    person.revoke("fees").await;
    agent
        .revise("fees", 1, edited("12.50", "15"))
        .await
        .expect(201);
    person.sign("fees").await;
    let page = person.send(&page.form("#replay")).await.expect(200);
    page.assert_says("#revoked", "The terms have changed.");
    page.assert_says("#superseded", "by revision 2");
    page.assert_says("#replayed", "identical");
    assert_eq!(
        &open(&person, "/runs")
            .await
            .attributes("#runs th a", "href")[0],
        path
    );
    person.get("/runs/absent").await.expect(404);
}

#[tokio::test]
async fn a_form_that_names_no_real_revision_does_nothing_and_keeps_what_was_typed() {
    let (_app, agent, person) = start().await;
    let table = format!("{TABLE}# Typed\n");
    for (page, css, field, typed) in [
        ("edit", "#editor", "text.0", table.as_str()),
        ("edit?rule=2", "#rule", "then.fee", "13"),
        ("preview", "#case", "fact.days_late", "9"),
        ("preview", "#json", "inputs", r#"{"days_late": 9}"#),
        ("comment", "#comment-form", "body", "Too high"),
    ] {
        let form = open(&person, &format!("/drafts/fees/{page}"))
            .await
            .form(css);
        for revision in ["99", "0", "one"] {
            let sent = form.clone().set(field, typed).set("revision", revision);
            let refused = person.send(&sent).await;
            assert!((400..500).contains(&refused.status), "{css} {revision}");
            assert!(refused.texts("#result").is_empty(), "{css} {revision}");
            let back = refused.form(css);
            assert_eq!(value(&back, field).replace('\r', ""), typed);
            assert_eq!(value(&back, "revision"), "1");
        }
    }
    assert_eq!(agent.draft("fees").await["revision"], 1);
    let lost = person.get("/watches/any/checks/first").await.expect(404);
    lost.assert_says("main", "no page at this address");
}

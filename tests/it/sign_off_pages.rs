//! The sign-off form, its receipt and revocation, as a person meets them.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::support::drafts::{TABLE, TERMS, edited, files};
use crate::support::person::Form;
use crate::support::{Agent, Page, Person, TestApp};

on_both_databases!(
    every_acknowledgement_and_waiver_is_needed,
    what_is_unchanged_is_offered_again_to_the_same_signer,
    a_moved_draft_signs_nothing_and_keeps_what_was_typed,
    a_receipt_says_what_became_of_its_revision,
    an_altered_revision_can_still_be_revoked,
);

const PATH: &str = "/drafts/fees/sign-off";
const MARKUP: &str = "</textarea><b id=\"planted\">\"x\" & y</b>";

/// The table without its rules' citations: two warnings, and three markers.
fn uncited() -> String {
    let lines = TABLE.lines().filter(|line| !line.starts_with("    cites:"));
    lines.map(|line| format!("{line}\n")).collect()
}

async fn start(app: &TestApp, terms: &str, files: Value) -> (Agent, Person) {
    let agent = app.agent("drafter");
    let source = agent.upload("terms.txt", terms).await;
    agent.submit("fees", files, Some(&source)).await;
    (agent, app.person("reviewer", "reviewer").await)
}

fn without(mut form: Form, name: &str) -> Form {
    form.fields.retain(|(field, _)| field != name);
    form
}

fn boxes(page: &Page) -> Vec<String> {
    page.attributes("[type=checkbox]", "name")
}

fn waiver_fields(page: &Page) -> Vec<String> {
    page.attributes("#warnings textarea", "name")
}

/// The choices that answer several items at once.
fn choices(page: &Page) -> Vec<String> {
    page.attributes("[type=radio][value=yes]", "name")
}

async fn every_acknowledgement_and_waiver_is_needed(app: TestApp) {
    let terms = TERMS.replace("hardship.", "<i id=\"planted\">hardship.");
    let (agent, person) = start(&app, &terms, files(&uncited())).await;
    let page = person.get(PATH).await.expect(200);
    let digest = agent.draft("fees").await["digest"].clone();
    assert_eq!(page.attributes("form", "action"), [PATH]);
    assert_eq!(
        json!(page.attributes("[type=hidden][name=digest]", "value")),
        json!([digest])
    );
    assert_eq!(page.texts("button"), ["Sign off revision 1"]);
    assert!(page.texts("[checked], [disabled], #planted").is_empty());
    page.assert_says("#recap", "terms.txt, uploaded by drafter (agent)");
    page.assert_says(".marker.discretion", "The librarian may waive a fee");
    page.assert_says(".marker.unaddressed", "no more than 7 days late");
    page.assert_says(".warning", "Rule 2 in tables/late_fee.dmn.yaml");
    page.assert_says("#sign", "not proof that the rules are lawful");
    let (boxes, waivers) = (boxes(&page), waiver_fields(&page));
    assert_eq!((boxes.len(), waivers.len()), (3, 2));

    let complete = page.form("form").tick_all().fill_blanks(MARKUP);
    for name in boxes.iter().chain(&waivers) {
        for form in [
            without(complete.clone(), name),
            complete.clone().set(name, " \r\n"),
        ] {
            let refused = person.send(&form).await.expect(422);
            assert_eq!(
                refused.attributes(".missing [name]", "name"),
                [name.as_str()]
            );
            let summary = refused.text(".error-summary li");
            refused.assert_says(".field-error", &summary);
            let ticked = refused.texts("[checked]").len();
            let typed = refused.texts("#warnings textarea");
            assert_eq!(
                ticked + typed.iter().filter(|text| *text == MARKUP).count(),
                4
            );
            assert_eq!(refused.text("#note"), MARKUP);
        }
    }
    let long = complete.clone().set(&waivers[1], &"x".repeat(20_001));
    let refused = person.send(&long).await.expect(422);
    assert_eq!(
        refused.attributes(".error-summary a", "href"),
        [format!("#{}", waivers[1])]
    );
    for forged in [
        without(complete.clone(), "digest"),
        complete.clone().set("digest", "0"),
    ] {
        person.send(&forged).await.expect(409);
    }
    assert_eq!(agent.draft("fees").await["in_force"], Value::Null);

    let receipt = person.send(&complete).await.expect(200);
    assert_eq!(receipt.path, "/drafts/fees/receipts/1");
    receipt.assert_says("main", digest.as_str().unwrap());
    receipt.assert_says("#remarks", "No panel was set");
    assert_eq!(receipt.texts("#acknowledged li").len(), 3);
    assert_eq!(receipt.texts("#waived q"), [MARKUP; 2]);
    assert!(receipt.texts("#planted").is_empty());

    // Sent twice, it signs once.
    let again = person.send(&complete).await.expect(422);
    again.assert_says(".error-summary", "already signed");
    assert!(again.texts("form").is_empty());
    again.assert_says("#recap", "receipt 1");
}

#[tokio::test]
async fn a_blocked_revision_keeps_its_form_and_says_what_to_do() {
    let app = TestApp::new();
    let (agent, person) = start(&app, TERMS, edited("4(1)(b)", "9(9)")).await;
    let objection = json!([{"body": "The fee is wrong."}]);
    agent
        .review("fees", 1, "request_changes", objection)
        .await
        .expect(201);
    let refused = person
        .send(&person.completed_sign_off("fees").await)
        .await
        .expect(422);
    let summary = [
        "1 error must be corrected in a new revision.",
        "1 blocking thread must be resolved.",
    ];
    assert_eq!(refused.texts(".error-summary a"), summary);
    refused.assert_says(".tasks", "9(9)");
    let threads = &refused.attributes(".error-summary a", "href")[1];
    let (path, id) = threads.split_once('#').unwrap();
    let review = person.get(path).await;
    review.assert_says(&format!("#{id}"), "Thread 1");
    assert_eq!(
        refused.texts("button:not([disabled])"),
        ["Sign off revision 1"]
    );
}

async fn what_is_unchanged_is_offered_again_to_the_same_signer(app: TestApp) {
    let (agent, person) = start(&app, TERMS, files(&uncited())).await;
    person.sign("fees").await;
    let changed = uncited()
        .replace("> 7", "not(<= 7)")
        .replace("to judge", "alone");
    agent.revise("fees", 1, files(&changed)).await.expect(201);

    let page = person.get(PATH).await;
    assert_eq!(
        page.texts("#warnings textarea"),
        ["Checked against the source.", ""]
    );
    assert_eq!(
        page.texts(".unchanged a"),
        ["Clause 4(1)(a)", "Clause 4(1)(b)"]
    );
    assert!(
        page.texts("[type=checkbox][checked], [value=yes][checked]")
            .is_empty()
    );
    assert_eq!(page.texts("#recap a[href$='diff?from=1&to=2']").len(), 1);
    let theirs = app.person("other", "reviewer").await.get(PATH).await;
    assert_eq!(theirs.texts("#warnings textarea"), ["", ""]);
    assert!(choices(&theirs).is_empty());

    // Nothing carries over by itself, and confirming the unchanged covers nothing else.
    let (waivers, again, changed) = (waiver_fields(&page), &choices(&page)[0], &boxes(&page)[2]);
    let form = page
        .form("form")
        .set(&waivers[1], "The new fee was agreed.");
    let complete = form.set(again, "yes").set(changed, "yes");
    for needed in [again, changed, &waivers[0]] {
        person
            .send(&without(complete.clone(), needed))
            .await
            .expect(422);
    }
    let receipt = person.send(&complete).await.expect(200);
    assert_eq!(receipt.texts("#acknowledged li").len(), 3);
    assert_eq!(
        receipt.texts("#waived q"),
        ["Checked against the source.", "The new fee was agreed."]
    );
}

async fn a_moved_draft_signs_nothing_and_keeps_what_was_typed(app: TestApp) {
    let (agent, person) = start(&app, TERMS, files(&uncited())).await;
    let page = person.get(PATH).await;
    let waivers = waiver_fields(&page);
    let form = page.form("form").tick_all().set("note", "A note.");
    let form = form
        .set(&waivers[0], "First reason.")
        .set(&waivers[1], MARKUP);
    let changed = uncited()
        .replace("> 7", "not(<= 7)")
        .replace("to judge", "alone");
    agent.revise("fees", 1, files(&changed)).await.expect(201);

    let moved = person.send(&form).await.expect(409);
    moved.assert_says(".error-summary", "nothing was signed");
    assert_eq!(
        moved.attributes(".error-summary a", "href"),
        ["/drafts/fees/diff?from=1&to=2"]
    );
    assert_eq!(moved.texts("textarea"), ["First reason.", "", "A note."]);
    assert_eq!(moved.texts("#leftovers blockquote"), [MARKUP]);
    assert_eq!(moved.attributes("[checked]", "name"), boxes(&page)[..2]);
    assert_eq!(moved.texts("button"), ["Sign off revision 2"]);

    // The same files again have the same digest, but are not the revision that was shown.
    agent.revise("fees", 2, files(&uncited())).await.expect(201);
    person.send(&form).await.expect(409);
    assert_eq!(agent.draft("fees").await["in_force"], Value::Null);
}

/// Twenty sections of ten clauses, and a table of this many rules that cite none of them.
fn large(rules: usize) -> (String, String) {
    let mut terms = String::new();
    for section in 1..=20 {
        writeln!(terms, "{section} Topic number {section}").unwrap();
        for clause in 1..=10 {
            writeln!(terms, "({clause}) A member must keep promise {clause}.").unwrap();
        }
    }
    let mut table = "id: big\nhit_policy: COLLECT\ninputs: [{name: code, type: string}]\n\
                     outputs: [{name: band, type: string}]\nrules:\n"
        .to_owned();
    for rule in 0..rules {
        writeln!(
            table,
            "  - {{when: {{code: '\"c{rule}\"'}}, then: {{band: b{rule}}}}}"
        )
        .unwrap();
    }
    (terms, table)
}

#[tokio::test]
async fn many_items_can_be_answered_by_section_and_by_sort() {
    let app = TestApp::new();
    let (terms, table) = large(30);
    let (agent, person) = start(&app, &terms, files(&table)).await;
    let page = person.get(PATH).await;
    let (boxes, fields, choices) = (boxes(&page), waiver_fields(&page), choices(&page));
    assert_eq!((boxes.len(), fields.len(), choices.len()), (200, 31, 21));
    assert_eq!(page.texts("#markers h3")[1], "2 Topic number 2");

    // Unless it is chosen, a way to answer many stands in for no single answer.
    let singly = page.form("form").tick_all().fill_blanks("Checked.");
    for omitted in [&boxes[7], &fields[7]] {
        person
            .send(&without(singly.clone(), omitted))
            .await
            .expect(422);
    }
    let form = page
        .form("form")
        .set(&fields[0], "All are routine.")
        .set(&fields[2], "This one differs.");
    let together = choices
        .iter()
        .fold(form, |form, choice| form.set(choice, "yes"));
    let refused = person
        .send(&together.clone().set(&choices[1], "no"))
        .await
        .expect(422);
    assert_eq!(
        refused.attributes("li.missing [name]", "name"),
        boxes[10..20]
    );
    for reason in [String::new(), "x".repeat(1_001)] {
        person
            .send(&together.clone().set(&fields[0], &reason))
            .await
            .expect(422);
    }

    // A choice does not pass to a group that has gained an item.
    agent
        .revise("fees", 1, files(&large(31).1))
        .await
        .expect(201);
    let moved = person.send(&together).await.expect(409);
    assert_eq!(moved.texts("#leftovers blockquote"), ["All are routine."]);
    person.send(&moved.form("form")).await.expect(422);

    agent.revise("fees", 2, files(&table)).await.expect(201);
    let receipt = person
        .send(&together.set("revision", "3"))
        .await
        .expect(200);
    assert_eq!(receipt.texts("#acknowledged li").len(), 200);
    let mut reasons = vec!["All are routine."; 30];
    reasons[1] = "This one differs.";
    assert_eq!(receipt.texts("#waived q"), reasons);
}

#[tokio::test]
async fn a_crowd_of_warnings_shares_one_field_and_new_ones_stand_apart() {
    let app = TestApp::new();
    let (terms, table) = large(150);
    let (agent, person) = start(&app, &terms, files(&table)).await;
    let page = person.get(PATH).await;
    assert_eq!(
        (page.texts(".warning").len(), waiver_fields(&page).len()),
        (150, 1)
    );
    person.send(&page.form("form").tick_all()).await.expect(422);
    assert_eq!(person.sign("fees").await.texts("#waived q").len(), 150);

    agent
        .revise("fees", 1, files(&large(151).1))
        .await
        .expect(201);
    let page = person.get(PATH).await;
    assert_eq!(
        page.texts("#warnings textarea"),
        ["Checked against the source.", ""]
    );
    person.send(&page.form("form").tick_all()).await.expect(422);
}

async fn a_receipt_says_what_became_of_its_revision(app: TestApp) {
    let (agent, person) = start(&app, TERMS, files(TABLE)).await;
    let admin = app.person("admin", "admin").await;
    let viewer = app.person("viewer", "viewer").await;
    let fate = async |id: i64| {
        let page = viewer.get(&format!("/drafts/fees/receipts/{id}")).await;
        assert!(page.texts("a[href$='/revoke']").is_empty());
        page.expect(200).text(".fate strong")
    };
    let revise = async |base: i64| {
        let files = edited("12.50", &base.to_string());
        agent.revise("fees", base, files).await.expect(201)
    };
    person.sign("fees").await.assert_says("main", " UTC");
    revise(1).await;
    assert_eq!(fate(1).await, "In force");

    let settings = admin.get("/settings").await.form("main form");
    admin
        .send(&settings.set("signers_required", "2"))
        .await
        .expect(200);
    (person.get(PATH).await).assert_says("#sign", "needs 1 more signature");
    person.sign("fees").await;
    assert_eq!(
        [fate(1).await, fate(2).await],
        ["In force", "Not yet in force."]
    );
    revise(2).await;
    person.sign("fees").await;
    admin.get(PATH).await.assert_says("#recap", "reviewer on");
    admin.sign("fees").await;
    let fates = [fate(1).await, fate(2).await, fate(3).await];
    assert_eq!(fates, ["Superseded.", "Never in force.", "In force"]);

    person.revoke("fees").await;
    assert_eq!([fate(1).await, fate(4).await], ["Superseded.", "Revoked."]);
    assert!(person.get(PATH).await.expect(200).texts("form").is_empty());
    for id in ["5", "x", "99999999999999999999"] {
        viewer
            .get(&format!("/drafts/fees/receipts/{id}"))
            .await
            .expect(404);
    }
}

#[tokio::test]
async fn revoking_needs_a_reason_and_the_revision_that_is_in_force() {
    let app = TestApp::new();
    let (agent, person) = start(&app, TERMS, files(TABLE)).await;
    let path = "/drafts/fees/revoke";
    assert!(person.get(path).await.expect(200).texts("form").is_empty());
    person.sign("fees").await;
    let page = person.get(path).await;
    page.assert_says("main", "Nothing falls back");
    let blank = person.send(&page.form("form")).await.expect(422);
    blank.assert_says(".field-error", "Say why");

    agent
        .revise("fees", 1, edited("12.50", "15"))
        .await
        .expect(201);
    person.sign("fees").await;
    let moved = person
        .send(&page.form("form").set("reason", MARKUP))
        .await
        .expect(409);
    assert_eq!(moved.text("#reason"), MARKUP);
    assert_eq!(agent.draft("fees").await["in_force"], 2);
    let done = person.send(&moved.form("form")).await.expect(200);
    done.assert_says(".fate", MARKUP);
    assert_eq!(agent.draft("fees").await["in_force"], Value::Null);
}

async fn an_altered_revision_can_still_be_revoked(app: TestApp) {
    let (agent, person) = start(&app, TERMS, files(TABLE)).await;
    let receipt = person.sign("fees").await;
    let alter = "UPDATE revision_files SET content = REPLACE(content, '12.50', '99')";
    app.database.execute(alter).await;
    person.get(PATH).await.expect(409);
    person.revoke("fees").await;
    assert_eq!(agent.draft("fees").await["status"], "revoked");
    person
        .get(&receipt.path)
        .await
        .assert_says(".fate", "Revoked");
}

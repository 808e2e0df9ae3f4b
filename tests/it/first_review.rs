//! The product's main job from end to end, on a real statute, in a real browser.

use reqwest::Method;
use serde_json::{Value, json};

use crate::shared_data::shared;
use crate::support::TestApp;
use crate::support::agent::Reply;
use crate::support::browser::Browser;

on_both_databases!(an_agent_drafts_a_person_signs_and_only_then_does_it_run);

const NAME: &str = "reasonable-excuse";
const WITHOUT_EXCEPTIONS: &str = include_str!("../cases/excuse/without_exceptions.dmn.yaml");
const WITH_EXCEPTIONS: &str = include_str!("../cases/excuse/with_exceptions.dmn.yaml");

fn files(table: &str) -> Value {
    json!({"tables/excuse.dmn.yaml": table})
}

/// Someone who meets (a) to (c), and (d) if they refused the treatment.
fn person(refused: bool) -> Value {
    json!({
        "previous_failure_on": "2019-03-04", "no_demerit": true, "previously_excused": false,
        "referred": true, "refused": refused, "completed_same": false,
    })
}

fn clause(id: &str) -> String {
    format!("[data-clause=\"{id}\"]")
}

async fn complete_sign_off(browser: &Browser) {
    browser.visit(&format!("/drafts/{NAME}/sign-off")).await;
    for checkbox in browser.all("form [type=checkbox]").await {
        assert!(!checkbox.is_selected().await.unwrap());
        checkbox.click().await.unwrap();
    }
    for waiver in browser.all("form :is([type=text], textarea)").await {
        waiver
            .send_keys("Checked against the source.")
            .await
            .unwrap();
    }
}

async fn an_agent_drafts_a_person_signs_and_only_then_does_it_run(mut app: TestApp) {
    let Some(path) = shared("corpus/au-reasonable-excuse-2018/source.txt") else {
        return;
    };
    let Some(browser) = Browser::open(&app).await else {
        return;
    };
    let page = |ending: &str| format!("/drafts/{NAME}{ending}");
    app.add_person("owner", "reviewer");

    // The agent submits a table that leaves out the "unless" limbs.
    let agent = app.agent("drafter");
    let source = agent
        .upload("determination.txt", std::fs::read(path).unwrap())
        .await;
    let first = agent
        .submit(NAME, files(WITHOUT_EXCEPTIONS), Some(&source))
        .await;

    // It can neither run it, nor say that it was reviewed, nor sign it.
    agent
        .run(NAME, person(true))
        .await
        .refused(409, "not_signed_off");
    let forged = format!("{WITHOUT_EXCEPTIONS}provenance:\n  reviewed_by: [owner]\n");
    agent
        .revise(NAME, 1, files(&forged))
        .await
        .refused(422, "self_review");
    let signature = agent
        .request(Method::POST, &page("/sign-off"))
        .form(&[("digest", first["digest"].as_str())]);
    Reply::to(signature).await.refused(403, "person_required");

    // A person sees what is missing beside the table, and asks for it.
    browser.log_in("owner").await;
    browser
        .follow(&format!("main a[href='{}']", page("")))
        .await;
    for limb in ["(e)", "(f)", "(g)", "(h)", "(h)(i)", "(h)(ii)"] {
        browser
            .assert_says(
                &format!("{}.unmapped", clause(&format!("6(4){limb}"))),
                "Unmapped",
            )
            .await;
    }
    assert!(
        browser
            .all(&format!("{}.unmapped", clause("6(4)(d)")))
            .await
            .is_empty()
    );
    let (left, _, width, _) = browser
        .find(&clause("6(4)(e)"))
        .await
        .rectangle()
        .await
        .unwrap();
    let (table_left, ..) = browser.find("[data-rule]").await.rectangle().await.unwrap();
    assert!(
        left + width <= table_left,
        "the source is not beside the table"
    );
    browser
        .follow(&format!("{} a[href*='/comment']", clause("6(4)(e)")))
        .await;
    browser
        .fill(
            "[name=body]",
            "The exceptions are missing, starting with this one.",
        )
        .await;
    browser.follow("button[value=request_changes]").await;

    // The agent reads the comment, and revises.
    assert_eq!(agent.draft(NAME).await["status"], "changes_requested");
    let thread = agent.get(&page("/threads")).await.expect(200)["items"][0].clone();
    assert_eq!(thread["clause"], "6(4)(e)");
    assert_eq!(
        thread["comments"][0]["body"],
        "The exceptions are missing, starting with this one."
    );
    let second = agent
        .revise(NAME, 1, files(WITH_EXCEPTIONS))
        .await
        .expect(201);
    let marker = second["unmapped"]
        .as_array()
        .unwrap()
        .iter()
        .find(|marker| marker["clause"] == "6(3)")
        .unwrap();
    assert_eq!(marker["reason"], "discretion");

    // The person sees the added rules, resolves the thread, acknowledges the markers and signs.
    browser.visit(&page("")).await;
    browser.follow("main a[href*='/diff']").await;
    assert_eq!(browser.all("[data-rows=rule] tr.added").await.len(), 5);
    browser.visit(&page("")).await;
    browser
        .follow("[data-thread='1'] button[value=resolve]")
        .await;
    let colleague = app.person("colleague", "reviewer").await;
    let opened_early = colleague.completed_sign_off(NAME).await;
    complete_sign_off(&browser).await;
    browser.follow("form button.primary").await;
    browser
        .assert_says("main", second["digest"].as_str().unwrap())
        .await;

    // Someone who took part gets an answer. Someone who refused waits for a person.
    let run = agent.run(NAME, person(false)).await.expect(201);
    assert_eq!(
        (&run["status"], &run["outputs"]),
        (&json!("completed"), &json!({"excluded": false}))
    );
    assert!(
        run["trace"][0]["clauses"]
            .as_array()
            .unwrap()
            .contains(&json!("6(4)(d)")),
        "{}",
        run["trace"]
    );
    assert_eq!(run["provenance"]["reviewed_by"], json!(["owner"]));
    app.restart();
    let replay = agent
        .post(
            &format!("/runs/{}/replay", run["id"].as_str().unwrap()),
            json!({}),
        )
        .await
        .expect(200);
    assert_eq!(
        replay,
        json!({"identical": true, "outputs": run["outputs"]})
    );
    let waiting = agent.run(NAME, person(true)).await.expect(201);
    assert_eq!(
        (&waiting["status"], &waiting["outputs"]),
        (&json!("awaiting_judgement"), &Value::Null)
    );

    // A third revision does not run, and does not unseat the second.
    let reworded = |version| {
        files(&WITH_EXCEPTIONS.replace("version: \"2\"", &format!("version: \"{version}\"")))
    };
    agent.revise(NAME, 2, reworded(3)).await.expect(201);
    agent
        .post(
            &page("/runs"),
            json!({"inputs": person(false), "revision": 3}),
        )
        .await
        .refused(409, "not_signed_off");
    assert_eq!(
        agent.run(NAME, person(false)).await.expect(201)["revision"],
        2
    );

    // A form that was opened before a revision arrived signs nothing.
    colleague.send(&opened_early).await.expect(409);
    complete_sign_off(&browser).await;
    agent.revise(NAME, 3, reworded(4)).await.expect(201);
    browser.follow("form button.primary").await;
    browser
        .assert_says(".error-summary", "nothing was signed")
        .await;
    assert_eq!(agent.draft(NAME).await["in_force"], 2);

    // After revocation nothing runs.
    browser.visit(&page("")).await;
    browser.follow("main a[href$='/revoke']").await;
    browser
        .fill("[name=reason]", "The determination was repealed.")
        .await;
    browser.follow("main form button").await;
    for revision in [Value::Null, json!(1), json!(2), json!(3), json!(4)] {
        agent
            .post(
                &page("/runs"),
                json!({"inputs": person(false), "revision": revision}),
            )
            .await
            .refused(409, "not_signed_off");
    }
}

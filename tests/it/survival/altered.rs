//! Files altered in the database are refused through every door.

use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::json;

use crate::matrix::{address, routes};
use crate::mcp::{answer, call};
use crate::support::app::countersign;
use crate::support::drafts::{TABLE, TABLE_PATH, TERMS, files};
use crate::support::furnished::{DRAFTS, Furnished};
use crate::support::{Agent, Page, Reply, TestApp};
use crate::watches::Watch;

on_both_databases!(any_change_to_what_the_digest_covers_stops_a_run);

/// Every file is still well formed with it, so only the digest can tell.
const SMUGGLE: &str =
    "UPDATE revision_files SET content = content || '\n# smuggled' WHERE path NOT LIKE '%.json'";

#[tokio::test]
async fn altered_files_of_each_kind_are_refused_through_every_door() {
    let mut app = TestApp::new();
    let mut it = Furnished::new(&app).await;
    let runs = it.ids["runs"].as_array().unwrap().clone();
    let runs = Vec::from_iter(runs.iter().map(|id| id.as_str().unwrap()));
    let mut open_forms = Vec::new();
    for name in DRAFTS {
        open_forms.push(it.admin.completed_sign_off(name).await);
    }
    let waiting = it.admin.get(&format!("/runs/{}", runs[1])).await;
    let judgement = waiting.form("#judge").set("answer.hardship", "true");
    open_forms.push(judgement.set("reason", "It is shown."));
    let skill = it.agent.run("decide", json!({})).await.expect(201)["outputs"].clone();
    app.database.execute(SMUGGLE).await;

    // A server that has the signed files in memory goes on with those.
    let run = it.agent.run("decide", json!({})).await.expect(201);
    assert_eq!(run["outputs"], skill);
    assert_no_route_gives_the_change(&mut it).await;

    app.restart();
    let records = "SELECT id FROM runs UNION ALL SELECT digest FROM sign_offs
        UNION ALL SELECT reason FROM judgements ORDER BY 1";
    let before = app.database.texts(records).await;
    for (name, run) in DRAFTS.into_iter().zip(runs) {
        assert_the_api_refuses(&it.agent, name, run).await;
        assert_the_tools_refuse(&it.agent, name, run).await;
        assert_the_commands_refuse(&app, &it.agent, name);
        for page in ["", "/files", "/edit", "/preview", "/diff", "/bundle"] {
            assert_refuses(it.admin.get(&format!("/drafts/{name}{page}")).await);
        }
    }
    for form in open_forms {
        assert_refuses(it.admin.send(&form).await);
    }
    assert_no_route_gives_the_change(&mut it).await;
    assert_eq!(app.database.texts(records).await, before);

    // A deployed copy that was altered in the same way is no match.
    let watch = Watch::add(&it.agent, json!({"draft": "fees", "name": "copy"})).await;
    let copy = json!({"files": files(&format!("{TABLE}\n# smuggled"))});
    Reply::to(watch.standard("1", 0, &copy)).await.expect(202);
    watch.becomes("unknown", "altered in the database").await;

    let verified = app.command(&["audit", "verify"], "");
    let report = String::from_utf8(verified.stdout).unwrap();
    assert_eq!(verified.status.code(), Some(1));
    for name in DRAFTS {
        assert!(
            report.contains(&format!("revision 1 of {name}")),
            "{report}"
        );
    }
}

#[track_caller]
fn assert_refuses(page: Page) {
    let page = page.expect(409);
    page.assert_says("main", "altered in the database");
}

/// The routes come from the router, so a new way to read files is tried too.
async fn assert_no_route_gives_the_change(it: &mut Furnished) {
    let (routes, mut paths) = (routes().await, BTreeSet::new());
    for name in DRAFTS {
        it.ids["drafts"][0] = name.into();
        paths.extend(routes.iter().map(|route| address(route, &it.ids)));
    }
    for path in paths {
        let page = match path.starts_with("/api") {
            true => Page::of(it.agent.request(Method::GET, &path)).await,
            false => it.admin.get(&path).await,
        };
        assert!(
            page.status < 500 && !page.html.contains("smuggled"),
            "{path}"
        );
    }
}

async fn assert_the_api_refuses(agent: &Agent, name: &str, run: &str) {
    let at = |ending| format!("/drafts/{name}/{ending}");
    for (path, body) in [
        (at("runs"), json!({"inputs": {}})),
        (at("batches"), json!({"inputs": [{}]})),
        (at("claims"), json!({})),
        (at("verify"), json!({"files": files(TABLE)})),
        (format!("/runs/{run}/replay"), json!({})),
    ] {
        agent
            .post(&path, body)
            .await
            .refused(409, "digest_mismatch");
    }
    for ending in [
        "revisions/1",
        "revisions/2",
        "diff",
        "impact",
        "bundle",
        "skill",
        "algebra",
        "progress",
        "export?format=dmn",
    ] {
        agent.get(&at(ending)).await.refused(409, "digest_mismatch");
    }
}

async fn assert_the_tools_refuse(agent: &Agent, name: &str, run: &str) {
    for (tool, arguments) in [
        ("run_draft", json!({"name": name, "inputs": {}})),
        ("read_run", json!({"id": run})),
        ("read_files", json!({"name": name})),
        ("diff_revisions", json!({"name": name})),
        ("verify_copy", json!({"name": name, "files": files(TABLE)})),
    ] {
        let result = answer(call(agent, tool, &arguments.to_string())).await;
        assert_eq!(result["error"], "digest_mismatch", "{tool} {name}");
    }
}

fn assert_the_commands_refuse(app: &TestApp, agent: &Agent, name: &str) {
    let folder = tempfile::tempdir().unwrap();
    for arguments in [["pull", name, "--force"], ["run", name, "days_late=9"]] {
        let mut command = countersign();
        command.current_dir(&folder).args(arguments);
        command.env("COUNTERSIGN_URL", &app.url);
        let output = command.env("COUNTERSIGN_TOKEN", &agent.token).output();
        let output = output.unwrap();
        let is_named = String::from_utf8_lossy(&output.stderr).contains("digest_mismatch");
        assert!(is_named && !output.status.success(), "{output:?}");
    }
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 0);
}

async fn any_change_to_what_the_digest_covers_stops_a_run(mut app: TestApp) {
    let (agent, owner) = (app.agent("caller"), app.person("owner", "reviewer").await);
    // Each `?` is the id of a draft of its own.
    let changes = [
        "UPDATE revision_files SET content = content || ' ' WHERE draft_id = ?",
        "UPDATE revision_files SET path = 'other.md' WHERE draft_id = ? AND path = 'notes.md'",
        "DELETE FROM revision_files WHERE draft_id = ? AND path = 'notes.md'",
        "INSERT INTO revision_files VALUES (?, 1, 'more.md', 'More.')",
        "UPDATE revisions SET origin = REPLACE(origin, source_sha256,
            (SELECT source_sha256 FROM revisions WHERE draft_id = 1)) WHERE draft_id = ?",
        "UPDATE sources SET bytes = SUBSTR(bytes, 2)
            WHERE sha256 = (SELECT source_sha256 FROM revisions WHERE draft_id = ?)",
        "UPDATE sources SET split = REPLACE(split, '7 days', '9 days')
            WHERE sha256 = (SELECT source_sha256 FROM revisions WHERE draft_id = ?)",
        "UPDATE sign_offs SET digest = (SELECT digest FROM revisions WHERE draft_id = 1) WHERE draft_id = ?",
    ];
    let name = |id: usize| format!("draft-{id}");
    let untouched = changes.len() + 1;
    for id in 1..=untouched {
        let terms = TERMS.replace("Late returns", &name(id));
        let source = agent.upload(&name(id), terms).await;
        let files = json!({TABLE_PATH: TABLE, "notes.md": "Notes."});
        agent.submit(&name(id), files, Some(&source)).await;
        owner.sign(&name(id)).await;
    }
    for (id, change) in (1..).zip(changes) {
        let change = change.replace('?', &format!("{id}"));
        assert!(app.database.execute(&change).await > 0, "{change}");
    }
    app.restart();
    for (id, change) in (1..).zip(changes) {
        let reply = agent.run(&name(id), json!({"days_late": 9})).await;
        assert_eq!(reply.body["code"], "digest_mismatch", "{change}");
    }
    let case = json!({"days_late": 9});
    agent.run(&name(untouched), case).await.expect(201);
}

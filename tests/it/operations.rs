//! What an operator relies on: commands for people and tokens, logs, metrics, stopping, and a proxy.

#![cfg(unix)]

mod backup;
#[cfg(target_os = "linux")]
mod proxy;

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use reqwest::Method;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::support::app::{PASSWORD, countersign};
use crate::support::counterpart::program;
use crate::support::database::Database;
use crate::support::{Agent, Page, Person, Reply, TestApp};

on_both_databases!(
    a_token_stops_when_it_expires_or_is_revoked,
    an_agent_whose_token_has_stopped_is_not_offered_for_a_panel,
    metrics_need_a_token_and_pass_promtool,
    a_server_that_is_told_to_stop_finishes_what_it_began,
);

/// Runs a command, and gives what it printed: on standard error, if it failed.
#[track_caller]
fn command(app: &TestApp, line: &str, code: i32) -> String {
    let output = app.command(&Vec::from_iter(line.split(' ')), "");
    let [out, error] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert_eq!(output.status.code(), Some(code), "{line}: {out}{error}");
    if code == 0 { out } else { error }
}

#[test]
fn a_mistyped_database_is_not_made_and_shown_as_empty() {
    let folder = tempfile::TempDir::new().unwrap();
    let url = format!("sqlite:{}", folder.path().join("mistyped.db").display());
    for line in [
        "user list",
        "user disable owner",
        "token list",
        "token revoke 1",
    ] {
        let output = countersign()
            .args(line.split(' '))
            .args(["--database", &url])
            .output()
            .unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(2), "{line}: {said}");
        assert!(said.contains("there is no file"), "{line}: {said}");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

fn logging(level: &str, options: &[&str]) -> (TestApp, NamedTempFile) {
    let (mut command, log) = (countersign(), NamedTempFile::new().unwrap());
    command
        .env("COUNTERSIGN_LOG", level)
        .stderr(log.reopen().unwrap());
    let options = [&["--listen", "127.0.0.1:0"], options].concat();
    (
        TestApp::serve_by(command, Arc::new(Database::sqlite()), &options),
        log,
    )
}

/// Stops the server first, so that all of the log is there.
fn whole_log(app: &mut TestApp, log: &NamedTempFile) -> String {
    app.stop();
    std::fs::read_to_string(log.path()).unwrap()
}

async fn metrics(agent: &Agent) -> String {
    Page::of(agent.request(Method::GET, "/metrics"))
        .await
        .expect(200)
        .html
}

async fn an_agent_whose_token_has_stopped_is_not_offered_for_a_panel(app: TestApp) {
    let owner = app.person("owner", "reviewer").await;
    app.add_person("leaver", "viewer");
    app.agent("drafter").submit_fees().await;
    app.agent("lapsed");
    app.agent_with("orphan", &["--owner", "leaver"]);
    for change in [
        "UPDATE tokens SET expires_at = '2001-01-01T00:00:00.000000Z' WHERE name = 'lapsed'",
        "UPDATE people SET disabled = TRUE WHERE name = 'leaver'",
    ] {
        app.database.execute(change).await;
    }
    let page = owner.get("/drafts/fees/panel").await;
    assert_eq!(
        page.attributes("#panel input", "value"),
        ["person:owner", "agent:drafter"]
    );
}

async fn a_token_stops_when_it_expires_or_is_revoked(app: TestApp) {
    let admin = app.person("admin", "admin").await;
    let dated = app.agent_with("nightly", &["--expires", "2999-04-01"]);
    let timed = app.agent_with("nightly", &["--expires", "2999-04-01T09:00+02:00"]);
    let lasting = app.agent("drafter");
    let form = admin.get("/tokens").await.form("#add");
    let shown = admin
        .send(&form.set("name", "trial").set("expires", "30d"))
        .await;
    shown.assert_says("main", "It expires on");
    let trial = Agent::new(&app.url, &shown.text("#token"));
    for agent in [&dated, &timed, &lasting, &trial] {
        agent.get("/drafts").await.expect(200);
    }
    let listed =
        || serde_json::from_str::<Vec<Value>>(&command(&app, "token list --json", 0)).unwrap();
    let tokens = listed();
    let time = |field: &str| {
        tokens[0][field]
            .as_str()
            .unwrap()
            .parse::<jiff::Timestamp>()
            .unwrap()
    };
    assert_eq!(
        (time("expires_at")
            .duration_since(time("created_at"))
            .as_mins()
            + 30)
            / 60,
        30 * 24
    );
    assert_eq!(
        json!(Vec::from_iter(
            tokens[1..].iter().map(|it| &it["expires_at"])
        )),
        json!([null, "2999-04-01T07:00:00Z", "2999-04-01T00:00:00Z"])
    );
    for when in [
        "2001-01-01",
        "0d",
        "soon",
        "90",
        "1/4/2999",
        "2999-04-01T09:00",
    ] {
        assert!(command(&app, &format!("token add late --expires {when}"), 2).contains("expir"));
    }

    let age = "UPDATE tokens SET expires_at = '2001-01-01T00:00:00.000000Z' WHERE id = 4";
    app.database.execute(age).await;
    trial.get("/drafts").await.refused(401, "unauthenticated");
    admin
        .get("/tokens")
        .await
        .assert_says("#token-4", "Expired 1 January 2001");
    assert_eq!(
        command(&app, "token revoke --agent nightly", 0),
        "Revoked token 2.\nRevoked token 1.\n"
    );
    dated.get("/drafts").await.refused(401, "unauthenticated");
    assert_eq!(
        Vec::from_iter(listed().iter().map(|it| it["state"].clone())),
        ["expired", "working", "revoked", "revoked"]
    );
    command(&app, "token revoke 3", 0);
    command(&app, "token revoke 3", 2);
    lasting.get("/drafts").await.refused(401, "unauthenticated");
}

#[tokio::test]
async fn people_are_listed_disabled_and_enabled_from_the_command_line() {
    let app = TestApp::new();
    app.add_person("admin", "admin");
    let owner = app.person("owner", "viewer").await;
    let agent = app.agent_with("drafter", &["--owner", "owner"]);
    command(&app, "user disable Owner", 0);
    command(&app, "user role owner reviewer", 0);
    assert_eq!(
        command(&app, "user list", 0),
        "NAME   ROLE      STATE     LOGIN\nadmin  admin     active    password\nowner  reviewer  disabled  password\n"
    );
    assert!(command(&app, "token list", 0).contains("owner_disabled"));
    assert_eq!(owner.get("/").await.path, "/login");
    agent.get("/drafts").await.refused(401, "unauthenticated");
    command(&app, "user enable owner", 0);
    agent.get("/drafts").await.expect(200);
    assert!(command(&app, "user disable admin", 2).contains("only admin"));
    assert!(command(&app, "user enable nobody", 2).contains("no person called"));
}

#[tokio::test]
async fn even_the_fullest_log_holds_no_secret_and_no_input() {
    const INPUT: &str = "918273645546372819";
    const TYPED: &str = "typed-in-the-wrong-field";
    let (mut app, log) = logging("trace", &["--log-format", "json"]);
    let link = app.next_printed_link();
    let (admin, setup) = (
        Person::new(&app.url),
        link.trim_start_matches(&app.url).to_owned(),
    );
    admin.get(&format!("{setup}/")).await;
    admin
        .post("/login", &[("username", TYPED), ("password", TYPED)])
        .await
        .expect(401);
    admin
        .post(&setup, &[("name", "admin"), ("password", PASSWORD)])
        .await
        .expect(200);
    let csrf = admin
        .get("/logout")
        .await
        .attributes("[name=csrf]", "value")
        .remove(0);

    let agent = app.agent("caller");
    agent.submit_fees().await;
    admin.sign("fees").await;
    let inputs = json!({"days_late": INPUT.parse::<u64>().unwrap()});
    let run = agent.run("fees", inputs.clone()).await;
    let id = run.headers["x-request-id"].to_str().unwrap().to_owned();
    run.expect(201);
    agent
        .run("fees", json!({"days_late": TYPED}))
        .await
        .refused(422, "invalid_input");
    admin
        .get(&format!("/drafts/fees/preview?inputs={inputs}"))
        .await
        .expect(200);
    agent
        .get(&format!("/runs/{INPUT}?cursor={INPUT}"))
        .await
        .expect(404);
    Agent::new(&app.url, TYPED).get("/drafts").await.expect(401);
    let run_by_mcp = async |request_id: &str| {
        let params = json!({"name": "run_draft", "arguments": {"name": "fees", "inputs": inputs}});
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        let request = (agent.request(Method::POST, "/mcp"))
            .header("accept", "application/json, text/event-stream")
            .header("x-request-id", request_id);
        Reply::to(request.json(&call)).await.expect(200).to_string()
    };
    assert!(run_by_mcp("sound").await.contains("completed"));
    app.database
        .execute("ALTER TABLE runs RENAME TO gone")
        .await;
    assert!(run_by_mcp("in-a-tool").await.contains("internal_error"));

    let broken = Page::of(
        admin
            .request(Method::GET, "/runs")
            .header("x-request-id", "from-a-proxy"),
    )
    .await;
    assert_eq!(broken.expect(500).headers["x-request-id"], "from-a-proxy");
    let odd = Page::of(
        admin
            .request(Method::GET, "/healthz")
            .header("x-request-id", "a\" b"),
    )
    .await;
    assert_eq!(odd.headers["x-request-id"].len(), 36);

    let log = whole_log(&mut app, &log);
    for secret in [
        INPUT,
        TYPED,
        PASSWORD,
        &setup["/setup/".len()..],
        &agent.token,
        &csrf,
        "countersign=",
    ] {
        assert_eq!(log.lines().find(|line| line.contains(secret)), None);
    }
    let lines = log
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let ours = Vec::from_iter(
        lines.filter(|it| it["target"].as_str().unwrap().starts_with("countersign")),
    );
    let about = |id: &str| Vec::from_iter(ours.iter().filter(|it| it["span"]["request_id"] == id));
    let line = about(&id)[0];
    assert_eq!(
        json!([
            line["method"],
            line["route"],
            line["status"],
            line["client"],
            line["span"]["caller"]
        ]),
        json!([
            "POST",
            "/api/v1/drafts/{name}/runs",
            201,
            "127.0.0.1",
            "agent:caller"
        ])
    );
    assert_eq!(about("in-a-tool")[0]["level"], "ERROR");
    let failure = about("from-a-proxy");
    assert!(
        failure[0]["cause"]
            .as_str()
            .unwrap()
            .contains("no such table")
    );
    assert_eq!(failure[1]["code"], "internal_error");
}

#[tokio::test]
async fn a_log_that_nobody_reads_holds_up_no_request() {
    let mut command = countersign();
    command
        .env("COUNTERSIGN_LOG", "trace")
        .stderr(Stdio::piped());
    let mut app = TestApp::serve_by(
        command,
        Arc::new(Database::sqlite()),
        &["--listen", "127.0.0.1:0"],
    );
    let agent = app.agent("caller");
    // Far more than a pipe holds.
    for _ in 0..200 {
        agent.get("/drafts").await.expect(200);
    }
    app.stop();
}

async fn metrics_need_a_token_and_pass_promtool(app: TestApp) {
    let (agent, admin) = (app.agent("caller"), app.person("admin", "admin").await);
    let monitor = app.agent_with("prometheus", &["--scopes", "monitor"]);
    admin.get("/metrics").await.expect(401);
    let runner = app.agent_with("runner", &["--scopes", "run"]);
    Reply::to(runner.request(Method::GET, "/metrics"))
        .await
        .refused(403, "missing_scope");
    monitor.get("/drafts").await.refused(403, "missing_scope");

    agent.submit_fees().await;
    agent.run("fees", json!({"days_late": 1})).await.expect(409);
    admin.sign("fees").await;
    for days in [json!(1), json!(9), json!("many")] {
        agent.run("fees", json!({"days_late": days})).await;
    }
    let cases = json!({"inputs": [{"days_late": 2}, {}]});
    agent.post("/drafts/fees/batches", cases).await.expect(201);
    for path in [
        "/made-up",
        "/api/made-up",
        "/api/v1/drafts/made-up",
        "/static/made-up",
    ] {
        Reply::to(agent.request(Method::GET, path)).await;
        Reply::to(agent.request(Method::from_bytes(b"made-up").unwrap(), path)).await;
    }
    let later = "INSERT INTO jobs VALUES ('1', 'model', '{}', NULL, '2999-01-01T00:00:00.000000Z', NULL, 0)";
    app.database.execute(later).await;

    let text = metrics(&monitor).await;
    for series in [
        r#"countersign_runs_total{outcome="completed"} 3"#,
        r#"countersign_runs_total{outcome="invalid_input"} 2"#,
        r#"countersign_runs_total{outcome="not_signed_off"} 1"#,
        r#"countersign_runs_total{outcome="no_match"} 0"#,
        r#"countersign_http_requests_total{method="POST",route="/api/v1/drafts/{name}/runs",status="201"} 2"#,
        r#"countersign_http_request_duration_seconds_count{method="POST",route="/api/v1/drafts/{name}/runs"} 4"#,
        r#"countersign_http_requests_in_flight 1"#,
        r#"countersign_jobs{lane="model",state="delayed"} 1"#,
        r#"countersign_jobs{lane="model",state="due"} 0"#,
        r#"countersign_drafts{status="signed"} 1"#,
        r#"countersign_watches{state="drift"} 0"#,
    ] {
        assert!(text.lines().any(|line| line == series), "{series}\n{text}");
    }
    assert!(
        !text.contains("made-up") && !text.contains("fees"),
        "{text}"
    );

    let Some(mut promtool) = program("promtool") else {
        return;
    };
    let scraped = NamedTempFile::new().unwrap();
    std::fs::write(scraped.path(), text).unwrap();
    let checked = promtool
        .args(["check", "metrics"])
        .stdin(scraped.reopen().unwrap())
        .output()
        .unwrap();
    assert!(checked.status.success(), "{checked:?}");
}

/// A run whose handler is waiting for this body.
fn begin_run(app: &TestApp, agent: &Agent, body: &str) -> BufReader<TcpStream> {
    let mut stream = TcpStream::connect(app.url.trim_start_matches("http://")).unwrap();
    let (token, length) = (&agent.token, body.len());
    let head = format!(
        "POST /api/v1/drafts/fees/runs HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {token}\r\n\
         Content-Length: {length}\r\nExpect: 100-continue\r\n\r\n"
    );
    stream.write_all(head.as_bytes()).unwrap();
    let mut stream = BufReader::new(stream);
    let answer = Vec::from_iter((&mut stream).lines().take(2).map(Result::unwrap));
    assert_eq!(answer, ["HTTP/1.1 100 Continue", ""]);
    stream
}

async fn a_server_that_is_told_to_stop_finishes_what_it_began(mut app: TestApp) {
    let agent = app.agent("caller");
    agent.submit_fees().await;
    app.person("owner", "reviewer").await.sign("fees").await;
    let body = r#"{"inputs": {"days_late": 9}}"#;
    let mut run = begin_run(&app, &agent, body);
    let stop = async {
        while !metrics(&agent).await.contains("in_flight 3") {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        let server = Pid::from_raw(app.process_id() as i32).unwrap();
        kill_process(server, Signal::TERM).unwrap();
    };
    let (poll, ()) = tokio::join!(agent.get("/events?cursor=now&wait=60"), stop);
    assert_eq!(poll.expect(200)["items"], json!([]));

    run.get_mut().write_all(body.as_bytes()).unwrap();
    let answer = std::io::read_to_string(run).unwrap();
    assert!(
        answer.starts_with("HTTP/1.1 201") && answer.contains("12.5"),
        "{answer}"
    );
    app.stop();
    assert_eq!(
        app.database.texts("SELECT status FROM runs").await,
        ["completed"]
    );
}

#[tokio::test]
async fn only_a_request_in_flight_delays_a_stop_and_only_until_the_deadline() {
    let (mut app, log) = logging("info", &["--shutdown-timeout", "1"]);
    let _stalled = begin_run(&app, &app.agent("caller"), "never sent");
    assert!(whole_log(&mut app, &log).contains("stopped without waiting any longer requests=1"));

    let (mut app, log) = logging("info", &[]);
    let _idle = TcpStream::connect(app.url.trim_start_matches("http://")).unwrap();
    Person::new(&app.url).get("/healthz").await.expect(200);
    assert!(whole_log(&mut app, &log).ends_with("stopped\n"));
}

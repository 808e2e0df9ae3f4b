//! The MCP door: the whole story with the official Python client, and the transport by hand.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::Arc;

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use crate::support::app::Process;
use crate::support::counterpart::{python, script};
use crate::support::database::Database;
use crate::support::{Agent, Reply, TestApp};

/// Plays the person in `scripts/mcp_story.py`, and gives the protocol version that it spoke.
async fn story(app: TestApp, mode: &str) -> Option<String> {
    let mut python = python()?;
    let owner = app.person("owner", "reviewer").await;
    let tokens = json!({
        "all": app.agent("author").token,
        "read,review": app.agent_with("critic", &["--scopes", "read,review"]).token,
        "run": app.agent_with("runner", &["--scopes", "run"]).token,
    });
    python
        .arg(script("mcp_story.py"))
        .args([&app.url, mode])
        .env("TOKENS", tokens.to_string());
    let mut client = Process(
        python
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let mut version = None;
    for line in BufReader::new(client.0.stdout.take().unwrap()).lines() {
        match line.unwrap().split_once(' ') {
            Some(("sign", name)) => drop(owner.sign(name).await),
            Some(("revoke", name)) => drop(owner.revoke(name).await),
            Some(("done", spoken)) => {
                version = Some(spoken.to_owned());
                continue;
            }
            other => panic!("the script said {other:?}"),
        }
        writeln!(client.0.stdin.as_ref().unwrap()).unwrap();
    }
    assert!(client.0.wait().unwrap().success());
    Some(version.unwrap())
}

#[tokio::test]
async fn the_official_client_drafts_reviews_and_runs() {
    if let Some(version) = story(TestApp::new(), "auto").await {
        assert!(version.as_str() >= "2026-07-28", "{version}");
    }
}

#[tokio::test]
async fn so_does_one_that_opens_with_a_handshake_on_postgres() {
    if let Some(database) = Database::postgres().await
        && let Some(version) = story(TestApp::start(database), "legacy").await
    {
        assert!(version.starts_with("2025-"), "{version}");
    }
}

fn message(request: RequestBuilder, body: String) -> RequestBuilder {
    request
        .header("accept", "application/json, text/event-stream")
        .header("content-type", "application/json")
        .body(body)
}

/// `arguments` is JSON text, so that a test can write what no `Value` holds.
pub fn call(agent: &Agent, tool: &str, arguments: &str) -> RequestBuilder {
    let params = format!(r#"{{"name": "{tool}", "arguments": {arguments}}}"#);
    let body =
        format!(r#"{{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {params}}}"#);
    message(agent.request(Method::POST, "/mcp"), body)
}

pub async fn answer(request: RequestBuilder) -> Value {
    let reply = Reply::to(request).await;
    assert!(!reply.headers.contains_key("mcp-session-id"));
    let body = reply.expect(200);
    serde_json::from_str(body["result"]["content"][0]["text"].as_str().unwrap()).unwrap()
}

#[tokio::test]
async fn only_a_bearer_token_opens_it() {
    let app = TestApp::new();
    let admin = app.person("admin", "admin").await;
    let list = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}).to_string();
    let stranger = Agent::new(&app.url, "cs_wrong");
    for request in [
        admin.request(Method::POST, "/mcp"),
        stranger.request(Method::POST, "/mcp"),
    ] {
        let reply = Reply::to(message(request, list.clone())).await;
        assert!(
            reply.headers["www-authenticate"]
                .to_str()
                .unwrap()
                .starts_with("Bearer")
        );
        reply.refused(401, "unauthenticated");
    }
    let agent = app.agent("agent");
    let listed = answer(call(&agent, "list_drafts", "null")).await;
    assert_eq!(listed["drafts"], json!([]));
    for method in [Method::GET, Method::DELETE] {
        assert_eq!(Reply::to(agent.request(method, "/mcp")).await.status, 405);
    }
}

#[tokio::test]
async fn it_answers_behind_a_proxy_and_to_no_other_site() {
    let public = "https://review.example.org";
    let options = ["--listen", "127.0.0.1:0", "--public-url", public];
    let app = TestApp::serve(Arc::new(Database::sqlite()), &options);
    let agent = app.agent("agent");
    agent.submit_fees().await;
    let read = || call(&agent, "read_draft", r#"{"name": "fees"}"#);
    for host in ["review.example.org", "countersign:8080"] {
        let draft = answer(read().header("host", host).header("origin", public)).await;
        assert_eq!(draft["url"], format!("{public}/drafts/fees"));
    }
    for origin in [
        "https://other.example.org",
        "http://review.example.org",
        "null",
    ] {
        Reply::to(read().header("origin", origin))
            .await
            .refused(403, "wrong_origin");
    }
}

#[tokio::test]
async fn any_server_takes_any_call_and_keeps_every_digit() {
    let app = TestApp::new();
    let (agent, owner) = (app.agent("agent"), app.person("owner", "reviewer").await);
    let table = "id: echo\nhit_policy: FIRST\ninputs: [{name: n, type: number}]\noutputs: [{name: n2, type: number}]\n\
                 rules: [{when: {n: '-'}, then: {n2: {feel: n}}}]\n";
    agent
        .submit("echo", json!({"echo.dmn.yaml": table}), None)
        .await;
    owner.sign("echo").await;
    let twin = app.twin();
    let agent = Agent::new(&twin.url, &agent.token);
    for number in [
        "12.50",
        "0.1000000000000000000000001",
        "123456789012345678901234567",
    ] {
        let arguments = format!(r#"{{"name": "echo", "inputs": {{"n": {number}}}}}"#);
        let run = answer(call(&agent, "run_draft", &arguments)).await;
        assert_eq!(run["outputs"]["n2"].to_string(), number, "{run}");
    }
    let twice = call(
        &agent,
        "run_draft",
        r#"{"name": "echo", "inputs": {"n": 1, "n": 2}}"#,
    );
    assert_eq!(Reply::to(twice).await.expect(400)["error"]["code"], -32700);
}

#[tokio::test]
async fn a_call_has_the_limits_of_its_route() {
    let app = TestApp::new();
    let long = json!({"name": "fees", "inputs": {"note": "a".repeat(1 << 20)}}).to_string();
    let refusal = answer(call(&app.agent("agent"), "run_draft", &long)).await;
    assert_eq!(refusal["error"], "limit_exceeded");
    let runner = app.agent_with("runner", &["--scopes", "run"]);
    Reply::to(call(&runner, "run_draft", &long))
        .await
        .refused(413, "limit_exceeded");
}

//! The README's calls, run as they are written.

use std::process::Command;

use serde_json::{Value, json};

use crate::shared_data::skip;
use crate::support::TestApp;

/// The README's shell blocks that call `curl`.
fn calls() -> Vec<&'static str> {
    let blocks = include_str!("../../README.md").split("```sh\n").skip(1);
    blocks
        .map(|rest| rest.split("```").next().unwrap())
        .filter(|block| block.contains("curl "))
        .collect()
}

#[tokio::test]
async fn an_agent_can_follow_the_readme() {
    if ["curl", "jq"]
        .iter()
        .any(|program| Command::new(program).arg("--version").output().is_err())
    {
        return skip("curl or jq is not on the PATH");
    }
    let app = TestApp::new();
    let token = app.agent("drafter").token;
    let run = |script: &str| -> Value {
        let mut shell = Command::new("sh");
        shell
            .args(["-ec", script])
            .current_dir(env!("CARGO_MANIFEST_DIR"));
        let output = shell
            .env("COUNTERSIGN_URL", &app.url)
            .env("COUNTERSIGN_TOKEN", &token)
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        serde_json::from_slice(&output.stdout).unwrap()
    };
    let [submit, decide] = calls()[..] else {
        panic!("the README should submit, and then run")
    };
    let draft = run(submit);
    assert_eq!(
        (&draft["status"], &draft["findings"]),
        (&json!("in_review"), &json!([])),
        "{draft}"
    );
    assert_eq!(run(decide)["code"], "not_signed_off");
    app.person("reviewer", "reviewer")
        .await
        .sign(draft["name"].as_str().unwrap())
        .await;
    assert_eq!(run(decide)["status"], "completed");
}

//! Two servers take jobs from one queue, and one is killed while it holds some.

use std::sync::Arc;

use serde_json::{Value, json};

use super::rounds;
use crate::drafting::ended;
use crate::support::app::countersign;
use crate::support::drafts::TERMS;
use crate::support::provider::{Api, Provider, Step};
use crate::support::receiver::eventually;
use crate::support::{Agent, TestApp};

on_both_databases!(a_killed_servers_jobs_are_each_done_once_by_the_other);

/// As many as a server puts to a model at once.
const HELD: usize = 2;
/// Asked in each round while those are held.
const MORE: usize = 4;

/// Each has a source of its own, since a model's answers about one source are kept and shared.
async fn ask(agent: &Agent, number: usize, drafter: &str) -> Value {
    let name = format!("draft-{number:03}");
    let terms = TERMS.replace("12.50", &number.to_string());
    let source = agent.upload(&name, terms).await;
    let request = json!({"name": name, "source_sha256": source, "drafter": drafter});
    agent.post("/draftings", request).await.expect(202)["id"].clone()
}

async fn a_killed_servers_jobs_are_each_done_once_by_the_other(mut app: TestApp) {
    let (api, kills) = (Api::OpenAi, rounds(1, 10));
    let reply = |at: usize| match at < HELD {
        true => Step::Hang,
        false => api.says(json!({"tables": [], "unmapped": []})),
    };
    let asked_in_a_round = HELD + MORE + HELD;
    let script = (0..kills).flat_map(|_| (0..asked_in_a_round).map(reply));
    let model = Provider::start(api, script).await;
    let (token, database) = (app.agent("desk").token, Arc::clone(&app.database));
    app.kill();
    let serve = || {
        let mut command = countersign();
        command.envs(model.environment());
        let app = TestApp::serve_by(command, Arc::clone(&database), &["--listen", "127.0.0.1:0"]);
        (Agent::new(&app.url, &token), app)
    };

    let (mut victim, mut ids) = (serve(), Vec::new());
    for round in 0..kills {
        let first = ids.len();
        for _ in 0..HELD {
            ids.push(ask(&victim.0, ids.len(), "model").await);
        }
        let is_held = || model.requests().len() == round * asked_in_a_round + HELD;
        eventually(async || is_held().then_some(())).await;

        let survivor = serve();
        for agent in [&victim.0, &survivor.0].into_iter().cycle().take(MORE) {
            ids.push(ask(agent, ids.len(), "model").await);
            ended(agent, ids.last().unwrap()).await;
        }
        for id in &ids[first..first + HELD] {
            let held = survivor.0.get(&format!("/draftings/{id}")).await;
            assert_eq!(held.expect(200)["state"], "running");
        }
        // The kill finds these at whatever stage they have reached, on either server.
        for agent in [&survivor.0, &victim.0, &victim.0] {
            ids.push(ask(agent, ids.len(), "built_in").await);
        }
        victim.1.kill();

        for id in &ids[first..] {
            let drafting = ended(&survivor.0, id).await;
            assert_eq!(drafting["state"], "succeeded", "{drafting}");
        }
        assert_eq!(model.requests().len(), (round + 1) * asked_in_a_round);
        victim = survivor;
    }

    let once_each = Vec::from_iter((0..ids.len()).map(|it| format!("draft:draft-{it:03}")));
    for results in [
        "SELECT subject FROM audit_log WHERE action = 'revision.submitted' ORDER BY 1",
        "SELECT 'draft:' || name FROM drafts JOIN revisions ON draft_id = id ORDER BY 1",
    ] {
        assert_eq!(database.texts(results).await, once_each);
    }
    assert_eq!(database.texts("SELECT payload FROM jobs").await, [""; 0]);
    let verified = victim.1.command(&["audit", "verify"], "");
    assert!(verified.status.success(), "{verified:?}");
}

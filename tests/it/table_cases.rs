//! The shared table cases, from submission through sign-off to the run route.

use serde_json::{Value, json};

use crate::shared_data::shared;
use crate::support::TestApp;

on_both_databases!(every_case_gives_its_result);

async fn every_case_gives_its_result(app: TestApp) {
    let Some(path) = shared("cases/tables.json") else {
        return;
    };
    let groups: Vec<Value> = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let (agent, reviewer) = (
        app.agent("drafter"),
        app.person("reviewer", "reviewer").await,
    );
    let mut cases = 0;
    for group in groups {
        let name = group["name"].as_str().unwrap();
        agent
            .submit(
                name,
                json!({"tables/table.dmn.yaml": group["table"].to_string()}),
                None,
            )
            .await;
        reviewer.sign(name).await;
        for case in group["cases"].as_array().unwrap() {
            let reply = agent.run(name, case["inputs"].clone()).await;
            let (status, got, wanted) = match case.get("error") {
                Some(code) => (422, &reply.body["code"], code),
                None => (201, &reply.body["outputs"], &case["outputs"]),
            };
            assert_eq!((reply.status, got), (status, wanted), "{name}: {case}");
            cases += 1;
        }
    }
    assert_eq!(cases, 98);
}

//! A server with one of everything, for tests that go through every page or every route.

use serde_json::{Value, json};

use super::drafts::{TERMS, edited, files};
use super::receiver::eventually;
use super::{Agent, Person, Reply, TestApp};
use crate::watches::Watch;
use crate::{composition_pages, criteria_runs};

pub const BLOCK: &str = r#"# MAY_MERGE: protected branches need enough approvals.
def MAY_MERGE(branch, approvals):
    return branch != "main" or approvals >= 2
"#;

pub const WAIVER: &str = r#"id: waiver
hit_policy: FIRST
inputs:
  - {name: days_late, type: number}
  - {name: hardship, type: boolean, judgement: true}
outputs: [{name: waived, type: boolean}]
rules:
  - {when: {days_late: "<= 7"}, then: {waived: true}}
  - {when: {hardship: true}, then: {waived: true}}
default: {waived: false}
"#;

/// One draft of each kind, and one whose runs wait. Each is in force, and has a later revision.
pub const DRAFTS: [&str; 5] = ["fees", "waiver", "merging", "decide", "search"];

pub struct Furnished {
    /// Called `admin`.
    pub admin: Person,
    /// It has every scope but `monitor`.
    pub agent: Agent,
    /// What exists, by the collection that it is in, such as `runs`.
    pub ids: Value,
}

fn id(made: &Value) -> Value {
    made["id"].clone()
}

impl Furnished {
    pub async fn new(app: &TestApp) -> Self {
        let admin = app.person("admin", "admin").await;
        let options = [
            "--scopes",
            "read,draft,review,run,watch",
            "--owner",
            "admin",
        ];
        let mut it = Self {
            admin,
            agent: app.agent_with("drafter", &options),
            ids: json!({"drafts": DRAFTS, "revisions": [1, 2], "schemas": ["table.json"], "receipts": [1], "threads": [1], "checks": [1]}),
        };
        it.sign_drafts().await;
        it.run_drafts().await;
        it.revise_drafts().await;
        it.begin_drafting().await;
        it.watch().await;
        it
    }

    async fn sign_drafts(&self) {
        let agent = &self.agent;
        agent.submit_fees().await;
        agent.submit("waiver", files(WAIVER), None).await;
        let rules = json!({"name": "merging", "kind": "rules", "files": {"block.star": BLOCK}});
        agent.post("/drafts", rules).await.expect(201);
        composition_pages::submit(agent, composition_pages::PLAIN).await;
        criteria_runs::submit(agent, "search", criteria_runs::PRD, None).await;
        for name in DRAFTS {
            self.admin.sign(name).await;
        }
    }

    async fn run_drafts(&mut self) {
        let inputs = [
            json!({"days_late": 9}),
            json!({"days_late": 9}),
            json!({"branch": "main", "approvals": 2}),
            json!({}),
            criteria_runs::report(&criteria_runs::AUTOMATED),
        ];
        let mut runs = Vec::new();
        for (name, inputs) in DRAFTS.into_iter().zip(inputs) {
            runs.push(id(&self.agent.run(name, inputs).await.expect(201)));
        }
        self.ids["runs"] = runs.into();
        let cases = json!({"inputs": [{"days_late": 1}, {"days_late": 30}, {}]});
        let batch = self.agent.post("/drafts/waiver/batches", cases).await;
        self.ids["batches"] = json!([id(&batch.expect(201))]);
    }

    async fn revise_drafts(&self) {
        let revisions = [
            edited("12.50", "15"),
            files(&WAIVER.replace("<= 7", "<= 5")),
            json!({"block.star": BLOCK.replace(">= 2", ">= 1")}),
            composition_pages::files(composition_pages::ELIDING),
            json!({"PRD.md": criteria_runs::PRD.replace("15", "20")}),
        ];
        for (name, files) in DRAFTS.into_iter().zip(revisions) {
            self.agent.revise(name, 1, files).await.expect(201);
        }
        let comments = json!([{"body": "Is the fee right?", "clause": "4(1)(b)", "rank": "P3"}]);
        self.agent
            .review("fees", 2, "comment", comments)
            .await
            .expect(201);
    }

    async fn begin_drafting(&mut self) {
        let agent = &self.agent;
        let first = agent.draft("fees").await["provenance"]["source_sha256"].clone();
        let amended = agent
            .upload("terms.txt", TERMS.replace("$12.50", "$15"))
            .await;
        let request = json!({"name": "drafted", "source_sha256": amended});
        let drafting = id(&agent.post("/draftings", request).await.expect(202));
        let path = format!("/draftings/{drafting}");
        eventually(async || {
            agent.get(&path).await.expect(200)["draft"]
                .as_str()
                .map(drop)
        })
        .await;
        let request = json!({"name": "asked", "kind": "rules", "intent": "Keep merges safe"});
        self.ids["interviews"] = json!([id(&agent.post("/draftings", request).await.expect(201))]);
        self.ids["draftings"] = json!([drafting]);
        self.ids["sources"] = json!([first, amended]);
    }

    async fn watch(&mut self) {
        let watch = Watch::add(&self.agent, json!({"draft": "fees"})).await;
        let delivery = watch.standard("1", 0, &json!({"files": edited("12.50", "99")}));
        Reply::to(delivery).await.expect(202);
        self.ids["watches"] = json!([id(&watch.becomes("drift", "").await)]);
    }
}

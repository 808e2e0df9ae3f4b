//! A server with markup in every field that a person, an agent or another server can supply.

use std::sync::Arc;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use serde_json::{Value, json};

use super::marks::Marks;
use crate::drafting::ended;
use crate::support::app::{PASSWORD, countersign};
use crate::support::database::Database;
use crate::support::provider::{Api, Provider, Step};
use crate::support::receiver::{Receiver, eventually};
use crate::support::{Agent, Page, Person, Reply, TestApp};
use crate::watches::Watch;

/// Each is named for its kind.
pub const DRAFTS: [&str; 4] = ["decision", "rules", "composition", "criteria"];
/// As near to markup as a name can be.
const NAME: &str = "a' zq";

/// Its language model refuses, in markup.
pub async fn serve(marks: &Marks) -> TestApp {
    let refusal = Api::OpenAi.fails(400, "invalid", &marks.long("model-refusal"));
    let model = Provider::start(Api::OpenAi, [refusal]).await;
    let mut command = countersign();
    command.envs(model.environment());
    let options = ["--listen", "127.0.0.1:0"];
    TestApp::serve_by(command, Arc::new(Database::sqlite()), &options)
}

struct Scene<'a> {
    marks: &'a Marks,
    admin: Person,
    agent: Agent,
    csrf: String,
}

/// Gives an admin, and the ids of what exists by the collection that it is in.
pub async fn furnish(app: &TestApp, marks: &Marks) -> (Person, Value) {
    let admin = app.person(NAME, "admin").await;
    let account = admin.get("/account").await;
    let options = ["--scopes", "read,draft,review,run,watch", "--owner", NAME];
    let it = Scene {
        marks,
        csrf: account.attributes("[name=csrf]", "value").remove(0),
        agent: app.agent_with(&format!("{NAME} agent"), &options),
        admin,
    };
    it.names_refuse_markup(app).await;
    let first = it.upload(1).await;
    it.sign_drafts(&first).await;
    let (run, batch) = it.run_drafts().await;
    it.work_to_criteria().await;
    let second = it.upload(2).await;
    it.review_drafts().await;
    it.leave_a_draft_open(&first).await;
    it.ask_for_drafts(&second).await;
    let watch = it.watch().await;
    it.add_a_webhook().await;
    let reason = [("reason", "revocation")];
    it.post("/drafts/composition/revoke", &[("revision", "1")], &reason)
        .await;
    it.admin.sign("composition").await;
    let ids = json!({"drafts": DRAFTS, "sources": [second, first], "runs": [run], "batches": [batch], "watches": [watch]});
    (it.admin, ids)
}

impl Scene<'_> {
    fn mark(&self, field: &str) -> String {
        self.marks.long(field)
    }

    async fn send(&self, path: &str, fields: &[(&str, &str)]) -> Page {
        let fields = [fields, &[("csrf", self.csrf.as_str())]].concat();
        self.admin.post(path, &fields).await
    }

    /// Each of `marked` is a form's field, and the name for its mark.
    async fn post(&self, path: &str, plain: &[(&str, &str)], marked: &[(&str, &str)]) -> Page {
        let marked = Vec::from_iter(marked.iter().map(|it| (it.0, self.mark(it.1))));
        let marked = Vec::from_iter(marked.iter().map(|it| (it.0, it.1.as_str())));
        let fields = [plain, &marked[..]].concat();
        self.send(path, &fields).await.expect(200)
    }

    async fn call(&self, path: &str, body: Value) -> Value {
        let reply = self.agent.post(path, body).await;
        assert!(reply.status < 300, "{path}: {}", reply.body);
        reply.body
    }

    async fn names_refuse_markup(&self, app: &TestApp) {
        for name in ["<zq-name>", "a\" zq", "javascript:a"] {
            let person = ["user", "add", name, "--role", "viewer", "--password-stdin"];
            for command in [&person[..], &["token", "add", name]] {
                assert_eq!(app.command(command, PASSWORD).status.code(), Some(2));
            }
            let files = self.marks.draft("rules", 1);
            let draft = json!({"name": name, "kind": "rules", "files": files});
            let watch = json!({"name": name, "draft": "rules"});
            for (path, named) in [("/drafts", draft), ("/watches", watch)] {
                let refusal = self.agent.post(path, named).await.expect(422);
                assert_eq!(refusal["fields"], json!(["name"]));
            }
        }
    }

    async fn upload(&self, version: usize) -> String {
        let name = self.mark("source-name");
        let name = utf8_percent_encode(&name, NON_ALPHANUMERIC).to_string();
        let text = self.marks.file("source.md", version);
        self.agent.upload(&name, text).await
    }

    async fn sign_drafts(&self, source: &str) {
        for kind in DRAFTS {
            let draft = json!({
                "name": kind, "kind": kind, "files": self.marks.draft(kind, 1), "source_sha256": source,
                "generated_by": self.mark("generated-by"), "message": self.mark("message"),
            });
            self.call("/drafts", draft).await;
            let form = self.admin.completed_sign_off(kind).await;
            let form = form.fill_blanks(&self.mark("waiver"));
            let form = form.set("note", &self.mark("sign-off-note"));
            self.admin.send(&form).await.expect(200);
        }
    }

    /// Gives a run's id and a batch's.
    async fn run_drafts(&self) -> (Value, Value) {
        let mut facts = json!({
            "loan": {"days": 9, "tier": self.mark("input-value"), "note": self.mark("fact")},
            "desk": self.mark("desk"),
            "scan": {"code": self.mark("schema-constant")},
        });
        facts["loan"][self.mark("fact-name")] = json!(1);
        let waiting = self.agent.run("decision", facts.clone()).await.expect(201);
        let judged = self.agent.run("decision", facts).await.expect(201);
        let path = format!("/runs/{}/judgement", judged["id"].as_str().unwrap());
        let plea = json!(self.mark("judgement-value")).to_string();
        let marked = [
            ("answer.release.release", "override"),
            ("reason", "judgement-reason"),
        ];
        self.post(&path, &[("seen", "0"), ("answer.plea", &plea)], &marked)
            .await;
        self.agent.run("composition", json!({})).await.expect(201);

        let arguments = json!({"branch": self.mark("argument")});
        self.agent.run("rules", arguments).await.expect(201);
        let faulty = json!({"inputs": [{"branch": ""}, {self.mark("unknown-argument"): 1}]});
        self.call("/drafts/rules/batches", faulty).await;
        let [heading, cell] =
            ["heading", "sheet-cell"].map(|it| self.marks.short(it).replace('"', "\"\""));
        let sheet = format!("branch,label,\"{heading}\"\nmain,a,\"{cell}\"\n");
        let request = self
            .agent
            .request(Method::POST, "/api/v1/drafts/rules/batches");
        let batch = Reply::to(request.header("content-type", "text/csv").body(sheet));
        (waiting["id"].clone(), batch.await.expect(201)["id"].clone())
    }

    async fn work_to_criteria(&self) {
        let report = json!({
            "phase": "LEARN",
            "note": self.mark("report-note"),
            "reflection": {self.mark("reflection-question"): self.mark("reflection")},
            "results": [
                {"id": "ISC-A1", "passed": true, "evidence": self.mark("evidence"), "check": self.mark("check")},
                {"id": "ISC-C3", "passed": false, "evidence": self.mark("custom-evidence")},
            ],
        });
        self.agent.run("criteria", report).await.expect(201);
        let claim = json!({"worker": self.mark("worker")});
        self.call("/drafts/criteria/claims", claim).await;
        let failed = [
            ("criterion", "ISC-C3"),
            ("revision", "1"),
            ("passed", "false"),
        ];
        self.post(
            "/drafts/criteria/progress",
            &failed,
            &[("evidence", "verdict")],
        )
        .await;
        let reason = [("reason", "pause-reason")];
        self.post("/drafts/criteria/loop", &[("status", "paused")], &reason)
            .await;
    }

    async fn review_drafts(&self) {
        let notes = self.marks.short("path") + ".md";
        for kind in DRAFTS {
            let comments =
                json!([{"body": self.mark("comment"), "rank": "P3", "clause": "4(1)(a)"}]);
            let review = json!({"revision": 1, "verdict": "comment", "summary": self.mark("summary"), "comments": comments});
            self.call(&format!("/drafts/{kind}/reviews"), review).await;
            let mut files = self.marks.draft(kind, 2);
            if kind == "decision" {
                files[&notes] = json!(self.mark("notes-file"));
            }
            self.agent.revise(kind, 1, files).await.expect(201);
        }
        let comments = json!([
            {"body": self.mark("rule-comment"), "rank": "P3", "file": "tables/fee.dmn.yaml", "rule": self.mark("rule-id")},
            {"body": self.mark("line-comment"), "rank": "P3", "file": notes, "line": 1},
        ]);
        let review = self.agent.review("decision", 2, "comment", comments);
        review.await.expect(201);
        for (step, field) in [("comments", "reply"), ("resolve", "resolution")] {
            let path = format!("/drafts/decision/threads/1/{step}");
            self.call(&path, json!({"body": self.mark(field)})).await;
        }
        let later = [("revision", "2"), ("rank", "P3"), ("send", "later")];
        self.post("/drafts/decision/comment", &later, &[("body", "unsent")])
            .await;
    }

    /// With errors, an open fact, and a review that a person had to extend.
    async fn leave_a_draft_open(&self, source: &str) {
        let workflow = json!({"nodes": [
            {"id": "age", "todo": {"fact": self.mark("todo-fact"), "clause": self.mark("todo-clause"), "type": "number"}},
            {"id": "years", "expression": "age", "inputs": ["age"], "cites": {"quote": self.mark("bad-quote")}},
        ]});
        let files = json!({"workflow.yaml": workflow.to_string()});
        self.agent.submit("open", files, Some(source)).await;
        let advice = json!({"revision": 1, "verdict": "drop", "summary": self.mark("advice")});
        self.call("/drafts/open/reviews", advice).await;
        let extend = [("step", "extend"), ("rounds", "1")];
        self.post(
            "/drafts/open/intervene",
            &extend,
            &[("reason", "intervention")],
        )
        .await;
    }

    async fn ask_for_drafts(&self, source: &str) {
        for (drafter, state) in [("built_in", "succeeded"), ("model", "failed")] {
            let request = json!({"name": drafter, "source_sha256": source, "drafter": drafter});
            let id = self.call("/draftings", request).await["id"].clone();
            assert_eq!(ended(&self.agent, &id).await["state"], state);
        }
        let interview = [("name", "asked"), ("interview", "true")];
        self.post("/draftings/rules", &interview, &[("intent", "intent")])
            .await;
        let later = [("name", "asked"), ("save", "true")];
        self.post("/interviews/1", &later, &[("scope", "interview-answer")])
            .await;
    }

    /// One that a pipeline feeds, whose id it gives, and one of a host of the test's own.
    async fn watch(&self) -> Value {
        let host = Receiver::start([]).await;
        let request = json!({
            "draft": "rules", "host": "gitea", "host_url": format!("{}/'\"><zq-host>", host.url), "repository": "a/b",
            "branch": self.marks.short("branch").replace(' ', ""), "paths": [self.marks.short("watch-path")],
        });
        Watch::add(&self.agent, request).await;

        let watch = Watch::add(&self.agent, json!({"draft": "decision"})).await;
        let copy = json!({"files": self.marks.draft("decision", 3), "commit": self.mark("commit")});
        let delivery = watch.standard(&self.marks.short("delivery-id"), 0, &copy);
        Reply::to(delivery).await.expect(202);
        watch.becomes("drift", "").await["id"].clone()
    }

    async fn add_a_webhook(&self) {
        let receiver =
            Receiver::start([Step::json(400, json!(self.mark("receiver-answer")))]).await;
        self.post("/settings/networks", &[("networks", "127.0.0.1")], &[])
            .await;
        let form = self.admin.get("/webhooks").await.form("#add");
        let url = format!("{}?'\"><zq-url>", receiver.url);
        let form = form.set("name", NAME).set("url", &url);
        let test = self.admin.send(&form).await.expect(200).form("#test");
        self.admin.send(&test).await.expect(200);
        let is_answered = |page: Page| page.html.contains("receiver-answer").then_some(());
        eventually(async || is_answered(self.admin.get(&test.action).await)).await;
    }
}

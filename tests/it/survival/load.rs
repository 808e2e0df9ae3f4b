//! A mixed load that expects to be cut off, and a ledger of all that it was told had been done.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::task::JoinSet;

use super::Dice;
use crate::support::drafts::{TABLE, TERMS, edited, files};
use crate::support::receiver::eventually;
use crate::support::{Agent, Page, Person, TestApp};

const WORKERS: usize = 6;

/// Each gives a row for anything that was left half done.
pub const HALF_DONE: [&str; 5] = [
    "SELECT name FROM drafts WHERE latest <> (SELECT COUNT(*) FROM revisions WHERE draft_id = drafts.id)",
    "SELECT digest FROM revisions WHERE NOT EXISTS
        (SELECT 1 FROM revision_files AS files WHERE files.draft_id = revisions.draft_id AND revision = number)",
    "SELECT id FROM batches WHERE size <> (SELECT COUNT(*) FROM batch_rows WHERE batch_id = batches.id)",
    "SELECT author FROM threads WHERE NOT EXISTS (SELECT 1 FROM comments WHERE thread_id = threads.id)",
    "SELECT name FROM drafts WHERE (in_force IS NULL AND status <> 'revoked') =
        EXISTS (SELECT 1 FROM sign_offs WHERE draft_id = drafts.id)",
];

#[derive(Default)]
pub struct Ledger {
    /// A route, a place in its answer, and what must stand there.
    acknowledged: Mutex<Vec<(String, &'static str, Value)>>,
    unavailable: AtomicUsize,
    /// Requests that got no answer at all.
    cut_off: AtomicUsize,
    names: AtomicUsize,
}

pub struct Scene {
    token: String,
    person: Person,
    ledger: Arc<Ledger>,
}

pub struct Load {
    workers: JoinSet<()>,
    stopped: Arc<AtomicBool>,
}

impl Scene {
    pub async fn new(app: &TestApp) -> Self {
        let (agent, person) = (app.agent("caller"), app.person("owner", "reviewer").await);
        agent.submit_fees().await;
        person.sign("fees").await;
        Self {
            token: agent.token,
            person,
            ledger: Arc::default(),
        }
    }

    pub fn load(&self, app: &TestApp, seed: usize) -> Load {
        let (mut workers, stopped) = (JoinSet::new(), Arc::new(AtomicBool::new(false)));
        for number in 0..WORKERS {
            let mut worker = Worker {
                agent: Agent::new(&app.url, &self.token),
                person: self.person.at(&app.url),
                ledger: Arc::clone(&self.ledger),
                dice: Dice((seed * WORKERS + number) as u64),
            };
            let stopped = Arc::clone(&stopped);
            workers.spawn(async move {
                while !stopped.load(SeqCst) {
                    if worker.act().await.is_none() {
                        tokio::time::sleep(Duration::from_millis(20)).await;
                    }
                }
            });
        }
        Load { workers, stopped }
    }

    pub async fn await_writes(&self, more: usize) {
        let count = || self.ledger.acknowledged.lock().unwrap().len();
        let wanted = count() + more;
        eventually(async || (count() >= wanted).then_some(())).await;
    }

    pub async fn await_503(&self) {
        let before = self.ledger.unavailable.load(SeqCst);
        eventually(async || (self.ledger.unavailable.load(SeqCst) > before).then_some(())).await;
    }

    /// For a server that was never killed, which owes every request an answer.
    #[cfg(target_os = "linux")]
    pub fn assert_all_answered(&self) {
        assert_eq!(self.ledger.cut_off.load(SeqCst), 0);
    }

    /// The routes of acknowledged writes that are gone, and the queries that find something half done.
    pub async fn losses(&self, app: &TestApp) -> Vec<String> {
        let agent = Agent::new(&app.url, &self.token);
        let acknowledged = self.ledger.acknowledged.lock().unwrap().clone();
        let mut losses = Vec::new();
        for (route, place, wanted) in acknowledged {
            let found = agent.get(&route).await;
            if found.status != 200 || found.body.pointer(place) != Some(&wanted) {
                losses.push(route);
            }
        }
        for query in HALF_DONE {
            if !app.database.texts(query).await.is_empty() {
                losses.push(query.to_owned());
            }
        }
        losses
    }

    pub async fn assert_nothing_lost(&self, app: &TestApp) {
        assert_eq!(self.losses(app).await, [""; 0]);
        let verified = app.command(&["audit", "verify", "--replay"], "");
        assert!(verified.status.success(), "{verified:?}");
    }
}

impl Load {
    pub async fn stop(self) {
        self.stopped.store(true, SeqCst);
        self.workers.join_all().await;
    }
}

struct Worker {
    agent: Agent,
    person: Person,
    ledger: Arc<Ledger>,
    dice: Dice,
}

impl Worker {
    /// `None` where the server was gone or said that it was unavailable. Nothing else may go wrong.
    async fn send(&self, request: RequestBuilder) -> Option<Page> {
        let cut_off = |_| self.ledger.cut_off.fetch_add(1, SeqCst);
        let response = request.send().await.map_err(cut_off).ok()?;
        let page = Page {
            status: response.status().as_u16(),
            path: response.url().path().to_owned(),
            headers: response.headers().clone(),
            html: response.text().await.map_err(cut_off).ok()?,
        };
        if page.status == 503 {
            assert!(page.headers.contains_key("retry-after"));
            assert!(page.html.contains("Try again shortly."), "{}", page.html);
            self.ledger.unavailable.fetch_add(1, SeqCst);
            return None;
        }
        assert!(
            page.status < 300,
            "{} {}: {}",
            page.status,
            page.path,
            page.html
        );
        Some(page)
    }

    async fn post(&self, path: &str, body: Value) -> Option<Value> {
        let request = self.agent.request(Method::POST, &format!("/api/v1{path}"));
        Some(self.send(request.json(&body)).await?.html.parse().unwrap())
    }

    fn note(&self, route: String, place: &'static str, wanted: &Value) {
        let mut acknowledged = self.ledger.acknowledged.lock().unwrap();
        acknowledged.push((route, place, wanted.clone()));
    }

    async fn act(&mut self) -> Option<()> {
        let case = json!({"days_late": self.dice.below(15)});
        let (collection, body, place) = match self.dice.below(8) {
            0 | 1 => return self.take_a_draft_to_sign_off().await,
            2 => ("batches", json!({"inputs": [case, {}, case]}), "/rows"),
            _ => ("runs", json!({"inputs": case}), "/outputs"),
        };
        let made = self
            .post(&format!("/drafts/fees/{collection}"), body)
            .await?;
        let route = format!("/{collection}/{}", made["id"].as_str().unwrap());
        self.note(route, place, made.pointer(place).unwrap());
        Some(())
    }

    async fn take_a_draft_to_sign_off(&self) -> Option<()> {
        let number = self.ledger.names.fetch_add(1, SeqCst);
        let name = format!("draft-{number}");
        let upload = format!("/api/v1/sources?name={name}");
        let upload = self.agent.request(Method::POST, &upload);
        let terms = TERMS.replace("Late returns", &name);
        let source: Value = self.send(upload.body(terms)).await?.html.parse().unwrap();
        let route = format!("/sources/{}", source["sha256"].as_str().unwrap());
        self.note(route, "/clauses", &source["clauses"]);

        let at = |ending: &str| format!("/drafts/{name}{ending}");
        let draft = json!({"name": name, "kind": "decision", "files": files(TABLE)});
        self.note(
            at("/revisions/1"),
            "/digest",
            &self.post("/drafts", draft).await?["digest"],
        );

        let comments = json!([{"body": name, "rank": "P3"}]);
        let review = json!({"revision": 1, "verdict": "comment", "comments": comments});
        self.post(&at("/reviews"), review).await?;
        self.note(at("/threads"), "/items/0/comments/0/body", &json!(name));

        let revision = json!({"base": 1, "files": edited("12.50", "15")});
        self.note(
            at("/revisions/2"),
            "/digest",
            &self.post(&at("/revisions"), revision).await?["digest"],
        );

        self.fill_in(&at("/sign-off")).await?;
        self.note(at(""), "/provenance/reviewed_by", &json!(["owner"]));
        let revokes = number.is_multiple_of(2);
        if revokes {
            self.fill_in(&at("/revoke")).await?;
        }
        self.note(at(""), "/in_force", &json!((!revokes).then_some(2)));
        Some(())
    }

    async fn fill_in(&self, path: &str) -> Option<Page> {
        let page = self.send(self.person.request(Method::GET, path)).await?;
        let form = page.form("main form").tick_all().fill_blanks("Checked.");
        let request = self.person.request(Method::POST, &form.action);
        self.send(request.form(&form.fields)).await
    }
}

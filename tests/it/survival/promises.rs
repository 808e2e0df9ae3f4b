//! People and agents act at random on one draft. After each step the service must agree with a
//! plain model of it, and keep the eight promises that `docs/architecture.md` lists.

use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::{Value, json};

use super::{Dice, rounds};
use crate::support::drafts::{TERMS, files};
use crate::support::person::Form;
use crate::support::{Agent, Person, Reply, TestApp};

on_both_databases!(the_promises_hold_after_every_step);

/// Its fee is its revision's number. It says nothing of clause 4(1)(a).
fn table(revision: usize) -> String {
    format!(
        "id: fee
hit_policy: FIRST
inputs:
  - {{name: days_late, type: number, cites: {{clause: '4(1)'}}}}
  - {{name: hardship, type: boolean, judgement: true, cites: {{clause: '4(2)'}}}}
outputs: [{{name: fee, type: number}}]
rules:
  - {{when: {{days_late: '> 7', hardship: true}}, then: {{fee: 0}}, cites: {{clause: '4(1)(b)'}}}}
default: {{fee: {revision}}}
"
    )
}

/// The action under which the audit log must hold a step, if the step changed anything.
type Logged = Option<&'static str>;

#[derive(Default)]
struct Model {
    /// Of each revision, from the first.
    digests: Vec<Value>,
    signed: Vec<usize>,
    in_force: Option<usize>,
    /// Each run's id and outputs.
    answered: Vec<(String, Value)>,
    /// Each run's id and revision, and whether a revocation has come since.
    waiting: Vec<(String, usize, bool)>,
    /// A sign-off form, and the revision that it was opened on.
    opened: Option<(Form, usize)>,
    /// With those that wait, or never will complete.
    runs: usize,
    four_rounds: bool,
    /// Each entry, whole.
    audit: Vec<String>,
}

struct World {
    app: TestApp,
    agent: Agent,
    critic: Agent,
    owner: Person,
    viewer: Person,
    dice: Dice,
    model: Model,
}

async fn the_promises_hold_after_every_step(app: TestApp) {
    let owner = app.person("owner", "admin").await;
    let mut world = World {
        agent: app.agent_with("drafter", &["--owner", "owner"]),
        critic: app.agent("critic"),
        viewer: app.person("viewer", "viewer").await,
        owner,
        app,
        dice: Dice(7),
        model: Model::default(),
    };
    let source = world.agent.upload("terms.txt", TERMS).await;
    let first = world
        .agent
        .submit("fees", files(&table(1)), Some(&source))
        .await;
    world.model.digests.push(first["digest"].clone());
    world.model.audit = world.audit_log().await;
    let mut actions = BTreeSet::new();
    // Each step reads the whole log again, so the time grows with the square of this.
    for _ in 0..rounds(120, 1_000) {
        let logged = world.step().await;
        world.check(logged).await;
        actions.extend(logged);
    }
    assert_eq!(actions.len(), 6, "too little was tried: {actions:?}");
    assert!(world.model.signed.len() > 1);
    let verified = world.app.command(&["audit", "verify", "--replay"], "");
    assert!(verified.status.success(), "{verified:?}");
}

impl World {
    fn latest(&self) -> usize {
        self.model.digests.len()
    }

    async fn step(&mut self) -> Logged {
        match self.dice.below(40) {
            0..=5 => self.revise().await.then_some("revision.submitted"),
            6..=15 => self.sign().await.then_some("revision.signed"),
            16 | 17 => self.revoke().await.then_some("revision.revoked"),
            18..=21 => self.judge().await.then_some("run.judged"),
            22 | 23 => self.advise().await.then_some("review.given"),
            24 => self.change_a_setting().await,
            25 | 26 => self.sign_altered_files().await,
            27 => {
                self.app.restart();
                None
            }
            _ => self.run().await,
        }
    }

    /// An agent's approval puts nothing in force.
    async fn advise(&mut self) -> bool {
        let latest = self.latest();
        if self.model.signed.contains(&latest) {
            return false;
        }
        let review = self
            .critic
            .review("fees", latest as i64, "approve", json!([]));
        assert_eq!(review.await.expect(201)["status"], "converged");
        true
    }

    async fn change_a_setting(&mut self) -> Logged {
        self.model.four_rounds ^= true;
        let cap = if self.model.four_rounds { "4" } else { "3" };
        let form = self.owner.get("/settings").await.form("form.settings");
        self.owner
            .send(&form.set("round_cap", cap))
            .await
            .expect(200);
        Some("settings.changed")
    }

    /// The files change under an open form, and are put back afterwards.
    async fn sign_altered_files(&mut self) -> Logged {
        let (form, _) = self.model.opened.as_ref()?;
        let alter = |from, to| {
            format!("UPDATE revision_files SET content = REPLACE(content, '{from}', '{to}')")
        };
        self.app.database.execute(&alter("> 7", "> 8")).await;
        self.owner.send(form).await.expect(409);
        self.app.database.execute(&alter("> 8", "> 7")).await;
        None
    }

    async fn revise(&mut self) -> bool {
        let (base, latest) = (
            self.latest() - usize::from(self.dice.below(4) == 0),
            self.latest(),
        );
        let reply = self
            .agent
            .revise("fees", base as i64, files(&table(latest + 1)))
            .await;
        match base == latest {
            true => self.model.digests.push(reply.expect(201)["digest"].clone()),
            false => drop(reply.refused(409, "stale_revision")),
        }
        base == latest
    }

    /// It takes two steps, so that anything can happen while the form is open.
    async fn sign(&mut self) -> bool {
        let latest = self.latest();
        let Some((form, revision)) = self.model.opened.take() else {
            if !self.model.signed.contains(&latest) {
                self.model.opened = Some((self.owner.completed_sign_off("fees").await, latest));
            }
            return false;
        };
        let status = if revision == latest { 200 } else { 409 };
        self.owner.send(&form).await.expect(status);
        if revision == latest {
            self.model.signed.push(latest);
            self.model.in_force = Some(latest);
        }
        revision == latest
    }

    async fn revoke(&mut self) -> bool {
        if self.model.in_force.take().is_none() {
            return false;
        }
        self.owner.revoke("fees").await;
        self.model.waiting.iter_mut().for_each(|it| it.2 = true);
        true
    }

    async fn run(&mut self) -> Logged {
        let named = (self.dice.below(3) == 0).then(|| self.latest());
        let waits = self.dice.below(3) == 0;
        let request =
            json!({"inputs": {"days_late": if waits { 9 } else { 1 }}, "revision": named});
        let reply = self.agent.post("/drafts/fees/runs", request).await;
        let Some(revision) = self
            .model
            .in_force
            .filter(|it| named.is_none_or(|named| named == *it))
        else {
            reply.refused(409, "not_signed_off");
            return None;
        };
        let run = reply.expect(201);
        let outputs = if waits {
            Value::Null
        } else {
            json!({"fee": revision})
        };
        assert_eq!(
            (&run["outputs"], &run["digest"]),
            (&outputs, &self.model.digests[revision - 1])
        );
        let id = run["id"].as_str().unwrap().to_owned();
        match waits {
            true => self.model.waiting.push((id, revision, false)),
            false => self.model.answered.push((id, outputs)),
        }
        self.model.runs += 1;
        None
    }

    async fn judge(&mut self) -> bool {
        let Some((id, revision, stopped)) = self.model.waiting.pop() else {
            return false;
        };
        let page = self.owner.get(&format!("/runs/{id}")).await.expect(200);
        if stopped {
            assert!(page.texts("#judge").is_empty());
            return false;
        }
        let form = page.form("#judge").set("answer.hardship", "false");
        self.owner
            .send(&form.set("reason", "No hardship is shown."))
            .await
            .expect(200);
        self.model.answered.push((id, json!({"fee": revision})));
        true
    }

    async fn audit_log(&self) -> Vec<String> {
        let whole =
            "SELECT action || ' ' || at || actor || subject || detail || previous_hash || hash
            FROM audit_log ORDER BY number";
        self.app.database.texts(whole).await
    }

    /// It tries to break each promise, and then looks at what is stored, which no try may have changed.
    async fn check(&mut self, logged: Logged) {
        let (latest, any) = (self.latest(), 1 + self.dice.below(self.model.digests.len()));
        self.no_sign_off_no_run([latest, any]).await;
        self.only_a_person_signs().await;
        self.judgement_stays_with_people().await;
        let forged = table(latest + 1) + "provenance: {reviewed_by: [owner]}\n";
        let reply = self.agent.revise("fees", latest as i64, files(&forged));
        reply.await.refused(422, "self_review");

        let draft = self.agent.draft("fees").await;
        assert_eq!(
            (&draft["revision"], &draft["in_force"]),
            (&json!(latest), &json!(self.model.in_force))
        );
        self.a_revision_is_as_it_was_submitted_and_signed(any).await;
        self.an_answer_is_on_record().await;
        self.history_only_grows(logged).await;
    }

    /// Promise 1.
    async fn no_sign_off_no_run(&self, revisions: [usize; 2]) {
        let case = json!({"days_late": 1});
        let doors = [("runs", case.clone()), ("batches", json!([case]))];
        for (revision, (door, inputs)) in revisions.into_iter().zip(doors) {
            if self.model.in_force != Some(revision) {
                let request = json!({"inputs": inputs, "revision": revision});
                let reply = self
                    .agent
                    .post(&format!("/drafts/fees/{door}"), request)
                    .await;
                reply.refused(409, "not_signed_off");
            }
        }
    }

    /// Promise 2. The agent's token is an admin's.
    async fn only_a_person_signs(&self) {
        let opened = self.model.opened.as_ref().map(|it| it.0.clone());
        let request = self.agent.request(Method::POST, "/drafts/fees/sign-off");
        let request = request.form(&opened.clone().unwrap_or_default().fields);
        Reply::to(request).await.refused(403, "person_required");
        if let Some(form) = opened {
            let account = self.viewer.get("/account").await;
            let own = account.attributes("[name=csrf]", "value");
            self.viewer
                .send(&form.set("csrf", &own[0]))
                .await
                .expect(403);
        }
    }

    /// Promises 3, 4 and 5.
    async fn a_revision_is_as_it_was_submitted_and_signed(&self, number: usize) {
        let path = format!("/drafts/fees/revisions/{number}");
        let revision = self.agent.get(&path).await.expect(200);
        assert_eq!(revision["digest"], self.model.digests[number - 1]);
        assert_eq!(revision["files"], files(&table(number)));
        let signers = Vec::from_iter(self.model.signed.contains(&number).then_some("owner"));
        assert_eq!(revision["provenance"]["reviewed_by"], json!(signers));
        let unmapped = revision["unmapped"].as_array().unwrap().iter();
        let unmapped = Value::from_iter(unmapped.map(|it| json!([it["clause"], it["reason"]])));
        assert_eq!(
            unmapped,
            json!([["4(1)(a)", "unaddressed"], ["4(2)", "discretion"]])
        );

        let signed = "SELECT digest FROM sign_offs ORDER BY id";
        let digests = self
            .model
            .signed
            .iter()
            .map(|it| &self.model.digests[it - 1]);
        assert_eq!(
            json!(self.app.database.texts(signed).await),
            Value::from_iter(digests.cloned())
        );
    }

    /// Promise 6.
    async fn judgement_stays_with_people(&self) {
        let judged = json!({"days_late": 9, "hardship": true});
        let judged = self.agent.run("fees", judged).await;
        match self.model.in_force {
            Some(_) => judged.refused(422, "invalid_input"),
            None => judged.refused(409, "not_signed_off"),
        };
        let Some((id, _, stopped)) = self.model.waiting.last() else {
            return;
        };
        let request = self
            .agent
            .request(Method::POST, &format!("/runs/{id}/judgement"));
        let answer = [
            ("seen", "0"),
            ("answer.hardship", "true"),
            ("reason", "I say so."),
        ];
        Reply::to(request.form(&answer))
            .await
            .refused(403, "person_required");
        let run = self.agent.get(&format!("/runs/{id}")).await.expect(200);
        assert_eq!(run["status"], "awaiting_judgement");
        assert_eq!(
            (&run["outputs"], run["stopped"] == true),
            (&Value::Null, *stopped)
        );
    }

    /// Promise 7, and its converse: nothing that was refused is on record.
    async fn an_answer_is_on_record(&mut self) {
        let recorded = self.app.database.texts("SELECT id FROM runs").await;
        assert_eq!(recorded.len(), self.model.runs);
        if !self.model.answered.is_empty() {
            let (id, outputs) = &self.model.answered[self.dice.below(self.model.answered.len())];
            let replay = self
                .agent
                .post(&format!("/runs/{id}/replay"), json!({}))
                .await;
            assert_eq!(
                replay.expect(200),
                json!({"identical": true, "outputs": outputs})
            );
        }
    }

    /// Promise 8. The hashes themselves are verified at the end, and no entry changes before then.
    async fn history_only_grows(&mut self, logged: Logged) {
        let audit = self.audit_log().await;
        let added = audit.strip_prefix(&self.model.audit[..]).unwrap();
        let actions = added.iter().filter_map(|it| it.split(' ').next());
        assert_eq!(Vec::from_iter(actions), logged.as_slice());
        self.model.audit = audit;
    }
}

//! More work than a server will queue. Each queue is filled by holding up what empties it, so
//! nothing here depends on how fast the machine is.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::sync::mpsc;

use countersign::http::proxy::TrustedProxies;
use countersign::http::{App, router};
use countersign::service::Service;
use futures_util::FutureExt;
use reqwest::Method;
use serde_json::json;
use sqlx::{Connection, SqliteConnection};
use tokio::task::JoinSet;

use crate::support::app::PASSWORD;
use crate::support::drafts::{TABLE, files};
use crate::support::receiver::eventually;
use crate::support::{Agent, Person, Reply, TestApp};

const RUNS_THAT_MAY_WAIT: usize = 1_024;
const HEAVY_WORK_THAT_MAY_WAIT_FOR_A_CORE: usize = 128;

#[track_caller]
fn assert_told_to_retry(reply: Reply) {
    assert!(reply.headers.contains_key("retry-after"), "{reply:?}");
    reply.refused(503, "unavailable");
}

async fn signed_fees(app: &TestApp) -> (Agent, Person) {
    let (agent, owner) = (app.agent("caller"), app.person("owner", "reviewer").await);
    agent.submit_fees().await;
    owner.sign("fees").await;
    (agent, owner)
}

/// Many systems start a process with too few. The server inherits the allowance.
#[cfg(target_os = "linux")]
fn allow_many_sockets() {
    use rustix::process::{Resource, getrlimit, setrlimit};
    let mut sockets = getrlimit(Resource::Nofile);
    sockets.current = sockets.current.max(Some(8_192)).min(sockets.maximum);
    setrlimit(Resource::Nofile, sockets).unwrap();
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn past_the_queue_of_slow_rule_blocks_they_are_refused_and_tables_still_run() {
    allow_many_sockets();
    let app = TestApp::new();
    let (agent, owner) = signed_fees(&app).await;
    let block = "def SLOW(n):\n    return [0 for a in range(n) for b in range(n) if a < 0]\n";
    let draft = json!({"name": "slow", "kind": "rules", "files": {"block.star": block}});
    agent.post("/drafts", draft).await.expect(201);
    owner.sign("slow").await;
    agent.run("slow", json!({"n": 1})).await.expect(201);

    // Each of these goes on until a limit ends it.
    let mut runs = JoinSet::from_iter((0..2 * RUNS_THAT_MAY_WAIT).map(|_| {
        let request = agent.request(Method::POST, "/api/v1/drafts/slow/runs");
        Reply::to(request.json(&json!({"inputs": {"n": 99_999}})))
    }));
    loop {
        let reply = runs.join_next().await.expect("no queue filled").unwrap();
        if reply.body.to_string().contains("too busy") {
            break assert_told_to_retry(reply);
        }
    }
    // A table's first run is not yet known to be brief, so it too needs a thread.
    agent.run("fees", json!({"days_late": 9})).await.expect(201);
    agent.submit("other", files(TABLE), None).await;
    while runs.try_join_next().is_some() {}
    assert!(!runs.is_empty(), "other work waited for them all");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn past_the_queue_for_a_commit_runs_are_refused_and_none_is_lost() {
    allow_many_sockets();
    let app = TestApp::new();
    let (agent, _) = signed_fees(&app).await;
    agent.run("fees", json!({"days_late": 0})).await.expect(201);
    let run = |number: usize| {
        let request = agent.request(Method::POST, "/api/v1/drafts/fees/runs");
        let request = request.header("idempotency-key", number);
        let reply = Reply::to(request.json(&json!({"inputs": {"days_late": number}})));
        reply.map(move |it| (number, it))
    };
    let recorded = async || {
        let ids = app.database.texts("SELECT id FROM runs ORDER BY id").await;
        BTreeSet::from_iter(ids.into_iter().skip(1))
    };

    let mut other = SqliteConnection::connect(&app.database.url).await.unwrap();
    let lock = other.begin_with("BEGIN IMMEDIATE").await.unwrap();
    let sent = RUNS_THAT_MAY_WAIT + 400;
    let mut runs = JoinSet::from_iter((0..sent).map(run));
    let mut replies = Vec::new();
    let is_overload = |it: &(usize, Reply)| it.1.body.to_string().contains("too busy");
    while !replies.last().is_some_and(is_overload) {
        let reply = runs.join_next().await.expect("no queue filled").unwrap();
        assert_eq!(reply.1.status, 503, "a run was answered before its commit");
        replies.push(reply);
    }
    lock.rollback().await.unwrap();
    replies.extend(runs.join_all().await);

    let id_of = |(number, reply): (usize, Reply)| {
        let run = reply.expect(201);
        assert_eq!(run["inputs"]["days_late"], number);
        run["id"].as_str().unwrap().to_owned()
    };
    let (refused, answered): (Vec<_>, Vec<_>) =
        replies.into_iter().partition(|it| it.1.status == 503);
    let mut answered = BTreeSet::from_iter(answered.into_iter().map(id_of));
    assert!(answered.len() >= RUNS_THAT_MAY_WAIT, "{}", answered.len());
    assert_eq!(recorded().await, answered);

    for (number, reply) in refused {
        assert_told_to_retry(reply);
        answered.insert(id_of(run(number).await));
    }
    assert_eq!(answered.len(), sent);
    assert_eq!(recorded().await, answered);
}

/// A second server on the database, within the test, so that the test can give it heavy work.
async fn serve_here(app: &TestApp) -> (Service, String) {
    let service = Service::open(&app.database.url).await.unwrap();
    let routes = router(App {
        service: service.clone(),
        public_origin: None,
        proxies: TrustedProxies::new(Vec::new()),
    });
    let routes = routes.into_make_service_with_connect_info::<SocketAddr>();
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, routes).await });
    (service, url)
}

/// Takes every free place in the queue of heavy work, until these are dropped. The server shares
/// the test's one thread, so no request arrives meanwhile.
fn take_free_places(service: &Service) -> Vec<impl Future> {
    let take = || {
        let mut work = Box::pin(service.compute(|| ()));
        work.as_mut().now_or_never().is_none().then_some(work)
    };
    std::iter::from_fn(take).take(1 << 20).collect()
}

#[tokio::test]
async fn runs_overtake_heavy_work_and_past_its_queue_it_is_refused_and_none_is_lost() {
    let app = TestApp::new();
    let (agent, owner) = signed_fees(&app).await;
    let (service, url) = serve_here(&app).await;
    let (agent, owner) = (Agent::new(&url, &agent.token), owner.at(&url));
    let submit = |name: &str| {
        let draft = json!({"name": name, "kind": "decision", "files": files(TABLE)});
        Reply::to(agent.request(Method::POST, "/api/v1/drafts").json(&draft))
    };
    let log_in = || {
        let (browser, form) = (
            Person::new(&url),
            [("username", "owner"), ("password", PASSWORD)],
        );
        async move { browser.post("/login", &form).await }
    };
    let run = || agent.run("fees", json!({"days_late": 9}));

    let cores = std::thread::available_parallelism().unwrap().get();
    let mut busy_cores = Vec::new();
    for _ in 0..cores {
        let (end, ended) = mpsc::channel::<()>();
        let (begin, begun) = tokio::sync::oneshot::channel();
        let service = service.clone();
        let work = move || (begin.send(()), ended.recv());
        tokio::spawn(async move { service.compute(work).await.is_ok() });
        begun.await.unwrap();
        busy_cores.push(end);
    }
    let places = cores * HEAVY_WORK_THAT_MAY_WAIT_FOR_A_CORE;
    assert_eq!(take_free_places(&service).len(), places);
    let (submission, login) = (tokio::spawn(submit("waited")), tokio::spawn(log_in()));
    eventually(async || (take_free_places(&service).len() == places - 2).then_some(())).await;
    let rest_of_the_queue = take_free_places(&service);

    assert_told_to_retry(submit("refused").await);
    // More than would lock the person out, if they counted as wrong passwords.
    for _ in 0..6 {
        let page = log_in().await.expect(503);
        assert!(page.headers.contains_key("retry-after"));
    }
    // This server has yet to load the revision, so the first run has that to do as well.
    for _ in 0..2 {
        run().await.expect(201);
    }
    owner.revoke("fees").await;
    run().await.refused(409, "not_signed_off");
    assert!(!submission.is_finished() && !login.is_finished());
    assert_eq!(
        app.database.texts("SELECT name FROM drafts").await,
        ["fees"]
    );

    drop((rest_of_the_queue, busy_cores));
    submission.await.unwrap().expect(201);
    assert_eq!(login.await.unwrap().expect(200).path, "/");
    submit("refused").await.expect(201);
}

//! A database that goes away, a disk that fills, and a server that hangs with the write lock.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;

use countersign::store::Store;
use serde_json::json;

use super::load::Scene;
use super::postgres::{Postgres, as_seen_by, with_own_mounts};
use super::rounds;
use crate::support::TestApp;
use crate::support::database::Database;

#[tokio::test(flavor = "multi_thread")]
async fn while_postgres_is_away_the_answer_is_503_and_then_all_is_well() {
    let Some(postgres) = Postgres::running() else {
        return;
    };
    let app = TestApp::start(Database::at(postgres.url()));
    let scene = Scene::new(&app).await;
    let load = scene.load(&app, 0);
    for mode in ["immediate", "fast"]
        .into_iter()
        .cycle()
        .take(rounds(2, 20))
    {
        scene.await_writes(20).await;
        tokio::join!(biased; scene.await_503(), async { assert!(postgres.stop(mode)) });
        postgres.start();
    }
    scene.await_writes(20).await;
    load.stop().await;
    scene.assert_all_answered();
    scene.assert_nothing_lost(&app).await;
}

/// Fills a disk under load until a write is refused. Dropping what it gives frees the disk.
async fn fill(disk: &Path, scene: &Scene) -> File {
    scene.await_writes(20).await;
    let mut ballast = tempfile::tempfile_in(disk).unwrap();
    let fill = async {
        let filled = io::copy(&mut io::repeat(1), &mut ballast);
        assert_eq!(filled.unwrap_err().kind(), ErrorKind::StorageFull);
    };
    tokio::join!(biased; scene.await_503(), fill);
    ballast
}

#[tokio::test(flavor = "multi_thread")]
async fn while_the_disk_under_postgres_is_full_the_answer_is_503_and_then_all_is_well() {
    let Some(postgres) = Postgres::on_a_small_disk() else {
        return;
    };
    let app = TestApp::start(Database::at(postgres.url()));
    let scene = Scene::new(&app).await;
    let load = scene.load(&app, 0);
    for _ in 0..rounds(1, 10) {
        drop(fill(&postgres.disk, &scene).await);
    }
    assert!(postgres.log().contains("No space left on device"));

    // Without room for its log, Postgres gives up in the middle of a commit, and its supervisor
    // has to start it again. Nobody touches Countersign.
    let ballast = fill(&postgres.disk, &scene).await;
    while postgres.ask("SELECT pg_logical_emit_message(true, '', ''), pg_switch_wal()") {}
    scene.await_503().await;
    assert!(postgres.log().contains("PANIC"), "{}", postgres.log());
    postgres.stop("immediate");
    drop(ballast);
    postgres.start();

    scene.await_writes(20).await;
    load.stop().await;
    scene.assert_all_answered();
    scene.assert_nothing_lost(&app).await;
}

fn copy_files(from: &Path, to: &Path) {
    for file in std::fs::read_dir(from).unwrap().flatten() {
        std::fs::copy(file.path(), to.join(file.file_name())).unwrap();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn while_the_disk_under_sqlite_is_full_the_answer_is_503_and_then_all_is_well() {
    // The shell stays in the real folder, under the small disk that it mounts there.
    let script = r#"cd "$0" && mount -t tmpfs -o size=24m disk "$0" && cp ./* "$0" && exec "$@""#;
    let Some(mut command) = with_own_mounts(script) else {
        return;
    };
    let mut first = TestApp::new();
    let scene = Scene::new(&first).await;
    first.stop();
    let database = Arc::clone(&first.database);
    let folder = Path::new(database.url.trim_start_matches("sqlite:"))
        .parent()
        .unwrap();

    command
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("COUNTERSIGN_LOG", "error");
    command.arg(folder).arg(env!("CARGO_BIN_EXE_countersign"));
    let mut app = TestApp::serve_by(command, Arc::clone(&database), &["--listen", "127.0.0.1:0"]);
    let disk = as_seen_by(app.process_id(), folder);

    let load = scene.load(&app, 0);
    drop(fill(&disk, &scene).await);
    scene.await_writes(20).await;
    load.stop().await;
    scene.assert_all_answered();

    copy_files(&disk, folder);
    app.kill();
    scene.assert_nothing_lost(&app.twin()).await;
}

/// A server whose host freezes, or drops off the network, never closes its connections.
#[tokio::test]
async fn a_server_that_hangs_with_the_write_lock_stops_the_others_only_for_a_while() {
    let Some(postgres) = Postgres::running() else {
        return;
    };
    let app = TestApp::start(Database::at(postgres.url()));
    let agent = app.agent("caller");
    agent.submit_fees().await;
    app.person("owner", "reviewer").await.sign("fees").await;
    let run = || agent.run("fees", json!({"days_late": 9}));
    run().await.expect(201);

    let hung = Store::open(&postgres.url()).await.unwrap();
    let change = hung.write().await.unwrap();
    let refused = run().await;
    assert!(refused.headers.contains_key("retry-after"));
    refused.refused(503, "unavailable");
    run().await.expect(201);
    assert!(change.commit().await.is_err());
    assert_eq!(app.database.texts("SELECT id FROM runs").await.len(), 2);
}

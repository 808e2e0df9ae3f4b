//! SIGKILL under load.

use super::load::{HALF_DONE, Scene};
use super::{Dice, rounds};
use crate::support::TestApp;
use crate::support::receiver::eventually;

on_both_databases!(every_acknowledged_write_outlives_the_kills);

async fn every_acknowledged_write_outlives_the_kills(mut app: TestApp) {
    let (scene, mut dice) = (Scene::new(&app).await, Dice(1));
    for life in 0..rounds(4, 100) {
        let load = scene.load(&app, life);
        scene.await_writes(1 + dice.below(40)).await;
        app.kill();
        load.stop().await;
        app = app.twin();
    }
    scene.assert_nothing_lost(&app).await;
}

#[tokio::test]
async fn each_loss_and_each_thing_half_done_would_be_noticed() {
    let app = TestApp::new();
    let scene = Scene::new(&app).await;
    let load = scene.load(&app, 0);
    let one_of_each = "SELECT name FROM drafts, batches, runs
        WHERE drafts.status = 'revoked' AND runs.id NOT IN (SELECT COALESCE(run_id, '') FROM batch_rows) LIMIT 1";
    eventually(async || app.database.texts(one_of_each).await.pop()).await;
    load.stop().await;
    scene.assert_nothing_lost(&app).await;

    let damage = "PRAGMA foreign_keys = OFF; DELETE FROM runs; DELETE FROM batch_rows; DELETE FROM comments;
        DELETE FROM revision_files WHERE revision = 1; DELETE FROM revisions WHERE number = 2; DELETE FROM sign_offs";
    app.database.execute(damage).await;
    let losses = scene.losses(&app).await;
    let routes = [
        "/runs/",
        "/batches/",
        "/threads",
        "/revisions/1",
        "/revisions/2",
    ];
    for wanted in routes.into_iter().chain(HALF_DONE) {
        assert!(losses.iter().any(|it| it.contains(wanted)), "{wanted}");
    }
}

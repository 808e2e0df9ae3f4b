//! Verdicts and threads.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::extract::{Agent, Path, Post, Query};
use crate::http::App;
use crate::party::{Party, Scope};
use crate::review::anchor::Anchor;
use crate::review::{Rank, Verdict};
use crate::service::paging::{Page, Paging};
use crate::service::reviews::{NewComment, NewReview, Reviewed, ThreadAction};
use crate::service::{Error, Result};
use crate::store::reviews::{Comment, Review, Thread};
use crate::time::Time;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ReviewRequest {
    revision: i64,
    verdict: Verdict,
    summary: Option<String>,
    comments: Option<Vec<CommentRequest>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CommentRequest {
    body: String,
    rank: Option<Rank>,
    clause: Option<String>,
    /// An id, or a number from 1.
    rule: Option<Value>,
    file: Option<String>,
    line: Option<usize>,
}

impl TryFrom<CommentRequest> for NewComment {
    type Error = Error;

    fn try_from(comment: CommentRequest) -> Result<Self> {
        let rule = match comment.rule {
            None => None,
            Some(Value::String(id)) => Some(id),
            Some(Value::Number(number)) => Some(number.to_string()),
            Some(_) => {
                return Err(Error::in_field(
                    "rule",
                    "Name a rule by its id, or by its number from 1.",
                ));
            }
        };
        let anchor = Anchor {
            clause: comment.clause,
            file: comment.file,
            rule,
            line: comment.line,
        };
        Ok(Self {
            body: comment.body,
            rank: comment.rank.unwrap_or_default(),
            anchor,
        })
    }
}

pub async fn add(
    State(app): State<App>,
    Path(name): Path<String>,
    post: Post,
) -> Result<(StatusCode, Json<Reviewed>)> {
    let (caller, request): (_, ReviewRequest) = post.requiring(Scope::Review)?.json().await?;
    let comments = request
        .comments
        .into_iter()
        .flatten()
        .map(NewComment::try_from)
        .collect::<Result<_>>()?;
    let review = NewReview {
        revision: request.revision,
        verdict: request.verdict,
        summary: request.summary,
        comments,
    };
    Ok((
        StatusCode::CREATED,
        Json(app.service.review(&caller, &name, review).await?),
    ))
}

pub async fn list(
    State(app): State<App>,
    Agent(caller): Agent,
    Path(name): Path<String>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Review>>> {
    Ok(Json(paging.slice(
        app.service.history(&caller, &name).await?.reviews,
    )?))
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ThreadState {
    Open,
    Resolved,
}

#[derive(Serialize)]
pub struct ThreadResponse {
    id: i64,
    state: ThreadState,
    rank: Rank,
    blocking: bool,
    author: Party,
    /// The revision that it was opened on.
    revision: i64,
    /// Its place in the latest revision, or where it was opened if that place is gone.
    #[serde(flatten)]
    place: Anchor,
    place_gone: bool,
    quotation: Option<String>,
    resolved_by: Option<Party>,
    resolved_at: Option<Time>,
    comments: Vec<Comment>,
}

impl From<Thread> for ThreadResponse {
    fn from(thread: Thread) -> Self {
        Self {
            id: thread.id,
            state: if thread.is_open() {
                ThreadState::Open
            } else {
                ThreadState::Resolved
            },
            rank: thread.rank,
            blocking: thread.blocks(),
            author: thread.author,
            revision: thread.revision,
            place_gone: thread.place.is_none(),
            place: thread.place.unwrap_or(thread.anchor).0,
            quotation: thread.quotation,
            resolved_by: thread.resolved_by,
            resolved_at: thread.resolved_at,
            comments: thread.comments,
        }
    }
}

#[derive(Deserialize)]
pub struct ThreadQuery {
    state: Option<ThreadState>,
}

pub async fn list_threads(
    State(app): State<App>,
    Agent(caller): Agent,
    Path(name): Path<String>,
    Query(query): Query<ThreadQuery>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<ThreadResponse>>> {
    let threads = app
        .service
        .threads(&caller, &name)
        .await?
        .into_iter()
        .map(ThreadResponse::from);
    Ok(Json(paging.slice(threads.filter(|thread| {
        query.state.is_none_or(|state| state == thread.state)
    }))?))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ReplyRequest {
    body: Option<String>,
}

type ThreadPath = Path<(String, i64)>;

async fn act(
    app: App,
    Path((name, id)): ThreadPath,
    post: Post,
    action: ThreadAction,
) -> Result<Json<ThreadResponse>> {
    let (caller, request): (_, ReplyRequest) = post.json().await?;
    Ok(Json(
        app.service
            .act_on_thread(&caller, &name, id, action, request.body.as_deref())
            .await?
            .into(),
    ))
}

pub async fn reply(
    State(app): State<App>,
    path: ThreadPath,
    post: Post,
) -> Result<(StatusCode, Json<ThreadResponse>)> {
    Ok((
        StatusCode::CREATED,
        act(app, path, post, ThreadAction::Reply).await?,
    ))
}

pub async fn resolve(
    State(app): State<App>,
    path: ThreadPath,
    post: Post,
) -> Result<Json<ThreadResponse>> {
    act(app, path, post, ThreadAction::Resolve).await
}

pub async fn reopen(
    State(app): State<App>,
    path: ThreadPath,
    post: Post,
) -> Result<Json<ThreadResponse>> {
    act(app, path, post, ThreadAction::Reopen).await
}

//! Tools for verdicts and threads.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use strum::VariantArray;

use super::paging::{self, onward};
use super::tool::{Context, Tool, compact, given, joined};
use crate::review::anchor::Anchor;
use crate::review::{Rank, Verdict};
use crate::service::Result;
use crate::service::reviews::{NewComment, NewReview, ThreadAction};
use crate::store::reviews::{Review, Thread};

fn thread(thread: &Thread) -> Value {
    let comments = thread.comments.iter();
    let comments = comments
        .map(|it| json!({"by": it.author.label(), "revision": it.revision, "body": it.body}));
    let head = json!({"thread": thread.id, "rank": thread.rank, "open": thread.is_open(), "blocking": thread.blocks()});
    let place = compact(&thread.place.as_ref().unwrap_or(&thread.anchor).0);
    let rest = compact(json!({
        "place_gone": thread.place.is_none().then_some(true),
        "quotation": thread.quotation,
        "comments": Vec::from_iter(comments),
    }));
    joined(joined(head, place), rest)
}

fn verdict(review: &Review) -> Value {
    compact(
        json!({"by": review.reviewer.label(), "revision": review.revision, "verdict": review.verdict, "summary": review.summary}),
    )
}

/// Read what reviewers said of a draft: its open threads, each with its place and replies, and then
/// the verdicts, newest first. Needs the read scope.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadComments {
    /// The draft.
    name: String,
    /// Give resolved threads too.
    include_resolved: Option<bool>,
    /// From the previous result, to read on.
    cursor: Option<String>,
}

impl Tool for ReadComments {
    const NAME: &str = "read_comments";
    const TITLE: &str = "Read reviewers' comments";

    async fn call(self, Context { service, caller }: &Context) -> Result<Value> {
        let mut threads = service.threads(caller, &self.name).await?;
        threads.retain(|it| it.is_open() || self.include_resolved == Some(true));
        let history = service.history(caller, &self.name).await?;
        let verdicts = history.reviews.iter().rev().map(verdict);
        let all = Vec::from_iter(threads.iter().map(thread).chain(verdicts));
        let part = paging::list(&all, self.cursor.as_deref(), Value::clone)?;
        let split = threads
            .len()
            .saturating_sub(part.start)
            .min(part.content.len());
        let latest = history.revisions.last().map_or(1, |it| it.number);
        let then = match threads.iter().any(Thread::is_open) {
            true => format!(
                "Hold each open thread against the source. Make any change with revise_draft and base {latest}, and answer with reply_to_thread."
            ),
            false => "No thread is open. read_draft shows whose turn it is.".to_owned(),
        };
        Ok(compact(json!({
            "threads": part.content[..split],
            "verdicts": part.content[split..],
            "cursor": part.cursor,
            "next": onward(part.cursor.as_deref(), &then),
        })))
    }
}

/// Give a verdict on a draft's latest revision, with comments. An agent's approval is advice: it signs
/// nothing. Read the source and the files first. Needs the review scope.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReviewDraft {
    /// The draft.
    name: String,
    /// The revision that you read, which must still be the latest.
    revision: i64,
    /// drop asks a person to abandon the draft. comment gives no verdict.
    #[schemars(with = "String", extend("enum" = ["approve", "request_changes", "drop", "comment"]))]
    verdict: Verdict,
    /// Your reasons, in brief.
    summary: Option<String>,
    /// Each opens a thread, at a clause, a rule or a file's line, or on the whole draft.
    comments: Option<Vec<Comment>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Comment {
    /// What is wrong, and what would mend it.
    body: String,
    /// P0 is the gravest. P0 to P2 block sign-off until resolved. By default, P1.
    #[schemars(with = "Option<String>", extend("enum" = Rank::VARIANTS))]
    rank: Option<Rank>,
    /// The id of a clause in the source.
    clause: Option<String>,
    /// A rule's id, or its number from 1.
    #[schemars(with = "Option<String>")]
    rule: Option<Value>,
    /// A file's path.
    file: Option<String>,
    /// A line of that file, from 1.
    line: Option<usize>,
}

impl From<Comment> for NewComment {
    fn from(comment: Comment) -> Self {
        let rule = comment.rule.map(|rule| match rule {
            Value::String(id) => id,
            number => number.to_string(),
        });
        Self {
            body: comment.body,
            rank: comment.rank.unwrap_or_default(),
            anchor: Anchor {
                clause: given(comment.clause),
                file: given(comment.file),
                rule: given(rule),
                line: comment.line,
            },
        }
    }
}

impl Tool for ReviewDraft {
    const NAME: &str = "review_draft";
    const TITLE: &str = "Review a draft";
    const WRITES: bool = true;

    async fn call(self, context: &Context) -> Result<Value> {
        let review = NewReview {
            revision: self.revision,
            verdict: self.verdict,
            summary: self.summary,
            comments: self
                .comments
                .into_iter()
                .flatten()
                .map(Into::into)
                .collect(),
        };
        let reviewed = context
            .service
            .review(&context.caller, &self.name, review)
            .await?;
        let next = match reviewed.verdict {
            Verdict::Approve => "Your approval is advice. A person must still sign, at the url.",
            Verdict::Drop => {
                "It is escalated, and a person decides whether to drop it. Give them the url."
            }
            Verdict::RequestChanges | Verdict::Comment => {
                "When the author has answered, call diff_revisions, resolve your threads with reply_to_thread, and review again."
            }
        };
        Ok(json!({
            "status": reviewed.status,
            "threads": reviewed.threads,
            "url": context.review_link(&self.name),
            "next": next,
        }))
    }
}

/// Reply to a thread, and resolve it if it is your own. Replying needs the draft or the review scope,
/// and resolving needs review.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReplyToThread {
    /// The draft.
    name: String,
    /// Its number, from read_comments.
    thread: i64,
    /// What you changed, or why you did not.
    body: String,
    /// Also resolve it. Only a person can resolve another's thread.
    resolve: Option<bool>,
}

impl Tool for ReplyToThread {
    const NAME: &str = "reply_to_thread";
    const TITLE: &str = "Reply to a thread";
    const WRITES: bool = true;

    async fn call(self, Context { service, caller }: &Context) -> Result<Value> {
        let action = match self.resolve {
            Some(true) => ThreadAction::Resolve,
            _ => ThreadAction::Reply,
        };
        let thread = service
            .act_on_thread(caller, &self.name, self.thread, action, Some(&self.body))
            .await?;
        let next = match thread.is_open() {
            true => {
                "It stays open until its author or a person resolves it. read_comments lists the others."
            }
            false => "It is resolved. read_comments lists any that are still open.",
        };
        Ok(json!({"thread": thread.id, "open": thread.is_open(), "next": next}))
    }
}

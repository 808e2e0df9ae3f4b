//! Reads request bodies under a limit.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::Request;
use http_body::{Frame, SizeHint};
use http_body_util::{BodyExt, LengthLimitError, Limited};

use crate::service::{Error, Refusal, Result};

/// For a body that carries a draft's files, which JSON or form encoding makes longer.
pub const LARGE: usize = 32 << 20;

/// For any other body.
pub const SMALL: usize = 1 << 20;

const READ_TIME: Duration = Duration::from_secs(120);
const LINGER_TIME: Duration = Duration::from_secs(10);

/// A body that declares more than the limit is refused unread.
pub async fn read(body: Body, limit: usize) -> Result<Bytes> {
    let too_large = || {
        Error::new(
            Refusal::TooLarge,
            "limit_exceeded",
            format!(
                "The request is larger than the limit of {} MiB.",
                limit >> 20
            ),
        )
    };
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large());
    }
    match tokio::time::timeout(READ_TIME, Limited::new(body, limit).collect()).await {
        Ok(Ok(collected)) => Ok(collected.to_bytes()),
        Ok(Err(cause)) if cause.is::<LengthLimitError>() => Err(too_large()),
        _ => Err(Error::new(
            Refusal::Malformed,
            "incomplete_request",
            "The request's body did not arrive whole.",
        )),
    }
}

/// Many clients send a whole body before they read the answer. If a refusal closed the connection
/// on them, they would see a broken pipe and not the reason, so the rest is read and thrown away.
pub async fn linger(request: Request) -> Request {
    request.map(|body| Body::new(Lingering(body)))
}

struct Lingering(Body);

impl HttpBody for Lingering {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        Pin::new(&mut self.0).poll_frame(context)
    }

    fn size_hint(&self) -> SizeHint {
        self.0.size_hint()
    }
}

impl Drop for Lingering {
    fn drop(&mut self) {
        let mut rest = std::mem::take(&mut self.0);
        if let (false, Ok(runtime)) = (rest.is_end_stream(), tokio::runtime::Handle::try_current())
        {
            runtime.spawn(async move {
                tokio::time::timeout(LINGER_TIME, async {
                    while let Some(Ok(_)) = rest.frame().await {}
                })
                .await
            });
        }
    }
}

//! Reads request bodies under a limit.

use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use http_body_util::{BodyExt, LengthLimitError, Limited};

use crate::service::{Error, Refusal, Result};

/// For a body that carries a draft's files, which JSON or form encoding makes longer.
pub const LARGE: usize = 32 << 20;

/// For any other body.
pub const SMALL: usize = 1 << 20;

const READ_TIME: Duration = Duration::from_secs(120);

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

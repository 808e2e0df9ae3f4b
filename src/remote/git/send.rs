//! One call to a git host, and what its failure means.

use std::time::Duration;

use reqwest::{RequestBuilder, Response, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Result;
use crate::remote;
use crate::watch::Secret;

const TIMEOUT: Duration = Duration::from_secs(30);
/// Room for the largest file that is accepted, in base64.
const MAX_ANSWER_BYTES: usize = 24 << 20;
const WHEN_THROTTLED: Duration = Duration::from_secs(60);

/// INVARIANT: the message holds none of the host's words, which could repeat the token.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct GitError {
    pub message: String,
    /// The least time to wait before trying again; `None` where waiting would not help.
    pub retry_after: Option<Duration>,
    pub(super) not_found: bool,
}

impl GitError {
    pub(super) fn lasting(message: String) -> Self {
        Self {
            message,
            retry_after: None,
            not_found: false,
        }
    }

    fn passing(message: &str, wait: Duration) -> Self {
        Self {
            retry_after: Some(wait),
            ..Self::lasting(message.to_owned())
        }
    }

    pub(super) fn unreadable() -> Self {
        let message =
            "The host's answer is not what its API gives. Check the watch's host and address.";
        Self::passing(message, Duration::ZERO)
    }

    fn unreachable(cause: reqwest::Error) -> Self {
        let message = if cause.is_timeout() {
            "The host did not answer in time."
        } else {
            "The host could not be reached. Check its address and its certificate."
        };
        tracing::warn!(cause = ?cause.without_url(), "a git host could not be reached");
        Self::passing(message, Duration::ZERO)
    }

    fn refused(response: &Response) -> Self {
        let asked = remote::asked_wait(response.headers(), jiff::Timestamp::now());
        let remaining = response.headers().get("x-ratelimit-remaining");
        let spent = remaining.is_some_and(|count| count == "0");
        let status = response.status();
        let said = |advice| format!("The host answered {}. {advice}", status.as_u16());
        match status.as_u16() {
            code if code == 429 || (code == 403 && (spent || asked.is_some())) => Self::passing(
                &said("Its limit on requests has been reached."),
                asked.unwrap_or(WHEN_THROTTLED),
            ),
            300..=399 => Self::lasting(said(
                "Redirects are not followed. Has the repository moved?",
            )),
            401 => Self::lasting(said("The token is missing, wrong or expired.")),
            403 => Self::lasting(said("The token lacks a permission.")),
            // A commit can be announced before every server of the host has it.
            404 => Self {
                not_found: true,
                ..Self::passing(
                    &said("The repository or commit does not exist, or the token may not see it."),
                    Duration::ZERO,
                )
            },
            _ if status.is_server_error() || status == StatusCode::CONFLICT => {
                Self::passing(&said("It may be down."), asked.unwrap_or_default())
            }
            _ => Self::lasting(said("It refused the request.")),
        }
    }
}

/// The part of a host's API that is about one repository.
pub struct Api {
    http: reqwest::Client,
    base: String,
    token: Option<Secret>,
}

impl Api {
    pub fn new(base: String, token: Option<Secret>) -> Result<Self> {
        let http = base.parse().map_or_else(
            |_| remote::client_builder(),
            |url| remote::client_builder_for(&url),
        );
        let http = http
            .timeout(TIMEOUT)
            .build()
            .map_err(GitError::unreachable)?;
        Ok(Self { http, base, token })
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        let mut response = self
            .send(self.http.get(format!("{}/{path}", self.base)))
            .await?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(GitError::unreachable)? {
            if body.len() + chunk.len() > MAX_ANSWER_BYTES {
                return Err(super::too_much());
            }
            body.extend_from_slice(&chunk);
        }
        serde_json::from_slice(&body).map_err(|_| GitError::unreadable())
    }

    pub async fn post(&self, path: &str, body: &Value) -> Result<()> {
        let request = self.http.post(format!("{}/{path}", self.base)).json(body);
        self.send(request).await.map(drop)
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response> {
        let request = match &self.token {
            Some(token) => request.bearer_auth(token.reveal()),
            None => request,
        };
        let request = request.header("accept", "application/json");
        let response = request.send().await.map_err(GitError::unreachable)?;
        if !response.status().is_success() {
            return Err(GitError::refused(&response));
        }
        Ok(response)
    }
}

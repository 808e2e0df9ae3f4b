//! The commands' client of a server, which `COUNTERSIGN_URL` and `COUNTERSIGN_TOKEN` name.

use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{RequestBuilder, StatusCode};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::{Failure, Outcome, progress};
use crate::files::Files;
use crate::finding::Finding;
use crate::kind::Kind;
use crate::remote;

const PATIENCE: Duration = Duration::from_secs(60);
const PATIENCE_TO_CONNECT: Duration = Duration::from_secs(15);

/// A large draft's checks, or a long batch, may queue behind others.
const PATIENCE_WITH_WORK: Duration = Duration::from_secs(600);

pub struct Server {
    /// Without a slash at its end.
    url: String,
    token: String,
    client: reqwest::Client,
    runtime: tokio::runtime::Runtime,
}

/// One revision of a draft, with its files.
#[derive(Deserialize)]
pub struct Revision {
    pub kind: Kind,
    pub revision: i64,
    pub files: Files,
    withheld: Option<Withheld>,
}

/// A file that the server keeps back.
#[derive(Deserialize)]
struct Withheld {
    path: String,
}

/// Why the server refused.
#[derive(Serialize, Deserialize)]
pub struct Problem {
    pub code: String,
    pub detail: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
    #[serde(default)]
    pub findings: Vec<Finding>,
}

/// Why a request has no answer. A refusal is bad input, and a server out of reach an internal error.
pub enum Fault {
    Refused(Problem),
    Other(Failure),
}

impl Fault {
    pub fn is(&self, code: &str) -> bool {
        matches!(self, Self::Refused(problem) if problem.code == code)
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        let Problem { code, detail, .. } = match fault {
            Fault::Refused(problem) => problem,
            Fault::Other(failure) => return failure,
        };
        let advice = match code.as_str() {
            "unauthenticated" => " Check COUNTERSIGN_TOKEN.",
            "missing_scope" => " Ask an admin for one, and put it in COUNTERSIGN_TOKEN.",
            // No command does a person's act, so the request went to a page and not to the API.
            "person_required" => " Check COUNTERSIGN_URL, which is the server's address alone.",
            _ => "",
        };
        Self::BadInput(format!("{code}: {detail}{advice}"))
    }
}

/// A request that has not been sent.
pub struct Request<'a> {
    server: &'a Server,
    builder: RequestBuilder,
    is_change: bool,
}

impl Request<'_> {
    pub fn header(mut self, name: &'static str, value: Option<&str>) -> Self {
        if let Some(value) = value {
            self.builder = self.builder.header(name, value);
        }
        self
    }

    pub fn json<T: DeserializeOwned>(self) -> Result<T, Fault> {
        let server = self.server;
        serde_json::from_str(&self.text()?).map_err(|_| server.stranger(StatusCode::OK))
    }

    pub fn text(self) -> Result<String, Fault> {
        let Self {
            server,
            builder,
            is_change,
        } = self;
        let url = &server.url;
        let exchange = async {
            let response = builder.bearer_auth(&server.token).send().await?;
            Ok((response.status(), response.bytes().await?))
        };
        let answered = progress::spinning(&format!("Waiting for {url}"), || {
            server.runtime.block_on(exchange)
        });
        let (status, body) = answered.map_err(|fault: reqwest::Error| {
            let (is_ours, was_sent) = (fault.is_builder(), !fault.is_connect());
            let cause = anyhow::Error::from(fault).root_cause().to_string();
            Fault::Other(match (is_ours, was_sent && is_change) {
                (true, _) => Failure::BadInput(format!("the request cannot be sent: {cause}")),
                (_, true) => Failure::Internal(format!(
                    "no answer from {url}: {cause}. It may have recorded the request all the same"
                )),
                (_, false) => Failure::Internal(format!("cannot reach {url}: {cause}")),
            })
        })?;
        if status.is_success() {
            return String::from_utf8(body.into()).map_err(|_| server.stranger(status));
        }
        Err(match serde_json::from_slice::<Problem>(&body) {
            Ok(Problem { code, detail, .. }) if is_passing(status) => {
                Fault::Other(Failure::Internal(format!("{code}: {detail}")))
            }
            Ok(problem) => Fault::Refused(problem),
            Err(_) => server.stranger(status),
        })
    }
}

/// Whether the fault is the server's, and not the request's.
fn is_passing(status: StatusCode) -> bool {
    status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error()
}

fn variable(name: &str, meaning: &str) -> Outcome<String> {
    match std::env::var(name).unwrap_or_default().trim() {
        "" => Err(Failure::BadInput(format!("set {name} to {meaning}"))),
        value => Ok(value.to_owned()),
    }
}

/// The path of a draft, for [`Server::get`].
pub fn draft_path(name: &str) -> String {
    format!("/drafts/{}", utf8_percent_encode(name, NON_ALPHANUMERIC))
}

impl Server {
    pub fn from_env() -> Outcome<Self> {
        let example = "the server's address, such as https://review.example.org";
        let url = Url::parse(&variable("COUNTERSIGN_URL", example)?)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https") && url.username().is_empty())
            .ok_or_else(|| Failure::BadInput(format!("COUNTERSIGN_URL must be {example}")))?;
        let token = variable("COUNTERSIGN_TOKEN", "an agent's token")?;
        if !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Failure::BadInput(
                "COUNTERSIGN_TOKEN holds more than a token".to_owned(),
            ));
        }
        let builder = remote::client_builder_for(&url)
            .timeout(PATIENCE)
            .connect_timeout(PATIENCE_TO_CONNECT);
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build();
        let url = url.as_str().trim_end_matches('/');
        Ok(Self {
            url: url.trim_end_matches("/api/v1").to_owned(),
            token,
            client: builder.build().map_err(Failure::internal)?,
            runtime: runtime.map_err(Failure::internal)?,
        })
    }

    /// The address of a page.
    pub fn link(&self, path: &str) -> String {
        format!("{}{path}", self.url)
    }

    /// `path` follows `/api/v1`.
    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Outcome<T> {
        Ok(self.read(path).json()?)
    }

    /// For a caller that expects some refusals, or another format.
    pub fn read(&self, path: &str) -> Request<'_> {
        Request {
            server: self,
            builder: self.client.get(self.link(&format!("/api/v1{path}"))),
            is_change: false,
        }
    }

    pub fn post(
        &self,
        path: &str,
        content_type: &str,
        body: impl Into<reqwest::Body>,
    ) -> Request<'_> {
        let builder = self.client.post(self.link(&format!("/api/v1{path}")));
        Request {
            server: self,
            builder: builder
                .header("content-type", content_type)
                .timeout(PATIENCE_WITH_WORK)
                .body(body),
            is_change: true,
        }
    }

    /// An answer from a proxy, or from some other server.
    fn stranger(&self, status: StatusCode) -> Fault {
        let message = format!(
            "{} answered {status}, and not as this release of Countersign does. Check COUNTERSIGN_URL",
            self.url
        );
        Fault::Other(match is_passing(status) {
            true => Failure::Internal(message),
            false => Failure::BadInput(message),
        })
    }

    /// A revision to work on. It may lack a file that the server generates.
    pub fn written_revision(&self, name: &str, number: i64) -> Outcome<Revision> {
        self.get(&format!("{}/revisions/{number}", draft_path(name)))
    }

    /// The revision with this number or, given none, the one in force.
    pub fn revision(&self, name: &str, number: Option<i64>) -> Outcome<Revision> {
        let path = draft_path(name);
        let number = match number {
            Some(number) => number,
            None => self.get::<Value>(&path)?["in_force"]
                .as_i64()
                .ok_or_else(|| {
                    Failure::BadInput(format!(
                        "not_signed_off: No revision of {name} is in force."
                    ))
                })?,
        };
        let revision = self.written_revision(name, number)?;
        // Part of a revision would be written, or compared, as if it were the whole.
        match revision.withheld {
            Some(Withheld { path }) => Err(Failure::BadInput(format!(
                "not_signed_off: Revision {number} of {name} is not in force, so its {path} is not handed out."
            ))),
            None => Ok(revision),
        }
    }
}

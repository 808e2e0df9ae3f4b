//! A client of one language model: it asks for JSON in a schema, and has the reply mended.
//!
//! It knows nothing of tables. `send` makes one request and repeats it after a passing fault, which
//! `errors` tells from a lasting one. `docs/drafting-models.md` is the manual.

mod drafter;
mod errors;
mod send;
mod settings;

use genai::chat::ChatMessage;

pub use errors::ModelError;
pub use settings::{Api, Key, Limits, Settings, SettingsError};

use crate::drafter::model::{Fault, Question, Reading, Unanswered, repair_request};

/// It has no `Debug`, since what it wraps holds the key.
pub struct Client {
    genai: genai::Client,
    settings: Settings,
}

impl Client {
    /// Sends nothing.
    pub fn new(settings: Settings) -> Result<Self, SettingsError> {
        let http = super::client_builder_for(&settings.url)
            .connect_timeout(send::CONNECT_TIMEOUT)
            .timeout(settings.limits.timeout);
        let http = http.build().map_err(SettingsError::client)?;
        let genai = genai::Client::builder().with_reqwest(http).build();
        let genai = genai.map_err(SettingsError::client)?;
        Ok(Self { genai, settings })
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Asks, and sends back what `read` holds against the reply, up to the limit on repairs. The
    /// last reply that could be read is the answer, whatever faults it still has.
    ///
    /// The outer error stops all drafting, and the inner one concerns only this question.
    pub async fn ask<T, Read>(
        &self,
        question: &Question,
        read: impl Fn(String) -> Read,
    ) -> Result<Result<T, Unanswered>, ModelError>
    where
        Read: Future<Output = Result<Reading<T>, String>>,
    {
        let mut messages = vec![ChatMessage::user(question.data.as_str())];
        let mut answer = Err(Unanswered::Truncated);
        for _ in 0..=self.settings.limits.repairs {
            let reply = match self.send(question.prompt, &messages).await? {
                Ok(reply) => reply,
                Err(reason) => return Ok(answer.or(Err(reason))),
            };
            let faults = match read(reply.clone()).await {
                Ok(reading) => {
                    answer = Ok(reading.answer);
                    reading.faults
                }
                Err(cause) => {
                    let problem = format!("It is not JSON in the form asked for: {cause}.");
                    answer = answer.or(Err(Unanswered::Unreadable(cause)));
                    vec![Fault::new("the reply", &problem, true)]
                }
            };
            if faults.is_empty() {
                break;
            }
            // Earlier replies would only fill a small model's context.
            messages.truncate(1);
            messages.push(ChatMessage::assistant(reply));
            messages.push(ChatMessage::user(repair_request(&faults)));
        }
        Ok(answer)
    }
}

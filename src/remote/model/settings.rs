//! Where a model is, and how much is asked of it. There is no default address and no ambient key.

use std::fmt;
use std::time::Duration;

use url::Url;

const MAX_NAME_BYTES: usize = 200;
/// A shorter key is a local server's placeholder, such as `none`, which a policy could also say.
const SHORTEST_SECRET: usize = 12;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Api {
    /// Chat Completions, which local servers offer too
    Openai,
    /// Messages
    Anthropic,
}

#[derive(Debug, Clone)]
pub struct Settings {
    pub(super) api: Api,
    pub(super) name: String,
    /// It ends in a slash.
    pub(super) url: Url,
    pub(super) key: Option<Key>,
    pub(super) limits: Limits,
}

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// For one request.
    pub timeout: Duration,
    /// Of one request, after a passing fault.
    pub retries: u32,
    /// Of one reply.
    pub repairs: u32,
    pub reply_tokens: u32,
}

#[derive(Clone)]
pub struct Key(String);

/// None repeats the value, which may hold a secret.
#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error("the model's name must be one line of at most {MAX_NAME_BYTES} bytes")]
    Name,
    #[error("the model's URL must start with https:// or http://, as in http://127.0.0.1:8081/v1")]
    Url,
    #[error("the model's URL cannot hold a user, a password, a query or a fragment")]
    UrlExtras,
    #[error("the model's URL must be the API's root, which usually ends in /v1")]
    UrlRoute,
    #[error("the model's key must be one word of ASCII")]
    Key,
    #[error("cannot make a client for the model: {0}")]
    Client(String),
}

impl SettingsError {
    pub(super) fn client(cause: impl fmt::Display) -> Self {
        Self::Client(cause.to_string())
    }
}

impl Key {
    /// A key read from a file often ends in a line break. A blank one is no key.
    pub fn new(text: &str) -> Result<Option<Self>, SettingsError> {
        match text.trim() {
            "" => Ok(None),
            key if key.bytes().all(|it| it.is_ascii_graphic()) => Ok(Some(Self(key.to_owned()))),
            _ => Err(SettingsError::Key),
        }
    }

    pub(super) fn reveal(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Key(hidden)")
    }
}

impl Settings {
    pub fn new(
        api: Api,
        name: &str,
        url: &str,
        key: Option<Key>,
        limits: Limits,
    ) -> Result<Self, SettingsError> {
        let name = name.trim().to_owned();
        if name.is_empty() || name.len() > MAX_NAME_BYTES || name.contains(char::is_control) {
            return Err(SettingsError::Name);
        }
        let url = api_root(url)?;
        Ok(Self {
            api,
            name,
            url,
            key,
            limits,
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where text is sent, fit to be shown. A gateway's path may hold an account's id.
    pub fn destination(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    /// A server's words without the key, which some of them repeat.
    pub(super) fn without_key(&self, words: &str) -> String {
        match &self.key {
            Some(Key(key)) => words.replace(key, "[key]"),
            None => words.to_owned(),
        }
    }

    /// The same for a reply, where a placeholder's letters must be left alone.
    pub(super) fn without_secret(&self, reply: &str) -> String {
        match &self.key {
            Some(Key(key)) if key.len() >= SHORTEST_SECRET => self.without_key(reply),
            _ => reply.to_owned(),
        }
    }
}

fn api_root(text: &str) -> Result<Url, SettingsError> {
    let mut url = Url::parse(text).map_err(|_| SettingsError::Url)?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(SettingsError::Url);
    }
    let extras = [url.password(), url.query(), url.fragment()];
    if !url.username().is_empty() || extras.iter().any(Option::is_some) {
        return Err(SettingsError::UrlExtras);
    }
    let path = url.path().trim_end_matches('/').to_owned();
    if path.ends_with("/chat/completions") || path.ends_with("/messages") {
        return Err(SettingsError::UrlRoute);
    }
    url.set_path(&format!("{path}/"));
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn debug_hides_the_key() {
        let key = Key::new("sk-0123456789\n").unwrap();
        assert_eq!(format!("{key:?}"), "Some(Key(hidden))");
        assert_eq!(key.unwrap().reveal(), "sk-0123456789");
    }
}

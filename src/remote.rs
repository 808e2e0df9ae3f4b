//! Clients of other servers. Nothing here is reached unless an admin has set it up.

pub mod git;
pub mod model;
pub mod sign_on;
pub mod subscriber;

use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::header::HeaderMap;

pub(crate) fn is_loopback(url: &url::Url) -> bool {
    match url.host() {
        Some(url::Host::Domain(name)) => name == "localhost",
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// The start of every outgoing client. It follows no redirect, since credentials would go along.
#[expect(
    deprecated,
    reason = "the database driver uses ring already; its successor would add a long C build"
)]
pub fn client_builder() -> reqwest::ClientBuilder {
    // Only the first call can install it, and the rest then find it there.
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .user_agent(concat!("countersign/", env!("CARGO_PKG_VERSION")))
}

/// The start of a client of one server. What is meant for this machine must not leave it by way of a proxy.
pub(crate) fn client_builder_for(url: &url::Url) -> reqwest::ClientBuilder {
    match is_loopback(url) {
        true => client_builder().no_proxy(),
        false => client_builder(),
    }
}

/// How long an answer asks us to wait.
fn asked_wait(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    let seconds = |name| Duration::try_from_secs_f64(header(name)?.parse().ok()?).ok();
    let date = || {
        let then = DateTimeParser::new().parse_timestamp(header("retry-after")?);
        Some(
            then.ok()?
                .duration_since(now)
                .try_into()
                .unwrap_or_default(),
        )
    };
    let precise = seconds("retry-after-ms").map(|it| it / 1_000);
    precise.or_else(|| seconds("retry-after")).or_else(date)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_is_read_in_each_form_that_providers_use() {
        let now = "2027-01-01T00:00:00Z".parse().unwrap();
        for (name, value, milliseconds) in [
            ("retry-after", "7", Some(7_000)),
            ("retry-after", "0.5", Some(500)),
            ("retry-after-ms", "250", Some(250)),
            ("retry-after", "Fri, 01 Jan 2027 00:00:30 GMT", Some(30_000)),
            ("retry-after", "Thu, 31 Dec 2026 00:00:00 GMT", Some(0)),
            ("retry-after", "-1", None),
            ("retry-after", "1e99", None),
            ("retry-after", "soon", None),
        ] {
            let mut headers = HeaderMap::new();
            headers.insert(name, value.parse().unwrap());
            let wait = asked_wait(&headers, now).map(|it| it.as_millis());
            assert_eq!(wait, milliseconds, "{value}");
        }
    }
}

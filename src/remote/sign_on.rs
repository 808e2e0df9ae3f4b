//! A client of an OpenID Connect provider: the code flow, with PKCE.

use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, ensure};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use futures_util::TryFutureExt;
use futures_util::future::BoxFuture;
use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreGenderClaim, CoreProviderMetadata,
};
use openidconnect::{
    AdditionalClaims, AsyncHttpClient, AuthType, AuthorizationCode, ClientId, ClientSecret,
    CsrfToken, EndpointMaybeSet, EndpointNotSet, EndpointSet, HttpRequest, HttpResponse, IssuerUrl,
    Nonce, OAuth2TokenResponse, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl,
    RequestTokenError, Scope, TokenResponse, UserInfoClaims,
};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use url::Url;

use crate::sign_on::{Attempt, Claims, Identity, Mapping};

const PATIENCE: Duration = Duration::from_secs(10);
const MAX_ANSWER_BYTES: usize = 1 << 20;

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

pub struct Settings {
    pub issuer: String,
    pub client_id: String,
    pub client_secret: Option<String>,
    pub redirect_url: String,
    /// Beside `openid`. `None` leaves the choice to what the provider offers.
    pub scopes: Option<Vec<String>>,
    /// What people call the provider.
    pub label: String,
    pub mapping: Mapping,
}

/// Each holds a cause for the log, which never has a code, a token or the client's secret in it.
#[derive(Debug, Clone)]
pub enum SignOnError {
    /// The provider is down, or is not what the settings say.
    Unreachable(String),
    /// It refused the code, or its answer failed verification.
    Unverified(String),
}

#[derive(Debug, thiserror::Error)]
#[error("{0:#}")]
struct CallError(anyhow::Error);

#[derive(Debug, Serialize, Deserialize)]
struct OtherClaims {
    #[serde(flatten)]
    claims: Claims,
}

impl AdditionalClaims for OtherClaims {}

fn with_causes(error: impl Into<anyhow::Error>) -> String {
    format!("{:#}", error.into())
}

fn unverified(error: impl Into<anyhow::Error>) -> SignOnError {
    SignOnError::Unverified(with_causes(error))
}

fn require_tls(url: &Url) -> anyhow::Result<()> {
    let is_safe = url.scheme() == "https" || (url.scheme() == "http" && super::is_loopback(url));
    ensure!(
        is_safe,
        "{url} must use https, unless it is on this machine"
    );
    Ok(())
}

type Discovery = Result<CoreProviderMetadata, SignOnError>;

pub struct Provider {
    settings: Settings,
    issuer: IssuerUrl,
    redirect_url: RedirectUrl,
    http: Transport,
    /// The latest discovery, and when it ended.
    discovered: Mutex<Option<(Instant, Discovery)>>,
}

impl Provider {
    /// Calls nobody, so a provider that is down cannot keep the server from starting.
    pub fn new(settings: Settings) -> anyhow::Result<Self> {
        let issuer = IssuerUrl::new(settings.issuer.clone()).context("the issuer is not a URL")?;
        require_tls(issuer.url())?;
        let http = super::client_builder_for(issuer.url()).timeout(PATIENCE);
        Ok(Self {
            redirect_url: RedirectUrl::new(settings.redirect_url.clone())?,
            http: Transport(http.build()?),
            discovered: Mutex::default(),
            settings,
            issuer,
        })
    }

    pub fn issuer(&self) -> &str {
        &self.settings.issuer
    }

    pub fn label(&self) -> &str {
        &self.settings.label
    }

    pub fn mapping(&self) -> &Mapping {
        &self.settings.mapping
    }

    /// Where to send the browser.
    pub async fn authorization_url(&self, attempt: &Attempt) -> Result<Url, SignOnError> {
        let metadata = self.discover().await?;
        let scopes = self.scopes(&metadata);
        let client = self.client(metadata);
        let (state, nonce) = (CsrfToken::new(attempt.state()), Nonce::new(attempt.nonce()));
        let verifier = PkceCodeVerifier::new(attempt.verifier());
        let flow = CoreAuthenticationFlow::AuthorizationCode;
        let request = (client.authorize_url(flow, || state, || nonce))
            .add_scopes(scopes.into_iter().map(Scope::new))
            .set_pkce_challenge(PkceCodeChallenge::from_code_verifier_sha256(&verifier));
        Ok(request.url().0)
    }

    /// Trades the code that the browser brought back for verified claims.
    pub async fn identify(
        &self,
        attempt: &Attempt,
        code: &str,
    ) -> Result<(Identity, Claims), SignOnError> {
        let client = self.client(self.discover().await?);
        let exchange = client.exchange_code(AuthorizationCode::new(code.to_owned()));
        let tokens = (exchange.map_err(unverified)?)
            .set_pkce_verifier(PkceCodeVerifier::new(attempt.verifier()))
            .request_async(&self.http)
            .await
            .map_err(|error| match error {
                // Some providers repeat the code or the secret in their description.
                RequestTokenError::ServerResponse(answer) => {
                    unverified(anyhow!("the token endpoint answered {}", answer.error()))
                }
                RequestTokenError::Parse(cause, _) => unverified(anyhow!(
                    "the token endpoint's answer is unreadable at {}",
                    cause.path()
                )),
                other => SignOnError::Unreachable(with_causes(other)),
            })?;

        let id_token = tokens.id_token().context("the provider sent no ID token");
        let id_token = id_token.map_err(unverified)?;
        let verified = id_token.claims(&client.id_token_verifier(), &Nonce::new(attempt.nonce()));
        let subject = verified.map_err(unverified)?.subject().clone();
        let mut claims = payload(&id_token.to_string()).map_err(unverified)?;

        if !self.mapping().is_answered_by(&claims)
            && let Ok(ask) = client.user_info(tokens.access_token().clone(), Some(subject.clone()))
        {
            let info: UserInfoClaims<OtherClaims, CoreGenderClaim> =
                ask.request_async(&self.http).await.map_err(unverified)?;
            let info = serde_json::to_value(info).and_then(serde_json::from_value::<Claims>);
            for (name, value) in info.map_err(unverified)? {
                claims.entry(name).or_insert(value);
            }
        }
        let identity = Identity {
            issuer: self.issuer().to_owned(),
            subject: subject.as_str().to_owned(),
        };
        Ok((identity, claims))
    }

    /// Asked afresh at each step of a login, so a rotated key is known at once, a withdrawn one is
    /// never believed, and nobody is sent to a provider that is down. Those who arrive while it is
    /// being asked share the answer, so strangers cannot flood the provider through us.
    async fn discover(&self) -> Discovery {
        let arrived = Instant::now();
        let mut latest = self.discovered.lock().await;
        if let Some((_, shared)) = latest.as_ref().filter(|(ended, _)| *ended > arrived) {
            return shared.clone();
        }
        let found = CoreProviderMetadata::discover_async(self.issuer.clone(), &self.http).await;
        let found = (found.map_err(anyhow::Error::from))
            .and_then(|found| require_tls(found.authorization_endpoint().url()).map(|()| found))
            .map_err(|error| SignOnError::Unreachable(with_causes(error)));
        *latest = Some((Instant::now(), found.clone()));
        found
    }

    /// Some providers send groups only under that scope, and others refuse a scope that they lack.
    fn scopes(&self, metadata: &CoreProviderMetadata) -> Vec<String> {
        let mut offered = metadata.scopes_supported().into_iter().flatten();
        let groups = offered
            .any(|scope| scope.as_str() == "groups")
            .then_some("groups");
        let usual = ["profile", "email"].into_iter().chain(groups);
        let mut scopes =
            (self.settings.scopes.clone()).unwrap_or_else(|| usual.map(String::from).collect());
        scopes.retain(|scope| !matches!(scope.as_str(), "" | "openid"));
        scopes
    }

    fn client(&self, metadata: CoreProviderMetadata) -> Client {
        let auth_type = match metadata.token_endpoint_auth_methods_supported() {
            Some(all) if !all.contains(&CoreClientAuthMethod::ClientSecretBasic) => {
                AuthType::RequestBody
            }
            _ => AuthType::BasicAuth,
        };
        let id = ClientId::new(self.settings.client_id.clone());
        let secret = self.settings.client_secret.clone().map(ClientSecret::new);
        CoreClient::from_provider_metadata(metadata, id, secret)
            .set_auth_type(auth_type)
            .set_redirect_uri(self.redirect_url.clone())
    }
}

/// Carries the library's requests, only over TLS and within our limits.
struct Transport(reqwest::Client);

impl<'c> AsyncHttpClient<'c> for Transport {
    type Error = CallError;
    type Future = BoxFuture<'static, Result<HttpResponse, CallError>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(send(self.0.clone(), request).map_err(CallError))
    }
}

async fn send(client: reqwest::Client, request: HttpRequest) -> anyhow::Result<HttpResponse> {
    let request = reqwest::Request::try_from(request)?;
    require_tls(request.url())?;
    let mut answer = client.execute(request).await?;
    let status = answer.status();
    ensure!(
        !status.is_server_error(),
        "{} answered {status}",
        answer.url()
    );
    let mut response = HttpResponse::new(Vec::new());
    *response.status_mut() = status;
    *response.headers_mut() = answer.headers().clone();
    while let Some(chunk) = answer.chunk().await? {
        response.body_mut().extend_from_slice(&chunk);
        ensure!(
            response.body().len() <= MAX_ANSWER_BYTES,
            "the answer is too large"
        );
    }
    Ok(response)
}

/// Every claim of a token that has been verified. The library keeps only the standard ones.
fn payload(id_token: &str) -> anyhow::Result<Claims> {
    let encoded = id_token.split('.').nth(1).unwrap_or_default();
    Ok(serde_json::from_slice(
        &BASE64_URL_SAFE_NO_PAD.decode(encoded)?,
    )?)
}

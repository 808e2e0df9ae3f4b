//! An agent on the API, and a person on the pages.

use anyhow::{Context, Result, ensure};
use countersign::files::Files;
use reqwest::RequestBuilder;
use scraper::{Html, Selector};
use serde_json::{Value, json};

pub const REVIEWER: &str = "reviewer";
pub const PASSWORD: &str = "a long benchmark password";

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    pub url: String,
    pub token: String,
}

async fn send(request: RequestBuilder) -> Result<String> {
    let response = request.send().await?;
    let (status, url) = (response.status(), response.url().clone());
    let text = response.text().await?;
    ensure!(status.is_success(), "{status} from {url}: {text}");
    Ok(text)
}

/// Every field of a page's form: as it stands, as `typed`, or else with some words in it.
fn fill(page: &str, typed: &[(&str, &str)]) -> Vec<(String, String)> {
    let controls = Selector::parse("main form [name]").expect("the selector is valid");
    let page = Html::parse_document(page);
    let fields = page.select(&controls).filter_map(|control| {
        let name = control.attr("name")?;
        let given = typed.iter().find(|it| it.0 == name).map(|it| it.1);
        let value = given.or(control.attr("value").filter(|it| !it.is_empty()));
        Some((name.to_owned(), value.unwrap_or("Checked.").to_owned()))
    });
    fields.collect()
}

impl Client {
    pub fn new(url: &str, token: &str) -> Result<Self> {
        let http = countersign::remote::client_builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::default())
            .cookie_store(true);
        Ok(Self {
            http: http.build()?,
            url: url.to_owned(),
            token: token.to_owned(),
        })
    }

    pub async fn get(&self, path: &str) -> Result<String> {
        send(
            self.http
                .get(format!("{}/api/v1{path}", self.url))
                .bearer_auth(&self.token),
        )
        .await
    }

    pub async fn post(&self, path: &str, body: &Value) -> Result<String> {
        let request = self.http.post(format!("{}/api/v1{path}", self.url));
        send(request.bearer_auth(&self.token).json(body)).await
    }

    pub async fn submit(&self, name: &str, files: &Files) -> Result<String> {
        let draft = json!({"name": name, "kind": "decision", "files": files});
        self.post("/drafts", &draft).await
    }

    pub async fn page(&self, path: &str) -> Result<String> {
        send(self.http.get(format!("{}{path}", self.url))).await
    }

    async fn send_form(&self, path: &str, typed: &[(&str, &str)]) -> Result<String> {
        let fields = fill(&self.page(path).await?, typed);
        send(self.http.post(format!("{}{path}", self.url)).form(&fields)).await
    }

    pub async fn log_in(&self) -> Result<()> {
        let typed = [
            ("username", REVIEWER),
            ("password", PASSWORD),
            ("next", "/account"),
        ];
        self.send_form("/login", &typed).await.map(drop)
    }

    pub async fn sign(&self, name: &str) -> Result<()> {
        self.send_form(&format!("/drafts/{name}/sign-off"), &[])
            .await?;
        let draft: Value = serde_json::from_str(&self.get(&format!("/drafts/{name}")).await?)?;
        draft["in_force"]
            .as_i64()
            .map(drop)
            .context("the sign-off did not take")
    }
}

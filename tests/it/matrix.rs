//! Every route against every role and scope. The routes come from the router itself, so a new one
//! fails here until its line is in the snapshot.

use std::collections::BTreeSet;

use countersign::http::proxy::TrustedProxies;
use countersign::http::{App, router};
use countersign::service::Service;
use regex::Regex;
use reqwest::Method;
use serde_json::Value;

use crate::support::database::Database;
use crate::support::furnished::Furnished;
use crate::support::{Agent, Page, Person, TestApp};

const SCOPES: [&str; 6] = ["read", "draft", "review", "run", "watch", "monitor"];
/// What many forms need before they get as far as a use case.
const FIELDS: [(&str, &str); 5] = [
    ("base", "2"),
    ("revision", "2"),
    ("seen", "0"),
    ("status", "paused"),
    ("passed", "true"),
];

/// axum lists its routes only when it describes itself.
pub async fn routes() -> BTreeSet<String> {
    let database = Database::sqlite();
    let app = App {
        service: Service::open(&database.url).await.unwrap(),
        public_origin: None,
        proxies: TrustedProxies::new(Vec::new()),
    };
    let described = format!("{:?}", router(app));
    let route = Regex::new(r#"RouteId\(\d+\): "(/[^"]*)""#).unwrap();
    let routes = route.captures_iter(&described).map(|it| it[1].to_owned());
    routes.filter(|it| !it.contains("__private__")).collect()
}

/// With the id of something that exists in the place of each parameter.
pub fn address(route: &str, ids: &Value) -> String {
    let mut parts: Vec<String> = Vec::new();
    for part in route.split('/') {
        let known = parts.last().map_or(&Value::Null, |it| &ids[it][0]);
        parts.push(match known {
            _ if !part.starts_with('{') => part.to_owned(),
            Value::Null => "1".to_owned(),
            known => known.to_string().replace('"', ""),
        });
    }
    let query = match route.rsplit('/').next() {
        Some("export" | "notes") => "?format=csv".to_owned(),
        Some("changes") => format!("?from={}", ids["sources"][1].as_str().unwrap()),
        _ => String::new(),
    };
    parts.join("/") + &query
}

enum Visitor {
    /// With their CSRF token.
    Person(Person, String),
    Agent(Agent),
}

impl Visitor {
    async fn ask(&self, method: &Method, path: &str) -> Page {
        Page::of(match self {
            Self::Person(it, csrf) if method != Method::GET => it
                .request(method.clone(), path)
                .form(&[&[("csrf", csrf.as_str())], &FIELDS[..]].concat()),
            Self::Person(it, _) => it.request(Method::GET, path),
            Self::Agent(it) => it.request(method.clone(), path),
        })
        .await
    }
}

/// A line names those who are not turned away, with the status if they are refused for another
/// reason. Some routes read a request before they ask who sent it, so that proves less.
#[tokio::test]
async fn each_route_lets_in_those_whom_it_always_did() {
    let app = TestApp::new();
    let Furnished {
        admin,
        agent,
        mut ids,
    } = Furnished::new(&app).await;
    ids["hooks"] = ids["watches"].clone();
    let mut visitors = vec![(
        "nobody",
        Visitor::Person(Person::new(&app.url), String::new()),
    )];
    for scope in SCOPES {
        let agent = app.agent_with(scope, &["--scopes", scope, "--owner", "admin"]);
        visitors.push((scope, Visitor::Agent(agent)));
    }
    // Some routes want two scopes, or the agent whose work it is.
    visitors.push(("author", Visitor::Agent(agent)));
    let viewer = ("viewer", app.person("viewer", "viewer").await);
    let reviewer = ("reviewer", app.person("reviewer", "reviewer").await);
    for (role, person) in [viewer, reviewer, ("admin", admin)] {
        let csrf = person
            .get("/account")
            .await
            .attributes("[name=csrf]", "value");
        visitors.push((role, Visitor::Person(person, csrf[0].clone())));
    }

    let mut routes = Vec::from_iter(routes().await);
    // These would leave the later routes nothing to show.
    routes.sort_by_key(|it| (it == "/logout", it.ends_with("/remove")));
    let mut matrix = String::new();
    for method in [
        Method::GET,
        Method::PUT,
        Method::PATCH,
        Method::DELETE,
        Method::POST,
    ] {
        for route in &routes {
            let path = address(route, &ids);
            let (mut admitted, mut exists) = (Vec::new(), true);
            for (name, visitor) in &visitors {
                let page = visitor.ask(&method, &path).await;
                assert!(page.status < 500, "{method} {route} as {name}");
                let is_sent_to_log_in =
                    page.path == "/login" && !["/login", "/logout"].contains(&&**route);
                exists &= page.status != 405;
                if ![401, 403, 429].contains(&page.status) && !is_sent_to_log_in {
                    admitted.push(match page.status {
                        ..400 => name.to_string(),
                        status => format!("{name}({status})"),
                    });
                }
            }
            if exists {
                matrix += &format!("{method} {route}: {}\n", admitted.join(" "));
            }
        }
    }
    insta::assert_snapshot!("matrix", matrix);
}

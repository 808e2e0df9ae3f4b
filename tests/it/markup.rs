//! Markup in any field stays text on every page.

mod crawl;
mod marks;
mod scene;

use crawl::Crawl;
use marks::{Marks, escapes, shown};

use crate::matrix::{address, routes};
use crate::support::Person;

/// The starts of routes that never give a page.
const FOR_PROGRAMS: [&str; 4] = ["/api", "/mcp", "/metrics", "/static"];
/// Without a provider these give the error page. With one, the login page shows its refusal.
const NEED_A_PROVIDER: [&str; 2] = ["/login/sso", "/login/sso/callback"];

#[tokio::test]
async fn markup_in_any_field_stays_text_on_every_page() {
    let (marks, routes) = (Marks::default(), routes().await);
    let mut app = scene::serve(&marks).await;
    let mut crawl = Crawl::new(&routes);

    let (stranger, set_up) = (Person::new(&app.url), app.next_printed_link());
    let open = [set_up.trim_start_matches(&app.url), "/login?next=/"];
    crawl.follow(&stranger, open.map(str::to_owned)).await;
    crawl.tamper(&stranger).await;

    let (admin, mut ids) = scene::furnish(&app, &marks).await;
    let pages = routes.iter();
    let pages =
        Vec::from_iter(pages.filter(|it| !FOR_PROGRAMS.iter().any(|of| it.starts_with(of))));
    for name in scene::DRAFTS {
        ids["drafts"][0] = name.into();
        let addresses = pages.iter().map(|it| address(it, &ids));
        crawl.follow(&admin, addresses).await;
    }
    let unseen = Vec::from_iter(marks.planted().difference(&crawl.shown).cloned());
    let unreached = |route: &&&String| crawl.reached.get(**route) == Some(&false);
    let unreached = Vec::from_iter(pages.iter().filter(unreached).map(|it| it.as_str()));

    for step in ["chain", "gates", "skill"] {
        let form = admin.get("/compose").await.form("#compose");
        let form = (form.set("name", "composed").set("chain", "look weigh"))
            .set("description", &marks.long("description"))
            .set("catalogue_of", "composition");
        crawl.read(&admin.send(&form.set("step", step)).await.expect(200));
    }
    crawl.tamper(&admin).await;

    assert!(crawl.faults.is_empty(), "{}", crawl.faults.join("\n"));
    assert_eq!(unseen, [""; 0], "these fields are on no page that was read");
    assert_eq!(unreached, NEED_A_PROVIDER, "these pages never opened");
    for echoed in ["typed", "hidden", "query", "address", "file-name", "cell"] {
        assert!(crawl.shown.contains(echoed), "no page echoed {echoed}");
    }
}

#[test]
fn markup_that_got_through_would_be_noticed() {
    let mark = Marks::default().long("field");
    let escaped = (mark.replace('<', "&lt;").replace('>', "&gt;"))
        .replace('"', "&quot;")
        .replace('\'', "&#39;");
    let only_brackets_escaped = mark.replace('<', "&lt;").replace('>', "&gt;");
    for page in [
        format!("<p>{mark}</p>"),
        format!("<title>{mark}</title>"),
        format!("<textarea>{mark}</textarea>"),
        format!("<!-- {mark} -->"),
        format!("<input value=\"{only_brackets_escaped}\">"),
        format!("<input value='{only_brackets_escaped}'>"),
        format!("<input value={escaped}>"),
        format!("<a href=\"{escaped}\">"),
        format!("<script>{escaped}</script>"),
        format!("<p onclick=\"{escaped}\">"),
    ] {
        assert!(!escapes(&page).is_empty(), "{page}");
    }
    for page in [
        format!("<p>{escaped}</p>"),
        format!("<input value=\"{escaped}\">"),
    ] {
        assert_eq!(escapes(&page), [""; 0]);
        assert_eq!(shown(&page), ["field"]);
    }
}

//! Reads every page that a link leads to, and then puts markup in every form and address it met.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::multipart::{self, Part};
use reqwest::{Method, RequestBuilder};
use scraper::{ElementRef, Html, Selector};

use super::marks::{Marks, escapes, shown};
use crate::support::contract::matches;
use crate::support::{Page, Person};

type Fields = Vec<(String, String)>;

/// One way to send a form.
struct Submission {
    is_post: bool,
    action: String,
    fields: Fields,
    /// The names of its controls for files.
    files: Vec<String>,
}

pub struct Crawl<'a> {
    /// For what it sends itself, of which a page need not show all.
    marks: Marks,
    routes: &'a BTreeSet<String>,
    pub faults: Vec<String>,
    /// The fields whose marks were read as text.
    pub shown: BTreeSet<String>,
    /// Each route that takes GET, and whether it ever succeeded.
    pub reached: BTreeMap<String, bool>,
    /// What has been tried or is waiting to be, told apart only as far as pages differ.
    met: BTreeSet<String>,
    links: VecDeque<String>,
    submissions: VecDeque<Submission>,
}

fn within<'a>(parent: ElementRef<'a>, css: &str) -> Vec<ElementRef<'a>> {
    parent.select(&Selector::parse(css).unwrap()).collect()
}

fn field(control: &ElementRef) -> (String, String) {
    let attribute = |name| control.attr(name).unwrap_or_default().to_owned();
    (attribute("name"), attribute("value"))
}

fn path_and_query(link: &str) -> (&str, Fields) {
    let link = link.split('#').next().unwrap();
    let (path, query) = link.split_once('?').unwrap_or((link, ""));
    let query = form_urlencoded::parse(query.as_bytes()).into_owned();
    (path, query.collect())
}

fn link(path: &str, query: &Fields) -> String {
    let mut link = form_urlencoded::Serializer::for_suffix(format!("{path}?"), path.len() + 1);
    link.extend_pairs(query).finish()
}

impl<'a> Crawl<'a> {
    pub fn new(routes: &'a BTreeSet<String>) -> Self {
        Self {
            marks: Marks::default(),
            routes,
            faults: Vec::new(),
            shown: BTreeSet::new(),
            reached: BTreeMap::new(),
            met: BTreeSet::new(),
            links: VecDeque::new(),
            submissions: VecDeque::new(),
        }
    }

    fn route_of(&self, path: &str) -> &'a str {
        let routes = self.routes.iter().filter(|it| matches(it, path));
        (routes.min_by_key(|it| it.matches('{').count())).map_or("", String::as_str)
    }

    /// Reads these pages, and all that they lead to.
    pub async fn follow(&mut self, person: &Person, links: impl IntoIterator<Item = String>) {
        links.into_iter().for_each(|it| self.meet_link(&it));
        while let Some(link) = self.links.pop_front() {
            let page = person.get(&link).await;
            if page.status != 405 {
                let route = self.route_of(path_and_query(&link).0).to_owned();
                let opened = page.status == 200 && (page.path != "/login" || route == "/login");
                *self.reached.entry(route).or_default() |= opened;
                if opened {
                    self.spoil_address(&link);
                }
            }
            if self.read(&page) {
                let links = page.attributes("a[href^='/']", "href");
                links.iter().for_each(|it| self.meet_link(it));
            }
        }
    }

    fn meet_link(&mut self, link: &str) {
        let (path, mut query) = path_and_query(link);
        let picks_a_page = |key: &str| ["file", "revision"].contains(&key);
        let others = query.iter_mut().filter(|it| !picks_a_page(&it.0));
        others.for_each(|it| it.1.clear());
        if self.met.insert(format!("{path} {query:?}")) {
            self.links.push_back(link.to_owned());
        }
    }

    /// Looks at an answer, and says whether it is a page.
    pub fn read(&mut self, page: &Page) -> bool {
        let path = &page.path;
        if page.status >= 500 {
            self.faults.push(format!("{path} gave {}", page.status));
        }
        let media = page.headers.get("content-type");
        if !media.is_some_and(|it| it.as_bytes().starts_with(b"text/html")) {
            return false;
        }
        let found = escapes(&page.html).into_iter();
        self.faults.extend(found.map(|it| format!("{path}: {it}")));
        self.shown.extend(shown(&page.html));
        for form in within(Html::parse_document(&page.html).root_element(), "form") {
            self.spoil_form(path, form);
        }
        true
    }

    fn plan(&mut self, how: &str, submission: Submission) {
        let route = self.route_of(path_and_query(&submission.action).0);
        if route != "/logout" && self.met.insert(format!("{route} {how}")) {
            self.submissions.push_back(submission);
        }
    }

    /// Markup in each part of the address in turn.
    fn spoil_address(&mut self, address: &str) {
        let (path, query) = path_and_query(address);
        let visit = |action: String, fields: Fields| Submission {
            is_post: false,
            action,
            fields,
            files: Vec::new(),
        };
        for (at, (key, _)) in query.iter().enumerate() {
            let mut query = query.clone();
            query[at].1 = self.marks.long("query");
            self.plan(&format!("?{key}"), visit(path.to_owned(), query));
        }
        let mark = self.marks.long("address");
        let mark = utf8_percent_encode(&mark, NON_ALPHANUMERIC).to_string();
        let parts = self.route_of(path).split('/').enumerate();
        for (at, parameter) in parts.filter(|it| it.1.starts_with('{')) {
            let mut parts = Vec::from_iter(path.split('/'));
            parts[at] = &mark;
            self.plan(parameter, visit(parts.join("/"), Vec::new()));
        }
    }

    /// With each button: markup in all that a person can type or choose, and then in what is hidden too.
    fn spoil_form(&mut self, path: &str, form: ElementRef) {
        let fields = |css| Vec::from_iter(within(form, css).iter().map(field));
        let typed = fields(
            "textarea[name], input[name]:is([type=text], [type=search], [type=url], [type=number], [type=date])",
        );
        let files = Vec::from_iter(fields("input[type=file]").into_iter().map(|it| it.0));
        let mut given = fields("input[name]:is([type=hidden], [checked])");
        for select in within(form, "select[name]") {
            let chosen = within(select, "option[selected]");
            let value = chosen.first().map(|it| field(it).1);
            given.push((field(&select).0, value.unwrap_or_default()));
        }
        let mut buttons = Vec::from_iter(fields("button[name]").into_iter().map(Some));
        // Past a few, they are one for each row of a list.
        buttons.truncate(4);
        buttons.extend(buttons.is_empty().then_some(None));

        let (in_typed, in_hidden) = (self.marks.long("typed"), self.marks.long("hidden"));
        let names = Vec::from_iter(typed.iter().map(|it| &it.0));
        for (button, hidden_too) in buttons.iter().flat_map(|it| [(it, false), (it, true)]) {
            if typed.is_empty() && files.is_empty() && !hidden_too {
                continue;
            }
            let spoil = |(name, value): &(String, String)| match hidden_too && name != "csrf" {
                true => (name.clone(), in_hidden.clone()),
                false => (name.clone(), value.clone()),
            };
            let mut fields = Vec::from_iter(given.iter().map(spoil));
            fields.extend(typed.iter().map(|it| (it.0.clone(), in_typed.clone())));
            fields.extend(button.clone());
            let submission = Submission {
                is_post: form.attr("method") == Some("post"),
                action: form.attr("action").unwrap_or(path).to_owned(),
                fields,
                files: files.clone(),
            };
            // Forms are told apart by their first fields, since a refused one can grow.
            let names = &names[..names.len().min(2)];
            self.plan(&format!("{names:?} {button:?} {hidden_too}"), submission);
        }
    }

    fn request(&self, person: &Person, it: Submission) -> RequestBuilder {
        if !it.is_post {
            return person.request(Method::GET, &link(path_and_query(&it.action).0, &it.fields));
        }
        let request = person.request(Method::POST, &it.action);
        if it.files.is_empty() {
            return request.form(&it.fields);
        }
        let cell = |field| format!("\"{}\"", self.marks.short(field).replace('"', "\"\""));
        let sheet = format!("{},branch\n{},main\n", cell("head"), cell("cell"));
        let name = self.marks.short("file-name") + ".csv";
        let mut form = multipart::Form::new().percent_encode_noop();
        for (field, value) in it.fields {
            form = form.text(field, value);
        }
        for field in it.files {
            form = form.part(field, Part::text(sheet.clone()).file_name(name.clone()));
        }
        request.multipart(form)
    }

    /// Sends each form and address that has been spoiled, and the forms that come back.
    pub async fn tamper(&mut self, person: &Person) {
        // Nothing runs after a revocation, so the other forms would get less far.
        let waiting = self.submissions.make_contiguous();
        waiting.sort_by_key(|it| it.action.ends_with("/revoke") || it.action.ends_with("/remove"));
        while let Some(submission) = self.submissions.pop_front() {
            let page = Page::of(self.request(person, submission)).await;
            self.read(&page);
        }
        // The next person may be shown more at the same addresses.
        self.met.clear();
    }
}

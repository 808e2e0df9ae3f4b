//! Markup that names the field that it was put in, and how to find it on a page.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use scraper::{Html, Selector};
use serde_json::{Map, Value, json};

/// Each sort of quote is closed, and followed by an attribute.
const OUT_OF_AN_ATTRIBUTE: &str = r#"' zq=1 " zq=1 >"#;
const ADDRESSES: [&str; 5] = ["href", "src", "action", "formaction", "data"];

/// Remembers the fields that it has made markup for.
#[derive(Default)]
pub struct Marks(RefCell<BTreeSet<String>>);

impl Marks {
    pub fn planted(&self) -> BTreeSet<String> {
        self.0.borrow().clone()
    }

    /// A script's address, a way out of any attribute or of text that is not parsed, and an element.
    pub fn long(&self, field: &str) -> String {
        self.numbered(field, "")
    }

    /// For a field that cannot hold a colon or a slash, such as a file's name.
    pub fn short(&self, field: &str) -> String {
        self.0.borrow_mut().insert(field.to_owned());
        format!("{OUT_OF_AN_ATTRIBUTE}<zq-{field}>")
    }

    fn numbered(&self, field: &str, number: &str) -> String {
        let mark = self.short(field);
        let mark = mark.replace("><", "></textarea></title></script><");
        format!("javascript:{number}{mark}")
    }

    /// Fills each `«field»` and `‹field›` of a file, escaped for any quotes that it opens.
    /// A `«field*»` differs from one version to the next, so that it shows in comparisons.
    pub fn file(&self, path: &str, version: usize) -> String {
        static BLANK: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"('"|"|)([«‹])([a-z-]+)(\*?)[»›]"#).unwrap());
        let fill = |blank: &Captures| {
            let mark = match (&blank[2], &blank[4]) {
                ("‹", _) => self.short(&blank[3]),
                (_, "*") => self.numbered(&blank[3], &version.to_string()),
                _ => self.long(&blank[3]),
            };
            let mut opened = json!(mark).to_string();
            opened.pop();
            match &blank[1] {
                "" => mark,
                "\"" => opened,
                _ => format!("'{}", opened.replace('\'', "''")),
            }
        };
        let text = std::fs::read_to_string(Path::new(CASES).join(path)).unwrap();
        BLANK.replace_all(&text, fill).into_owned()
    }

    pub fn draft(&self, kind: &str, version: usize) -> Value {
        let folder = Path::new(CASES).join(kind);
        let entries = walkdir::WalkDir::new(&folder).into_iter().flatten();
        let files = entries.filter(|it| it.file_type().is_file()).map(|it| {
            let path = it.path().strip_prefix(&folder).unwrap().to_str().unwrap();
            let text = self.file(&format!("{kind}/{path}"), version);
            (path.to_owned(), Value::from(text))
        });
        Map::from_iter(files).into()
    }
}

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/markup");

/// Each place where a browser would take a mark for more than text.
pub fn escapes(html: &str) -> Vec<String> {
    let html = html.to_lowercase();
    let unescaped = html.split("<zq-").skip(1);
    let mut found = Vec::from_iter(
        unescaped.map(|it| format!("<zq-{}>", it.split('>').next().unwrap_or_default())),
    );
    let document = Html::parse_document(&html);
    for element in document.select(&Selector::parse("*").unwrap()) {
        let tag = element.value().name();
        if ["script", "style"].contains(&tag) && element.text().any(|it| it.contains("zq")) {
            found.push(format!("a mark inside <{tag}>"));
        }
        for (name, value) in element.value().attrs() {
            let is_code = name.starts_with("on") || ["style", "srcdoc"].contains(&name);
            if name.contains("zq")
                || is_code && value.contains("zq")
                || ADDRESSES.contains(&name) && value.trim_start().starts_with("javascript:")
            {
                found.push(format!("<{tag} {name}={value:?}>"));
            }
        }
    }
    found
}

/// The fields whose marks a person could read on a page.
pub fn shown(html: &str) -> Vec<String> {
    static MARK: LazyLock<Regex> = LazyLock::new(|| Regex::new("<zq-([a-z-]+)>").unwrap());
    let document = Html::parse_document(html);
    let mut text: String = document.root_element().text().collect();
    let inputs = Selector::parse("input:not([type=hidden])").unwrap();
    text.extend(document.select(&inputs).filter_map(|it| it.attr("value")));
    let marks = MARK.captures_iter(&text);
    marks.map(|it| it[1].to_owned()).collect()
}

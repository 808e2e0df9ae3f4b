//! What the review page is showing, as its URL holds it, and links that keep it so.
//!
//! A link to any other page of a revision is one of its `Permalinks`.

use crate::review::anchor::Anchor;
use crate::service::Result;
use crate::web::form::Fields;
use crate::web::markup::Link;
use crate::web::page::link;

/// How a table's conditions are set out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Layout {
    /// A column for each input.
    Grid,
    /// One column, which lists the inputs that each rule tests.
    List,
}

/// Forms carry it in their action, so that a post returns to what the person was reading.
#[derive(Debug, Clone, Default)]
pub struct Address {
    pub name: String,
    /// `None` is the latest.
    pub revision: Option<i64>,
    /// The page of each of the three long lists.
    pub rows: Option<usize>,
    pub clauses: Option<usize>,
    pub findings: Option<usize>,
    pub layout: Option<Layout>,
    /// Shows the source with its markup, and cells as FEEL rather than in words.
    pub as_written: bool,
}

fn text(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

impl Address {
    pub fn of(name: &str, revision: Option<i64>) -> Self {
        Self {
            name: name.to_owned(),
            revision,
            ..Self::default()
        }
    }

    pub fn read(name: &str, query: &Fields) -> Result<Self> {
        Ok(Self {
            rows: query.optional("rows")?,
            clauses: query.optional("clauses")?,
            findings: query.optional("findings")?,
            layout: query.optional("layout")?,
            as_written: query.text("text") == "written",
            ..Self::of(name, query.optional("revision")?)
        })
    }

    /// A copy with something changed.
    pub fn but(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut changed = self.clone();
        change(&mut changed);
        changed
    }

    pub fn pairs(&self) -> Vec<(&'static str, String)> {
        let mut pairs = vec![
            ("revision", text(self.revision)),
            ("rows", text(self.rows)),
            ("clauses", text(self.clauses)),
            ("findings", text(self.findings)),
            ("layout", text(self.layout)),
            ("text", text(self.as_written.then_some("written"))),
        ];
        pairs.retain(|(_, value)| !value.is_empty());
        pairs
    }

    /// A page or form under this draft, with more in its query.
    pub fn with(&self, ending: &str, more: &[(&str, &str)]) -> String {
        let pairs = self.pairs();
        let pairs = pairs.iter().map(|(key, value)| (*key, value.as_str()));
        let query: Vec<_> = pairs.chain(more.iter().copied()).collect();
        link(&format!("/drafts/{}{ending}", self.name), &query)
    }

    pub fn to(&self, ending: &str) -> String {
        self.with(ending, &[])
    }

    /// The review page, at one of its elements.
    pub fn at(&self, element: &str) -> String {
        format!("{}#{element}", self.to(""))
    }

    /// A page under this draft, with an anchor in its query.
    pub fn about(&self, ending: &str, anchor: &Anchor) -> String {
        let Anchor {
            clause,
            file,
            rule,
            line,
        } = anchor;
        let [clause, file, rule] = [clause, file, rule].map(|it| it.as_deref().unwrap_or_default());
        let line = text(*line);
        self.with(
            ending,
            &[
                ("clause", clause),
                ("file", file),
                ("rule", rule),
                ("line", &line),
            ],
        )
    }

    pub fn thread(&self, id: i64) -> String {
        self.with("", &[("thread", &id.to_string())])
    }

    /// An anchor in words, with a link to where it can be read.
    pub fn place(&self, anchor: &Anchor) -> Link {
        let clause = anchor.clause.as_ref().map(|id| format!("clause {id}"));
        let in_file = anchor
            .file
            .as_ref()
            .map(|file| match (&anchor.rule, anchor.line) {
                (Some(rule), _) => format!("rule {rule} of {file}"),
                (None, Some(line)) => format!("line {line} of {file}"),
                (None, None) => file.clone(),
            });
        let href = match (&in_file, &clause, &anchor.rule) {
            (Some(_), None, None) => Self::of(&self.name, self.revision).about("/files", anchor),
            _ => self.about("", anchor),
        };
        let text = match (in_file, clause) {
            (Some(in_file), Some(clause)) => format!("{in_file}, and {clause}"),
            (in_file, clause) => in_file
                .or(clause)
                .unwrap_or_else(|| "the whole draft".to_owned()),
        };
        Link { href, text }
    }
}

/// The place that a query or form names. Ids and paths are taken exactly, spaces and all.
pub fn anchor_in(fields: &Fields) -> Result<Anchor> {
    let named = |key| fields.given(key).map(|_| fields.text(key).to_owned());
    Ok(Anchor {
        clause: named("clause"),
        file: named("file"),
        rule: named("rule"),
        line: fields.optional("line")?,
    })
}

//! What every kind shows at a row: its citations, its remarks and the reader's own checked mark.

use axum::extract::{Path, State};

use super::address::Address;
use super::desk::Desk;
use super::parts::{Cited, Part};
use super::remarks::Slot;
use crate::http::App;
use crate::service::{Error, Result};
use crate::web::clauses::{Stretch, stretches};
use crate::web::form::{Form, Query};
use crate::web::markup::Markup;
use crate::web::page::{PageResult, go};
use crate::web::visitor::Reviewer;
use crate::wording::cut;

/// How much of a clause is repeated under a row that cites it.
const UNFOLDED_BYTES: usize = 1_500;

pub struct Row {
    pub element: String,
    pub name: String,
    pub cites: Vec<Cite>,
    pub remarks: Markup,
    pub controls: Option<Controls>,
}

/// One clause that a row cites.
pub struct Cite {
    /// Empty for a quote that was not found.
    pub clause: String,
    pub quote: Option<String>,
    /// `None` where it is not in the source, or there is no source.
    pub href: Option<String>,
    /// A source is pinned and does not bear it out.
    pub broken: bool,
    /// The quoted bytes of the clause's words, as `start-end`.
    pub span: String,
    pub words: Vec<Stretch>,
}

pub struct Controls {
    pub comment: String,
    /// Where the row can be changed in a form of its own.
    pub edit: Option<String>,
    /// What the button posts: the fingerprint, and the element to come back to.
    pub mark: String,
    pub checked: bool,
}

impl Desk<'_> {
    fn part(&self, element: &str) -> Result<(usize, &Part<'_>)> {
        let index = self.parts.index_of(element);
        let index = index.ok_or_else(|| Error::internal(format!("{element} was not listed")))?;
        Ok((index, &self.parts.all[index]))
    }

    /// Whether the part with this element id is on the page that is shown.
    pub fn shows(&self, element: &str) -> bool {
        self.part(element)
            .is_ok_and(|(_, part)| part.page == self.rows.page)
    }

    pub fn row(&self, element: &str) -> Result<Row> {
        let (index, part) = self.part(element)?;
        let controls = part.row.as_ref().and_then(|row| {
            Some(Controls {
                comment: self.comment_link(&row.anchor)?,
                edit: None,
                mark: format!("{} {element}", row.fingerprint),
                checked: self.is_checked(part),
            })
        });
        Ok(Row {
            element: part.element.clone(),
            name: part.name.clone(),
            cites: part
                .cites
                .iter()
                .flat_map(|cited| self.cites(cited))
                .collect(),
            remarks: self.remarks_at(Slot::Part(index))?,
            controls,
        })
    }

    fn cites(&self, cited: &Cited<'_>) -> Vec<Cite> {
        let Some(source) = self.source().filter(|_| !cited.positions.is_empty()) else {
            return vec![Cite {
                clause: cited.clause.unwrap_or_default().to_owned(),
                quote: cited.quote.map(str::to_owned),
                href: None,
                broken: self.source().is_some(),
                span: String::new(),
                words: Vec::new(),
            }];
        };
        let cite = |position: &usize| {
            let clause = &source.clauses()[*position];
            let quoted = cited
                .quote
                .and_then(|quote| source.highlight(clause, quote));
            Cite {
                clause: clause.id.clone(),
                quote: quoted.clone().map(|bytes| clause.words[bytes].to_owned()),
                href: Some(self.href(Slot::Clause(*position))),
                broken: false,
                span: quoted
                    .iter()
                    .map(|it| format!("{}-{}", it.start, it.end))
                    .collect(),
                words: stretches(&cut(&clause.words, UNFOLDED_BYTES), quoted.as_slice()),
            }
        };
        cited.positions.iter().map(cite).collect()
    }
}

pub async fn mark(
    State(app): State<App>,
    Reviewer(person): Reviewer,
    Path(name): Path<String>,
    Query(query): Query,
    Form(fields): Form,
) -> PageResult {
    let address = Address::read(&name, &query)?;
    let checked = fields.has("check");
    let mark = fields
        .text(if checked { "check" } else { "uncheck" })
        .split_once(' ');
    let (fingerprint, element) = mark
        .filter(|(_, element)| element.bytes().all(|byte| byte.is_ascii_graphic()))
        .ok_or_else(|| Error::in_field("row", "That is not a row of this draft."))?;
    app.service
        .set_row_checked(&person, &name, fingerprint, checked)
        .await?;
    go(&address.at(element))
}

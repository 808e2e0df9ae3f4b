//! What the pages ask of a kind of draft. This is the only place where they choose between kinds.
//!
//! Every method has a plain answer that is right for any files, so a kind overrides only what it
//! can show better.

pub mod plain;

use std::pin::Pin;

use serde_json::Value;

use super::changes::sheet::SheetChange;
use super::composition::CompositionPages;
use super::criteria::CriteriaPages;
use super::decision::DecisionPages;
use super::form::Fields;
use super::judgement::AnswerForm;
use super::markup::Markup;
use super::opened::Opened;
use super::page::PageResult;
use super::permalinks::Permalinks;
use super::preview::CaseForm;
use super::review::desk::Desk;
use super::review::parts::Parts;
use super::rules::RulesPages;
use super::values::Values;
use crate::finding::Finding;
use crate::kind::Kind;
use crate::policy::Question;
use crate::service::caller::Person;
use crate::service::content::Content;
use crate::service::{Error, Result, Service};
pub use plain::keep_name;

pub fn pages(kind: Kind) -> &'static dyn KindPages {
    match kind {
        Kind::Decision => &DecisionPages,
        Kind::Rules => &RulesPages,
        Kind::Composition => &CompositionPages,
        Kind::Criteria => &CriteriaPages,
    }
}

/// A file's path and text, and whether that path is settled.
pub type FileInHand<'a> = (&'a str, &'a str, bool);

/// Gives the path for a bare name, which may be empty, and a text.
pub type Placer = Box<dyn Fn(&str, &str) -> Result<String, Box<Finding>>>;

pub trait KindPages: Sync {
    /// Lists what [`Self::pane`] shows, in its order. Override both or neither.
    fn list_parts<'a>(&self, content: &'a Content, parts: &mut Parts<'a>) -> Result<()> {
        plain::list_files(content, parts);
        Ok(())
    }

    /// The draft's side of the review page.
    fn pane(&self, desk: &Desk<'_>) -> Result<Markup> {
        plain::pane(desk)
    }

    /// What a person must do to this draft before it can be signed, if anything.
    fn next_step(&self, _name: &str, _content: &Content) -> Result<Markup> {
        Ok(Markup::default())
    }

    /// The changes that matter more than any other, for the top of the comparison.
    fn lead(&self, _before: &Content, _after: &Content, _later: &Permalinks) -> Result<Markup> {
        Ok(Markup::default())
    }

    /// What changed, part by part. The page adds the text diff for every kind.
    fn changes(&self, _before: &Content, _after: &Content) -> Vec<SheetChange> {
        Vec::new()
    }

    /// `asked` is the query or the post, which may choose among a draft's entry points.
    fn case_form(
        &self,
        _content: &Content,
        _links: &Permalinks,
        asked: &Fields,
    ) -> Result<Box<dyn CaseForm>> {
        Ok(Box::new(plain::JsonForm::new(asked)))
    }

    /// The entry point that a finding's example is for, where a draft has several.
    fn function_of<'a>(&self, _finding: &Finding, _content: &'a Content) -> Option<&'a str> {
        None
    }

    /// Where to try a case whose outcome differs between two revisions.
    fn preview_of(&self, witness: &Value, links: &Permalinks) -> Option<String> {
        Some(links.preview(witness))
    }

    /// What a preview or a run came to.
    fn outputs(&self, outputs: &Value) -> Result<Markup> {
        Markup::of(&Values::new(outputs))
    }

    /// How a preview or a run reached its outcome.
    fn trace(&self, trace: &Value, _content: &Content, _links: &Permalinks) -> Result<Markup> {
        Markup::of(&Values::new(trace))
    }

    /// The ids of the clauses that a run rests on, where its trace does not quote them itself.
    fn clauses_behind(&self, _trace: &Value, _report: &crate::report::Report) -> Vec<String> {
        Vec::new()
    }

    /// Whether its runs add up to something that has a page of its own.
    fn has_progress(&self) -> bool {
        false
    }

    /// `None` for a kind whose runs never wait for a person.
    fn answer_form(
        &self,
        _content: &Content,
        _questions: &[Question],
        _links: &Permalinks,
    ) -> Option<Box<dyn AnswerForm>> {
        None
    }

    /// Without one, a rule is edited in its file.
    fn rule_editor(&self) -> Option<&dyn RuleEditor> {
        None
    }

    /// Where uploaded files belong, since a browser sends only their names.
    fn placer(&self, _files: &[FileInHand<'_>]) -> Placer {
        Box::new(keep_name)
    }
}

pub type Saving<'a> = Pin<Box<dyn Future<Output = PageResult> + Send + 'a>>;

/// A form for one rule, for people who do not read its file.
pub trait RuleEditor: Sync {
    fn show(&self, person: &Person, start: &Opened, query: &Fields) -> PageResult;

    /// Given a refusal, it saves nothing and shows the form again.
    fn save<'a>(
        &self,
        service: &'a Service,
        person: &'a Person,
        start: Opened,
        form: Fields,
        refusal: Option<Error>,
    ) -> Saving<'a>;
}

/// The fault when a revision's policy is not of the type that its kind's pages expect.
pub fn wrong_kind() -> Error {
    Error::internal("a revision is not of its draft's kind")
}

//! What the pages show of the `decision` kind.

pub mod answers;
pub mod boundaries;
pub mod changes;
pub mod facts;
pub mod fields;
pub mod graph;
pub mod placement;
pub mod preview;
pub mod questions;
pub mod review;
pub mod rule_edit;
pub mod rule_form;
pub mod steps;
pub mod table;
pub mod test_cases;
pub mod trace;
pub mod words;

use serde_json::Value;

use super::changes::sheet::SheetChange;
use super::form::Fields;
use super::judgement::AnswerForm;
use super::kinds::{FileInHand, KindPages, Placer, RuleEditor, Saving, wrong_kind};
use super::markup::Markup;
use super::opened::Opened;
use super::page::PageResult;
use super::permalinks::Permalinks;
use super::preview::CaseForm;
use super::review::desk::Desk;
use super::review::parts::Parts;
use crate::policy::Question;
use crate::service::caller::Person;
use crate::service::content::Content;
use crate::service::{Error, Result, Service};

pub struct DecisionPages;

impl KindPages for DecisionPages {
    fn list_parts<'a>(&self, content: &'a Content, parts: &mut Parts<'a>) -> Result<()> {
        review::list_parts(content, parts)
    }

    fn pane(&self, desk: &Desk<'_>) -> Result<Markup> {
        review::pane(desk)
    }

    fn next_step(&self, name: &str, content: &Content) -> Result<Markup> {
        facts::prompt(name, content)
    }

    fn changes(&self, before: &Content, after: &Content) -> Vec<SheetChange> {
        changes::sheets(before, after)
    }

    fn case_form(
        &self,
        content: &Content,
        links: &Permalinks,
        _: &Fields,
    ) -> Result<Box<dyn CaseForm>> {
        let form = preview::DecisionForm::new(content, links).ok_or_else(wrong_kind)?;
        Ok(Box::new(form))
    }

    fn trace(&self, trace: &Value, content: &Content, links: &Permalinks) -> Result<Markup> {
        Markup::of(&trace::Trace::new(trace, content, links)?)
    }

    fn answer_form(
        &self,
        content: &Content,
        questions: &[Question],
        links: &Permalinks,
    ) -> Option<Box<dyn AnswerForm>> {
        Some(Box::new(answers::DecisionAnswers::new(
            content, questions, links,
        )?))
    }

    fn rule_editor(&self) -> Option<&dyn RuleEditor> {
        Some(self)
    }

    fn placer(&self, files: &[FileInHand<'_>]) -> Placer {
        placement::placer(files.iter().copied())
    }
}

impl RuleEditor for DecisionPages {
    fn show(&self, person: &Person, start: &Opened, query: &Fields) -> PageResult {
        rule_form::show_form(person, start, query)
    }

    fn save<'a>(
        &self,
        service: &'a Service,
        person: &'a Person,
        start: Opened,
        form: Fields,
        refusal: Option<Error>,
    ) -> Saving<'a> {
        Box::pin(rule_form::save(service, person, start, form, refusal))
    }
}

//! A small form for one rule's conditions and outcomes, for people who do not read YAML.

use askama::Template;

use super::fields::{Field, field_name, same_line};
use super::rule_edit::{ANY, Edit, Target, condition_as_feel, formula_json};
use crate::decision::{Decision, Domain, Input, OutputCell, ValueType};
use crate::diff::pair_rules;
use crate::files::Files;
use crate::service::caller::Person;
use crate::service::content::Content;
use crate::service::submit::Submission;
use crate::service::{Error, Result, Service};
use crate::web::draft_head::{DraftHead, Tab};
use crate::web::editor::save_revision;
use crate::web::form::Fields;
use crate::web::opened::Opened;
use crate::web::outcome::Quotations;
use crate::web::page::{Frame, PageResult, go, link, show};
use crate::web::permalinks::Permalinks;
use crate::web::values::name_in_words;

#[derive(Template)]
#[template(path = "decision/rule_form.html")]
struct RulePage {
    frame: Frame,
    head: DraftHead,
    links: Permalinks,
    title: String,
    file: String,
    rule: String,
    clauses: Quotations,
    conditions: Vec<Condition>,
    outcomes: Vec<Outcome>,
    typed: Fields,
}

struct Condition {
    column: String,
    name: String,
    ty: ValueType,
    /// The cell as it stands, in FEEL and in words.
    feel: String,
    words: String,
    /// What the field starts with.
    initial: String,
    typed: String,
    /// The FEEL and the words of each choice, where the column's values can be listed.
    choices: Vec<(String, String)>,
    error: Option<String>,
}

struct Outcome {
    column: String,
    is_formula: bool,
    field: Field,
    /// The field as it starts.
    initial: Field,
}

fn find<'a>(content: &'a Content, file: &str, rule: &str) -> Result<Target<'a>> {
    let target =
        Decision::of(&*content.policy).and_then(|decision| Target::find(decision, file, rule));
    target.ok_or_else(|| {
        Error::not_found(format!(
            "This revision has no table with a rule {rule} in {file}."
        ))
    })
}

pub fn show_form(person: &Person, start: &Opened, query: &Fields) -> PageResult {
    let file = query.text("file");
    // A workflow's steps are commented on as rules, but have no cells.
    if Decision::of(&*start.content.policy)
        .and_then(Decision::workflow)
        .is_some_and(|it| it.file == file)
    {
        let path = link(
            "edit",
            &[("revision", query.text("revision")), ("file", file)],
        );
        return go(&path);
    }
    let page = RulePage::new(person, start, query.clone())?;
    show(&page, &page.frame)
}

pub async fn save(
    service: &Service,
    person: &Person,
    start: Opened,
    form: Fields,
    refusal: Option<Error>,
) -> PageResult {
    let mut page = RulePage::new(person, &start, form)?;
    let edit = page.read();
    let saved = match refusal {
        Some(error) => Err(error),
        None => page.submit(service, person, start, edit).await,
    };
    match saved {
        Ok(onward) => return go(&onward),
        Err(error) => page.refuse(error),
    }
    show(&page, &page.frame)
}

impl RulePage {
    fn new(person: &Person, start: &Opened, typed: Fields) -> Result<Self> {
        let target = find(&start.content, typed.text("file"), typed.text("rule"))?;
        let (table, source) = (target.table, start.content.source());
        let links = start.links.clone();
        let title = match target.rule {
            Some(rule) => format!("Edit rule {} of {}", rule.label(), table.title()),
            None => format!("Edit the default of {}", table.title()),
        };
        let cites = target.rule.map_or(&table.cites, |rule| &rule.cites);
        let ids: Vec<String> = cites
            .iter()
            .flat_map(|cite| cite.clause_ids(source))
            .collect();
        let inputs = table
            .inputs
            .iter()
            .enumerate()
            .filter(|_| target.rule.is_some());
        let frame = Frame::new(person, "/drafts", &title);
        Ok(Self {
            head: DraftHead::new(&start.view, &frame, Tab::Edit),
            clauses: Quotations::of_clauses(&ids, source, &links),
            conditions: inputs
                .map(|(column, input)| Condition::new(target, column, input))
                .collect(),
            outcomes: Outcome::all(target),
            file: table.file.clone(),
            rule: target.label(),
            frame,
            links,
            title,
            typed,
        })
    }

    /// Only what the person changed: an untouched cell keeps its text, however it was written.
    fn read(&mut self) -> Edit {
        let mut edit = Edit::default();
        for condition in &mut self.conditions {
            self.typed
                .text(&condition.name)
                .clone_into(&mut condition.typed);
            let feel = condition_as_feel(&condition.typed, condition.ty);
            if !same_line(&condition.typed, &condition.initial) && feel != condition.feel {
                edit.when.insert(condition.column.clone(), feel.into());
            }
        }
        for outcome in &mut self.outcomes {
            let value = outcome.field.read(&self.typed);
            if outcome.field.shows_the_same_as(&outcome.initial) {
                outcome.field.error = None;
            } else if let Some(value) = value {
                let formula = value
                    .as_str()
                    .filter(|_| outcome.is_formula)
                    .map(formula_json);
                edit.then
                    .insert(outcome.column.clone(), formula.unwrap_or(value));
            }
        }
        edit
    }

    async fn submit(
        &self,
        service: &Service,
        person: &Person,
        start: Opened,
        edit: Edit,
    ) -> Result<String> {
        if let Some((_, message)) = self.problems().into_iter().next() {
            return Err(Error::invalid("invalid_request", message));
        }
        if edit.is_empty() {
            return Err(Error::invalid(
                "invalid_request",
                "Nothing has changed, so there is nothing to save.",
            ));
        }
        let name = &self.links.name;
        let base = self.typed.optional("onto")?.unwrap_or(self.links.revision);
        let later = service.content(&person.caller(), name, base).await?;
        let (file, rule) = (self.file.clone(), self.rule.clone());
        let files = service.compute(move || apply(&edit, &start.content, &later, &file, &rule));
        let submission = Submission {
            files: files.await??,
            message: self.typed.given("message").map(str::to_owned),
            ..Submission::default()
        };
        save_revision(service, person, name, base, submission).await
    }

    /// Puts each of the compiler's findings beside the cell that it names.
    fn refuse(&mut self, error: Error) {
        for finding in &error.findings {
            let about = |side: &str, column: &str| {
                let start = finding.message.find(&format!("{side} “{column}”"))?;
                Some(&finding.message[start..])
            };
            let remedy = finding.remedy.as_deref().unwrap_or_default();
            for condition in &mut self.conditions {
                if let Some(message) = about("The cell for", &condition.column) {
                    // The compiler's remedies for text are about quoting it in a file.
                    let remedy = if condition.ty == ValueType::String {
                        ""
                    } else {
                        remedy
                    };
                    condition.error = Some(format!("{message} {remedy}"));
                }
            }
            for outcome in &mut self.outcomes {
                if let Some(message) = about("The output", &outcome.column) {
                    outcome.field.error = Some(format!("{message} {remedy}"));
                }
            }
        }
        self.frame.error = Some(error);
    }

    fn problems(&self) -> Vec<(String, String)> {
        let conditions = self.conditions.iter().map(|it| (&it.name, &it.error));
        let outcomes = self
            .outcomes
            .iter()
            .map(|it| (&it.field.name, &it.field.error));
        conditions
            .chain(outcomes)
            .filter_map(|(name, error)| Some((name.clone(), error.clone()?)))
            .collect()
    }
}

/// Makes an edit that was typed against `start` to the same rule in `later`, which may be `start`.
fn apply(edit: &Edit, start: &Content, later: &Content, file: &str, rule: &str) -> Result<Files> {
    let index = start
        .rules
        .iter()
        .position(|place| place.file == file && place.rule == rule);
    let continued = index.and_then(|index| pair_rules(&start.rules, &later.rules)[index]);
    let place = continued.map(|index| &later.rules[index]).ok_or_else(|| {
        Error::conflict(
            "stale_revision",
            "The latest revision no longer has this rule, so your change cannot be made to it.",
        )
    })?;
    edit.apply(&later.files, find(later, &place.file, &place.rule)?)
}

impl Condition {
    fn new(target: Target<'_>, column: usize, input: &Input) -> Self {
        let feel = target.cell(column).to_owned();
        let cell = target.rule.and_then(|rule| rule.cell(column));
        let words = cell.map_or("any".to_owned(), |cell| cell.tests.describe());
        let ty = input.domain.ty;
        let mut choices = Vec::new();
        if let Some(values) = input
            .domain
            .enumerate()
            .filter(|_| ty == ValueType::Boolean || ty == ValueType::String)
        {
            choices.push((ANY.to_owned(), "any".to_owned()));
            choices.extend(
                values
                    .iter()
                    .map(|value| (value.to_string(), value.describe())),
            );
            if choices.iter().all(|(choice, _)| *choice != feel) {
                choices.insert(0, (feel.clone(), words.clone()));
            }
        }
        // Words are offered only where they read back as this very cell.
        let tight = |text: &str| text.replace(' ', "");
        let in_words = choices.is_empty() && tight(&condition_as_feel(&words, ty)) == tight(&feel);
        let initial = if in_words {
            words.clone()
        } else {
            feel.clone()
        };
        Self {
            column: input.name.clone(),
            name: field_name("when", &[&input.name]),
            ty,
            feel,
            words,
            typed: initial.clone(),
            initial,
            choices,
            error: None,
        }
    }

    fn hint(&self) -> &'static str {
        match self.ty {
            _ if !self.choices.is_empty() => "",
            ValueType::Date => "Such as: on or after 1 April 2027, before 2027-04-01, or any.",
            ValueType::String => {
                "Text in double quotes, such as \"gold\" or \"gold\", \"silver\". Or: any."
            }
            _ => "Such as: over 7, at most 1,000, from 1 up to and including 5, or any.",
        }
    }
}

impl Outcome {
    fn all(target: Target<'_>) -> Vec<Self> {
        let columns = match target.rule {
            Some(_) => target.table.outputs.clone(),
            None => target.table.result_columns(),
        };
        let outcomes = columns.into_iter().zip(target.then).map(|(output, cell)| {
            let label = name_in_words(&output.name);
            let (label, domain, value) = match cell {
                OutputCell::Literal(value) => (label, output.domain, value.to_json()),
                OutputCell::Formula(formula) => (
                    format!("{label} (a formula)"),
                    Domain::of(ValueType::String),
                    formula.text().into(),
                ),
            };
            let mut field = Field::new(
                field_name("then", &[&output.name]),
                label,
                Some(domain),
                true,
            );
            field.fill(&value);
            Self {
                column: output.name,
                is_formula: cell.formula().is_some(),
                initial: field.clone(),
                field,
            }
        });
        outcomes.collect()
    }
}

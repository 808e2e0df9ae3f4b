//! What an import shows: how each cell was read, and what is still in doubt.

use serde::Serialize;
use utoipa::ToSchema;

use crate::files::Files;
use crate::finding::Finding;
use crate::wording::excerpt;

#[derive(Debug, Default, Serialize, ToSchema)]
#[schema(as = ImportReading)]
pub struct Reading {
    /// A well-formed decision draft. Null while there is a problem or an open question.
    #[schema(value_type = Option<std::collections::BTreeMap<String, String>>)]
    pub files: Option<Files>,
    /// What had to be settled in order to read the cells, and how it was.
    pub settings: Vec<Setting>,
    /// What must be changed in the file.
    pub problems: Vec<Finding>,
    /// What was left out or changed. A warning can change an answer.
    pub notes: Vec<Finding>,
    /// Empty for DMN.
    pub tables: Vec<TableReading>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = ImportSetting)]
pub struct Setting {
    /// The parameter that answers it, such as `hit_policy`.
    pub option: String,
    /// What it is, such as "Hit policy".
    pub subject: String,
    /// Why it is asked, or on what grounds it was inferred.
    pub reason: String,
    pub basis: Basis,
    pub choices: Vec<Choice>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = ImportBasis)]
pub enum Basis {
    /// It needs an answer.
    Open,
    Inferred,
    Answered,
    /// The sheet says so.
    Stated,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = ImportChoice)]
pub struct Choice {
    pub value: String,
    pub label: String,
    pub chosen: bool,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct TableReading {
    pub sheet: String,
    pub id: String,
    pub columns: Vec<ColumnReading>,
    pub rows: Vec<RowReading>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ColumnReading {
    pub letter: String,
    pub heading: String,
    pub role: Role,
    /// For an input or an output, its name in the draft.
    pub name: Option<String>,
    /// For an input or an output: number, text, yes/no, date or days.
    pub kind: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = ColumnRole)]
pub enum Role {
    Rule,
    Input,
    Output,
    Cites,
    Quote,
    Note,
    Ignored,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct RowReading {
    pub line: usize,
    /// One for each column.
    pub cells: Vec<CellReading>,
}

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct CellReading {
    pub address: String,
    pub typed: String,
    /// In plain words.
    pub read: String,
    /// How the value got here, if it was not typed here: a merge, or a formula.
    pub origin: Option<String>,
    /// Why it could not be read.
    pub problem: Option<String>,
}

/// Problems, and likewise notes, that are listed.
const MAX_LISTED: usize = 200;

impl Reading {
    pub fn questions(&self) -> impl Iterator<Item = &Setting> {
        self.settings.iter().filter(|it| it.basis == Basis::Open)
    }

    pub(super) fn is_blocked(&self) -> bool {
        !self.problems.is_empty() || self.questions().next().is_some()
    }

    /// Several tables may raise the same matter. It is shown once, and as open if it is open in any.
    pub(super) fn settle(&mut self, setting: Setting) {
        let same = self
            .settings
            .iter_mut()
            .find(|it| it.subject == setting.subject);
        match same {
            Some(same) if same.basis != Basis::Open && setting.basis != Basis::Stated => {
                *same = setting
            }
            Some(_) => {}
            None => self.settings.push(setting),
        }
    }

    pub(super) fn unused_answer(&mut self, message: String) {
        self.problems.push(Finding::error("bad_answer", message));
    }

    /// Why there are no files. `spell` writes an option as the door names it.
    pub fn obstacles(&self, spell: fn(&str) -> String) -> Vec<Finding> {
        let question = |it: &Setting| {
            let values = Vec::from_iter(it.choices.iter().map(|choice| choice.value.as_str()));
            let some = if it.takes_several() {
                "one or more"
            } else {
                "one"
            };
            let remedy = format!(
                "Give {} with {some} of: {}.",
                spell(&it.option),
                values.join(", ")
            );
            Finding::error("ambiguous", format!("{}: {}", it.subject, it.reason))
                .with_remedy(remedy)
        };
        let questions = self.questions().map(question);
        questions.chain(self.problems.iter().cloned()).collect()
    }

    pub(super) fn shorten(&mut self) {
        for list in [&mut self.problems, &mut self.notes] {
            list.sort_by_key(|it| it.severity);
            if let Some(next) = list.get(MAX_LISTED) {
                let message = format!("{} more are not listed.", list.len() - MAX_LISTED);
                let more = Finding::new(next.severity, "limit_exceeded", message);
                list.splice(MAX_LISTED.., [more]);
            }
        }
    }
}

impl Setting {
    pub(super) fn new(
        option: &str,
        subject: impl Into<String>,
        basis: Basis,
        reason: impl Into<String>,
    ) -> Self {
        Self {
            option: option.to_owned(),
            subject: subject.into(),
            reason: reason.into(),
            basis,
            choices: Vec::new(),
        }
    }

    pub(super) fn or(mut self, value: impl ToString, label: &str, chosen: bool) -> Self {
        self.choices.push(Choice {
            value: value.to_string(),
            label: excerpt(label),
            chosen: chosen && self.basis != Basis::Open,
        });
        self
    }

    pub fn takes_several(&self) -> bool {
        matches!(self.option.as_str(), "outputs" | "ignore")
    }

    /// What was chosen, in words.
    pub fn answer(&self) -> String {
        let chosen = self.choices.iter().filter(|it| it.chosen);
        crate::wording::list(chosen.map(|it| &it.label))
    }
}

impl Basis {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Open => "Needs an answer",
            Self::Inferred => "Inferred",
            Self::Answered => "Your answer",
            Self::Stated => "Stated in the sheet",
        }
    }
}

impl ColumnReading {
    pub fn in_words(&self) -> String {
        let named = || {
            format!(
                "{} ({})",
                self.name.as_deref().unwrap_or_default(),
                self.kind.as_deref().unwrap_or("type unknown")
            )
        };
        match self.role {
            Role::Input => format!("When {}", named()),
            Role::Output => format!("Then {}", named()),
            Role::Rule => "The rule’s id".to_owned(),
            Role::Cites => "Citations".to_owned(),
            Role::Quote => "Quoted words".to_owned(),
            Role::Note => "Notes".to_owned(),
            Role::Ignored => "Left out".to_owned(),
        }
    }
}

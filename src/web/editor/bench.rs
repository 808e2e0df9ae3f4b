//! The files and source that a person is putting together, as they travel through the form.
//!
//! Nothing is stored until it is all accepted, and a browser will not send a chosen file twice. So
//! each refused form carries back, in hidden fields, the exact bytes of whatever is new.

use std::collections::HashMap;

use strum::VariantArray;

use super::text;
use crate::files::{self, Files, MAX_FILES};
use crate::finding::Finding;
use crate::kind::Kind;
use crate::service::sources::Document;
use crate::service::{Error, Result};
use crate::web::form::{Fields, Upload};
use crate::web::kinds::pages;

#[derive(Debug, Clone, Default)]
pub struct Entry {
    /// Empty for pasted text that has no name yet.
    pub path: String,
    pub text: String,
    /// Its path in the revision being edited.
    pub origin: Option<String>,
    pub removed: bool,
    news: News,
}

/// What happened to a file's text in this post.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum News {
    #[default]
    Untouched,
    Edited,
    Arrived,
}

#[derive(Debug, Default)]
pub struct Bench {
    pub entries: Vec<Entry>,
    pub document: Option<Document>,
    /// Chosen files that could not be taken in.
    pub faults: Vec<Finding>,
}

fn damaged() -> Error {
    Error::invalid(
        "invalid_request",
        "The form could not be read. Reload the page.",
    )
}

impl Bench {
    pub fn of(files: &Files) -> Self {
        let entries = files.iter().map(|(path, text)| Entry {
            path: path.clone(),
            text: text.clone(),
            origin: Some(path.clone()),
            ..Entry::default()
        });
        Self {
            entries: entries.collect(),
            ..Self::default()
        }
    }

    /// `stored` holds the files of the revision being edited.
    pub fn read(form: &Fields, stored: &Files) -> Result<Self> {
        let mut bench = Self::default();
        let mut uploads: HashMap<&str, Vec<&Upload>> = HashMap::new();
        for upload in &form.uploads {
            uploads.entry(&upload.field).or_default().push(upload);
        }
        let chosen = |field: &str| uploads.get(field).map_or(&[][..], Vec::as_slice);
        // Room for every file to be swapped for another, and no more.
        if form.has(&format!("path.{}", 2 * MAX_FILES)) || form.uploads.len() > 2 * MAX_FILES {
            return Err(Error::invalid(
                "limit_exceeded",
                format!("A draft can have up to {MAX_FILES} files."),
            ));
        }
        for index in (0..).take_while(|index| form.has(&format!("path.{index}"))) {
            let mut entry = Entry::read(form, index, stored)?;
            if let Some(text) = chosen(&format!("replace.{index}"))
                .first()
                .and_then(|it| bench.text_of(it))
            {
                (entry.text, entry.news) = (text, News::Edited);
            }
            bench.entries.push(entry);
        }
        for upload in chosen("files") {
            let text = bench.text_of(upload);
            bench
                .entries
                .extend(text.map(|text| Entry::new(&upload.name, text)));
        }
        let (name, pasted) = (form.text("pasted_name").trim(), form.text("pasted"));
        if !pasted.trim().is_empty() {
            bench
                .entries
                .push(Entry::new(name, text::for_textarea(pasted)));
        }
        bench.document = match (chosen("source").first(), form.given("kept_source_name")) {
            (Some(upload), _) => Some(upload.document()),
            (None, Some(name)) if form.has("keep_source") => Some(Document {
                name: name.to_owned(),
                bytes: form.carried("kept_source").ok_or_else(damaged)?,
            }),
            (None, _) => None,
        };
        Ok(bench)
    }

    /// UTF-8 is kept byte for byte, with any byte-order mark.
    fn text_of(&mut self, upload: &Upload) -> Option<String> {
        match files::decode(&upload.bytes) {
            Ok(text) => Some(String::from_utf8(upload.bytes.to_vec()).unwrap_or(text)),
            Err(fault) => {
                let message = format!("{} was left out, because {fault}.", upload.name);
                let remedy = "A draft’s files are plain text. Choose it again once it is.";
                self.faults
                    .push(Finding::error("not_text", message).with_remedy(remedy));
                None
            }
        }
    }

    fn kept(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| !entry.removed)
    }

    /// The kind of the files, which may still share a name or lack one.
    pub fn kind(&self) -> Option<Kind> {
        let named = |entry: &Entry| match entry.path.as_str() {
            "" => ("pasted.yaml".to_owned(), entry.text.clone()),
            path => (path.to_owned(), entry.text.clone()),
        };
        let alone = || {
            self.kept()
                .find_map(|entry| Kind::of(&Files::from([named(entry)])))
        };
        let once_placed = || {
            Kind::VARIANTS.iter().copied().find(|kind| {
                let place = pages(*kind).placer(&[]);
                let placed = |entry: &Entry| {
                    Some((place(&entry.path, &entry.text).ok()?, entry.text.clone()))
                };
                Kind::of(&self.kept().filter_map(placed).collect()) == Some(*kind)
            })
        };
        Kind::of(&self.kept().map(named).collect())
            .or_else(alone)
            .or_else(once_placed)
    }

    /// Gives each file that has only a bare name its folder. A file that has just arrived takes
    /// the place of an untouched one at the same path.
    pub fn arrange(&mut self, kind: Kind) {
        if !self.kept().any(Entry::is_loose) {
            return self.replace_earlier();
        }
        let settled = self
            .kept()
            .map(|entry| (entry.path.as_str(), entry.text.as_str(), !entry.is_loose()));
        let place = pages(kind).placer(&settled.collect::<Vec<_>>());
        for entry in self
            .entries
            .iter_mut()
            .filter(|entry| !entry.removed && entry.is_loose())
        {
            match place(&entry.path, &entry.text) {
                Ok(path) => entry.path = path,
                Err(finding) => self.faults.push(*finding),
            }
        }
        self.replace_earlier();
    }

    fn replace_earlier(&mut self) {
        let mut untouched: HashMap<String, usize> = HashMap::new();
        for entry in std::mem::take(&mut self.entries) {
            if entry.news == News::Arrived
                && let Some(earlier) = untouched.remove(&entry.path)
            {
                self.entries[earlier].text = entry.text;
                continue;
            }
            if entry.news == News::Untouched && !entry.removed {
                untouched.insert(entry.path.clone(), self.entries.len());
            }
            self.entries.push(entry);
        }
    }

    /// The whole set, unless a file could not be taken in or two claim one path.
    pub fn files(&self) -> Result<Files> {
        let (mut files, mut faults) = (Files::new(), self.faults.clone());
        for entry in self.kept() {
            if files
                .insert(entry.path.clone(), entry.text.clone())
                .is_some()
            {
                let fault =
                    Finding::error("bad_path", "Two files have this path.").in_file(&entry.path);
                faults.push(fault.with_remedy("Rename or remove one of them."));
            }
        }
        if faults.is_empty() {
            Ok(files)
        } else {
            Err(Error::in_files("invalid_draft", faults))
        }
    }
}

impl Entry {
    fn new(path: &str, text: String) -> Self {
        Self {
            path: path.to_owned(),
            text,
            news: News::Arrived,
            ..Self::default()
        }
    }

    fn read(form: &Fields, index: usize, stored: &Files) -> Result<Self> {
        let field = |name: &str| form.all(&format!("{name}.{index}")).first();
        let origin = field("origin").cloned();
        let held = match field("kept") {
            Some(_) => {
                (form.carried(&format!("kept.{index}"))).and_then(|it| String::from_utf8(it).ok())
            }
            None => origin.as_ref().and_then(|path| stored.get(path)).cloned(),
        };
        let held = held.ok_or_else(damaged)?;
        let text = field("text").map_or_else(|| held.clone(), |typed| text::restore(&held, typed));
        let path = field("path").map_or("", String::as_str);
        Ok(Self {
            path: if origin.as_deref() == Some(path) {
                path
            } else {
                path.trim()
            }
            .to_owned(),
            news: if text == held {
                News::Untouched
            } else {
                News::Edited
            },
            text,
            origin,
            removed: field("remove").is_some(),
        })
    }

    fn is_loose(&self) -> bool {
        !self.path.contains('/') && self.origin.as_ref() != Some(&self.path)
    }
}

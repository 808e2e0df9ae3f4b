//! `countersign eval`: scores the drafter, or anyone's drafts, against labelled documents.

use std::path::{Path, PathBuf};

use super::folder::{self, unreadable};
use super::terminal::say_json_text;
use super::{Failure, Outcome, draft, model, progress, say};
use crate::corpus::score::{Evaluation, Score};
use crate::corpus::{Document, Expected, LABELS_FILE};
use crate::drafter::Selection;
use crate::remote::model::Client;

#[derive(clap::Args)]
pub struct Options {
    /// A folder of labelled documents, or one document's folder
    corpus: PathBuf,
    /// Score these drafts and draft nothing: a folder for each document, named as in the corpus
    #[arg(long, value_name = "DIR")]
    drafts: Option<PathBuf>,
    /// Print the figures as fractions, and every miss, in JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    drafter: model::Choice,
}

/// A low score is a measurement, so it does not make the command fail.
pub fn run(options: &Options) -> Outcome {
    let documents = read_corpus(&options.corpus)?;
    if let Some(drafts) = &options.drafts
        && !documents.iter().any(|(name, _)| drafts.join(name).is_dir())
    {
        let example = &documents[0].0;
        let cause = format_args!("it holds no folder named after a document, such as “{example}”");
        return Err(unreadable(drafts, cause));
    }
    let model = match options.drafts {
        Some(_) => None,
        None => options.drafter.client()?,
    };
    let score = |(name, document): (String, Document)| {
        let score = match &options.drafts {
            Some(drafts) => score_folder(&document, &drafts.join(&name))?,
            None => score_drafter(&document, model.as_ref())?,
        };
        Ok((name, score))
    };
    let evaluation: Evaluation = documents.into_iter().map(score).collect::<Outcome<_>>()?;
    match options.json {
        true => {
            say_json_text(serde_json::to_string_pretty(&evaluation).map_err(Failure::internal)?)
        }
        false => say(evaluation),
    }
    Ok(())
}

/// The drafter is given the text, and never the labels.
fn score_drafter(labelled: &Document, model: Option<&Client>) -> Outcome<Score> {
    let document = draft::Document {
        name: &labelled.expected.source,
        sha256: &labelled.expected.sha256.to_ascii_lowercase(),
        source: &labelled.source,
    };
    let drafted = progress::shown(|progress| {
        draft::draft(&document, &Selection::default(), model, progress)
    })?;
    Ok(Score::of(labelled, &drafted.files))
}

/// A draft that is absent or unreadable scores nothing, so leaving one out cannot raise a figure.
fn score_folder(document: &Document, draft: &Path) -> Outcome<Score> {
    if !draft.is_dir() {
        let fault = format!("There is no draft in {}.", draft.display());
        return Ok(Score::without_draft(document, fault));
    }
    match folder::read_draft(draft, Some(&draft.join(&document.expected.source))) {
        Ok(files) => Ok(Score::of(document, &files)),
        Err(Failure::BadInput(cause)) => Ok(Score::without_draft(document, cause)),
        Err(failure) => Err(failure),
    }
}

/// At least one document, by its folder's name. All are read before any is drafted.
fn read_corpus(corpus: &Path) -> Outcome<Vec<(String, Document)>> {
    let name = folder::file_name;
    if corpus.join(LABELS_FILE).exists() {
        let whole = corpus.canonicalize().map_err(|it| unreadable(corpus, it))?;
        return Ok(vec![(name(&whole), read_document(corpus)?)]);
    }
    let mut folders: Vec<PathBuf> = std::fs::read_dir(corpus)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
        .map_err(|cause| unreadable(corpus, cause))?;
    folders.retain(|path| path.is_dir() && !name(path).starts_with('.'));
    folders.sort();
    if folders.is_empty() {
        let cause = format_args!("it holds no document, which is a folder with {LABELS_FILE}");
        return Err(unreadable(corpus, cause));
    }
    let read = |path: &PathBuf| Ok((name(path), read_document(path)?));
    folders.iter().map(read).collect()
}

fn read_document(path: &Path) -> Outcome<Document> {
    let labels = folder::read_text(&path.join(LABELS_FILE))?;
    let expected = Expected::parse(&labels).map_err(|cause| unreadable(path, cause))?;
    let (source, sha256) = folder::read_source(&path.join(&expected.source))?;
    Document::new(expected, source, sha256).map_err(|cause| unreadable(path, cause))
}

//! `countersign push`: a file or folder as a new draft, or as a draft's next revision.

use std::path::{Path, PathBuf};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::checkout::Checkout;
use super::client::{Fault, Server, draft_path};
use super::status::Draft;
use super::terminal::{remark, say_json};
use super::{Failure, Outcome, check, diagnostics, folder, report, say};
use crate::composition::SKILL_FILE;
use crate::files::{Files, sha256};
use crate::finding::Severity;
use crate::kind::Kind;
use crate::party::PartyKind;
use crate::reading::MAX_DOCUMENT_BYTES;
use crate::review::Status;
use crate::wording::list;

#[derive(clap::Args)]
pub struct Options {
    /// A draft's folder, or one file of it
    path: PathBuf,
    /// The draft's name [default: the one last pushed or pulled here, or else the folder's]
    #[arg(long)]
    name: Option<String>,
    /// The policy document that the draft cites, to upload and pin [default: the last revision's]
    #[arg(long, value_name = "FILE")]
    source: Option<PathBuf>,
    /// What changed and why, for the reviewers
    #[arg(long, short)]
    message: Option<String>,
    /// The model that wrote the files
    #[arg(long, value_name = "MODEL")]
    generated_by: Option<String>,
    /// The revision that these files replace, which must be the latest
    #[arg(long, value_name = "REVISION")]
    base: Option<i64>,
    /// Print the draft as JSON
    #[arg(long)]
    json: bool,
}

/// A source that has been read, and perhaps not yet uploaded.
struct Document {
    name: String,
    sha256: String,
    bytes: Vec<u8>,
}

/// Exits with 1 where the revision is stored, but has an error that blocks sign-off.
pub fn run(options: &Options) -> Outcome {
    let server = Server::from_env()?;
    let path = &options.path;
    let mut files = folder::read_draft_exactly(path, options.source.as_deref())
        .map_err(|failure| check::or_import(path, failure))?;
    let document = options.source.as_deref().map(read_document).transpose()?;
    let checkout = Checkout::of(&server, path);
    let name = (options.name.clone())
        .or_else(|| Some(checkout.as_ref()?.name.clone()))
        .unwrap_or_else(|| name_of(path));
    let recorded = checkout.filter(|it| it.name == name).map(|it| it.revision);

    let mut before = Files::new();
    let mut pinned = None;
    let base = match server.read(&draft_path(&name)).json::<Draft>() {
        Ok(latest) => {
            before = server.written_revision(&name, latest.revision)?.files;
            pinned.clone_from(&latest.provenance.source_sha256);
            files = fitted(files, &before, &latest, path)?;
            let source = document.as_ref().map(|it| &it.sha256).or(pinned.as_ref());
            let whole = latest.kind.complete(files.clone());
            let is_same = latest.kind.digest(source.map(String::as_str), &whole) == latest.digest;
            // Only a new revision can be signed after a revocation, and no pipeline should make one unasked.
            let is_revoked = matches!(latest.status, Status::Revoked);
            if is_same && !(is_revoked && options.base.is_some()) {
                let number = latest.revision;
                Checkout::keep(&server, path, &name, number);
                let mut headline =
                    format!("Nothing changed: these files are revision {number} of {name}.");
                if is_revoked {
                    headline += &format!(
                        " It was revoked. To propose the same files again, push with --base {number}."
                    );
                }
                return finish(&server, options, &latest, &files, false, &headline);
            }
            require_current(&server, &latest, options.base.or(recorded))?;
            Some(latest.revision)
        }
        // Given a base, a mistyped name must not become a new draft.
        Err(fault) if fault.is("not_found") && options.base.is_none() => {
            if options.name.is_none() && recorded.is_none() {
                require_apart(&server, path)?;
            }
            None
        }
        // A token that cannot read has only the server's own test of the base.
        Err(fault) if fault.is("missing_scope") => options.base.or(recorded),
        Err(fault) => return Err(fault.into()),
    };

    let mut request =
        json!({"files": files, "generated_by": options.generated_by, "message": options.message});
    let route = match base {
        Some(base) => {
            request["base"] = json!(base);
            format!("{}/revisions", draft_path(&name))
        }
        None => {
            (request["name"], request["kind"]) =
                (json!(name), json!(check::kind_of(&files, path)?));
            "/drafts".to_owned()
        }
    };
    if let Some(document) = document {
        request["source_sha256"] = json!(document.sha256);
        if pinned != Some(document.sha256) {
            let name = utf8_percent_encode(&document.name, NON_ALPHANUMERIC);
            server
                .post(
                    &format!("/sources?name={name}"),
                    "application/octet-stream",
                    document.bytes,
                )
                .text()?;
        }
    }
    let answer = server
        .post(&route, "application/json", request.to_string())
        .json();
    let draft: Draft = answer.map_err(|fault| refusal(fault, options, &files))?;
    Checkout::keep(&server, path, &name, draft.revision);
    let headline = format!(
        "Pushed revision {} of {name}.{}",
        draft.revision,
        changes(&before, &files, draft.kind)
    );
    finish(&server, options, &draft, &files, true, &headline)
}

fn read_document(path: &Path) -> Outcome<Document> {
    let bytes = folder::read_bytes(path, MAX_DOCUMENT_BYTES)?;
    Ok(Document {
        name: folder::file_name(path),
        sha256: sha256(&bytes),
        bytes,
    })
}

/// A folder's name, or a file's without its endings.
fn name_of(path: &Path) -> String {
    let whole = path.canonicalize().unwrap_or_default();
    let name = if path.is_dir() {
        whole.file_name()
    } else {
        path.file_prefix()
    };
    name.unwrap_or_default().to_string_lossy().into_owned()
}

/// A part of one draft's folder must not become another draft by a slip, since none can be removed.
fn require_apart(server: &Server, path: &Path) -> Outcome {
    let Some(Checkout { name, .. }) = Checkout::around(server, path) else {
        return Ok(());
    };
    let cause = format!(
        "it is in the folder of {name}. Push that folder, or say with --name which draft is meant"
    );
    Err(folder::unreadable(path, cause))
}

/// The whole set of files for the next revision of a draft.
fn fitted(mut files: Files, before: &Files, latest: &Draft, path: &Path) -> Outcome<Files> {
    if path.is_dir() {
        // The source may lie in the folder, and be named only the first time.
        let pinned = latest.provenance.source_sha256.as_ref();
        files.retain(|name, text| before.contains_key(name) || pinned != Some(&sha256(&*text)));
    } else if let Some((name, text)) = files.first_key_value() {
        let is_namesake = |it: &&String| it.rsplit('/').next() == Some(name.as_str());
        let mut whole = before.clone();
        match Vec::from_iter(before.keys().filter(is_namesake))[..] {
            [namesake] => whole.insert(namesake.clone(), text.clone()),
            _ if before.len() == 1 => {
                whole.clear();
                whole.insert(name.clone(), text.clone())
            }
            _ => {
                let cause = format_args!(
                    "it is not clear which file of {} this replaces. Push the draft's folder",
                    latest.name
                );
                return Err(folder::unreadable(path, cause));
            }
        };
        files = whole;
    }
    match Kind::of(&files) {
        Some(kind) if kind != latest.kind && Kind::of(before) == Some(latest.kind) => {
            let cause = format_args!(
                "it is a {kind} draft, and {} is a {} draft. Choose another --name",
                latest.name, latest.kind
            );
            Err(folder::unreadable(path, cause))
        }
        _ => Ok(files),
    }
}

/// Refuses to replace a revision that these files did not start from. Where that is unknown, as in
/// a fresh clone, an agent may still follow its own.
fn require_current(server: &Server, latest: &Draft, base: Option<i64>) -> Outcome {
    let Draft {
        name,
        revision,
        provenance,
        ..
    } = latest;
    let cause = match base {
        Some(base) if base == *revision => return Ok(()),
        Some(base) => format!("these files started from revision {base}"),
        None if provenance.submitted_as == PartyKind::Agent
            && server.get::<Value>("/token")?["name"] == *provenance.submitted_by =>
        {
            return Ok(());
        }
        None => "these files were not pulled from it".to_owned(),
    };
    Err(Failure::BadInput(format!(
        "stale_revision: {} submitted revision {revision} of {name}, and {cause}. Nothing was pushed.\n\
         Fetch it with `countersign pull {name} --latest --out DIR` and take in its changes. \
         Then push with --base {revision}.",
        provenance.submitted_by
    )))
}

fn refusal(fault: Fault, options: &Options, files: &Files) -> Failure {
    match fault {
        Fault::Refused(problem) if !problem.findings.is_empty() => {
            match options.json {
                true => say_json(&json!(problem)),
                false => diagnostics::print(&problem.findings, files, &options.path),
            }
            Failure::BadInput(format!(
                "{}: the server refused these files. Nothing was pushed.",
                problem.code
            ))
        }
        Fault::Refused(mut problem) if problem.fields == ["name"] => {
            problem.detail += " Give the name with --name.";
            Fault::Refused(problem).into()
        }
        fault => fault.into(),
    }
}

fn changes(before: &Files, after: &Files, kind: Kind) -> String {
    if before.is_empty() {
        return String::new();
    }
    let is_written = |path: &&String| kind != Kind::Composition || *path != SKILL_FILE;
    let mut sorts = [
        ("Changed", Vec::new()),
        ("Added", Vec::new()),
        ("Removed", Vec::new()),
    ];
    for path in after.keys().filter(is_written) {
        match before.get(path) {
            Some(text) if *text == after[path] => {}
            Some(_) => sorts[0].1.push(path),
            None => sorts[1].1.push(path),
        }
    }
    sorts[2].1.extend(
        before
            .keys()
            .filter(is_written)
            .filter(|it| !after.contains_key(*it)),
    );
    let sorts = sorts.into_iter().filter(|(_, paths)| !paths.is_empty());
    Vec::from_iter(sorts.map(|(sort, paths)| format!(" {sort} {}.", list(paths)))).concat()
}

fn finish(
    server: &Server,
    options: &Options,
    draft: &Draft,
    files: &Files,
    pushed: bool,
    headline: &str,
) -> Outcome {
    let (link, report) = (draft.link(server), draft.report());
    if options.json {
        let mut whole = draft.whole.clone();
        (whole["pushed"], whole["url"]) = (json!(pushed), json!(link));
        say_json(&whole);
        remark(headline);
    } else {
        diagnostics::print(&report.findings, files, &options.path);
        report::print_summary(&report);
        say(format_args!("{headline}\nReview it at {link}"));
    }
    match report.with_severity(Severity::Error).next() {
        Some(_) => Err(Failure::Checks),
        None => Ok(()),
    }
}

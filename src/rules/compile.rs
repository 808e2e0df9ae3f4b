//! Reads a rules draft's files: its block, its tests and its provenance.

use super::block::{self, Block, NoBlock};
use super::outline::Outline;
use super::sandbox::{self, Cause, MAX_BLOCK_BYTES};
use super::{Rules, cases, comment};
use crate::decision::annex;
use crate::files::{Files, is_data};
use crate::finding::Finding;
use crate::policy::Malformed;
use crate::wording::retyping;

pub fn recognises(files: &Files) -> bool {
    !matches!(Block::of(files), Err(NoBlock::Absent(_)))
}

pub fn compile(files: &Files) -> Result<Rules, Malformed> {
    let block = Block::of(files);
    let (mut findings, mut claims) = (Vec::new(), Vec::new());
    let (mut tests, mut provenance) = (Vec::new(), None);
    for (path, text) in files {
        if block::is_test(path) {
            tests.extend(cases::read(path, text, &mut findings));
        } else if block::is_provenance(path) && provenance.is_none() {
            let read = annex::provenance(path, text, &mut findings);
            claims.extend(read.claim.clone());
            provenance = Some((path.clone(), read));
        } else {
            claims.extend(comment::claim(path, text, block.as_ref().ok()));
            let holds_block = block.as_ref().is_ok_and(|it| it.file == *path);
            findings.extend((is_data(path) && !holds_block).then(|| stray(path)));
        }
    }
    findings.extend(cases::too_many(&tests));
    let read = block
        .map_err(no_block)
        .and_then(|block| Ok((outline(&block)?, block)));
    match read {
        Ok((outline, block)) if findings.is_empty() => Ok(Rules {
            ignored_fences: block.other_fences(files),
            block,
            outline,
            tests,
            provenance,
            claims,
        }),
        read => {
            findings.splice(..0, read.err().map(|it| *it));
            Err(Malformed { findings, claims })
        }
    }
}

fn outline(block: &Block) -> Result<Outline, Box<Finding>> {
    let refuse = |code, message: String, line: Option<usize>| {
        Box::new(Finding::error(code, message).at(&block.file, line.unwrap_or(block.first_line)))
    };
    if block.text.len() > MAX_BLOCK_BYTES {
        let message = format!(
            "The block is larger than the limit of {} KiB.",
            MAX_BLOCK_BYTES >> 10
        );
        return Err(refuse("limit_exceeded", message, None));
    }
    let mut outline = sandbox::outline(block).map_err(|failure| {
        let code = match failure.cause {
            Cause::Limit => "limit_exceeded",
            Cause::Unavailable => "unavailable",
            _ => "syntax",
        };
        let message = format!("The block cannot be read. {}", failure.message);
        let finding = refuse(code, message, failure.line);
        // The parser quotes the letter at which it stopped.
        match retyping(&failure.message).filter(|_| code == "syntax") {
            Some(remedy) => Box::new(finding.with_remedy(remedy)),
            None => finding,
        }
    })?;
    if outline.functions.is_empty() && outline.statements.is_empty() {
        return Err(refuse("syntax", "The block is empty.".to_owned(), None));
    }
    let comments = comment::whole_lines(block, &outline.tokens);
    let mut floor = block.first_line - 1;
    for function in &mut outline.functions {
        comment::attach(function, &comments, floor);
        floor = function.last_line;
    }
    Ok(outline)
}

fn no_block(cause: NoBlock) -> Box<Finding> {
    let (finding, remedy) = match &cause {
        NoBlock::Absent(_) => (
            Finding::error("syntax", format!("The draft has no block: {cause}.")),
            "Send a .star file, or a document with a fence tagged starlark.",
        ),
        NoBlock::Several(_) => (
            Finding::error("syntax", format!("{cause}.")),
            "Make a draft of each.",
        ),
    };
    Box::new(finding.with_remedy(remedy))
}

/// A misplaced test or marker must not be passed over.
fn stray(path: &str) -> Finding {
    Finding::error("unexpected_file", "A rules draft has no use for this file.")
        .in_file(path)
        .with_remedy("Put tests under tests/, and markers in provenance.yaml.")
}

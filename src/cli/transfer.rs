//! `countersign import` and `export`: DMN and spreadsheets, without a server.

use std::path::PathBuf;

use serde_json::json;

use super::terminal::say_json;
use super::{Failure, Outcome, folder, report, say};
use crate::exchange::MAX_BYTES;
use crate::exchange::sheet::{Answers, Basis, Reading};
use crate::transfer::{self, Format};
use crate::wording::{count, excerpt};

#[derive(clap::Args)]
pub struct ImportOptions {
    /// DMN XML, xlsx or CSV. The format is told from the content
    file: PathBuf,
    /// The folder to write the draft in. Without one, the file is only read
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// A draft whose tables the spreadsheet's replace. Its other files are kept
    #[arg(long, value_name = "DIR")]
    base: Option<PathBuf>,
    /// Replace files in the folder that differ
    #[arg(long)]
    force: bool,
    /// Print the files, the notes and the reading of each cell as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten, next_help_heading = "What a spreadsheet leaves open")]
    answers: Answers,
}

#[derive(clap::Args)]
pub struct ExportOptions {
    /// A decision draft's folder, or one table's file
    path: PathBuf,
    /// The file to write, ending in .xlsx, .csv or .dmn
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The format, where the file's name does not say
    #[arg(long)]
    format: Option<Format>,
    /// For CSV, the id of the table, where there are several
    #[arg(long, value_name = "ID")]
    table: Option<String>,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
    /// Print the notes as JSON
    #[arg(long)]
    json: bool,
}

pub fn import(options: &ImportOptions) -> Outcome {
    let bytes = folder::read_bytes(&options.file, MAX_BYTES)?;
    let name = folder::file_name(&options.file);
    let base = options
        .base
        .as_deref()
        .map(|it| folder::read_draft(it, None))
        .transpose()?;
    let reading = transfer::import(&name, &bytes, &options.answers, base.as_ref())
        .map_err(Failure::internal)?;
    if let Some((out, files)) = options.out.as_ref().zip(reading.files.as_ref()) {
        if !options.force {
            folder::require_same_draft(
                out,
                files,
                "Name another folder, or replace it with --force",
            )?;
        }
        folder::write_files(out, files)?;
    }
    let obstacles = reading.obstacles(|option| format!("--{}", option.replace('_', "-")));
    if options.json {
        say_json(&json!(reading));
    } else {
        print(&reading);
        report::print_findings(&[&reading.notes[..], &obstacles].concat());
    }
    let Some(files) = &reading.files else {
        let first = obstacles.first().map_or("", |it| &it.message);
        return Err(Failure::BadInput(format!(
            "{name} was not imported. {first}"
        )));
    };
    match &options.out {
        _ if options.json => {}
        Some(out) => say(format_args!(
            "Wrote {} to {}.",
            count(files.len(), "file"),
            out.display()
        )),
        None => say("Nothing was written. Name a folder with --out."),
    }
    Ok(())
}

fn print(reading: &Reading) {
    let line = |text: &str| excerpt(text).replace('\n', " ");
    for table in &reading.tables {
        say(format_args!("{}: the table {}", table.sheet, table.id));
        for column in &table.columns {
            say(format_args!(
                "  {:<5} {:<28} {}",
                column.letter,
                line(&column.heading),
                column.in_words()
            ));
        }
        for row in &table.rows {
            say("");
            for cell in row
                .cells
                .iter()
                .filter(|it| !it.typed.is_empty() || !it.read.is_empty())
            {
                let read = if cell.problem.is_some() {
                    "cannot be read"
                } else {
                    &cell.read
                };
                let origin = cell
                    .origin
                    .as_ref()
                    .map(|it| format!(" ({it})"))
                    .unwrap_or_default();
                say(format_args!(
                    "  {:<5} {:<28} {}{origin}",
                    cell.address,
                    line(&cell.typed),
                    line(read)
                ));
            }
        }
        say("");
    }
    let is_news = |it: &&crate::exchange::sheet::Setting| {
        it.basis != Basis::Open && it.option != "types" && !it.answer().is_empty()
    };
    for setting in reading.settings.iter().filter(is_news) {
        let grounds = format!("{}. {}", setting.basis.in_words(), setting.reason);
        say(format_args!(
            "{}: {} ({})",
            setting.subject,
            setting.answer(),
            grounds.trim_end_matches([' ', '.'])
        ));
    }
}

pub fn export(options: &ExportOptions) -> Outcome {
    let out = &options.out;
    let by_name = || {
        out.extension()?
            .to_str()?
            .replace("xml", "dmn")
            .parse()
            .ok()
    };
    let format = options.format.or_else(by_name);
    let format = format.ok_or_else(|| {
        folder::unreadable(out, "end the name in .xlsx, .csv or .dmn, or give --format")
    })?;
    if out.exists() && !options.force {
        return Err(folder::unreadable(
            out,
            "it exists. Name another file, or replace it with --force",
        ));
    }
    let files = folder::read_draft(&options.path, None)?;
    let exported = transfer::export(&files, format, options.table.as_deref());
    if let Ok(exported) = &exported {
        out.parent()
            .map_or(Ok(()), std::fs::create_dir_all)
            .and_then(|()| std::fs::write(out, &exported.bytes))
            .map_err(|cause| folder::unreadable(out, cause))?;
    }
    let (notes, problems) = match &exported {
        Ok(exported) => (&exported.notes[..], &[][..]),
        Err(refused) => (&[][..], &refused.findings[..]),
    };
    if options.json {
        say_json(&json!({"format": format, "notes": notes, "problems": problems}));
    } else {
        report::print_findings(&[notes, problems].concat());
    }
    match problems.first() {
        Some(first) => {
            return Err(Failure::BadInput(format!(
                "{} was not exported. {}",
                options.path.display(),
                first.message
            )));
        }
        None if options.json => {}
        None => say(format_args!("Wrote {}.", out.display())),
    }
    Ok(())
}

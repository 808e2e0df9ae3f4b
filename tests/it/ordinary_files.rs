//! Files as editors really save them give the same result as clean ones, or a message that names
//! the cause.

use serde_json::{Value, json};
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::support::app::countersign;
use crate::support::drafts::{TABLE, TABLE_PATH, TERMS};
use crate::support::furnished::BLOCK;
use crate::{composition_pages, criteria_runs};

type Saving = fn(&str) -> Vec<u8>;

fn wide(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    marked.encode_utf16().flat_map(bytes).collect()
}

const CLEAN: Saving = |text| text.into();
/// These change no letter.
const SAVINGS: [(&str, Saving); 4] = [
    ("Windows line ends", |it| it.replace('\n', "\r\n").into()),
    ("a byte-order mark", |it| format!("\u{feff}{it}").into()),
    ("UTF-16", |it| wide(it, u16::to_le_bytes)),
    ("big-endian UTF-16", |it| wide(it, u16::to_be_bytes)),
];
const NO_BREAK: Saving = |text| text.replace(' ', "\u{a0}").into();
const CURLY: Saving = |text| {
    let mut quotes = ['“', '”'].into_iter().cycle();
    let curled = text.chars().map(|letter| match letter {
        '"' => quotes.next().unwrap(),
        '\'' => '’',
        other => other,
    });
    String::from_iter(curled).into()
};
/// As an old editor saves "café".
const LATIN: Saving = |text| [text.as_bytes(), b"# caf\xe9\n"].concat();

/// One draft of each kind, with the file that a person would type. Where a kind has tests, one
/// fails, so that its finding shows what the draft answers.
fn drafts() -> [(&'static str, Value); 4] {
    let tests = "- {name: Café, inputs: {days_late: 9}, expect: {fee: 1}}\n";
    let calls =
        "- {name: Café, function: MAY_MERGE, inputs: {branch: main, approvals: 1}, expect: true}\n";
    let prd = criteria_runs::PRD.replace("withdrawn title", "\"café\" that isn't ours");
    [
        (
            TABLE_PATH,
            json!({TABLE_PATH: TABLE, "tests/a.yaml": tests}),
        ),
        (
            "block.star",
            json!({"block.star": BLOCK, "tests/a.yaml": calls}),
        ),
        (
            "scout/SKILL.md",
            composition_pages::files(composition_pages::ELIDING),
        ),
        ("PRD.md", json!({"PRD.md": prd})),
    ]
}

/// The exit code, and all that a command prints in a folder of these files.
fn run(folder: &TempDir, arguments: &str, files: Vec<(String, Vec<u8>)>) -> (i32, String) {
    for (path, bytes) in files {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    let mut command = countersign();
    command.current_dir(folder).args(arguments.split(' '));
    let output = command.output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat());
    (output.status.code().unwrap(), printed.unwrap())
}

/// Checks a draft against its source, with the chosen files saved in another way.
fn check(files: &Value, saving: Saving, is_chosen: impl Fn(&str) -> bool) -> (i32, String) {
    let save = |path: &str, text: &str| if is_chosen(path) { saving } else { CLEAN }(text);
    let files = files.as_object().unwrap().iter();
    let files = files.map(|(path, text)| (format!("d/{path}"), save(path, text.as_str().unwrap())));
    let source = ("terms.md".to_owned(), save("terms.md", TERMS));
    let all = files.chain([source]).collect();
    let folder = TempDir::new().unwrap();
    run(&folder, "check d --source terms.md --json", all)
}

/// Without what quotes a file's own spaces and quotation marks back.
fn straightened(printed: &str) -> String {
    let spaced = printed.replace('\u{a0}', " ").replace("\\\"", "");
    spaced.replace(['“', '”', '’', '\''], "")
}

/// What stops the draft: all that is said of files that are refused, or else its errors alone.
fn refusal(code: i32, printed: &str) -> String {
    if code == 2 {
        return printed.to_owned();
    }
    let report: Value = serde_json::from_str(printed).unwrap();
    let findings = report["findings"].as_array().unwrap().iter();
    let errors = findings.filter(|it| it["severity"] == "error");
    errors.map(Value::to_string).collect()
}

#[test]
fn a_draft_of_any_kind_is_the_same_however_it_is_saved() {
    for (_, files) in drafts() {
        let clean = check(&files, CLEAN, |_| true);
        assert!(clean.0 < 2 && clean.1.contains("unmapped"), "{clean:?}");
        for (name, saving) in SAVINGS {
            assert_eq!(check(&files, saving, |_| true), clean, "{name}");
        }
    }
}

#[test]
fn what_a_word_processor_does_changes_nothing_or_is_named() {
    let habits = [
        ("no-break space", NO_BREAK),
        ("curly quot", CURLY),
        ("utf-8", LATIN),
    ];
    let mut unnamed = Vec::new();
    for (typed, files) in drafts() {
        let clean = check(&files, CLEAN, |_| true);
        for (cause, saving) in habits {
            for chosen in [typed, "terms.md"] {
                let (code, printed) = check(&files, saving, |it| it == chosen);
                let is_same = code == clean.0 && straightened(&printed) == straightened(&clean.1);
                if !(is_same || refusal(code, &printed).to_lowercase().contains(cause)) {
                    unnamed.push(format!("{cause} in {chosen} of {typed}: {printed:.900}"));
                }
            }
        }
    }
    assert!(unnamed.is_empty(), "{}", unnamed.join("\n"));
}

#[test]
fn a_document_and_a_sheet_give_the_same_tables_however_they_are_saved() {
    let terms = include_str!("../../docs/example/allowances.md")
        .replace("An employee on", "A café's \"employee\" on");
    let sheet = "Days late,Café,Fee\nup to 7,yes,0\nover 7,yes,32.50\n-,no,1\n";
    let readers = [
        ("draft terms.md --out d", "terms.md", terms.as_str()),
        ("import fees.csv --out d --outputs fee", "fees.csv", sheet),
    ];
    for (arguments, path, text) in readers {
        let rules = |saving: Saving| {
            let folder = TempDir::new().unwrap();
            let (code, printed) = run(&folder, arguments, vec![(path.to_owned(), saving(text))]);
            assert!(code < 2, "{printed}");
            let tables = WalkDir::new(folder.path().join("d/tables")).sort_by_file_name();
            let tables = tables.min_depth(1).into_iter();
            let tables = tables.map(|file| {
                let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
                let mut table: Value = serde_saphyr::from_str(&text).unwrap();
                // The source's hash is that of its bytes.
                table["provenance"]["source_sha256"] = Value::Null;
                table.to_string()
            });
            straightened(&String::from_iter(tables))
        };
        let clean = rules(CLEAN);
        assert!(clean.contains("32.5"), "{clean}");
        let typed = [("no-break spaces", NO_BREAK), ("curly quotes", CURLY)];
        for (name, saving) in SAVINGS.into_iter().chain(typed) {
            assert_eq!(rules(saving), clean, "{name} in {path}");
        }
    }
}

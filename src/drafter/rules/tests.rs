use super::guard::{self, NothingToCodify};
use super::interview::{self, Interview, Topic};
use crate::drafter::guard::{Drafted, Origin};
use crate::drafter::{Function, Progress, Proposal, Selection};
use crate::source::Source;

fn split(text: &str) -> Source {
    Source::split(text.into()).unwrap()
}

fn admit(source: &Source, proposal: Proposal) -> Result<Drafted, NothingToCodify> {
    let (all, origin) = (Selection::default(), Origin::default());
    guard::admit(source, &all, proposal, &origin, &Progress::default()).map(|it| it.0)
}

fn propose(source: &Source) -> Proposal {
    super::propose(source, &Selection::default(), &Progress::default())
}

/// The bodies of the functions that the guard admits, on one line.
fn bodies(text: &str) -> String {
    let source = split(text);
    let mut admission = guard::Admission::new(&source);
    let mut functions = propose(&source).functions;
    functions.retain(|it| admission.consider(it).is_ok());
    let body = |it: &Function| {
        let lines = it
            .code
            .lines()
            .skip_while(|it| !it.starts_with("def "))
            .skip(1)
            .filter(|it| !it.is_empty());
        Vec::from_iter(lines.map(|it| it.trim().replace("return ", ""))).join(" ; ")
    };
    Vec::from_iter(functions.iter().map(body)).join(" | ")
}

#[test]
fn invariants_become_these_tests_or_none() {
    let mut wrong = Vec::new();
    for case in include_str!("cases.txt")
        .lines()
        .filter(|it| it.contains(" =>"))
    {
        let (item, expected) = case.rsplit_once(" =>").unwrap();
        let item = item.replace("\\n", "\n");
        let text = match item.starts_with('#') {
            true => item,
            false => format!("# Plan\n\n## Invariants\n\n- {item}\n"),
        };
        let found = bodies(&text);
        if found != expected.trim() {
            wrong.push(format!("{case}\n    gave {found}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_block_has_its_settings_first_and_cites_each_clause() {
    let source = split(
        "# Plan\n\n1. A pull request MUST have at least 2 approvals.\n2. NEVER force-push.\n3. Names MUST be descriptive.\n",
    );
    let files = admit(&source, propose(&source)).unwrap().files;
    let expected = r#"DEFAULTS = {
    "min_approvals": 2,
}

# PULL_REQUEST_APPROVALS_OK: A pull request MUST have at least 2 approvals.
# cites: 1
def PULL_REQUEST_APPROVALS_OK(approvals):
    return approvals >= DEFAULTS["min_approvals"]

# NEVER_FORCE_PUSH: NEVER force-push.
# cites: 2
def NEVER_FORCE_PUSH(force_push):
    return not true_or_false(force_push)

# true_or_false: refuses any other value, since Starlark would take the text "false" for true.
def true_or_false(fact):
    if type(fact) != "bool":
        fail("expected true or false, and got", repr(fact))
    return fact
"#;
    assert_eq!(files["rules.star"], expected);
    assert_eq!(files["provenance.yaml"].matches("discretion").count(), 1);
}

#[test]
fn the_guard_withholds_what_could_answer_wrongly() {
    let source = split(
        "1. A diff MUST have at most 1,400 lines on main.\n2. Reviewers MUST reply promptly.\n",
    );
    for (body, clause, code) in [
        ("return n <=", "1", "syntax"),
        ("return n <= 1400\nload('x', 'y')", "1", "syntax"),
        ("return n <= 400", "1", "ungrounded_number"),
        ("return n <= 1", "1", "ungrounded_number"),
        ("return n == 'master'", "1", "ungrounded_text"),
        ("return n", "2", "discretion_mapped"),
        ("return n", "9", "bad_citation"),
        ("return m <= 1400", "1", "unbound_name"),
        ("return F(n)", "1", "unbound_name"),
        ("return True", "1", "constant_function"),
        ("return 'main'", "1", "constant_function"),
        ("return n or not n", "1", "constant_function"),
        ("return len(n) >= 0", "1", "constant_function"),
        ("return n <= 1400 or n >= 1400", "1", "constant_function"),
        (
            "if n > 1400:\n        return True\n    return True",
            "1",
            "constant_function",
        ),
    ] {
        let function = Function {
            code: format!("def F(n):\n    {body}"),
            comment: "x".to_owned(),
            cites: vec![clause.to_owned()],
        };
        let objection = guard::Admission::new(&source)
            .consider(&function)
            .unwrap_err();
        assert_eq!(objection.code, code, "{body}");
    }
}

#[test]
fn no_function_is_a_failure_that_lists_the_invariants() {
    let source = split("# Rules\n\n- Code must be readable.\n- Reply promptly.\n");
    let message = admit(&source, propose(&source)).unwrap_err().to_string();
    let lines = Vec::from_iter(message.lines());
    assert_eq!(lines[0], "no invariants found to codify");
    assert!(
        lines[1].contains("readable") && lines[2].contains("promptly"),
        "{message}"
    );
}

#[test]
fn what_is_too_long_to_read_is_marked() {
    let long = "The lake is blue. ".repeat(400);
    let source = split(&format!(
        "Tests MUST pass.\n\n{long}A release must:\n\n- be signed\n\n# More\n\n{}Tags MUST be signed.\n",
        long.repeat(4)
    ));
    assert_eq!(propose(&source).functions.len(), 1);
    let files = admit(&source, propose(&source)).unwrap().files;
    assert_eq!(files["provenance.yaml"].matches("too long").count(), 2);
}

#[test]
fn a_thin_or_undecided_document_calls_for_an_interview() {
    let cause = |text| interview::cause(&split(text));
    assert_eq!(cause("- Tests MUST pass.\n- NEVER force-push.\n"), None);
    assert!(
        cause("We like tests.\n\n- Tests MUST pass.\n")
            .unwrap()
            .contains("fewer than 2")
    );
    assert!(
        cause("- Tests MUST pass.\n- Size MUST be TBD.\n")
            .unwrap()
            .contains("ambiguous")
    );
}

#[test]
fn each_answer_has_its_part_in_the_block() {
    let mut interview = Interview::of_intent("Keep merges safe");
    let answers = [
        (Topic::Scope, "Pull requests. They must be ours."),
        (
            Topic::Always,
            "Coverage is at least min_coverage\r\nTests pass",
        ),
        (
            Topic::Never,
            "- Force-push to main\n- The diff exceeds 400 lines",
        ),
        (Topic::Varies, "min_coverage = 80%"),
        (
            Topic::Helpers,
            "def IS_BOT(name):\n    return name.endswith(\"[bot]\")",
        ),
        (Topic::Failure, "The merge must be blocked."),
    ];
    interview
        .record(answers.map(|(topic, it)| (topic, it.to_owned())).into())
        .unwrap();
    assert!(interview.is_complete());
    let text = interview.transcript(None);
    assert_eq!(
        bodies(&text),
        "coverage_percent >= 80 | tests_pass | not force_push_to_main | diff_lines <= 400 | name.endswith(\"[bot]\")"
    );
    let source = split(&text);
    let block = &admit(&source, propose(&source)).unwrap().files["rules.star"];
    assert!(
        block.contains("# When a rule cannot be met: The merge must be blocked.\n"),
        "{block}"
    );
}

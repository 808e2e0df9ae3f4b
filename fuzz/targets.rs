//! What must hold of each parser for any text. The fuzzer searches for a text that breaks it, and
//! `tests/it/parsers.rs` replays those in `fuzz/inputs`.

use std::collections::{BTreeSet, HashMap, HashSet};

use countersign::composition::{
    Basis, Catalogue, Composition, Disposition, Gate, GateKind, Plan, Regret, plan::Declaration,
};
use countersign::criteria::run::{Iteration, State, export};
use countersign::criteria::{Prd, goalposts};
use countersign::feel::ast::Tests;
use countersign::feel::{Context, Expression, Fault, Notes, Scope, Type, UnaryTests, Value};
use countersign::files::Files;
use countersign::finding::{Finding, Severity};
use countersign::language::{logic, quantity};
use countersign::party::Party;
use countersign::policy::Policy;
use countersign::rules::block::Block;
use countersign::sequence::{Given, Sequential};
use countersign::source::Source;
use countersign::time::Time;
use serde_json::json;

pub type Target = fn(&str);

pub const ALL: [(&str, Target); 5] = [
    ("feel", feel),
    ("clauses", clauses),
    ("gates", gates),
    ("criteria", criteria),
    ("fences", fences),
];

/// A check that searches the text is made on this many of its parts, so that it stays linear.
const SAMPLED: usize = 6;

/// The text as Notepad would save it, unless it has other line ends or a byte-order mark already.
fn on_windows(text: &str) -> Option<String> {
    let is_clean = !text.contains('\r') && !text.starts_with('\u{feff}');
    is_clean.then(|| format!("\u{feff}{}", text.replace('\n', "\r\n")))
}

fn one_file(path: &str, text: &str) -> Files {
    Files::from([(path.to_owned(), text.to_owned())])
}

fn assert_placed(findings: &[Finding], lines: usize) {
    for finding in findings {
        let is_within = |line| (1..=lines.max(1)).contains(&line);
        assert!(finding.line.is_none_or(is_within), "{finding:?}");
    }
}

fn feel(text: &str) {
    let facts = json!({
        "age": 40, "limit": 12.5, "name": "Zoë", "member": true, "nothing": null, "Monthly Salary": 1000,
        "loan": {"due_on": "2028-02-29"}, "kinds": ["glass", "tin"],
        "items": [{"price": 5, "kind": "book"}, {"price": 20, "kind": "toy"}],
    });
    let Ok(Value::Context(facts)) = Value::from_json(&facts) else {
        unreachable!("the facts are an object");
    };
    let item = Type::context([("price", Type::Number), ("kind", Type::String)]);
    let numbers = ["age", "limit", "nothing", "Monthly Salary"];
    let typed = Scope::from_iter(numbers.map(|name| (name, Type::Number)))
        .with("name", Type::String)
        .with("member", Type::Boolean)
        .with("loan", Type::context([("due_on", Type::Date)]))
        .with("kinds", Type::list(Type::String))
        .with("items", Type::list(item));
    expression(text, &Scope::open(), &facts);
    expression(text, &typed, &facts);
    cell(text, &typed, &Type::Number, "age", &facts);
    cell(text, &typed, &Type::String, "name", &facts);
    cell(text, &Scope::open(), &Type::Any, "nothing", &facts);
}

fn expression(text: &str, scope: &Scope, facts: &Context) {
    let parsed = match Expression::parse(text, scope) {
        Ok(parsed) => parsed,
        Err(error) => return assert!(text.get(error.span.clone()).is_some(), "{error:?}"),
    };
    (parsed.ast()).walk(&mut |node| assert!(text.get(node.span.clone()).is_some(), "{node:?}"));
    let result = parsed.evaluate(facts, &mut Notes::default());
    if result.as_ref().is_err_and(|it| it.fault == Fault::Limit) {
        return;
    }

    let mut named = Context::default();
    for name in parsed.paths().iter().map(|path| path[0].as_str()) {
        if let Some(value) = facts.get(name) {
            named.insert(name, value.clone());
        }
    }
    let from_named = parsed.evaluate(&named, &mut Notes::default());
    assert_eq!(from_named, result, "it reads a fact that it does not name");
    if let Some(constant) = parsed.constant() {
        assert_eq!(Ok(constant), result, "it folds to another value");
    }

    let Ok(value) = result else { return };
    assert!(
        value.ty().fits(parsed.ty()),
        "{value} is no {}",
        parsed.ty()
    );
    let printed = value.to_string();
    // A long value may pass the limits on text and nesting.
    if printed.len() < 120 {
        let again = Expression::parse(&printed, &Scope::closed());
        let again = again.map(|it| it.evaluate(&(), &mut Notes::default()));
        assert_eq!(again, Ok(Ok(value)), "printed as {printed}");
    }
}

fn cell(text: &str, scope: &Scope, column: &Type, fact: &str, facts: &Context) {
    let parsed = match UnaryTests::parse(text, scope, column) {
        Ok(parsed) => parsed,
        Err(error) => return assert!(text.get(error.span.clone()).is_some(), "{error:?}"),
    };
    assert!(!parsed.describe().is_empty());
    let value = facts.get(fact).expect("it is one of the facts");
    let matches = |cell: &UnaryTests| cell.matches(value, facts, &mut Notes::default());
    // Within another `not(...)`, a cell's own would become the function.
    if !matches!(parsed.ast(), Tests::NoneOf(_))
        && matches(&parsed) == Ok(true)
        && let Ok(negated) = UnaryTests::parse(&format!("not({text})"), scope, column)
    {
        assert_ne!(matches(&negated), Ok(true), "its negation matches too");
    }
}

fn clauses(text: &str) {
    let split = |text: &str| Source::split(text.into()).ok();
    let source = split(text);
    if let Some(saved) = on_windows(text) {
        let outline = |source: &Source| {
            let clauses = source.clauses().iter();
            Vec::from_iter(clauses.map(|it| (it.id.clone(), it.role, it.words.clone())))
        };
        let saved = split(&saved);
        assert_eq!(saved.as_ref().map(outline), source.as_ref().map(outline));
    }
    let Some(source) = source else { return };

    let (mut depths, mut end) = (HashMap::new(), 0);
    for clause in source.clauses() {
        assert_eq!(clause.span.start, end, "{clause:?} leaves a gap");
        assert!(!source.verbatim(clause).is_empty(), "{clause:?}");
        end = clause.span.end;
        let depth = clause.parent.as_ref().map_or(0, |id| depths[id] + 1);
        assert_eq!(clause.depth, depth, "{clause:?}");
        let twin = depths.insert(&clause.id, depth);
        assert_eq!(twin, None, "{clause:?} repeats an id");
        assert_eq!(source.resolve(Some(&clause.id), None), Ok(vec![clause]));
    }
    assert_eq!(end, text.len());

    for clause in source.clauses().iter().rev().take(SAMPLED) {
        let words = clause.words.as_str();
        if words.contains(|c: char| c.is_ascii_alphabetic()) {
            let covered = source.resolve(Some(&clause.id), Some(words));
            let is_found = covered.as_ref().is_ok_and(|it| it.contains(&clause));
            assert!(is_found, "{clause:?} cannot be quoted: {covered:?}");
            let marked = source.highlight(clause, words);
            assert!(marked.is_some_and(|it| words.get(it).is_some()));
        }
        for cited in [(Some(words), None), (None, Some(words))] {
            assert_ne!(source.resolve(cited.0, cited.1), Ok(Vec::new()));
        }
        let quantities = quantity::read_clause(&source, clause);
        assert!(
            quantities.is_sorted_by_key(|it| it.span.start),
            "{clause:?}"
        );
        let cues = source.cues(clause).iter();
        let spans = quantities.into_iter().flat_map(|it| [it.span, it.phrase]);
        for span in spans.chain(cues.flat_map(|it| [it.range.clone(), it.sentence.clone()])) {
            assert!(words.get(span.clone()).is_some(), "{span:?} of {clause:?}");
        }
    }
    for provision in logic::read(&source) {
        let tests = provision.condition.iter().flat_map(|it| it.leaves());
        for passage in tests.map(|it| &it.words).chain(&provision.consequence) {
            let clause = source.clause(&passage.clause);
            let words = clause.and_then(|it| it.words.get(passage.range.clone()));
            assert!(words.is_some(), "{passage:?}");
        }
    }
}

/// A catalogue whose one protocol has this skill.
fn catalogue(skill: &str) -> Catalogue {
    let files = [
        ("graph.json", r#"{"nodes": ["scout"], "edges": []}"#),
        ("protocols.md", "| Protocol | Slash |\n| Scout | /look |"),
        ("scout/SKILL.md", skill),
    ];
    let files = files.map(|(path, text)| (path.to_owned(), text.to_owned()));
    Catalogue::read(&files.into()).expect("a skill's faults are its protocol's alone")
}

fn gates(text: &str) {
    let read = catalogue(text);
    let protocol = read.protocols[0].clone();
    if let Some(saved) = on_windows(text) {
        assert_eq!(catalogue(&saved).protocols[0], protocol);
    }
    assert_placed(&protocol.findings, text.split(['\n', '\r']).count());
    assert!(!protocol.gates.is_empty() || !protocol.findings.is_empty());
    let ids = HashSet::<String>::from_iter(protocol.gates.iter().map(|it| it.id.to_lowercase()));
    assert_eq!(ids.len(), protocol.gates.len(), "an id is repeated");

    for gate in protocol.gates.iter().take(SAMPLED) {
        // What the signer is shown of a gate must be all that it was read from.
        let alone = catalogue(&format!("ELIDABLE CHECKPOINTS\n{}", gate.text));
        let expected = Gate {
            line: 2,
            safety_net_gates: Vec::new(),
            ..gate.clone()
        };
        assert_eq!(alone.protocols[0].gates, [expected]);
    }

    let declare = |gate: &Gate| Declaration {
        gate: gate.id.clone(),
        value: Basis::SystemState,
        words: None,
        line: 1,
    };
    let plan = Plan {
        chain: protocol.name.clone(),
        access: protocol.gates.iter().map(declare).collect(),
        ..Plan::default()
    };
    let mut faults = Vec::new();
    let plan = Plan::read_file("composition.yaml", &plan.to_yaml(), &mut faults);
    assert_eq!(faults, []);
    let composed = Composition::new(plan, read).expect("the plan names the gates by their ids");
    for ruling in composed.removed() {
        let gate = &ruling.gate;
        let is_asked = |id: &String| composed.ruling(id).is_some_and(|it| it.is_presented());
        assert_eq!(ruling.disposition, Disposition::Elide);
        assert_eq!((gate.kind, gate.regret), (GateKind::Qc, Regret::Bounded));
        assert!(gate.safety_net_gates.iter().all(is_asked), "{ruling:?}");
    }
    assert_eq!(composed.generate().is_none(), composed.has_errors());
}

/// What follows a form feed is the source that the PRD is checked against.
fn criteria(text: &str) {
    let (text, source) = text.split_once('\u{c}').unwrap_or((text, ""));
    let prd = Prd::read("prd.md", text);
    if let Some(saved) = on_windows(text) {
        assert_eq!(Prd::read("prd.md", &saved).criteria, prd.criteria);
    }
    let (lines, mut end) = (prd.text.lines().count(), 0);
    for it in &prd.criteria {
        assert!(end < it.line && it.line <= it.last_line, "{it:?}");
        end = it.last_line;
    }
    assert!(end <= lines);
    let source = Source::split(source.into()).ok();
    let findings = prd.check(source.as_ref()).findings;
    assert_placed(&findings, lines);
    let is_unique = findings.iter().all(|it| it.code != "duplicate_id");
    assert!(prd.compare(&prd).changes.is_empty() || !is_unique);

    let (state, iteration) = report_on(&prd);
    let is_unread = |it: &Finding| {
        it.severity == Severity::Error
            && !matches!(&*it.code, "too_few_criteria" | "no_anti_criterion")
    };
    if prd.criteria.is_empty() || findings.iter().any(is_unread) {
        return;
    }
    let standing = state.standing(&prd, &BTreeSet::new());
    let exported = export(&prd, &state, &standing, iteration.as_slice());
    let (signed, copy) = goalposts::of(&one_file("prd.md", text), &one_file("prd.md", &exported));
    assert_eq!(signed, copy, "its own progress counts as drift");
}

/// Claims that the first criterion passes, with as many measurements as it turns out to need.
fn report_on(prd: &Prd) -> (State, Option<Iteration>) {
    let given = Given {
        state: json!(null),
        finished: BTreeSet::new(),
        caller: Party::service(),
        at: Time::EPOCH,
    };
    let report = |actual| {
        let first = prd.criteria.first()?;
        let result = json!({"id": first.id, "passed": true, "evidence": "ran it: 3 lines", "actual": actual});
        let inputs = json!({"phase": "VERIFY", "results": [result]});
        let step = prd.advance(&inputs, &given).ok()?;
        assert!(!first.needs_person(), "an agent passed {first:?}");
        Some(step)
    };
    let actuals = [json!("90 seconds"), json!(5), json!([5, 5])];
    let Some(step) = actuals.into_iter().find_map(report) else {
        return (State::default(), None);
    };
    let iteration = Iteration {
        run: "1".to_owned(),
        revision: 1,
        caller: given.caller,
        at: given.at,
        outputs: serde_json::from_value(step.outputs).expect("they are a standing"),
        trace: serde_json::from_value(step.trace).expect("it is a trace"),
    };
    let state = State::read(&step.state).expect("it was just written");
    (state, Some(iteration))
}

fn fences(text: &str) {
    let star = |text: &str| Block::of_file("rules.star", text).expect("the file is the block");
    let fenced = |text: &str| Block::of_file("rules.md", text).ok();
    let block = fenced(text);
    if let Some(saved) = on_windows(text) {
        assert_eq!(fenced(&saved), block);
        assert_eq!(star(&saved), star(text));
    }

    let whole = star(text);
    let normal = whole.normalised();
    let inked = |text: &str| String::from_iter(text.split_ascii_whitespace());
    assert_eq!(inked(&normal), inked(&whole.text), "code was lost");
    let again = Block {
        text: normal.clone(),
        ..whole.clone()
    };
    assert_eq!(again.normalised(), normal);

    let Some(block) = block else { return };
    // The code that runs must be what a reader of the file sees on those lines.
    let lines = Vec::from_iter(whole.text.split('\n'));
    for (at, code) in block.text.split_terminator('\n').enumerate() {
        let written = lines.get(block.first_line - 1 + at);
        let is_there = written.is_some_and(|it| inked(it).ends_with(&inked(code)));
        assert!(is_there, "{code:?} is not on the line {written:?}");
    }
    for (_, line) in block.other_fences(&one_file("rules.md", text)) {
        assert!((block.first_line..=lines.len()).contains(&line));
    }
}

//! Helpers that run data cases; the cases are in the modules below.

mod cells;
mod expressions;
mod limits;
mod properties;
mod refusals;

use super::*;

const FACTS: &str = r#"{
    "age": 40, "limit": 10, "name": "Ada", "member": true, "nothing": null, "text nine": "9",
    "Monthly Salary": 1000, "big": 9007199254740993, "price": 12.50,
    "loan": {"due_on": "2028-01-31", "returned_on": "2028-03-02", "bad_on": "2027-02-29", "local": "01/04/2027",
             "principal": 600000, "rate": 0.0375, "termMonths": 360},
    "items": [{"price": 5, "kind": "book", "sold": true}, {"price": 20, "kind": "toy", "sold": false}],
    "scores": [3, 1, 2], "kinds": ["glass", "tin"], "none": [], "second": 2,
    "terms and conditions": true, "self-employed": false, "applicant's âge": 30, "self": 5, "in stock": 3,
    "person": {"lives in UK": true, "date of birth": "2000-02-29"}, "date": "2027-04-01", "amount (GBP)": 7
}"#;

fn read(json: &str) -> Result<Value, EvalError> {
    Value::from_json(&serde_json::from_str(json).unwrap())
}

fn facts() -> Context {
    match read(FACTS).unwrap() {
        Value::Context(facts) => (*facts).clone(),
        other => panic!("{other} is not a context"),
    }
}

fn typed_scope() -> Scope {
    let item = Type::context([
        ("price", Type::Number),
        ("kind", Type::String),
        ("sold", Type::Boolean),
    ]);
    let numbers = [
        "age",
        "limit",
        "nothing",
        "Monthly Salary",
        "applicant's âge",
        "self",
        "in stock",
        "amount (GBP)",
    ];
    Scope::from_iter(numbers.map(|name| (name, Type::Number)))
        .with("name", Type::String)
        .with("member", Type::Boolean)
        .with("terms and conditions", Type::Boolean)
        .with("self-employed", Type::Boolean)
        .with("date", Type::Date)
        .with(
            "loan",
            Type::context([("due_on", Type::Date), ("returned_on", Type::Date)]),
        )
        .with(
            "person",
            Type::context([
                ("lives in UK", Type::Boolean),
                ("date of birth", Type::Date),
            ]),
        )
        .with("items", Type::list(item))
        .with("kinds", Type::list(Type::String))
}

/// The result as FEEL, followed by any notes; or the fault and its message.
fn outcome(text: &str, scope: &Scope) -> String {
    let expression = match Expression::parse(text, scope) {
        Ok(expression) => expression,
        Err(error) => return format!("refused: {error}"),
    };
    let mut notes = Notes::default();
    match expression.evaluate(&facts(), &mut notes) {
        Ok(value) => {
            assert!(
                value.ty().fits(expression.ty()),
                "{text} gave {value}, not {}",
                expression.ty()
            );
            notes
                .iter()
                .fold(value.to_string(), |shown, note| format!("{shown} | {note}"))
        }
        Err(error) => format!("{:?}: {error}", error.fault),
    }
}

/// Runs every line of `cases`, each `input ⇒ expected`, and reports all that differ.
#[track_caller]
fn check(cases: &str, run: impl Fn(&str) -> String) {
    let mut failures = Vec::new();
    for line in cases.lines().filter(|line| !line.trim().is_empty()) {
        let (input, expected) = line.split_once('⇒').unwrap();
        let (input, expected) = (input.trim(), expected.trim());
        let actual = run(input);
        if actual != expected {
            failures.push(format!(
                "{input}\n  expected {expected}\n  actual   {actual}"
            ));
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

/// Splits `number: < 5` into a column's type and a cell.
fn column_and_cell(input: &str) -> (Type, &str) {
    let (column, cell) = input.split_once(':').unwrap();
    let column = match column {
        "number" => Type::Number,
        "string" => Type::String,
        "boolean" => Type::Boolean,
        "date" => Type::Date,
        _ => Type::Any,
    };
    (column, cell.trim())
}

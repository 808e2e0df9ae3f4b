//! What cells match, and how they read in plain words.

use super::*;
use crate::feel::ast::Test;

fn parse(input: &str) -> UnaryTests {
    let (column, cell) = column_and_cell(input);
    UnaryTests::parse(cell, &typed_scope(), &column)
        .unwrap_or_else(|error| panic!("{input}: {error}"))
}

/// The probes of the cell's column that it matches.
fn matching(input: &str) -> String {
    let probes = match column_and_cell(input).0 {
        Type::Number => "[null, -5, 1, 3, 5, 20]",
        Type::String => r#"[null, "a", "A", "tin", "x, y", "-"]"#,
        Type::Boolean => "[null, true, false]",
        _ => r#"[null, @"2027-03-31", @"2027-04-01"]"#,
    };
    let Some(Value::List(probes)) = Expression::parse(probes, &Scope::closed())
        .unwrap()
        .constant()
    else {
        panic!("the probes are not a constant list");
    };
    let cell = parse(input);
    let matched = probes.iter().filter(|probe| {
        cell.matches(probe, &facts(), &mut Notes::default())
            .unwrap()
    });
    matched.map(Value::to_text).collect::<Vec<_>>().join(" ")
}

#[test]
fn cells_match_with_three_valued_logic() {
    let cases = r#"number: - ⇒ null -5 1 3 5 20
        number: null ⇒ null
        number: not(null) ⇒ -5 1 3 5 20
        number: != null ⇒ -5 1 3 5 20
        number: -5 ⇒ -5
        number: = 5.0 ⇒ 5
        number: != 5 ⇒ null -5 1 3 20
        number: < 5 ⇒ -5 1 3
        number: not(< 5) ⇒ 5 20
        number: <-1, >=20, null ⇒ null -5 20
        number: 1,3,5 ⇒ 1 3 5
        number: 1, 5 ⇒ 1 5
        number: [1, 3, 20] ⇒ 1 3 20
        number: [1..5] ⇒ 1 3 5
        number: (1..5] ⇒ 3 5
        number: [1..5) ⇒ 1 3
        number: ]1..5[ ⇒ 3
        number: ]1..5[, [-5..-5] ⇒ -5 3
        number: not(]1..5[, 20) ⇒ -5 1 5
        number: > limit ⇒ 20
        number: (limit - 7) ⇒ 3
        number: [(limit - 7)..limit[ ⇒ 3 5
        number: not(> nothing) ⇒
        number: ? > 1 and ? < limit ⇒ 3 5
        number: not(? > 1) and odd(?) ⇒ -5 1
        number: limit in [?..20] ⇒ -5 1 3 5
        string: "a", "x, y" ⇒ a x, y
        string: "-" ⇒ -
        string: not("a") ⇒ null A tin x, y -
        string: kinds ⇒ tin
        string: not(kinds, null) ⇒ a A x, y -
        string: starts with(?, "t") ⇒ tin
        boolean: TRUE ⇒ true
        boolean: not(true) ⇒ null false
        boolean: member ⇒ true
        date: < date("2027-04-01") ⇒ 2027-03-31
        date: >= date ⇒ 2027-04-01
        date: [date("2027-04-01")..date("2028-03-01")) ⇒ 2027-04-01"#;
    check(cases, matching);
}

#[test]
fn a_value_of_another_type_is_an_error_even_under_not() {
    let error = parse("number: not(5)")
        .matches(&"5".into(), &(), &mut Notes::default())
        .unwrap_err();
    assert_eq!(error.fault, Fault::WrongType);
}

#[test]
fn constant_end_points_are_folded() {
    for input in [
        "number: [-5..2 * 3]",
        r#"date: < date("2027-04-01") + duration("P1M")"#,
        r#"string: ["a", "b"]"#,
    ] {
        assert!(
            parse(input).ast().list().iter().all(Test::is_constant),
            "{input}"
        );
    }
    let computed = parse("number: [1..limit], ? > age");
    assert!(!computed.ast().list().iter().any(Test::is_constant));
    assert_eq!(computed.paths(), [["age"], ["limit"]]);
}

#[test]
fn cells_read_as_plain_words() {
    let cases = r#"number: - ⇒ any
        number: (500..1000] ⇒ over 500 up to and including 1,000
        number: [-1234567.891..-100) ⇒ from -1,234,567.891 up to but not including -100
        number: >= 5 ⇒ at least 5
        number: < 1, 3, > limit ⇒ under 1, 3 or over limit
        number: not(<= 5) ⇒ not at most 5
        number: not(< 1, > 5) ⇒ neither under 1 nor over 5
        number: null ⇒ no value
        number: not(null) ⇒ has a value
        number: odd(?) ⇒ odd(?)
        boolean: true ⇒ yes
        boolean: false ⇒ no
        date: < date("2027-04-01") ⇒ before 1 April 2027
        date: >= date("2027-04-01") ⇒ on or after 1 April 2027
        string: not("glass", "tin") ⇒ anything but “glass” or “tin”
        string: != "tin" ⇒ anything but “tin”
        string: kinds ⇒ one of kinds
        any: > duration("P1D") ⇒ over 1 day
        any: <= duration("P24M") ⇒ at most 2 years"#;
    check(cases, |input| parse(input).describe());
}

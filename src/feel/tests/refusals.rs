//! What is refused on submission: the text underlined, the message and the remedy.

use super::*;

fn shown<T>(text: &str, result: Result<T, SyntaxError>) -> String {
    let Err(SyntaxError {
        message,
        remedy,
        span,
    }) = result
    else {
        return "accepted".to_owned();
    };
    let remedy = remedy
        .map(|remedy| format!(" | {remedy}"))
        .unwrap_or_default();
    format!("‹{}› {message}{remedy}", &text[span])
}

fn refused_cell(input: &str) -> String {
    let (column, cell) = column_and_cell(input);
    shown(
        cell,
        UnaryTests::parse(cell, &Scope::closed().with("limit", Type::Number), &column),
    )
}

#[test]
fn cells_that_would_mean_something_else() {
    let cases = r#"number: 1,000 ⇒ ‹1,000› `1,000` would be read as two numbers, not one | Write one number without commas, using `.` for decimals. For two values, add a space: `1, 000`.
        date: < 2027-4-01 ⇒ ‹2027-4-01› `2027-4-01` would be read as arithmetic, not as a date | Write `date("2027-04-01")`.
        date: 01/04/2027 ⇒ ‹01/04/2027› `01/04/2027` would be read as arithmetic, not as a date | Write `date("YYYY-MM-DD")`.
        number: 5-10 ⇒ ‹5-10› `5-10` would be read as a subtraction, not as a range | Write `[5..10]` for the range, or `5, 10` for the two values.
        number: [1, 5] ⇒ ‹[1, 5]› `[1, 5]` would be read as just those two values, not as a range | Write `[1..5]` for the range, or `1, 5` for the two values.
        number: 10% ⇒ ‹%› `%` is not part of a number | Write 10% as `0.1`, or as `10` if the fact is in per cent. For a remainder, use `modulo(a, b)`.
        number: > $5 ⇒ ‹$› a currency sign is not part of a number | Write the amount alone.
        number: => 5 ⇒ ‹=>› `=>` is not a symbol that FEEL knows | Write `>=`.
        number: ≥ 5 ⇒ ‹≥› `≥` is not a symbol that FEEL knows | Write `>=`.
        number: – ⇒ ‹–› `–` is not a symbol that FEEL knows | Write `-`.
        number: [0...5] ⇒ ‹...› `...` is not a symbol that FEEL knows | Write `..`.
        number: 18+ ⇒ ‹› the text ends where a value should follow | For that number or more, write `>= 18`.
        number: > 5 days ⇒ ‹days› expected nothing more, but found `days` | Write a number without units or spaces.
        number: > 5 and < 9 ⇒ ‹and› expected nothing more, but found `and` | For both limits at once, write a range such as `(5..10]`, or `? > 5 and ? <= 10`.
        string: “gold” ⇒ ‹“› curly quotes do not mark text; a word processor may have put them in | Use straight double quotes, as in `"gold"`.
        string: "gold” ⇒ ‹"gold”› this text ends with a curly quote, which does not close it | End it with a straight `"`."#;
    check(cases, refused_cell);
}

#[test]
fn a_comma_between_digits_must_plainly_be_a_list() {
    let is_ambiguous = |cell: &str| {
        refused_cell(&format!("number: {cell}")).contains("would be read as two numbers")
    };
    for cell in [
        "> 1,500",
        "1,5",
        "<= 12,50",
        "1,500.75",
        "1,250,000",
        "1,00,000",
        "1.000,50",
        "not(2,500)",
        "[1,000..2,000]",
        "[1,500..2,500]",
        "[5..1,500]",
        "? > max(limit, 1,500)",
    ] {
        assert!(is_ambiguous(cell), "{cell}");
    }
    for cell in [
        "1, 500",
        "1,2,3",
        "10,20,30",
        "2026,2027",
        "1.5,2.5",
        "<1,>5",
        "[1..2],3",
    ] {
        assert_eq!(
            refused_cell(&format!("number: {cell}")),
            "accepted",
            "{cell}"
        );
    }
}

#[test]
fn cells_that_are_empty_or_of_the_wrong_type() {
    let cases = r#"number: ⇒ ‹› the cell is empty | Write `-` to match anything.
        number: [5..1] ⇒ ‹[5..1]› the range `[5..1]` runs backwards, so nothing is in it | Put the lower end first.
        number: 9, [5..5) ⇒ ‹[5..5)› the range `[5..5)` is empty | A square bracket facing inward includes its end, as in `[1..5]`.
        number: "5" ⇒ ‹"5"› `"5"` is text, but it is compared with a number | Write `5` without quotes.
        number: [1, 2, "a"] ⇒ ‹[1, 2, "a"]› `[1, 2, "a"]` is text, but it is compared with a number
        number: limit > 5 ⇒ ‹limit > 5› `limit > 5` is true or false, but it is compared with a number
        number: ? + 1 ⇒ ‹? + 1› `? + 1` is a number, but true or false is needed here | Write `true` or `false`, without quotes, or a comparison.
        number: < null ⇒ ‹null› nothing is more or less than null | Compare it with `=` or `!=`.
        number: > limt ⇒ ‹limt› `limt` is not a known name | Did you mean `limit`?
        number: not(1), 2 ⇒ ‹, 2› `not(...)` must enclose the whole cell | Put every excluded value inside it, as in `not("a", "b")`.
        string: 5 ⇒ ‹5› `5` is a number, but it is compared with text | If it is meant as text, write `"5"`.
        string: self-employed ⇒ ‹self› `self` is not a known name | If it is meant as text, write it in quotes: `"self-employed"`.
        boolean: yes ⇒ ‹yes› `yes` is not a known name | Write `true` or `false`.
        boolean: > true ⇒ ‹true› nothing is more or less than true or false | Compare it with `=` or `!=`.
        date: < "2027-04-01" ⇒ ‹"2027-04-01"› `"2027-04-01"` is text, but it is compared with a date | Write `date("2027-04-01")`.
        date: date("2027-02-29") ⇒ ‹date("2027-02-29")› the text "2027-02-29" is not a real date written as YYYY-MM-DD"#;
    check(cases, refused_cell);
}

#[test]
fn expressions_that_are_unsupported_or_ill_typed() {
    let cases = r#"today() ⇒ ‹today› `today()` reads the clock, so the same facts could give different answers | Supply the date as a fact.
        date and time("x") ⇒ ‹date and time› times of day are not supported | Use a date, or supply the time as a number such as minutes after midnight.
        function(x) x ⇒ ‹function› defining functions is not supported | Write the calculation in place.
        celing(age) ⇒ ‹celing› `celing` is not a supported function | Did you mean `ceiling`?
        abs(n: 1) ⇒ ‹n› named arguments are not supported | Give the arguments in order, without their names.
        substring(name) ⇒ ‹substring(name)› `substring` does not take 1 argument | Write `substring(text, number, optional number)`.
        sum(kinds) ⇒ ‹kinds› `kinds` is a list in which each item is text, but a list in which each item is a number is needed here
        matches(name, "(") ⇒ ‹"("› `(` is not a usable pattern: unclosed group
        duration("P1M2D") ⇒ ‹duration("P1M2D")› the text "P1M2D" is not a duration in either days, like P30D, or years and months, like P1Y6M
        monthly salary * 12 ⇒ ‹monthly salary› `monthly salary` is not a known name | Did you mean `Monthly Salary`?
        loan.due ⇒ ‹due› `loan` is a record with no field `due` | The fields available here are `due_on`, `returned_on`.
        items[prise > 1] ⇒ ‹prise› `prise` is not a known name | Did you mean `price`?
        name + age ⇒ ‹name + age› `+` does not work on text and a number | To join a value to text, convert it first with `string(...)`.
        date + 30 ⇒ ‹date + 30› `+` does not work on a date and a number | A length of time is written `duration("P30D")`, and `(a - b).days` gives one as a plain number.
        1 < age < 5 ⇒ ‹<› comparisons cannot be chained | Join two comparisons with `and`, or use a range such as `[1..5]`.
        member AND member ⇒ ‹AND› expected nothing more, but found `AND` | Write `and` in lower case.
        not member ⇒ ‹not› expected a value, but found `not` | Put what is negated in brackets, as in `not(x)` or `not(x in (1, 2))`.
        age // 2 ⇒ ‹//› `//` is not a symbol that FEEL knows | Write `/* a comment */`.
        if member then 1 ⇒ ‹› the text ends where `else` should follow
        {a: 1, a: 2} ⇒ ‹a› `a` is given twice
        ? > 1 ⇒ ‹?› `?` stands for a column's value, so it only works in an input cell
        1e40 ⇒ ‹1e40› 1e40 cannot be held exactly: numbers have up to 28 digits and 28 decimal places"#;
    check(cases, |text| {
        shown(text, Expression::parse(text, &typed_scope()))
    });
}

//! What expressions evaluate to.

use super::*;

#[track_caller]
fn check_open(cases: &str) {
    check(cases, |text| outcome(text, &Scope::open()));
}

#[test]
fn arithmetic_is_decimal_with_the_standard_precedence() {
    check_open(
        "0.1 + 0.2 ⇒ 0.3
        big + 0 ⇒ 9007199254740993
        price ⇒ 12.50
        price * 2 ⇒ 25.00
        price / 5 ⇒ 2.5
        -.872 ⇒ -0.872
        -0.0 ⇒ 0.0
        0 * -1 ⇒ 0
        1.5e3 ⇒ 1500
        -10--5 ⇒ -5
        10 + 20 / -5 - 3 ⇒ 3
        5+2**5+3 ⇒ 40
        1.2*10**3 ⇒ 1200.0
        10**-5 ⇒ 0.00001
        -2 ** 2 ⇒ 4
        2 ** 3 ** 2 ⇒ 64
        1 /* one */ + 1 ⇒ 2
        12 * Monthly Salary ⇒ 12000
        decimal((loan.principal*loan.rate/12)/(1-(1+loan.rate/12)**-loan.termMonths), 8) ⇒ 2778.69354943",
    );
}

#[test]
fn results_round_once_to_28_digits_or_fail() {
    check_open(
        "2 / 3 ⇒ 0.6666666666666666666666666667
        10 / 3 ⇒ 3.333333333333333333333333333
        2 ** 0.5 ⇒ 1.414213562373095048801688724
        sqrt(2) ⇒ 1.414213562373095048801688724
        4 ** 1.5 ⇒ 8
        0.25 ** -0.5 ⇒ 2
        0.5 ** -90 ⇒ 1237940039285380274899124224
        (-1) ** 1000000000000000000000000001 ⇒ -1
        1e27 + 0.5 ⇒ 1000000000000000000000000000 | `1e27 + 0.5` was rounded to fit 28 digits
        1e27 + 1.5 ⇒ 1000000000000000000000000002 | `1e27 + 1.5` was rounded to fit 28 digits
        1e27 + 0.51 ⇒ 1000000000000000000000000001 | `1e27 + 0.51` was rounded to fit 28 digits
        1e27 + 1.0 ⇒ 1000000000000000000000000001
        1e20 * 1e20 ⇒ Inexact: in `1e20 * 1e20`, the result is too large to hold in 28 digits
        1e-20 * 1e-20 ⇒ Inexact: in `1e-20 * 1e-20`, the result is too close to zero to hold in 28 digits
        1e-28 / 3 ⇒ Inexact: in `1e-28 / 3`, the result is too close to zero to hold in 28 digits
        9 ** 1e28 ⇒ Inexact: in `9 ** 1e28`, the result is too large to hold in 28 digits
        9 ** 999.5 ⇒ Inexact: in `9 ** 999.5`, the result is too large to hold in 28 digits
        (-8) ** 0.5 ⇒ InvalidArgument: in `(-8) ** 0.5`, -8 cannot be raised to the fractional power 0.5",
    );
}

#[test]
fn null_is_three_valued_and_noted() {
    check_open(
        r#"(10+20)/0 ⇒ null | `(10+20)/0` divides by zero, which gives null
        0 ** -1 ⇒ null | `0 ** -1` divides by zero, which gives null
        modulo(1, 0) ⇒ null | `modulo(1, 0)` divides by zero, which gives null
        10 * null ⇒ null | `10 * null` works on null, which gives null
        null - 10 ⇒ null | `null - 10` works on null, which gives null
        -nothing ⇒ null | `-nothing` works on null, which gives null
        sum([1, null]) ⇒ null | `sum([1, null])` works on null, which gives null
        max(1, nothing) ⇒ null | `max(1, nothing)` works on null, which gives null
        max(none) ⇒ null | `max(none)` finds no item, which gives null
        median(none) ⇒ null | `median(none)` finds no item, which gives null
        scores[4] ⇒ null | `scores[4]` finds no item, which gives null
        if nothing > 1 then 1 else 2 ⇒ 2 | `nothing > 1` is null, which counts as not true
        [true and null, false and null, null and false, null and null] ⇒ [null, false, false, null]
        [true or null, false or null, null or true, not(null)] ⇒ [true, null, true, null]
        [nothing = null, age = null, nothing != 5, nothing < 5, nothing.field] ⇒ [true, false, true, null, null]
        [all(true, null), all(false, null), any([null, true]), all([]), any([])] ⇒ [null, false, true, true, false]
        some x in [1, null] satisfies x > 1 ⇒ null
        every x in [null, 1] satisfies x > 1 ⇒ false
        false and absent ⇒ false"#,
    );
}

#[test]
fn bad_facts_are_errors_that_name_them() {
    check_open(
        r#"absent + 1 ⇒ MissingFact: `absent`: no value was given
        absent = null ⇒ MissingFact: `absent`: no value was given
        loan.absent ⇒ MissingFact: `loan.absent`: no value was given
        items[1].absent ⇒ MissingFact: `items[1].absent`: no value was given
        items[absent > 1] ⇒ MissingFact: `absent`: no value was given
        age + text nine ⇒ WrongType: `text nine`: `age + text nine` cannot be worked out from the number 40 and the text "9"
        text nine - age ⇒ WrongType: `text nine`: `text nine - age` cannot be worked out from the text "9" and the number 40
        nothing * name ⇒ WrongType: `name`: `nothing * name` cannot be worked out from null and the text "Ada"
        text nine = 9 ⇒ WrongType: `text nine`: the text "9" cannot be compared with the number 9
        age in ("a", "b") ⇒ WrongType: `age`: the number 40 cannot be compared with the text "a"
        list contains(scores, text nine) ⇒ WrongType: `text nine`: the number 3 cannot be compared with the text "9"
        age and true ⇒ WrongType: `age`: expected true or false, but found the number 40
        if name then 1 else 2 ⇒ WrongType: `name`: expected true or false, but found the text "Ada"
        sum(kinds) ⇒ WrongType: `kinds`: expected a number, but found the text "glass"
        count(name) ⇒ WrongType: `name`: expected a list, but found the text "Ada"
        scores[price] ⇒ WrongType: `price`: expected a whole number, but found the number 12.50
        age.years ⇒ WrongType: `age`: expected something with a field `years`, but found the number 40
        date(age) ⇒ WrongType: `age`: expected a date, but found the number 40
        loan.bad_on - loan.due_on ⇒ ImpossibleDate: `loan.bad_on`: the text "2027-02-29" is not a real date written as YYYY-MM-DD
        loan.due_on < loan.local ⇒ ImpossibleDate: `loan.local`: the text "01/04/2027" is not a real date written as YYYY-MM-DD
        loan.bad_on = date("2027-01-01") ⇒ ImpossibleDate: `loan.bad_on`: the text "2027-02-29" is not a real date written as YYYY-MM-DD
        date(loan.local) ⇒ ImpossibleDate: `loan.local`: the text "01/04/2027" is not a real date written as YYYY-MM-DD
        number(name) ⇒ InvalidArgument: `name`: the text "Ada" is not a number that can be held exactly"#,
    );
}

#[test]
fn dates_and_durations() {
    check_open(
        r#"loan.returned_on - loan.due_on ⇒ duration("P31D")
        date(loan.due_on) - date(loan.returned_on) ⇒ duration("-P31D")
        (loan.returned_on - loan.due_on).days ⇒ 31
        loan.returned_on - loan.due_on > duration("P30D") ⇒ true
        loan.due_on < date("2028-02-01") ⇒ true
        loan.due_on + duration("P1M") ⇒ date("2028-02-29")
        date(2027,04,01) - duration("P1W") ⇒ date("2027-03-25")
        @"2027-04-01" + @"PT36H" ⇒ date("2027-04-02")
        [date.year, date.month, date.day, date.weekday] ⇒ [2027, 4, 1, 4]
        [day of week(date), month of year(date), day of year(date), week of year(date)] ⇒ ["Thursday", "April", 91, 13]
        last day of month(date) ⇒ date("2027-04-30")
        years and months duration(person.date of birth, "2018-02-28") ⇒ duration("P17Y11M")
        years and months duration(person.date of birth, "2018-03-01").years ⇒ 18
        years and months duration("2027-03-15", "2027-01-16") ⇒ duration("-P1M")
        duration("P1DT12H") * 3 - duration("PT1S") ⇒ duration("P4DT11H59M59S")
        duration("P1Y") / duration("P3M") ⇒ 4
        abs(-duration("P2D")) ⇒ duration("P2D")
        max(loan.returned_on, date("2027-01-01")) ⇒ date("2028-03-02")
        duration("P1M") / 2 ⇒ Inexact: in `duration("P1M") / 2`, the resulting duration is too long, or is not a whole number of seconds or months
        date("9999-12-31") + @"P1D" ⇒ ImpossibleDate: in `date("9999-12-31") + @"P1D"`, the result falls outside the years 0 to 9999"#,
    );
}

#[test]
fn lists_contexts_and_control() {
    check_open(
        r#"items.price ⇒ [5, 20]
        items[price > limit].kind ⇒ ["toy"]
        items[sold].kind ⇒ ["book"]
        items[item.kind = "toy"][1].price ⇒ 20
        [scores[1], scores[-1], scores[second], scores[item > 1], none[item > 1]] ⇒ [3, 2, 1, [3, 2], []]
        [[true], [false]][count(item[item]) > 0] ⇒ [[true]]
        for x in 3..1, y in [10, 20] return x + y ⇒ [13, 23, 12, 22, 11, 21]
        some line in items satisfies line.price > 10 ⇒ true
        every line in none satisfies false ⇒ true
        {net: 10, gross pay: net * 2}.gross pay ⇒ 20
        {a: 1, "b c": [2]} = {"b c": [2.0], a: 1} ⇒ true
        if age < 18 then "child" else if age < 65 then "adult" else "senior" ⇒ "adult"
        [age in [18..40), age in ]18..40], age in (1, 40), age in scores, age in > 5] ⇒ [false, true, true, false, true]
        age in [18..41[ and "tin" in kinds ⇒ true
        age between 18 and 40 and member ⇒ true
        true or false and false ⇒ true
        TRUE and not(False) ⇒ true"#,
    );
}

#[test]
fn functions() {
    check_open(
        r#"[floor(-1.5), ceiling(-1.5), floor(1.56, 1), abs(-2), modulo(-7, 3), modulo(10.1, -4.5)] ⇒ [-2, -1, 1.5, 2, 2, -3.4]
        [decimal(2.5, 0), decimal(3.5, 0), decimal(-2.5, 0), decimal(1, 2), decimal(1250, -2)] ⇒ [2, 4, -2, 1.00, 1200]
        [round up(-5.1, 0), round down(-5.9), round half up(2.675, 2), round half down(2.675, 2)] ⇒ [-6, -5, 2.68, 2.67]
        [sum(scores), sum(none), product(2, 3), mean(scores), median(8, 2, 5, 3), median(scores)] ⇒ [6, 0, 6, 2, 4, 2]
        [min(scores), max(1, 7, 2), min(kinds), count(scores), odd(-3), even(3)] ⇒ [1, 7, "glass", 3, true, false]
        [number("1.50"), number("1.000,5", ".", ","), string(1.50), string(@"P1D")] ⇒ [1.50, 1000.5, "1.50", "P1D"]
        "Hello " + name + "\n\"\u00e9\uD83D\uDC0E" ⇒ "Hello Ada\n\"é🐎"
        [string length("横綱"), substring("foobar", 3, 3), substring("foobar", -2), substring("a", 5)] ⇒ [2, "oba", "ar", ""]
        [substring before("a-b", "-"), substring after("a-b", "-"), substring after("a", "x")] ⇒ ["a", "b", ""]
        [upper case("é"), lower case("É"), trim(" a "), contains(name, "d")] ⇒ ["É", "é", "a", true]
        [starts with(name, "d"), ends with(name, "a"), matches("AB1", "^ab\d$", "i")] ⇒ [false, true, true]
        [replace("abcd", "(ab)|(a)", "[1=$1][2=$2]"), replace("5", "(\d)", "\$$10")] ⇒ ["[1=ab][2=]cd", "$50"]
        [split("a;b;", ";"), string join(["a", null, "b"], ", ")] ⇒ [["a", "b", ""], "a, b"]
        [list contains(scores, 2), list contains([1, "a"], "b"), index of([1, 2, 1], 1)] ⇒ [true, false, [1, 3]]
        [append([1], 2, [3]), concatenate([1], [2]), union([1, 2], [2, 3])] ⇒ [[1, 2, [3]], [1, 2], [1, 2, 3]]
        [distinct values([1, 1.0, 2]), flatten([[1, [2]], 3]), reverse(scores), sublist(scores, 2, 1)] ⇒ [[1, 2], [1, 2, 3], [2, 1, 3], [1]]
        substring(name, 0) ⇒ InvalidArgument: positions count from 1, or back from -1, so there is no position 0
        replace(name, "A", "$5") ⇒ InvalidArgument: in a replacement, `$` must name a group of the pattern; write `\$` for a dollar sign"#,
    );
}

#[test]
fn the_longest_known_name_wins() {
    let cases = "terms and conditions and member ⇒ true
        self-employed ⇒ false
        self-limit ⇒ -5
        applicant’s âge + in stock ⇒ 33
        Monthly\u{a0} Salary ⇒ 1000
        \u{feff}amount (GBP) * 2 ⇒ 14
        person.lives in UK and person.date of birth.year = 2000 ⇒ true
        date < date(\"2028-01-01\") ⇒ true
        loan.due_on ⇒ date(\"2028-01-31\")
        sum(items[price > limit].price) ⇒ 20
        for age in [1] return age ⇒ [1]";
    check(cases, |text| outcome(text, &typed_scope()));
}

#[test]
fn paths_types_and_constants_are_known_statically() {
    let cases = r#"loan.due_on.year + age + age ⇒ age loan.due_on; a number; None
        for x in items return x.price * limit ⇒ items limit; a list; None
        loan.returned_on - loan.due_on ⇒ loan.due_on loan.returned_on; a duration in days; None
        name in ("a", string(limit)) ⇒ limit name; true or false; None
        sum([1, 2]) * 2 ⇒ ; a number; Some(Number(6))
        1 / 0 ⇒ ; a number; None"#;
    check(cases, |text| {
        let expression = Expression::parse(text, &typed_scope()).unwrap();
        let paths: Vec<_> = expression
            .paths()
            .iter()
            .map(|path| path.join("."))
            .collect();
        format!(
            "{}; {}; {:?}",
            paths.join(" "),
            expression.ty(),
            expression.constant()
        )
    });
}

#[test]
fn json_is_read_and_written_exactly() {
    let cases = r#"[12.50, 1e3, 1.5E-3, -0, -0.0, 0e99, 9007199254740993] ⇒ [12.50,1000,0.0015,0,0.0,0,9007199254740993]
        1.0000000000000000000000000000000000000000000000000 ⇒ 1.0000000000000000000000000000
        100000000000000000000000000000000000000000000000000e-50 ⇒ 1.0000000000000000000000000000
        {"b": "2027-04-01", "a": [null, true]} ⇒ {"b":"2027-04-01","a":[null,true]}
        {"a": [1, {"b": 1e400}]} ⇒ Inexact at Some("a[2].b")
        1e-29 ⇒ Inexact at None
        0.12345678901234567890123456789 ⇒ Inexact at None"#;
    check(cases, |json| match read(json) {
        Ok(value) => value.to_json().to_string(),
        Err(error) => format!("{:?} at {:?}", error.fault, error.fact),
    });
}

#[test]
fn only_plain_numbers_and_dates_are_read() {
    for text in [
        "", "-", ".", "1.", "+1", "1_000", "1,000", " 1", "1e", "e1", "--1", "1.2.3", "NaN", "٣",
    ] {
        assert_eq!(parse_number(text), None, "{text}");
    }
    for text in [
        "2027-02-29",
        "2027-4-1",
        "20270401",
        "2027-04-01T00:00:00",
        "+027-04-01",
        "2027-04-0١",
    ] {
        assert_eq!(parse_date(text), None, "{text}");
    }
    assert_eq!(
        Value::DaysDuration(-36 * 3600).as_days(),
        parse_number("-1.5")
    );
    assert_eq!(Value::MonthsDuration(1).as_days(), None);
}

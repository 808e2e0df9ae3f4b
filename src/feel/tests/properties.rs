//! Seeded property tests.

use num_bigint::BigInt;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use rust_decimal::Decimal;

use super::*;

const TOKENS: &str = r#"( ) [ ] { } , , . .. : ? - + * ** / < <= = != " \ "a" "2027-04-01" "\u12" @ @"P1D" 0 1 5 .5 000 1e28 e
    null true if then else for some in return satisfies between and or not( date( sum( age loan due_on items item name é ’ “ % /* */"#;

const ATOMS: &str = r#"0 1 -1 2.5 -28 1e28 1e-28 9223372036854775807 -9223372036854775807 null true "" "a" "é" "$1" "P1Y" [] [1] [null,"a"] {a:1}
    @"0000-01-01" @"9999-12-31" @"P1D" @"-P768614336404564650Y" @"PT9223372036854775807S" age name nothing loan loan.due_on items scores"#;

fn token_soup() -> impl Strategy<Value = String> {
    let token = (
        select(TOKENS.split_whitespace().collect::<Vec<_>>()),
        select(&["", " "][..]),
    );
    prop::collection::vec(token, 0..9)
        .prop_map(|tokens| tokens.into_iter().flat_map(<[&str; 2]>::from).collect())
}

/// Well-formed expressions over extreme values, some hidden from the type checker.
fn well_formed() -> impl Strategy<Value = String> {
    let atom = select(
        ATOMS
            .split_whitespace()
            .map(str::to_owned)
            .collect::<Vec<_>>(),
    );
    atom.prop_recursive(2, 8, 3, |inner| {
        let operator = select(&["+", "-", "*", "/", "**", "<", "=", "in", "and"][..]);
        let function = select(
            functions::all()
                .map(|function| function.name())
                .collect::<Vec<_>>(),
        );
        prop_oneof![
            (inner.clone(), operator, inner.clone())
                .prop_map(|(a, operator, b)| format!("({a} {operator} {b})")),
            (function, prop::collection::vec(inner.clone(), 1..4))
                .prop_map(|(name, all)| format!("{name}({})", all.join(" , "))),
            (inner.clone(), inner.clone())
                .prop_map(|(list, selector)| format!("{list}[{selector}]")),
            inner.prop_map(|hidden| format!("[{hidden} , 0 , true][1]")),
        ]
    })
}

/// Runs a text every way that it can be run. `outcome` also checks the result against its static type.
fn exercise(text: &str) {
    for scope in [Scope::open(), typed_scope()] {
        outcome(text, &scope);
        for column in [Type::Number, Type::String, Type::Any] {
            match UnaryTests::parse(text, &scope, &column) {
                Ok(cell) => {
                    assert!(!cell.describe().is_empty(), "{text}");
                    let _ = cell.matches(&5.into(), &facts(), &mut Notes::default());
                }
                Err(error) => assert!(text.get(error.span).is_some(), "{text}"),
            }
        }
    }
}

/// An expression and its value in plain integers.
fn integer_arithmetic() -> impl Strategy<Value = (String, i128)> {
    let leaf = (-999_i128..999).prop_map(|number| (number.to_string(), number));
    leaf.prop_recursive(3, 8, 2, |inner| {
        (inner.clone(), 0..4, inner).prop_map(|((left, a), operator, (right, b))| match operator {
            0 if b != 0 => (format!("modulo({left} , {right})"), (a % b + b) % b),
            1 => (format!("({left} - {right})"), a - b),
            2 => (format!("{left} * {right}"), a * b),
            _ => (format!("({left} + {right})"), a + b),
        })
    })
}

fn decimal() -> impl Strategy<Value = Decimal> {
    (-(1_i128 << 95)..1 << 95, 0..95_u32, 0..=28_u32)
        .prop_map(|(digits, shift, scale)| Decimal::from_i128_with_scale(digits >> shift, scale))
}

/// The number in units of 10^-28.
fn units(number: Decimal) -> BigInt {
    BigInt::from(10).pow(28 - number.scale()) * number.mantissa()
}

proptest! {
    #![proptest_config(Config { cases: 2_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_text_panics(text in prop_oneof![token_soup(), any::<String>()]) {
        exercise(&text);
    }

    #[test]
    fn no_values_panic(text in well_formed()) {
        exercise(&text);
    }

    #[test]
    fn arithmetic_agrees_with_integers((text, expected) in integer_arithmetic()) {
        prop_assert_eq!(outcome(&text, &Scope::closed()), expected.to_string());
    }

    #[test]
    fn results_are_the_nearest_28_digit_number(a in decimal(), b in decimal()) {
        // Each true result as a fraction, in units of 10^-28.
        let one = units(Decimal::ONE);
        let mut results = vec![(number::add(a, b), units(a) + units(b), BigInt::from(1)), (number::multiply(a, b), units(a) * units(b), one.clone())];
        if !b.is_zero() {
            results.push((number::divide(a, b), units(a) * &one, units(b)));
        }
        for (result, numerator, denominator) in results {
            let truncated = (&numerator / &denominator).magnitude().to_string();
            let Ok(result) = result else {
                prop_assert!(truncated == "0" || truncated.len() > 56);
                continue;
            };
            let last_place = BigInt::from(10).pow(truncated.len().saturating_sub(28) as u32);
            let error = units(result.value) * &denominator - numerator;
            prop_assert!(error.magnitude() * 2_u8 <= *(&last_place * denominator).magnitude());
            prop_assert_eq!(units(result.value) % last_place, BigInt::ZERO);
            prop_assert_eq!(result.exact, error == BigInt::ZERO);
        }
    }

    #[test]
    fn values_survive_being_written_as_feel_and_json(number in decimal(), text in any::<String>(), seconds in -999_999_999_i64..999_999_999) {
        let plain = Value::from(vec![number.into(), text.as_str().into()]);
        prop_assert_eq!(Value::from_json(&plain.to_json()), Ok(plain.clone()));
        let value = Value::from(vec![plain, Value::DaysDuration(seconds), Value::MonthsDuration(seconds)]);
        prop_assert_eq!(Expression::parse(&value.to_string(), &Scope::closed()).unwrap().constant(), Some(value));
    }
}

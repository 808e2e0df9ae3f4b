//! Each case gives words and their reading, where `~` marks an ambiguous end and `&` joins a range.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::source::Source;

fn shown(quantities: &[Quantity]) -> String {
    let mut text = String::new();
    for it in quantities {
        if !text.is_empty() {
            text += if it.closes_range { " & " } else { "; " };
        }
        if let Some(bound) = it.bound {
            text += bound.operator();
            text += if bound.ambiguous { "~" } else { "" };
        }
        text += &match it.amount {
            Amount::Number(number) => number.to_string(),
            Amount::Fraction(above, below) => format!("{above}/{below}"),
            Amount::Date(date) => date.to_string(),
            Amount::DayOfYear { month, day } => format!("--{month}-{day}"),
        };
        text += &match &it.unit {
            Unit::Money(name) | Unit::Count(name) => format!(" {name}"),
            Unit::Percent => "%".to_owned(),
            Unit::Measure(measure) => format!(" {measure}"),
            Unit::Age(measure) => format!(" {measure} old"),
            Unit::Multiple => "x".to_owned(),
            Unit::TimeOfDay => "h".to_owned(),
            Unit::Date | Unit::Bare => String::new(),
        };
    }
    text
}

#[track_caller]
fn assert_readings(cases: &str) {
    let cases = cases
        .lines()
        .filter_map(|line| line.trim().split_once(" =>"));
    let wrong: Vec<String> = cases
        .map(|(words, wanted)| (words, wanted.trim(), shown(&read(words))))
        .filter(|(_, wanted, found)| wanted != found)
        .map(|(words, wanted, found)| format!("{words}: wanted {wanted}, found {found}"))
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn reads_values_and_units() {
    assert_readings(
        "twelve months => 12 months
        Twenty-one clear days => 21 days
        one hundred and eighty days => 180 days
        two thousand five hundred dollars => 2500 $
        thirty (30) business days => 30 business_days
        ten percent (10%) of pay => 10%
        give a fortnight's notice => 1 fortnights
        10 hours a week => 10 hours
        twice the fee => 2x
        half of a day => 0.5 days
        one-half of the fee => 0.5
        two-thirds of the members => 2/3
        two and a half hours, or 1½ days, or 1 1/2 weeks => 2.5 hours; 1.5 days; 1.5 weeks
        $1,500, EUR 250 and US$1.5 million => 1500 $; 250 EUR; 1500000 USD
        £2m or 45p or 67 cents => 2000000 GBP; 0.45 GBP; 0.67 $
        1\u{a0}500 km and 23kg => 1500 kilometres; 23 kilograms
        50 per cent, 50 % or 2,5 % => 50%; 50%; 2.5%
        the 5-year period => 5 years
        1 July 2018; July 1, 2018; 2018-07-01 => 2018-07-01; 2018-07-01; 2018-07-01
        the 1st day of July, 2018 and each 30 June => 2018-07-01; --6-30
        25/12/2020 but not 1/7/2018 => 2020-12-25
        at 5:30 p.m. => 17.5h
        a temperature of -5 => -5",
    );
}

#[test]
fn reads_bounds() {
    assert_readings(
        "no less than 5 days => >=5 days
        at least an average of 20 hours a week => >=20 hours
        has attained the age of 18 => >=18 years old
        has not attained the age of 18 years => <18 years old
        18 years of age or more => >=18 years old
        aged 65 and over => >=65 years old
        younger than three years old => <3 years old
        3 or more consecutive days => >=3 days
        5+ years => >=5 years
        30 hours per week or more => >=30 hours
        two or fewer children => <=2 children
        does not exceed 90 => <=90
        must not be more than $40 => <=40 $
        doesn't exceed $40 => <=40 $
        not later than 48 hours after => <=48 hours
        within a week => <=1 weeks
        up to 10 nights => <=~10 nights
        up to and including 10 kg => <=10 kilograms
        before the first anniversary => <1 years
        on or after 1 July 2018 and before 1 July 2019 => >=2018-07-01 & <2019-07-01
        more than 6% but not more than 7% => >6% & <=7%
        four hours or more, but less than eight hours => >=4 hours & <8 hours
        over 5 and under 10 years => >5 years & <10 years
        between 100 and 300 miles => >=~100 miles & <=~300 miles
        between three weeks and ten days => <=~3 weeks & >=~10 days
        from $10 to $20 inclusive => >=10 $ & <=20 $
        3–5 years => >=~3 years & <=~5 years
        2 years to less than 5 years => >=~2 years & <5 years
        5 days or more than 3 trips => 5 days; >3 trips
        over a period of 6 months => 6 months
        grade 7 or above => >=7 grade",
    );
}

#[test]
fn names_are_not_quantities() {
    assert_readings(
        "under section 12(2) or (3)(d) =>
        sections 3, 4 and 7 to 9 of the Leave Act 2003 =>
        Article 7 of Regulation (EC) No 261/2004 =>
        form SF-182, a W-2, the 401(k) plan and 45 CFR 1302.12 =>
        no one may first tell a third party =>
        under section 4, 10 days are allowed => 10 days
        see paragraph 2 and 30% is due => 30%
        any item 10 kg or heavier => >=10 kilograms",
    );
}

#[test]
fn reads_a_clause_in_its_place() {
    let text = "# Fees\n\n| Over | But not over | Fee ($) |\n|---|---|---|\n| 5 | 100 | 700 |\n\n\
        # Leave\n\nLeave must not exceed:\n\n(a) 5 days for a trainee; or\n\n(b) 9 days otherwise.\n";
    let source = Source::split(text.into()).unwrap();
    let clauses = source.clauses().iter();
    let all: Vec<Quantity> = clauses.flat_map(|it| read_clause(&source, it)).collect();
    assert_eq!(shown(&all), ">5 & <=100; 700 $; <=5 days; <=9 days");
    assert_eq!(intervals(&all).len(), 3);
}

#[test]
fn spans_hold_the_words() {
    let words = "a “fee” of not more than EUR 1 500 a year";
    let found = &read(words)[0];
    assert_eq!(&words[found.span.clone()], "EUR 1 500");
    assert_eq!(&words[found.phrase.clone()], "not more than EUR 1 500");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_words_give_ordered_spans(
        words in "((1|20|999999999999999999999999999|one|half|a|and|to|or more|not|over|July|days|\
            million|section|between|[-$%/.,()+½'é]) ?){0,14}"
    ) {
        let mut last = 0;
        for it in read(&words) {
            prop_assert!(last <= it.span.end && words.get(it.phrase.clone()).is_some());
            prop_assert!(it.phrase.start <= it.span.start && it.span.end <= it.phrase.end);
            last = it.span.end;
        }
    }
}

#[test]
fn reads_other_groupings_and_compound_measures() {
    assert_readings(
        "Rs. 2,50,000 or less => <=250000 INR
        ₹1,25,00,000 or 5 lakh rupees => 12500000 INR; 500000 INR
        €1.250,50 or €1.250.000 or €1.250 => 1250.5 EUR; 1250000 EUR; 1.25 EUR
        CHF 1’200 => 1200 CHF
        25 basis points => 0.25%
        minus 10 degrees or colder => <=-10 degrees
        the price minus 10 dollars => 10 $
        a year and a half or more => >=1.5 years
        at least 66 years and 6 months => >=798 months
        7 hours 30 minutes or less => <=450 minutes
        66 years and 6 months => 66 years; 6 months
        at least 2 years and 18 months => >=2 years; 18 months
        until and including 30 June 2025 => <=2025-06-30
        orders of $50 and up ship free => >=50 $
        a fee of $50 and up to 3 days => 50 $; <=~3 days
        a third or subsequent offence => >=3 offence",
    );
}

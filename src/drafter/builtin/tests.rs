use serde_json::{Value, json};

use crate::corpus::score::{Evaluation, Score};
use crate::decision::Decision;
use crate::drafter::guard::Origin;
use crate::drafter::{Progress, Proposal, Selection, Table, Then, draft_builtin};
use crate::source::Source;

fn propose(text: &str) -> Proposal {
    let source = Source::split(text.into()).unwrap();
    let (selection, progress) = (Selection::default(), Progress::default());
    let drafted = draft_builtin(&source, &selection, &Origin::default(), &progress);
    assert_eq!(drafted.withheld, [], "{text}");
    Decision::compile(&drafted.files).unwrap();
    super::propose(&source, &selection, &progress)
}

fn only_table(text: &str) -> Table {
    let mut tables = propose(text).tables;
    assert_eq!(tables.len(), 1, "{text}: {tables:#?}");
    tables.remove(0)
}

/// The rules in short: inputs by letter, with `!` for false, and the default last.
fn rules(table: &Table) -> String {
    let results = |then: &indexmap::IndexMap<String, Then>| {
        let text = |it: &Then| match it {
            Then::Literal(value) => value.to_string(),
            Then::Formula(feel) => feel.clone(),
        };
        Vec::from_iter(then.values().map(text)).join(",")
    };
    let cell = |(name, test): (&String, &String)| {
        let at = table.inputs.iter().position(|it| it.name == *name).unwrap();
        let test = test.replace("true", "").replace("false", "!");
        format!("{}{test} ", (b'a' + at as u8) as char)
    };
    let rules = table.rules.iter().map(|it| {
        format!(
            "{}→ {}",
            String::from_iter(it.when.iter().map(cell)),
            results(&it.then)
        )
    });
    let default = table
        .default
        .iter()
        .map(|it| format!("else {}", results(it)));
    Vec::from_iter(rules.chain(default)).join("; ")
}

fn check(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(rules(&only_table(text)), *expected, "{text}");
    }
}

fn notes(text: &str) -> String {
    Vec::from_iter(propose(text).omissions.into_iter().map(|it| it.note)).join(" ")
}

#[test]
fn lists_combine_as_their_words_say() {
    check(&[
        (
            "1 A member may borrow a boat if:\n(a) the member holds a licence; and\n(b) the member has paid the fee.",
            "a b → true; else false",
        ),
        (
            "1 A member may borrow a boat if:\n(a) the member holds a licence; or\n(b) an instructor is aboard.",
            "a → true; b → true; else false",
        ),
        (
            "1 A member may borrow a boat if:\n(a) the member:\n(i) holds a licence; or\n(ii) is an instructor; and\n(b) the member has paid the fee.",
            "a c → true; b c → true; else false",
        ),
        (
            "1 A member may borrow a boat if:\n(a) the member holds a licence; and\n(b) the member has paid the fee;\nunless:\n(c) the lake is closed; or\n(d) the member is suspended.",
            "c → false; d → false; a b → true; else false",
        ),
        (
            "1 A member may vote if the member has not been found guilty of:\n(a) theft; or\n(b) fraud.",
            "a → false; b → false; else true",
        ),
        (
            "1 A refund is payable if the member cannot attend:\n(a) because the member is ill; or\n(b) because the lake is closed.",
            "a → true; b → true; else false",
        ),
        (
            "1 The levy applies to all vehicles other than the following:\n(a) a bus; and\n(b) a van that is used for charity.",
            "a → false; b → false; else true",
        ),
        (
            "1 The following people are exempt from the fee:\n(a) a person who is blind; and\n(b) a life member.",
            "a → true; b → true; else false",
        ),
        (
            "1 A member may vote if the member is an adult, and at least one parent was:\n(a) a founder; or\n(b) a life member.",
            "a b → true; a c → true; else false",
        ),
        (
            "1 No fee is payable for a month in which the member\n(a) was an officer; or\n(b) lived abroad.",
            "a → true; b → true; else false",
        ),
        (
            "1 If a member is away for not more than twelve weeks because of:\n(a) illness; or\n(b) military service,\nthe membership shall continue.",
            "a<= 12 b → true; a<= 12 c → true; else false",
        ),
    ]);
}

#[test]
fn one_limit_becomes_a_number_and_anything_more_stays_yes_or_no() {
    let limb = |words: &str| {
        format!("1 A grant is payable if:\n(a) {words}; and\n(b) the form is signed.")
    };
    for (words, cell) in [
        ("the applicant is at least 18 years old", ">= 18"),
        (
            "the income is more than $500 but not more than $900",
            "(500..900]",
        ),
        (
            "the applicant has not been absent for more than 90 days",
            "<= 90",
        ),
        (
            "the applicant has worked for at least 200 days during the 2 years before the claim",
            ">= 200",
        ),
        (
            "the applicant has not been employed for at least 6 months",
            "",
        ),
        ("the applicant has a child under 16 years of age", ""),
        (
            "if over 65 years of age, the applicant holds a medical certificate",
            "",
        ),
        (
            "the trip is cancelled or delayed by more than 90 minutes",
            "",
        ),
        ("the applicant moved house within the last 3 years", ""),
        ("the applicant has one or more children", ""),
        ("the loss is 60 per cent. or more", ">= 60"),
    ] {
        check(&[(&limb(words), &format!("a{cell} b → true; else false"))]);
    }
}

#[test]
fn tiers_share_their_quantity() {
    check(&[
        (
            "1 The fee is:\n(a) $10, if the boat is less than 5 metres long;\n(b) $25, if the boat is 5 metres or more long.",
            "a< 5 → 10; a>= 5 → 25",
        ),
        (
            "1 The notice is:\n(a) if the tenancy has lasted less than 6 months, 1 week;\n(b) if the tenancy has lasted 6 months or more but less than 2 years, 4 weeks;\n(c) in any other case, 8 weeks.",
            "a< 6 → 1; a[6..24) → 4; → 8",
        ),
        (
            "Leave depends on service:\n\n- Under 2 years: 10 days\n- Between 2 and 5 years: 15 days\n- 5+ years: 20 days",
            "a< 2 → 10; a[2..5) → 15; a>= 5 → 20",
        ),
        (
            "The deposit is $50 if the hire is less than 3 days, and $120 if the hire is 3 days or more.",
            "a< 3 → 50; a>= 3 → 120",
        ),
        (
            "1 The sum is:\n(a) for a debt less than £100, the sum of £4;\n(b) for a debt of £100 or more, the sum of £7.",
            "a< 100 → 4; a>= 100 → 7",
        ),
        (
            "Leave grows with service:\n\n- 1 year or more: 10 days\n- 5 years or more: 15 days\n- 9 years or more: 20 days",
            "a[1..5) → 10; a[5..9) → 15; a>= 9 → 20",
        ),
        (
            include_str!("../../../docs/example/allowances.md")
                .split("\n(2)")
                .next()
                .unwrap(),
            "a< 5 → 0; a[5..10) → 18; a>= 10 → 32.5",
        ),
        (
            "1 The bonus is:\n(a) $100 for a junior member with at least 2 years of service;\n(b) $300 for a senior member with at least 2 years of service.",
            "a b>= 2 → 100; b>= 2 c → 300",
        ),
        (
            "1 The notice is:\n(a) 2 weeks, if the rent is paid weekly;\n(b) 1 month, in any other case.",
            "a → 2,\"weeks\"; → 1,\"months\"",
        ),
    ]);
}

#[test]
fn a_value_that_the_text_gives_to_two_tiers_is_refused_and_not_picked() {
    let table =
        only_table("Leave depends on service:\n\n- 0 to 2 years: 10 days\n- 2 to 5 years: 15 days");
    assert_eq!(rules(&table), "a[0..2] → 10; a[2..5] → 15");
    assert_eq!(table.hit_policy.to_string().to_uppercase(), "UNIQUE");
}

#[test]
fn a_tier_that_must_be_worked_out_is_left_out_and_marked() {
    let text = "1 The fee is:\n(a) $10, if the load is less than 5 tonnes;\n(b) $20, if the load is 5 tonnes or more but less than 9 tonnes;\n(c) $20 plus $3 for each further tonne, if the load is 9 tonnes or more.";
    check(&[(text, "a< 5 → 10; a[5..9) → 20")]);
    assert!(notes(text).contains("refuses such a case"));
}

#[test]
fn an_amount_in_another_currency_or_with_more_to_it_is_left_out_and_marked() {
    for (first, last) in [
        ("$5", "£9"),
        ("5", "€9"),
        ("$5", "$9 unless it is a book"),
        ("$5", "$9 (if it is sent abroad)"),
        ("$5", "$9 | and $2 for each kg"),
    ] {
        let text = format!(
            "| Weight | Postage |\n|---|---|\n| under 2 kg | {first} |\n| 2 kg to 4 kg | $7 |\n| over 4 kg | {last} |"
        );
        check(&[(&text, "a< 2 → 5; a[2..4] → 7")]);
        assert!(notes(&text).contains("refuses such a case"), "{text}");
    }
    let fees = |second: &str| {
        format!(
            "1 The fee is:\n(a) $10, if the boat is less than 5 metres long;\n(b) {second}, if the boat is 5 metres or more long."
        )
    };
    assert_eq!(propose(&fees("€25")).tables, []);
    check(&[(&fees("US$25"), "a< 5 → 10; a>= 5 → 25")]);
}

#[test]
fn money_keeps_its_minus_sign_and_a_dash_is_not_one() {
    check(&[
        (
            "| Balance | Credit |\n|---|---|\n| less than -$50 | -$7 |\n| -$50 or more | $9 |",
            "a< -50 → -7; a>= -50 → 9",
        ),
        (
            "The credit depends on service:\n\n- Under 2 years: -$7\n- 2 years or more: $9",
            "a< 2 → -7; a>= 2 → 9",
        ),
        (
            "The credit depends on service:\n\n- Under 2 years - $7\n- 2 years or more - $9",
            "a< 2 → 7; a>= 2 → 9",
        ),
    ]);
}

#[test]
fn a_column_that_is_taken_for_the_names_of_bands_is_marked() {
    let notes = |title: &str| {
        notes(&format!(
            "| {title} | Service | Leave |\n|---|---|---|\n| Junior | 0 to 2 years | 5 days |\n| Senior | 3 to 5 years | 20 days |"
        ))
    };
    assert!(notes("Staff").contains("does not test the column before the bands"));
    assert_eq!(notes("Band"), "");
}

#[test]
fn the_furthest_figures_do_not_overflow() {
    let most = rust_decimal::Decimal::MAX;
    let text =
        format!("| Delay | Fee |\n|---|---|\n| -{most} minutes | $5 |\n| {most} minutes | $9 |");
    assert_eq!(only_table(&text).inputs[0].values.len(), 2);
}

#[test]
fn a_clause_that_is_too_long_is_not_read_for_the_sake_of_another() {
    let long = "on the lake ".repeat(600);
    for text in [
        format!("1 A boat may be moored if:\n(a) it is kept {long}; and\n(b) the fee is paid."),
        format!(
            "1 The fee is:\n(a) $10, if the boat is less than 5 metres long {long};\n(b) $25, in any other case."
        ),
        format!(
            "1 An owner {long}must:\n(a) pay the fee if the boat is moored; and\n(b) show a light if it is dark."
        ),
    ] {
        let proposal = propose(&text);
        assert_eq!(proposal.tables, []);
        let marked = proposal
            .omissions
            .iter()
            .filter(|it| it.note.contains("too long"));
        assert!(marked.count() > 0);
    }
}

#[test]
fn amounts_that_are_added_up_are_not_tiers() {
    for text in [
        "1 The fare is:\n(a) $10 for each adult; and\n(b) $4 for each child.",
        "1 The fare is the sum of:\n(a) $10, if a car is carried; and\n(b) $4, if a dog is carried.",
    ] {
        let is_amount = |it: &Table| matches!(it.rules[0].then[0], Then::Literal(Value::Number(_)));
        assert!(!propose(text).tables.iter().any(is_amount), "{text}");
    }
}

#[test]
fn tables_in_the_text_are_read_by_their_first_columns() {
    check(&[
        (
            "| Weight | Postage |\n|---|---|\n| up to and including 2 kg | $5 |\n| over 2 kg | $9 |",
            "a<= 2 → 5; a> 2 → 9",
        ),
        (
            "| Item | City | Hotel | Meals |\n|---|---|---|---|\n| 1 | Oslo | $200 | $80 |\n| 2 | Lima | $90 | $35 |",
            "a\"Oslo\" → 200,80; a\"Lima\" → 90,35",
        ),
        (
            "| Band | Income | Rate |\n|---|---|---|\n| Low | under $100 | 0% |\n| Middle | $100 to $499 | 10% |\n| High | $500 or more | 30% |",
            "a< 100 → 0; a[100..499] → 10; a>= 500 → 30",
        ),
        (
            "| Length in metres (feet) | Buoys |\n|---|---|\n| Under 60 (196) | 8 |\n| 60 (196) and under 120 (393) | 12 |\n| 120 (393) and over | 18 |",
            "a< 60 → 8; a[60..120) → 12; a>= 120 → 18",
        ),
        (
            "| Class | Mass (kg) | Cover |\n|---|---|---|\n| 1 | < 500 | $7 |\n| 2 | < 900 | $9 |\n| 3 | ≥ 900 | $15 |",
            "a< 500 → 7; a[500..900) → 9; a>= 900 → 15",
        ),
        (
            "| Price | Rate |\n|---|---|\n| Does not exceed $500 | 1% |\n| Exceeds $500 but does not exceed $900 | 5% |\n| The remainder | 9% |\n| Prices include tax. | |",
            "a<= 500 → 1; a(500..900] → 5; a> 900 → 9",
        ),
        (
            "| | Column 1 | Column 2 |\n| Item | Rate (%) | Earnings ($) |\n| 1 | over 13 | 2,500 |\n| 2 | 13 or less | 2,700 |",
            "a> 13 → 2500; a<= 13 → 2700",
        ),
        (
            "| Guests | Staff |\n|---|---|\n| 1 to 15 | 1 |\n| 16 to 35 | 2 |\n| For each additional 30 guests over 35 | 1 more |",
            "a[1..15] → 1; a[16..35] → 2",
        ),
    ]);
}

#[test]
fn judgement_is_asked_of_a_person() {
    let judged = |text: &str| Vec::from_iter(only_table(text).inputs.iter().map(|it| it.judgement));
    assert_eq!(
        judged(
            "1 A fine is waived if:\n(a) the book is returned; and\n(b) the delay was reasonable."
        ),
        [false, true]
    );
    assert_eq!(
        judged(
            "1 A permit must be issued if the registrar is satisfied that:\n(a) the boat floats; and\n(b) the owner is at least 18 years old."
        ),
        [true, true]
    );
    let weighed = "1 In setting a fine, the librarian must have regard to:\n(a) whether the book was damaged; and\n(b) the borrower's means, if the borrower is a student.";
    assert_eq!(propose(weighed).tables, []);
}

#[test]
fn words_that_only_narrow_a_noun_decide_nothing() {
    assert_eq!(
        propose("1 The warden must report each landing on a jetty other than the main one.").tables,
        []
    );
}

#[test]
fn what_it_cannot_read_it_marks() {
    for (text, note) in [
        (
            "1 A form is returned if:\n(a) it is torn; and\n(b) it is late; or\n(c) it is unsigned.",
            "does not say whether all",
        ),
        (
            "If you spend less, you keep the difference, and if you spend more, you must pay it.",
            "where its conditions end",
        ),
    ] {
        assert_eq!(propose(text).tables, [], "{text}");
        assert!(notes(text).contains(note), "{text}");
    }
}

#[test]
fn what_a_table_leaves_out_of_a_cited_clause_is_marked() {
    let scoped = "1 A member who owns a boat may moor it if the fee is paid.";
    assert!(notes(scoped).contains("does not test “owns a boat”"));
    assert!(only_table(scoped).name.contains("who owns a boat"));
    let two =
        "A refund is payable if the trip is cancelled. Refunds are never paid in cash at the desk.";
    assert!(notes(two).contains("No table expresses “Refunds are never paid"));
    let overridden = "1 (1) A fee is payable if a boat is moored.\n(2) Subsection (1) does not apply if the lake is closed.";
    assert!(notes(overridden).contains("gives way to 1(2)"));
}

#[test]
fn names_come_from_the_words_and_keep_their_not() {
    let table = only_table(
        "1 A member is not entitled to vote if:\n(a) the member has not paid the annual fee; or\n(b) the member is under 16 years of age.",
    );
    let names = Vec::from_iter(table.inputs.iter().map(|it| it.name.as_str()));
    assert_eq!(
        names,
        ["member_has_not_paid_annual_fee", "member_age_years"]
    );
    assert_eq!(table.outputs[0].name, "member_is_not_entitled_to_vote");
    assert_eq!(
        json!(table.inputs[0].cites),
        json!([{"clause": "1(a)", "quote": "the member has not paid the annual fee"}])
    );
}

#[test]
fn it_meets_its_targets_on_the_corpus() {
    let Some(corpus) = crate::corpus::tests::corpus() else {
        return;
    };
    let score = |(name, document): (String, crate::corpus::Document)| {
        let (selection, progress) = (Selection::default(), Progress::default());
        let drafted = draft_builtin(&document.source, &selection, &Origin::default(), &progress);
        (name, Score::of(&document, &drafted.files))
    };
    let evaluation = json!(Evaluation::from_iter(corpus.into_iter().map(score)));
    assert_eq!(evaluation["discretion_recall"].as_f64(), Some(1.0));
    assert!(
        evaluation["rule_match"].as_f64().unwrap() >= 0.95,
        "{evaluation:#}"
    );
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        cases: 300,
        rng_seed: proptest::test_runner::RngSeed::Fixed(4),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn any_text_gives_a_well_formed_draft(picks in proptest::collection::vec(0..PIECES.len(), 1..60)) {
        let text = String::from_iter(picks.iter().map(|&at| format!("{} ", PIECES[at])));
        let source = Source::split(format!("1 A fee {text}")).unwrap();
        let drafted = draft_builtin(&source, &Selection::default(), &Origin::default(), &Progress::default());
        proptest::prop_assert!(Decision::compile(&drafted.files).is_ok());
    }
}

const PIECES: [&str; 36] = [
    "is payable",
    "if",
    "unless",
    "where",
    "who",
    "the member is",
    "not",
    "and",
    "or",
    ",",
    ";",
    ":",
    ".",
    "—",
    "(",
    ")",
    "\n(a)",
    "\n(b)",
    "\n(i)",
    "\n(ii)",
    "\n-",
    "\n|",
    "|",
    "$5",
    "at least 3 years",
    "under 6 months",
    "10+",
    "between 1 and 9 kg",
    "for",
    "otherwise",
    "reasonable",
    "may",
    "é→",
    "50%",
    "in the case of",
    "other",
];

use super::*;

fn source(text: &str) -> Source {
    Source::split(text.into()).unwrap()
}

fn quotes(sentence: &str) -> Vec<String> {
    let source = source(&format!("(1) {sentence}"));
    let found = source.discretion().clauses(&source);
    found
        .flat_map(|(clause, cues)| cues.iter().map(|cue| cue.quote(clause).to_owned()))
        .collect()
}

fn marked(text: &str) -> Vec<String> {
    let source = source(text);
    let found = source.discretion().clauses(&source);
    found.map(|(clause, _)| clause.id.clone()).collect()
}

#[test]
fn a_cue_is_found_with_its_own_words() {
    let cases = [
        ("The Registrar may waive the fee.", "may waive"),
        ("THE REGISTRAR MAY WAIVE THE FEE.", "MAY WAIVE"),
        (
            "The Board, on a person’s application, may extend the period.",
            "may extend",
        ),
        (
            "The Board may, on application, extend it.",
            "may, on application, extend",
        ),
        (
            "If an employee is late the employer may deduct pay.",
            "may deduct",
        ),
        ("An officer of the applicant may inspect it.", "may inspect"),
        ("The Harbourmaster may close the port.", "may close"),
        ("Your manager can extend the deadline.", "can extend"),
        ("You may be asked to repay it.", "may be asked"),
        ("The fee can be waived.", "can be waived"),
        (
            "Requests are handled case\u{2011}by\u{2011}case.",
            "case\u{2011}by\u{2011}case",
        ),
        (
            "It is paid if the Minister is satisfied that it is due.",
            "is satisfied that",
        ),
        (
            "The period ends when the Board is satisfied.",
            "is satisfied",
        ),
        (
            "No refund is due but the Board may give a credit.",
            "may give",
        ),
        ("You may reject a claim from your team.", "may reject"),
        (
            "The Board may not grant it unless it is paid for.",
            "may not grant",
        ),
        ("It is a change that is material.", "material"),
        ("Use your judgement.", "judgement"),
        ("Timing is up to your manager.", "is up to your manager"),
        ("Café visits are normally unpaid.", "normally"),
        ("Upgrades are subject to approval.", "approval"),
        ("It ends on a material breach.", "material"),
        ("Act in the child’s best interests.", "best interests"),
        (
            "The Board decided that it was late, but the delay is trivial.",
            "trivial",
        ),
    ];
    for (sentence, cue) in cases {
        assert_eq!(quotes(sentence), [cue], "{sentence}");
    }
}

#[test]
fn wording_that_only_looks_like_judgement_is_left() {
    for sentence in [
        "An employee may take 5 days of leave.",
        "A person who writes to the Minister may appeal.",
        "A team member can carry over 5 days.",
        "An employee of the Department may apply.",
        "The Minister may not extend the period.",
        "No officer may enter a home.",
        "Managers can't change the rate.",
        "It is due on 1 May each year.",
        "It is paid to the buyer or seller, as the case may be.",
        "Delays may occur.",
        "Leave may be taken in half days.",
        "An application may be made by the tenant.",
        "It is paid if the requirements of section 4 are satisfied.",
        "The Board decided that the excuse was reasonable.",
        "It is paid if the trip has been approved.",
        "It is the fair market value.",
    ] {
        assert_eq!(quotes(sentence), [""; 0], "{sentence}");
    }
}

#[test]
fn a_limb_takes_its_subject_from_the_lead_in() {
    let limbs = "\n(a) must sign the form; and\n(b) may cancel the booking.";
    assert_eq!(marked(&format!("(1) The Registrar—{limbs}")), ["(1)(b)"]);
    assert_eq!(marked(&format!("(1) A passenger—{limbs}")), [""; 0]);
}

#[test]
fn factors_and_choices_are_marked_but_the_tests_of_a_power_are_not() {
    let limbs = "\n(a) the age of the child; and\n(b) the distance to the school.";
    let all = ["(1)", "(1)(a)", "(1)(b)"];
    assert_eq!(
        marked(&format!("(1) The Board must have regard to:{limbs}")),
        all
    );
    assert_eq!(
        marked(&format!("(1) The Board must record:{limbs}")),
        [""; 0]
    );
    assert_eq!(
        marked("(1) The Board may:\n(a) end it; or\n(b) halve it."),
        all
    );
    let tests = "(1) The Board may waive it if:\n(a) it is new; and\n(b) it is unpaid.";
    assert_eq!(marked(tests), ["(1)"]);
}

#[test]
fn notes_are_read_and_headings_are_not() {
    let text = "5 Reasonable costs\n\n(1) Costs are paid.\n\nNote: The Board may waive them.";
    assert_eq!(marked(text), ["5(1)-note"]);
}

#[test]
fn a_cue_is_told_to_be_part_of_a_test_or_of_what_follows() {
    let source = source("(1) The Board may refuse it if the cost is excessive. Act promptly.");
    let cues = source.cues(&source.clauses()[0]);
    let read: Vec<_> = cues.iter().map(|it| (it.sort, it.follows_tests)).collect();
    let open = (Sort::OpenStandard, false);
    assert_eq!(read, [(Sort::Choice, true), open, open]);
}

/// `None` if the text's last clause is not marked, and otherwise whether a cue of it is firm.
fn firmness(text: &str) -> Option<bool> {
    let source = source(text);
    let cues = source.cues(source.clauses().last().unwrap());
    cues.iter().map(Cue::is_firm).max()
}

#[test]
fn each_kind_of_wording_is_as_firm_as_the_samples_say() {
    let mut expected = None;
    let mut wrong = Vec::new();
    for line in include_str!("samples.txt").lines() {
        match line {
            "[firm]" => expected = Some(true),
            "[borderline]" => expected = Some(false),
            "[plain]" => expected = None,
            _ if line.is_empty() || line.starts_with('#') => {}
            _ if firmness(&format!("(1) {line}")) == expected => {}
            _ => wrong.push(line),
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn a_defined_term_is_as_firm_as_its_definition() {
    let defined = |meaning: &str| {
        firmness(&format!(
            "(1) In this Act, significant delay means {meaning}\n(2) Significant delays are refunded."
        ))
    };
    assert_eq!(defined("a delay of 3 hours or more."), Some(false));
    assert_eq!(defined("a delay that is unreasonable."), Some(true));
    assert_eq!(
        defined("a delay that:\n(a) is long; or\n(b) causes hardship."),
        Some(true)
    );
}

#[test]
fn what_an_authority_must_be_satisfied_of_is_borderline() {
    let limbs = "\n(a) the person is 18; and\n(b) the person lives alone.";
    let under = |lead_in: &str| firmness(&format!("(1) {lead_in}{limbs}"));
    assert_eq!(
        under("It is paid if the Board is satisfied that:"),
        Some(false)
    );
    assert_eq!(under("The Board is satisfied that it is due if:"), None);
}

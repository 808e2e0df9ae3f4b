//! Texts in, formulas out.

use super::naming::sense;
use super::*;

fn shown(formula: &Formula, source: &Source) -> String {
    let name = match formula {
        Formula::Leaf(leaf) => return leaf.words.text(source).to_owned(),
        Formula::All(_) => "all",
        Formula::Any(_) => "any",
        Formula::Unstated(_) => "unstated",
        Formula::Not(_) => "not",
    };
    let parts = formula.parts().iter().map(|part| shown(part, source));
    format!("{name}[{}]", Vec::from_iter(parts).join(" | "))
}

fn provisions(text: &str) -> (Source, Vec<Provision>) {
    let source = Source::split(text.into()).unwrap();
    let provisions = read(&source);
    (source, provisions)
}

#[test]
fn conditions_combine_as_the_words_say() {
    let mut wrong = Vec::new();
    for (text, expected) in [
        (
            "(1) A fee is due if:\n(a) it is late;\n(b) [Repealed]\n(c) it is big; and\n(d) it is red.",
            "all[it is late | it is big | it is red]",
        ),
        (
            "(1) A fee is due if any of the following apply:\n(a) it is late;\n(b) it is big.",
            "any[it is late | it is big]",
        ),
        (
            "(1) A fee is due if none of the following apply:\n(a) it is late;\n(b) it is big.",
            "not[any[it is late | it is big]]",
        ),
        (
            "(1) A fee is due if:\n(a) it is late;\n(b) it is big.",
            "unstated[it is late | it is big]",
        ),
        (
            "(1) A fee is due if—\n(a) it is late:\n(b) it is big.",
            "any[it is late | it is big]",
        ),
        (
            "(1) A pass is issued if the rider has not been fined for:\n(a) speeding; or\n(b) littering.",
            "not[any[speeding | littering]]",
        ),
        (
            "(1) A fee is due if:\n(a) it is late; and\n(b) it is big;\nunless:\n(c) it was lost; or\n(d) it was stolen.",
            "all[all[it is late | it is big] | not[any[it was lost | it was stolen]]]",
        ),
        (
            "(1) A fee is due if:\n(a) it is late, unless it was lost; or\n(b) it is big.",
            "any[all[it is late | not[it was lost]] | it is big]",
        ),
        (
            "To be eligible, you must:\n\n- work full time\n- live nearby\n",
            "all[work full time | live nearby]",
        ),
        (
            "If you work late, you travel alone, or the buses have stopped, you may take a taxi.",
            "any[you work late | you travel alone | the buses have stopped]",
        ),
        (
            "Meals are covered if the trip is long and the hotel has no kitchen. However, they are not covered if you are at home.",
            "all[all[the trip is long | the hotel has no kitchen] | not[you are at home]]",
        ),
        ("Staff other than interns are paid monthly.", "not[interns]"),
        (
            "Leave is paid if the employee is sick or injured, even if it is a holiday.",
            "the employee is sick or injured, even if it is a holiday",
        ),
    ] {
        let (source, provisions) = provisions(text);
        let found = provisions[0]
            .condition
            .as_ref()
            .map(|it| shown(it, &source));
        if found.as_deref() != Some(expected) {
            wrong.push(format!("{text}\n{found:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn other_lists_are_not_conditions() {
    for (text, kind) in [
        (
            "(1) The keeper must:\n(a) feed the dog; and\n(b) walk it.",
            ListKind::Duties,
        ),
        (
            "(1) The board must have regard to:\n(a) the cost; and\n(b) the risk.",
            ListKind::Factors,
        ),
        (
            "(1) The fee is:\n(a) $5, if it is small; and\n(b) $9, if it is big.",
            ListKind::Tiers,
        ),
        (
            "(1) If it is late, the board may:\n(a) cancel it; and\n(b) keep the fee.",
            ListKind::Consequences,
        ),
    ] {
        let (_, provisions) = provisions(text);
        assert_eq!(
            (provisions[0].list, provisions.len()),
            (Some(kind), 3),
            "{text}"
        );
    }
}

#[test]
fn another_subsection_can_set_a_provision_aside() {
    let (_, provisions) = provisions(
        "4 Fees\n(1) Subject to subsection (3), a fee is due.\n(2) Subsection (1) does not apply if it was lost.\n(3) A child pays half.",
    );
    let found = provisions[0]
        .overridden_by
        .iter()
        .map(|it| (it.clause.as_str(), it.disapplies));
    assert_eq!(Vec::from_iter(found), [("4(3)", false), ("4(2)", true)]);
}

#[test]
fn a_name_agrees_with_words_or_denies_them() {
    for (name, words, expected) in [
        ("convicted", "has not been convicted", Some(false)),
        ("not_convicted", "has not been convicted", Some(true)),
        ("able", "is unable to attend", Some(false)),
        ("noOrder", "is not under an order", Some(true)),
        ("resident", "is no longer a resident", Some(false)),
        ("income_ok", "the income exceeds the limit", None),
    ] {
        assert_eq!(sense(name, words).map(|it| it.agrees), expected, "{name}");
    }
}

#[test]
fn any_run_of_cue_words_is_read_without_panic() {
    let words = [
        "if",
        "unless",
        ",",
        "and",
        "or",
        "who",
        "(",
        ")",
        "must",
        "is",
        "é",
        "provided",
        "that",
        "However",
        ".",
        "other than",
        "then",
        ":\n(a)",
        ";\n(b)",
        "without good cause",
        "$5",
        "for",
    ];
    let mut seed = 7_usize;
    for _ in 0..1500 {
        let mut text = "(1)".to_owned();
        for _ in 0..9 {
            seed = seed.wrapping_mul(1_103_515_245).wrapping_add(12_345) % (1 << 31);
            text = format!("{text} {}", words[(seed >> 8) % words.len()]);
        }
        let (source, mut provisions) = provisions(&text);
        let step = 3 + seed % 7;
        let quotes = source.clauses().iter().flat_map(|clause| {
            let starts = (0..clause.words.len()).step_by(step);
            starts.map(move |at| (clause, Some(at..at + 3)))
        });
        provisions.extend(read_marked(
            &source,
            source.clauses(),
            &Marks::new(&source, quotes),
        ));
        for leaf in provisions
            .iter()
            .flat_map(|it| &it.condition)
            .flat_map(Formula::leaves)
        {
            assert!(!leaf.words.text(&source).is_empty(), "{text}");
        }
    }
}

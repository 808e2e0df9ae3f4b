//! Tests of resolving ids and quotes.

use super::split;
use crate::source::{CitationError, Source};

const ACT: &str = "\
## Part 1 Loans

### 6 Late fees

- (4) A member’s fee is **$250,000** — at [most](http://x.test) — if:
  - (a) the book is 15 days late; and
  - (b) the book is rare;

  and no notice was given.

- (5) A fee is waived if the book is rare.

### 7 Appeals

A member may appeal.

## Schedule 1 Forms

1 (1) Use the blue form.
";

fn ids(source: &Source, id: Option<&str>, quote: Option<&str>) -> String {
    let covered = source.resolve(id, quote).unwrap();
    let ids: Vec<_> = covered.iter().map(|clause| clause.id.as_str()).collect();
    ids.join(" ")
}

fn refusal(id: Option<&str>, quote: Option<&str>) -> CitationError {
    split(ACT).resolve(id, quote).unwrap_err()
}

#[test]
fn ids_are_accepted_in_their_usual_spellings() {
    let source = split(ACT);
    for (typed, id) in [
        ("s 6(4)", "6(4)"),
        ("s.6(4)", "6(4)"),
        ("section 6 (4)(a)", "6(4)(a)"),
        ("Paragraph 6(4)(A)", "6(4)(a)"),
        ("Art 6(5)", "6(5)"),
        ("Article 7", "7"),
        ("§\u{a0}6(5).", "6(5)"),
        ("26 U.S.C. § 6(5)", "6(5)"),
        ("6(4), closing words", "6(4)-closing"),
        ("6(4), opening words", "6(4)"),
        ("late fees", "6"),
        ("Part 1", "part-1"),
        ("Sch 1, paragraph 1(1)", "schedule-1-para-1(1)"),
    ] {
        assert_eq!(ids(&source, Some(typed), None), id, "{typed}");
    }
}

#[test]
fn a_section_number_is_ignored_only_where_the_document_has_none() {
    assert_eq!(
        ids(
            &split("(a) Fees. (1) Pay.\n(2) Wait."),
            Some("90.12(a)(2)"),
            None
        ),
        "(a)(2)"
    );
    assert!(
        split("(a) Pay.\n§ 5 Wait.")
            .resolve(Some("90.12(a)"), None)
            .is_err()
    );
}

#[test]
fn an_ambiguous_title_is_refused() {
    let source = split("# Leave\n## Who qualifies\nAll.\n# Pay\n## Who qualifies\nSome.\n");
    let error = source.resolve(Some("Who qualifies"), None).unwrap_err();
    assert_eq!(
        error.remedy.unwrap(),
        "Use one of these ids: who-qualifies, pay/who-qualifies."
    );
}

#[test]
fn an_unknown_id_gets_the_nearest() {
    let error = refusal(Some("s 6(4)(c)"), None);
    assert_eq!(error.message, "The source has no clause “s 6(4)(c)”.");
    assert_eq!(
        error.remedy.unwrap(),
        "The nearest ids are 6(4)(a), 6(4)(b), 6(4)."
    );
}

#[test]
fn quotes_are_found_however_they_were_typed() {
    let source = split(ACT);
    for (quote, covered) in [
        ("A member's fee is $250,000 - at most--if", "6(4)"),
        ("fee is **$250,000** — at [most](http://x.test)", "6(4)"),
        ("most](http://x.test) — if", "6(4)"),
        ("15\u{a0}days\n  late", "6(4)(a)"),
        ("(b) the book is rare", "6(4)(b)"),
        ("late; and (b) the book", "6(4)(a) 6(4)(b)"),
        ("late; and\n  - (b) the book", "6(4)(a) 6(4)(b)"),
        ("1 (1) Use the", "schedule-1-para-1(1)"),
    ] {
        assert_eq!(ids(&source, None, Some(quote)), covered, "{quote}");
    }
}

#[test]
fn an_id_takes_in_its_closing_words_but_not_its_limbs() {
    let source = split(ACT);
    assert_eq!(ids(&source, Some("6(5)"), Some("the book is rare")), "6(5)");
    assert_eq!(
        ids(&source, Some("6(4)"), Some("no notice")),
        "6(4)-closing"
    );
    assert_eq!(ids(&source, Some("Appeals"), Some("may appeal")), "7");
    assert_eq!(
        ids(&source, Some("6(4)"), Some("if: (a) the book")),
        "6(4) 6(4)(a)"
    );
    assert_eq!(
        refusal(Some("6(4)"), Some("15 days")).message,
        "The words “15 days” are not in clause 6(4) itself, but in 6(4)(a)."
    );
}

#[test]
fn quotes_that_prove_nothing_are_refused() {
    assert_eq!(
        refusal(None, Some("the book is rare")).message,
        "The words “the book is rare” are in several clauses: 6(4)(b), 6(5)."
    );
    for quote in ["5 days late", "fee is $250", "the book is lost", "(b)"] {
        assert!(
            refusal(None, Some(quote))
                .message
                .ends_with("are not in the source."),
            "{quote}"
        );
    }
    assert_eq!(
        refusal(Some("7"), Some(" \n")).message,
        "The quote is empty."
    );
    assert!(refusal(None, None).message.contains("names no clause"));
}

#[test]
fn a_number_does_not_run_across_clauses() {
    let source = split("- Class 5\n- .5 of the fee\n");
    assert_eq!(ids(&source, None, Some("Class 5")), "text/1");
    assert_eq!(ids(&source, None, Some(".5 of")), "text/2");
}

#[test]
fn a_highlight_is_the_part_of_the_words_that_a_quote_covers() {
    let source = split(ACT);
    let marked = |id: &str, quote: &str| {
        let clause = source.clause(id).unwrap();
        source
            .highlight(clause, quote)
            .map(|range| &clause.words[range])
    };
    assert_eq!(marked("6(4)", "member's  fee"), Some("member’s fee"));
    assert_eq!(
        marked("6(4)(a)", "late; and (b) the book"),
        Some("late; and")
    );
    assert_eq!(
        marked("6(4)(b)", "late; and (b) the book"),
        Some("the book")
    );
    assert_eq!(marked("6(5)", "15 days"), None);
}

#[test]
fn quotes_resolve_alike_in_a_document_long_enough_to_be_indexed() {
    let section = |n| format!("{n} (1) The fee for a permit of class {n}X is payable yearly.\n");
    let source = split(&(1..1500).map(section).collect::<String>());
    assert_eq!(
        ids(&source, None, Some("permit of class 1234X is")),
        "1234(1)"
    );
    let refusal = |quote| source.resolve(None, Some(quote)).unwrap_err().message;
    assert!(refusal("The fee for a permit").contains("several clauses: 1(1), 2(1)"));
    assert!(refusal("permit of class 1500X is").contains("not in the source"));
    assert_eq!(ids(&source, None, Some("499X is payable yearly")), "499(1)");
}

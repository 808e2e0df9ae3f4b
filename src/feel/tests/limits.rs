//! Large and deep input is refused, and whatever is accepted runs on a small stack.

use super::*;
use crate::feel::limits::{MAX_HEIGHT, MAX_NESTING, MAX_TEXT_BYTES};

/// Half of what a worker thread has, to leave room for its callers.
fn on_small_stack(work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new()
        .stack_size(1 << 20)
        .spawn(work)
        .unwrap()
        .join()
        .unwrap();
}

fn run(text: &str) -> String {
    outcome(text, &Scope::open())
}

#[test]
fn nesting_is_bounded() {
    on_small_stack(|| {
        let shapes = [
            ("(", "1", ")"),
            ("-", "age", ""),
            ("[", "1", "]"),
            ("abs(", "1", ")"),
            ("{a: ", "1", "}"),
            ("[1][", "1", "]"),
            ("if false then 0 else ", "1", ""),
            ("member in (", "member", ")"),
            (
                "some a in 1..1, b in 1..1, c in 1..1, d in 1..1 satisfies ",
                "true",
                "",
            ),
        ];
        for (open, core, close) in shapes {
            let nested = |depth: usize| {
                run(&format!(
                    "{}{core}{}",
                    open.repeat(depth),
                    close.repeat(depth)
                ))
            };
            let deepest = nested(MAX_NESTING - 1);
            assert!(
                !deepest.starts_with(|c: char| c == 'r' || c.is_uppercase()),
                "{open}: {deepest}"
            );
            assert_eq!(
                nested(1_000),
                "refused: the expression is nested more than 64 levels deep"
            );
        }
    });
}

#[test]
fn chains_and_length_are_bounded() {
    on_small_stack(|| {
        for (first, link, expected) in [
            ("1", "+1", "200"),
            ("false", " or false", "false"),
            ("nothing", ".a", "null"),
            ("none", "[true]", "[]"),
        ] {
            assert_eq!(
                run(&format!("{first}{}", link.repeat(MAX_HEIGHT - 1))),
                expected
            );
            assert_eq!(
                run(&format!("{first}{}", link.repeat(5_000))),
                "refused: the expression chains more than 200 operations"
            );
        }
        assert_eq!(
            run(&"1".repeat(MAX_TEXT_BYTES + 1)),
            "refused: the text is longer than 65536 bytes"
        );
    });
}

#[test]
fn work_and_built_values_are_bounded() {
    on_small_stack(|| {
        let growing = |first: &str, next: &str, count: usize| {
            let entries = (0..count).map(|index| {
                format!(
                    ", v{}: {}",
                    index + 1,
                    next.replace('_', &format!("v{index}"))
                )
            });
            run(&format!("{{v0: {first}{}}}", entries.collect::<String>()))
        };
        let steps = "Limit: the expression takes more than 1000000 steps to work out";
        let items = "Limit: the result would hold more than 100000 items";
        let text = "Limit: the result would hold more than 1000000 bytes of text";
        let depth = "Limit: the value is nested more than 64 levels deep";
        assert_eq!(
            run("some a in 1..9999, b in 1..9999 satisfies false"),
            steps
        );
        assert_eq!(run("for a in 1..1e15 return a"), items);
        assert_eq!(growing("1", "[_, _]", 50), steps);
        assert_eq!(growing("[1]", "concatenate(_, _)", 50), items);
        assert_eq!(growing("\"ab\"", "_ + _", 50), text);
        assert_eq!(
            growing(&format!("{:?}", "a".repeat(40)), "replace(_, \"a\", _)", 9),
            text
        );
        assert_eq!(growing("1", "[_]", 3_000), depth);
        assert_eq!(growing("1", "{a: _}", 3_000), depth);
        assert_eq!(
            read(&format!("{}{}", "[".repeat(99), "]".repeat(99)))
                .unwrap_err()
                .fault,
            Fault::Limit
        );
    });
}

#[test]
fn a_loop_pays_for_the_texts_that_it_tests_against_only_if_they_are_long() {
    let tested = |texts: usize, bytes: usize| {
        let texts = vec![format!("{:?}", "a".repeat(bytes)); texts].join(", ");
        run(&format!("some n in 1..5000 satisfies \"b\" in ({texts})"))
    };
    assert_eq!(tested(100, 32), "false");
    assert!(tested(2, 30_000).starts_with("Limit"));
}

#[test]
fn a_cell_may_list_thousands_of_values() {
    let codes: Vec<_> = (0..5_000).map(|code| format!("\"{code}\"")).collect();
    let cell = UnaryTests::parse(&codes.join(", "), &Scope::closed(), &Type::String).unwrap();
    assert_eq!(
        cell.matches(&"4999".into(), &(), &mut Notes::default()),
        Ok(true)
    );
}

//! What cannot be carried over is named, and never answers in silence.

use super::*;

fn refusal(bytes: &[u8]) -> Vec<Finding> {
    dmn::import("model.dmn", bytes).unwrap_err().findings
}

#[test]
fn a_decision_that_cannot_be_carried_over_blocks_sign_off() {
    let script = literal("n == 1").replace(
        "<literalExpression",
        r#"<literalExpression expressionLanguage="javascript""#,
    );
    let java = knowledge("java", &[], &[], "<context/>")
        .replace("<encapsulatedLogic", r#"<encapsulatedLogic kind="Java""#);
    for (requires, logic, reason, line) in [
        ("n", script, "is written in javascript", 2),
        ("n", String::new(), "has no logic", 2),
        ("n", literal("today()"), "today", 2),
        ("at", literal("at > at"), "time of day", 2),
        ("urn:other#n", literal("1"), "not in this file", 2),
        ("n", literal("sound"), "does not require", 2),
        (
            "n",
            "<functionDefinition/>".to_owned(),
            "function as a value",
            2,
        ),
        ("n", table("", "n", &[("1,000", "1")]), "1,000", 2),
        (
            "n",
            table(r#"hitPolicy="LAST""#, "n", &[("1", "1")]),
            "no hitPolicy “LAST”",
            2,
        ),
        (
            "n",
            table(r#"hitPolicy="PRIORITY""#, "n", &[("1", "1")]),
            "no output lists any",
            2,
        ),
        (
            "n",
            table("", "n", &[("1", "1")]).replace("<output/>", r#"<output typeRef="string"/>"#),
            "gives a number",
            2,
        ),
        ("*loop", literal("loop(1)"), "Recursion", 7),
        ("*loop", literal("1 + loop(1, 2)"), "Recursion", 7),
        (
            "*java",
            literal("java()"),
            "runs outside the model (Java)",
            8,
        ),
        ("*leaky", literal("leaky(1)"), "`n`", 9),
    ] {
        let imported = import(&model(&[
            decision("faulty", &[requires], &logic),
            decision("after", &["faulty"], &literal("[faulty]")),
            decision("sound", &["n"], &literal("n + 1")),
            fact("n", "number"),
            fact("at", "date and time"),
            knowledge("loop", &["a"], &["*loop"], &literal("loop(a)")),
            java.clone(),
            knowledge("leaky", &["a"], &[], &literal("a + n")),
        ]));
        let note = saying(&imported.notes, "“faulty” cannot be carried over");
        assert!(note.message.contains(reason), "{note:?} lacks {reason}");
        assert_eq!(
            (note.severity, note.line),
            (Severity::Warning, Some(line)),
            "{reason}"
        );
        let decision = compile(&imported.files);
        let shown = decision.check(None).findings;
        assert_eq!(
            saying(&shown, "where “faulty” comes from").severity,
            Severity::Error
        );
        assert_eq!(
            saying(&shown, "“faulty” cannot be carried over").code,
            "import_change"
        );
        let outputs = outcome(&decision, &json!({"n": 1, "at": null, "faulty": 5}));
        assert_eq!(outputs, json!({"after": [5], "sound": 2}), "{reason}");
    }
}

#[test]
fn what_could_change_an_answer_needs_a_waiver() {
    let definition = format!(
        r#"<itemDefinition name="tCode"><typeRef>string</typeRef>{}</itemDefinition>"#,
        text("allowedValues", "string length(?) = 2")
    );
    let counted = table(
        r#"hitPolicy="COLLECT" aggregation="COUNT""#,
        "n",
        &[("> 1", "1"), ("> 2", "1")],
    );
    for (logic, words) in [
        (
            literal("code"),
            "“string length(?) = 2” in “code” are not enforced",
        ),
        (counted.clone(), "Some engines count each output once"),
        (
            counted.replacen("<rule>", "<rules/><rules>x</rules><rule>", 1),
            "The <rules> in “d” is left out",
        ),
        (
            format!(r#"<variable name="d" typeRef="number"/>{}"#, literal("[n]")),
            "declared as a number but gives a list",
        ),
    ] {
        let elements = [
            definition.clone(),
            fact("code", "tCode"),
            fact("n", "number"),
            decision("d", &["n", "code"], &logic),
        ];
        let shown = compile(&import(&model(&elements)).files)
            .check(None)
            .findings;
        assert_eq!(saying(&shown, words).severity, Severity::Warning);
    }
}

#[test]
fn a_file_that_gives_no_draft_is_refused_at_its_line() {
    let one = literal("1");
    let entities = format!("<!DOCTYPE d [<!ENTITY a \"aaaa\">]>{}", model(&[]));
    let attributes = String::from_iter((0..500).map(|it| format!(" a{it}=\"\"")));
    for (text, words, line) in [
        (String::new(), "not well-formed", 1),
        (CAMUNDA[..900].to_owned(), "not well-formed", 0),
        (
            CAMUNDA.replace("20191111", "20240513"),
            "not a model in DMN 1.1 to 1.5",
            2,
        ),
        (entities, "DOCTYPE", 1),
        (model(&[]), "no decision", 1),
        (model(&["<a>".repeat(100_000)]), "nest more than 64", 2),
        (
            model(&[format!("<a{attributes}/>")]),
            "more than 100 attributes",
            2,
        ),
        (
            model(&[decision("a", &["b"], &one), decision("b", &["a"], &one)]),
            "a → b → a",
            2,
        ),
        (
            model(&[decision("a", &[], &one), decision("a", &[], &one)]),
            "used twice",
            3,
        ),
        (
            model(&[decision("a", &[], &literal("1 +"))]),
            "“a” cannot be carried over",
            2,
        ),
        (
            export(&round_trips::manual()).replace("hit_policy", "hit"),
            "damaged",
            4,
        ),
        (" ".repeat(33 << 20), "larger than 32 MiB", 1),
    ] {
        let findings = refusal(text.as_bytes());
        assert!(
            line == 0 || saying(&findings, words).line == Some(line),
            "{findings:?}"
        );
        saying(&findings, words);
    }
    assert_eq!(
        saying(&refusal(b"<a>\n\xE9</a>"), "not valid UTF-8").line,
        Some(2)
    );
}

#[test]
fn calls_nest_only_so_deep() {
    let nested = |levels: usize| {
        let call = format!("{}1{}", "f(".repeat(levels), ")".repeat(levels));
        import(&model(&[
            knowledge("f", &["a"], &[], &literal("a + 1")),
            decision("deep", &["*f"], &literal(&call)),
            decision("sound", &[], &literal("1")),
        ]))
    };
    saying(&nested(17).notes, "more than 16 deep");
    assert!(
        nested(8)
            .notes
            .iter()
            .all(|it| !it.message.contains("deep"))
    );
}

#[test]
fn models_and_types_that_double_at_each_step_are_refused() {
    let mut elements = vec![knowledge("f0", &["a"], &[], &literal("a + a"))];
    for n in 1..15 {
        let body = literal(&format!("f{0}(a) + f{0}(a) + f{0}(a) + f{0}(a)", n - 1));
        elements.push(knowledge(
            &format!("f{n}"),
            &["a"],
            &[&format!("*f{}", n - 1)],
            &body,
        ));
    }
    elements.push(decision("d", &["*f14"], &literal("f14(1)")));
    saying(
        &refusal(model(&elements).as_bytes()),
        "longer than 65536 bytes",
    );

    let definition = |n: usize| {
        let fields = String::from_iter((0..10).map(|it| {
            format!(
                r#"<itemComponent name="c{it}"><typeRef>t{}</typeRef></itemComponent>"#,
                n + 1
            )
        }));
        format!(r#"<itemDefinition name="t{n}">{fields}</itemDefinition>"#)
    };
    let mut elements = Vec::from_iter((0..10).map(definition));
    elements.extend([fact("x", "t0"), decision("d", &["x"], &literal("x"))]);
    saying(
        &refusal(model(&elements).as_bytes()),
        "too large or too deep",
    );
}

#[test]
fn files_inside_an_export_cannot_leave_the_draft() {
    let escaping =
        export(&round_trips::manual()).replace("\"tests/returns.yaml\"", "\"../returns.md\"");
    saying(&refusal(escaping.as_bytes()), "damaged");
}

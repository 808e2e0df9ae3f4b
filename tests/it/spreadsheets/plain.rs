//! Sheets that were made with no knowledge of our layout.

use std::io::{Cursor, Write};

use countersign::exchange::sheet::xlsx::{self, Unreadable};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use serde_json::json;

use super::{files, obstacles, read, rules};
use crate::support::counterpart;
use crate::support::office::Office;

const CLEAN: &str = "age,member,fee\n<18,any,0\n>=18,yes,7.50\n>=18,no,1250.25\n";

#[test]
fn a_table_is_the_same_however_it_was_saved() {
    let expected = [
        "age < 18 -> 0",
        "age >= 18; member true -> 7.50",
        "age >= 18; member false -> 1250.25",
    ];
    for text in [
        CLEAN,
        "age;member;fee\r\n<18;any;0\r\n>=18;yes;7,50\r\n>=18;no;1.250,25\r\n",
        "Fees, 2027\nPrepared by,Finance\n\n,,\nAGE,Member,FEE\n\nUnder 18,ANY,0\n\n18+,YES,$7.50\n18 or over,No,\"$1,250.25\"\n\nFees are set each year.\n",
        "\tAge (years)\tMember?\tFee (€)\n\t< 18\t\t0\n\t≥ 18\tWAHR\t7,50 €\n\t≥ 18\tFALSCH\t1 250,25 €\n",
        "U,When,,Then\n,age,member,fee\n1,<18,-,0\n2,>=18,true,7.50\n3,>=18,false,1250.25\n",
        "out: fee,in: age,in: member\n0,<18,-\n7.50,>=18,true\n1250.25,>=18,false\n",
        ",age,member,fee\n0,<18,-,0\n1,>=18,True,7.50\n2,>=18,False,1250.25\n",
        "age,member,fee\nnumber,boolean,number\n<18,-,0\n>=18,1,7.50\n>=18,0,1250.25\n",
    ] {
        assert_eq!(rules(read(text, json!({}))), expected, "{text}");
    }
    assert_eq!(
        files(read(CLEAN.to_uppercase().replace(',', ";"), json!({}))),
        files(read(CLEAN, json!({})))
    );
    assert_eq!(
        rules(read("A\u{302}ge re\u{301}el,fee\n<5,1\n", json!({}))),
        ["âge_réel < 5 -> 1"]
    );
}

#[test]
fn conditions_are_read_as_people_write_them() {
    for (typed, feel) in [
        ("18-65", "[18..65]"),
        ("18 – 65 years", "[18..65]"),
        ("-10--5", "[-10..-5]"),
        ("between 1 and 5", "[1..5]"),
        ("18 to under 65", "[18..65)"),
        ("over 500 up to and including 999.5", "(500..999.5]"),
        (">5 and <=10", "(5..10]"),
        ("18 <= x < 65", "[18..65)"),
        ("]1..5[", "(1..5)"),
        ("up to 7 days", "<= 7"),
        ("greater than or equal to 5", ">= 5"),
        ("Exceeding 500 but not exceeding 900", "(500..900]"),
        ("within 30 days", "<= 30"),
        ("all except gold", r#"not("gold")"#),
        ("5-10%", "[0.05..0.1]"),
        ("> 2,5", "> 2.5"),
        ("1,2,3", "1, 2, 3"),
        ("< 5, 65 or over", "< 5, >= 65"),
        ("not(1, 2)", "not(1, 2)"),
        ("<> 0", "not(0)"),
        ("before 13/04/2027", r#"< date("2027-04-13")"#),
        (
            "2027-01-01 - 2027-03-31",
            r#"[date("2027-01-01")..date("2027-03-31")]"#,
        ),
        ("April 1, 2027 or later", r#">= date("2027-04-01")"#),
        (
            "gold, rose gold or “a, b”",
            r#""gold", "rose gold", "a, b""#,
        ),
        ("anything but gold", r#"not("gold")"#),
        (r#"pipe 5", pipe 6""#, r#""pipe 5\"", "pipe 6\"""#),
        ("1 or 2; 5-7, 9", "1, 2, [5..7], 9"),
        ("Rho\u{302}ne", r#""Rhône""#),
        ("“Rho\u{302}ne”", "\"Rho\u{302}ne\""),
        ("007", r#""007""#),
        ("formula: odd(?), 2", "odd(?), 2"),
    ] {
        let heading = if typed.contains("odd") {
            "x (number)"
        } else {
            "x"
        };
        let text = format!("sep=\t\n{heading}\tfee\n{typed}\t1\n");
        assert_eq!(
            rules(read(text, json!({}))),
            [format!("x {feel} -> 1")],
            "{typed}"
        );
    }
    let bands = "Income from,Income to,Rate\n0,9999,0%\n10000,,12.5%\n";
    assert_eq!(
        rules(read(bands, json!({}))),
        ["income [0..9999] -> 0", "income >= 10000 -> 0.125"]
    );
    let default = "tier,fee\nresident,1\nnot resident,2\nOtherwise,3\n";
    assert_eq!(
        rules(read(default, json!({})))[1..],
        [r#"tier not("resident") -> 2"#, "default -> 3"]
    );
}

#[test]
fn what_could_mean_two_things_is_asked_and_then_follows_the_answer() {
    for (text, question, answers, last_rule) in [
        (
            "x;fee\n>0;1,500\n",
            "“1,500” in B2 could mean “1500” or “1.500”",
            json!({"decimal": "point"}),
            "x > 0 -> 1500",
        ),
        (
            "x;fee\n1,2;5\n",
            "could mean “1 or 2” or “1.2”",
            json!({"decimal": "comma"}),
            "x 1.2 -> 5",
        ),
        (
            "x;fee\n<0;2,5\n0;2.5\n>0;1.500\n",
            "disagree",
            json!(null),
            "",
        ),
        (
            "x,fee\n03/04/2025,1\n",
            "3 April 2025",
            json!({"dates": "month-first"}),
            r#"x date("2025-03-04") -> 1"#,
        ),
        (
            "x,band,fee\n<5,low,1\n>=5,high,2\n",
            "“band” could be a condition or a result",
            json!({"outputs": "B,Fee"}),
            r#"x >= 5 -> "high", 2"#,
        ),
        (
            "fee,x\n1,<5\n2,>=5\n",
            "“x” looks like a condition",
            json!({"outputs": "fee"}),
            "x >= 5 -> 2",
        ),
        (
            "x,fee\n0-18,1\n18-65,2\n",
            "{x: 18}",
            json!({"hit_policy": "first"}),
            "x [18..65] -> 2",
        ),
        (
            "x,fee\n1,5\n2,free\n",
            "“free” in B3 does not",
            json!({"types": "fee=text"}),
            r#"x 2 -> "free""#,
        ),
        (
            "x,fee\nunder 10k,5\n",
            "starts like a number",
            json!({"types": "x=text"}),
            r#"x "under 10k" -> 5"#,
        ),
        (
            "seat,fee\n1E5,5\n",
            "“1E5” in A2 could be a number, a code",
            json!({"types": "seat=text"}),
            r#"seat "1E5" -> 5"#,
        ),
        (
            "x,account\n<5,1.23457E+11\n",
            "that the spreadsheet cut short",
            json!({"types": "account=number"}),
            "x < 5 -> 123457000000",
        ),
        (
            "Due date,fee\n<46478,0\n>=46478,5\n",
            "a date that has lost its format",
            json!({"types": "due_date=number"}),
            "due_date >= 46478 -> 5",
        ),
        (
            "zone,x,fee\na,<5,1\n,>=5,2\nb,<5,3\n,>=5,4\n",
            "repeat the cell above",
            json!({"blanks": "above", "outputs": "fee"}),
            r#"zone "b"; x >= 5 -> 4"#,
        ),
    ] {
        let asked = read(text, json!({}));
        assert!(
            asked.files.is_none() && obstacles(&asked).contains(question),
            "{text}: {}",
            obstacles(&asked)
        );
        if !answers.is_null() {
            assert_eq!(rules(read(text, answers)).last().unwrap(), last_rule);
        }
    }
}

#[test]
fn a_fault_is_named_at_its_cell() {
    for (text, message) in [
        (
            "x,fee\n65-18,1\n<5,2\n",
            "Cell A2: “65-18” is a range that ends before",
        ),
        (
            "x,fee\n<5,1\n>=5,2,50\n",
            "Cell C3: “50” is under no heading",
        ),
        ("x,fee\n<5,1\n>=5\n", "Cell B3: the rule has no result"),
        (
            "x,fee\n<5,#REF!\n>=5,1\n",
            "Cell B2: it shows the error #REF!",
        ),
        ("x,fee\n<5,=A2*2\n", "looks like a spreadsheet formula"),
        (
            "x,fee\ngold,1\nGold,2\n",
            "Cell A3: “Gold” and “gold” differ only in letter case",
        ),
        (
            "x,fee\nnot applicable,1\n",
            "could be that text, or anything but “applicable”",
        ),
        (
            "x,fee\n<5 days,1\n>2 weeks,2\n",
            "Cell A3: “>2 weeks” is in week",
        ),
        ("x,fee\n<5,5%\n>=5,10\n", "could mean 10 or 10%"),
        ("x,fee\n<5,5%\n>=5,0.5\n", "could mean 0.5 or 0.5%"),
        (
            "Days late,fee\n0,0\nover 2 weeks,2\n",
            "Cell A3: “over 2 weeks” is in week, but its heading is in day",
        ),
        ("x;fee\na, “b, “c;1\n", "neither text nor a list of texts"),
        ("x,fee\nuntil 2027-03-31,1\n", "starts like a number"),
        ("x,fee\n1/13/27,1\n", "write the year with four digits"),
        (
            "x,fee\n<5,1\n> limit,2\n",
            "Cell A3: The cell for “x” reads “> limit”",
        ),
        (
            "Hit policy: sometimes\nx,fee\n<5,1\n",
            "“sometimes” is not a hit policy",
        ),
        ("<5,1\n>=5,2\n", "No row looks like headings"),
        ("x,X,fee\n<5,<5,1\n", "“x” is used twice"),
        ("", "empty"),
    ] {
        let refused = read(text, json!({}));
        assert!(
            refused.files.is_none() && obstacles(&refused).contains(message),
            "{text}: {}",
            obstacles(&refused)
        );
    }
}

#[test]
fn a_workbook_by_openpyxl_is_read_once_its_formulas_have_values() {
    let (Some(mut python), Some(office)) = (counterpart::python(), Office::with(&["soffice"]))
    else {
        return;
    };
    let path = office.path("rebates.xlsx");
    python
        .arg(counterpart::script("workbooks.py"))
        .arg("write")
        .arg(&path);
    assert!(python.status().unwrap().success());
    let refused = obstacles(&read(office.read("rebates.xlsx"), json!({})));
    for expected in [
        "Cell E5: its formula has no saved value",
        "Rows 6 and 7 are hidden or struck out",
    ] {
        assert!(refused.contains(expected), "{refused}");
    }

    office.convert(&[path], "saved.xlsx:Calc MS Excel 2007 XML");
    let answers = json!({"hidden": "skip", "outputs": "rate,cap"});
    let reading = read(office.read("rebates.saved.xlsx"), answers);
    let noted = &reading
        .files
        .as_ref()
        .unwrap_or_else(|| panic!("{}", obstacles(&reading)))["tables/rebates.dmn.yaml"];
    for expected in [
        "Staff pay nothing",
        "hidden sheet “Last year”",
        "“Cap” has formulas",
        "5% is 0.05",
    ] {
        assert!(noted.contains(expected), "{noted}");
    }
    assert_eq!(
        reading.tables[0].rows[1].cells[0].origin.as_deref(),
        Some("merged with A4")
    );
    assert_eq!(
        rules(reading),
        [
            r#"plan "basic"; age [18..65]; starts date("2027-04-01") -> 0.07, 0.3"#,
            r#"plan "basic"; age > 65; starts date("2027-04-01") -> 0.125, 0.1"#,
            r#"plan "plus"; starts > date("2027-04-01") -> 0.15, 1500.50"#,
        ]
    );
}

#[test]
fn what_a_spreadsheet_program_spoilt_is_not_taken_at_face_value() {
    let mut book = Workbook::new();
    for name in ["Fees", "Fines"] {
        let sheet = book.add_worksheet().set_name(name).unwrap();
        sheet.write_row(0, 0, ["days", "fee"]).unwrap();
        let day = ExcelDateTime::from_ymd(2027, 1, 5).unwrap();
        sheet
            .write_with_format(1, 0, &day, &Format::new().set_num_format("d-mmm"))
            .unwrap();
        sheet.write(1, 1, 2_f64.powi(53)).unwrap();
        sheet.write_row(2, 0, ["over 5", "2"]).unwrap();
    }
    let bytes = book.save_to_buffer().unwrap();
    assert!(obstacles(&read(&bytes, json!({}))).contains("one of: Fees, Fines"));
    let refused = obstacles(&read(
        &bytes,
        json!({"sheet": "fines", "types": "days=number"}),
    ));
    assert!(
        refused.contains("A2: it holds the date 2027-01-05") && refused.contains("15 digits"),
        "{refused}"
    );
}

#[test]
fn a_workbook_costs_what_it_holds_and_no_more_than_the_limits() {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    sheet
        .write_row_matrix(0, 0, [["x", "fee"], ["<5", "1"]])
        .unwrap();
    sheet.write(1_048_575, 16_383, "far away").unwrap();
    let sparse = book.save_to_buffer().unwrap();
    assert_eq!(rules(read(&sparse, json!({}))), ["x < 5 -> 1"]);
    assert_eq!(
        xlsx::read(&sparse[..sparse.len() / 2]).unwrap_err(),
        Unreadable::Damaged
    );

    let long = "x".repeat(30_000);
    book.add_worksheet()
        .merge_range(0, 0, 2_000, 0, &long, &Format::new())
        .unwrap();
    assert_eq!(
        xlsx::read(&book.save_to_buffer().unwrap()).unwrap_err(),
        Unreadable::TooMuch
    );

    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let stored =
        zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    archive.start_file("xl/workbook.xml", stored).unwrap();
    archive.write_all(b"x").unwrap();
    let mut swollen = archive.finish().unwrap().into_inner();
    let directory = memchr::memmem::find(&swollen, b"PK\x01\x02").unwrap();
    swollen[directory + 24..directory + 28].copy_from_slice(&(1_u32 << 30).to_le_bytes());
    assert_eq!(xlsx::read(&swollen).unwrap_err(), Unreadable::Swollen);
}

#[test]
fn a_remark_reaches_the_signer_and_survives_an_export() {
    use countersign::policy::Policy;
    let warnings = |files: &countersign::files::Files| {
        let findings = countersign::decision::Decision::compile(files)
            .unwrap()
            .check(None)
            .findings;
        Vec::from_iter(
            findings
                .into_iter()
                .filter(|it| it.code == "import_change")
                .map(|it| it.message),
        )
    };
    let imported = files(read(
        format!("{CLEAN}Staff pay nothing at all.\n"),
        json!({}),
    ));
    assert_eq!(
        warnings(&imported),
        ["From the import: Row 5 is not a rule, and has no effect: “Staff pay nothing at all.”"]
    );
    let exported = countersign::exchange::sheet::export_xlsx(&imported).unwrap();
    assert_eq!(
        warnings(&files(read(exported.bytes, json!({})))),
        warnings(&imported)
    );

    let second = read("kind,status\ncat,pet\n\nsize,colour\nbig,red\n", json!({}));
    assert!(
        second.notes[0]
            .message
            .starts_with("Row 4 is read as a rule, though")
    );
}

#[test]
fn a_heading_says_whether_its_end_of_a_range_is_included() {
    for (headings, range) in [
        ("Over,But not over", "value (0..10]"),
        ("Pay at least,Pay less than", "pay [0..10)"),
        ("Age >=,Age <", "age [0..10)"),
        ("From (exclusive),To", "value (0..10]"),
        ("Score low,Score high", "score [0..10]"),
        ("Min. age,Up to", "age [0..10]"),
    ] {
        let text = format!("{headings},fee\n0,10,1\n");
        let meant = [format!("{range} -> 1")];
        assert_eq!(rules(read(text, json!({}))), meant, "{headings}");
    }
}

#[test]
fn a_bound_that_only_a_format_shows_is_read() {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    sheet.write_row(0, 0, ["age", "fee"]).unwrap();
    for (row, age, shown) in [(1_u32, 18, "\"< \"0"), (2, 65, "0\\+")] {
        let format = Format::new().set_num_format(shown);
        sheet.write_with_format(row, 0, age, &format).unwrap();
        sheet.write(row, 1, row).unwrap();
    }
    assert_eq!(
        rules(read(book.save_to_buffer().unwrap(), json!({}))),
        ["age < 18 -> 1", "age >= 65 -> 2"]
    );
}

#[test]
fn what_may_not_be_meant_as_it_is_read_is_put_to_the_signer() {
    let waived = |text: &str| {
        let files = files(read(text, json!({})));
        let table = files["tables/fees.dmn.yaml"].clone();
        Some(table).filter(|it| it.contains("changes_answers"))
    };
    for (text, words) in [
        ("Income over,fee\n0,1\n100,2\n", "sounds like a limit"),
        ("Age >=,fee\n18,1\n65,2\n", "sounds like a limit"),
        ("Age,fee\nunder 6 months,0\n18+,2\n", "without a unit"),
        ("Zone,fee\nUK,1\nRest of world,2\n", "only that word"),
        ("Zone,fee\nUK,1\nEU,2\nTotal,3\n", "a word for a total"),
        ("x,fee,note\n<5,900\n>=5,1,500\n", "moved along"),
    ] {
        assert!(waived(text).is_some_and(|it| it.contains(words)), "{text}");
    }
    for text in [
        "Over age?,fee\nyes,1\nno,2\n",
        "Hours per week,fee\nunder 6 hours,0\n6+,2\n",
        "Zone,fee\nUK,1\nAny other,2\n",
        "Amount due,fee\n<500,1\n500-46478,2\n",
        "Income,rate\n<46478,1E-05\n",
        "Zone,fee\nUK,1\nother than UK,2\n",
    ] {
        assert_eq!(waived(text), None);
    }
}

#[test]
fn words_that_are_struck_out_do_not_count_as_values() {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    let (struck, plain) = (Format::new().set_font_strikethrough(), Format::new());
    sheet.write_row(0, 0, ["tier", "fee"]).unwrap();
    sheet.write_row(1, 0, ["bronze", "1"]).unwrap();
    sheet
        .write_rich_string(2, 0, &[(&struck, "gold, "), (&plain, "silver")])
        .unwrap();
    sheet.write(2, 1, 2).unwrap();
    let refused = obstacles(&read(book.save_to_buffer().unwrap(), json!({})));
    assert!(
        refused.starts_with("Cell A3: some of its words are struck out"),
        "{refused}"
    );
}

#[test]
fn the_word_default_among_texts_is_in_doubt_unless_it_is_quoted() {
    let is_in_doubt = |cell: &str| {
        let reading = read(format!("status,fee\ncurrent,0\n{cell},50\n"), json!({}));
        reading.notes.iter().any(|it| it.code == "default_row")
    };
    assert!(is_in_doubt("Default"));
    assert!(!is_in_doubt(r#""""default""""#) && !is_in_doubt("Otherwise"));
}

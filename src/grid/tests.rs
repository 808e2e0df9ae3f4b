use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const UNKNOWN: Locale = Locale {
    decimal: None,
    dates: None,
};

/// Each row as `line:cell/cell`.
fn rows(text: &str) -> String {
    let rows = read_csv(text.as_bytes()).unwrap().rows;
    let shown = rows
        .iter()
        .map(|row| format!("{}:{}", row.line, row.cells.join("/")));
    Vec::from_iter(shown).join(" ")
}

#[test]
fn the_separator_is_found_whatever_else_the_cells_hold() {
    for (text, expected) in [
        ("a,b\n1,2", "1:a/b 2:1/2"),
        ("a;b\r\n1,5;2,5\r\n", "1:a/b 2:1,5/2,5"),
        ("a, m;b\r1,5;2\r", "1:a, m/b 2:1,5/2"),
        ("a\tb\n1,5\tx;y\n", "1:a/b 2:1,5/x;y"),
        ("a; b\n1,5; 2,5\n3,5; 4,5", "1:a/ b 2:1,5/ 2,5 3:3,5/ 4,5"),
        ("a,b\n5,1;2\n7,3;4", "1:a/b 2:5/1;2 3:7/3;4"),
        ("a;x,b\n1,2\n", "1:a;x/b 2:1/2"),
        ("a|b\n1|2\n", "1:a/b 2:1/2"),
        ("a,b\n1,x;y\n2,x;y\n", "1:a/b 2:1/x;y 3:2/x;y"),
        ("\"a;b\",c\n\"1;2\",3\n", "1:a;b/c 2:1;2/3"),
        (
            "Fees, 2027\na;b\n1;2\nOne, two\nThree, four",
            "1:Fees, 2027 2:a/b 3:1/2 4:One, two 5:Three, four",
        ),
        ("\u{feff}sep=;\na,b;c\n", "2:a,b/c"),
        ("a\n1\n", "1:a 2:1"),
        ("", ""),
    ] {
        assert_eq!(rows(text), expected, "{text:?}");
    }
}

#[test]
fn rows_are_numbered_as_a_spreadsheet_numbers_them() {
    assert_eq!(
        rows("\r\na,b\r\n\r\n , \r\n\"x\r\ny\",1\r\n\r\n\r\n2,,\r\n"),
        "2:a/b 5:x\ny/1 8:2"
    );
    assert_eq!(
        [0, 25, 26, 701, 702].map(|column| address(3, column)),
        ["A3", "Z3", "AA3", "ZZ3", "AAA3"]
    );
    assert_eq!(
        key(" Days\u{a0} LATE-on_loan.Day "),
        "days_late_on_loan.day"
    );
}

#[test]
fn a_file_that_cannot_be_read_whole_says_why() {
    let fault = |bytes: &[u8]| read_csv(bytes).unwrap_err();
    assert_eq!(fault(b"a,b\n1,\"x\n2,y\n"), CsvError::OpenQuote { line: 2 });
    assert_eq!(fault(b"a,b\ncaf\xE9,1"), CsvError::NotText { line: 2 });
    assert_eq!(fault(b"PK\x03\x04"), CsvError::Workbook);
    assert_eq!(
        fault("a\n".repeat(MAX_ROWS + 1).as_bytes()),
        CsvError::TooManyRows
    );
    assert_eq!(
        fault(format!("{}a", ",".repeat(MAX_CELLS)).as_bytes()),
        CsvError::TooManyCells
    );
    assert_eq!(
        read_csv(b"\xFF\xFEa\0\t\0\xE9\0").unwrap().rows[0].cells,
        ["a", "é"]
    );
}

#[test]
fn numbers_are_exact_however_they_are_written() {
    for (typed, meant) in [
        (" 12 ", "12"),
        ("12,50", "12.50"),
        ("0,500", "0.500"),
        ("1234.567", "1234.567"),
        ("1.500,25 €", "1500.25"),
        ("-$1,500.25", "-1500.25"),
        ("CHF −1'500", "-1500"),
        ("1\u{a0}500\u{202f}000,5", "1500000.5"),
        ("12,34,567", "1234567"),
        ("1,5E-3", "0.0015"),
        ("+.5", "0.5"),
        ("9,007,199,254,740,993", "9007199254740993"),
    ] {
        assert_eq!(UNKNOWN.number(typed).unwrap().to_string(), meant);
    }
    let too_long = "1".repeat(40);
    for typed in [
        "", "1,50,0", "1 2", "1, 200", "5%", "12.", "-", "-$-5", "$5€", "(5)", "1.2.3", "5 kg",
        &too_long,
    ] {
        assert!(
            !UNKNOWN.number(typed).unwrap_err().is_ambiguous(),
            "{typed}"
        );
    }
    assert_eq!(UNKNOWN.amount("7,5 %").unwrap().unit.unwrap(), "%");
}

#[test]
fn dates_are_read_in_figures_and_in_words() {
    for typed in [
        "2027-04-13",
        "2027/4/13",
        "13.04.2027",
        "4/13/2027",
        "13-Apr-2027",
        "Tuesday, April 13th, 2027",
        "13 APRIL 2027",
        "2027-04-13T00:00:00",
    ] {
        assert_eq!(
            UNKNOWN.date(typed).unwrap().to_string(),
            "2027-04-13",
            "{typed}"
        );
    }
    for typed in [
        "2027-02-30",
        "2027-13-04",
        "13/04/27",
        "2027-04-13 09:30",
        "46000",
        "1.500.000",
    ] {
        assert!(!UNKNOWN.date(typed).unwrap_err().is_ambiguous(), "{typed}");
    }
    assert_eq!(
        ["Yes", "FALSCH"].map(|it| boolean(it).unwrap()),
        [true, false]
    );
    assert!(boolean("maybe").is_err());
}

#[test]
fn a_cell_with_two_meanings_waits_for_another_to_settle_it() {
    let doubt = UNKNOWN.number("1,500").unwrap_err().to_string();
    assert!(
        doubt.starts_with("“1,500” could be 1500 or 1.5;"),
        "{doubt}"
    );
    let doubt = UNKNOWN.date("03/04/2025").unwrap_err().to_string();
    assert!(doubt.contains("3 April 2025 or 4 March 2025"), "{doubt}");

    let german = UNKNOWN.settled_by(["7", "1.000", "2,5", "13.04.2025"]);
    assert_eq!(german.number("1.500").unwrap().to_string(), "1500");
    assert_eq!(german.date("03/04/2025").unwrap().to_string(), "2025-04-03");
    assert_eq!(
        german.date("April 3, 2025").unwrap().to_string(),
        "2025-04-03"
    );
    assert!(german.number("2.5").is_err() && german.date("04/13/2025").is_err());
    assert_eq!(german.settled_by(["2.5"]), german);
    assert_eq!(
        UNKNOWN.settled_by(["2,5", "2.5", "13/04/2025", "04/13/2025"]),
        UNKNOWN
    );
}

#[test]
fn no_written_cell_starts_a_formula() {
    let mut writer = CsvWriter::new();
    writer.row(["=1+1", " @x", "-1+1", "-1.5", "a;=b", "'+", "it's"]);
    let written = String::from_utf8(writer.take()).unwrap();
    assert_eq!(
        written,
        "\u{feff}'=1+1, '@x,'-1+1,-1.5,\"a;'=b\",''+,it's\r\n"
    );
    assert!(writer.take().is_empty());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]
    #[test]
    fn what_is_written_reads_back(table in prop::collection::vec(prop::collection::vec("[-=+@'\";,|\t\n a1é]{0,6}", 3), 1..5)) {
        let table = Vec::from_iter(table.into_iter().map(|row| [row, vec!["end".to_owned()]].concat()));
        let mut writer = CsvWriter::new();
        table.iter().for_each(|row| writer.row(row));
        let read = read_csv(&writer.take()).unwrap().rows;
        prop_assert_eq!(Vec::from_iter(read.into_iter().map(|row| row.cells)), table);
    }
}

use serde_json::json;

use super::results::{Line, write};
use super::*;
use crate::decision::{Domain, ValueType};
use crate::grid::{DateOrder, DecimalMark, read_csv};

fn column(name: &str, ty: ValueType, required: bool) -> Column {
    Column {
        path: name.split('.').map(str::to_owned).collect(),
        domain: Some(Domain::of(ty)),
        required,
    }
}

fn form() -> Form {
    let mut tier = column("tier", ValueType::String, true);
    tier.domain.as_mut().unwrap().values = ["Gold".into(), "Silver".into()].into();
    Form {
        columns: vec![
            column("loan.amount", ValueType::Number, true),
            column("loan.due_on", ValueType::Date, true),
            tier,
            column("renewed", ValueType::Boolean, false),
        ],
        judgements: vec!["hardship".to_owned()],
        ..Form::default()
    }
}

fn read_as(sheet: &str, form: &Form, locale: Locale) -> Result<Vec<Result<Value, String>>, String> {
    let cases = Cases::read(read_csv(sheet.as_bytes()).unwrap(), form, locale)?;
    Ok(Vec::from_iter(
        cases
            .rows
            .into_iter()
            .map(|it| it.inputs.map_err(|it| it.detail)),
    ))
}

fn read(sheet: &str) -> Result<Vec<Result<Value, String>>, String> {
    read_as(sheet, &form(), Locale::default())
}

#[test]
fn a_sheet_as_people_save_it_gives_the_cases_of_a_clean_one() {
    let clean = read(
        "loan.amount,loan.due_on,tier,renewed\n1500.25,2027-04-13,Gold,true\n2000,2027-04-01,Silver,\n",
    );
    let first = json!({"loan": {"amount": 1500.25, "due_on": "2027-04-13"}, "tier": "Gold", "renewed": true});
    assert_eq!(clean.as_ref().unwrap()[0], Ok(first));
    for sheet in [
        "\u{feff}April's loans;;;\r\n\r\nCase;TIER;Loan amount;Loan due on;Renewed\r\nA;gold;1.500,25;13/04/2027;Yes\r\n;;;;\r\nB; SILVER ;2.000;01/04/2027;\r\n",
        "Loan › amount\tloan-due-on\ttier\trenewed\t\n1,500.25\t13 April 2027\tGold\tY\t\n2,000\t1 Apr 2027\tSilver\n",
    ] {
        assert_eq!(read(sheet), clean, "{sheet}");
    }
}

#[test]
fn a_cell_in_doubt_fails_its_row_until_it_is_settled() {
    let sheet = "loan.amount;loan.due_on;tier\n1,500;2027-04-01;Gold\n7;03/04/2027;Gold\n;2027-04-01;Gold\n7;2027-04-01;Gold;x\n7;2027-04-01;Gold\n";
    let rows = read(sheet).unwrap();
    let places = rows.iter().map(|it| it.as_ref().err().map(|it| &it[..2]));
    assert_eq!(
        Vec::from_iter(places),
        [Some("A2"), Some("B3"), Some("A4"), Some("D5"), None]
    );
    let locale = Locale {
        decimal: Some(DecimalMark::Comma),
        dates: Some(DateOrder::MonthFirst),
    };
    let rows = read_as(sheet, &form(), locale).unwrap();
    assert_eq!(
        rows[0].as_ref().unwrap()["loan"]["amount"].as_f64(),
        Some(1.5)
    );
    assert_eq!(rows[1].as_ref().unwrap()["loan"]["due_on"], "2027-03-04");
}

#[test]
fn a_header_in_doubt_refuses_the_sheet() {
    for (header, cause) in [
        ("a,b,c", "No row is a header"),
        (
            "loan.amount,tier,due",
            "no column for “loan.due_on”, and no fact is called “due”",
        ),
        (
            "loan.amount,loan.due_on,tier,renewd",
            "no column for “renewed”, and no fact is called “renewd”",
        ),
        (
            "loan.amount,loan.due_on,tier,Tier",
            "Columns C and D both give “tier”",
        ),
        (
            "loan.amount,loan.due_on,tier,Hardship",
            "D1: “Hardship” is for a person to judge",
        ),
    ] {
        let refusal = read(&format!("{header}\n1,2,3\n")).unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn an_argument_without_a_type_follows_the_sheets_decimal_mark() {
    let form = form_of(Vec::from_iter(["size", "branch"].map(|name| Column {
        domain: None,
        ..column(name, ValueType::String, true)
    })));
    let rows = read_as(
        "size;branch\n1.500;main\n2,5;v1.x\n",
        &form,
        Locale::default(),
    );
    let meant = [
        json!({"size": 1500, "branch": "main"}),
        json!({"size": 2.5, "branch": "v1.x"}),
    ];
    assert_eq!(rows.unwrap(), meant.map(Ok));
}

#[test]
fn results_stand_beside_their_rows_and_no_cell_is_a_formula() {
    let (cells, outputs) = (
        ["=1+1".to_owned()],
        json!({"fee": {"amount": -2, "note": "@x"}}),
    );
    let line = |number, outputs, error| Line {
        number,
        cells: &cells,
        status: "s".to_owned(),
        outputs,
        error,
        run: "",
    };
    let sheet = write(
        &["Case".to_owned()],
        &[line(2, None, "No."), line(3, Some(&outputs), "")],
    );
    assert_eq!(
        String::from_utf8(sheet).unwrap(),
        "\u{feff}row,Case,status,outputs.fee.amount,outputs.fee.note,error,run\r\n\
         2,'=1+1,s,,,No.,\r\n3,'=1+1,s,-2,'@x,,\r\n"
    );
}

fn form_of(columns: Vec<Column>) -> Form {
    Form {
        columns,
        ..Form::default()
    }
}

#[test]
fn a_total_or_a_second_header_is_not_a_case() {
    let mut loss = column("loss", ValueType::String, true);
    loss.domain.as_mut().unwrap().values = ["total".into()].into();
    let (hours, zone) = (
        column("hours", ValueType::Number, true),
        column("zone", ValueType::String, true),
    );
    for (sheet, fact, refusal) in [
        ("Claim,hours\nA,6\nTotal:,6", &hours, "A3: “Total:” makes"),
        (
            "No,Claim,hours\n1,A,6\n,North Total,6",
            &hours,
            "B3: “North",
        ),
        ("zone,cost\nA,6\nGRAND TOTAL,6", &zone, "A3: “GRAND TOTAL”"),
        ("zone,cost\nA,6\nzone,cost", &zone, "A3: “zone” begins"),
        ("zone,cost\nNorth,6\nNorth Total,6", &zone, "A3: “North"),
        ("zone,cost\nNorth,6\nColgate Total,6", &zone, ""),
        ("Claim,hours\nA,6\nTotal loss,6", &hours, ""),
        ("loss,cost\npartial,6\nTotal,6", &loss, ""),
    ] {
        let rows = read_as(sheet, &form_of(vec![fact.clone()]), Locale::default()).unwrap();
        assert!(rows[0].is_ok(), "{sheet}");
        match &rows[1] {
            Ok(_) => assert_eq!(refusal, "", "{sheet}"),
            Err(cause) => assert!(!refusal.is_empty() && cause.starts_with(refusal), "{cause}"),
        }
    }
}

#[test]
fn an_accent_saved_apart_from_its_letter_makes_no_difference() {
    let mut region = column("région", ValueType::String, true);
    region.domain.as_mut().unwrap().values = ["Rhône".into()].into();
    let sheet = "RE\u{301}GION\nRho\u{302}ne\n";
    assert_eq!(
        read_as(sheet, &form_of(vec![region]), Locale::default()),
        Ok(vec![Ok(json!({"région": "Rhône"}))])
    );
}

#[test]
fn a_code_without_a_type_is_not_taken_for_a_number() {
    let form = form_of(vec![Column {
        domain: None,
        ..column("seat", ValueType::String, true)
    }]);
    let rows = read_as("seat\n1E5\n7\n", &form, Locale::default()).unwrap();
    assert!(rows[0].as_ref().unwrap_err().contains("a number or a code"));
    assert_eq!(rows[1], Ok(json!({"seat": 7})));
}

#[test]
fn a_wide_header_over_short_rows_cannot_swell() {
    let sheet = format!("zone{}\n{}", ",x".repeat(999), "a\n".repeat(2_001));
    let form = form_of(vec![column("zone", ValueType::String, true)]);
    let refusal = read_as(&sheet, &form, Locale::default()).unwrap_err();
    assert!(refusal.contains("up to 2,000,000 cells"), "{refusal}");
}

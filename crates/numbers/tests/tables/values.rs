use cyclotome_numbers::DecimalMark;

use super::*;

fn value(text: &str) -> Result<Option<f32>, Option<Cause>> {
    let (text, features) = (format!("a,x\n\"{text}\",x\n"), abc().needing([0]));
    let cause = |_| refusal(&text, &features).map(|(.., cause)| cause);
    read(&text, &features).map(|rows| rows[0][0]).map_err(cause)
}

#[test]
fn numbers_are_rounded_to_f64_and_then_to_f32() {
    // A little above halfway between two floats, by less than an f64 can hold.
    let text = "1.00000005960464477539062500001";
    assert!(text.parse::<f32>().unwrap() > 1.0);
    assert_eq!(value(text), Ok(Some(1.0)));
    assert_eq!(value("3.4028235e38"), Ok(Some(f32::MAX)));
    assert_eq!(value("1e-60"), Ok(Some(0.0)));
}

#[test]
fn a_cell_with_one_reading_is_read() {
    for text in ["", " ", "NA", "N/A", "nan", "-nan", "NULL", "None", "<NA>", "#N/A", "?", "\\N"] {
        assert_eq!(value(text), Ok(None), "{text}");
    }
    for text in ["1,234.5", "1.234,5", "1 234,5", "1\u{A0}234.5", "1'234.5", "+1,2345e3"] {
        assert_eq!(value(text), Ok(Some(1234.5)), "{text}");
    }
    assert_eq!(value("-1.234.567"), Ok(Some(-1_234_567.0)));
    assert_eq!((value("True"), value("FALSE")), (Ok(Some(1.0)), Ok(Some(0.0))));
}

#[test]
fn any_other_cell_is_refused() {
    for (cause, texts) in [
        (Cause::NotFinite, &["inf", "-Infinity", "#DIV/0!", "-"][..]),
        (Cause::TooLarge, &["3.5e38", "-1e999"]),
        (Cause::NotANumber, &["5%", "$5", "(5)", "5-", "1e", ".", "0x10", "1,23,4", "1.2.2024"]),
        (Cause::MaybeGrouped, &["1,234"]),
    ] {
        for text in texts {
            assert_eq!(value(text), Err(Some(cause)), "{text}");
        }
    }
    let error = read("x,c,b,a\n\"two\nlines\",1,2,3\n\nx,1,abc,3\n", &abc()).unwrap_err();
    assert_eq!(error.to_string(), "line 5, column 3 (`b`): `abc` is not a number");
}

#[test]
fn the_whole_file_decides_the_decimal_mark() {
    let features = abc().needing([0]);
    let first = |text| read(text, &features).map(|rows| rows[0][0]);
    assert_eq!(first("a;b\n1,234;1\n0,125;1\n"), Ok(Some(1.234)));
    assert_eq!(first("a;b\n1.234;1\n1.5;1\n"), Ok(Some(1.234)));
    assert_eq!(first("a,b\n1.234,1\n"), Ok(Some(1.234)));
    for (text, expected) in [
        ("a;b\n7;1\n1.234;1\n", (3, 1, Cause::MaybeGrouped)),
        ("a\tb\n1.234\t1\n", (2, 1, Cause::MaybeGrouped)),
        ("a;b\n1.234;1\n1,5;1\n", (2, 1, Cause::Grouped)),
        ("a;b\n1,5;1\n1.234;1\n", (3, 1, Cause::Grouped)),
        ("a;b\n1,5;1\n1.5;1\n", (3, 1, Cause::OtherMark)),
        ("a;b\n1,5;1\n1,234.5;1\n", (3, 1, Cause::OtherMark)),
        ("a\n7\n1,5\n", (3, 1, Cause::MaybeDecimal)),
        ("a,b\n1,234,\n", (2, 1, Cause::MaybeGrouped)),
    ] {
        assert_eq!(refusal(text, &features), Some(expected), "{text:?}");
    }
}

#[test]
fn a_named_mark_settles_a_doubt() {
    let features = Features::named(["a"]);
    for (text, mark, expected) in [
        ("a;b\n1,234;1\n", DecimalMark::Comma, 1.234),
        ("a;b\n1.234;1\n", DecimalMark::Point, 1.234),
        ("a\n1,5\n", DecimalMark::Comma, 1.5),
    ] {
        assert!(read(text, &features).unwrap_err().needs_decimal_mark());
        let table = Table::open(Cursor::new(text.into()), &features, Some(mark), None);
        assert_eq!(table.map(collect), Ok(column(&[Some(expected)])));
    }
    let told = Table::open(Cursor::new("a\n1,5\n"), &features, Some(DecimalMark::Point), None);
    assert!(matches!(told, Err(Error::RowLength { line: 2, .. })));
    assert_eq!(read("sep=;\na\n1,5\n", &features), Ok(column(&[Some(1.5)])));
}

#[test]
fn a_category_is_read_by_its_name() {
    let kinds = ["red", " dark, blue", "None", "7", "x", "x ", "1"];
    let features = Features::named(["kind", "n"]).with_categories(0, kinds);
    let code = |cell: &str| {
        let text = format!("kind,n\n{cell},1\n");
        read(&text, &features).map(|rows| rows[0][0]).map_err(|error| error.cell_cause())
    };
    for (cell, expected) in [("red", 0.0), ("\"dark, blue\"", 1.0), ("None", 2.0), ("7.0", 3.0)] {
        assert_eq!(code(cell), Ok(Some(expected)), "{cell}");
    }
    assert_eq!([code(""), code("NA")], [Ok(None), Ok(None)]);
    for cell in ["Red", "0", "1.000", "true"] {
        assert_eq!(code(cell), Err(Some(Cause::UnknownCategory)), "{cell}");
    }
    assert_eq!(code("x"), Err(Some(Cause::MaybeOtherCategory)));
}

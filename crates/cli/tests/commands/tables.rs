//! `encrypt` on tables from pandas, R and spreadsheets.

use std::path::Path;

use crate::{Folder, SECRET};

fn encrypt(folder: &Folder, name: &str, options: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/numbers").join(name);
    folder.write("table.csv", &std::fs::read(path).unwrap());
    format!("encrypt {SECRET} table.csv --output y {options}")
}

#[test]
fn only_the_data_of_a_table_are_encrypted() {
    let folder = Folder::with_keys("bfv");
    for (name, options, expected) in [
        ("pandas_index.csv", "", "30 50 70 0"),
        ("r_write.csv", "", "30 50 70 0"),
        ("r_csv2.csv", "", "30 50 70 0"),
        ("label.csv", "", "30 50 0 0"),
        ("label.csv", "--column quantity", "30 50 0 0"),
        ("pandas_array.csv", "--first-row header", "30 50 70 0"),
        ("pandas_array.csv", "--first-row data", "0 30 50 70"),
        ("gap2.csv", "--empty-rows blank --column b --column 1", "1 30 2 70"),
    ] {
        folder.succeeds(&encrypt(&folder, name, options));
        assert_eq!(folder.decrypted("y", 4), expected, "{name} {options}");
    }
    let folder = Folder::with_keys("ckks");
    let (_, notes) = folder.reports(&encrypt(&folder, "pandas_index_f.csv", ""));
    assert!(notes.contains("3 values") && notes.contains("ignored `column 1`"), "{notes}");
    let found = folder.decrypted("y", 3);
    assert!(
        found
            .split(' ')
            .zip([30.5, 50.25, 70.75])
            .all(|(a, b)| (a.parse::<f64>().unwrap() - b).abs() < 1e-3),
        "{found}"
    );
}

#[test]
fn a_doubt_names_its_readings_and_its_option() {
    let folder = Folder::with_keys("bfv");
    for (name, options, cause) in [
        (
            "pandas_array.csv",
            "",
            "such as pandas writes for an array, or the first data (--first-row header or data)",
        ),
        (
            "gap2.csv",
            "",
            "line 3: every cell is empty, so this may be a blank row or a row of missing values",
        ),
        ("label.csv", "--column price", "no column for `price`"),
    ] {
        folder.fails(&encrypt(&folder, name, options), cause);
    }
}

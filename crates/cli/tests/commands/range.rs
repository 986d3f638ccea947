//! Values past the declared range.

use crate::{Folder, OWN, SECRET, row};

#[test]
fn the_range_is_shown_and_its_loss_is_noted() {
    let folder = Folder::empty();
    for (options, range) in [
        ("bfv --largest-value 100", "-100 to 100"),
        ("bgv --degree 4096 --plain-bits 17 --largest-value 100", "-100 to 100"),
        ("bgv --degree 4096 --plain-bits 17", "none: arithmetic is mod t"),
        ("ckks", "inputs up to 1"),
        (
            "ckks --degree 8192 --largest-value 90 --largest-input 3",
            "inputs up to 3, results up to 90",
        ),
        ("ckks --degree 8192", "none: any value that the modulus holds"),
    ] {
        let report = folder.succeeds(&format!("params --scheme {options} --output p"));
        assert_eq!(row(&report, "declared range"), range);
        assert_eq!(row(&folder.succeeds("inspect p"), "declared range"), range);
        let (_, notes) = folder.reports("convert p --output p.seal");
        assert_eq!(notes.contains("no declared range"), !range.starts_with("none"), "{options}");
        assert!(row(&folder.succeeds("inspect p.seal"), "declared range").starts_with("none"));
    }
    folder.fails(
        "params --scheme bfv --degree 4096 --plain-modulus 200 --largest-value 100",
        "above twice the --largest-value",
    );
}

#[test]
fn an_input_past_the_range_is_named_with_the_option_to_raise() {
    let second_item = "1\n".repeat(32) + "6";
    let integers = "bfv --largest-value 100";
    let reals = "ckks --degree 64 --primes 60,40,60 --allow-insecure --largest-value 100";
    let raise = "make parameters with a larger --largest";
    for (params, text, options, cause) in [
        (
            integers,
            "100;-100;101",
            "",
            format!("column 3: 101 is outside the range -100 to 100; {raise}-value"),
        ),
        (
            integers,
            "100\n101",
            "--unsigned",
            format!("line 2, column 1: 101 is outside the range 0 to 100; {raise}-value"),
        ),
        (
            integers,
            "0;-1",
            "--unsigned",
            "-1 is outside the range 0 to 100; leave out --unsigned".into(),
        ),
        (
            reals,
            "100;-100.1",
            "",
            format!("column 2: the value is outside the range -100 to 100; {raise}-value"),
        ),
        (
            &format!("{reals} --largest-input 5"),
            &second_item,
            "",
            format!("line 33, column 1: the value is outside the range -5 to 5; {raise}-input"),
        ),
    ] {
        let folder = Folder::empty();
        folder.succeeds(&format!("params --scheme {params} --output params"));
        folder.write("in.txt", text.as_bytes());
        folder.fails(&format!("encrypt {OWN} --plaintext in.txt {options} --output y"), &cause);
    }
}

#[test]
fn a_result_past_the_range_is_refused_in_every_scheme() {
    for scheme in ["bfv", "bgv", "ckks"] {
        let folder = Folder::under(&format!("{scheme} --depth 1 --largest-value 100"));
        folder.encrypt("x", &[10.0, 30.0]);
        folder.eval(&["square x", "relinearize x"], "x");
        let decrypt = format!("decrypt {SECRET} x");
        for options in ["", "--count 2"] {
            folder.fails(
                &format!("{decrypt} {options}"),
                "x: slot 1 of item 0 is past the declared range",
            );
        }
        folder.fails(&decrypt, "a larger --largest-value; --ignore-noise prints");
        let (values, notes) = folder.reports(&format!("{decrypt} --count 2 --ignore-noise"));
        let values: Vec<f64> =
            values.lines().map(|line| line.parse::<f64>().unwrap().round()).collect();
        assert_eq!(values, [100.0, 900.0], "{scheme}");
        assert!(notes.contains("past the declared range") && notes.contains("may be garbage"));
        match scheme {
            "ckks" => folder.fails(&format!("{decrypt} --count 1"), "past the declared range"),
            _ => assert_eq!(folder.decrypted("x", 1), "100"),
        }
    }
}

#[test]
fn a_negative_result_never_comes_back_as_a_large_one() {
    for params in ["bgv", "bfv --degree 2048 --plain-modulus 4096"] {
        let folder = Folder::under(&format!("{params} --largest-value 100"));
        folder.encrypt("x", &[9.0, 3.0, 100.0]);
        folder.encrypt("y", &[5.0, 5.0, -100.0]);
        folder.eval(&["sub x y"], "x");
        assert_eq!(folder.decrypted("x", 2), "4 -2");
        let decrypt = format!("decrypt {SECRET} x --unsigned");
        assert_eq!(folder.succeeds(&format!("{decrypt} --count 1")), "4\n");
        for options in ["", "--ignore-noise"] {
            folder.fails(
                &format!("{decrypt} --count 2 {options}"),
                "slot 1 of item 0 is negative; leave out --unsigned",
            );
        }
        folder.fails(&decrypt, "slot 2 of item 0 is past the declared range");
        assert_eq!(folder.succeeds(&format!("{decrypt} --count 3 --ignore-noise")), "4\n-2\n200\n");
    }
}

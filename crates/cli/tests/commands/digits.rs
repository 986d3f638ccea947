//! The digits that `decrypt` prints in CKKS, and the bound that it gives.

use cyclotome::{Ciphertext, Ckks};

use crate::{Folder, OWN, SECRET, row};

const DEEP: &str = "ckks --degree 512 --primes 60,40,40,40,40,60 --allow-insecure";
const MEASURED: &str = "measured from the imaginary parts, and not guaranteed";

struct Printed {
    bound: f64,
    decimals: i32,
    note: String,
}

/// Decrypts `name`, whose values must be within the bound that it gives.
fn printed(folder: &Folder, name: &str, expected: &[f64]) -> Printed {
    let (text, note) =
        folder.reports(&format!("decrypt {SECRET} {name} --count {}", expected.len()));
    let bound = note.split([' ', ',', ';']).find_map(|word| word.parse::<f64>().ok()).unwrap();
    for (line, expected) in text.lines().zip(expected) {
        assert!(
            (line.parse::<f64>().unwrap() - expected).abs() <= bound,
            "{line} {expected} {note}"
        );
    }
    let decimals = text.lines().filter_map(|line| Some(line.split_once('.')?.1.len())).max();
    Printed { bound, decimals: decimals.unwrap_or(0) as i32, note }
}

impl Printed {
    fn assert_guaranteed(&self, folder: &Folder, name: &str, largest_input: f64) {
        let x = Ciphertext::<Ckks>::from_bytes(&folder.context(), &folder.read(name)).unwrap();
        let error = (-x.estimated_precision(largest_input).unwrap()).exp2();
        assert!((error..1.25 * error).contains(&self.bound), "{error} {}", self.note);
        assert!(
            self.note.ends_with(&format!("for inputs up to {largest_input}\n")),
            "{}",
            self.note
        );
        let guaranteed = (0..).take_while(|&digits| error <= 0.5 * 0.1f64.powi(digits)).last();
        assert_eq!(self.decimals, guaranteed.unwrap() + 2, "{}", self.note);
    }

    /// No digit is noise, and there are enough of them.
    fn assert_measured(&self, least_decimals: i32) {
        assert!(self.note.contains(MEASURED), "{}", self.note);
        assert!(self.bound <= 1.1 * 0.1f64.powi(self.decimals), "{} {}", self.decimals, self.note);
        assert!(self.decimals >= least_decimals, "{} {}", self.decimals, self.note);
    }
}

/// 256 values from `-largest` to `largest`, in `x`. Returns their powers.
fn spread(folder: &Folder, largest: f64, power: i32) -> Vec<f64> {
    let values: Vec<f64> = (0..256).map(|i| largest * (f64::from(i) / 127.5 - 1.0)).collect();
    folder.encrypt("x", &values);
    values.iter().map(|value| value.powi(power)).collect()
}

/// x^15 into `y`, under [`DEEP`].
fn fifteenth_power(folder: &Folder) {
    folder.eval(&["mod_switch_to --arg=3 x"], "y");
    for _ in 0..3 {
        folder.eval(&["square x", "relinearize x", "rescale_to_next x"], "x");
        folder.eval(&["multiply x y", "relinearize y", "rescale_to_next y"], "y");
    }
}

#[test]
fn the_bound_is_for_the_precise_input_unless_the_result_shows_a_larger_one() {
    let folder = Folder::under("ckks --depth 1 --largest-value 100");
    assert_eq!(row(&folder.succeeds("inspect params"), "precise for"), "inputs up to 10");
    let values = spread(&folder, 50.0, 1);
    printed(&folder, "x", &values).assert_guaranteed(&folder, "x", 100.0);

    let squares = spread(&folder, 9.0, 2);
    folder.eval(&["square x", "relinearize x", "rescale_to_next x"], "x");
    printed(&folder, "x", &squares).assert_guaranteed(&folder, "x", 10.0);
    let report = folder.succeeds("inspect --params params x");
    assert!(row(&report, "precision").ends_with("bits, for inputs up to 10"), "{report}");
}

#[test]
fn the_imaginary_parts_show_large_inputs_behind_a_small_result() {
    let folder = Folder::under("ckks --depth 1 --largest-value 1e6 --precision 20");
    spread(&folder, 1e6, 1);
    folder.eval(&["square x"], "y");
    spread(&folder, 1e6, 1);
    folder.eval(&["square x", "sub x y", "relinearize x", "rescale_to_next x"], "x");
    let Printed { note, .. } = printed(&folder, "x", &[0.0; 256]);
    assert!(note.ends_with("for inputs up to 1000000\n") || note.contains(MEASURED), "{note}");
}

#[test]
fn a_power_of_degree_15_is_guaranteed_under_a_tight_range() {
    let folder = Folder::under(&format!("{DEEP} --largest-value 100 --largest-input 1.3"));
    let powers = spread(&folder, 1.3, 15);
    fifteenth_power(&folder);
    printed(&folder, "y", &powers).assert_guaranteed(&folder, "y", 1.3);
}

#[test]
fn noise_is_not_printed_where_no_estimate_vouches_for_a_digit() {
    for range in ["--largest-value 100", ""] {
        let folder = Folder::under(&format!("{DEEP} {range}"));
        let powers = spread(&folder, 1.3, 15);
        fifteenth_power(&folder);
        folder.succeeds(&format!("convert {OWN} y --output y.seal"));
        for name in ["y", "y.seal"] {
            printed(&folder, name, &powers).assert_measured(3);
        }
    }
}

#[test]
fn complex_values_of_unknown_noise_get_no_bound() {
    let decrypt = "decrypt --params params.seal --allow-insecure --secret-key secret_key.seal";
    let (values, note) = Folder::of("ckks").reports(&format!("{decrypt} a.ct --count 1"));
    assert!(
        values.starts_with("-0.4559") && note.contains("the error is unknown"),
        "{values} {note}"
    );
}

#[test]
fn an_overflow_is_refused_unless_it_is_ignored() {
    let folder = Folder::with_keys("ckks");
    spread(&folder, 1e8, 1);
    folder.eval(&["mod_switch_to --arg=0 x"], "x");
    folder.fails(&format!("decrypt {SECRET} x"), "has overflowed its modulus");
    let (values, notes) = folder.reports(&format!("decrypt {SECRET} x --ignore-noise"));
    assert!(values.lines().count() == 256 && notes.contains("may be garbage"), "{notes}");
}

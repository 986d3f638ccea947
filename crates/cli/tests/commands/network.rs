//! `cyclotome network`, on a model that is small at 128-bit security.

use cyclotome_networks::Array;

use crate::trees::device;
use crate::{Folder, row};

const NAMES: &str = "--feature-names sepal_length,sepal_width,petal_length,petal_width";
const CLIENT: &str = "--schema schema.json --secret-key secret";
const PREDICT: &str = "network predict --model iris.onnx --calibration iris.npy";
const TABLE: &str = include_str!("../data/network/iris.csv");

impl Folder {
    fn with_iris() -> Self {
        let folder = Self::empty();
        folder.write("iris.onnx", include_bytes!("../data/network/iris.onnx"));
        folder.write("iris.npy", include_bytes!("../data/network/iris.npy"));
        folder.write("iris.csv", TABLE.as_bytes());
        folder
    }

    /// The rows of a result that are NaN. All others must be scikit-learn's.
    fn refused_rows(&self, name: &str) -> Vec<usize> {
        let expected = Array::read_npy(&include_bytes!("../data/network/logits.npy")[..]).unwrap();
        let found = Array::read_npy(&self.read(name)[..]).unwrap();
        assert_eq!(found.shape(), expected.shape());
        let rows = found.values().chunks(3).zip(expected.values().chunks(3));
        let is_refused = |(found, expected): (&[f32], &[f32])| {
            let is_refused = found.iter().all(|it| it.is_nan());
            assert!(
                is_refused || found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.1),
                "{found:?} for {expected:?}"
            );
            is_refused
        };
        rows.map(is_refused)
            .enumerate()
            .filter_map(|(at, is_refused)| is_refused.then_some(at))
            .collect()
    }

    /// The standard error of a run that writes its output and fails.
    fn partly_fails(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stderr).unwrap()
    }
}

/// With a flower of this size in the row 2, counted from 0.
fn with_outlier(size: u32) -> String {
    let line = |(at, line): (usize, &str)| {
        if at == 3 { format!("{size},-{size},{size}.5,{size}\n") } else { format!("{line}\n") }
    };
    TABLE.lines().enumerate().map(line).collect()
}

#[test]
fn predict_takes_arrays_and_tables() {
    let (folder, device) = (Folder::with_iris(), device());
    let report = folder.succeeds(&format!("{PREDICT} --data iris.npy {device} --output y.npy"));
    assert_eq!(
        (row(&report, "bootstraps"), row(&report, "same class")),
        ("0", "30 of 30 calibration inputs, by simulation")
    );
    assert!(folder.refused_rows("y.npy").is_empty());

    let backwards =
        |line: &str| Vec::from_iter(line.split(',').rev()).join(";").replace('.', ",") + "\r\n";
    folder.write("excel.csv", String::from_iter(TABLE.lines().map(backwards)).as_bytes());
    folder.succeeds(&format!("{PREDICT} {NAMES} --data excel.csv {device} --output y.npy"));
    assert!(folder.refused_rows("y.npy").is_empty());

    folder.succeeds(&format!("{PREDICT} --by-position --data iris.csv {device} --output y.csv"));
    let table = String::from_utf8(folder.read("y.csv")).unwrap();
    assert!(
        table.starts_with("output_0,output_1,output_2\n") && table.lines().count() == 31,
        "{table}"
    );
}

#[test]
fn predict_answers_all_but_an_input_that_is_out_of_range() {
    let folder = Folder::with_iris();
    for size in [120, 100_000] {
        folder.write("x.csv", with_outlier(size).as_bytes());
        let error = folder
            .partly_fails(&format!("{PREDICT} {NAMES} --data x.csv {} --output y.npy", device()));
        assert!(error.contains("for 1 of 30 inputs, counted from 0: 2. y.npy has NaN"), "{error}");
        assert_eq!(folder.refused_rows("y.npy"), [2]);
    }
}

#[test]
fn two_parties_take_five_steps() {
    let folder = Folder::with_iris();
    folder.succeeds(&format!("network compile --model iris.onnx --calibration iris.csv {NAMES} --plan plan.json --schema schema.json"));
    folder.succeeds(&format!("network keygen {CLIENT} --keys keys"));
    let evaluate = format!(
        "network evaluate --model iris.onnx --plan plan.json --keys keys {} --query query",
        device()
    );
    let ask = |options: &str| {
        folder.succeeds(&format!("network encrypt {CLIENT} {options} --output query"));
        folder.succeeds(&format!("{evaluate} --output reply"));
        format!("network decrypt {CLIENT} --reply reply --output y.npy")
    };
    folder.succeeds(&ask("--data iris.csv"));
    assert!(folder.refused_rows("y.npy").is_empty());
    folder.write("old", &folder.read("reply"));

    folder.write("x.csv", with_outlier(120).as_bytes());
    assert!(folder.partly_fails(&ask("--data x.csv")).contains("for 30 of 30 inputs"));
    folder.partly_fails(&ask("--data x.csv --singly"));
    assert_eq!(folder.refused_rows("y.npy"), [2]);

    folder.fails(
        &format!("network decrypt {CLIENT} --reply old --output y.npy"),
        "old: the reply answers another query",
    );
    folder.fails(&format!("{evaluate} --output iris.onnx"), "the command also uses that file");
    folder.fails(
        &format!("{} --output reply", evaluate.replace("plan.json", "schema.json")),
        "its format is",
    );
    folder.write("x.csv", with_outlier(100_000).as_bytes());
    folder.fails(
        &format!("network encrypt {CLIENT} --data x.csv --output query"),
        "x.csv: value 0 of input 2 is outside",
    );
}

#[test]
fn data_that_do_not_suit_are_refused_by_name() {
    let folder = Folder::with_iris();
    let refused = |options: &str, bytes: &[u8], cause: &str| {
        folder.write("x", bytes);
        folder.fails(&format!("{PREDICT} {options} --data x --output y.npy"), cause);
    };
    let npy = |shape: &[usize], values| {
        let mut file = Vec::new();
        Array::of_items(shape, values).unwrap().write_npy(&mut file).map(|()| file).unwrap()
    };
    refused(
        "",
        &npy(&[5], vec![0.0; 10]),
        "x: the data have the shape [2, 5], and the model takes any number of inputs of the shape [4]",
    );
    refused("", &npy(&[4], vec![]), "x: it holds no input");
    refused("", &npy(&[4], vec![1.0, 2.0, f32::NAN, 1.0]), "x: value 2 of input 0 is not finite");
    refused("", &npy(&[4], vec![255.0; 8]), "prepare the data as the calibration data were");
    refused("", b"PK\x03\x04", "it is an archive");
    refused("", TABLE.as_bytes(), "--feature-names to compile, or --by-position");
    refused(
        NAMES,
        with_outlier(77).replace("77.5", "").as_bytes(),
        "row 3 of the data has no value for \"petal_length\"",
    );
    refused(
        "--feature-names a,b",
        b"",
        "--feature-names has 2 names, and the model takes 4 values",
    );
    folder.fails(
        "network predict --model iris.csv --calibration iris.npy --data iris.npy --output y.npy",
        "iris.csv: this is no valid ONNX model",
    );
}

//! Freshly exported networks of each operator, against onnxruntime. `export.py` writes them.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use cyclotome_networks::{Array, Model};

use crate::{Parties, largest_difference};

/// So many of the inputs are encrypted.
const TESTED: usize = 8;

fn exported() -> Vec<PathBuf> {
    let folder =
        std::env::var_os("CYCLOTOME_TEST_NETWORKS").expect("the folder that export.py has filled");
    let mut folders = Vec::from_iter(fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()));
    folders.sort();
    assert!(folders.len() > 50);
    folders
}

fn load(folder: &Path) -> (Model, Array, Array) {
    let array = |name| Array::read_npy(File::open(folder.join(name)).unwrap()).unwrap();
    let model = Model::open(folder.join("model.onnx"))
        .unwrap_or_else(|error| panic!("{folder:?}: {error}"));
    (model, array("inputs.npy"), array("outputs.npy"))
}

#[test]
#[ignore = "needs the networks of export.py"]
fn in_the_clear() {
    for folder in exported() {
        let (model, inputs, outputs) = load(&folder);
        assert_eq!(model.output_shape(), &outputs.shape()[1..], "{folder:?}");
        let found = model.run(&inputs.into_inputs(model.input_shape()).unwrap()).unwrap();
        let size = outputs.values().iter().fold(1f32, |size, it| size.max(it.abs()));
        assert!(largest_difference(&found, outputs.values()) <= 1e-5 * size, "{folder:?}");
    }
}

/// At the smaller degree a picture spans several ciphertexts, and at the larger inputs share one.
#[test]
#[ignore = "needs the networks of export.py"]
fn encrypted() {
    for folder in exported() {
        let (model, inputs, outputs) = load(&folder);
        let [tested, expected] = [&inputs, &outputs]
            .map(|it| &it.values()[..it.values().len() / it.shape()[0] * TESTED]);
        for degree in [64, 1024] {
            println!("{folder:?} at {degree}");
            let parties = Parties::new(&model, inputs.values(), degree);
            let found =
                Vec::from_iter(parties.outputs(tested).into_iter().flat_map(Option::unwrap));
            let (error, agreement) =
                (f64::from(largest_difference(&found, expected)), parties.plan.agreement());
            assert!(agreement.typical_share <= 0.01, "{agreement:?}");
            assert!(error <= 3.0 * agreement.largest_error, "{error} for {agreement:?}");
        }
    }
}

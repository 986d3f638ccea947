//! A folder of SEAL's files, and the `case.json` that describes them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use cyclotome::{Bfv, Ciphertext, Context, Device, EvaluationKeys, Evaluator, KeyHolder, Params};
use cyclotome_seal as seal;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::common::devices;

#[derive(Deserialize)]
pub struct Record {
    pub seal_version: String,
    pub n: usize,
    pub coeff_modulus: Vec<u64>,
    pub plain_modulus: u64,
    pub security_bits: u32,
    pub batching: bool,
    pub galois_elements: Vec<u32>,
    pub twins: Vec<Twin>,
    pub inputs: BTreeMap<String, Message>,
    pub steps: Vec<AnsweredStep>,
}

/// Two files that hold the same object.
#[derive(Deserialize)]
pub struct Twin {
    pub file: String,
    pub same_as: String,
}

/// What SEAL decrypts and decodes from a file.
#[derive(Deserialize)]
pub struct Message {
    pub slots: Slots,
    pub noise_budget: Option<u32>,
}

#[derive(Deserialize)]
pub struct Slots {
    pub first: Vec<u64>,
    pub sha256: String,
}

/// A call of the method `op` of SEAL's `Evaluator`, from files to a file.
#[derive(Deserialize, Serialize)]
pub struct Step {
    pub op: String,
    pub inputs: Vec<String>,
    pub arg: Option<i64>,
    pub output: String,
}

#[derive(Deserialize)]
pub struct AnsweredStep {
    #[serde(flatten)]
    pub step: Step,
    #[serde(flatten)]
    pub message: Message,
}

pub fn read(path: &Path) -> Vec<u8> {
    fs::read(path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()))
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> T {
    serde_json::from_slice(&read(path))
        .unwrap_or_else(|error| panic!("cannot parse {}: {error}", path.display()))
}

/// Runs `check` on every BFV case and test device.
pub fn for_each_case(check: impl Fn(&Folder, &Record)) {
    devices().iter().for_each(|device| for_each_case_on(device, &check));
}

pub fn for_each_case_on(device: &Device, check: impl Fn(&Folder, &Record)) {
    let roots = env::var_os("CYCLOTOME_SEAL_CASES").unwrap_or("tests/data/seal/cases".into());
    for path in env::split_paths(&roots).flat_map(|root| bfv_cases(&root)) {
        println!("{} on {}", path.display(), device.name());
        let record: Record = read_json(&path.join("case.json"));
        let builder = seal::read_params::<Bfv>(&read(&path.join("params.seal"))).unwrap();
        let builder = if record.security_bits == 0 { builder.allow_insecure() } else { builder };
        check(&Folder::new(path, &builder.build().unwrap(), device), &record);
    }
}

fn bfv_cases(root: &Path) -> Vec<PathBuf> {
    let is_bfv = |json: &Path| read_json::<serde_json::Value>(json)["scheme"] == "bfv";
    let mut cases: Vec<PathBuf> = fs::read_dir(root)
        .unwrap_or_else(|error| panic!("cannot list {}: {error}", root.display()))
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.join("case.json").exists() && is_bfv(&path.join("case.json")))
        .collect();
    assert!(!cases.is_empty(), "{} has no BFV case", root.display());
    cases.sort();
    cases
}

/// SEAL files of one parameter set.
pub struct Folder {
    pub path: PathBuf,
    pub context: Context<Bfv>,
}

impl Folder {
    pub fn new(path: PathBuf, params: &Params<Bfv>, device: &Device) -> Self {
        Self { path, context: Context::new(params, device).unwrap() }
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        read(&self.path.join(name))
    }

    pub fn load<T>(&self, name: &str, read: impl Fn(&Context<Bfv>, &[u8]) -> seal::Result<T>) -> T {
        read(&self.context, &self.bytes(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn ciphertext(&self, name: &str) -> Ciphertext<Bfv> {
        self.load(name, seal::read_ciphertext)
    }

    pub fn key_holder(&self) -> KeyHolder<Bfv> {
        let read =
            |context: &Context<Bfv>, bytes: &_| seal::read_secret_key(context.params(), bytes);
        self.context.key_holder(&self.load("secret_key.seal", read)).unwrap()
    }

    pub fn evaluator(&self) -> Evaluator<Bfv> {
        let mut keys = EvaluationKeys::empty(&self.context);
        if self.context.params().supports_key_switching() {
            keys.extend(&self.load("relin_keys.seal", seal::read_relin_keys)).unwrap();
            keys.extend(&self.load("galois_keys.seal", seal::read_galois_keys)).unwrap();
        }
        self.context.evaluator(&keys).unwrap().strict()
    }

    pub fn run(&self, evaluator: &Evaluator<Bfv>, step: &Step) -> Ciphertext<Bfv> {
        let x = self.ciphertext(&step.inputs[0]);
        let y = || self.ciphertext(&step.inputs[1]);
        let plain = || self.load(&step.inputs[1], seal::read_plaintext);
        let result = match (step.op.as_str(), step.arg) {
            ("add", None) => evaluator.add(&x, &y()),
            ("sub", None) => evaluator.sub(&x, &y()),
            ("negate", None) => evaluator.negate(&x),
            ("multiply", None) => evaluator.multiply_no_relin(&x, &y()),
            ("square", None) => evaluator.square_no_relin(&x),
            ("relinearize", None) => evaluator.relinearize(&x),
            ("add_plain", None) => evaluator.add_plain(&x, &plain()),
            ("sub_plain", None) => evaluator.sub_plain(&x, &plain()),
            ("multiply_plain", None) => evaluator.multiply_plain(&x, &plain()),
            ("mod_switch_to_next", None) => evaluator.mod_switch_to_next(&x),
            ("rotate_columns", None) => evaluator.rotate_columns(&x),
            ("rotate_rows", Some(step)) => evaluator.rotate_rows(&x, step),
            ("apply_galois", Some(element)) => evaluator.apply_galois(&x, element as u32),
            unknown => panic!("unknown step {unknown:?}"),
        };
        result.unwrap_or_else(|error| panic!("{}: {error}", step.output))
    }
}

#[track_caller]
pub fn assert_same_bits(ours: &Ciphertext<Bfv>, theirs: &Ciphertext<Bfv>, name: &str) {
    let shape = |x: &Ciphertext<Bfv>| (x.level(), x.size());
    assert_eq!(shape(ours), shape(theirs), "{name}: level and size");
    assert_same(&ours.to_words().unwrap(), &theirs.to_words().unwrap(), name);
}

/// Like `assert_eq!`, without printing megabytes.
#[track_caller]
pub fn assert_same<T: PartialEq>(ours: &[T], theirs: &[T], name: &str) {
    let difference = ours.iter().zip(theirs).position(|(a, b)| a != b);
    assert_eq!(difference, None, "{name}: first difference");
    assert_eq!(ours.len(), theirs.len(), "{name}: length");
}

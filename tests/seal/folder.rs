//! SEAL's files as our objects, and SEAL's steps as our calls.

use std::fs;
use std::path::PathBuf;

use cyclotome::{
    Ciphertext, Context, Device, EvaluationKeys, Evaluator, KeyHolder, Params, Plaintext,
};
use cyclotome_seal as seal;

use crate::case::{Step, read};
use crate::scheme::Tested;

/// SEAL files of one parameter set.
pub struct Folder<S: Tested> {
    pub path: PathBuf,
    pub context: Context<S>,
}

impl<S: Tested> Folder<S> {
    pub fn new(path: PathBuf, params: &Params<S>, device: &Device) -> Self {
        Self { path, context: Context::new(params, device).unwrap() }
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        read(&self.path.join(name))
    }

    pub fn load<T>(&self, name: &str, read: impl Fn(&Context<S>, &[u8]) -> seal::Result<T>) -> T {
        read(&self.context, &self.bytes(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn save(&self, name: &str, bytes: seal::Result<impl AsRef<[u8]>>) {
        fs::write(self.path.join(name), bytes.unwrap()).unwrap();
    }

    pub fn plaintext(&self, name: &str) -> Plaintext<S> {
        self.load(name, seal::read_plaintext)
    }

    pub fn ciphertext(&self, name: &str) -> Ciphertext<S> {
        self.load(name, seal::read_ciphertext)
    }

    pub fn key_holder(&self) -> KeyHolder<S> {
        let read = |context: &Context<S>, bytes: &_| seal::read_secret_key(context.params(), bytes);
        self.context.key_holder(&self.load("secret_key.seal", read)).unwrap()
    }

    pub fn evaluator(&self) -> Evaluator<S> {
        let mut keys = EvaluationKeys::empty(&self.context);
        if self.context.params().supports_key_switching() {
            keys.extend(&self.load("relin_keys.seal", seal::read_relin_keys)).unwrap();
            keys.extend(&self.load("galois_keys.seal", seal::read_galois_keys)).unwrap();
        }
        self.context.evaluator(&keys).unwrap().strict()
    }

    pub fn run(&self, evaluator: &Evaluator<S>, step: &Step) -> Ciphertext<S> {
        let x = self.ciphertext(&step.inputs[0]);
        let y = || self.ciphertext(&step.inputs[1]);
        let plain = || self.plaintext(&step.inputs[1]);
        let result = match (step.op.as_str(), step.arg) {
            ("add", None) => evaluator.add(&x, &y()),
            ("sub", None) => evaluator.sub(&x, &y()),
            ("negate", None) => evaluator.negate(&x),
            ("multiply", None) => evaluator.multiply_no_relin(&x, &y()),
            ("square", None) => evaluator.square_no_relin(&x),
            ("relinearize", None) => evaluator.relinearize(&x),
            ("add_plain", None) => evaluator.add_plain(&x, &plain()),
            ("sub_plain", None) => evaluator.sub_plain(&x, &plain()),
            ("multiply_plain", None) => S::MULTIPLY_PLAIN(evaluator, &x, &plain()),
            ("mod_switch_to_next", None) => evaluator.mod_switch_to_next(&x),
            ("apply_galois", Some(element)) => evaluator.apply_galois(&x, element as u32),
            _ => S::run_own(evaluator, &x, step),
        };
        result.unwrap_or_else(|error| panic!("{}: {error}", step.output))
    }
}

/// Scales are positive, so equal ones have the same bits.
#[track_caller]
pub fn assert_same_bits<S: Tested>(ours: &Ciphertext<S>, theirs: &Ciphertext<S>, name: &str) {
    let shape = |x: &Ciphertext<S>| (x.level(), x.size(), x.factor());
    assert_eq!(shape(ours), shape(theirs), "{name}: level, size and factor");
    assert_same(&ours.to_words().unwrap(), &theirs.to_words().unwrap(), name);
}

/// Like `assert_eq!`, without printing megabytes.
#[track_caller]
pub fn assert_same<T: PartialEq>(ours: &[T], theirs: &[T], name: &str) {
    let difference = ours.iter().zip(theirs).position(|(a, b)| a != b);
    assert_eq!(difference, None, "{name}: first difference");
    assert_eq!(ours.len(), theirs.len(), "{name}: length");
}

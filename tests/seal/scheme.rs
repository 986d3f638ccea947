//! What the checks need to know about each scheme.

use cyclotome::{
    Bfv, Bgv, Ciphertext, Ckks, Complex, Context, Evaluator, IntegerScheme, KeyHolder, Plaintext,
    Result,
};
use cyclotome_seal::SealScheme;
use sha2::{Digest, Sha256};

use crate::case::{Slots, Step};

/// Two decoders of one plaintext differ only by the rounding of doubles.
pub const DECODING_TOLERANCE: f64 = 1e-12;

type PlainProduct<S> = fn(&Evaluator<S>, &Ciphertext<S>, &Plaintext<S>) -> Result<Ciphertext<S>>;

pub trait Tested: SealScheme {
    /// The method of SEAL's that our `multiply` runs after `relinearize`, if any.
    const AFTER_PRODUCT: Option<&str>;
    /// SEAL's `multiply_plain`.
    const MULTIPLY_PLAIN: PlainProduct<Self> = Evaluator::multiply_plain;

    /// Runs a step that not every scheme has.
    fn run_own(on: &Evaluator<Self>, x: &Ciphertext<Self>, step: &Step)
    -> Result<Ciphertext<Self>>;

    /// SEAL's `decrypt`.
    fn decrypt(owner: &KeyHolder<Self>, x: &Ciphertext<Self>) -> Plaintext<Self>;

    fn assert_slots(plain: &Plaintext<Self>, slots: &Slots, name: &str);

    fn noise_budget(owner: &KeyHolder<Self>, x: &Ciphertext<Self>) -> Option<u32>;
}

macro_rules! integer_scheme {
    ($scheme:ty, $after_product:expr) => {
        impl Tested for $scheme {
            const AFTER_PRODUCT: Option<&str> = $after_product;

            fn run_own(
                on: &Evaluator<Self>,
                x: &Ciphertext<Self>,
                step: &Step,
            ) -> Result<Ciphertext<Self>> {
                match (step.op.as_str(), step.arg) {
                    ("rotate_columns", None) => on.rotate_columns(x),
                    ("rotate_rows", Some(step)) => on.rotate_rows(x, step),
                    unknown => panic!("unknown step {unknown:?}"),
                }
            }

            fn decrypt(owner: &KeyHolder<Self>, x: &Ciphertext<Self>) -> Plaintext<Self> {
                // Some cases are made-up words, which only SEAL's way decrypts.
                match owner.noise_budget(x).unwrap() {
                    0 => owner.decrypt(x).err().map(|_| owner.decrypt_unchecked(x)).unwrap(),
                    _ => owner.decrypt(x),
                }
                .unwrap()
            }

            fn assert_slots(plain: &Plaintext<Self>, slots: &Slots, name: &str) {
                let first: Vec<u64> = serde_json::from_value(slots.first.clone()).unwrap();
                let values = integers(plain);
                assert_eq!(values[..first.len()], first, "{name}");
                assert_eq!(sha256(&values), slots.sha256, "{name}");
            }

            fn noise_budget(owner: &KeyHolder<Self>, x: &Ciphertext<Self>) -> Option<u32> {
                Some(owner.noise_budget(x).unwrap())
            }
        }
    };
}
integer_scheme!(Bfv, None);
integer_scheme!(Bgv, Some("mod_switch_to_next"));

impl Tested for Ckks {
    const AFTER_PRODUCT: Option<&str> = Some("rescale_to_next");
    const MULTIPLY_PLAIN: PlainProduct<Self> = Evaluator::multiply_plain_no_rescale;

    fn run_own(
        on: &Evaluator<Self>,
        x: &Ciphertext<Self>,
        step: &Step,
    ) -> Result<Ciphertext<Self>> {
        match (step.op.as_str(), step.arg) {
            ("rescale_to_next", None) => on.rescale(x),
            ("complex_conjugate", None) => on.conjugate(x),
            ("rotate_vector", Some(step)) => on.rotate(x, step),
            unknown => panic!("unknown step {unknown:?}"),
        }
    }

    fn decrypt(owner: &KeyHolder<Self>, x: &Ciphertext<Self>) -> Plaintext<Self> {
        owner.decrypt_exact(x).unwrap()
    }

    fn assert_slots(plain: &Plaintext<Self>, slots: &Slots, name: &str) {
        let first = from_pairs(serde_json::from_value(slots.first.clone()).unwrap());
        let ours = plain.decode_complex().unwrap();
        assert_close(&ours[..first.len()], &first, DECODING_TOLERANCE, name);
        assert_eq!(sha256(&plain.to_words().unwrap()), slots.sha256, "{name}");
    }

    fn noise_budget(_: &KeyHolder<Self>, _: &Ciphertext<Self>) -> Option<u32> {
        None
    }
}

/// The slots, or the coefficients where there are none.
pub fn integers<S: IntegerScheme>(plain: &Plaintext<S>) -> Vec<u64> {
    let batching = plain.context().params().supports_batching();
    if batching { plain.decode() } else { plain.coefficients() }.unwrap()
}

/// Undoes [`integers`].
pub fn encode_integers<S: IntegerScheme>(context: &Context<S>, values: &[u64]) -> Plaintext<S> {
    let batching = context.params().supports_batching();
    if batching { context.encode(values) } else { context.encode_coefficients(values) }.unwrap()
}

pub fn from_pairs(pairs: Vec<[f64; 2]>) -> Vec<Complex> {
    pairs.into_iter().map(|[re, im]| Complex::new(re, im)).collect()
}

pub fn to_pairs(values: &[Complex]) -> Vec<[f64; 2]> {
    values.iter().map(|value| [value.re, value.im]).collect()
}

#[track_caller]
pub fn assert_close(ours: &[Complex], theirs: &[Complex], tolerance: f64, name: &str) {
    assert!(!ours.is_empty() && ours.len() == theirs.len(), "{name}: length");
    for (slot, (a, b)) in ours.iter().zip(theirs).enumerate() {
        assert!((a - b).norm() <= tolerance, "{name}, slot {slot}: {a} and {b}");
    }
}

fn sha256(words: &[u64]) -> String {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

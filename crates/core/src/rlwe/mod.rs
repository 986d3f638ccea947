//! What all schemes share: contexts, keys, encryption, and the evaluator.

pub(crate) mod batch;
mod ciphertext;
mod context;
mod evaluation_keys;
mod evaluator;
mod galois;
mod key_holder;
mod plaintext;
mod products;
mod public_key;
mod rerandomize;
mod rotation;
mod secret_key;

pub use ciphertext::Ciphertext;
pub use context::Context;
pub use evaluation_keys::{EvaluationKeys, EvaluationKeysBuilder};
pub use evaluator::Evaluator;
pub use key_holder::KeyHolder;
pub use plaintext::Plaintext;
pub use public_key::PublicKey;
pub use secret_key::SecretKey;

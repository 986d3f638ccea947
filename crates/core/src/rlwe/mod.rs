//! What all schemes share: contexts, keys, encryption, and the evaluator.

pub(crate) mod batch;
mod ciphertext;
mod context;
mod decryption;
mod degenerate;
mod evaluation_keys;
mod evaluator;
mod galois;
mod history;
mod key_holder;
mod plaintext;
mod products;
mod public_key;
mod rerandomize;
mod rotation;
mod saving;
mod secret_key;

pub use ciphertext::Ciphertext;
pub use context::Context;
pub use evaluation_keys::{EvaluationKeys, EvaluationKeysBuilder};
pub use evaluator::Evaluator;
pub(crate) use history::{Exposure, History};
pub use key_holder::KeyHolder;
pub use plaintext::Plaintext;
pub(crate) use plaintext::{Decryption, Origin};
pub use public_key::PublicKey;
pub(crate) use saving::Blinder;
pub use secret_key::SecretKey;

//! Contexts, keys, plaintexts and ciphertexts, with encryption and decryption.

pub(crate) mod batch;
mod bootstrap_keys;
mod budget;
mod ciphertext;
mod context;
mod degenerate;
mod evaluation_keys;
mod history;
mod integers;
mod key_holder;
#[cfg(feature = "ckks")]
mod numbers;
mod plaintext;
#[cfg(feature = "ckks")]
mod precision;
mod public_key;
mod rerandomize;
mod saving;
mod secret_key;
mod sparse_secret;
mod switching_key;

pub use bootstrap_keys::BootstrapKeys;
pub use ciphertext::Ciphertext;
pub use context::Context;
pub(crate) use degenerate::check_looks_random;
pub(crate) use evaluation_keys::Purpose;
pub use evaluation_keys::{EvaluationKeys, EvaluationKeysBuilder};
pub(crate) use history::{Exposure, History};
pub use key_holder::KeyHolder;
pub use plaintext::Plaintext;
pub use public_key::PublicKey;
pub(crate) use saving::Blinder;
pub use secret_key::SecretKey;
pub(crate) use switching_key::{KeyLayout, SwitchingKey};

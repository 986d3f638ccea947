//! Arithmetic on single words.

mod modulus;
mod primes;
mod secrets;

pub use modulus::{Modulus, Shoup};
pub use primes::{
    descending_ntt_primes, is_prime, smallest_primitive_root, smallest_root_of_order,
};
pub(crate) use secrets::{Wiped, any_differs, declassify, first_invalid, if_negative};

//! Repeatable test messages.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// `count` messages of `degree` values spread over `[0, modulus)`, different for each `label`.
pub fn scattered(label: &str, count: usize, degree: usize, modulus: u64) -> Vec<Vec<u64>> {
    let hasher = BuildHasherDefault::<DefaultHasher>::new();
    let value = |item, slot| hasher.hash_one((label, item, slot)) % modulus;
    (0..count).map(|item| (0..degree).map(|slot| value(item, slot)).collect()).collect()
}

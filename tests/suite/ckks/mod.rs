//! The calls that are CKKS's own.

mod encoding;
mod errors;
mod evaluation;
mod flooding;

use cyclotome::{Ckks, Plaintext};
use num_bigint::BigInt;

use crate::model::{Batch, Rns, inverse};

/// The centred coefficients of each item, by the big-integer model.
fn coefficients(plain: &Plaintext<Ckks>) -> Vec<Vec<BigInt>> {
    let params = plain.context().params();
    let rns = Rns::new(&params.primes()[..=plain.level()]);
    let values = Batch::from_words(rns.clone(), params.degree(), 1, &plain.to_words().unwrap());
    let centred = |item: &Vec<_>| inverse(&item[0], &rns).iter().map(|c| rns.centre(c)).collect();
    values.items.iter().map(centred).collect()
}

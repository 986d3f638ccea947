//! The size of the noise in each coefficient.

use super::rows::{Output, Scratch, View};
use crate::rns::Conversion;

pub(super) fn noise_bits(out: Output, input: View) {
    let (ring, secrecy, primes) = (out.ring, out.secrecy, input.shape().basis.rows());
    let recipe = ring.recipe(Conversion::NoiseWeights, primes).expect("it exists at every level");
    out.for_each_row(|at, words| {
        // Both stay below 64 Q < 2^(60 primes + 6), least significant word first.
        let mut sum = Scratch::<u64>::new(primes + 1, secrecy);
        let mut product = Scratch::<u64>::new(primes + 1, secrecy);
        for (i, bits) in words.iter_mut().enumerate() {
            sum.fill(0);
            product.fill(0);
            product[0] = 1;
            for (row, (q, weight)) in ring.moduli().iter().zip(&recipe.prepare).enumerate() {
                let residue = q.mul_shoup(input.row(at.item, at.poly, row)[i], weight.factor);
                append_prime(&mut sum[..row + 2], &mut product[..row + 2], q.value(), residue);
            }
            while sum.iter().rev().ge(product.iter().rev()) {
                subtract(&mut sum, &product);
            }
            subtract(&mut product, &sum);
            *bits = bit_length(&sum).min(bit_length(&product));
        }
    });
}

/// sum = sum * prime + residue * product; product *= prime.
fn append_prime(sum: &mut [u64], product: &mut [u64], prime: u64, residue: u64) {
    let (mut sum_carry, mut product_carry) = (0u128, 0u128);
    for (s, p) in sum.iter_mut().zip(product) {
        sum_carry += u128::from(*s) * u128::from(prime) + u128::from(*p) * u128::from(residue);
        product_carry += u128::from(*p) * u128::from(prime);
        (*s, *p) = (sum_carry as u64, product_carry as u64);
        (sum_carry, product_carry) = (sum_carry >> 64, product_carry >> 64);
    }
}

fn subtract(minuend: &mut [u64], subtrahend: &[u64]) {
    let mut borrow = false;
    for (a, &b) in minuend.iter_mut().zip(subtrahend) {
        (*a, borrow) = a.borrowing_sub(b, borrow);
    }
}

fn bit_length(number: &[u64]) -> u64 {
    let top = number.iter().rposition(|&word| word != 0);
    top.map_or(0, |top| 64 * top as u64 + u64::from(number[top].ilog2()) + 1)
}

//! The size of the noise in each coefficient.

use super::job::Job;
use super::plan::recipe;
use super::view::View;
use crate::Result;
use crate::rns::Conversion;

/// Coefficients that are worth handing to another thread.
const SPAN: usize = 512;

pub(super) fn noise_bits(job: &Job, input: View, out: &mut [u64]) -> Result<()> {
    let (n, moduli, primes) = (job.n(), job.ring.moduli(), input.shape.basis.rows());
    let (weights, span) =
        (&recipe(job.ring, Conversion::NoiseWeights, primes).prepare, SPAN.min(n));
    job.each(out.chunks_exact_mut(span), |index, words| {
        let rows: Vec<_> = input.rows(index * span / n).collect();
        // Both stay below 64 Q < 2^(60 primes + 6), least significant word first.
        let mut scratch = job.pool.take(2 * (primes + 1), job.secrecy)?;
        let (sum, product) = scratch.split_at_mut(primes + 1);
        for (i, bits) in (index * span % n..).zip(words) {
            sum.fill(0);
            product.fill(0);
            product[0] = 1;
            for (row, (q, weight)) in moduli.iter().zip(weights).enumerate() {
                let residue = q.mul_shoup(rows[row][i], weight.factor);
                append_prime(&mut sum[..row + 2], &mut product[..row + 2], q.value(), residue);
            }
            while sum.iter().rev().ge(product.iter().rev()) {
                subtract(sum, product);
            }
            subtract(product, sum);
            *bits = bit_length(sum).min(bit_length(product));
        }
        Ok(())
    })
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

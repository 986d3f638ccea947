//! The digits of a key switch, and the weights that a key gives them.

use rayon::prelude::*;

use super::rows::{Output, Place, Scratch, View};
use crate::rns::Ring;

/// The shares of each item's digits, by item, data prime and coefficient.
struct Shares<'a> {
    ring: &'a Ring,
    primes: usize,
    words: Scratch<u64>,
}

impl<'a> Shares<'a> {
    fn new(out: &Output<'a>, input: View) -> Self {
        let (ring, shape, primes) = (out.ring, input.shape(), input.shape().basis.rows());
        let mut words = Scratch::new(shape.rows() * ring.n(), out.secrecy);
        words.par_chunks_exact_mut(ring.n()).enumerate().for_each(|(index, shares)| {
            let (item, _, row) = shape.locate(index);
            let (digit, q) = (ring.digit(row / ring.digit_size(), primes), ring.moduli()[row]);
            let map = digit.prepare[row - digit.primes.start];
            for (share, &x) in shares.iter_mut().zip(input.row(item, 0, row)) {
                *share = q.add(q.mul_shoup(x, map.factor), map.offset);
            }
        });
        Self { ring, primes, words }
    }

    /// Writes digit `index` of the item at `at`, mod the modulus there.
    fn expand(&self, at: &Place, index: usize, words: &mut [u64]) {
        let (n, digit) = (words.len(), self.ring.digit(index, self.primes));
        let shares = &self.words[(at.item * self.primes + digit.primes.start) * n..];
        if !self.ring.is_hybrid() {
            words.iter_mut().zip(shares).for_each(|(word, &x)| *word = at.modulus.reduce(x));
            return;
        }
        let target = &digit.step.targets[at.modulus_index];
        for (i, word) in words.iter_mut().enumerate() {
            let terms = shares[i..].iter().step_by(n).zip(&target.weights);
            let sum: u128 = terms.map(|(&x, &w)| u128::from(x) * u128::from(w)).sum();
            *word = at.modulus.reduce_wide(sum + u128::from(target.constant));
        }
    }
}

pub(super) fn decompose(out: Output, input: View) {
    let shares = Shares::new(&out, input);
    out.for_each_row(|at, words| shares.expand(at, at.poly, words));
}

/// Holds one expanded digit at a time: all of them would take gigabytes at the largest sizes.
pub(super) fn digit_product(out: Output, input: View, key: View) {
    let (n, secrecy, shares) = (out.ring.n(), out.secrecy, Shares::new(&out, input));
    out.for_each_row_set(|at, polys| {
        let mut digit = Scratch::<u64>::new(n, secrecy);
        let mut sums = Scratch::<u128>::new(polys.len() * n, secrecy);
        for j in 0..key.shape().batch {
            shares.expand(at, j, &mut digit);
            at.table().forward(&mut digit);
            for (poly, sums) in sums.chunks_exact_mut(n).enumerate() {
                for ((sum, &a), &b) in sums.iter_mut().zip(&*digit).zip(key.row(j, poly, at.row)) {
                    *sum += u128::from(a) * u128::from(b);
                }
            }
        }
        for (words, sums) in polys.iter_mut().zip(sums.chunks_exact(n)) {
            words.iter_mut().zip(sums).for_each(|(word, &sum)| *word = at.modulus.reduce_wide(sum));
        }
    });
}

pub(super) fn gadget(out: Output, x: View) {
    let (weights, digit_size) = (out.ring.gadget().collect::<Vec<u64>>(), out.ring.digit_size());
    out.for_each_row(|at, words| {
        if let Some(&weight) = weights.get(at.row).filter(|_| at.row / digit_size == at.item) {
            for (word, &value) in words.iter_mut().zip(x.row(0, 0, at.row)) {
                *word = at.modulus.mul(value, weight);
            }
        }
    });
}

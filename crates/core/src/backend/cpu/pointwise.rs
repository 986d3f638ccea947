//! Operations in which an output row depends on few input rows.

use super::rows::{Output, Scratch, View};
use crate::arith::Modulus;
use crate::backend::Axis;
use crate::ntt::NttTable;

pub(super) fn transform(out: Output, x: View, direction: fn(&NttTable, &mut [u64])) {
    out.for_each_row(|at, words| {
        words.copy_from_slice(x.row(at.item, at.poly, at.row));
        direction(at.table(), words);
    });
}

pub(super) fn combine(out: Output, x: View, y: View, f: impl Fn(Modulus, u64, u64) -> u64 + Sync) {
    out.for_each_row(|at, words| {
        let q = at.modulus;
        if let Some(left) = x.matching(at) {
            words.copy_from_slice(left);
        }
        if let Some(right) = y.matching(at) {
            words.iter_mut().zip(right).for_each(|(word, &b)| *word = f(q, *word, b));
        }
    });
}

pub(super) fn tensor(out: Output, x: View, y: View) {
    out.for_each_row(|at, words| {
        let first = (at.poly + 1).saturating_sub(y.shape().polys);
        let pairs = (first..x.shape().polys.min(at.poly + 1))
            .map(|i| (x.row(at.item, i, at.row), y.row(at.item, at.poly - i, at.row)));
        sum_products(at.modulus, &pairs.collect::<Vec<_>>(), words);
    });
}

pub(super) fn key_product(out: Output, digits: View, key: View) {
    out.for_each_row(|at, words| {
        let pairs = (0..key.shape().batch)
            .map(|j| (digits.row(at.item, j, at.row), key.row(j, at.poly, at.row)));
        sum_products(at.modulus, &pairs.collect::<Vec<_>>(), words);
    });
}

fn sum_products(q: Modulus, pairs: &[(&[u64], &[u64])], words: &mut [u64]) {
    for (i, word) in words.iter_mut().enumerate() {
        *word = q.reduce_wide(pairs.iter().map(|(a, b)| u128::from(a[i]) * u128::from(b[i])).sum());
    }
}

/// Holds one expanded digit at a time: all of them would take gigabytes at the largest sizes.
pub(super) fn digit_product(out: Output, input: View, key: View) {
    let (n, secrecy) = (out.ring.n(), out.secrecy);
    out.for_each_row_set(|at, polys| {
        let mut digit = Scratch::<u64>::new(n, secrecy);
        let mut sums = Scratch::<u128>::new(polys.len() * n, secrecy);
        for j in 0..key.shape().batch {
            reduce_row(at.modulus, input.row(at.item, 0, j), &mut digit);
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

pub(super) fn decompose(out: Output, x: View) {
    out.for_each_row(|at, words| reduce_row(at.modulus, x.row(at.item, 0, at.poly), words));
}

fn reduce_row(q: Modulus, source: &[u64], words: &mut [u64]) {
    words.iter_mut().zip(source).for_each(|(word, &x)| *word = q.reduce(x));
}

pub(super) fn automorphism(out: Output, x: View, element: u32) {
    out.for_each_row(|at, words| {
        let n = words.len();
        for (i, &value) in x.row(at.item, at.poly, at.row).iter().enumerate() {
            let exponent = i.wrapping_mul(element as usize);
            let wraps = exponent & n != 0;
            words[exponent & (n - 1)] = if wraps { at.modulus.neg(value) } else { value };
        }
    });
}

pub(super) fn gadget(out: Output, x: View) {
    let weights: Vec<u64> = out.ring.gadget().collect();
    out.for_each_row(|at, words| {
        if at.row == at.item {
            for (word, &value) in words.iter_mut().zip(x.row(0, 0, at.row)) {
                *word = at.modulus.mul(value, weights[at.row]);
            }
        }
    });
}

pub(super) fn join(out: Output, parts: &[View], axis: Axis) {
    let extent = |part: &View| match axis {
        Axis::Items => part.shape().batch,
        Axis::Polys => part.shape().polys,
    };
    let sources: Vec<_> = parts.iter().flat_map(|x| (0..extent(x)).map(move |i| (x, i))).collect();
    out.for_each_row(|at, words| {
        words.copy_from_slice(match axis {
            Axis::Items => sources[at.item].0.row(sources[at.item].1, at.poly, at.row),
            Axis::Polys => sources[at.poly].0.row(at.item, sources[at.poly].1, at.row),
        });
    });
}

//! Operations in which an output row depends on few input rows.

use super::rows::{Output, View};
use crate::arith::Modulus;
use crate::backend::Axis;
use crate::ntt::{NttTable, bit_reverse};
use crate::rns::Affine;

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

/// Value j is that at psi^(2 rev(j) + 1), so its image is the value at that power times `element`.
pub(super) fn permute(out: Output, x: View, element: u32) {
    out.for_each_row(|at, words| {
        let (n, values) = (words.len(), x.row(at.item, at.poly, at.row));
        for (j, word) in words.iter_mut().enumerate() {
            let exponent = (2 * bit_reverse(j, n) + 1).wrapping_mul(element as usize);
            *word = values[bit_reverse(exponent / 2, n)];
        }
    });
}

pub(super) fn affine(out: Output, x: View, maps: &[Affine]) {
    out.for_each_row(|at, words| {
        let (q, Affine { factor, offset }) = (at.modulus, maps[at.row]);
        let offset = if at.poly == 0 { offset } else { 0 };
        for (word, &value) in words.iter_mut().zip(x.row(at.item, at.poly, at.row)) {
            *word = q.add(q.mul_shoup(value, factor), offset);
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

//! The plain routines: the portable path, and the oracle of the others.

use super::Form;
use crate::arith::Modulus;

/// Sums in flight. Each term's row is then looked up once for all of them.
const RUN: usize = 2;

pub(super) fn linear(form: &Form, rows: &[&[u64]], out: &mut [u64]) {
    for (index, out) in out.as_chunks_mut::<RUN>().0.iter_mut().enumerate() {
        let mut sums = [u128::from(form.constant); RUN];
        for term in &form.terms {
            for (sum, &x) in sums.iter_mut().zip(run_at(rows[term.source], index)) {
                *sum += u128::from(x) * u128::from(term.weight);
            }
        }
        *out = sums.map(|sum| form.modulus.reduce_wide(sum));
    }
}

pub(super) fn products(q: Modulus, pairs: &[[&[u64]; 2]], accumulates: bool, out: &mut [u64]) {
    for (index, out) in out.as_chunks_mut::<RUN>().0.iter_mut().enumerate() {
        let mut sums = if accumulates { out.map(u128::from) } else { [0; RUN] };
        for [x, y] in pairs {
            for ((sum, &x), &y) in sums.iter_mut().zip(run_at(x, index)).zip(run_at(y, index)) {
                *sum += u128::from(x) * u128::from(y);
            }
        }
        *out = sums.map(|sum| q.reduce_wide(sum));
    }
}

fn run_at(row: &[u64], index: usize) -> &[u64; RUN] {
    &row.as_chunks().0[index]
}

//! Sums of products, coefficient by coefficient.

use bytemuck::{cast_slice, cast_slice_mut};

use super::Form;
use super::arithmetic::{Sums, Words};
use super::lanes::Lanes;

/// Vectors in flight, to hide the latency of a product.
const RUN: usize = 4;

/// The length of a row is a multiple of this.
pub(super) const SHORTEST: usize = 8 * RUN;

#[inline(always)]
fn run_at<A: Sums>(row: &[u64], index: usize) -> &[Words<A>] {
    let len = RUN * A::Lanes::WIDTH;
    cast_slice(&row[index * len..(index + 1) * len])
}

#[inline(always)]
fn runs<A: Sums>(row: &mut [u64]) -> &mut [[Words<A>; RUN]] {
    cast_slice_mut(row).as_chunks_mut().0
}

pub(super) fn linear<A: Sums>(a: A, form: &Form, rows: &[&[u64]], out: &mut [u64]) {
    let lanes = a.lanes();
    a.run(
        #[inline(always)]
        move || {
            let constant = a.start(lanes.splat(form.constant));
            for (index, out) in runs::<A>(out).iter_mut().enumerate() {
                let (mut sums, mut room) = ([constant; RUN], a.capacity());
                for term in &form.terms {
                    make_room(a, &mut sums, &mut room);
                    let (x, weight) = (run_at::<A>(rows[term.source], index), a.weight(term));
                    for i in 0..RUN {
                        sums[i] = a.accumulate(sums[i], lanes.load(&x[i]), weight);
                    }
                }
                for i in 0..RUN {
                    out[i] = lanes.store(a.finish(sums[i]));
                }
            }
        },
    );
}

pub(super) fn products<A: Sums>(a: A, pairs: &[[&[u64]; 2]], accumulates: bool, out: &mut [u64]) {
    if let (&[[x, y]], false) = (pairs, accumulates) {
        return multiply(a, cast_slice(x), cast_slice(y), cast_slice_mut(out));
    }
    let lanes = a.lanes();
    a.run(
        #[inline(always)]
        move || {
            for (index, out) in runs::<A>(out).iter_mut().enumerate() {
                let (mut sums, mut room) = ([a.start(lanes.splat(0)); RUN], a.capacity());
                if accumulates {
                    for i in 0..RUN {
                        sums[i] = a.start(lanes.load(&out[i]));
                    }
                }
                for [x, y] in pairs {
                    make_room(a, &mut sums, &mut room);
                    let (x, y) = (run_at::<A>(x, index), run_at::<A>(y, index));
                    for i in 0..RUN {
                        let factor = a.factor(lanes.load(&y[i]));
                        sums[i] = a.accumulate(sums[i], lanes.load(&x[i]), factor);
                    }
                }
                for i in 0..RUN {
                    out[i] = lanes.store(a.finish(sums[i]));
                }
            }
        },
    );
}

fn multiply<A: Sums>(a: A, x: &[Words<A>], y: &[Words<A>], out: &mut [Words<A>]) {
    let lanes = a.lanes();
    a.run(
        #[inline(always)]
        move || {
            for ((out, x), y) in out.iter_mut().zip(x).zip(y) {
                *out = lanes.store(a.multiply(lanes.load(x), a.factor(lanes.load(y))));
            }
        },
    );
}

/// Books the place of one more product.
#[inline(always)]
fn make_room<A: Sums>(a: A, sums: &mut [A::Sum; RUN], room: &mut usize) {
    if *room == 0 {
        for sum in sums {
            *sum = a.start(a.finish(*sum));
        }
        *room = a.capacity();
    }
    *room -= 1;
}

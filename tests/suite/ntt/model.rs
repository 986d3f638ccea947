//! Transforms and products from their definitions, with none of the library's code.
//!
//! Those take n² steps. A long row goes through the textbook recursion instead, and some entries
//! of that result are held against the definition.

use std::iter::successors;

use cyclotome::ntt::Order;

use super::residue::Residue;
use crate::support::Random;

const LONGEST_NAIVE: usize = 128;

/// The n points `first * step^j` mod p.
#[derive(Debug, Clone, Copy)]
pub struct Points<W> {
    pub p: W,
    pub n: usize,
    pub first: W,
    pub step: W,
}

impl<W: Residue> Points<W> {
    pub fn point(&self, j: usize) -> W {
        self.first.times(self.step.raised(j, self.p), self.p)
    }

    pub fn values(&self, a: &[W]) -> Vec<W> {
        let by_recursion =
            || recurse(&scaled(a, W::small(1), self.first, self.p), self.step, self.p);
        self.entries(|j| evaluate(a, self.point(j), self.p), by_recursion)
    }

    /// Coefficient i is the mean of value j over the i-th power of point j.
    pub fn coefficients(&self, values: &[W]) -> Vec<W> {
        let Self { p, n, first, step } = *self;
        let sums = Self { first: W::small(1), step: step.reciprocal(p), ..*self }.values(values);
        scaled(&sums, W::small(n as u32).reciprocal(p), first.reciprocal(p), p)
    }

    /// Mod X^n - first^n, which vanishes at every point.
    pub fn product(&self, a: &[W], b: &[W]) -> Vec<W> {
        let Self { p, n, first, .. } = *self;
        let x_to_the_n = first.raised(n, p);
        let convolve = |a: &[W], b: &[W]| {
            let terms = a.iter().zip(b.iter().rev());
            terms.fold(W::small(0), |sum, (&x, &y)| x.mul_add(y, sum, p))
        };
        let schoolbook = |k: usize| {
            let wrapped = convolve(&a[k + 1..], &b[k + 1..]);
            wrapped.mul_add(x_to_the_n, convolve(&a[..=k], &b[..=k]), p)
        };
        let by_values = || self.coefficients(&self.pointwise(&self.values(a), &self.values(b)));
        self.entries(schoolbook, by_values)
    }

    pub fn pointwise(&self, a: &[W], b: &[W]) -> Vec<W> {
        a.iter().zip(b).map(|(&x, &y)| x.times(y, self.p)).collect()
    }

    fn entries(&self, defined: impl Fn(usize) -> W, quickly: impl Fn() -> Vec<W>) -> Vec<W> {
        if self.n <= LONGEST_NAIVE {
            return (0..self.n).map(defined).collect();
        }
        let entries = quickly();
        for index in samples(self.n, 4) {
            assert_eq!(entries[index], defined(index), "entry {index} of the model");
        }
        entries
    }
}

/// The last index, and random ones.
pub fn samples(n: usize, count: usize) -> Vec<usize> {
    let random = Random(n as u64).values(count - 1, n as u64);
    random.into_iter().map(|index| index as usize).chain([n - 1]).collect()
}

/// Horner's rule.
pub fn evaluate<W: Residue>(a: &[W], x: W, p: W) -> W {
    a.iter().rev().fold(W::small(0), |sum, &coefficient| sum.mul_add(x, coefficient, p))
}

fn powers<W: Residue>(first: W, ratio: W, p: W) -> impl Iterator<Item = W> {
    successors(Some(first), move |power| Some(power.times(ratio, p)))
}

fn scaled<W: Residue>(a: &[W], first: W, ratio: W, p: W) -> Vec<W> {
    a.iter().zip(powers(first, ratio, p)).map(|(&x, power)| x.times(power, p)).collect()
}

/// The values at the powers of `root`, by a(X) = even(X²) + X odd(X²).
fn recurse<W: Residue>(a: &[W], root: W, p: W) -> Vec<W> {
    fn halves<W: Residue>(a: &[W], points: &[W], stride: usize, p: W) -> Vec<W> {
        let n = points.len() / stride;
        if n == 1 {
            return vec![a[0]];
        }
        let [even, odd] = [a, &a[stride..]].map(|half| halves(half, points, 2 * stride, p));
        let value =
            |j: usize| odd[j & (n / 2 - 1)].mul_add(points[j * stride], even[j & (n / 2 - 1)], p);
        (0..n).map(value).collect()
    }
    halves(a, &powers(W::small(1), root, p).take(a.len()).collect::<Vec<_>>(), 1, p)
}

/// The root that a plan takes unless it is given one: a power of the customary generator in a
/// named field, and else the smallest.
pub fn default_root<W: Residue>(p: W, order: usize) -> W {
    let root_from = |base: u32| W::small(base).raised((p.integer() - 1u32) / order, p);
    match p.integer().bits() {
        64 | 255 => root_from(7),
        253 => root_from(22),
        254 => root_from(5),
        _ => {
            let is_primitive = |root: &W| root.raised(order / 2, p) == p.minus(1);
            let root = (2..).map(root_from).find(is_primitive).unwrap();
            let primitive = powers(root, root.times(root, p), p).take(order / 2);
            primitive.min_by_key(|root| root.integer()).unwrap()
        }
    }
}

/// Where entry `index` of a row lies.
pub fn position(index: usize, n: usize, order: Order) -> usize {
    match order {
        Order::Natural => index,
        Order::BitReversed => index.reverse_bits() >> (usize::BITS - n.ilog2()),
        _ => panic!("the model has no {order:?}"),
    }
}

pub fn arranged<W: Copy>(rows: &[W], n: usize, order: Order) -> Vec<W> {
    rows.chunks(n).flat_map(|row| (0..n).map(move |at| row[position(at, n, order)])).collect()
}

//! Transforms of a row in passes of up to three layers.
//!
//! The outermost pass takes as many layers as leave a multiple of three. The innermost, over
//! *leaves* of eight vectors, also takes the layers within a vector.

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};

use super::arithmetic::{Arithmetic, Vector, Words};
use super::growth::Growth;
use super::lanes::Lanes;
use super::layers::{self, mirror, unrolled};
use crate::ntt::NttTable;

/// Two leaves of the widest vectors.
pub(super) const SHORTEST: usize = 128;

/// A run of this many words goes through all its remaining passes in the first-level cache.
const CACHED_WORDS: usize = 1024;

const LEAF: usize = 8;

/// An unrolled loop over up to eight vectors.
macro_rules! each {
    ($i:ident < $n:expr => $body:expr) => {
        unrolled!($i in [0, 1, 2, 3, 4, 5, 6, 7] {
            if $i < $n {
                $body;
            }
        })
    };
}

#[derive(Clone, Copy)]
pub(super) struct Transform<'a, A> {
    a: A,
    ntt: &'a NttTable,
    table: &'a [u64],
}

impl<'a, A: Arithmetic> Transform<'a, A> {
    const LANE_LAYERS: u32 = A::Lanes::WIDTH.ilog2();

    pub fn new(a: A, ntt: &'a NttTable) -> Self {
        Self { a, ntt, table: A::table(ntt) }
    }

    pub fn forward(self, source: &[u64], out: &mut [u64]) {
        let (source, out): (&[Words<A>], &mut [Words<A>]) =
            (cast_slice(source), cast_slice_mut(out));
        let layers = outermost_layers(out.len());
        let mut growth = Growth::of_coefficients(self.ntt.modulus().value());
        growth.forward(layers);
        match layers {
            1 => self.forward_outermost::<2>(source, out),
            2 => self.forward_outermost::<4>(source, out),
            _ => self.forward_outermost::<8>(source, out),
        }
        self.descend(out, out.len() >> layers, 1 << layers, growth);
    }

    pub fn inverse(self, source: &[u64], out: &mut [u64]) {
        let (source, out): (&[Words<A>], &mut [Words<A>]) =
            (cast_slice(source), cast_slice_mut(out));
        let layers = outermost_layers(out.len());
        let settles = self.ascend(source, out, out.len() >> layers, 1 << layers).inverse(layers);
        match layers {
            1 => self.inverse_outermost::<2>(out, settles),
            2 => self.inverse_outermost::<4>(out, settles),
            _ => self.inverse_outermost::<8>(out, settles),
        }
    }

    /// Finishes a row of nodes, from `first` on, of `len` vectors each.
    fn descend(self, nodes: &mut [Words<A>], len: usize, first: usize, mut growth: Growth) {
        let settles = growth.forward(3);
        if len == LEAF {
            return self.forward_leaves(nodes, first, [settles, growth.forward(Self::LANE_LAYERS)]);
        }
        let run = len.max(CACHED_WORDS / A::Lanes::WIDTH);
        for (index, nodes) in nodes.chunks_mut(run).enumerate() {
            let first = first + index * run / len;
            self.forward_nodes(nodes, len, first, settles);
            self.descend(nodes, len / 8, 8 * first, growth);
        }
    }

    /// Undoes [`Self::descend`].
    fn ascend(
        self,
        source: &[Words<A>],
        nodes: &mut [Words<A>],
        len: usize,
        first: usize,
    ) -> Growth {
        let mut growth = Growth::of_values(self.ntt.modulus().value());
        if len == LEAF {
            let settles = [growth.inverse(Self::LANE_LAYERS), growth.inverse(3)];
            self.inverse_leaves(source, nodes, first, settles);
            return growth;
        }
        let run = len.max(CACHED_WORDS / A::Lanes::WIDTH);
        for (index, (source, nodes)) in source.chunks(run).zip(nodes.chunks_mut(run)).enumerate() {
            let first = first + index * run / len;
            growth = self.ascend(source, nodes, len / 8, 8 * first);
            self.inverse_nodes(nodes, len, first, growth.inverse(3));
        }
        growth
    }

    fn forward_outermost<const N: usize>(self, source: &[Words<A>], out: &mut [Words<A>]) {
        let (a, lanes, line) = (self.a, self.a.lanes(), out.len() / N);
        lanes.run(
            #[inline(always)]
            move || {
                let twiddles = layers::twiddles::<A, N>(a, self.table, 1);
                let mut v = [Vector::<A>::zeroed(); N];
                for column in 0..line {
                    each!(i < N => v[i] = a.lazy(lanes.load(&source[i * line + column])));
                    layers::forward(a, &mut v, &twiddles);
                    each!(i < N => out[i * line + column] = lanes.store(v[i]));
                }
            },
        );
    }

    fn forward_nodes(self, nodes: &mut [Words<A>], len: usize, first: usize, settles: bool) {
        let (a, lanes, line) = (self.a, self.a.lanes(), len / 8);
        lanes.run(
            #[inline(always)]
            move || {
                let mut v = [Vector::<A>::zeroed(); 8];
                for (node, words) in (first..).zip(nodes.chunks_exact_mut(len)) {
                    let twiddles = layers::twiddles::<A, 8>(a, self.table, node);
                    for column in 0..line {
                        each!(i < 8 => v[i] = lanes.load(&words[i * line + column]));
                        if settles {
                            each!(i < 4 => v[i] = a.settle(v[i]));
                        }
                        layers::forward(a, &mut v, &twiddles);
                        each!(i < 8 => words[i * line + column] = lanes.store(v[i]));
                    }
                }
            },
        );
    }

    fn forward_leaves(self, leaves: &mut [Words<A>], first: usize, settles: [bool; 2]) {
        let (a, lanes) = (self.a, self.a.lanes());
        lanes.run(
            #[inline(always)]
            move || {
                let mut v = [Vector::<A>::zeroed(); LEAF];
                for (node, words) in (first..).zip(leaves.as_chunks_mut::<LEAF>().0) {
                    each!(i < LEAF => v[i] = lanes.load(&words[i]));
                    if settles[0] {
                        each!(i < 4 => v[i] = a.settle(v[i]));
                    }
                    layers::forward(a, &mut v, &layers::twiddles::<A, LEAF>(a, self.table, node));
                    layers::forward_in_lanes(a, &mut v, self.table, node, settles[1]);
                    each!(i < LEAF => words[i] = lanes.store(a.canonical(v[i])));
                }
            },
        );
    }

    fn inverse_leaves(
        self,
        source: &[Words<A>],
        leaves: &mut [Words<A>],
        first: usize,
        settles: [bool; 2],
    ) {
        let (a, lanes, first_mirror) = (self.a, self.a.lanes(), mirror(first));
        lanes.run(
            #[inline(always)]
            move || {
                let mut v = [Vector::<A>::zeroed(); LEAF];
                let sources = source.as_chunks::<LEAF>().0;
                for (index, words) in leaves.as_chunks_mut::<LEAF>().0.iter_mut().enumerate() {
                    let mirror = first_mirror - index;
                    each!(i < LEAF => v[i] = a.lazy(lanes.load(&sources[index][i])));
                    if settles[0] {
                        each!(i < LEAF => v[i] = a.settle(v[i]));
                    }
                    layers::inverse_in_lanes(a, &mut v, self.table, mirror);
                    if settles[1] {
                        each!(i < LEAF => v[i] = a.settle(v[i]));
                    }
                    let twiddles = layers::twiddles::<A, LEAF>(a, self.table, mirror);
                    layers::inverse(a, &mut v, &twiddles, 1);
                    each!(i < LEAF => words[i] = lanes.store(v[i]));
                }
            },
        );
    }

    fn inverse_nodes(self, nodes: &mut [Words<A>], len: usize, first: usize, settles: bool) {
        let (a, lanes, line) = (self.a, self.a.lanes(), len / 8);
        lanes.run(
            #[inline(always)]
            move || {
                let mut v = [Vector::<A>::zeroed(); 8];
                for (node, words) in (first..).zip(nodes.chunks_exact_mut(len)) {
                    let twiddles = layers::twiddles::<A, 8>(a, self.table, mirror(node));
                    for column in 0..line {
                        each!(i < 8 => v[i] = lanes.load(&words[i * line + column]));
                        if settles {
                            each!(i < 8 => v[i] = a.settle(v[i]));
                        }
                        layers::inverse(a, &mut v, &twiddles, 1);
                        each!(i < 8 => words[i * line + column] = lanes.store(v[i]));
                    }
                }
            },
        );
    }

    /// Its last layer also divides by n.
    fn inverse_outermost<const N: usize>(self, row: &mut [Words<A>], settles: bool) {
        let (a, lanes, line) = (self.a, self.a.lanes(), row.len() / N);
        let (q, over_n) = (self.ntt.modulus(), self.ntt.degree_inverse());
        let root_over_n = q.shoup(q.mul_shoup(self.ntt.twiddles()[1].value, over_n));
        lanes.run(
            #[inline(always)]
            move || {
                let twiddles = layers::twiddles::<A, N>(a, self.table, 1);
                let last = [a.constant(over_n), a.constant(root_over_n)];
                let mut v = [Vector::<A>::zeroed(); N];
                for column in 0..line {
                    each!(i < N => v[i] = lanes.load(&row[i * line + column]));
                    if settles {
                        each!(i < N => v[i] = a.settle(v[i]));
                    }
                    layers::inverse(a, &mut v, &twiddles, 2);
                    each!(i < N / 2 => [v[i], v[i + N / 2]] = a.last_inverse(v[i], v[i + N / 2], last));
                    each!(i < N => row[i * line + column] = lanes.store(v[i]));
                }
            },
        );
    }
}

fn outermost_layers(vectors: usize) -> u32 {
    (vectors.ilog2() - 1) % 3 + 1
}

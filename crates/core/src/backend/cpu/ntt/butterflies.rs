//! Layers of butterflies under any reduction, on adjacent words that span one node.

use crate::simd::Path;
use crate::transform::Arithmetic;

/// The layers from one node down. The inverse ones read `table` from a mirror, right to left.
#[derive(Clone, Copy)]
pub(super) struct Layers<'a, A: Arithmetic> {
    pub a: A,
    pub path: Path,
    pub table: &'a [A::Twiddle],
    pub node: usize,
    pub count: u32,
    /// Whether two layers at a time stay in registers.
    pub pairs: bool,
}

impl<'a, A: Arithmetic> Layers<'a, A> {
    pub fn forward(self, words: &mut [A::Word]) {
        let singles = self.singles();
        (0..singles).for_each(|layer| self.one::<false>(words, layer));
        (singles..self.count).step_by(2).for_each(|layer| self.two::<false>(words, layer));
    }

    pub fn inverse(self, words: &mut [A::Word]) {
        let singles = self.singles();
        (singles..self.count).step_by(2).rev().for_each(|layer| self.two::<true>(words, layer));
        (0..singles).rev().for_each(|layer| self.one::<true>(words, layer));
    }

    fn singles(self) -> u32 {
        if self.pairs { self.count % 2 } else { self.count }
    }

    fn twiddles(self, layer: u32) -> &'a [A::Twiddle] {
        &self.table[self.node << layer..][..1 << layer]
    }

    fn one<const INVERSE: bool>(self, words: &mut [A::Word], layer: u32) {
        let (a, twiddles, half) = (self.a, self.twiddles(layer), words.len() >> (layer + 1));
        self.path.vectorize(
            #[inline(always)]
            move || {
                for (index, block) in words.chunks_exact_mut(2 * half).enumerate() {
                    let w = twiddles[if INVERSE { twiddles.len() - 1 - index } else { index }];
                    let (low, high) = block.split_at_mut(half);
                    for (x, y) in low.iter_mut().zip(high) {
                        [*x, *y] = butterfly::<A, INVERSE>(a, *x, *y, w);
                    }
                }
            },
        );
    }

    fn two<const INVERSE: bool>(self, words: &mut [A::Word], layer: u32) {
        let (a, quarter) = (self.a, words.len() >> (layer + 2));
        let (parents, children) = (self.twiddles(layer), self.twiddles(layer + 1).as_chunks().0);
        self.path.vectorize(
            #[inline(always)]
            move || {
                for (index, block) in words.chunks_exact_mut(4 * quarter).enumerate() {
                    let index = if INVERSE { parents.len() - 1 - index } else { index };
                    let (parent, [even, odd]) = (parents[index], children[index]);
                    let (low, high) = block.split_at_mut(2 * quarter);
                    let ((w, x), (y, z)) = (low.split_at_mut(quarter), high.split_at_mut(quarter));
                    for (((w, x), y), z) in w.iter_mut().zip(x).zip(y).zip(z) {
                        let mut v = [*w, *x, *y, *z];
                        if INVERSE {
                            [v[0], v[1]] = butterfly::<A, true>(a, v[0], v[1], odd);
                            [v[2], v[3]] = butterfly::<A, true>(a, v[2], v[3], even);
                        }
                        [v[0], v[2]] = butterfly::<A, INVERSE>(a, v[0], v[2], parent);
                        [v[1], v[3]] = butterfly::<A, INVERSE>(a, v[1], v[3], parent);
                        if !INVERSE {
                            [v[0], v[1]] = butterfly::<A, false>(a, v[0], v[1], even);
                            [v[2], v[3]] = butterfly::<A, false>(a, v[2], v[3], odd);
                        }
                        [*w, *x, *y, *z] = v;
                    }
                }
            },
        );
    }
}

#[inline(always)]
fn butterfly<A: Arithmetic, const INVERSE: bool>(
    a: A,
    x: A::Word,
    y: A::Word,
    w: A::Twiddle,
) -> [A::Word; 2] {
    if INVERSE {
        [a.add(x, y), a.scale(a.sub(y, x), w)]
    } else {
        let product = a.scale(y, w);
        [a.add(x, product), a.sub(x, product)]
    }
}

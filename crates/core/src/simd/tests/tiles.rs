//! The in-place kernels against plain butterflies. Those need no true roots, so the twiddles are as
//! extreme as the words.

use bytemuck::{Pod, cast_slice, cast_slice_mut, pod_collect_to_vec};

use super::{FILLS, Fill, Random, prime_above};
use crate::arith::descending_ntt_primes;
use crate::simd::{Path, Vectors};
use crate::transform::{
    Arithmetic, GOLDILOCKS, Reduction, Width, WithArithmetic, mirror, with_arithmetic,
};

#[derive(Debug, Clone, Copy)]
struct Kernels {
    width: Width,
    reduction: Reduction,
    p: u64,
}

/// Some layers from a node down.
#[derive(Clone, Copy)]
struct Subtree<'a> {
    twiddles: &'a [u64],
    node: usize,
    layers: u32,
}

/// A prime, and the values of some twiddles.
struct Table<'a>(u64, &'a [u64]);

impl WithArithmetic for Table<'_> {
    type Output = Vec<u64>;

    fn with<A: Arithmetic>(self) -> Vec<u64> {
        let Self(p, values) = self;
        let a = A::new(&p.into());
        let unit: u64 = pod_collect_to_vec(&[a.unit()])[0];
        let word = |value| pod_collect_to_vec(&[mul(value, unit, p)])[0];
        let twiddles: Vec<_> = values.iter().map(|&value| a.as_twiddle(word(value))).collect();
        pod_collect_to_vec(&twiddles)
    }
}

fn mul(x: u64, y: u64, p: u64) -> u64 {
    (u128::from(x) * u128::from(y) % u128::from(p)) as u64
}

fn sub(x: u64, y: u64, p: u64) -> u64 {
    if x < y { x + (p - y) } else { x - y }
}

impl Subtree<'_> {
    fn layer(self, layer: u32, words: &mut [u64], butterfly: impl Fn(u64, u64, usize) -> [u64; 2]) {
        let len = words.len() >> layer;
        for (node, block) in (self.node << layer..).zip(words.chunks_mut(len)) {
            let (low, high) = block.split_at_mut(len / 2);
            low.iter_mut().zip(high).for_each(|(x, y)| [*x, *y] = butterfly(*x, *y, node));
        }
    }

    fn forward(self, p: u64, mut words: Vec<u64>) -> Vec<u64> {
        for layer in 0..self.layers {
            self.layer(layer, &mut words, |x, y, node| {
                let product = mul(y, self.twiddles[node], p);
                [sub(x, p - product, p), sub(x, product, p)]
            });
        }
        words
    }

    fn inverse(self, p: u64, scale: u64, mut words: Vec<u64>) -> Vec<u64> {
        for layer in (0..self.layers).rev() {
            self.layer(layer, &mut words, |x, y, node| {
                [sub(x, p - y, p), mul(sub(y, x, p), self.twiddles[mirror(node)], p)]
            });
        }
        words.into_iter().map(|word| mul(word, scale, p)).collect()
    }
}

impl Kernels {
    fn table(self, values: &[u64]) -> Vec<u64> {
        with_arithmetic(self.width, self.reduction, Table(self.p, values))
    }

    /// Every number of layers that the kernels take of so many words.
    fn heights(self, len: usize) -> impl Iterator<Item = u32> {
        let lines = len * self.width.bytes() / size_of::<[u64; 16]>();
        (1..=lines.ilog2()).chain([len.ilog2()])
    }

    fn check(self, tree: Subtree, words: &[u64], case: &str) {
        match self.width {
            Width::Bits32 => self.check_as::<u32>(tree, words, case),
            _ => self.check_as::<u64>(tree, words, case),
        }
    }

    fn check_as<W: Pod + Into<u64> + TryFrom<u64>>(self, tree: Subtree, words: &[u64], case: &str) {
        let (Self { width, reduction, p }, Subtree { twiddles, node, layers }) = (self, tree);
        let (table, scale) = (self.table(twiddles), p / 2);
        let last = self.table(&[scale, mul(scale, twiddles[mirror(node)], p)]);
        let expected = [tree.forward(p, words.into()), tree.inverse(p, scale, words.into())];
        let narrow: Vec<W> = words.iter().filter_map(|&word| word.try_into().ok()).collect();
        for path in Path::available() {
            let Some(vectors) = Vectors::new(path, width, reduction, &p.into()) else {
                assert_ne!(path.name(), "avx2", "{self:?}");
                continue;
            };
            let mut found = [(); 2].map(|()| pod_collect_to_vec::<W, u64>(&narrow));
            let [forward, inverse] = found.each_mut().map(|it| cast_slice_mut::<_, W>(it));
            assert_eq!(Vectors::reach(forward, layers), layers);
            vectors.forward(&table, node, layers, forward);
            vectors.inverse(&table, node, layers, &last, inverse);
            let wrong = [0, 1].map(|side| {
                let found = cast_slice::<_, W>(&found[side]).iter();
                found.zip(&expected[side]).position(|(&x, &y)| x.into() != y)
            });
            let (name, len) = (path.name(), words.len());
            assert_eq!(wrong, [None; 2], "{name}, {self:?}, {layers} layers of {len}, {case}");
        }
    }
}

/// The largest prime of that length with a root for the shortest row that the kernels take.
fn largest(bits: u32) -> u64 {
    descending_ntt_primes(bits, 64).next().unwrap()
}

#[test]
fn extreme_words_and_twiddles_at_the_ends_of_each_range() {
    let mut random = Random(7);
    let [low, high] = [46, 50].map(|bits| prime_above(1 << bits, 64));
    for (width, reduction, primes) in [
        (Width::Bits32, Reduction::Shoup, &[257, prime_above(1 << 29, 64), largest(30)][..]),
        (Width::Bits64, Reduction::Doubles, &[257, largest(49), largest(50)]),
        (Width::Bits64, Reduction::Shoup, &[257, largest(46), low, high, largest(60), largest(61)]),
        (Width::Bits64, Reduction::Goldilocks, &[GOLDILOCKS]),
    ] {
        for (&p, bytes) in primes.iter().flat_map(|p| [1 << 10, 1 << 11, 1 << 15].map(|it| (p, it)))
        {
            let (kernels, len) = (Kernels { width, reduction, p }, bytes / width.bytes());
            for (layers, fill) in kernels.heights(len).flat_map(|it| FILLS.map(|fill| (it, fill))) {
                for (node, twiddle_fill) in [(1, fill), (2, Fill::Edges), (3, Fill::Uniform)] {
                    let twiddles = &random.row(twiddle_fill, 2 << layers, p);
                    let case = format!("{fill:?} words and {twiddle_fill:?} twiddles");
                    let words = random.row(fill, len, p);
                    kernels.check(Subtree { twiddles, node, layers }, &words, &case);
                }
            }
        }
    }
}

/// Every twiddle is -1/2, which is as far from zero as a residue can be.
#[test]
fn tiles_built_to_grow() {
    let (mut random, len) = (Random(8), 1 << 16);
    for (reduction, bits) in
        [(Reduction::Doubles, 50), (Reduction::Doubles, 48), (Reduction::Shoup, 46)]
    {
        let p = largest(bits);
        let kernels = Kernels { width: Width::Bits64, reduction, p };
        let mut near_half = || p / 2 - random.below(p >> 12);
        for layers in kernels.heights(len) {
            let tree = Subtree { twiddles: &vec![p / 2; 1 << layers], node: 1, layers };
            // Each forward layer adds nearly p / 2 to the first word.
            let mut words = vec![0; len];
            words[0] = p - 1;
            (1..=layers).for_each(|layer| words[len >> layer] = mul(near_half(), p - 2, p));
            kernels.check(tree, &words, "a growing first word");
            // The inverse sums each block to nearly p / 2, and then adds the blocks.
            for block in (1..=layers).step_by(3).map(|layer| len >> (layers + 1 - layer)) {
                let word = |at: usize| if at.is_multiple_of(block) { near_half() } else { 0 };
                let words: Vec<_> = (0..len).map(word).collect();
                kernels.check(tree, &words, &format!("blocks of {block}"));
            }
        }
    }
}

/// Its carries turn on halves of words that are nearly empty or nearly full.
#[test]
fn goldilocks_at_the_ends_of_halves() {
    let p = GOLDILOCKS;
    let kernels = Kernels { width: Width::Bits64, reduction: Reduction::Goldilocks, p };
    let halves = [0, 1, 2, (1 << 31) - 1, 1 << 31, (1 << 32) - 3, (1 << 32) - 2, (1 << 32) - 1];
    let edges = halves.map(|high: u64| halves.map(|low| (high << 32 | low).min(p - 1)));
    let edges = edges.as_flattened();
    let firsts = edges.iter().flat_map(|&x| edges.iter().map(move |_| x));
    let words: Vec<_> = firsts.chain(edges.repeat(edges.len())).collect();
    for &stored in edges {
        // 2^-64 is -2^32.
        let twiddles = &[0, mul(stored, p - (1 << 32), p)];
        kernels.check(Subtree { twiddles, node: 1, layers: 1 }, &words, &format!("{stored:#x}"));
    }
}

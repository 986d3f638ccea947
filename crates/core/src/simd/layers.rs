//! Layers of butterflies on vectors in registers.
//!
//! The blocks of a transform form a tree. The whole row is node 1, the halves of node i are 2i and
//! 2i + 1, and the forward twiddle of a node is the table's entry of that number. Its inverse
//! twiddle is minus that of its *mirror*, the node as far from the other end of the layer.

use super::arithmetic::{Arithmetic, Vector};
use super::lanes::Lanes;

/// The twiddles of a node and of the two layers below it, numbered like a tree of their own.
pub(super) type Twiddles<A> = [<A as Arithmetic>::Twiddle; 8];

/// Repeats `$body` for constant values of `$name`. Vectors stay in registers only if every loop
/// over them is unrolled, which the compiler does not promise.
macro_rules! unrolled {
    ($name:ident in [$($value:literal),*] $body:block) => {$({
        let $name: usize = $value;
        $body
    })*};
}
pub(super) use unrolled;

pub(super) fn mirror(node: usize) -> usize {
    node ^ ((1 << node.ilog2()) - 1)
}

/// The twiddles for `N` vectors, from 2 to 8, that span `node`.
#[inline(always)]
pub(super) fn twiddles<A: Arithmetic, const N: usize>(
    a: A,
    table: &[u64],
    node: usize,
) -> Twiddles<A> {
    let mut twiddles = [a.twiddles(table, node, 1); 8];
    unrolled!(i in [2, 3, 4, 5, 6, 7] {
        if i < N {
            twiddles[i] = a.twiddles(table, ((node - 1) << i.ilog2()) + i, 1);
        }
    });
    twiddles
}

/// The block, and the two vectors, of a butterfly in a layer of `blocks` blocks.
#[inline(always)]
fn locate<const N: usize>(blocks: usize, butterfly: usize) -> (usize, usize, usize) {
    let half = N / blocks / 2;
    let (block, offset) = (butterfly / half, butterfly % half);
    (block, 2 * half * block + offset, 2 * half * block + offset + half)
}

#[inline(always)]
pub(super) fn forward<A: Arithmetic, const N: usize>(
    a: A,
    v: &mut [Vector<A>; N],
    twiddles: &Twiddles<A>,
) {
    unrolled!(blocks in [1, 2, 4] {
        unrolled!(butterfly in [0, 1, 2, 3] {
            if blocks < N && butterfly < N / 2 {
                let (block, x, y) = locate::<N>(blocks, butterfly);
                [v[x], v[y]] = a.forward(v[x], v[y], twiddles[blocks + block]);
            }
        });
    });
}

/// Takes the twiddles of the node's mirror, and stops after the layer of `fewest_blocks`.
#[inline(always)]
pub(super) fn inverse<A: Arithmetic, const N: usize>(
    a: A,
    v: &mut [Vector<A>; N],
    twiddles: &Twiddles<A>,
    fewest_blocks: usize,
) {
    unrolled!(blocks in [4, 2, 1] {
        unrolled!(butterfly in [0, 1, 2, 3] {
            if fewest_blocks <= blocks && blocks < N && butterfly < N / 2 {
                let (block, x, y) = locate::<N>(blocks, butterfly);
                [v[x], v[y]] = a.inverse(v[x], v[y], twiddles[2 * blocks - 1 - block]);
            }
        });
    });
}

/// The layers within each of eight consecutive vectors, which make up `node`.
///
/// Zipping two vectors rotates the bits of each word's index. That brings the next layer's partners
/// into the same lane, and the number of their block into the low bits of the lane's.
#[inline(always)]
pub(super) fn forward_in_lanes<A: Arithmetic>(
    a: A,
    v: &mut [Vector<A>; 8],
    table: &[u64],
    node: usize,
    settles: bool,
) {
    zip(a, v);
    if settles {
        unrolled!(x in [0, 2, 4, 6] { v[x] = a.settle(v[x]); });
    }
    unrolled!(blocks in [2, 4, 8] {
        if blocks <= A::Lanes::WIDTH {
            unrolled!(pair in [0, 1, 2, 3] {
                let w = a.twiddles(table, (4 * node + pair) * blocks, blocks);
                [v[2 * pair], v[2 * pair + 1]] = a.forward(v[2 * pair], v[2 * pair + 1], w);
            });
            zip(a, v);
        }
    });
}

#[inline(always)]
pub(super) fn inverse_in_lanes<A: Arithmetic>(
    a: A,
    v: &mut [Vector<A>; 8],
    table: &[u64],
    mirror: usize,
) {
    unrolled!(blocks in [8, 4, 2] {
        if blocks <= A::Lanes::WIDTH {
            unzip(a, v);
            unrolled!(pair in [0, 1, 2, 3] {
                let w = a.reversed(a.twiddles(table, (4 * mirror + 3 - pair) * blocks, blocks));
                [v[2 * pair], v[2 * pair + 1]] = a.inverse(v[2 * pair], v[2 * pair + 1], w);
            });
        }
    });
    unzip(a, v);
}

#[inline(always)]
fn zip<A: Arithmetic>(a: A, v: &mut [Vector<A>; 8]) {
    unrolled!(x in [0, 2, 4, 6] { (v[x], v[x + 1]) = a.lanes().zip(v[x], v[x + 1]); });
}

#[inline(always)]
fn unzip<A: Arithmetic>(a: A, v: &mut [Vector<A>; 8]) {
    unrolled!(x in [0, 2, 4, 6] { (v[x], v[x + 1]) = a.lanes().unzip(v[x], v[x + 1]); });
}

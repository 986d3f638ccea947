//! What the kernels need of a way to compute under one modulus.

use super::Term;
use super::lanes::Lanes;
use crate::arith::Shoup;
use crate::ntt::NttTable;

pub(super) type Vector<A> = <<A as Arithmetic>::Lanes as Lanes>::Vector;
pub(super) type Words<A> = <<A as Arithmetic>::Lanes as Lanes>::Words;

/// Exact arithmetic on vectors of residues. Between a kernel's loads and stores they are *lazy*:
/// in a form of the arithmetic's own, and not fully reduced.
pub(super) trait Arithmetic: Copy {
    type Lanes: Lanes;
    type Twiddle: Copy;
    type Factor: Copy;
    type Sum: Copy;

    fn lanes(self) -> Self::Lanes;

    fn lazy(self, words: Vector<Self>) -> Vector<Self>;
    /// In `[0, q)`.
    fn canonical(self, x: Vector<Self>) -> Vector<Self>;
    /// Shrinks a value that butterflies have let grow.
    fn settle(self, x: Vector<Self>) -> Vector<Self>;

    fn table(table: &NttTable) -> &[u64];
    /// `count` entries of [`Self::table`], repeated to fill the lanes.
    fn twiddles(self, table: &[u64], first: usize, count: usize) -> Self::Twiddle;
    fn reversed(self, twiddles: Self::Twiddle) -> Self::Twiddle;
    fn constant(self, factor: Shoup) -> Self::Twiddle;

    /// x + w y and x - w y.
    fn forward(self, x: Vector<Self>, y: Vector<Self>, w: Self::Twiddle) -> [Vector<Self>; 2];
    /// x + y and w (y - x).
    fn inverse(self, x: Vector<Self>, y: Vector<Self>, w: Self::Twiddle) -> [Vector<Self>; 2];
    /// v (x + y) and w (y - x), in `[0, q)`.
    fn last_inverse(
        self,
        x: Vector<Self>,
        y: Vector<Self>,
        v_and_w: [Self::Twiddle; 2],
    ) -> [Vector<Self>; 2];

    /// How many products a sum takes between [`Self::start`] and [`Self::finish`].
    fn capacity(self) -> usize;
    /// Takes words in `[0, q)`.
    fn start(self, words: Vector<Self>) -> Self::Sum;
    /// Takes words in `[0, q)`.
    fn factor(self, words: Vector<Self>) -> Self::Factor;
    fn weight(self, term: &Term) -> Self::Factor;
    /// The words are below q, unless the factor is a weight.
    fn accumulate(self, sum: Self::Sum, words: Vector<Self>, factor: Self::Factor) -> Self::Sum;
    /// In `[0, q)`.
    fn finish(self, sum: Self::Sum) -> Vector<Self>;
}

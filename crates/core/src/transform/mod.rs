//! What both backends know of transforms: options, arithmetic and twiddle factors.
//!
//! A forward transform reduces a polynomial mod X^n - s^n down a binary tree. The root is node 1,
//! and the halves of node i are 2i and 2i + 1. A node whose twiddle is w splits X^2m - w^2 into
//! X^m - w and X^m + w. Leaf n + j then holds the value at s omega^rev(j), so cyclic (s = 1),
//! negacyclic (s^2 = omega) and coset transforms differ in their twiddles alone.

mod reductions;
mod shape;
mod spec;
mod strategy;
mod table;
mod twiddles;
mod word;

pub(crate) use reductions::GOLDILOCKS;
pub use reductions::{Arithmetic, WithArithmetic, odd_inverse, with_arithmetic};
pub use shape::{Preference, Shape};
pub use spec::{Domain, Order, Spec, Width, Work};
pub use strategy::{Algorithm, Reduction, Strategy, Tables};
pub use table::{NttTable, bit_reverse};
pub use twiddles::{Layout, Side, Tree, Twiddles, Twist, mirror};
pub use word::Word;

//! The residue number system: the moduli of a ring, and conversions between sets of them.

mod basis;
mod conversion;
mod recipe;
mod ring;

pub use basis::Basis;
pub use conversion::Conversion;
pub use recipe::{Affine, Carry, Recipe, Step, Target};
pub use ring::{Ring, product_of};

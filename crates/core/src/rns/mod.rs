//! The residue number system: the moduli of a ring, and conversions between sets of them.

mod basis;
mod conversion;
mod digit;
mod division;
mod parts;
mod recipe;
mod ring;

pub use basis::Basis;
pub use conversion::Conversion;
pub use digit::Digit;
pub use recipe::{Affine, Carry, Recipe, Step, Target};
pub use ring::{Kind, Ring, product_of};

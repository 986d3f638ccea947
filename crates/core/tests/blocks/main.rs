//! The building blocks against plain arithmetic, with just the keys and the levels that they state.

mod matrices;
mod parameters;
mod polynomials;
mod refusals;
mod rig;
mod sums;

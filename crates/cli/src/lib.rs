//! The `cyclotome` command.
//!
//! This library only lets the Criterion benches share the command's workloads. It has no stable
//! interface.

#[doc(hidden)]
pub mod calls;
#[doc(hidden)]
pub mod failure;
#[doc(hidden)]
pub mod model;
#[doc(hidden)]
pub mod residues;
#[doc(hidden)]
pub mod workloads;

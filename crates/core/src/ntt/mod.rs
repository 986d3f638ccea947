//! Number-theoretic transforms and polynomial products, without the encryption.
//!
//! ```
//! use cyclotome_core::Device;
//! use cyclotome_core::ntt::{Field, Plan};
//!
//! let plan = Plan::builder(Field::prime(17u32), 4).negacyclic().build(&Device::cpu())?;
//! let mut a = [1, 2, 3, 4];
//! plan.multiply(&mut a, &[0, 1, 0, 0])?;
//! assert_eq!(a, [17 - 4, 1, 2, 3]);
//! # Ok::<(), cyclotome_core::Error>(())
//! ```

mod buffer;
mod builder;
mod field;
mod plan;
mod reduced;
mod tune;

pub use self::buffer::Buffer;
pub use self::builder::PlanBuilder;
pub use self::field::Field;
pub use self::plan::{Operation, Plan};
pub use crate::transform::{Algorithm, Order, Reduction, Strategy, Tables, Word};

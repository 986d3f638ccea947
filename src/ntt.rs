//! Number-theoretic transforms and polynomial products, without the encryption.
//!
//! ```
//! use cyclotome::ntt::{Field, Operation, Order, Plan};
//!
//! let device = cyclotome::open("auto")?;
//! let builder = Plan::builder(Field::GOLDILOCKS, 1 << 10).value_order(Order::BitReversed);
//! let plan = builder.build(&device)?;
//!
//! let mut buffer = plan.upload(&[1; 1 << 10])?;
//! plan.apply(Operation::Forward, &mut buffer)?;
//! assert_eq!(buffer.to_vec()?[..3], [1024, 0, 0]);
//! # Ok::<(), cyclotome::Error>(())
//! ```

pub use cyclotome_core::ntt::{
    Algorithm, Buffer, Field, Operation, Order, Plan, PlanBuilder, Reduction, Strategy, Tables,
    Word,
};

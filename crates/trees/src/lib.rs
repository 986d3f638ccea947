//! Evaluates XGBoost models on encrypted rows.
#![forbid(unsafe_code)]

mod model;

pub use model::{Model, ModelError, Task};

//! What keeps a service from silent garbage. None of it depends on the device.

mod budget;
mod intent;
mod party;
mod pitfalls;
mod precision;
mod replies;

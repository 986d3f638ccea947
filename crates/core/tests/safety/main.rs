//! What keeps a service from silent garbage, and from leaks. None of it depends on the device.

mod budget;
mod constants;
mod imports;
mod intent;
mod norms;
mod party;
mod pitfalls;
mod precision;
mod random_circuits;
mod ranges;
mod release;
mod replies;
mod saving;
mod scales;
mod secrets;

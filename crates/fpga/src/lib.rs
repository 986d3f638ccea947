//! The host's side of Cyclotome's FPGA kernel, whose source is in `rtl`.
//!
//! Programs open it with `cyclotome::open("fpga:0")`, and use it through `cyclotome::ntt`. The same
//! code drives a card and the simulator: only the transport differs.

mod backend;
mod card;
mod plan;
mod registers;
mod rows;
#[cfg(feature = "sim")]
pub mod sim;
mod table;
mod transport;
mod xrt;

use cyclotome_core::{Device, Result, literal};

/// Opens `fpga:N`, `fpga` for card 0, or `fpga:sim`.
///
/// A card needs XRT in `XILINX_XRT`, and the path of the kernel's bitstream in `CYCLOTOME_XCLBIN`.
/// Only one device at a time can have it open.
pub fn open(name: &str) -> Result<Device> {
    let index = match name {
        "fpga:sim" => return open_simulator(),
        "fpga" => Some(0),
        _ => name.strip_prefix("fpga:").and_then(|index| index.parse().ok()),
    };
    let index = index.ok_or_else(|| literal!(Error::UnknownDevice { name: name.into() }))?;
    backend::device(format!("fpga:{index}"), Box::new(xrt::Xrt::open(index)?))
}

#[cfg(feature = "sim")]
fn open_simulator() -> Result<Device> {
    sim::Simulator::open(1).map(|(_, device)| device)
}

#[cfg(not(feature = "sim"))]
fn open_simulator() -> Result<Device> {
    Err(literal!(FpgaError::FeatureMissing { name: "fpga:sim".into(), feature: "fpga-sim" }).into())
}

//! Checks a device against SEAL's known answers, the CPU and plain arithmetic.

mod cross_check;
mod known_answers;
mod sets;
mod transforms;

use std::cell::Cell;
use std::fmt::Display;

use cyclotome::{Bfv, Bgv, Ckks, Context, Device, Error, FpgaError, Params};

use crate::failure::{About, Result};

/// Runs each group of checks on `device`. `report` gets the group's subject, and the number of checks
/// that passed or the first that failed. Only an error of `report` ends the run early.
pub fn run(
    device: &Device,
    report: &mut dyn FnMut(&str, Result<usize>) -> Result<()>,
) -> Result<()> {
    let checked = device.checked();
    let params = Params::<Bfv>::builder().degree(4096).plain_bits(17).build()?;
    if let Err(Error::Fpga(FpgaError::TransformsOnly { .. })) = Context::new(&params, device) {
        return report("NTT, every length of the FPGA", transforms::fpga_lengths(&checked));
    }
    report("BFV, SEAL's known answers", known_answers::bfv(device))?;
    report("BGV, SEAL's known answers", known_answers::bgv(device))?;
    report("CKKS, SEAL's known answers", known_answers::ckks(device))?;
    for set in sets::BFV {
        report(&set.describe::<Bfv>(), cross_check::run::<Bfv>(set, &checked))?;
    }
    for set in sets::BGV {
        report(&set.describe::<Bgv>(), cross_check::run::<Bgv>(set, &checked))?;
    }
    for set in sets::CKKS {
        report(&set.describe::<Ckks>(), cross_check::run::<Ckks>(set, &checked))?;
    }
    report("NTT, 32-bit words", transforms::narrow(&checked))?;
    report("NTT, 64-bit words", transforms::words(&checked))?;
    report("NTT, 256-bit words", transforms::wide(&checked))
}

/// Counts checks, and names the one that fails.
#[derive(Default)]
struct Tally(Cell<usize>);

impl Tally {
    fn check<T>(&self, name: impl Display, check: impl FnOnce() -> Result<T>) -> Result<T> {
        self.0.set(self.count() + 1);
        check().about(name)
    }

    fn count(&self) -> usize {
        self.0.get()
    }
}

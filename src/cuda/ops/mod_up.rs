//! ModUp: from a few rows to partial rows under every prime. It raises the digits of a key switch,
//! and the rows that a division drops.

use super::{Launcher, View};
use crate::Result;
use crate::cuda::args::ModUpArgs;
use crate::cuda::driver::Kernel;

/// A step with so many sources has the quick reduction, whatever their size.
const QUICK_SOURCES: usize = 36;

/// The form in which a polynomial comes to be split into digits.
#[derive(Clone, Copy)]
pub enum Origin {
    /// Coefficients, and the automorphism to apply first.
    Coefficients(Option<u32>),
    /// Values after the inverse tile pass. With `skips_own`, a digit leaves out the rows of its own
    /// primes, where the values serve as they are.
    Partial { skips_own: bool },
}

impl Launcher<'_> {
    pub fn digit_args(&self, input: View, origin: Origin, out: View) -> ModUpArgs {
        let (element, partial, skips_own) = match origin {
            Origin::Coefficients(element) => (element, false, false),
            Origin::Partial { skips_own } => (None, true, skips_own),
        };
        ModUpArgs {
            digit_converters: self.stream.tables.index.digit_converters,
            digit_size: self.ring.digit_size() as u32,
            partial: partial.into(),
            inverse_element: self.inverse_element(element),
            skips_own: skips_own.into(),
            ..self.mod_up_args(input, out)
        }
    }

    pub fn mod_up_args(&self, input: View, out: View) -> ModUpArgs {
        ModUpArgs {
            extent: self.extent(out.shape),
            input_extent: self.extent(input.shape),
            input: input.rows(),
            output: out.rows(),
            ..ModUpArgs::default()
        }
    }

    /// The conversion has `work_rows` rows. If its last step has the quick reduction, `sources`
    /// counts those before that step's targets, and then they alone may need shared memory.
    pub fn mod_up(
        &self,
        args: ModUpArgs,
        work_rows: usize,
        sources: Option<usize>,
        out: View,
    ) -> Result<()> {
        // SEAL's layout has few sources, and gains only where its work rows make a panel narrow.
        let sources = sources.filter(|_| self.ring.is_hybrid() || work_rows > 16);
        let of_sources = sources.and_then(|rows| self.split.source_panels(out.shape, rows));
        let (panel, grid) = of_sources.unwrap_or_else(|| self.split.panels(out.shape, work_rows));
        let name = if of_sources.is_some() { "mod_up_in_registers" } else { "mod_up" };
        let kernel = Kernel { family: "ops/mod_up", name, variant: Some(self.split.log_height) };
        self.launch(kernel, grid, &ModUpArgs { panel, ..args })
    }

    /// Writes the digits of one polynomial as partial rows.
    pub fn mod_up_digits(&self, input: View, origin: Origin, packs: bool, out: View) -> Result<()> {
        let size = self.ring.digit_size();
        let sources = (size <= QUICK_SOURCES).then_some(size);
        let args = ModUpArgs { packs: packs.into(), ..self.digit_args(input, origin, out) };
        self.mod_up(args, self.digit_rows(), sources, out)
    }

    /// The work rows of a digit: its own, and in a hybrid layout one for every prime.
    pub fn digit_rows(&self) -> usize {
        let primes = self.ring.data_primes() + self.ring.special_primes();
        self.ring.digit_size() + if self.ring.is_hybrid() { primes } else { 0 }
    }
}

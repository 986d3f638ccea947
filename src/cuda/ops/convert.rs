//! Base conversions with no transform around them.

use cyclotome_core::backend::{Conversion, Shape};

use super::forward_columns::Prologue;
use super::mod_up::Origin;
use super::{Launcher, View};
use crate::Result;
use crate::cuda::args::{BaseConverter, ConvertJob, ModUpArgs};
use crate::cuda::driver::{Grid, Kernel};
use crate::cuda::geometry::{SMALLEST_TILE, Split};

impl Launcher<'_> {
    /// A converter, and the rows of shared memory that it works on.
    pub fn converter(&self, conversion: Option<(Conversion, usize)>) -> (BaseConverter, usize) {
        let found = conversion.and_then(|(conversion, primes)| {
            let rows = self.ring.converter(conversion, primes)?.rows.len();
            Some((self.stream.tables.converter(conversion, primes), rows))
        });
        found.unwrap_or_default()
    }

    pub fn convert_job(&self, split: Split, prologue: Prologue, jobs: usize) -> (ConvertJob, Grid) {
        let Prologue { input, conversion, output } = prologue;
        let (converter, shared_rows) = self.converter(conversion);
        let shared_rows = if converter.only_maps == 1 { 0 } else { shared_rows };
        let (panel, grid) = split.shared_by(jobs).panels(output.shape, shared_rows);
        let lifts_from =
            if conversion.is_some() { 0 } else { self.lifts_from(input, output.shape) };
        let (extent, input, output) = (self.extent(output.shape), input.rows(), output.rows());
        (ConvertJob { extent, panel, input, output, converter, lifts_from }, grid)
    }

    /// The first prime if `x` has only that row and `shape` has more, and otherwise 0.
    pub fn lifts_from(&self, x: View, shape: Shape) -> u64 {
        if x.shape.basis == shape.basis { 0 } else { self.ring.moduli()[0].value() }
    }

    pub fn convert(
        &self,
        input: View,
        conversion: Conversion,
        primes: usize,
        out: View,
    ) -> Result<()> {
        let prologue = Prologue { input, conversion: Some((conversion, primes)), output: out };
        let split = self.flat_split();
        let (job, grid) = self.convert_job(split, prologue, 1);
        let variant = Some(split.log_height);
        self.launch(Kernel { family: "ops/convert", name: "convert", variant }, grid, &job)
    }

    pub fn decompose(&self, input: View, out: View) -> Result<()> {
        let split = self.flat_split();
        let (panel, grid) = split.panels(out.shape, self.digit_rows());
        let args = ModUpArgs { panel, ..self.digit_args(input, Origin::Coefficients(None), out) };
        let variant = Some(split.log_height);
        self.launch(Kernel { family: "ops/convert", name: "decompose", variant }, grid, &args)
    }

    fn flat_split(&self) -> Split {
        let n = self.ring.n();
        Split::flat(self.card(), n, if n < SMALLEST_TILE { 0 } else { 3 })
    }
}

//! The size of the noise in each decrypted coefficient.

use cyclotome_core::backend::Conversion;

use super::{Launcher, View};
use crate::Result;
use crate::cuda::args::ConvertJob;
use crate::cuda::driver::Kernel;
use crate::cuda::geometry::Split;

impl Launcher<'_> {
    pub fn noise_bits(&self, input: View, out: View) -> Result<()> {
        let primes = input.shape.basis.rows();
        let (panel, grid) =
            Split::flat(self.card(), self.ring.n(), 0).panels(out.shape, 2 * primes + 2);
        let job = ConvertJob {
            extent: self.extent(out.shape),
            panel,
            input: input.rows(),
            output: out.rows(),
            converter: self.stream.tables.converter(Conversion::NoiseWeights, primes),
            lifts_from: 0,
        };
        self.launch(Kernel { family: "ops/noise", name: "noise_bits", variant: None }, grid, &job)
    }
}

//! The first pass of a forward transform, with a base conversion before it.

use cyclotome_core::backend::Conversion;

use super::{Launcher, View};
use crate::Result;
use crate::cuda::args::ForwardColumnsArgs;
use crate::cuda::driver::{Grid, Kernel};

/// The operands of a column pass: coefficients, a conversion with its level's number of primes, and
/// the place for the partial rows. Small coefficients under the first prime need no conversion.
#[derive(Clone, Copy)]
pub struct Prologue {
    pub input: View,
    pub conversion: Option<(Conversion, usize)>,
    pub output: View,
}

impl Launcher<'_> {
    /// Runs one or two column passes in one launch.
    pub fn forward_columns(&self, first: Prologue, second: Option<Prologue>) -> Result<()> {
        let jobs = 1 + usize::from(second.is_some());
        let (job, mut grid) = self.convert_job(self.split, first, jobs);
        let mut args =
            ForwardColumnsArgs { jobs: [job; 2], first_job_blocks: grid.blocks, unused: 0 };
        if let Some((job, more)) = second.map(|second| self.convert_job(self.split, second, jobs)) {
            args.jobs[1] = job;
            grid = Grid {
                blocks: grid.blocks.saturating_add(more.blocks),
                threads: grid.threads.max(more.threads),
                shared_bytes: grid.shared_bytes.max(more.shared_bytes),
            };
        }
        let kernel = Kernel {
            family: "ops/forward_columns",
            name: "forward_columns",
            variant: Some(self.split.log_height),
        };
        self.launch(kernel, grid, &args)
    }
}

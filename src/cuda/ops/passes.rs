//! The two passes of a transform, from which the fused operations are put together.
//!
//! Between them rows are "staged": lazy values in their prime's own arithmetic.

use bytemuck::Pod;
use cyclotome_core::backend::Conversion;

use super::{Launcher, View, rows_of};
use crate::Result;
use crate::cuda::abi::{ContractArgs, ExpandArgs, ExpandJob, Recipe};
use crate::cuda::driver::{Grid, Kernel};
use crate::cuda::plan::Split;

/// Coefficients to convert, at a level of so many primes, and to stage.
#[derive(Clone, Copy)]
pub struct Expansion {
    pub input: View,
    pub conversion: Option<(Conversion, usize)>,
    pub output: View,
}

/// What happens to coefficients on their way out of an inverse transform, in this order.
#[derive(Clone, Copy, Default)]
pub struct Epilogue {
    pub early_addend: Option<View>,
    pub conversion: Option<Conversion>,
    /// Needs a conversion to data primes.
    pub late_addend: Option<View>,
    /// Applied to the late addend.
    pub element: Option<u32>,
}

impl Launcher<'_> {
    /// A recipe, and the rows of shared memory that it works on.
    fn recipe(&self, conversion: Option<(Conversion, usize)>) -> (Recipe, usize) {
        let found = conversion.and_then(|(conversion, primes)| {
            let rows = self.ring.recipe(conversion, primes)?.rows.len();
            Some((self.stream.tables.recipe(conversion, primes), rows))
        });
        found.unwrap_or_default()
    }

    pub fn expand_job(&self, split: Split, expansion: Expansion) -> (ExpandJob, Grid) {
        let Expansion { input, conversion, output } = expansion;
        let (recipe, shared_rows) = self.recipe(conversion);
        let (panel, grid) = split.panels(output.shape, shared_rows);
        let extent = self.extent(output.shape);
        (ExpandJob { extent, panel, input: input.rows(), output: output.rows(), recipe }, grid)
    }

    /// One launch for one or two expansions.
    pub fn expand(&self, first: Expansion, second: Option<Expansion>) -> Result<()> {
        let (job, mut grid) = self.expand_job(self.split, first);
        let mut args = ExpandArgs { jobs: [job; 2], first_job_blocks: grid.blocks, unused: 0 };
        if let Some((job, more)) = second.map(|second| self.expand_job(self.split, second)) {
            args.jobs[1] = job;
            grid = Grid {
                blocks: grid.blocks.saturating_add(more.blocks),
                threads: grid.threads.max(more.threads),
                shared_bytes: grid.shared_bytes.max(more.shared_bytes),
            };
        }
        let kernel =
            Kernel { family: "expand", name: "expand", variant: Some(self.split.log_height) };
        self.launch(kernel, grid, &args)
    }

    /// Stages the digits of one polynomial, after an automorphism if there is one.
    pub fn expand_digits(&self, input: View, element: Option<u32>, out: View) -> Result<()> {
        let (panel, grid) = self.split.panels(out.shape, 1);
        let mut args = self.digits_args(input, element, out);
        args.panel = panel;
        let variant = Some(self.split.log_height);
        self.launch(Kernel { family: "expand", name: "expand_digits", variant }, grid, &args)
    }

    pub fn contract(&self, input: View, epilogue: Epilogue, out: View) -> Result<()> {
        let primes = input.shape.basis.head();
        let (recipe, shared_rows) = self.recipe(epilogue.conversion.map(|c| (c, primes)));
        let shape = cyclotome_core::backend::Shape { batch: out.shape.batch, ..input.shape };
        let (panel, grid) = self.split.panels(shape, shared_rows);
        let args = ContractArgs {
            extent: self.extent(shape),
            panel,
            input: input.rows(),
            output: out.rows(),
            recipe,
            early_addend: rows_of(epilogue.early_addend),
            late_addend: rows_of(epilogue.late_addend),
            late_addend_polys: epilogue.late_addend.map_or(0, |addend| addend.shape.polys as u32),
            inverse_element: self.inverse_element(epilogue.element),
        };
        let variant = Some(self.split.log_height);
        self.launch(Kernel { family: "contract", name: "contract", variant }, grid, &args)
    }

    /// Launches a tile kernel of `family` on `rows` rows.
    pub fn tiles(
        &self,
        (family, name): (&'static str, &'static str),
        rows: usize,
        args: &impl Pod,
    ) -> Result<()> {
        let kernel = Kernel { family, name, variant: Some(self.split.log_tile) };
        self.launch(kernel, self.split.tile_grid(rows), args)
    }

    pub fn forward(&self, input: View, out: View) -> Result<()> {
        self.in_chunks(out.shape.batch, [out.shape], |items, [staged]| {
            let (rows, input) = (staged.shape.rows(), input.items(&items));
            self.expand(Expansion { input, conversion: None, output: staged }, None)?;
            let args = self.transform_args(staged, out.items(&items));
            self.tiles(("transform", "forward_tiles"), rows, &args)
        })
    }

    pub fn inverse(&self, input: View, out: View) -> Result<()> {
        self.in_chunks(out.shape.batch, [out.shape], |items, [staged]| {
            let (rows, args) =
                (staged.shape.rows(), self.transform_args(input.items(&items), staged));
            self.tiles(("transform", "inverse_tiles"), rows, &args)?;
            self.contract(staged, Epilogue::default(), out.items(&items))
        })
    }
}

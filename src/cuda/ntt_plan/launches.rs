//! The launches of one call to a plan.

use bytemuck::{Pod, bytes_of};
use cyclotome_core::transform::{Order, Side, Twiddles, Width, Work};

use super::choice::Planner;
use super::family::Job;
use super::pass::{LOG_WARP, Tiling};
use super::tables::{PlanTables, pass_tables};
use super::{radix_16, rows};
use crate::Result;
use crate::cuda::args::{PassArgs, PlanPointwiseArgs, PlanRows, Pointer, ReversalArgs};
use crate::cuda::driver::{Grid, Kernel};
use crate::cuda::geometry::tile_grid;
use crate::cuda::queue::Chain;

/// The threads in a block of the pointwise and the reversal kernels.
const THREADS: u32 = 256;
/// A block of this many threads takes all the registers.
const WHOLE_MULTIPROCESSOR: u32 = 1024;

pub struct Launches<'a> {
    planner: &'a Planner,
    tables: &'a PlanTables,
    rows: PlanRows,
    chain: Chain,
    /// Each pass starts on the tiles that the one before left in the cache.
    runs_backwards: bool,
}

/// Rows on their way through the launches. The first one moves them to `home`.
#[derive(Clone, Copy)]
struct Operand {
    now: u64,
    home: u64,
}

impl Operand {
    /// The input and the output of the next launch.
    fn advance(&mut self) -> [Pointer<u64>; 2] {
        [std::mem::replace(&mut self.now, self.home), self.home].map(Pointer::new)
    }
}

impl<'a> Launches<'a> {
    pub fn new(planner: &'a Planner, tables: &'a PlanTables, rows: PlanRows) -> Self {
        Self { planner, tables, rows, chain: Chain::default(), runs_backwards: false }
    }

    /// `scratch` gives as much memory as the data have, and is called at most once.
    pub fn chain(
        mut self,
        work: Work<u64>,
        address: u64,
        scratch: impl FnOnce() -> Result<u64>,
    ) -> Result<Chain> {
        let (planner, items) = (self.planner, self.rows.items as usize);
        if items == 0 {
            return Ok(self.chain);
        }
        let data = &mut Operand { now: address, home: address };
        let passes = planner.passes(&planner.shape(items)?, Job::Forward)?;
        let reverses_coefficients = planner.spec.coefficient_order == Order::BitReversed;
        let reverses_values = planner.spec.value_order == Order::Natural;
        match work {
            Work::Forward => {
                self.reverse_if(reverses_coefficients, data);
                self.forward(&passes, data);
                self.reverse_if(reverses_values, data);
            }
            Work::Inverse => {
                self.reverse_if(reverses_values, data);
                self.inverse(&passes, data, Twiddles::INVERSE_SCALE);
                self.reverse_if(reverses_coefficients, data);
            }
            Work::Pointwise(factor) => self.pointwise(data, factor, true),
            Work::Product(factor) => {
                let fused = planner.fused_passes(items)?;
                let stays =
                    !reverses_coefficients && fused.as_ref().is_some_and(|it| it.len() == 1);
                let factor = &mut Operand { now: factor, home: if stays { 0 } else { scratch()? } };
                self.reverse_if(reverses_coefficients, factor);
                self.reverse_if(reverses_coefficients, data);
                match fused {
                    Some(passes) => self.fused_product(&passes, data, factor),
                    None => self.unfused_product(&passes, data, factor),
                }
                self.reverse_if(reverses_coefficients, data);
            }
        }
        Ok(self.chain)
    }

    fn fused_product(&mut self, passes: &[Tiling], data: &mut Operand, factor: &mut Operand) {
        let Some((last, outer)) = passes.split_last() else { return };
        self.forward(outer, factor);
        self.forward(outer, data);
        self.rows.factor = Pointer::new(factor.now);
        self.pass(Job::Product, last, data, Twiddles::FUSED_SCALE);
        self.inverse(outer, data, Twiddles::FUSED_SCALE);
    }

    fn unfused_product(&mut self, passes: &[Tiling], data: &mut Operand, factor: &mut Operand) {
        self.forward(passes, factor);
        self.forward(passes, data);
        self.pointwise(data, factor.now, false);
        self.inverse(passes, data, Twiddles::UNFUSED_SCALE);
    }

    fn forward(&mut self, passes: &[Tiling], data: &mut Operand) {
        passes.iter().for_each(|tiling| self.pass(Job::Forward, tiling, data, 0));
    }

    fn inverse(&mut self, passes: &[Tiling], data: &mut Operand, scale: usize) {
        passes.iter().rev().for_each(|tiling| self.pass(Job::Inverse, tiling, data, scale));
    }

    fn pass(&mut self, job: Job, tiling: &Tiling, data: &mut Operand, scale: usize) {
        let (rows, family) = (self.rows_of(data, scale), self.planner.family);
        if let Some(kernel) = self.planner.whole_row(job).filter(|_| tiling.is_whole_row) {
            let mut args = self.pass_args(rows, tiling, rows::log_block(rows.log_n));
            args.look_ahead = rows::look_ahead(rows.log_n, &self.planner.card);
            return self.push(kernel, rows::grid(rows.log_n, args.blocks), &args);
        }
        if let Some((kernel, powers)) = radix_16::kernel(job, tiling).zip(self.tables.powers) {
            let mut args = self.pass_args(rows, tiling, tiling.log_tile);
            [args.forward.twist, args.inverse.twist] = powers;
            return self.push(kernel, radix_16::grid(args.blocks), &args);
        }
        if let Some(kernel) = self.scheme_tile(job, tiling) {
            let args = self.pass_args(rows, tiling, tiling.bits.top);
            return self.push(kernel, tile_grid(args.blocks, 1 << args.log_tile), &args);
        }
        let mut args = self.pass_args(rows, tiling, tiling.log_tile);
        let (threads, closes) = (1 << (tiling.log_tile - tiling.log_points), args.closes == 1);
        let warps_stay_in_rows = rows.log_n >= tiling.log_points + LOG_WARP;
        if closes && threads == WHOLE_MULTIPROCESSOR && warps_stay_in_rows {
            args.look_ahead = self.planner.card.multiprocessors as u32;
        }
        let words = if closes || args.round_count > 1 { 1 << tiling.log_tile } else { 0 };
        let shared_bytes = words * family.width.bytes() as u32;
        let grid = Grid { blocks: args.blocks, threads, shared_bytes };
        self.push(family.pass(job, tiling.log_points), grid, &args);
    }

    /// The schemes' tiles take a last pass that has no twist, and whose twiddles are all stored.
    fn scheme_tile(&self, job: Job, &Tiling { bits, log_points, .. }: &Tiling) -> Option<Kernel> {
        let Side { tree, twist } = self.tables.layout.forward;
        let is_plain = match twist {
            Some(twist) => bits.top < twist.runs.log_n,
            None => tree.stored_layers >= tree.log_n,
        };
        let suits = is_plain && bits.bottom == 0 && log_points > 1;
        self.planner.family.scheme_tile(job, bits.top).filter(|_| suits)
    }

    fn pass_args(&mut self, rows: PlanRows, tiling: &Tiling, log_tile: u32) -> PassArgs {
        let &Tiling { log_columns, line_shift, bits, .. } = tiling;
        let item_groups = rows.items.div_ceil(1 << log_tile.saturating_sub(rows.log_n)) as u32;
        let mut args = PassArgs {
            rows,
            forward: pass_tables(self.tables.layout.forward),
            inverse: pass_tables(self.tables.layout.inverse),
            log_tile,
            log_columns,
            line_shift,
            item_groups,
            opens: (bits.top == rows.log_n).into(),
            closes: (bits.bottom == 0).into(),
            closing_tree: bits.log_run.is_some().into(),
            round_count: tiling.rounds.len() as u32,
            blocks: (item_groups * rows.prime_count) << rows.log_n.saturating_sub(log_tile),
            runs_backwards: self.runs_backwards.into(),
            ..PassArgs::default()
        };
        args.rounds[..tiling.rounds.len()].copy_from_slice(&tiling.rounds);
        self.runs_backwards = !self.runs_backwards;
        args
    }

    fn pointwise(&mut self, data: &mut Operand, factor: u64, scales: bool) {
        let rows = self.rows_of(data, Twiddles::POINTWISE_SCALE);
        let rows = PlanRows { factor: Pointer::new(factor), ..rows };
        let blocks = self.points().div_ceil(2 * u64::from(THREADS)) as u32;
        let grid = Grid { blocks, threads: THREADS, shared_bytes: 0 };
        let args = PlanPointwiseArgs { rows, scales: scales.into() };
        self.push(self.planner.family.pointwise(), grid, &args);
    }

    fn reverse_if(&mut self, reverses: bool, data: &mut Operand) {
        if !reverses {
            return;
        }
        let (width, points) = (self.planner.family.width, self.points());
        let (bytes, side) = (width.bytes() as u32, if width == Width::Bits256 { 16 } else { 32 });
        let blocks = points.div_ceil(u64::from(side * side)) as u32;
        let grid = Grid { blocks, threads: THREADS, shared_bytes: 2 * side * (side + 1) * bytes };
        let [input, output] = data.advance();
        let args = ReversalArgs { input, output, points, log_n: self.rows.log_n.into() };
        let kernel =
            Kernel { family: "ntt_plan/reversal", name: "reverse_rows", variant: Some(bytes) };
        self.push(kernel, grid, &args);
    }

    fn rows_of(&self, data: &mut Operand, scale: usize) -> PlanRows {
        let [input, output] = data.advance();
        PlanRows { input, output, scale: scale as u32, ..self.rows }
    }

    fn points(&self) -> u64 {
        (self.rows.items * u64::from(self.rows.prime_count)) << self.rows.log_n
    }

    fn push(&mut self, kernel: Kernel, grid: Grid, args: &impl Pod) {
        self.chain.push(kernel, grid, bytes_of(args));
    }
}

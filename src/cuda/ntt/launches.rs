//! The launches of one call to a plan.

use bytemuck::{Pod, bytes_of};
use cyclotome_core::transform::{Layout, Order, Twiddles, Width, Work};

use super::choice::Planner;
use super::family::Job;
use super::pass::Tiling;
use super::tables::pass_tables;
use crate::Result;
use crate::cuda::abi::{PassArgs, PlanPointwiseArgs, PlanRows, Pointer, ReversalArgs};
use crate::cuda::chain::Chain;
use crate::cuda::driver::{Grid, Kernel};

/// Those of the pointwise and the reversal kernels.
const THREADS: u32 = 256;

pub struct Launches<'a> {
    planner: &'a Planner,
    layout: &'a Layout,
    rows: PlanRows,
    chain: Chain,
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
    pub fn new(planner: &'a Planner, layout: &'a Layout, rows: PlanRows) -> Self {
        Self { planner, layout, rows, chain: Chain::default() }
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
        let &Tiling { log_points, log_tile, log_columns, line_shift, bits, .. } = tiling;
        let (rows, family) = (self.rows_of(data, scale), self.planner.family);
        let item_groups = rows.items.div_ceil(1 << log_tile.saturating_sub(rows.log_n)) as u32;
        let blocks = (item_groups * rows.prime_count) << rows.log_n.saturating_sub(log_tile);
        let is_alone = log_tile - log_points == 10 && log_points == 4 && bits.bottom == 0;
        let mut args = PassArgs {
            rows,
            forward: pass_tables(self.layout.forward),
            inverse: pass_tables(self.layout.inverse),
            log_tile,
            log_columns,
            line_shift,
            item_groups,
            opens: (bits.top == rows.log_n).into(),
            closes: (bits.bottom == 0).into(),
            closing_tree: bits.log_run.is_some().into(),
            round_count: tiling.rounds.len() as u32,
            look_ahead: if bits.bottom == 0 {
                super::choice::knob("AHEAD", is_alone.into()) * self.planner.multiprocessors as u32
            } else {
                0
            },
            blocks,
            rounds: Default::default(),
        };
        args.rounds[..tiling.rounds.len()].copy_from_slice(&tiling.rounds);
        let exchanges = args.closes == 1 || args.round_count > 1;
        let shared_bytes = if exchanges { (family.width.bytes() as u32) << log_tile } else { 0 };
        let grid = Grid { blocks, threads: 1 << (log_tile - log_points), shared_bytes };
        self.push(family.pass(job, log_points), grid, &args);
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
        let kernel = Kernel { family: "plan_order", name: "reverse_rows", variant: Some(bytes) };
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

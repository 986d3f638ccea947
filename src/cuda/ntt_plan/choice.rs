//! The passes of a plan, from what the caller forces, what is preferred and what a card allows.

use cyclotome_core::literal;
use cyclotome_core::transform::{Algorithm, Reduction, Shape, Spec, Strategy, Tables};

use super::family::{Family, Job};
use super::pass::{Bits, Rounds, Tiling};
use super::preference::{Preferences, prefers_four_step};
use super::{radix_16, rows};
use crate::Result;
use crate::cuda::driver::{Card, Kernel};
use crate::cuda::memory::Gpu;

pub struct Planner {
    pub spec: Spec,
    pub reduction: Reduction,
    pub family: Family,
    pub card: Card,
    pub has_radix_16: bool,
    has_whole_row: bool,
}

impl Planner {
    /// Fails if what the spec forces does not fit the card.
    pub fn new(spec: &Spec, gpu: &Gpu) -> Result<Self> {
        let preferred = [Reduction::Doubles, Reduction::Shoup];
        let reduction = spec.reduction(&preferred[usize::from(!gpu.uses_doubles)..]);
        let (mut strategy, has_radix_16) =
            (spec.strategy.clone(), radix_16::suits(spec, reduction));
        if leaves_shape_open(&strategy) && prefers_four_step(spec) && !has_radix_16 {
            strategy = strategy.with_algorithm(Algorithm::FourStep);
        }
        let family = Family::new(spec, reduction);
        let stores_all = strategy.tables() != Some(Tables::Small);
        let whole_row = family.whole_row(Job::Forward, spec.log_n).filter(|_| stores_all);
        let has_whole_row = whole_row.map_or(Ok(false), |it| rows::fits(gpu, it, spec.log_n))?;
        let planner = Self {
            spec: Spec { strategy, ..spec.clone() },
            reduction,
            family,
            card: gpu.driver.card().clone(),
            has_radix_16,
            has_whole_row,
        };
        planner.passes(&planner.shape(1)?, Job::Forward)?;
        planner.fused_passes(1).map(|_| planner)
    }

    /// The passes for `items` items. Under forced fusion they suit a product too, so that they can
    /// be pinned.
    pub fn shape(&self, items: usize) -> Result<Shape> {
        let usual = self.shape_for(items, Job::Forward)?;
        let fuses = self.spec.strategy.fusion() == Some(true);
        if fuses && self.passes(&usual, Job::Product).is_err() {
            return self.shape_for(items, Job::Product);
        }
        Ok(usual)
    }

    /// The passes of a fused product. `None` if it is not to be fused, or its last pass would not
    /// fit in the registers.
    pub fn fused_passes(&self, items: usize) -> Result<Option<Vec<Tiling>>> {
        let passes = |shape: Shape| self.passes(&shape, Job::Product);
        let fused = || {
            let usual = self.shape(items).and_then(passes);
            usual.or_else(|_| self.shape_for(items, Job::Product).and_then(passes))
        };
        match self.spec.strategy.fusion() {
            Some(false) => Ok(None),
            Some(true) => fused().map(Some),
            None if self.preferences().fuses(&self.shape(items)?) => Ok(fused().ok()),
            None => Ok(None),
        }
    }

    /// The tiling of each pass of `shape`. `last` is the job of the last pass.
    pub fn passes(&self, shape: &Shape, last: Job) -> Result<Vec<Tiling>> {
        let log_n = self.spec.log_n;
        let log_run = (shape.algorithm == Algorithm::FourStep).then_some(log_n - log_n / 2);
        let mut top = log_n;
        let pass = |&layers: &u32| {
            let bits = Bits { top, bottom: top - layers, log_run };
            top = bits.bottom;
            self.tiling(shape, bits, if top == 0 { last } else { Job::Forward })
        };
        shape.passes.iter().map(pass).collect()
    }

    /// The tiling of one pass, with as many of the algorithm's points to a thread as fit.
    fn tiling(&self, shape: &Shape, bits: Bits, job: Job) -> Result<Tiling> {
        let (algorithm, mut needed) = (shape.algorithm, None);
        let most = self.log_points(algorithm);
        for &log_points in self.family.log_points().iter().filter(|&&it| it <= most) {
            let Some(rounds) = Rounds::new(bits, log_points) else { continue };
            let (smallest, largest) =
                (rounds.smallest_log_tile(), self.largest_log_tile(job, log_points));
            let is_whole_row = algorithm == Algorithm::SingleBlock && shape.log_tile == bits.top;
            if is_whole_row && self.whole_row(job).is_some() {
                return Ok(Tiling { is_whole_row, ..rounds.on_tiles(bits.top) });
            }
            if smallest <= largest {
                return Ok(rounds.on_tiles(shape.log_tile.clamp(smallest, largest)));
            }
            needed.get_or_insert((1 << smallest, 1 << largest));
        }
        let (needed, limit) = needed.unwrap_or_default();
        Err(literal!(NttError::TileTooLarge { algorithm, needed, limit }).into())
    }

    fn log_points(&self, algorithm: Algorithm) -> u32 {
        match algorithm {
            Algorithm::Radix2 => 1,
            Algorithm::Latency => self.family.log_points()[1],
            _ => self.family.log_points()[0],
        }
    }

    fn largest_log_tile(&self, job: Job, log_points: u32) -> u32 {
        let in_shared_memory = (self.card.shared_bytes / self.spec.width.bytes()).ilog2();
        in_shared_memory.min(log_points + self.family.most_log_threads(job))
    }

    /// The kernel that does `Algorithm::SingleBlock` on whole rows, with every twiddle stored.
    pub fn whole_row(&self, job: Job) -> Option<Kernel> {
        self.family.whole_row(job, self.spec.log_n).filter(|_| self.has_whole_row)
    }

    fn preferences(&self) -> Preferences<'_> {
        let Self { ref spec, reduction, family, card: Card { multiprocessors, .. }, .. } = *self;
        let has_whole_row = self.has_whole_row;
        Preferences { spec, reduction, family, multiprocessors, has_whole_row }
    }

    /// The shape whose tiles all suit `job`.
    fn shape_for(&self, items: usize, job: Job) -> Result<Shape> {
        let (spec, preferences) = (&self.spec, self.preferences());
        let shape = |algorithm| {
            let mut largest_log_tile = self.largest_log_tile(job, self.log_points(algorithm));
            if algorithm == Algorithm::SingleBlock && self.whole_row(job).is_some() {
                largest_log_tile = largest_log_tile.max(spec.log_n);
            }
            Shape::new(spec, preferences.shape(algorithm, largest_log_tile))
        };
        if let Some(algorithm) = spec.strategy.algorithm() {
            return shape(algorithm);
        }
        let usual = leaves_shape_open(&spec.strategy).then(|| match preferences.algorithm(items) {
            Algorithm::Throughput if self.has_radix_16 && spec.log_n >= 16 => {
                Ok(radix_16::shape(spec.log_n))
            }
            algorithm => shape(algorithm),
        });
        usual.and_then(Result::ok).map_or_else(|| shape(Algorithm::Throughput), Ok)
    }
}

fn leaves_shape_open(strategy: &Strategy) -> bool {
    strategy.algorithm().is_none() && strategy.tile().is_none() && strategy.passes().is_none()
}

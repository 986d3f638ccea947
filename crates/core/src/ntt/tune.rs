//! Choosing a strategy by timing: first the reduction, then the algorithm and the tile.

use std::time::Duration;

use chacha20::ChaCha8Rng;
use chacha20::rand_core::{Rng, SeedableRng};

use super::buffer::zeroed;
use super::{Algorithm, Buffer, Operation, Plan, Reduction, Strategy, Word};
use crate::{Error, NttError, Result};

const LOG_TILES: std::ops::RangeInclusive<u32> = 7..=14;
/// Each candidate is timed for about this long, or twice.
const SAMPLE: Duration = Duration::from_micros(500);
const MOST_REPEATS: u32 = 100;

pub(super) fn fastest<W: Word>(plan: Plan<W>, batch: usize) -> Result<Plan<W>> {
    let (forced, mut data) = (plan.spec.strategy.clone(), sample(&plan, batch.max(1))?);
    let mut best = (time(&plan, &mut data)?, plan);
    let mut race = |best: &mut (Duration, Plan<W>), strategy: Strategy| {
        let plan = match best.1.with_strategy(strategy) {
            Err(Error::Ntt(NttError::TileTooLarge { .. }) | Error::Fpga(_)) => return Ok(()),
            plan => plan?,
        };
        time(&plan, &mut data).map(|time| {
            if time < best.0 {
                *best = (time, plan);
            }
        })
    };

    for &reduction in Reduction::ALL.iter().filter(|_| forced.reduction().is_none()) {
        if best.1.spec.supports(reduction) {
            race(&mut best, forced.clone().with_reduction(reduction))?;
        }
    }
    let base = best.1.spec.strategy.clone();
    for strategy in shapes(&base, best.1.spec.log_n) {
        race(&mut best, strategy)?;
    }
    best.1.with_strategy(best.1.strategy(batch)?)
}

/// `base` with each algorithm and each tile that it leaves open.
fn shapes(base: &Strategy, log_n: u32) -> Vec<Strategy> {
    let suits_passes = |algorithm| {
        base.passes().is_none()
            || !matches!(algorithm, Algorithm::SingleBlock | Algorithm::RegisterTiled)
    };
    let is_open = |&algorithm: &Algorithm| match base.algorithm() {
        Some(forced) => algorithm == forced,
        None => suits_passes(algorithm),
    };
    let tiles = LOG_TILES.filter(|&log_tile| base.tile().is_none() && log_tile <= log_n);
    let algorithms = Algorithm::ALL.iter().copied().filter(is_open);
    let each_tile = |strategy: Strategy| {
        let tiled: Vec<_> = tiles.clone().map(|log| strategy.clone().with_tile(1 << log)).collect();
        tiled.into_iter().chain([strategy])
    };
    algorithms.map(|algorithm| base.clone().with_algorithm(algorithm)).flat_map(each_tile).collect()
}

fn time<W: Word>(plan: &Plan<W>, data: &mut Buffer<W>) -> Result<Duration> {
    let rough = plan.time(Operation::Forward, data, 1)?;
    let repeats = (SAMPLE.div_duration_f64(rough) as u32).clamp(1, MOST_REPEATS);
    Ok(plan.time(Operation::Forward, data, repeats)?.min(rough))
}

/// Random zeros and ones, which the first transform spreads over the field.
fn sample<W: Word>(plan: &Plan<W>, batch: usize) -> Result<Buffer<W>> {
    let len = batch.saturating_mul(plan.n() * plan.spec.domains.len());
    plan.device.check_cap(len.saturating_mul(size_of::<W>()))?;
    let mut words = zeroed::<W>(len)?;
    let mut random = ChaCha8Rng::from_seed([0; 32]);
    let bits = [0u32, 1].map(|bit| W::from_big(&bit.into()));
    words.fill_with(|| bits[random.next_u32() as usize % 2]);
    plan.upload(&words)
}

//! Cutting the layers of a transform into passes.

use std::ops::RangeInclusive;

use super::{Algorithm, Spec, Strategy};
use crate::{NttError, Result};

/// What a device would do where the caller leaves the choice to it.
#[derive(Debug, Clone, Copy)]
pub struct Preference {
    pub algorithm: Algorithm,
    pub log_tile: u32,
    /// The adjacent points that a pass before the last should read at once.
    pub log_columns: u32,
    /// The layers that the last pass should have, if that is more than its share.
    pub last_layers: u32,
    pub largest_log_tile: u32,
}

/// The passes of one call, widest layers first. None has more than `log_tile` layers.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Shape {
    pub algorithm: Algorithm,
    pub log_tile: u32,
    pub passes: Vec<u32>,
}

impl Shape {
    /// Follows the spec's strategy, and `preference` for the rest.
    pub fn new(spec: &Spec, preference: Preference) -> Result<Self> {
        let (log_n, forced, largest) = (spec.log_n, &spec.strategy, preference.largest_log_tile);
        let algorithm = forced.algorithm().unwrap_or(preference.algorithm);
        let forced_tile = forced.tile().map(usize::ilog2);
        let wanted = forced_tile.unwrap_or(preference.log_tile.min(largest));
        let tallest = wanted.saturating_sub(preference.log_columns).max(wanted.min(4));
        let fewest = 1 + log_n.saturating_sub(wanted).div_ceil(tallest);
        let count = match algorithm {
            Algorithm::SingleBlock => 1,
            Algorithm::RegisterTiled => log_n.min(2),
            Algorithm::FourStep => fewest.max(2).min(log_n),
            _ => fewest,
        };
        let last = preference.last_layers..=wanted;
        let passes = forced.passes().map_or_else(|| cut(log_n, count, tallest, last), Vec::from);
        let needed = passes.iter().copied().fold(1, u32::max);
        let log_tile = forced_tile.unwrap_or(wanted.max(needed));
        let limit = log_tile.min(largest);
        if needed.max(log_tile) > limit {
            let (needed, limit) = (1 << needed.max(log_tile), 1 << limit);
            return Err(NttError::TileTooLarge { algorithm, needed, limit }.into());
        }
        Ok(Self { algorithm, log_tile, passes })
    }

    /// `strategy`, with this shape forced.
    pub fn pin(&self, strategy: Strategy) -> Strategy {
        let strategy = strategy.with_algorithm(self.algorithm).with_tile(1 << self.log_tile);
        strategy.with_passes(self.passes.iter().copied())
    }
}

/// Equal shares, but the last pass takes more, within `last`, and to keep the others to `tallest`.
/// Two odd shares before it become even ones, since threads take layers in pairs.
fn cut(layers: u32, count: u32, tallest: u32, last: RangeInclusive<u32>) -> Vec<u32> {
    let others = count - 1;
    let wished = layers.saturating_sub(2 * others).min(*last.start());
    let left_over = layers.saturating_sub(tallest * others);
    let last = layers.div_ceil(count).max(left_over.max(wished).min(*last.end()));
    let mut passes: Vec<_> = (0..others).map(|pass| (layers - last + pass) / others).collect();
    for pair in passes.as_chunks_mut().0 {
        let [first, second] = *pair;
        if first == second && first % 2 == 1 && (3..tallest).contains(&first) {
            *pair = [first + 1, first - 1];
        }
    }
    passes.push(last);
    passes
}

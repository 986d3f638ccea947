//! The memory and the time that a plan takes.

use cyclotome_core::{BootstrapKeys, Ckks, Params};
use serde::{Deserialize, Serialize};

use super::{Blocks, Layout, Levels, Stage, series};
use crate::schema::Schema;
use crate::sentinel;

/// Seconds for each call, for each word of a key that a switch reads, for each word of a diagonal that a
/// product reads, and for a bootstrap. On the H100 they give ResNet-20's time in `docs/networks.md`.
const H100: [f64; 4] = [40e-6, 20e-12, 4e-12, 7.5e-3];
const ONE_CORE: [f64; 4] = [0.0, 5e-9, 1e-9, 3.0];

/// What a server takes for one client, by estimate. A time is that of one group, once the weights are encoded.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cost {
    /// The bytes of the encoded weights. A CPU keeps up to 4 GiB of them, or else one layer's at a time.
    pub weight_memory: u64,
    /// The bytes of one client's keys, with all that bootstrapping takes.
    pub key_memory: u64,
    /// On an NVIDIA H100.
    pub gpu_seconds: f64,
    /// On one core with AVX-512.
    pub cpu_seconds: f64,
}

impl Cost {
    pub(super) fn new(
        schema: &Schema,
        layouts: &[Layout],
        blocks: &[Option<Blocks>],
        stages: &[Option<Stage>],
    ) -> Self {
        let (params, mut counts) = (schema.params(), [0.0; 4]);
        let rows =
            |level: usize| (params.lowest_level() + level + 1 + params.special_primes()) as f64;
        let words = |level: usize| rows(level) * params.degree() as f64;
        let key = |level: usize| {
            words(level) * (params.lowest_level() + level + 1).div_ceil(params.digit_size()) as f64
        };
        for (blocks, levels) in Blocks::with_levels(blocks, stages) {
            let parts = schema.packing().parts(layouts[blocks.layer].extent) as f64;
            // Baby steps and giant steps are each about the root of the diagonals, and so are a series' products.
            let rotations =
                blocks.offsets.values().map(|it| 2.0 * (it.len() as f64).sqrt()).sum::<f64>();
            let rotations = rotations + parts * blocks.folds().count() as f64;
            let series = stages[blocks.layer].as_ref().map_or(&[][..], |it| &it.scaling.series);
            let products =
                parts * 2.0 * (series.iter().filter(|&&it| it != 0.0).count() as f64).sqrt();
            let is_watched = stages[blocks.layer].as_ref().is_some_and(Stage::is_watched);
            let squares = parts * (usize::from(is_watched) * sentinel::DEPTH) as f64;
            counts[0] += rotations + products + squares;
            counts[1] += squares * key(sentinel::DEPTH.min(params.top_level()) / 2);
            counts[1] += rotations * key(levels.map)
                + products * key(levels.curve - series::depth(series) / 2);
            counts[2] += blocks.diagonals() as f64 * words(levels.map);
            counts[3] += parts * f64::from(levels.bootstraps);
        }
        let seconds =
            |rates: [f64; 4]| rates.iter().zip(counts).map(|(rate, count)| rate * count).sum();
        Self {
            weight_memory: weight_bytes(params, blocks, stages),
            key_memory: schema.key_memory() + BootstrapKeys::memory(params).unwrap_or(0) as u64,
            gpu_seconds: seconds(H100),
            cpu_seconds: seconds(ONE_CORE),
        }
    }
}

/// What the encoded diagonals take on a device.
pub fn weight_bytes(
    params: &Params<Ckks>,
    blocks: &[Option<Blocks>],
    stages: &[Option<Stage>],
) -> u64 {
    let bytes = |(blocks, levels): (&Blocks, Levels)| {
        let primes = params.lowest_level() + levels.map + 1 + params.special_primes();
        16 * (blocks.diagonals() * blocks.diagonal_len() * primes) as u64
    };
    Blocks::with_levels(blocks, stages).map(bytes).sum()
}

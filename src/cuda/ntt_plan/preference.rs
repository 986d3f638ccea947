//! What a plan does where the caller leaves the choice open. The thresholds are those that timing
//! every shape on an H100 gave, scaled by the number of multiprocessors.

use cyclotome_core::transform::{Algorithm, Preference, Reduction, Shape, Spec, Tables, Width};

use super::family::Family;
use super::rows::LOG_RESIDENT;

/// On a long row, the four-step twist costs about as many products as computing the twiddles that
/// are not stored. The four-step has tables of its own, so the choice cannot depend on the batch.
/// They are a few times larger than `Tables::Small`.
pub fn prefers_four_step(spec: &Spec) -> bool {
    let shortest = if spec.width == Width::Bits256 { 24 } else { 22 };
    spec.log_n >= shortest && spec.strategy.tables() != Some(Tables::Small)
}

pub struct Preferences<'a> {
    pub spec: &'a Spec,
    pub reduction: Reduction,
    pub family: Family,
    pub multiprocessors: usize,
    pub has_whole_row: bool,
}

impl Preferences<'_> {
    pub fn algorithm(&self, items: usize) -> Algorithm {
        let (log_n, count) = (self.spec.log_n, self.multiprocessors);
        let rows = items.saturating_mul(self.spec.domains.len());
        // The log2 of the points that keep one multiprocessor busy, and of the longest row that
        // gains from staying in one.
        let (log_busy, log_single) = match (self.spec.width, self.reduction) {
            (Width::Bits256, _) => (10, 10),
            (Width::Bits32, _) => (11, 14),
            (_, Reduction::Doubles) => (12, 14),
            _ => (12, 13),
        };
        let is_small = rows.saturating_mul(self.spec.n()) <= count << log_busy && log_n <= 18;
        let fills_blocks = match log_n {
            ..=11 if self.has_scheme_tiles() => true,
            12 if self.has_scheme_tiles() => rows >= count * 3 / 4,
            ..=12 => !is_small,
            _ if self.has_whole_row => rows.saturating_mul(self.spec.n()) >= count << LOG_RESIDENT,
            _ => rows >= 3 * count,
        };
        match (fills_blocks && (log_n <= log_single || self.has_whole_row), is_small) {
            (true, _) => Algorithm::SingleBlock,
            (_, true) => Algorithm::Latency,
            _ => Algorithm::Throughput,
        }
    }

    /// Even numbers of layers fill their rounds, and 10 is the schemes' best tile.
    pub fn shape(&self, algorithm: Algorithm, largest_log_tile: u32) -> Preference {
        let log_n = self.spec.log_n;
        let (log_tile, log_columns, last_layers) = match (algorithm, self.spec.width) {
            (Algorithm::Latency | Algorithm::Radix2, Width::Bits256) => {
                (if log_n < 16 { 8 } else { 9 }, 1, 0)
            }
            (Algorithm::FourStep, Width::Bits256) => (10, 2, if log_n < 24 { 0 } else { 10 }),
            (_, Width::Bits256) => (9, 1, 8),
            (Algorithm::Radix2, _) => (10, 3, 0),
            (Algorithm::Latency, _) => match log_n {
                13 | 15 => (9, 1, 9),
                11..=14 if !self.has_scheme_tiles() => (9, 1, 8),
                _ => (10, 2, 10),
            },
            (Algorithm::FourStep, _) if log_n < 22 => (12, 4, 0),
            (Algorithm::RegisterTiled, _) if log_n > 22 => (14, 4, 0),
            _ => (if matches!(log_n, 21 | 22) { 13 } else { 12 }, 4, 10),
        };
        Preference { algorithm, log_tile, log_columns, last_layers, largest_log_tile }
    }

    /// On a card with room, the schemes' tiles save more than the launches that fusion does.
    pub fn fuses(&self, shape: &Shape) -> bool {
        shape.algorithm != Algorithm::Latency || !self.has_scheme_tiles() || self.spec.log_n > 17
    }

    fn has_scheme_tiles(&self) -> bool {
        self.family.has_scheme_tiles() && self.spec.log_n >= Family::SMALLEST_SCHEME_TILE
    }
}

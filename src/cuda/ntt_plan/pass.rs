//! The tile and the rounds of one pass; see `kernels/ntt_plan/pass.cuh`.

use crate::cuda::args::Round;

/// A block has at least a warp.
pub const LOG_WARP: u32 = 5;

/// The layers of a pass, named by the bit of a position that each pairs.
#[derive(Debug, Clone, Copy)]
pub struct Bits {
    /// The pass takes the bits from `top - 1` down to `bottom`.
    pub top: u32,
    pub bottom: u32,
    /// A four-step transform has its twist just before the bits below this.
    pub log_run: Option<u32>,
}

/// A pass for threads of 2^`log_points` points.
pub struct Rounds {
    log_points: u32,
    /// The rounds, with gaps that still count points of the row and not of the tile.
    rounds: Vec<Round>,
    bits: Bits,
    /// The lowest bit that a tile must span: a short round holds more than it pairs.
    lowest: u32,
}

/// A pass on tiles of one size.
pub struct Tiling {
    pub bits: Bits,
    pub log_points: u32,
    pub log_tile: u32,
    pub log_columns: u32,
    pub line_shift: u32,
    pub rounds: Vec<Round>,
    /// Whether `kernels/ntt_plan/rows.cu` runs it, in rounds of its own.
    pub is_whole_row: bool,
}

impl Rounds {
    /// `None` if the layers are too narrow for so many points. Two always fit.
    pub fn new(bits: Bits, log_points: u32) -> Option<Self> {
        let Bits { top, bottom, log_run } = bits;
        let floor = if bottom == 0 { log_points.min(2) } else { bottom };
        let stretch = |top, floor, tree| stretch(top, floor, tree, log_points);
        let rounds = match log_run {
            Some(log_run) if bottom < log_run && log_run <= top => {
                let mut after = stretch(log_run, floor, 1)?;
                // The twist works in shared memory, so a round must come before it, if an empty
                // one.
                let mut before = stretch(top, log_run, 0)?;
                after[0].twists = 1;
                before.append(&mut after);
                before
            }
            _ => stretch(top, floor, log_run.is_some_and(|log_run| top < log_run).into())?,
        };
        let lowest = rounds.iter().fold(bottom, |lowest, round| lowest.min(round.gap));
        Some(Self { log_points, rounds, bits, lowest })
    }

    pub fn smallest_log_tile(&self) -> u32 {
        (self.bits.top - self.lowest).max(self.log_points + LOG_WARP)
    }

    pub fn on_tiles(self, log_tile: u32) -> Tiling {
        let Self { log_points, mut rounds, bits, lowest } = self;
        let log_columns = lowest.min(log_tile - (bits.top - lowest));
        let line_shift = lowest - log_columns;
        rounds.iter_mut().for_each(|round| round.gap -= line_shift);
        Tiling { bits, log_points, log_tile, log_columns, line_shift, rounds, is_whole_row: false }
    }
}

/// At least one round, for the bits from `top - 1` down to `floor`. A short one comes before the
/// last full one: that narrows the gaps soonest, and narrow gaps need no block barrier.
fn stretch(mut top: u32, floor: u32, tree: u32, log_points: u32) -> Option<Vec<Round>> {
    let layers = top.checked_sub(floor)?;
    let mut counts = vec![log_points; (layers / log_points) as usize];
    if counts.is_empty() || layers % log_points != 0 {
        counts.insert(counts.len().saturating_sub(1), layers % log_points);
    }
    let round = |layers| {
        let gap = top.checked_sub(log_points)?;
        top -= layers;
        Some(Round { gap, layers, tree, twists: 0 })
    };
    counts.into_iter().map(round).collect()
}

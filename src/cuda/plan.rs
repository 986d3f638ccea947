//! How a transform is cut into a column pass and a tile pass, and how large their blocks are.

use cyclotome_core::backend::Shape;

use super::abi::PanelShape;
use super::driver::{Card, Grid};

pub const SMALLEST_TILE: usize = 256;
/// The most threads in a block, outside the tile kernels.
pub const BLOCK_THREADS: usize = 256;
const WARP: usize = 32;
/// The shared memory that every card gives a block.
const SHARED_WORDS: usize = 48 * 1024 / 8;

/// A row of n points seen as 2^log_height lines of 2^log_tile.
#[derive(Debug, Clone, Copy)]
pub struct Split {
    pub log_height: u32,
    pub log_tile: u32,
    n: usize,
    multiprocessors: usize,
}

impl Split {
    /// The fastest cut on an H100, for one ciphertext and for many: columns of at most 16 points,
    /// where tiles allow it.
    pub fn new(card: &Card, n: usize) -> Self {
        let log_tile = match n.ilog2() {
            ..10 => SMALLEST_TILE.ilog2(),
            log_n => (log_n - 4).clamp(10, 12),
        };
        let log_height = n.ilog2().saturating_sub(log_tile);
        Self { log_height, log_tile, n, multiprocessors: card.multiprocessors }
    }

    /// For work on coefficients that involves no transform.
    pub fn flat(card: &Card, n: usize) -> Self {
        Self { log_height: 0, log_tile: n.ilog2(), n, multiprocessors: card.multiprocessors }
    }

    /// One block for each tile of `rows` rows.
    pub fn tile_grid(&self, rows: usize) -> Grid {
        let points = 1 << self.log_tile;
        let blocks = clamp(rows << self.log_height);
        Grid { blocks, threads: points / 8, shared_bytes: (points + points / 8) * 8 }
    }

    /// The panels of `shape`, for a kernel that keeps `shared_rows` rows of each in shared memory.
    /// With none, no thread works on a point.
    pub fn panels(&self, shape: Shape, shared_rows: usize) -> (PanelShape, Grid) {
        let (height, polys) = (1 << self.log_height, shape.batch * shape.polys);
        let (columns, rows) = (self.n / height, shape.basis.rows());
        // Narrow panels put several rows in a warp; padding gives them different banks.
        let stride = |width: usize| height * width + if width < 16 { width } else { 0 };
        let widest = if shared_rows > 0 { BLOCK_THREADS / height } else { BLOCK_THREADS };
        let mut width = widest.min(columns);
        while width > 1 && shared_rows * stride(width) > SHARED_WORDS {
            width /= 2;
        }
        // Spread little work over the card, down to one memory sector a line and one warp a panel.
        let narrowest = (WARP / height).max(4);
        while width > narrowest && polys * columns / width < 2 * self.multiprocessors {
            width /= 2;
        }
        let points = if shared_rows > 0 { height * width } else { 0 };
        let tasks = if self.log_height == 0 && shared_rows > 0 { width } else { rows * width };
        // As few passes over the columns as a full block needs, evenly filled.
        let threads = tasks.div_ceil(tasks.div_ceil(BLOCK_THREADS)).max(points);
        let grid = Grid {
            blocks: clamp(polys * (columns / width)),
            threads: threads.next_multiple_of(WARP) as u32,
            shared_bytes: (shared_rows * stride(width) * 8) as u32,
        };
        (PanelShape { log_width: width.ilog2(), row_stride: stride(width) as u32 }, grid)
    }
}

/// One thread for each `words_per_thread` words of `rows` rows.
pub fn pointwise_grid(n: usize, rows: usize, words_per_thread: usize) -> Grid {
    let blocks = clamp((rows * n.div_ceil(words_per_thread)).div_ceil(BLOCK_THREADS));
    Grid { blocks, threads: BLOCK_THREADS as u32, shared_bytes: 0 }
}

/// A count too large for a grid stays too large, so that the driver refuses it.
fn clamp(blocks: usize) -> u32 {
    blocks.try_into().unwrap_or(u32::MAX)
}

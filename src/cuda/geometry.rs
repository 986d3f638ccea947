//! How the schemes' transforms are cut into blocks of threads.
//!
//! A transform sees a row as 2^a lines of one tile each, and takes two passes. The column pass runs
//! the a widest layers in registers, on panels. The tile pass runs the other 8 to 12 layers, with
//! eight points to a thread and a warp group to each of up to four polynomials.
//!
//! Sizes follow from the work and from the [`Card`], and every kernel has a choice that fits 48 KB
//! of shared memory. The constants were fitted on an H100.
//!
//! | Choice | On a full card | With room to spare |
//! | --- | --- | --- |
//! | Warp groups of a key product | One, which takes the digits in turn | Two or four |
//! | The same for sums in words | One | Two, for eight or more digits at n = 32768 |
//! | Panels | As wide as 44 KB allow | Narrower, so that every multiprocessor has one |
//! | Panels of a ModUp to many rows, from n = 8192 | The sources alone, in 32 or 16 columns | In 16 or 8 |
//! | Rows that an extension keeps | Transformed as they are read | Read again afterwards |
//! | Digits of a lone BFV relinearization | Written once | Up to n = 4096, never written |

use cyclotome_core::backend::Shape;

use super::args::PanelShape;
use super::driver::{Card, Grid};

pub const SMALLEST_TILE: usize = 256;
/// The most threads in a block, outside the tile kernels.
pub const BLOCK_THREADS: usize = 256;
const WARP: usize = 32;
/// The threads of the key product that a multiprocessor has registers for.
const KEY_THREADS: usize = 512;
/// Leaves room for four panels on a multiprocessor of an H100, and fits every card.
const PANEL_BYTES: usize = 44 << 10;
/// Holds 16 pairs of values of 64 babies.
const BABY_BYTES: usize = 32 << 10;

/// A row of n points seen as 2^log_height lines of 2^log_tile.
#[derive(Debug, Clone, Copy)]
pub struct Split {
    pub log_height: u32,
    pub log_tile: u32,
    n: usize,
    multiprocessors: usize,
    shared_bytes: usize,
}

impl Split {
    /// Columns of at most 16 points, where tiles allow it. A tile of 512 needs the fewest rounds
    /// for its layers.
    pub fn new(card: &Card, n: usize) -> Self {
        let log_tile = match n.ilog2() {
            ..9 => SMALLEST_TILE.ilog2(),
            log_n => (log_n - 4).clamp(9, 12),
        };
        Self::with_tile(card, n, log_tile)
    }

    /// The split for work on coefficients that involves no transform.
    pub fn flat(card: &Card, n: usize, log_height: u32) -> Self {
        Self::with_tile(card, n, n.ilog2() - log_height)
    }

    fn with_tile(card: &Card, n: usize, log_tile: u32) -> Self {
        let log_height = n.ilog2().saturating_sub(log_tile);
        let Card { multiprocessors, shared_bytes, .. } = *card;
        Self { log_height, log_tile, n, multiprocessors, shared_bytes }
    }

    /// The split for one of `jobs` jobs that share a launch.
    pub fn shared_by(self, jobs: usize) -> Self {
        Self { multiprocessors: self.multiprocessors.div_ceil(jobs), ..self }
    }

    /// One block of `groups` warp groups for each tile of `rows` rows.
    pub fn tile_grid(&self, rows: usize, groups: usize) -> Grid {
        tile_grid(clamp(rows << self.log_height), (groups as u32) << self.log_tile)
    }

    /// One warp group for each tile of `rows` rows, and whether it has room to park a second tile.
    /// Only the largest tiles can lack it.
    pub fn pair_grid(&self, rows: usize) -> (Grid, bool) {
        let grid = self.tile_grid(rows, 1);
        let shared_bytes = grid.shared_bytes + (8 << self.log_tile);
        let fits = shared_bytes as usize <= self.shared_bytes;
        (if fits { Grid { shared_bytes, ..grid } } else { grid }, fits)
    }

    /// Whether partial rows under narrow primes are worth packing. Shorter ones stay in the cache.
    pub fn packs(&self) -> bool {
        self.log_height >= 4
    }

    /// Whether a tensor product can give each of `polys` polynomials a warp group.
    pub fn has_tensor_groups(&self, polys: usize) -> bool {
        polys <= 4 && self.log_tile <= 10
    }

    /// How many digits a key product on `rows` rows transforms at once. One at a time is fastest on
    /// a full card; otherwise it takes as many as leave all blocks resident.
    pub fn key_warp_groups(&self, rows: usize) -> usize {
        if self.log_tile < 9 {
            return 1;
        }
        let fits = |&groups: &usize| {
            let Grid { blocks, threads, .. } = self.tile_grid(rows, groups);
            blocks as usize <= KEY_THREADS / threads as usize * self.multiprocessors
        };
        [4, 2].into_iter().find(fits).unwrap_or(1)
    }

    /// The warp groups that share the digits of a key product in word sums, if those suit its size.
    pub fn word_warp_groups(&self, rows: usize, digits: usize) -> Option<usize> {
        if !(9..=11).contains(&self.log_tile) || self.key_warp_groups(rows) > 1 {
            return None;
        }
        let Grid { blocks, threads, .. } = self.tile_grid(rows, 1);
        let turns =
            (blocks as usize).div_ceil(KEY_THREADS / threads as usize * self.multiprocessors);
        let has_few_large_blocks = self.log_tile == 11 && turns <= 4;
        match digits {
            // The kernel's long code would run about once, and wait for its instructions.
            1 if has_few_large_blocks => None,
            // Two halve the time of a block, so that the card runs dry later.
            8.. if has_few_large_blocks => Some(2),
            _ => Some(1),
        }
    }

    /// Whether a key product on `rows` rows should read coefficients, and do without written
    /// digits. Each tile then repeats a share of the column pass, which pays while the card has
    /// room to spare. It costs a product and a load for each line, so with 16 lines it loses.
    pub fn reads_coefficients(&self, rows: usize) -> bool {
        self.log_tile == 9 && self.log_height <= 3 && self.key_warp_groups(rows) == 4
    }

    /// The panels of `shape`, for a kernel that keeps `shared_rows` rows of each in shared memory.
    pub fn panels(&self, shape: Shape, shared_rows: usize) -> (PanelShape, Grid) {
        let (height, polys) = (1 << self.log_height, shape.batch * shape.polys);
        let (columns, rows) = (self.n / height, shape.basis.rows());
        let stride = |width: usize| row_stride(height * width);
        // Carries take one more row.
        let bytes = |width| (shared_rows + usize::from(shared_rows > 0)) * stride(width) * 8;
        // Lines under two memory sectors cost more than fewer resident blocks do, so a narrow panel
        // may take half of a larger card's limit.
        let limit = |width| if width > 8 { PANEL_BYTES } else { self.shared_bytes / 2 };
        let mut width = columns.min(128);
        while width > 1 && bytes(width) > limit(width).max(PANEL_BYTES) {
            width /= 2;
        }
        // Spread little work over the card, down to one memory sector a line and one warp a panel.
        let narrowest = (WARP / height).max(4);
        while width > narrowest && polys * columns / width < 3 * self.multiprocessors / 2 {
            width /= 2;
        }
        // A panel of one source has the most work for its size, and needs more turns to even out.
        while shared_rows == 1 && width > WARP && polys * columns / width < 8 * self.multiprocessors
        {
            width /= 2;
        }
        let tasks = rows * width;
        // As few passes over the columns as a full block needs, evenly filled.
        let mut threads = tasks.div_ceil(tasks.div_ceil(BLOCK_THREADS));
        if shared_rows > 1 {
            // A conversion has a warp's work for every 32 points of four rows.
            let converting = (height * width).max(WARP) * shared_rows.div_ceil(4);
            threads = threads.max(converting.min(if tasks > 128 { 192 } else { 128 }));
        }
        let grid = Grid {
            blocks: clamp(polys * (columns / width)),
            threads: threads.next_multiple_of(WARP) as u32,
            shared_bytes: bytes(width) as u32,
        };
        let (row_stride, line_words) = (stride(width) as u32, columns as u32);
        let fills_card = (grid.blocks as usize > 4 * self.multiprocessors).into();
        (PanelShape { log_width: width.ilog2(), row_stride, line_words, fills_card }, grid)
    }

    /// The panels of `shape` for a division in registers, and how many blocks share the rows of
    /// each. Every block repeats the row that is dropped, so they are as few as fill the card.
    pub fn division_panels(&self, shape: Shape) -> Option<((PanelShape, Grid), u32)> {
        const WIDTH: usize = 128;
        let (columns, kept) = (self.n >> self.log_height, shape.basis.head());
        let panels = shape.batch * shape.polys * columns / WIDTH;
        (3..=4).contains(&self.log_height).then(|| {
            let most_groups = (8 * self.multiprocessors).div_ceil(panels);
            let groups = kept.div_ceil(kept.div_ceil(most_groups));
            let line_words = columns as u32;
            let panel =
                PanelShape { log_width: WIDTH.ilog2(), line_words, ..PanelShape::default() };
            let grid =
                Grid { blocks: clamp(panels * groups), threads: WIDTH as u32, shared_bytes: 0 };
            ((panel, grid), groups as u32)
        })
    }

    /// The panels of `shape`, for a kernel that keeps only `sources` rows in shared memory. Each
    /// warp makes four of the other rows at a time, in eight columns.
    pub fn source_panels(&self, shape: Shape, sources: usize) -> Option<(PanelShape, Grid)> {
        let (height, polys) = (1 << self.log_height, shape.batch * shape.polys);
        let columns = self.n / height;
        let bytes = |width| (sources + 1) * row_stride(height * width) * 8;
        if self.log_height < 4 || bytes(8) > PANEL_BYTES {
            return None;
        }
        // Four blocks fill a multiprocessor's registers. A wide panel shares its sources' columns
        // evenly among the warps, but takes the room in which the cache holds the weights. That
        // counts for more in a long launch.
        let is_long = polys * columns >= 32 * 24 * self.multiprocessors;
        let suits = |&width: &usize| {
            bytes(width) <= PANEL_BYTES.max(self.shared_bytes / 4)
                && polys * columns / width >= 2 * self.multiprocessors
                && !(is_long && width == 32)
        };
        let width = [32, 16].into_iter().find(suits).unwrap_or(8);
        let tasks = shape.basis.rows().div_ceil(4) * width / 8;
        let grid = Grid {
            blocks: clamp(polys * columns / width),
            threads: (WARP * tasks.min(4)) as u32,
            shared_bytes: bytes(width) as u32,
        };
        let (row_stride, line_words) = (row_stride(height * width) as u32, columns as u32);
        Some((PanelShape { log_width: width.ilog2(), row_stride, line_words, fills_card: 0 }, grid))
    }
}

/// The words of shared memory for a panel's `points` in one row. An odd multiple of 4 gives
/// different banks to the four rows that a warp reads at once.
fn row_stride(points: usize) -> usize {
    (points.max(WARP) * 9 / 8) | 4
}

/// One thread for each `words_per_thread` words of `rows` rows.
pub fn pointwise_grid(n: usize, rows: usize, words_per_thread: usize) -> Grid {
    let blocks = clamp((rows * n.div_ceil(words_per_thread)).div_ceil(BLOCK_THREADS));
    Grid { blocks, threads: BLOCK_THREADS as u32, shared_bytes: 0 }
}

/// The log2 of the pairs of values that a block takes in sums over `babies` babies on `rows` rows,
/// and the blocks. Each holds those pairs of both polynomials of every baby.
pub fn baby_grid(n: usize, rows: usize, babies: usize) -> (u32, Grid) {
    let log_pairs = (BABY_BYTES / (32 * babies)).min(2 * WARP).min(n / 2).ilog2();
    let blocks = clamp((rows * n / 2) >> log_pairs);
    let threads = (babies << log_pairs).next_multiple_of(WARP).min(BLOCK_THREADS) as u32;
    (log_pairs, Grid { blocks, threads, shared_bytes: (32 * babies as u32) << log_pairs })
}

/// A count too large for a grid stays too large, so that the driver refuses it.
fn clamp(blocks: usize) -> u32 {
    blocks.try_into().unwrap_or(u32::MAX)
}

/// Blocks that each hold `points` points, in the padded tiles of `kernels/geometry/tile.cuh`.
pub fn tile_grid(blocks: u32, points: u32) -> Grid {
    Grid { blocks, threads: points / 8, shared_bytes: (points + points / 8) * 8 }
}

#[cfg(test)]
mod tests {
    use cyclotome_core::rns::{Kind, Ring};

    use super::*;

    #[test]
    fn every_plan_fits_its_card() {
        let basis = Ring::new(Kind::Bfv, 2, &[17], &[], 1, 2).data_basis(1);
        for (kibibytes, multiprocessors) in [(48, 2), (64, 40), (99, 128), (163, 108), (227, 132)] {
            let card = Card {
                device_name: String::new(),
                model: String::new(),
                memory_bytes: 0,
                multiprocessors,
                shared_bytes: kibibytes << 10,
                double_slowdown: 64,
            };
            let check = |grid: Grid| {
                assert!(grid.shared_bytes as usize <= card.shared_bytes, "{grid:?} on {card:?}");
                assert!(grid.threads <= 512 && grid.threads.is_multiple_of(32), "{grid:?}");
            };
            for (log_n, batch) in (1..=17).flat_map(|log_n| [(log_n, 1), (log_n, 500)]) {
                let split = Split::new(&card, 1 << log_n);
                check(split.tile_grid(batch, split.key_warp_groups(batch)));
                check(split.tile_grid(batch, if split.has_tensor_groups(4) { 4 } else { 1 }));
                split.word_warp_groups(batch, 64).inspect(|&it| check(split.tile_grid(batch, it)));
                check(split.pair_grid(batch).0);
                assert!(split.pair_grid(batch).1 || split.log_tile == 12);
                // 64 primes of 60 bits and their auxiliary ones are the most.
                for rows in 0..=143 {
                    let shape = Shape { batch, polys: 2, basis };
                    check(split.panels(shape, rows).1);
                    split.source_panels(shape, rows).inspect(|&(_, grid)| check(grid));
                }
            }
        }
    }
}

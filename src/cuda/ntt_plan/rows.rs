//! The blocks of `kernels/ntt_plan/rows.cu`, which keeps a whole row in a cluster of them.

use crate::Result;
use crate::cuda::driver::{Card, Grid, Kernel};
use crate::cuda::memory::Gpu;

/// The log2 of the points that a multiprocessor has registers for.
pub const LOG_RESIDENT: u32 = 14;

/// The log2 of the points in each block. The shortest row needs no cluster.
pub fn log_block(log_n: u32) -> u32 {
    if log_n == 13 { 13 } else { 12 }
}

/// Each block has its points, their padding, and a pair of words for a counter.
pub fn grid(log_n: u32, blocks: u32) -> Grid {
    let points = 1 << log_block(log_n);
    Grid { blocks, threads: points / 32, shared_bytes: 8 * (points + points / 16 + 2) }
}

/// How many blocks later a block prefetches for: just short of the next wave.
pub fn look_ahead(log_n: u32, card: &Card) -> u32 {
    ((card.multiprocessors as u32) << (LOG_RESIDENT - log_block(log_n))) * 3 / 4
}

pub fn fits(gpu: &Gpu, kernel: Kernel, log_n: u32) -> Result<bool> {
    let cluster = grid(log_n, 1 << (log_n - log_block(log_n)));
    match cluster.blocks {
        1 => Ok(cluster.shared_bytes as usize <= gpu.driver.card().shared_bytes),
        _ => gpu.retrying(|| gpu.driver.runs_cluster(kernel, cluster)),
    }
}

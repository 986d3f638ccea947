//! Goldilocks passes whose inner twiddles are shifts; see `kernels/ntt_plan/radix_16.cu`.

use cyclotome_core::transform::{Algorithm, Domain, Reduction, Shape, Spec, Tables};

use super::family::Job;
use super::pass::{Bits, Tiling};
use crate::cuda::args::TwistTables;
use crate::cuda::driver::{Grid, Kernel};
use crate::ntt::Field;

const LOG_TILE: u32 = 12;
/// 2^64 mod p, the Montgomery form of 1.
const UNIT: u64 = u32::MAX as u64;

/// Whether the spec is of Goldilocks under the usual 16th root of unity, and allows the tables.
pub fn suits(spec: &Spec, reduction: Reduction) -> bool {
    let domain = &spec.domains[0];
    reduction == Reduction::Goldilocks
        && spec.log_n >= LOG_TILE
        && spec.strategy.tables() != Some(Tables::Small)
        && spec.strategy.algorithm() != Some(Algorithm::FourStep)
        && domain.power(&domain.root, spec.n() / 16) == domain.power(&2u32.into(), 156)
}

/// The fewest passes that have a kernel, after one for the layers that are left over.
pub fn shape(log_n: u32) -> Shape {
    let last = if (1..=4).contains(&(log_n % 8)) { 12 } else { 8 };
    let others = log_n - last;
    let mut passes = Vec::from_iter(Some(others % 8).filter(|&layers| layers > 0));
    passes.extend((0..others / 8).map(|_| 8).chain([last]));
    Shape { algorithm: Algorithm::Throughput, log_tile: LOG_TILE, passes }
}

pub fn kernel(job: Job, tiling: &Tiling) -> Option<Kernel> {
    let Bits { top, bottom, .. } = tiling.bits;
    let (name, variant) = match (job, top - bottom, bottom) {
        (Job::Forward, 8, 4..) => ("goldilocks_forward_columns", None),
        (Job::Inverse, 8, 4..) => ("goldilocks_inverse_columns", None),
        (Job::Forward, 8 | 12, 0) => ("goldilocks_forward_runs", Some(top)),
        (Job::Inverse, 8 | 12, 0) => ("goldilocks_inverse_runs", Some(top)),
        _ => return None,
    };
    let kernel = Kernel { family: "ntt_plan/radix_16", name, variant };
    ((tiling.log_tile, tiling.log_points) == (LOG_TILE, 4)).then_some(kernel)
}

/// Shared memory has the padded tile, and a factor from each thread for each of two rounds.
pub fn grid(blocks: u32) -> Grid {
    let threads = 1 << (LOG_TILE - 4);
    Grid { blocks, threads, shared_bytes: 8 * (18 + 2) * threads }
}

/// Appends the tables of both directions. Each row has the first 16 powers of a number.
///
/// Under node 2^l + b, the first twiddle of the fourth layer is s^(n / 2^(l+4)) T(8b); see
/// `Twiddles`. `shifts` has a row for each l, and `low` and `high` one for each half of b. All are in
/// Montgomery form, but for the forward `shifts`.
pub fn append_tables(spec: &Spec, words: &mut Vec<u64>) -> [TwistTables; 2] {
    let (domain, node_bits) = (&spec.domains[0], spec.log_n - 4);
    let (root, shift) = (domain.inverse(&domain.root), domain.inverse(&domain.shift));
    let inverse = Domain { root, shift, ..domain.clone() };
    let times = |x: u64, y: u64| {
        (u128::from(x) * u128::from(y) % u128::from(Field::GOLDILOCKS.moduli()[0])) as u64
    };
    [(domain, 1), (&inverse, UNIT)].map(|(domain, shift_unit)| {
        let raised = |x, bit: u32| domain.power(x, 1 << (node_bits - bit)).iter_u64_digits().sum();
        let products = |bits: std::ops::Range<u32>| {
            bits.map(|bit| raised(&domain.root, bit + 1)).fold(vec![1], |known, factor| {
                known.iter().copied().chain(known.iter().map(|&it| times(it, factor))).collect()
            })
        };
        let mut append = |bases: Vec<u64>, unit: u64| {
            let offset = words.len() as u32;
            let row = |base| std::iter::successors(Some(unit), move |&it| Some(times(it, base)));
            words.extend(bases.into_iter().flat_map(|base| row(base).take(16)));
            offset
        };
        let low_bits = node_bits / 2;
        TwistTables {
            low_bits,
            low: append(products(0..low_bits), UNIT),
            high: append(products(low_bits..node_bits), UNIT),
            shifts: append((0..=node_bits).map(|l| raised(&domain.shift, l)).collect(), shift_unit),
        }
    })
}

//! A plan's primes and twiddle factors on the device.

use std::sync::Arc;

use bytemuck::cast_slice;
use cyclotome_core::backend::Secrecy;
use cyclotome_core::transform::{Domain, Layout, Side, Tree, Twiddles, odd_inverse};

use super::choice::Planner;
use super::radix_16;
use crate::Result;
use crate::cuda::args::{PassTables, PlanRows, Pointer, TwiddleTree, TwistTables, WordPrime};
use crate::cuda::memory::{Allocation, DeviceBuffer, Gpu};
use crate::cuda::queue::Queue;

pub struct PlanTables {
    pub layout: Layout,
    /// The forward and the inverse tables of the radix-16 passes.
    pub powers: Option<[TwistTables; 2]>,
    pub twiddle_bytes: usize,
    /// The twiddles, then the primes.
    memory: DeviceBuffer,
    /// The arguments of every launch, without the addresses of the data.
    rows: PlanRows,
}

impl PlanTables {
    pub fn upload(gpu: &Arc<Gpu>, queue: &Arc<Queue>, planner: &Planner) -> Result<Self> {
        let spec = &planner.spec;
        let Twiddles { layout, mut words, words_per_prime } =
            Twiddles::new(spec, planner.reduction)?;
        let powers = planner.has_radix_16.then(|| radix_16::append_tables(spec, &mut words));
        let twiddle_bytes = size_of_val(&*words);
        let primes: Vec<WordPrime> = spec.domains.iter().map(word_prime).collect();
        words.extend_from_slice(cast_slice(&primes));
        let allocation = Allocation::new(gpu, queue, words.len(), Secrecy::Public)?;
        let rows = PlanRows {
            primes: Pointer::new(allocation.address() + twiddle_bytes as u64),
            tables: Pointer::new(allocation.address()),
            table_words: words_per_prime as u64,
            prime_count: primes.len() as u32,
            log_n: spec.log_n,
            scales: layout.scales as u32,
            ..PlanRows::default()
        };
        Ok(Self { layout, powers, twiddle_bytes, memory: allocation.fill(&words)?, rows })
    }

    /// The arguments for launches on `queue`, which then waits for the tables.
    pub fn rows(&self, gpu: &Arc<Gpu>, queue: &Arc<Queue>, items: usize) -> Result<PlanRows> {
        self.memory.read_on(gpu, queue).map(|_| PlanRows { items: items as u64, ..self.rows })
    }
}

/// A prime's constants. For a 256-bit prime they come from its lowest limb, and no kernel reads
/// them.
fn word_prime(Domain { modulus, .. }: &Domain) -> WordPrime {
    let value = modulus.iter_u64_digits().next().unwrap_or(1);
    let (inverse, bits, real) = (odd_inverse(value.into()), modulus.bits(), value as f64);
    WordPrime {
        value,
        word_inverse: inverse as u64,
        high_inverse: (inverse >> 64) as u64,
        ratio: if bits <= 62 { ((1 << (2 * bits + 1)) / u128::from(value)) as u64 } else { 0 },
        bits,
        real,
        reciprocal: 1.0 / real,
    }
}

pub fn pass_tables(Side { tree, twist }: Side) -> PassTables {
    let tables = twist.map(|twist| TwistTables {
        high: twist.high as u32,
        low: twist.low as u32,
        low_bits: twist.low_bits,
        shifts: twist.shifts.unwrap_or(0) as u32,
    });
    let trees = [tree, twist.map_or(tree, |twist| twist.runs)].map(twiddle_tree);
    PassTables { trees, twist: tables.unwrap_or_default() }
}

fn twiddle_tree(tree: Tree) -> TwiddleTree {
    let Tree { log_n, stored, stored_layers, high, low, low_bits, is_cyclic } = tree;
    let [stored, high, low] = [stored, high, low].map(|offset| offset as u32);
    TwiddleTree { log_n, stored, stored_layers, high, low, low_bits, is_cyclic: is_cyclic.into() }
}

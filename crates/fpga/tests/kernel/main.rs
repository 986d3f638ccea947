//! The kernel under Verilator, against the CPU.

mod cycles;
mod mishaps;
mod plans;
mod results;

use cyclotome_core::Device;
use cyclotome_core::arith::is_prime;
use cyclotome_core::ntt::{Field, Order, Plan, PlanBuilder};
use fastrand::Rng;

const LOG_LENGTHS: std::ops::RangeInclusive<u32> = 10..=18;

/// The primes that serve rows of 2^`log_n` words, downwards from 2^`bits`.
fn primes_below(bits: u32, log_n: u32) -> impl DoubleEndedIterator<Item = u64> {
    (1..1 << (bits - log_n - 1))
        .rev()
        .map(move |k| (k << (log_n + 1)) + 1)
        .filter(|&it| is_prime(it))
}

fn largest_prime(bits: u32, log_n: u32) -> u64 {
    primes_below(bits, log_n).next().unwrap()
}

/// SEAL's transform, which is the kernel's own.
fn negacyclic(primes: &[u64], log_n: u32) -> PlanBuilder<u64> {
    let field = Field::primes(primes.iter().copied());
    Plan::builder(field, 1 << log_n).negacyclic().value_order(Order::BitReversed)
}

/// A plan on the device under test, and its twin on the CPU.
struct Twins {
    tested: Plan<u64>,
    cpu: Plan<u64>,
}

type Call = fn(&Plan<u64>, &mut [u64], &[u64]) -> cyclotome_core::Result<()>;
const FORWARD: Call = |plan, data, _| plan.forward(data);
const INVERSE: Call = |plan, data, _| plan.inverse(data);
const POINTWISE: Call = Plan::multiply_pointwise;
const PRODUCT: Call = Plan::multiply;
const COMMANDS: [Call; 3] = [FORWARD, INVERSE, POINTWISE];

impl Twins {
    fn new(builder: &PlanBuilder<u64>, device: &Device) -> Self {
        Self { tested: builder.build(device).unwrap(), cpu: builder.build(&Device::cpu()).unwrap() }
    }

    /// `word` takes the prime and the place in the row.
    fn items(&self, items: usize, mut word: impl FnMut(u64, usize) -> u64) -> Vec<u64> {
        let (n, primes) = (self.cpu.n(), self.cpu.field().moduli());
        (0..items * primes.len() * n)
            .map(|at| word(primes[at / n % primes.len()], at % n))
            .collect()
    }

    fn uniform(&self, items: usize, random: &mut Rng) -> Vec<u64> {
        self.items(items, |prime, _| random.u64(..prime))
    }

    #[track_caller]
    fn agree(&self, call: Call, data: &[u64], factor: &[u64]) {
        let (mut found, mut expected) = (data.to_vec(), data.to_vec());
        call(&self.tested, &mut found, factor).unwrap();
        call(&self.cpu, &mut expected, factor).unwrap();
        let first_difference = found.iter().zip(&expected).position(|(a, b)| a != b);
        assert_eq!(first_difference, None, "{:?}", self.cpu);
    }

    #[track_caller]
    fn agree_on_uniform(&self, call: Call, items: usize, random: &mut Rng) {
        self.agree(call, &self.uniform(items, random), &self.uniform(items, random));
    }
}

//! Primes that are 1 mod 2n.

use cyclotome_core::arith::is_prime;

/// Largest first.
pub fn primes_below(bound: u64, n: usize) -> impl Iterator<Item = u64> {
    let order = 2 * n as u64;
    (1..=(bound - 2) / order).rev().map(move |k| k * order + 1).filter(|&q| is_prime(q))
}

/// Smallest first.
pub fn primes_above(bound: u64, n: usize) -> impl Iterator<Item = u64> {
    let order = 2 * n as u64;
    (bound.div_ceil(order)..).map(move |k| k * order + 1).filter(|&q| is_prime(q))
}

/// For each size, the largest unused prime that fits it, or else the smallest unused one.
pub fn primes_of_sizes(sizes: &[u32], n: usize) -> Vec<u64> {
    let mut primes = Vec::new();
    for &bits in sizes {
        let mut candidates = primes_below(1 << bits, n).chain(primes_above(1 << bits, n));
        primes.push(candidates.find(|q| !primes.contains(q)).unwrap());
    }
    primes
}

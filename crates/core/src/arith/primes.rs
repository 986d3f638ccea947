//! Primes that have negacyclic transforms, and their roots of unity.

use super::Modulus;

/// Miller-Rabin with these bases has no false positive among 64-bit numbers.
const WITNESSES: [u64; 12] = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37];

/// Exact for `value` below 2^62.
pub fn is_prime(value: u64) -> bool {
    if value < 2 || WITNESSES.iter().any(|&small| value.is_multiple_of(small)) {
        return WITNESSES.contains(&value);
    }
    let modulus = Modulus::new(value);
    let twos = (value - 1).trailing_zeros();
    WITNESSES.iter().all(|&witness| {
        let first = modulus.pow(witness, (value - 1) >> twos);
        let squares = std::iter::successors(Some(first), |&x| Some(modulus.mul(x, x)));
        first == 1 || squares.take(twos as usize).any(|x| x == value - 1)
    })
}

/// The primes of exactly `bits` bits (2 to 62) that are 1 mod 2n, largest first.
pub fn descending_ntt_primes(bits: u32, n: usize) -> impl Iterator<Item = u64> {
    let order = 2 * n as u64;
    let largest = ((1u64 << bits) + 1).checked_sub(order);
    std::iter::successors(largest, move |candidate| candidate.checked_sub(order))
        .take_while(move |&candidate| candidate > 1 << (bits - 1))
        .filter(|&candidate| is_prime(candidate))
}

/// The smallest primitive 2n-th root of unity, which is the one SEAL uses. `None` unless the
/// modulus is a prime that is 1 mod 2n.
pub fn smallest_primitive_root(modulus: &Modulus, n: usize) -> Option<u64> {
    let (q, order) = (modulus.value(), 2 * n as u64);
    if q % order != 1 || !is_prime(q) {
        return None;
    }
    let root = (2..q)
        .map(|candidate| modulus.pow(candidate, (q - 1) / order))
        .find(|&root| modulus.pow(root, n as u64) == q - 1)?;
    let step = modulus.shoup(modulus.mul(root, root));
    std::iter::successors(Some(root), |&x| Some(modulus.mul_shoup(x, step))).take(n).min()
}

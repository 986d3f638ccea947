//! Arithmetic on words, by plain division.

pub fn mul_mod(a: u64, b: u64, q: u64) -> u64 {
    (u128::from(a) * u128::from(b) % u128::from(q)) as u64
}

pub fn pow_mod(base: u64, exponent: u64, q: u64) -> u64 {
    if exponent == 0 {
        return 1;
    }
    let even = pow_mod(mul_mod(base, base, q), exponent / 2, q);
    if exponent % 2 == 1 { mul_mod(even, base, q) } else { even }
}

/// The smallest primitive 2n-th root of unity mod the prime `q`.
pub fn smallest_root(n: usize, q: u64) -> u64 {
    let mut roots = (2..q).map(|x| pow_mod(x, (q - 1) / (2 * n as u64), q));
    let root = roots.find(|&root| pow_mod(root, n as u64, q) == q - 1).unwrap();
    let powers = std::iter::successors(Some(root), |&power| Some(mul_mod(power, root, q)));
    powers.step_by(2).take(n).min().unwrap()
}

pub fn reverse_bits(index: usize, n: usize) -> usize {
    (0..n.ilog2()).fold(0, |reversed, bit| reversed << 1 | index >> bit & 1)
}

/// The value of a polynomial at a point.
pub fn evaluate(coefficients: &[u64], point: u64, q: u64) -> u64 {
    coefficients.iter().rev().fold(0, |value, &c| (mul_mod(value, point, q) + c) % q)
}

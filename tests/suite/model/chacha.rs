//! ChaCha20, and the documented map from its output to coefficients.

use cyclotome_core::backend::{Distribution, Shape};
use cyclotome_core::rns::Ring;

/// One block, with a 64-bit counter and nonce, as little-endian words.
pub fn chacha20_block(key: &[u8; 32], counter: u64, nonce: u64) -> [u64; 8] {
    let bytes = [&b"expand 32-byte k"[..], key, &counter.to_le_bytes(), &nonce.to_le_bytes()];
    let bytes = bytes.concat();
    let start: [u32; 16] = std::array::from_fn(|i| u32::from_le_bytes(bytes.as_chunks().0[i]));
    let mut x = start;
    for round in 0..20 {
        for column in 0..4 {
            let [a, b, c, d] = [0, 1, 2, 3].map(|row| 4 * row + (column + round % 2 * row) % 4);
            for (sum, term, mixed, turn) in
                [(a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)]
            {
                x[sum] = x[sum].wrapping_add(x[term]);
                x[mixed] = (x[mixed] ^ x[sum]).rotate_left(turn);
            }
        }
    }
    let half = |i: usize| u64::from(x[i].wrapping_add(start[i]));
    std::array::from_fn(|i| half(2 * i) | half(2 * i + 1) << 32)
}

/// The words of `Op::Sample`.
pub fn sample(ring: &Ring, distribution: Distribution, key: &[u8; 32], shape: Shape) -> Vec<u64> {
    let mut words = Vec::new();
    for poly in 0..(shape.batch * shape.polys) as u64 {
        for index in shape.basis.modulus_indices() {
            let q = ring.moduli()[index].value();
            let stream = |nonce| (0..).flat_map(move |block| chacha20_block(key, block, nonce));
            let signed = |value: i64| value.rem_euclid(q as i64) as u64;
            let ones = |w: u64, first: u64| (first..first + 21).map(|i| w >> i & 1).sum::<u64>();
            match distribution {
                Distribution::Uniform => {
                    let w: Vec<u64> =
                        stream((index as u64) << 48 | poly).take(2 * ring.n()).collect();
                    let wide = w.chunks(2).map(|w| u128::from(w[0]) | u128::from(w[1]) << 64);
                    words.extend(wide.map(|x| (x % u128::from(q)) as u64));
                }
                Distribution::Ternary => {
                    let value = |w| signed(((3 * u128::from(w)) >> 64) as i64 - 1);
                    words.extend(stream(1 << 56 | poly).take(ring.n()).map(value));
                }
                Distribution::Error => {
                    let value = |w| signed(ones(w, 0) as i64 - ones(w, 32) as i64);
                    words.extend(stream(2 << 56 | poly).take(ring.n()).map(value));
                }
                _ => panic!("the model lacks {distribution:?}"),
            }
        }
    }
    words
}

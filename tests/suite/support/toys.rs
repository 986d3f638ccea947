//! Parameters without security.

use cyclotome::{Params, ParamsBuilder};

use super::{Slots, primes_below};

/// A 20-bit plain modulus that has slots up to n = 131072.
pub const TOY_T: u64 = 786_433;

pub fn toy_builder<S: Slots>(n: usize, prime_bits: &[u32]) -> ParamsBuilder<S> {
    let builder = Params::builder().degree(n).prime_bits(prime_bits.iter().copied());
    S::with_plain_modulus(builder, TOY_T).allow_insecure()
}

pub fn toy_params<S: Slots>(n: usize, prime_bits: &[u32]) -> Params<S> {
    toy_builder(n, prime_bits).build().unwrap()
}

pub fn toy_params_with<S: Slots>(n: usize, prime_bits: &[u32], t: u64) -> Params<S> {
    S::with_plain_modulus(toy_builder(n, prime_bits), t).build().unwrap()
}

/// A layout of keys, with as many special primes of 60 bits as a digit needs and `spare` more.
#[derive(Debug, Clone, Copy)]
pub struct KeyLayout {
    pub digit_size: usize,
    pub spare: usize,
}

impl KeyLayout {
    pub const SEAL: Self = Self { digit_size: 1, spare: 0 };

    /// For six data primes, which digits of 4 and 5 do not divide.
    pub const ALL: [Self; 7] = [
        Self::SEAL,
        Self { digit_size: 1, spare: 1 },
        Self { digit_size: 2, spare: 0 },
        Self { digit_size: 3, spare: 1 },
        Self { digit_size: 4, spare: 0 },
        Self { digit_size: 5, spare: 0 },
        Self { digit_size: 6, spare: 0 },
    ];

    /// The data primes lie 1% apart, so that taking one for another or for a power of two shows.
    pub fn params<S: Slots>(self, n: usize, data_bits: &[u32], t: u64) -> Params<S> {
        let bounds = data_bits.iter().zip(1..).map(|(bits, at)| (1 << bits) / 100 * (100 - at));
        let data = bounds.map(|bound| primes_below(bound, n).next().unwrap());
        let digits = data_bits.chunks(self.digit_size).map(|digit| digit.iter().sum::<u32>());
        let special = digits.max().unwrap().div_ceil(60) as usize + self.spare;
        let primes = data.chain(primes_below(1 << 60, n).take(special));
        let builder = toy_builder(n, &[]).primes(primes).hybrid_layout(special, self.digit_size);
        S::with_plain_modulus(builder, t).build().unwrap()
    }
}

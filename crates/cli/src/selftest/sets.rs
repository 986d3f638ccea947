//! Small parameter sets that between them reach the different kernels.

use std::fmt;

use cyclotome::{Bfv, Params};

pub struct Set {
    degree: usize,
    prime_bits: &'static [u32],
    plain_modulus: u64,
    pub passes: &'static [Pass],
}

/// One run through all the evaluator's operations.
#[derive(Clone, Copy)]
pub struct Pass {
    pub level: usize,
    pub batch_len: usize,
}

const fn at(level: usize, batch_len: usize) -> Pass {
    Pass { level, batch_len }
}

/// The degree decides the transform's plan, and primes over 2^50 need integer arithmetic.
#[rustfmt::skip]
pub const SETS: &[Set] = &[
    Set { degree: 32, prime_bits: &[30, 40, 50, 60, 60], plain_modulus: 193, passes: &[at(3, 1), at(2, 5), at(0, 2)] },
    // An even plain modulus, which has no slots.
    Set { degree: 1024, prime_bits: &[56, 20, 56], plain_modulus: 1 << 16, passes: &[at(1, 2), at(0, 1)] },
    // A plain modulus above one prime, and a special prime below another.
    Set { degree: 1024, prime_bits: &[60, 50, 30, 50], plain_modulus: 4294957057, passes: &[at(2, 1), at(1, 3)] },
    // No special prime.
    Set { degree: 2048, prime_bits: &[60], plain_modulus: 12289, passes: &[at(0, 2)] },
    Set { degree: 4096, prime_bits: &[36, 36, 37], plain_modulus: 65537, passes: &[at(1, 3), at(0, 1)] },
    Set { degree: 8192, prime_bits: &[43, 44, 44, 44], plain_modulus: 65537, passes: &[at(2, 1), at(1, 2)] },
    Set { degree: 16384, prime_bits: &[48, 49, 49], plain_modulus: 786433, passes: &[at(1, 1)] },
    Set { degree: 32768, prime_bits: &[55, 55, 56], plain_modulus: 786433, passes: &[at(1, 1)] },
];

impl Set {
    pub fn params(&self) -> cyclotome::Result<Params<Bfv>> {
        let builder = Params::<Bfv>::builder().degree(self.degree).allow_insecure();
        builder.prime_bits(self.prime_bits.to_vec()).plain_modulus(self.plain_modulus).build()
    }

    /// Whether a product at `level` is sure to decrypt. Its noise is near t n^1.5, and has to stay
    /// below Q / t.
    pub fn has_room_for_product(&self, level: usize) -> bool {
        let needed = 2 * self.plain_modulus.ilog2() + 3 * self.degree.ilog2() / 2 + 12;
        self.prime_bits[..=level].iter().sum::<u32>() >= needed
    }
}

impl fmt::Display for Set {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { degree, prime_bits, plain_modulus, .. } = self;
        write!(f, "n = {degree}, prime bits {prime_bits:?}, t = {plain_modulus}")
    }
}

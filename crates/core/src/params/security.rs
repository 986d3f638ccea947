/// A classical security level, for ternary secrets and errors of standard deviation 3.2.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Security {
    /// 128 bits, the default.
    Bits128,
    /// 192 bits.
    Bits192,
    /// 256 bits.
    Bits256,
}

impl Security {
    /// The level as a number, to compare levels by.
    pub fn bits(self) -> u32 {
        match self {
            Self::Bits128 => 128,
            Self::Bits192 => 192,
            Self::Bits256 => 256,
        }
    }

    /// The longest modulus, special primes included, that has this security at `degree`: 0 below
    /// degree 1024.
    ///
    /// Up to 32768 these are SEAL's limits. Past that, the 128-bit ones are OpenFHE's, and the
    /// other levels keep their limit for 32768, which errs on the safe side.
    pub fn max_modulus_bits(self, degree: usize) -> u32 {
        let from_1024: &[u32] = match self {
            Self::Bits128 => &[27, 54, 109, 218, 438, 881, 1747, 3523],
            Self::Bits192 => &[19, 37, 75, 152, 305, 611],
            Self::Bits256 => &[14, 29, 58, 118, 237, 476],
        };
        let index = (degree / 1024).checked_ilog2();
        index.map_or(0, |index| from_1024[(index as usize).min(from_1024.len() - 1)])
    }

    pub(super) fn reached(degree: usize, modulus_bits: u32) -> Option<Self> {
        [Self::Bits256, Self::Bits192, Self::Bits128]
            .into_iter()
            .find(|level| modulus_bits <= level.max_modulus_bits(degree))
    }
}

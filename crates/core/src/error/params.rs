use std::fmt;

super::declare::errors! {
/// Why a set of parameters was refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ParamsError {
    /// From `build`. The degree has no default, nor has the plain modulus of BFV and BGV.
    #[error("the builder needs {setting}")]
    Missing {
        /// The builder's method to call.
        setting: &'static str,
    },
    /// Degrees below 1024 also need `allow_insecure`.
    #[error("degree {degree} is not a power of two from 32 to 131072")]
    Degree {
        /// As given.
        degree: usize,
    },
    /// From the list given to `primes` or `prime_bits`.
    #[error("the modulus has {count} primes; it takes 1 to 64")]
    PrimeCount {
        /// Its length, special primes included.
        count: usize,
    },
    /// From a prime or the plain modulus, given by value or by size.
    #[error("a modulus of {bits} bits is out of range; it takes 2 to 60")]
    ModulusBits {
        /// Its bit length.
        bits: u32,
    },
    /// From the list given to `primes`. `prime_bits` finds suitable ones.
    #[error("{value} is not prime")]
    NotPrime {
        /// The first composite entry.
        value: u64,
    },
    /// From the list given to `primes`. Those of a smaller degree need not suit a larger one.
    #[error("prime {value} is not 1 mod {order}, so it has no transform of this degree")]
    NotNttFriendly {
        /// The first unsuitable entry.
        value: u64,
        /// 2n.
        order: u64,
    },
    /// From the list given to `primes`. A size may repeat in `prime_bits`.
    #[error("prime {value} is given twice")]
    RepeatedPrime {
        /// The first entry to come again.
        value: u64,
    },
    /// From `prime_bits` or `plain_bits`. Larger sizes have more.
    #[error("there are too few {bits}-bit primes that are 1 mod {order}")]
    TooFewPrimes {
        /// The size that ran out.
        bits: u32,
        /// 2n.
        order: u64,
    },
    /// Defaults end at degree 32768. They start at 1024, and later in CKKS.
    #[error("degree {degree} has no default primes; give `prime_bits` or `primes`")]
    NoDefaultPrimes {
        /// As given.
        degree: usize,
    },
    /// From [`parties`](crate::ParamsBuilder::parties), or a setting that goes with it.
    #[error("the secret cannot be shared so: {reason}")]
    Sharing {
        /// The limit that was passed.
        reason: &'static str,
    },
    /// From [`hybrid_layout`](crate::ParamsBuilder::hybrid_layout). `hybrid` chooses a valid one.
    #[error(
        "{primes} primes do not make {special} special ones and digits of {digit_size}; it takes \
         at least one special prime, and a digit size from 1 to the number of other primes"
    )]
    KeyLayout {
        /// The number of all primes.
        primes: usize,
        /// How many of them were to be special.
        special: usize,
        /// In primes.
        digit_size: usize,
    },
    /// From [`hybrid_layout`](crate::ParamsBuilder::hybrid_layout).
    #[error(
        "special primes of {special_bits} bits in all cannot absorb the noise of a \
         {digit_bits}-bit digit; use more of them, or smaller digits"
    )]
    SpecialPrimesTooSmall {
        /// The size of the product of the special primes.
        special_bits: u32,
        /// The size of the largest digit.
        digit_bits: u32,
    },
    /// From `plain_modulus`. `plain_bits` avoids the primes.
    #[error("the plain modulus {plain} is a multiple of the prime {prime}")]
    PlainNotCoprime {
        /// The plain modulus t.
        plain: u64,
        /// The prime of the coefficient modulus that divides it.
        prime: u64,
    },
    /// By the estimate of the noise. SEAL accepts some such sets.
    #[error(
        "a {modulus_bits}-bit modulus leaves no room for noise above the plain modulus {plain}: a \
         fresh ciphertext would not decrypt; use a larger degree or a smaller plain modulus"
    )]
    NoNoiseBudget {
        /// The size of the product of the primes that are not special.
        modulus_bits: u32,
        /// The plain modulus t; 1 in CKKS.
        plain: u64,
    },
    /// From `build`, or from loading without
    /// [`Limits::allow_insecure`](crate::wire::Limits::allow_insecure).
    #[error(
        "{security}-bit security allows a modulus of {limit} bits at degree {degree}, not \
         {modulus_bits}; use a larger degree or fewer primes, or opt out with `allow_insecure`"
    )]
    Insecure {
        /// The level that is enforced, in bits.
        security: u32,
        /// The degree n.
        degree: usize,
        /// The size of the product of all primes, special ones included.
        modulus_bits: u32,
        /// What [`Security::max_modulus_bits`](crate::Security::max_modulus_bits) gives.
        limit: u32,
    },
    /// After a bad `largest_value` or `largest_input`.
    #[error("a bound on values is a finite number that is not negative")]
    InvalidBound,
    /// From the builder's `largest_value`.
    #[error("the plain modulus {plain} must be above twice the `largest_value`")]
    RangeTooLarge {
        /// The plain modulus t.
        plain: u64,
    },
    /// From [`Intent::choose`](crate::Intent::choose). Other demands may have to give way too.
    #[error("no parameters meet these demands; lower `{demand}` to {most}")]
    Unsatisfiable {
        /// The setting to relax.
        demand: Demand,
        /// The highest value found to work, in the unit of that setting.
        most: u64,
    },
    /// From [`Intent::choose`](crate::Intent::choose), if relaxing every demand does not help.
    #[error("no parameters can run the program; make it shallower, or its constants smaller")]
    ProgramTooDeep,
    /// From the builder's `bootstrapping` and `bootstrap_layers`, or from loading.
    #[error("the parameters cannot bootstrap: {reason}")]
    Bootstrapping {
        /// What stands in the way.
        reason: &'static str,
    },
    /// From choosing for a program. Record it on fresh inputs, and name no level or scale.
    #[error("the program is tied to the parameters that it was recorded under: {reason}")]
    ProgramNotPortable {
        /// What ties it.
        reason: &'static str,
    },
}
}

/// A setting of an [`Intent`](crate::Intent). It prints as the name of its method.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Demand {
    /// The number of slots.
    Slots,
    /// The security, in bits.
    Security,
    /// The noise budget to leave, in bits.
    Headroom,
    /// The precision, in bits.
    Precision,
    /// The number of products in a row.
    Depth,
    /// The bound on the inputs.
    LargestInput,
    /// The bound on inputs and results.
    LargestValue,
}

impl fmt::Display for Demand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Slots => "slots",
            Self::Security => "security",
            Self::Headroom => "headroom",
            Self::Precision => "precision",
            Self::Depth => "depth",
            Self::LargestInput => "largest_input",
            Self::LargestValue => "largest_value",
        })
    }
}

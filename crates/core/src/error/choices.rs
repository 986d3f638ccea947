//! The choices of a transform's strategy. They lie this low because errors name them.

use std::fmt;

/// Defines an enum whose variants have names in a saved strategy.
macro_rules! named {
    ($(#[$doc:meta])* $type:ident { $($(#[$note:meta])* $variant:ident = $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $type { $($(#[$note])* $variant,)* }

        impl $type {
            /// Every variant.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            pub(crate) fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub(crate) fn named(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|variant| variant.name() == name)
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }
    };
}

named! {
    /// How the log2 n layers of butterflies are grouped. All give the same output.
    ///
    /// A *pass* is one trip over the data, and on a GPU one kernel. It works on *tiles*, each of
    /// which stays in one block's shared memory, or in one core's cache.
    ///
    /// | Algorithm | Points for each GPU thread | A GPU's default for |
    /// | --- | --- | --- |
    /// | `SingleBlock` | 16 | Short rows, and many rows of up to 2^14, or 2^16 in doubles |
    /// | `Latency` | 4 | Work that leaves the card room |
    /// | `Throughput` | 16 | Work that fills the card |
    /// | `FourStep`, which needs no transposes | 16 | n from 2^22, or from 2^24 in 256 bits; not Goldilocks under its usual roots |
    /// | `RegisterTiled` | 16 | |
    /// | `Radix2` | 2 | |
    ///
    /// With 256-bit words a thread holds 4 points instead of 16, and 2 instead of 4. A tile must
    /// fit the card's shared memory and 1024 threads, or 512 in a fused product. On an H100 that
    /// limits `SingleBlock` to n = 2^14, or 2^12 in 256 bits, and `RegisterTiled` to the square of
    /// that. With doubles and fast tables, `SingleBlock` joins blocks, and reaches 2^16.
    Algorithm {
        /// One pass, with a whole row in one tile.
        SingleBlock = "single-block",
        /// Two passes, with several layers at a time in registers.
        RegisterTiled = "register-tiled",
        /// Any number of passes, a layer at a time.
        Radix2 = "radix-2",
        /// Transforms of length near √n on columns and on rows, with a twiddle product between.
        FourStep = "four-step",
        /// Small tiles, so that a few rows reach every multiprocessor.
        Latency = "latency",
        /// Large tiles and few passes, for data that fill the device.
        Throughput = "throughput",
    }
}

named! {
    /// How products are reduced. None branches on the data.
    ///
    /// A GPU defaults to `Doubles` below 2^50 if its doubles are fast, to `Shoup` for other primes
    /// below 2^62, and to `Goldilocks` or `Montgomery` for the named fields. A twiddle takes two
    /// words under `Shoup` and `Plantard`, and otherwise one.
    Reduction {
        /// With a stored quotient for each twiddle, in Harvey's lazy butterflies. Primes below 2^62.
        Shoup = "shoup",
        /// Barrett's, with one correction. Primes below 2^62.
        Barrett = "barrett",
        /// Primes below 2^62, and the 256-bit fields.
        Montgomery = "montgomery",
        /// With twiddles of two words. Primes below 2^62.
        Plantard = "plantard",
        /// By shifts and additions. The Goldilocks prime only.
        Goldilocks = "goldilocks",
        /// Exact floating-point products. Primes below 2^50, in 64-bit words.
        Doubles = "doubles",
    }
}

named! {
    /// How many twiddle factors are stored. Each of the others is a product of two stored ones.
    ///
    /// Beyond n = 2^17, `Fast` stores the widest 17 to 19 layers. `Small` stores 2√n to 3√n words
    /// for a negacyclic plan, such as 12 KB instead of 2 MB for 60 bits at 2^17, and otherwise 5√n
    /// to 8√n. `Algorithm::FourStep` stores a few times √n in either mode.
    Tables {
        /// All of them up to n = 2^17, and beyond that at most 2^19 in each direction.
        Fast = "fast",
        /// A few times √n.
        Small = "small",
    }
}

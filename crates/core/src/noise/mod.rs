//! Bounds on noise, from the circuit alone. `docs/noise.md` has the model and its limits.

mod model;
mod polynomial;
mod precision;
mod sources;

pub(crate) use model::Model;
use polynomial::{Factors, Size};
use precision::Precision;

use crate::rns::Kind;

/// What is known of a ciphertext's noise; of a BFV or BGV plaintext, its size over t; of a CKKS
/// one, its rounding.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Estimate(State);

#[derive(Debug, Clone, Copy, PartialEq)]
enum State {
    Unknown,
    /// The noise leaves log2(Q / 2t) bits less its own. `depth` counts products in a row.
    Integer {
        noise: Size,
        depth: u16,
    },
    Approximate(Precision),
}

/// No size in bits, degree or relative error of a usable ciphertext comes near it.
const LARGEST_FIELD: f64 = 1e30;

impl Estimate {
    pub const UNKNOWN: Self = Self(State::Unknown);

    pub fn is_known(&self) -> bool {
        self.0 != State::Unknown
    }

    /// A tag, and four little-endian 8-byte fields. The terms are those of `docs/noise.md`.
    ///
    /// - 0, unknown: zeros.
    /// - 1, BFV and BGV: the doubles `bulk` and `peak`; as 16-bit numbers the secret, repeated and
    ///   fresh factors and the depth; zeros.
    /// - 2, CKKS: the doubles `size`, `noise`, `drift` and `degree`.
    pub fn to_bytes(self) -> [u8; 33] {
        let (tag, fields) = match self.0 {
            State::Unknown => (0, [0; 4]),
            State::Integer { noise: Size { bulk, peak, factors }, depth } => {
                let counts = factors.counts().into_iter().chain([depth]).rev();
                let counts = counts.fold(0, |word, count| word << 16 | u64::from(count));
                (1, [bulk.to_bits(), peak.to_bits(), counts, 0])
            }
            State::Approximate(Precision { size, noise, drift, degree }) => {
                (2, [size, noise, drift, degree].map(f64::to_bits))
            }
        };
        let mut bytes = [tag; 33];
        bytes[1..].copy_from_slice(fields.map(u64::to_le_bytes).as_flattened());
        bytes
    }

    /// `None` unless the bytes could be an estimate in this scheme.
    pub fn from_bytes(kind: Kind, bytes: [u8; 33]) -> Option<Self> {
        let fields: [u64; 4] =
            std::array::from_fn(|index| u64::from_le_bytes(bytes[1..].as_chunks().0[index]));
        let [first, second, third, fourth] = fields.map(f64::from_bits);
        let [secret, repeated, fresh, depth] = [0, 16, 32, 48].map(|at| (fields[2] >> at) as u16);
        let estimate = Self(match (bytes[0], kind) {
            (0, _) => State::Unknown,
            (1, Kind::Bfv | Kind::Bgv) => {
                let factors = Factors { secret, repeated, fresh };
                State::Integer { noise: Size { bulk: first, peak: second, factors }, depth }
            }
            (2, Kind::Ckks) => State::Approximate(Precision {
                size: first,
                noise: second,
                drift: third,
                degree: fourth,
            }),
            _ => return None,
        });
        (estimate.is_in_range() && estimate.to_bytes() == bytes).then_some(estimate)
    }

    fn is_in_range(&self) -> bool {
        let from = |least: f64, x: f64| (least..LARGEST_FIELD).contains(&x);
        match self.0 {
            State::Unknown => true,
            State::Integer { noise, .. } => from(-64.0, noise.bulk) && from(-64.0, noise.peak),
            State::Approximate(Precision { size, noise, drift, degree }) => {
                from(0.0, size) && from(0.0, noise) && from(0.0, drift) && from(1.0, degree)
            }
        }
    }
}

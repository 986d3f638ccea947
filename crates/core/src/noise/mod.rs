//! Bounds on noise, from the circuit alone. `docs/noise.md` has the model and its limits.
//!
//! In BFV and BGV, a `Size` has a `peak` above its `bulk` where errors have a bias, as those of
//! rounding down and of SEAL's digits do. The `depth` is kept because in a BFV product, the mask of
//! a shallower operand may already be a factor of the noise.

mod claims;
#[cfg(feature = "ckks")]
mod dice;
mod model;
mod plaintexts;
mod polynomial;
mod precision;
mod refresh;
mod smudging;
mod sources;

pub(crate) use claims::{Errors, Gain};
#[cfg(feature = "ckks")]
pub(crate) use dice::Dice;
pub(crate) use model::Model;
use polynomial::{Factors, Size};
use precision::Precision;
pub(crate) use refresh::Loss;
pub(crate) use smudging::Sharing;

/// What is known of a ciphertext's noise; of a BFV or BGV plaintext, its size over t; of a CKKS
/// one, its rounding.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate(State);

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

/// The fields of a CKKS estimate that are stored in a batch's notes.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Remarks {
    pub input_bits: f64,
    pub is_real: bool,
    pub approximates: bool,
    /// It is not set in a mask, whose degree says as much.
    pub is_bounded: bool,
}

/// No size in bits, degree or relative error of a usable ciphertext comes near it.
const LARGEST_FIELD: f64 = 1e30;

/// CKKS noise that the estimate does not vouch for must be this far below the values, or below 1.
pub(crate) const MEASURED_SHARE: f64 = 1.0 / 256.0;

/// An estimate that others see is a multiple of so many bits.
const GRAIN: f64 = 0.25;

impl Estimate {
    pub const UNKNOWN: Self = Self(State::Unknown);

    pub fn is_known(&self) -> bool {
        self.0 != State::Unknown
    }

    /// Whether it is of CKKS values that are known to have no imaginary part.
    pub fn is_real(&self) -> bool {
        self.remarks().is_real
    }

    /// The same bounds, for CKKS values whose imaginary parts may no longer show their noise.
    pub fn into_complex(self) -> Self {
        match self.0 {
            State::Approximate(x) => Self(State::Approximate(Precision { is_real: false, ..x })),
            _ => self,
        }
    }

    /// After X -> X^element. The sum of a CKKS value and its conjugate has lost the imaginary part of
    /// its noise. The elements that only rotate are the powers of 3, which are 1 or 3 mod 8.
    pub fn after_galois(self, element: u32) -> Self {
        if element % 8 < 4 { self } else { self.into_complex() }
    }

    /// The error that rounded factors cause in CKKS, as a share of the bound on the values.
    pub fn drift(&self) -> f64 {
        match self.0 {
            State::Approximate(x) => x.drift,
            _ => 0.0,
        }
    }

    /// Rounded up, since its exact digits would give away the circuit's constants.
    pub fn rounded(self) -> Self {
        // The margin lets a rounded number stay as it is.
        let up = |bits: f64| (bits / GRAIN - 1e-9).ceil() * GRAIN + 0.0;
        Self(match self.0 {
            State::Unknown => State::Unknown,
            State::Integer { noise, depth } => State::Integer {
                noise: Size { bulk: up(noise.bulk), peak: up(noise.peak), ..noise },
                depth,
            },
            State::Approximate(x) => State::Approximate(x.map(|x| {
                let x = x.with_size(up(x.size));
                let [noise, drift] = [x.noise, x.drift].map(|error| up(error.log2()).exp2());
                Precision { noise, drift, ..x }
            })),
        })
    }

    /// What [`to_bytes`](Self::to_bytes) leaves out of a CKKS estimate.
    pub(crate) fn remarks(&self) -> Remarks {
        let State::Approximate(x) = self.0 else { return Remarks::default() };
        let Precision { input_bits, is_real, approximates, is_bounded, .. } = x;
        Remarks { input_bits, is_real, approximates, is_bounded: is_bounded && x.degree > 0.0 }
    }

    /// With its [`remarks`](Self::remarks) left out. The bounds still hold.
    pub fn without_remarks(self) -> Self {
        let State::Approximate(x) = self.0 else { return self };
        let x = Precision { input_bits: 0.0, is_real: false, approximates: false, ..x };
        Self(State::Approximate(x.map(|x| Precision { is_bounded: false, ..x })))
    }

    /// A tag, and four little-endian 8-byte fields. `wire/layout.md` explains the terms.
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
            State::Approximate(Precision { size, noise, drift, degree, .. }) => {
                (2, [size, noise, drift, degree].map(f64::to_bits))
            }
        };
        let mut bytes = [tag; 33];
        bytes[1..].copy_from_slice(fields.map(u64::to_le_bytes).as_flattened());
        bytes
    }

    /// `None` unless the bytes could be an estimate of `model`.
    pub(crate) fn from_bytes(model: &Model, bytes: [u8; 33], remarks: Remarks) -> Option<Self> {
        let fields: [u64; 4] =
            std::array::from_fn(|index| u64::from_le_bytes(bytes[1..].as_chunks().0[index]));
        let [first, second, third, fourth] = fields.map(f64::from_bits);
        let [secret, repeated, fresh, depth] = [0, 16, 32, 48].map(|at| (fields[2] >> at) as u16);
        let estimate = Self(match (bytes[0], model.is_approximate) {
            (0, _) => State::Unknown,
            (1, false) => {
                let factors = Factors { secret, repeated, fresh };
                State::Integer { noise: Size { bulk: first, peak: second, factors }, depth }
            }
            (2, true) => State::Approximate(Precision {
                size: first,
                noise: second,
                drift: third,
                degree: fourth,
                input_bits: remarks.input_bits,
                is_real: remarks.is_real,
                approximates: remarks.approximates,
                is_bounded: remarks.is_bounded || fourth == 0.0,
                public: None,
            }),
            _ => return None,
        });
        let is_whole = estimate.to_bytes() == bytes && estimate.remarks() == remarks;
        (is_whole && estimate.is_in_range() && remarks.input_bits.is_sign_positive())
            .then_some(estimate)
    }

    pub fn is_in_range(&self) -> bool {
        let from = |least: f64, x: f64| (least..LARGEST_FIELD).contains(&x);
        match self.0 {
            State::Unknown => true,
            State::Integer { noise, .. } => from(-64.0, noise.bulk) && from(-64.0, noise.peak),
            State::Approximate(Precision {
                size,
                noise,
                drift,
                degree,
                input_bits,
                is_real,
                ..
            }) => {
                // Only a mask has the degree 0.
                from(if is_real { 0.0 } else { 1.0 }, degree)
                    && [size, noise, drift, input_bits].into_iter().all(|x| from(0.0, x))
            }
        }
    }
}

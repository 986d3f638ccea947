//! The operations of a backend, as data.

use std::convert::Infallible;

use super::{Conversion, Distribution, Polys, Seed, Shape};
use crate::Result;
use crate::rns::Affine;

/// One operation on batches of polynomials. An operand with one item stands for every item.
///
/// A key has one item per digit, is in NTT form, and serves the whole batch. "Ciphertext form"
/// means coefficients in BFV, and NTT form in BGV and CKKS. The words of the NTT form are "values".
#[derive(Debug, Clone)]
#[allow(missing_docs, reason = "each variant documents its fields")]
pub enum Op<T = Polys> {
    /// The transform of each row, from coefficients to values in bit-reversed order.
    Forward(T),
    /// The inverse of `Forward`.
    Inverse(T),
    /// The negation.
    Negate(T),
    /// The sum. An operand with fewer polynomials is padded with zeros.
    Add(T, T),
    /// The difference, padded like `Add`.
    Subtract(T, T),
    /// Polynomial l is the pointwise sum of left\[i\] * right\[j\] over i + j = l.
    Tensor(T, T),
    /// X -> X^element, on coefficients.
    Automorphism { input: T, element: u32 },
    /// X -> X^element, on values.
    Permute { input: T, element: u32 },
    /// Each word under the map of its row. Only the first polynomial of an item gets the offset.
    Affine { input: T, maps: Vec<Affine> },
    /// A conversion of each coefficient, at the level with `primes` data primes.
    Convert { input: T, conversion: Conversion, primes: usize },
    /// From the coefficients of one polynomial to those of each of its digits, in the key basis.
    Decompose(T),
    /// Polynomial p is the pointwise sum over j of digits\[j\] * polynomial p of the key's item j.
    KeyProduct { digits: T, key: T },
    /// From one polynomial in the full key basis to an item per digit, which has the input's rows
    /// of that digit times the product of the special primes, and zeros elsewhere.
    Gadget(T),
    /// The bit length of |t x mod Q|, taken centred, for each coefficient x; in the gamma basis.
    /// BGV omits t.
    NoiseBits(T),
    /// Random polynomials.
    Sample { distribution: Distribution, seed: Seed, shape: Shape },
    /// The parts, one after another along an axis.
    Join { parts: Vec<T>, axis: Axis },
    /// The baby steps of double hoisting, on values. Polynomials 2g and 2g + 1 are the pointwise
    /// sum of baby * diagonal over the terms of sum g, in the key basis.
    ///
    /// With P the product of the special primes, a baby is the `KeyProduct` of the permuted digits
    /// plus the image of (P c0, 0). The identity is P (c0, c1).
    DiagonalSums {
        /// The pair (c0, c1), under data primes.
        input: T,
        /// The `Digits` of c1, if and only if a baby has a key. A c1 that `ModRaise` has made is its
        /// own single digit.
        digits: Option<T>,
        /// A Galois element and its key, or `None` for the identity.
        babies: Vec<Option<(u32, T)>>,
        /// Items of one polynomial in the key basis, each with K = 2^`log_repeats` diagonals. Value
        /// j of diagonal d is word (d mod K) n / K + j / K in a row of item d / K.
        diagonals: T,
        log_repeats: u32,
        /// The terms of each sum: the index of a baby, and that of a diagonal.
        sums: Vec<Vec<(usize, usize)>>,
    },

    /// Fused: the sum of each term times its weight, of the `Tensor` of each two factors, and in the first
    /// polynomial of an offset. All operands are pairs. Weights and offsets have a residue for each row.
    WeightedSum { terms: Vec<(T, Vec<u64>)>, products: Vec<[T; 2]>, offsets: Vec<u64> },
    /// Fused: a conversion that divides, on values.
    Divide { input: T, conversion: Conversion },
    /// Fused: ModUp. The transformed digits of one polynomial in ciphertext form.
    Digits(T),
    /// Fused: the second half of hoisted rotations, with a pair for each Galois element and its
    /// key. Each switches the permuted `Digits` of one polynomial to the key's secret, and adds the
    /// image of the other, which is in ciphertext form.
    SwitchDigits { digits: T, addend: T, keys: Vec<(u32, T)> },
    /// Fused: a giant step of double hoisting, on pairs of values in the key basis. It is `addend`,
    /// plus the image of (c0, 0), plus the `KeyProduct` of the permuted `Digits` of c1 after
    /// ModDown.
    GiantStep { input: T, key: T, element: u32, addend: Option<T> },
    /// Fused: applies the automorphism, if any, to two or three polynomials in ciphertext form,
    /// switches the last to the key's secret, and adds the others.
    SwitchKey { input: T, key: T, element: Option<u32> },
    /// Fused: CKKS's `SwitchKey` of three polynomials, and then a division by the last prime.
    RelinRescale { input: T, key: T },
    /// Fused: the `KeyProduct` of `input`, on coefficients, plus `addend`, then converted. It is
    /// the heart of both encryption and decryption.
    /// A `message` is added last, and only after `ModDown`. It may be a whole ciphertext. Under t it
    /// is one polynomial, and stands for its `ScalePlain`.
    /// If `input` and `addend` are under the first prime alone, they stand for their `ModRaise`, and
    /// are below half of every prime in size.
    KeyedSum { input: T, key: T, addend: T, conversion: Option<Conversion>, message: Option<T> },
    /// Fused: the BFV product, relinearized if there is a key. Without `right` it is the square.
    BfvMultiply { left: T, right: Option<T>, key: Option<T> },
    /// Fused: the relinearized `Tensor` of two pairs in BGV or CKKS. CKKS can also rescale it.
    TensorRelin { left: T, right: T, key: T, rescales: bool },
    /// Fused: the BFV product with a centred plaintext.
    MultiplyPlain { input: T, plain: T },
}

/// The direction in which [`Op::Join`] joins.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Axis {
    /// The batch grows.
    Items,
    /// Each item grows.
    Polys,
}

/// How an operand relates to the items of the output.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Each output item reads the operand's item of the same number.
    Batched,
    /// Any output item may read any of the operand.
    Whole,
}

/// Whether memory is wiped before it is reused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    /// The memory is reused as it is.
    Public,
    /// The memory is wiped: it holds a secret key, encryption randomness, or something that reveals
    /// them.
    Secret,
}

impl<T> Op<T> {
    /// The operation that copies polynomials into a buffer without gaps.
    pub fn copy(input: T) -> Self {
        Self::Join { parts: vec![input], axis: Axis::Items }
    }

    /// The name used in errors.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Forward(_) => "forward",
            Self::Inverse(_) => "inverse",
            Self::Negate(_) => "negate",
            Self::Add(..) => "add",
            Self::Subtract(..) => "subtract",
            Self::Tensor(..) => "tensor",
            Self::Automorphism { .. } => "automorphism",
            Self::Permute { .. } => "permute",
            Self::Affine { .. } => "affine",
            Self::Convert { .. } => "convert",
            Self::Decompose(_) => "decompose",
            Self::KeyProduct { .. } => "key_product",
            Self::Gadget(_) => "gadget",
            Self::NoiseBits(_) => "noise_bits",
            Self::Sample { .. } => "sample",
            Self::Join { .. } => "join",
            Self::DiagonalSums { .. } => "diagonal_sums",
            Self::WeightedSum { .. } => "weighted_sum",
            Self::RelinRescale { .. } => "relin_rescale",
            Self::Divide { .. } => "divide",
            Self::Digits(_) => "digits",
            Self::SwitchDigits { .. } => "switch_digits",
            Self::GiantStep { .. } => "giant_step",
            Self::TensorRelin { .. } => "tensor_relin",
            Self::SwitchKey { .. } => "switch_key",
            Self::KeyedSum { .. } => "keyed_sum",
            Self::BfvMultiply { .. } => "bfv_multiply",
            Self::MultiplyPlain { .. } => "multiply_plain",
        }
    }

    /// Replaces each operand by what `f` makes of it.
    pub fn try_map<'a, U, E>(
        &'a self,
        mut f: impl FnMut(&'a T, Role) -> Result<U, E>,
    ) -> Result<Op<U>, E> {
        use Role::{Batched, Whole};
        Ok(match self {
            Self::Forward(x) => Op::Forward(f(x, Batched)?),
            Self::Inverse(x) => Op::Inverse(f(x, Batched)?),
            Self::Negate(x) => Op::Negate(f(x, Batched)?),
            Self::Add(x, y) => Op::Add(f(x, Batched)?, f(y, Batched)?),
            Self::Subtract(x, y) => Op::Subtract(f(x, Batched)?, f(y, Batched)?),
            Self::Tensor(x, y) => Op::Tensor(f(x, Batched)?, f(y, Batched)?),
            &Self::Automorphism { ref input, element } => {
                Op::Automorphism { input: f(input, Batched)?, element }
            }
            &Self::Permute { ref input, element } => {
                Op::Permute { input: f(input, Batched)?, element }
            }
            Self::Affine { input, maps } => {
                Op::Affine { input: f(input, Batched)?, maps: maps.clone() }
            }
            &Self::Convert { ref input, conversion, primes } => {
                Op::Convert { input: f(input, Batched)?, conversion, primes }
            }
            Self::Decompose(x) => Op::Decompose(f(x, Batched)?),
            Self::KeyProduct { digits, key } => {
                Op::KeyProduct { digits: f(digits, Batched)?, key: f(key, Whole)? }
            }
            Self::Gadget(x) => Op::Gadget(f(x, Whole)?),
            Self::NoiseBits(x) => Op::NoiseBits(f(x, Batched)?),
            &Self::Sample { distribution, ref seed, shape } => {
                Op::Sample { distribution, seed: seed.clone(), shape }
            }
            &Self::Join { ref parts, axis } => {
                let role = if axis == Axis::Items { Whole } else { Batched };
                let parts = parts.iter().map(|part| f(part, role)).collect::<Result<_, E>>()?;
                Op::Join { parts, axis }
            }
            Self::DiagonalSums { input, digits, babies, diagonals, log_repeats, sums } => {
                let mut keyed = |(element, key): &'a (u32, T)| Ok((*element, f(key, Whole)?));
                let babies = babies.iter().map(|baby| baby.as_ref().map(&mut keyed).transpose());
                Op::DiagonalSums {
                    babies: babies.collect::<Result<_, E>>()?,
                    input: f(input, Batched)?,
                    digits: digits.as_ref().map(|it| f(it, Batched)).transpose()?,
                    diagonals: f(diagonals, Whole)?,
                    log_repeats: *log_repeats,
                    sums: sums.clone(),
                }
            }
            Self::WeightedSum { terms, products, offsets } => Op::WeightedSum {
                terms: (terms.iter().map(|(x, weights)| Ok((f(x, Batched)?, weights.clone()))))
                    .collect::<Result<_, E>>()?,
                products: (products.iter().map(|[x, y]| Ok([f(x, Batched)?, f(y, Batched)?])))
                    .collect::<Result<_, E>>()?,
                offsets: offsets.clone(),
            },
            Self::RelinRescale { input, key } => {
                Op::RelinRescale { input: f(input, Batched)?, key: f(key, Whole)? }
            }
            &Self::Divide { ref input, conversion } => {
                Op::Divide { input: f(input, Batched)?, conversion }
            }
            Self::Digits(x) => Op::Digits(f(x, Batched)?),
            Self::SwitchDigits { digits, addend, keys } => Op::SwitchDigits {
                digits: f(digits, Batched)?,
                addend: f(addend, Batched)?,
                keys: (keys.iter().map(|(element, key)| Ok((*element, f(key, Whole)?))))
                    .collect::<Result<_, E>>()?,
            },
            &Self::GiantStep { ref input, ref key, element, ref addend } => Op::GiantStep {
                input: f(input, Batched)?,
                key: f(key, Whole)?,
                element,
                addend: addend.as_ref().map(|it| f(it, Batched)).transpose()?,
            },
            &Self::TensorRelin { ref left, ref right, ref key, rescales } => Op::TensorRelin {
                left: f(left, Batched)?,
                right: f(right, Batched)?,
                key: f(key, Whole)?,
                rescales,
            },
            &Self::SwitchKey { ref input, ref key, element } => {
                Op::SwitchKey { input: f(input, Batched)?, key: f(key, Whole)?, element }
            }
            &Self::KeyedSum { ref input, ref key, ref addend, conversion, ref message } => {
                Op::KeyedSum {
                    message: message.as_ref().map(|it| f(it, Batched)).transpose()?,
                    input: f(input, Batched)?,
                    key: f(key, Whole)?,
                    addend: f(addend, Batched)?,
                    conversion,
                }
            }
            Self::BfvMultiply { left, right, key } => Op::BfvMultiply {
                left: f(left, Batched)?,
                right: right.as_ref().map(|right| f(right, Batched)).transpose()?,
                key: key.as_ref().map(|key| f(key, Whole)).transpose()?,
            },
            Self::MultiplyPlain { input, plain } => {
                Op::MultiplyPlain { input: f(input, Batched)?, plain: f(plain, Batched)? }
            }
        })
    }

    /// [`Self::try_map`] for a function that cannot fail.
    pub fn map<'a, U>(&'a self, mut f: impl FnMut(&'a T, Role) -> U) -> Op<U> {
        let Ok(op) = self.try_map(|operand, role| Ok::<_, Infallible>(f(operand, role)));
        op
    }
}

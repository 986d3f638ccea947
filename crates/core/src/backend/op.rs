//! The operations of a backend, as data.

use std::convert::Infallible;
use std::ops::Range;

use super::{Conversion, Distribution, Polys, Seed, Shape};
use crate::Result;
use crate::rns::Ring;

/// One operation on batches of polynomials. An operand with one item stands for every item.
///
/// A key has one item per digit, is in NTT form, and serves the whole batch.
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
    /// A conversion of each coefficient, at the level with `primes` data primes.
    Convert { input: T, conversion: Conversion, primes: usize },
    /// From one polynomial to one per data prime: polynomial j is row j, reduced into the key basis.
    Decompose(T),
    /// Polynomial p is the pointwise sum over j of digits\[j\] * polynomial p of the key's item j.
    KeyProduct { digits: T, key: T },
    /// From one polynomial in the full key basis to an item per data prime: item j has the input's
    /// row j times the special prime, and zeros elsewhere.
    Gadget(T),
    /// The bit length of |t x mod Q|, taken centred, for each coefficient x; in the gamma basis.
    NoiseBits(T),
    /// Random polynomials.
    Sample { distribution: Distribution, seed: Seed, shape: Shape },
    /// The parts, one after another along an axis.
    Join { parts: Vec<T>, axis: Axis },

    /// Fused: the `KeyProduct` of the transformed digits of `input`.
    DigitProduct { input: T, key: T },
    /// Fused: applies the automorphism, if any, to two or three polynomials, switches the last to
    /// the key's secret, and adds the others.
    SwitchKey { input: T, key: T, element: Option<u32> },
    /// Fused: the `KeyProduct` of `input`, on coefficients, plus `addend`, then converted. It is
    /// the heart of both encryption and decryption.
    KeyedSum { input: T, key: T, addend: T, conversion: Option<Conversion> },
    /// Fused: the BFV product, relinearized if there is a key. Without `right` it is the square.
    BfvMultiply { left: T, right: Option<T>, key: Option<T> },
    /// Fused: the product with a centred plaintext, on coefficients.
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
    /// It is not.
    Public,
    /// It is: it holds a secret key, encryption randomness, or something that reveals them.
    Secret,
}

impl<T> Op<T> {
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
            Self::Convert { .. } => "convert",
            Self::Decompose(_) => "decompose",
            Self::KeyProduct { .. } => "key_product",
            Self::Gadget(_) => "gadget",
            Self::NoiseBits(_) => "noise_bits",
            Self::Sample { .. } => "sample",
            Self::Join { .. } => "join",
            Self::DigitProduct { .. } => "digit_product",
            Self::SwitchKey { .. } => "switch_key",
            Self::KeyedSum { .. } => "keyed_sum",
            Self::BfvMultiply { .. } => "bfv_multiply",
            Self::MultiplyPlain { .. } => "multiply_plain",
        }
    }

    /// The same operation on other operands.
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
            Self::DigitProduct { input, key } => {
                Op::DigitProduct { input: f(input, Batched)?, key: f(key, Whole)? }
            }
            &Self::SwitchKey { ref input, ref key, element } => {
                Op::SwitchKey { input: f(input, Batched)?, key: f(key, Whole)?, element }
            }
            &Self::KeyedSum { ref input, ref key, ref addend, conversion } => Op::KeyedSum {
                input: f(input, Batched)?,
                key: f(key, Whole)?,
                addend: f(addend, Batched)?,
                conversion,
            },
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

/// An operation whose operands fit it.
#[derive(Debug, Clone)]
pub struct Task {
    op: Op,
    output: Shape,
    secrecy: Secrecy,
}

impl Task {
    /// Validates `op`. `secrecy` is that of the output.
    pub fn new(ring: &Ring, op: Op, secrecy: Secrecy) -> Result<Self> {
        let output = super::validate::output_shape(ring, &op.map(|operand, _| operand.shape()))?;
        Ok(Self { op, output, secrecy })
    }

    /// The operation.
    pub fn op(&self) -> &Op {
        &self.op
    }

    /// The shape of the result.
    pub fn output(&self) -> Shape {
        self.output
    }

    /// The secrecy of the result.
    pub fn secrecy(&self) -> Secrecy {
        self.secrecy
    }

    /// The secrecy of intermediate values: secret if the result or any operand is.
    pub fn scratch_secrecy(&self) -> Secrecy {
        let mut secrecy = self.secrecy;
        self.op.map(|operand, _| secrecy = secrecy.max(operand.secrecy()));
        secrecy
    }

    /// The part of a fused operation that computes some of its output items.
    pub fn items(&self, range: Range<usize>) -> Self {
        let op = self.op.map(|operand, role| match role {
            Role::Batched if operand.shape().batch > 1 => operand.items(range.clone()),
            _ => operand.clone(),
        });
        Self { op, output: Shape { batch: range.len(), ..self.output }, secrecy: self.secrecy }
    }

    /// The same task on copies of its operands in other buffers.
    pub(super) fn with_operands(&self, f: impl Fn(&Polys) -> Result<Polys>) -> Result<Self> {
        Ok(Self { op: self.op.try_map(|operand, _| f(operand))?, ..*self })
    }
}

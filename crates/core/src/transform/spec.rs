//! A validated description of a plan, and of one call to it.

use num_bigint::BigUint;

use super::{GOLDILOCKS, Reduction, Strategy};

/// Where each coefficient or value of a row lies.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// Number i is at position i.
    #[default]
    Natural,
    /// Number i is at the position whose log2 n bits are those of i, reversed.
    BitReversed,
}

/// The size of a word.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Width {
    Bits32,
    Bits64,
    Bits256,
}

impl Width {
    pub fn bytes(self) -> usize {
        match self {
            Self::Bits32 => 4,
            Self::Bits64 => 8,
            Self::Bits256 => 32,
        }
    }
}

/// The points `shift * root^j` mod a prime. `root` has order n, and `shift` is not zero.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Domain {
    pub modulus: BigUint,
    pub root: BigUint,
    pub shift: BigUint,
}

impl Domain {
    pub fn power(&self, base: &BigUint, exponent: usize) -> BigUint {
        base.modpow(&exponent.into(), &self.modulus)
    }

    pub fn product(&self, a: &BigUint, b: &BigUint) -> BigUint {
        a * b % &self.modulus
    }

    /// Takes any residue but zero.
    pub fn inverse(&self, x: &BigUint) -> BigUint {
        x.modpow(&(&self.modulus - 2u32), &self.modulus)
    }

    /// The domain whose twiddles undo this one's. In each layer, the inverse of a node's twiddle is
    /// minus the twiddle there of its *mirror*, the node as far from the layer's other end.
    pub fn mirror(&self) -> Self {
        Self { shift: self.product(&self.root, &self.inverse(&self.shift)), ..self.clone() }
    }

    /// Whether it is its own mirror.
    pub fn is_negacyclic(&self) -> bool {
        self.power(&self.shift, 2) == self.root
    }
}

/// What a plan computes. Its data are *items*, each with one row of n words for every domain.
#[derive(Debug, Clone)]
pub struct Spec {
    pub width: Width,
    pub log_n: u32,
    pub domains: Vec<Domain>,
    pub coefficient_order: Order,
    pub value_order: Order,
    /// What the caller forces. It agrees with itself, the field and n.
    pub strategy: Strategy,
    /// Whether memory that held its data is wiped.
    pub is_secret: bool,
}

impl Spec {
    pub fn n(&self) -> usize {
        1 << self.log_n
    }

    pub fn row_bytes(&self) -> usize {
        self.n() * self.width.bytes()
    }

    pub fn item_bytes(&self) -> usize {
        self.domains.len() * self.row_bytes()
    }

    /// The length of the largest modulus.
    pub fn modulus_bits(&self) -> u64 {
        self.domains.iter().map(|domain| domain.modulus.bits()).max().unwrap_or(0)
    }

    pub fn supports(&self, reduction: Reduction) -> bool {
        let is_goldilocks = self.domains[0].modulus == GOLDILOCKS.into();
        match (self.width, reduction) {
            (Width::Bits256, _) => reduction == Reduction::Montgomery,
            (_, Reduction::Goldilocks) => is_goldilocks,
            (Width::Bits32, Reduction::Doubles) => false,
            (_, Reduction::Doubles) => self.modulus_bits() <= 50,
            _ => !is_goldilocks,
        }
    }

    /// The forced reduction, or else the first of `preferred` that the field has, or else its own.
    pub fn reduction(&self, preferred: &[Reduction]) -> Reduction {
        let mut choices = preferred.iter().copied().chain([Reduction::Goldilocks]);
        let chosen = choices.find(|&reduction| self.supports(reduction));
        self.strategy.reduction().or(chosen).unwrap_or(Reduction::Montgomery)
    }
}

/// One call. A second operand `T` is as long as the first, and is left as it is.
#[derive(Debug, Clone, Copy)]
pub enum Work<T> {
    Forward,
    Inverse,
    /// The product of polynomials in coefficient form, mod X^n - shift^n.
    Product(T),
    Pointwise(T),
}

impl<T> Work<T> {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Forward => "forward",
            Self::Inverse => "inverse",
            Self::Product(_) => "multiply",
            Self::Pointwise(_) => "multiply_pointwise",
        }
    }

    pub fn as_ref(&self) -> Work<&T> {
        match self {
            Self::Forward => Work::Forward,
            Self::Inverse => Work::Inverse,
            Self::Product(operand) => Work::Product(operand),
            Self::Pointwise(operand) => Work::Pointwise(operand),
        }
    }

    pub fn map<U>(self, map: impl FnOnce(T) -> U) -> Work<U> {
        let Ok(work) = self.try_map(|operand| Ok::<_, std::convert::Infallible>(map(operand)));
        work
    }

    pub fn try_map<U, E>(self, map: impl FnOnce(T) -> Result<U, E>) -> Result<Work<U>, E> {
        Ok(match self {
            Self::Forward => Work::Forward,
            Self::Inverse => Work::Inverse,
            Self::Product(operand) => Work::Product(map(operand)?),
            Self::Pointwise(operand) => Work::Pointwise(map(operand)?),
        })
    }
}

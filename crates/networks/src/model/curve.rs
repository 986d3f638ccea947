//! A function of one number. Exporters spell out GELU and SiLU in several nodes, which meet here again.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI};
use std::sync::Arc;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Unary {
    Clip(f64, f64),
    LeakyRelu(f64),
    Elu(f64),
    Sigmoid,
    Tanh,
    Erf,
    Softplus,
    Gelu,
    TanhGelu,
    Power(i32),
}

impl Unary {
    pub const RELU: Self = Self::Clip(0.0, f64::INFINITY);

    pub fn at(self, x: f64) -> f64 {
        match self {
            Self::Clip(low, high) => x.max(low).min(high),
            Self::LeakyRelu(slope) if x < 0.0 => slope * x,
            Self::Elu(depth) if x < 0.0 => depth * x.exp_m1(),
            Self::LeakyRelu(_) | Self::Elu(_) => x,
            Self::Sigmoid => (1.0 + (-x).exp()).recip(),
            Self::Tanh => x.tanh(),
            Self::Erf => libm::erf(x),
            Self::Softplus => x.max(0.0) + (-x.abs()).exp().ln_1p(),
            Self::Gelu => x / 2.0 * (1.0 + libm::erf(x * FRAC_1_SQRT_2)),
            Self::TanhGelu => {
                x / 2.0 * (1.0 + (FRAC_2_PI.sqrt() * (x + 0.044715 * x.powi(3))).tanh())
            }
            Self::Power(exponent) => x.powi(exponent),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Curve {
    Line { slope: f64, offset: f64 },
    Of(Unary, Arc<Curve>),
    Sum(Arc<[Curve; 2]>),
    Product(Arc<[Curve; 2]>),
}

impl Curve {
    pub const IDENTITY: Self = Self::Line { slope: 1.0, offset: 0.0 };

    pub fn constant(offset: f64) -> Self {
        Self::Line { slope: 0.0, offset }
    }

    pub fn then(self, function: Unary) -> Self {
        Self::Of(function, Arc::new(self))
    }

    pub fn plus(self, other: Self) -> Self {
        match (self.as_line(), other.as_line()) {
            (Some((a, b)), Some((c, d))) => Self::Line { slope: a + c, offset: b + d },
            _ => Self::Sum(Arc::new([self, other])),
        }
    }

    pub fn times(self, other: Self) -> Self {
        match (self.as_line(), other.as_line()) {
            (Some((a, b)), Some((0.0, by))) | (Some((0.0, by)), Some((a, b))) => {
                Self::Line { slope: a * by, offset: b * by }
            }
            _ => Self::Product(Arc::new([self, other])),
        }
    }

    /// The slope and the offset.
    pub fn as_line(&self) -> Option<(f64, f64)> {
        match *self {
            Self::Line { slope, offset } => Some((slope, offset)),
            _ => None,
        }
    }

    pub fn at(&self, x: f64) -> f64 {
        match self {
            Self::Line { slope, offset } => slope * x + offset,
            Self::Of(function, inner) => function.at(inner.at(x)),
            Self::Sum(pair) => pair[0].at(x) + pair[1].at(x),
            Self::Product(pair) => pair[0].at(x) * pair[1].at(x),
        }
    }

    /// `None` unless it is a polynomial.
    pub fn degree(&self) -> Option<usize> {
        match self {
            Self::Line { slope, .. } => Some(usize::from(*slope != 0.0)),
            Self::Of(Unary::Power(exponent), inner) => {
                inner.degree()?.checked_mul(*exponent as usize)
            }
            Self::Of(..) => None,
            Self::Sum(pair) => Some(pair[0].degree()?.max(pair[1].degree()?)),
            Self::Product(pair) => pair[0].degree()?.checked_add(pair[1].degree()?),
        }
    }

    /// The steps that one value takes.
    pub fn size(&self) -> usize {
        match self {
            Self::Line { .. } => 1,
            Self::Of(_, inner) => 1 + inner.size(),
            Self::Sum(pair) | Self::Product(pair) => 1 + pair[0].size() + pair[1].size(),
        }
    }

    /// Its first sloping line, and the curve as a function of that. A kink then lies at 0, where a
    /// polynomial needs only half of its terms.
    pub fn split(&self) -> ((f64, f64), Self) {
        let line = self.first_line().unwrap_or((1.0, 0.0));
        (line, self.in_terms_of(line))
    }

    fn first_line(&self) -> Option<(f64, f64)> {
        match self {
            Self::Line { .. } => self.as_line().filter(|it| it.0 != 0.0),
            Self::Of(_, inner) => inner.first_line(),
            Self::Sum(pair) | Self::Product(pair) => pair.iter().find_map(Self::first_line),
        }
    }

    fn in_terms_of(&self, line: (f64, f64)) -> Self {
        let both = |pair: &[Self; 2]| Arc::new(pair.each_ref().map(|it| it.in_terms_of(line)));
        match self {
            Self::Line { slope, offset } => {
                Self::Line { slope: slope / line.0, offset: offset - slope / line.0 * line.1 }
            }
            Self::Of(function, inner) => inner.in_terms_of(line).then(*function),
            Self::Sum(pair) => Self::Sum(both(pair)),
            Self::Product(pair) => Self::Product(both(pair)),
        }
    }
}

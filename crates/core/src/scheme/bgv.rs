//! BGV, with SEAL's correction factors. Section 2.2 of Shen, Yang, Liu, Liu and Zhao, "CARM:
//! CUDA-Accelerated RNS Multiplication in Word-Wise Homomorphic Encryption Schemes for Internet of
//! Things" (2023), describes it beside the other two schemes.

use super::chain::{Frame, Trial};
use super::{
    Finish, IntegerScheme, Message, Origin, Pair, Phase, Rules, Scheme, Setting, Steps, integers,
};
use crate::arith::Modulus;
use crate::backend::{Conversion, Engine, Op, Polys};
use crate::rns::{Kind, Ring};
use crate::{Error, Result};

type Operand = super::Operand<u64>;

/// The Brakerski-Gentry-Vaikuntanathan scheme: exact arithmetic on integers mod t, with the message
/// in the low bits. A product drops a prime, and its noise with it.
///
/// A ciphertext holds its message times a correction factor, which decryption divides out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bgv {}

impl Scheme for Bgv {
    const NAME: &'static str = "BGV";
    type Factor = u64;
}

impl IntegerScheme for Bgv {}

impl Rules<u64> for Bgv {
    const KIND: Kind = Kind::Bgv;
    const FLOORS: bool = true;
    const UNIT: u64 = 1;

    /// Each product needs a prime, which gains nothing by outweighing the product's growth, n t.
    fn choose_chain<T>(frame: &Frame, trial: Trial<T>) -> Result<Option<T>> {
        let growth = |plain: u64| (plain.ilog2() + frame.degree.ilog2()).min(frame.widest);
        integers::choose_chain(frame, growth, trial)
    }

    fn to_bits(factor: u64) -> u64 {
        factor
    }

    fn from_bits(bits: u64) -> u64 {
        bits
    }

    fn check_factor(ring: &Ring, _: usize, factor: u64) -> Result<()> {
        let t = ring.plain_modulus();
        let valid = factor < t.value() && t.inverse(factor).is_some();
        valid.then_some(()).ok_or(Error::InvalidCorrectionFactor { factor, modulus: t.value() })
    }

    /// Multiples of t stay clear of the message.
    fn error_unit(ring: &Ring) -> u64 {
        ring.plain_modulus().value()
    }

    fn message(engine: &Engine, input: Polys) -> Result<Message> {
        let (conversion, primes) = (Conversion::CentrePlain, engine.ring().data_primes());
        engine.run_secret(Op::Convert { input, conversion, primes }).map(Message::Coefficients)
    }

    fn decrypt(phase: &Phase, factor: u64) -> Result<(Operand, Origin)> {
        let undo = quotient(&phase.engine.ring().plain_modulus(), 1, factor);
        Ok((Operand::new(times(phase.engine, phase.rounded()?, undo as i64)?, 1), Origin::Other))
    }

    fn switch_to(steps: &Steps, x: Operand, level: usize) -> Result<Operand> {
        let t = steps.ring().plain_modulus();
        (level + 1..=x.level()).rev().try_fold(x, |x, level| {
            let factor = quotient(&t, x.factor, steps.last_prime(level));
            steps.divide(x, factor)
        })
    }

    fn switches_after_product(setting: &Setting, level: usize) -> bool {
        level > setting.lowest_working_level
    }

    fn summands(steps: &Steps, x: Operand, y: Operand) -> Result<Pair<u64>> {
        let (x, y) = steps.level((x, y), |high, low| switch_to_match(steps, high, low))?;
        if x.factor == y.factor {
            return Ok((x, y));
        }
        let t = steps.ring().plain_modulus();
        let (left, right) = balance(&t, x.factor, y.factor);
        let factor = t.mul(x.factor, left);
        // Not centred, as in SEAL, although a multiplier near t then costs noise.
        let scaled = |x, by: u64| steps.times(Operand { factor, ..x }, by as i64);
        Ok((scaled(x, left)?, scaled(y, right)?))
    }

    fn plain_summands(steps: &Steps, x: Operand, plain: Operand) -> Result<Pair<u64>> {
        let corrected = times(steps.engine, plain.polys, x.factor as i64)?;
        let polys = lift(steps.engine, corrected, x.primes())?;
        let plain = Operand { polys, factor: x.factor, ..plain };
        Ok((x, plain))
    }

    /// Matching the factors keeps one to a level, so that later sums need no balancing. It is free
    /// only where primes are large enough to undo the noise growth of a product, about n t.
    fn multiplicands(steps: &Steps, x: Operand, y: Operand) -> Result<Pair<u64>> {
        let growth = steps.ring().plain_modulus().value().saturating_mul(steps.ring().n() as u64);
        steps.level((x, y), |high, low| match steps.last_prime(low.level() + 1) > growth {
            true => switch_to_match(steps, high, low),
            false => Self::switch_to(steps, high, low.level()),
        })
    }

    fn multiply(steps: &Steps, x: Operand, y: Option<Operand>, finish: Finish) -> Result<Operand> {
        let (level, y) = (x.level(), y.unwrap_or_else(|| x.clone()));
        let factor = steps.ring().plain_modulus().mul(x.factor, y.factor);
        let switches = matches!(finish, Finish::Rescale(_))
            && Self::switches_after_product(steps.setting(), level);
        let (left, right) = (x.polys, y.polys);
        let product = match finish {
            Finish::Tensor => {
                steps.run(Op::Tensor(left, right), factor, |model| model.product(x.noise, y.noise))
            }
            Finish::Relinearize(key) | Finish::Rescale(key) => {
                let op = Op::TensorRelin { left, right, key, rescales: false };
                steps.run(op, factor, |model| {
                    model.relinearized(model.product(x.noise, y.noise), level)
                })
            }
        };
        Self::switch_to(steps, product?, level - usize::from(switches))
    }

    fn multiply_plain(
        steps: &Steps,
        x: Operand,
        plain: (Operand, Origin),
        _: bool,
    ) -> Result<Operand> {
        let (x, plain) = integers::weighed(steps, x, plain)?;
        let lifted = lift(steps.engine, plain.polys, x.primes())?;
        steps
            .run(Op::Tensor(x.polys, lifted), x.factor, |model| model.product(x.noise, plain.noise))
    }
}

/// The values of a centred plaintext under the first `primes` primes, as secret as it is.
fn lift(engine: &Engine, input: Polys, primes: usize) -> Result<Polys> {
    let (secrecy, conversion) = (input.secrecy(), Conversion::CentrePlain);
    let centred = engine.run_as(Op::Convert { input, conversion, primes }, secrecy)?;
    engine.run_as(Op::Forward(centred), secrecy)
}

fn times(engine: &Engine, plain: Polys, factor: i64) -> Result<Polys> {
    let secrecy = plain.secrecy();
    match factor {
        1 => Ok(plain),
        _ => engine.run_as(Op::times(engine.ring(), plain, factor), secrecy),
    }
}

/// Brings `high` to the level and the factor of `low`. The factor changes before the last
/// division, which takes off the noise that this adds.
fn switch_to_match(steps: &Steps, high: Operand, low: &Operand) -> Result<Operand> {
    let (t, level) = (steps.ring().plain_modulus(), low.level() + 1);
    let high = Bgv::switch_to(steps, high, level)?;
    let change = quotient(&t, t.mul(low.factor, steps.last_prime(level)), high.factor);
    steps.divide(steps.times(high, t.centred(change))?, low.factor)
}

/// SEAL's multipliers that give two factors the same value: of the pairs on Euclid's way from t and
/// right / left, the first with the least centred sizes.
fn balance(t: &Modulus, left: u64, right: u64) -> (u64, u64) {
    let ratio = quotient(t, right, left);
    let start = ((t.value() as i64, 0), (ratio as i64, 1));
    let rows = std::iter::successors(Some(start), |&(previous, current): &((i64, i64), _)| {
        let times = previous.0.checked_div(current.0)?;
        Some((current, (previous.0 - times * current.0, previous.1 - times * current.1)))
    });
    rows.map(|(_, (remainder, cofactor))| (remainder as u64, t.reduce_signed(cofactor)))
        .filter(|&(remainder, _)| t.inverse(remainder).is_some())
        .min_by_key(|&(a, b)| t.centred(a).abs() + t.centred(b).abs())
        .unwrap_or((ratio, 1))
}

fn quotient(t: &Modulus, dividend: u64, unit: u64) -> u64 {
    t.mul(dividend, t.inverse(unit).expect("primes and correction factors are coprime to t"))
}

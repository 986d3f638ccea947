//! CKKS, from Cheon, Kim, Kim and Song, "Homomorphic Encryption for Arithmetic of Approximate Numbers"
//! (ePrint 2016/421).

mod align;
mod bootstrap;
mod chain;
mod chebyshev;
mod constants;
mod decode;
mod diagonals;
mod embedding;
mod encode;
mod extended;
mod flood;
mod linear;
mod scale;

pub(crate) use self::constants::loses_digits;
pub(super) use self::embedding::Embedding;
pub(crate) use self::flood::{decrypt_with_noise, flood};
pub(crate) use self::scale::{capacity, check_scale, default_scale};
use self::scale::{holds_guarded, rescaled};
use super::chain::{Chain, Frame, Trial};
use super::{
    Bootstrap, BootstrapSetting, Bounds, Constant, Encoder, Finish, Function, KeyAt, LinearMap,
    MapSetting, Message, Origin, Pair, Phase, Rules, Scheme, Setting, Steps, Values, sample_error,
    whole_bits,
};
use crate::arith::Wiped;
use crate::backend::{Engine, Op, Polys, Seed};
use crate::noise::{Estimate, Model};
use crate::rns::{Basis, Kind, Ring};
use crate::{Demand, Result, ValueError};

/// The rescale of an ordinary product adds up to about 2^this times the noise that it had.
const COMPACT_LOSS_BITS: f64 = 4.0;

type Operand = super::Operand<f64>;

/// The Cheon-Kim-Kim-Song scheme: approximate arithmetic on real and complex numbers.
///
/// A ciphertext holds its message times a scale. A product multiplies the scales, and then
/// *rescales*: it divides by a prime, which uses up a level.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ckks {}

impl Scheme for Ckks {
    const NAME: &'static str = "CKKS";
    type Factor = f64;
}

impl Rules<f64> for Ckks {
    const KIND: Kind = Kind::Ckks;
    const HAS_PLAIN_MODULUS: bool = false;
    const PRODUCTS_TAKE_LEVELS: bool = true;
    /// A mask is not quite zero, and anyone can work out its error e, about the root of n over the
    /// scale. Whoever decrypts would read a value v from e v once v is above about 100. The e^2 v that
    /// two masks leave is far below the noise of a rescale.
    const MASKS: u32 = 2;
    const GUARD_BITS: u32 = 8;
    const SPARE: (Demand, u32) = (Demand::Precision, 16);
    const SHARED_BITS: (u32, u32) = (30, 6);
    const UNIT: f64 = 1.0;

    fn slots(degree: usize) -> usize {
        degree / 2
    }

    fn default_chain(degree: usize, _: u32, limit: u32) -> Option<Chain> {
        chain::default_prime_bits(degree, limit).map(Chain::Bits)
    }

    fn choose_chain<T>(frame: &Frame, trial: Trial<T>) -> Result<Option<T>> {
        chain::choose_chain(frame, trial)
    }

    fn declared(bounds: Bounds) -> Bounds {
        bounds
    }

    fn fresh(ring: &Ring) -> f64 {
        default_scale(ring, ring.top_level())
    }

    fn scale(scale: f64) -> f64 {
        scale
    }

    fn with_scale(scale: f64) -> f64 {
        scale
    }

    fn to_bits(scale: f64) -> u64 {
        scale.to_bits()
    }

    fn from_bits(bits: u64) -> f64 {
        f64::from_bits(bits)
    }

    fn check_factor(ring: &Ring, level: usize, scale: f64) -> Result<()> {
        check_scale(ring, level, scale).map(drop)
    }

    fn plain_basis(ring: &Ring, level: usize) -> Basis {
        ring.data_basis(level + 1)
    }

    fn any_slots(_: &Setting) -> Estimate {
        Estimate::UNKNOWN
    }

    fn constant(whole: i8) -> Constant {
        Constant::Real(whole.into())
    }

    fn first_misfit(
        setting: &Setting,
        values: &Values,
        level: usize,
        scale: f64,
    ) -> Option<(usize, f64)> {
        values.first_misfit(0, capacity(&setting.ring, level) / scale)
    }

    /// Under a declared range, the estimate judges the coefficient instead.
    fn check_leading_coefficient(setting: &Setting, leading: Constant, scale: f64) -> Result<()> {
        let least = constants::least_constant(scale);
        let is_lost = leading.real().abs() < least && setting.range.is_none();
        if is_lost { Err(ValueError::ConstantTooSmall { least }.into()) } else { Ok(()) }
    }

    fn message(_: &Engine, plain: Polys) -> Result<Message> {
        Ok(Message::Values(plain))
    }

    fn decrypt(phase: &Phase, scale: f64) -> Result<(Operand, Origin)> {
        Ok((Operand::new(phase.values()?, scale), flood::decrypted(phase, 0.0)))
    }

    /// With a fresh error, the ciphertext and its values no longer solve for the key.
    fn decrypt_safely(phase: &Phase, scale: f64, _: bool) -> Result<(Operand, Origin)> {
        let (engine, (plain, origin)) = (phase.engine, Self::decrypt(phase, scale)?);
        let error = sample_error::<Self>(engine, Seed::fresh()?, plain.polys.shape())?;
        let polys =
            engine.run_secret(Op::Add(plain.polys, engine.run_secret(Op::Forward(error))?))?;
        Ok((Operand { polys, ..plain }, origin))
    }

    fn check_decryption(encoder: &Encoder, plain: &Operand, origin: Origin) -> Result<()> {
        if let Origin::Decrypted(_) = origin {
            drop(Wiped(encoder.decode_checked(plain, origin)?));
        }
        Ok(())
    }

    fn check_input_range(encoder: &Encoder, plain: &Operand) -> Result<()> {
        let values = Wiped(encoder.decode_numbers(plain)?);
        encoder.setting.check_inputs(&Vec::from_iter(values.chunks(encoder.ring().n() / 2)))
    }

    fn survives_at(setting: &Setting, x: &Operand, level: usize) -> bool {
        setting.range.is_some_and(|range| match range.largest_result() {
            Some(largest) => holds_guarded(&setting.ring, level, x.factor, largest),
            None => setting.model.fits(x.noise, level, range.input) == Some(true),
        })
    }

    fn switch_to(steps: &Steps, x: Operand, level: usize) -> Result<Operand> {
        let factor = check_scale(steps.ring(), level, x.factor)?;
        Ok(Operand { polys: x.polys.restrict(steps.ring().data_basis(level + 1)), factor, ..x })
    }

    /// A third polynomial would multiply the rounding of a division by the key once more.
    fn relinearizes_summand(x: &Operand, other: &Operand) -> bool {
        x.size() == 3 && other.size() == 2 && x.level() > other.level()
    }

    fn summands(steps: &Steps, x: Operand, y: Operand) -> Result<Pair<f64>> {
        align::summands(steps, x, y)
    }

    fn plain_summands(steps: &Steps, x: Operand, plain: Operand) -> Result<Pair<f64>> {
        align::summands(steps, x, plain)
    }

    fn multiplicands(steps: &Steps, x: Operand, y: Operand) -> Result<Pair<f64>> {
        align::multiplicands(steps, x, y)
    }

    fn multiply(steps: &Steps, x: Operand, y: Option<Operand>, finish: Finish) -> Result<Operand> {
        let (ring, level, y) = (steps.ring(), x.level(), y.unwrap_or_else(|| x.clone()));
        // A product is as precise as its coarser factor, but a plaintext may be exact at any scale.
        let finer = if y.size() == 1 { base_scale(&y) } else { base_scale(&x).max(base_scale(&y)) };
        let slack = x.slack.saturating_add(y.slack).saturating_add(whole_bits(finer));
        let (left, right, scale) = (x.polys, y.polys, x.factor * y.factor);
        let tensor = |model: &Model| model.product(x.noise, y.noise);
        let switched = |model: &Model| model.relinearized(tensor(model), level);
        let relinearized = |key, rescales| Op::TensorRelin {
            left: left.clone(),
            right: right.clone(),
            key,
            rescales,
        };
        let (product, slack) = match finish {
            Finish::Tensor => {
                let scale = check_scale(ring, level, scale)?;
                (steps.run(Op::Tensor(left, right), scale, tensor)?, slack)
            }
            Finish::Relinearize(key) => {
                let scale = check_scale(ring, level, scale)?;
                (steps.run(relinearized(key, false), scale, switched)?, slack)
            }
            Finish::Rescale(key) => {
                let noise = |model: &Model| model.divided(switched(model), level, 2);
                let scale = rescaled(ring, level, scale)?;
                let slack = steps.slack_after_division(slack, level);
                (steps.run(relinearized(key, true), scale, noise)?, slack)
            }
        };
        Ok(product.with_slack(slack))
    }

    fn multiply_plain(
        steps: &Steps,
        x: Operand,
        (plain, origin): (Operand, Origin),
        rescales: bool,
    ) -> Result<Operand> {
        constants::check_keeps_digits(steps, x.noise, plain.factor, origin)?;
        let (x, plain) = align::multiplicands(steps, x, plain)?;
        let scale = rescales.then(|| rescaled(steps.ring(), x.level(), x.factor * plain.factor));
        let (scale, product) =
            (scale.transpose()?, Self::multiply(steps, x, Some(plain), Finish::Tensor)?);
        scale.into_iter().try_fold(product, |product, scale| steps.divide(product, scale))
    }

    fn add_constant(steps: &Steps, x: Operand, constant: Constant) -> Result<Operand> {
        constants::add(steps, x, constant.real())
    }

    fn multiply_constant(steps: &Steps, x: Operand, constant: Constant) -> Result<Operand> {
        constants::multiply(steps, x, constant.real())
    }

    /// The result has the scale of x^2.
    fn multiply_coefficient(steps: &Steps, x: Operand, by: Constant) -> Result<Operand> {
        let scale = x.factor;
        constants::times_at(steps, x, by.real(), scale)
    }

    fn function(steps: &Steps, x: Operand, function: &Function, key: KeyAt) -> Result<Operand> {
        chebyshev::evaluate(steps, x, function, key)
    }

    fn linear(steps: &Steps, x: Operand, map: &LinearMap, setting: &MapSetting) -> Result<Operand> {
        linear::apply(steps, x, map, setting)
    }

    fn bootstrap(
        steps: &Steps,
        mut x: Operand,
        options: &Bootstrap,
        setting: &BootstrapSetting,
    ) -> Result<Operand> {
        while can_rescale(steps, &x, 1.0) {
            x = Self::rescale(steps, x)?;
        }
        bootstrap::refresh(steps, x, options, setting)
    }

    /// A scale that rounding alone has moved from its default returns to it.
    fn counterpart(ring: &Ring, scale: f64, from: usize, to: usize) -> f64 {
        let ratio = scale / default_scale(ring, from);
        default_scale(ring, to) * if (ratio - 1.0).abs() < 1e-9 { 1.0 } else { ratio }
    }

    fn lower_to(steps: &Steps, x: Operand, level: usize) -> Result<Operand> {
        let scale = Self::counterpart(steps.ring(), x.factor, x.level(), level);
        align::lower_to(steps, x, level, scale)
    }

    fn rescale(steps: &Steps, x: Operand) -> Result<Operand> {
        let scale = rescaled(steps.ring(), x.level(), x.factor)?;
        steps.divide(x, scale)
    }

    fn compact(steps: &Steps, mut x: Operand, largest: f64) -> Result<Operand> {
        let (ring, largest) = (steps.ring(), largest.abs());
        encode::check_values(ring, 0, [largest.into()], x.level(), x.factor)?;
        // The error of a product shrinks with its factors, and that of a rescale does not.
        let loss = COMPACT_LOSS_BITS + largest.min(1.0).log2() / 2.0;
        while x.size() == 2 && can_rescale(steps, &x, loss) {
            x = Self::rescale(steps, x)?;
        }
        let holds = |&level: &usize| match steps.setting().range {
            Some(range) => holds_guarded(ring, level, x.factor, largest.max(range.largest())),
            // Noise comes on top of the values.
            None => capacity(ring, level) > 2.0 * largest.max(1.0) * x.factor,
        };
        let level = (ring.lowest_level()..x.level()).find(holds).unwrap_or(x.level());
        Self::switch_to(steps, x, level)
    }
}

/// The product with the integer nearest to `by`, which is finite, under the same scale.
fn times(steps: &Steps, x: Operand, by: f64) -> Result<Operand> {
    let product = Op::affine(steps.ring(), x.polys, |q| (q.reduce_float(by), 0));
    Ok(steps.run(product, x.factor, |model| model.times(x.noise, by))?.with_slack(x.slack))
}

/// The scale of x without its slack, which its precision goes by.
fn base_scale(x: &Operand) -> f64 {
    x.factor / f64::from(x.slack).exp2()
}

/// Whether a rescale takes at most `bits` from x beyond its slack. Only a product has any.
fn can_rescale(steps: &Steps, x: &Operand, bits: f64) -> bool {
    let prime_bits = (steps.last_prime(x.level()) as f64).log2();
    x.slack > 0
        && f64::from(x.slack) + bits >= prime_bits
        && rescaled(steps.ring(), x.level(), x.factor).is_ok()
}

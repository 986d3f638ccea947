//! What the other layers ask of a scheme.

use super::bootstrapping::{KeyUse, Stage};
use super::chain::{Chain, Frame, Trial};
use super::{
    Bootstrap, Bounds, Constant, Encoder, Function, LinearMap, Operand, Origin, Phase, Scheme,
    Setting, Steps, Values, integers,
};
use crate::backend::{Engine, Polys};
use crate::noise::Estimate;
use crate::rns::{Basis, Kind, Ring};
use crate::{Demand, Result};

/// How a product ends. Each stage includes those before it.
pub enum Finish {
    Tensor,
    /// With this key.
    Relinearize(Polys),
    /// With this key.
    Rescale(Polys),
}

/// A plaintext, ready to add to an encryption of zero. What is made of it is wiped after use.
pub enum Message {
    /// Under t, where it stands for its `ScalePlain`. The others are under data primes.
    Unscaled(Polys),
    Coefficients(Polys),
    Values(Polys),
}

/// Gives the relinearization key for a level.
pub type KeyAt<'a> = &'a dyn Fn(usize) -> Result<Polys>;

/// What a linear map needs of an evaluator.
pub struct MapSetting<'a> {
    /// The Galois elements that make up the rotation by a step, with their keys.
    pub(crate) route: &'a dyn Fn(i64) -> Result<Vec<(u32, Polys)>>,
    /// Whether the diagonals have to be encoded.
    pub(crate) computes: bool,
    pub(crate) has_public_weights: bool,
}

/// What a bootstrap needs of an evaluator.
pub struct BootstrapSetting<'a> {
    /// The bound on the values of the operand.
    pub(crate) size: f64,
    /// The digits and rows of a key that serve a level.
    pub(crate) key: &'a dyn Fn(KeyUse, usize) -> Result<Polys>,
    /// The matrices that were encoded so far, the last used last. `None` if it computes nothing.
    pub(crate) matrices: Option<&'a Matrices>,
}

pub(crate) type Matrices = std::sync::Mutex<Vec<(Stage, Polys)>>;

pub type Pair<F> = (Operand<F>, Operand<F>);

/// It cannot be named outside the crate. The items of a supertrait are in scope wherever `Scheme` is
/// a bound, so the rules stand one step away, where they clash with no user's.
#[doc(hidden)]
pub trait Sealed<F> {
    type SchemeRules: Rules<F>;
}

impl<F, S: Rules<F>> Sealed<F> for S {
    type SchemeRules = S;
}

pub type RulesOf<S> = <S as Sealed<<S as Scheme>::Factor>>::SchemeRules;

/// The rules of a scheme whose ciphertexts carry factors of type `F`. The defaults are those that BFV
/// and BGV share.
pub trait Rules<F>: Sized {
    const KIND: Kind;
    /// Whether messages are integers mod t. A plaintext then serves every level.
    const HAS_PLAIN_MODULUS: bool = true;
    /// Whether a division by one prime rounds down, and not to the nearest.
    const FLOORS: bool = false;
    /// Whether each product has to spend a level.
    const PRODUCTS_TAKE_LEVELS: bool = false;
    /// How many products with zeros and ones it takes to hide a slot from the key's holder.
    const MASKS: u32 = 1;
    /// Chosen parameters hold values 2^this times as large as their range, by default.
    const GUARD_BITS: u32 = 4;
    /// What a chosen set leaves to spare in its results, and how many bits by default.
    const SPARE: (Demand, u32) = (Demand::Headroom, 0);
    /// The default statistical security of a joint decryption, and the default of `SPARE` beside it.
    const SHARED_BITS: (u32, u32) = (40, 0);
    /// The factor that changes nothing.
    const UNIT: F;

    // Parameters.

    fn slots(degree: usize) -> usize {
        degree
    }

    /// The primes for a security of so many bits, which allows a modulus of `limit` bits.
    fn default_chain(degree: usize, security: u32, _limit: u32) -> Option<Chain> {
        integers::default_primes(degree, security).map(|primes| Chain::Value(primes.to_vec()))
    }

    /// The cheapest chain in `frame` that passes `trial`.
    fn choose_chain<T>(frame: &Frame, trial: Trial<T>) -> Result<Option<T>> {
        integers::choose_chain(frame, |_| frame.widest, trial)
    }

    /// The part of `bounds` that the scheme declares.
    fn declared(bounds: Bounds) -> Bounds {
        Bounds { largest_value: bounds.largest_value.map(f64::floor), ..Bounds::default() }
    }

    // Factors.

    /// The factor of a fresh ciphertext, by default.
    fn fresh(_: &Ring) -> F {
        Self::UNIT
    }

    /// What the values are multiplied by as real numbers.
    fn scale(_: F) -> f64 {
        1.0
    }

    /// The factor of a plaintext that was encoded at this scale.
    fn with_scale(_: f64) -> F {
        Self::UNIT
    }

    /// The factor as one word.
    fn to_bits(_: F) -> u64 {
        1
    }

    /// The inverse of `to_bits`, with no check.
    fn from_bits(_: u64) -> F {
        Self::UNIT
    }

    fn check_factor(_: &Ring, _level: usize, _: F) -> Result<()> {
        Ok(())
    }

    // Plaintexts.

    /// The moduli of a plaintext that meets a ciphertext at `level`.
    fn plain_basis(ring: &Ring, _level: usize) -> Basis {
        ring.plain_basis()
    }

    /// The estimate of a plaintext with any slots.
    fn any_slots(setting: &Setting) -> Estimate {
        setting.model.slots()
    }

    fn constant(whole: i8) -> Constant {
        Constant::Integer(whole.into())
    }

    /// The first of `values` that is too large to encode, and the limit on their size.
    fn first_misfit(
        setting: &Setting,
        values: &Values,
        _level: usize,
        _scale: f64,
    ) -> Option<(usize, f64)> {
        values.first_misfit(setting.ring.plain_modulus().value(), 0.0)
    }

    /// Accepts a polynomial's leading coefficient, unless it would lose its digits at this scale.
    fn check_leading_coefficient(_: &Setting, _: Constant, _scale: f64) -> Result<()> {
        Ok(())
    }

    // Encryption and decryption.

    /// What errors are multiples of.
    fn error_unit(_: &Ring) -> u64 {
        1
    }

    fn message(engine: &Engine, plain: Polys) -> Result<Message>;

    /// SEAL's decryption.
    fn decrypt(phase: &Phase, factor: F) -> Result<(Operand<F>, Origin)>;

    /// A decryption that neither passes garbage nor gives the key away at once. `is_verified` tells
    /// whether fingerprints vouch for the key.
    fn decrypt_safely(phase: &Phase, factor: F, is_verified: bool) -> Result<(Operand<F>, Origin)> {
        if !(phase.noise.is_known() && is_verified) {
            phase.check_budgets()?;
        }
        Self::decrypt(phase, factor)
    }

    /// Makes the checks that a decryption has left to decoding.
    fn check_decryption(_: &Encoder, _plain: &Operand<F>, _: Origin) -> Result<()> {
        Ok(())
    }

    /// Accepts a plaintext within the range of inputs, if the estimate counts on that.
    fn check_input_range(_: &Encoder, _plain: &Operand<F>) -> Result<()> {
        Ok(())
    }

    /// Whether the values of x are sure to survive a switch down to `level`.
    fn survives_at(setting: &Setting, x: &Operand<F>, level: usize) -> bool {
        level
            >= if x.noise.is_known() {
                setting.lowest_level
            } else {
                setting.model.compact_level(2)
            }
    }

    // Evaluation.

    /// SEAL's `mod_switch_to`.
    fn switch_to(steps: &Steps, x: Operand<F>, level: usize) -> Result<Operand<F>>;

    /// Whether a product at `level` ends by dividing by a prime.
    fn switches_after_product(_: &Setting, _level: usize) -> bool {
        Self::PRODUCTS_TAKE_LEVELS
    }

    /// Whether x is better relinearized before it is aligned with `other` for a sum.
    fn relinearizes_summand(_x: &Operand<F>, _other: &Operand<F>) -> bool {
        false
    }

    /// Two ciphertexts at one level, with one factor.
    fn summands(steps: &Steps, x: Operand<F>, y: Operand<F>) -> Result<Pair<F>>;

    /// A ciphertext and a plaintext in ciphertext form, at one level and with one factor.
    fn plain_summands(steps: &Steps, x: Operand<F>, plain: Operand<F>) -> Result<Pair<F>>;

    /// Two ciphertexts at one level.
    fn multiplicands(steps: &Steps, x: Operand<F>, y: Operand<F>) -> Result<Pair<F>>;

    /// Takes operands at one level. Without `y` it squares.
    fn multiply(
        steps: &Steps,
        x: Operand<F>,
        y: Option<Operand<F>>,
        finish: Finish,
    ) -> Result<Operand<F>>;

    /// SEAL's `multiply_plain`, and then its `rescale_to_next` if the scheme has one and `rescales`.
    fn multiply_plain(
        steps: &Steps,
        x: Operand<F>,
        plain: (Operand<F>, Origin),
        rescales: bool,
    ) -> Result<Operand<F>>;

    fn add_constant(steps: &Steps, x: Operand<F>, constant: Constant) -> Result<Operand<F>> {
        let plain = steps.encoder.integer_constant(constant.integer(steps.ring())?, Self::UNIT)?;
        steps.add(Self::plain_summands(steps, x, plain)?)
    }

    fn multiply_constant(steps: &Steps, x: Operand<F>, constant: Constant) -> Result<Operand<F>> {
        let t = steps.ring().plain_modulus();
        steps.times(x, t.centred(t.reduce_signed(constant.integer(steps.ring())?)))
    }

    /// `multiply_constant` in at most one level, whatever that leaves of the constant's digits.
    fn multiply_coefficient(steps: &Steps, x: Operand<F>, by: Constant) -> Result<Operand<F>> {
        Self::multiply_constant(steps, x, by)
    }

    /// A real function of a pair.
    fn function(_: &Steps, _: Operand<F>, _: &Function, _: KeyAt) -> Result<Operand<F>> {
        unreachable!("the call's signature asks for a scheme without a plain modulus")
    }

    /// A linear map of a pair, and a rescale.
    fn linear(_: &Steps, _: Operand<F>, _: &LinearMap, _: &MapSetting) -> Result<Operand<F>> {
        unreachable!("the call's signature asks for a scheme without a plain modulus")
    }

    /// A pair at the top level, for options that have their range.
    fn bootstrap(
        _: &Steps,
        _: Operand<F>,
        _: &Bootstrap,
        _: &BootstrapSetting,
    ) -> Result<Operand<F>> {
        unreachable!("the call's signature asks for a scheme without a plain modulus")
    }

    /// The factor that stands to the level `to` as `factor` does to the level `from`.
    fn counterpart(_: &Ring, factor: F, _from: usize, _to: usize) -> F {
        factor
    }

    /// x at a level that is not above its own, with the [counterpart](Self::counterpart) of its factor.
    fn lower_to(steps: &Steps, x: Operand<F>, level: usize) -> Result<Operand<F>> {
        Self::switch_to(steps, x, level)
    }

    /// Divides by the last prime in use.
    fn rescale(steps: &Steps, x: Operand<F>) -> Result<Operand<F>> {
        let level = steps.setting().level_below(x.level())?;
        Self::switch_to(steps, x, level)
    }

    /// x at the lowest level that holds it. Without a plain modulus, its values are up to `largest`.
    fn compact(steps: &Steps, x: Operand<F>, _largest: f64) -> Result<Operand<F>> {
        let level = steps.model().compact_level(x.size()).min(x.level());
        Self::switch_to(steps, x, level)
    }
}

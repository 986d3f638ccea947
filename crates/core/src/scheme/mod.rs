//! What sets the three schemes apart. Keys, encryption and key switching are shared, in `rlwe`.

mod bfv;
mod bgv;
pub(crate) mod ckks;
mod phase;
mod steps;

use std::fmt::Debug;

pub use bfv::Bfv;
pub use bgv::Bgv;
pub use ckks::Ckks;
pub(crate) use phase::Phase;
pub(crate) use steps::{Operand, Steps, whole_bits};

/// An encryption scheme. Objects carry theirs in their type, so schemes cannot be mixed.
pub trait Scheme:
    rules::Sealed<<Self as Scheme>::Factor> + Copy + Debug + Send + Sync + 'static
{
    /// The usual abbreviation.
    const NAME: &'static str;

    /// What a ciphertext carries beside its words, and decryption divides out: nothing in BFV, the
    /// correction factor in BGV, and the scale in CKKS.
    type Factor: Copy + Debug + PartialEq + Send + Sync + 'static;
}

/// BFV or BGV: exact arithmetic on integers mod t, with the same encoding and the same calls.
pub trait IntegerScheme: Scheme {}

pub(crate) mod rules {
    use super::{Operand, Phase, Steps};
    use crate::Result;
    use crate::backend::{Engine, Polys};
    use crate::rns::{Kind, Ring};

    /// How a product ends. Each stage includes those before it.
    pub enum Finish {
        Tensor,
        /// With this key.
        Relinearize(Polys),
        /// With this key.
        Rescale(Polys),
    }

    pub type Pair<F> = (Operand<F>, Operand<F>);

    /// It cannot be named outside the crate. The items of a supertrait are in scope wherever
    /// `Scheme` is a bound, so the rules stand one step away, where they clash with no user's.
    #[doc(hidden)]
    pub trait Sealed<F> {
        type SchemeRules: Rules<F>;
    }

    impl<F, S: Rules<F>> Sealed<F> for S {
        type SchemeRules = S;
    }

    pub type RulesOf<S> = <S as Sealed<<S as super::Scheme>::Factor>>::SchemeRules;

    /// The steps that differ between schemes, on operands with factors of type `F`.
    pub trait Rules<F> {
        const KIND: Kind;
        /// The factor that changes nothing.
        const UNIT: F;

        /// That of a fresh ciphertext, by default.
        fn fresh(_: &Ring) -> F {
            Self::UNIT
        }

        /// What the values are multiplied by as real numbers.
        fn scale(_: F) -> f64 {
            1.0
        }

        fn check_factor(ring: &Ring, level: usize, factor: F) -> Result<()>;

        /// An encoded plaintext in ciphertext form, ready to add to an encryption of zero. It is
        /// wiped after use.
        fn message(engine: &Engine, plain: Polys) -> Result<Polys>;

        fn decrypt(phase: &Phase, factor: F) -> Result<Operand<F>>;

        /// SEAL's `mod_switch_to`.
        fn switch_to(steps: &Steps, x: Operand<F>, level: usize) -> Result<Operand<F>>;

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

        fn multiply_plain(steps: &Steps, x: Operand<F>, plain: Operand<F>) -> Result<Operand<F>>;
    }
}

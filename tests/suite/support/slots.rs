//! What a test must know of a scheme to treat all three alike.

use std::fmt::Debug;

use cyclotome::{
    Bfv, Bgv, Ciphertext, Ckks, Complex, Context, Evaluator, IntegerScheme, Params, ParamsBuilder,
    Plaintext, Result, Scheme,
};

use super::{Random, assert_same};
use crate::model::mul_mod;

type Rotation<S> = fn(&Evaluator<S>, &Ciphertext<S>, i64) -> Result<Ciphertext<S>>;

/// Plain arithmetic on a scheme's slots, and the calls whose names differ between schemes.
pub trait Slots: Scheme {
    type Value: Copy + Debug + Default;

    /// CKKS has no plain modulus, and ignores `t`.
    fn with_plain_modulus(builder: ParamsBuilder<Self>, t: u64) -> ParamsBuilder<Self>;

    /// Declares a range that holds the values of [`random`](Self::random), where a set needs one.
    fn with_range(builder: ParamsBuilder<Self>) -> ParamsBuilder<Self> {
        builder
    }

    fn count(params: &Params<Self>) -> usize;
    fn random(params: &Params<Self>, random: &mut Random) -> Self::Value;
    fn sum(params: &Params<Self>, a: Self::Value, b: Self::Value) -> Self::Value;
    fn product(params: &Params<Self>, a: Self::Value, b: Self::Value) -> Self::Value;
    fn negated(params: &Params<Self>, a: Self::Value) -> Self::Value;
    /// One item with its rows swapped, or conjugated.
    fn reflected(item: &[Self::Value]) -> Vec<Self::Value>;

    fn encode(context: &Context<Self>, items: &[&[Self::Value]]) -> Result<Plaintext<Self>>;
    #[track_caller]
    fn assert_decodes(plain: &Plaintext<Self>, slots: &[Self::Value]);

    const ROTATE: Rotation<Self>;
    const HOIST: Hoist<Self>;
    const REFLECT: fn(&Evaluator<Self>, &Ciphertext<Self>) -> Result<Ciphertext<Self>>;
}

type Hoist<S> = fn(&Evaluator<S>, &Ciphertext<S>, Vec<i64>) -> Result<Vec<Ciphertext<S>>>;

/// BFV or BGV.
pub trait Exact: IntegerScheme + Slots<Value = u64> {}

macro_rules! exact {
    ($($scheme:ty),*) => {$(
        impl Exact for $scheme {}

        impl Slots for $scheme {
            type Value = u64;

            fn with_plain_modulus(builder: ParamsBuilder<Self>, t: u64) -> ParamsBuilder<Self> {
                builder.plain_modulus(t)
            }

            fn count(params: &Params<Self>) -> usize {
                params.degree()
            }

            fn random(params: &Params<Self>, random: &mut Random) -> u64 {
                random.below(params.plain_modulus())
            }

            fn sum(params: &Params<Self>, a: u64, b: u64) -> u64 {
                (a + b) % params.plain_modulus()
            }

            fn product(params: &Params<Self>, a: u64, b: u64) -> u64 {
                mul_mod(a, b, params.plain_modulus())
            }

            fn negated(params: &Params<Self>, a: u64) -> u64 {
                (params.plain_modulus() - a) % params.plain_modulus()
            }

            fn reflected(item: &[u64]) -> Vec<u64> {
                let (first, second) = item.split_at(item.len() / 2);
                [second, first].concat()
            }

            fn encode(context: &Context<Self>, items: &[&[u64]]) -> Result<Plaintext<Self>> {
                context.encode_batch(items)
            }

            fn assert_decodes(plain: &Plaintext<Self>, slots: &[u64]) {
                assert_same(&plain.decode().unwrap(), slots, "the decrypted slots");
            }

            const ROTATE: fn(&Evaluator<Self>, &Ciphertext<Self>, i64) -> Result<Ciphertext<Self>> =
                Evaluator::rotate_rows;
            const HOIST: Hoist<Self> = Evaluator::rotate_rows_hoisted;
            const REFLECT: fn(&Evaluator<Self>, &Ciphertext<Self>) -> Result<Ciphertext<Self>> =
                Evaluator::rotate_columns;
        }
    )*};
}
exact!(Bfv, Bgv);

impl Slots for Ckks {
    type Value = Complex;

    fn with_plain_modulus(builder: ParamsBuilder<Self>, _: u64) -> ParamsBuilder<Self> {
        builder
    }

    fn with_range(builder: ParamsBuilder<Self>) -> ParamsBuilder<Self> {
        builder.largest_input(1.25)
    }

    fn count(params: &Params<Self>) -> usize {
        params.slots()
    }

    /// Near the unit circle, so that products neither vanish nor explode.
    fn random(_: &Params<Self>, random: &mut Random) -> Complex {
        Complex::from_polar(
            0.9 + 0.2 * random.fraction(),
            std::f64::consts::TAU * random.fraction(),
        )
    }

    fn sum(_: &Params<Self>, a: Complex, b: Complex) -> Complex {
        a + b
    }

    fn product(_: &Params<Self>, a: Complex, b: Complex) -> Complex {
        a * b
    }

    fn negated(_: &Params<Self>, a: Complex) -> Complex {
        -a
    }

    fn reflected(item: &[Complex]) -> Vec<Complex> {
        item.iter().map(Complex::conj).collect()
    }

    fn encode(context: &Context<Self>, items: &[&[Complex]]) -> Result<Plaintext<Self>> {
        context.encode_batch(items)
    }

    /// Allows for a few key switches at the default scale. In SEAL's layout the digits are not
    /// centred, and one switch adds a root mean square of n^1.5 to the worst slot.
    fn assert_decodes(plain: &Plaintext<Self>, slots: &[Complex]) {
        let params = plain.context().params();
        let tolerance = 64.0 * (params.degree() as f64).powf(1.5) / params.scale();
        assert_near(&plain.decode_complex().unwrap(), slots, tolerance);
    }

    const ROTATE: fn(&Evaluator<Self>, &Ciphertext<Self>, i64) -> Result<Ciphertext<Self>> =
        Evaluator::rotate;
    const HOIST: Hoist<Self> = Evaluator::rotate_hoisted;
    const REFLECT: fn(&Evaluator<Self>, &Ciphertext<Self>) -> Result<Ciphertext<Self>> =
        Evaluator::conjugate;
}

#[track_caller]
pub fn assert_near(found: &[Complex], expected: &[Complex], tolerance: f64) {
    assert_eq!(found.len(), expected.len(), "the lengths differ");
    for (slot, (a, b)) in found.iter().zip(expected).enumerate() {
        let error = (a - b).norm();
        assert!(error <= tolerance, "slot {slot} is {a}, not {b}: {error:e} is over {tolerance:e}");
    }
}

/// Makes a test of each generic function for each of the schemes.
macro_rules! test_schemes {
    (all: $($test:ident),* $(,)?) => {
        $($crate::support::test_schemes!(@ $test: bfv Bfv, bgv Bgv, ckks Ckks);)*
    };
    (exact: $($test:ident),* $(,)?) => {
        $($crate::support::test_schemes!(@ $test: bfv Bfv, bgv Bgv);)*
    };
    (@ $test:ident: $($name:ident $scheme:ident),*) => {
        mod $test {$(
            #[test]
            fn $name() {
                super::$test::<cyclotome::$scheme>();
            }
        )*}
    };
}
pub(crate) use test_schemes;

//! One way to encode, decode and compute in all three schemes.

use cyclotome_core::{
    Bfv, Bgv, Ciphertext, Ckks, Context, Evaluator, Params, ParamsBuilder, Plaintext, PublicKey,
    Result,
};
use cyclotome_seal::SealScheme;

/// A call that fails does not keep the later ones from being tried.
pub type Results<S> = Vec<Result<Ciphertext<S>>>;

pub trait Sample: SealScheme {
    /// With this plain modulus, where the scheme has one.
    fn builder(plain_modulus: u64) -> ParamsBuilder<Self>;

    fn declare(builder: ParamsBuilder<Self>, largest_value: u8) -> ParamsBuilder<Self>;

    fn encode(context: &Context<Self>, items: &[[i32; 3]]) -> Result<Plaintext<Self>>;

    /// The first slots of each item, rounded.
    fn decode(plain: &Plaintext<Self>) -> Result<Vec<[i32; 3]>>;

    fn estimate(x: &Ciphertext<Self>) -> Option<f64>;

    fn flood(key: &PublicKey<Self>, x: &Ciphertext<Self>) -> Result<Ciphertext<Self>>;

    /// The results of the calls that not all schemes share by name, the compacted x last.
    fn own_calls(
        evaluator: &Evaluator<Self>,
        x: &Ciphertext<Self>,
        plain: &Plaintext<Self>,
    ) -> Results<Self>;
}

macro_rules! integer_samples {
    ($($scheme:ty),*) => {$(
        impl Sample for $scheme {
            fn builder(plain_modulus: u64) -> ParamsBuilder<Self> {
                Params::builder().plain_modulus(plain_modulus)
            }

            fn declare(builder: ParamsBuilder<Self>, largest_value: u8) -> ParamsBuilder<Self> {
                builder.largest_value(largest_value.into())
            }

            fn encode(context: &Context<Self>, items: &[[i32; 3]]) -> Result<Plaintext<Self>> {
                context.encode_batch(items)
            }

            fn decode(plain: &Plaintext<Self>) -> Result<Vec<[i32; 3]>> {
                let (slots, n) = (plain.decode_signed()?, plain.context().params().degree());
                Ok(slots.chunks(n).map(|item| [0, 1, 2].map(|at| item[at] as i32)).collect())
            }

            fn estimate(x: &Ciphertext<Self>) -> Option<f64> {
                x.estimated_noise_budget().map(f64::from)
            }

            fn flood(key: &PublicKey<Self>, x: &Ciphertext<Self>) -> Result<Ciphertext<Self>> {
                key.rerandomize_with_flooding(x, 20)
            }

            fn own_calls(
                evaluator: &Evaluator<Self>,
                x: &Ciphertext<Self>,
                _: &Plaintext<Self>,
            ) -> Results<Self> {
                let mut results = each(evaluator.rotate_rows_hoisted(x, [1, 0, 2]));
                results.extend([
                    evaluator.rotate_rows(x, -1),
                    evaluator.add_constant(x, -5),
                    evaluator.multiply_constant(x, 3),
                    evaluator.compact(x),
                ]);
                results
            }
        }
    )*};
}
integer_samples!(Bfv, Bgv);

impl Sample for Ckks {
    fn builder(_: u64) -> ParamsBuilder<Self> {
        Params::builder()
    }

    fn declare(builder: ParamsBuilder<Self>, largest_value: u8) -> ParamsBuilder<Self> {
        builder.largest_value(largest_value.into())
    }

    fn encode(context: &Context<Self>, items: &[[i32; 3]]) -> Result<Plaintext<Self>> {
        context.encode_batch(&items.iter().map(|item| item.map(f64::from)).collect::<Vec<_>>())
    }

    fn decode(plain: &Plaintext<Self>) -> Result<Vec<[i32; 3]>> {
        let (slots, len) = (plain.decode()?, plain.context().params().slots());
        Ok(slots.chunks(len).map(|item| [0, 1, 2].map(|at| item[at].round() as i32)).collect())
    }

    fn estimate(x: &Ciphertext<Self>) -> Option<f64> {
        x.estimated_precision(10.0)
    }

    fn flood(key: &PublicKey<Self>, x: &Ciphertext<Self>) -> Result<Ciphertext<Self>> {
        key.rerandomize_with_flooding(x, 0.01)
    }

    fn own_calls(
        evaluator: &Evaluator<Self>,
        x: &Ciphertext<Self>,
        plain: &Plaintext<Self>,
    ) -> Results<Self> {
        let mut results = each(evaluator.rotate_hoisted(x, [1, 0, 2]));
        results.extend([
            evaluator.rotate(x, -1),
            evaluator.add_constant(x, -5.25),
            evaluator.multiply_constant(x, 0.75),
            evaluator.multiply_plain_no_rescale(x, plain).and_then(|y| evaluator.rescale(&y)),
            x.with_scale(2.0 * x.scale()),
            evaluator.compact(x, 100.0),
        ]);
        results
    }
}

/// Makes every call that the scheme has. The first result is x y + x.
pub fn every_call<S: Sample>(
    evaluator: &Evaluator<S>,
    [x, y]: [&Ciphertext<S>; 2],
    plain: &Plaintext<S>,
) -> Results<S> {
    let mut results = vec![
        evaluator.multiply(x, y).and_then(|product| evaluator.add(&product, x)),
        evaluator.sub(x, y),
        evaluator.negate(x),
        evaluator.add_plain(x, plain),
        evaluator.sub_plain(x, plain),
        evaluator.multiply_plain(x, plain),
        evaluator.square(x),
        evaluator.multiply_no_rescale(x, y),
        evaluator.square_no_rescale(x),
        evaluator.multiply_no_relin(x, y),
        evaluator.square_no_relin(y).and_then(|square| evaluator.relinearize(&square)),
        evaluator.mod_switch_to_next(x),
        evaluator.mod_switch_to(x, 1),
        evaluator.apply_galois(x, 3),
    ];
    results.extend(each(evaluator.apply_galois_hoisted(x, [3, 9])));
    results.extend(S::own_calls(evaluator, x, plain));
    results
}

pub fn each<S: Sample>(results: Result<Vec<Ciphertext<S>>>) -> Results<S> {
    results.map_or_else(|error| vec![Err(error)], |all| all.into_iter().map(Ok).collect())
}

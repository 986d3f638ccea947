//! Tiny constants and wide inputs in CKKS.

use cyclotome_core::{Ciphertext, Ckks, Complex, Error, Params, Polynomial};

use crate::party::{Party, assert_refused};

/// The least-squares fit of the logistic function on [-8, 8].
const SIGMOID: [f64; 16] = [
    0.5,
    2.47354112e-01,
    0.0,
    -1.81534155e-02,
    0.0,
    1.19897014e-03,
    0.0,
    -5.33018603e-05,
    0.0,
    1.48694366e-06,
    0.0,
    -2.47331731e-08,
    0.0,
    2.23134490e-10,
    0.0,
    -8.37863791e-13,
];

fn value_of(coefficients: &[f64], x: f64) -> f64 {
    coefficients.iter().rev().fold(0.0, |sum, by| sum * x + by)
}

fn by_hand(levels: usize) -> Party<Ckks> {
    Party::with_primes(4096, &[&[60][..], &vec![40; levels], &[60]].concat())
}

fn monomial(by: f64) -> Vec<f64> {
    [vec![0.0; 15], vec![by]].concat()
}

#[test]
fn polynomials_with_tiny_coefficients_are_right_on_wide_inputs() {
    for (coefficients, largest, most) in [(&SIGMOID[..], 8.0, 8.0), (&monomial(1e-11), 9.0, 3e3)] {
        let polynomial = Polynomial::<Ckks>::new(coefficients).unwrap();
        let intent = Params::<Ckks>::intent().needs(&polynomial.needs()).precision(6);
        let chosen = intent.largest_input(largest).largest_value(most).choose().unwrap();
        let inputs = [-largest, -6.3, 0.0, 1.0, largest];
        let expected = inputs.map(|x| value_of(coefficients, x));
        for party in [Party::new(&chosen), by_hand(polynomial.needs().depth() as usize)] {
            let x = party.encrypt_reals(&inputs);
            let y = party.evaluator.evaluate_polynomial(&polynomial, &x).unwrap();
            party.assert_precise(&y, &expected, 6);
            if party.context.params().largest_input().is_some() {
                assert!(y.estimated_precision(largest).unwrap() >= 6.0);
            }
        }
    }
}

#[test]
fn a_leading_coefficient_that_cannot_keep_its_digits_is_refused() {
    let party = by_hand(4);
    let x = party.encrypt_reals(&[2.0]);
    let value = |coefficients: &[f64]| {
        party.evaluator.evaluate_polynomial(&Polynomial::<Ckks>::new(coefficients).unwrap(), &x)
    };
    assert_refused!(value(&[0.0, 1.0, 1e-17]), ConstantTooSmall { .. });
    // What a fit leaves between its real terms does no harm.
    party.assert_precise(&value(&[1e-17, 1.0, 1e-17, 0.5]).unwrap(), &[6.0], 20);
}

#[test]
fn a_tiny_constant_keeps_its_digits_or_is_refused() {
    let party = by_hand(3);
    for (value, constant) in [(1e12, 1e-11), (-3e13, 1.7e-13), (1e6, 3e-7), (1e13, -1e-17)] {
        let x = party.encrypt_reals(&[value]);
        let product = party.evaluator.multiply_constant(&x, constant).unwrap();
        party.assert_precise(&product, &[value * constant], 16);
        let last = party.evaluator.mod_switch_to(&x, 1).unwrap();
        assert_refused!(
            party.evaluator.multiply_constant(&last, constant),
            ConstantTooSmall { .. }
        );
    }

    // Under a small range the rounding is below the noise, until values on the way outgrow that.
    let builder = Params::<Ckks>::builder().degree(8192).largest_input(1000.0);
    let party = Party::new(&builder.build().unwrap());
    let (evaluator, x) = (&party.evaluator, party.encrypt_reals(&[1000.0]));
    let last = evaluator.mod_switch_to(&x, 1).unwrap();
    party.assert_precise(&evaluator.multiply_constant(&last, 1e-9).unwrap(), &[1e-6], 24);
    let square = evaluator.square(&x).unwrap();
    assert_refused!(evaluator.multiply_constant(&square, 1e-9), ConstantTooSmall { .. });
}

fn with_range(levels: usize, input: f64, largest: f64) -> Party<Ckks> {
    let bits = [&[60][..], &vec![40; levels], &[60]].concat();
    let builder = Params::<Ckks>::builder().degree(4096).prime_bits(bits).allow_insecure();
    Party::new(&builder.largest_input(input).largest_value(largest).build().unwrap())
}

#[test]
fn a_scalar_plaintext_that_was_rounded_away_is_no_factor() {
    for party in [by_hand(3), with_range(3, 1e7, 1e7)] {
        let Party { context, evaluator, .. } = &party;
        let square = evaluator.square(&party.encrypt_scalar(1e7)).unwrap();
        for tiny in [1e-13, -1.3e-12].map(|it| context.encode_scalar(it).unwrap()) {
            assert_refused!(evaluator.multiply_plain(&square, &tiny), ConstantTooSmall { .. });
            let product = evaluator.multiply_plain_no_rescale(&square, &tiny);
            assert_refused!(product, ConstantTooSmall { .. });
        }
        let finer = context.encode_scalar_at(1e-13, square.level(), 2f64.powi(62)).unwrap();
        party.assert_precise(&evaluator.multiply_plain(&square, &finer).unwrap(), &[10.0], 14);
        let zero = context.encode_scalar(0.0).unwrap();
        assert!(evaluator.multiply_plain(&square, &zero).is_ok());
    }
}

#[test]
fn a_rounded_coefficient_is_not_taken_for_right_because_the_noise_is_small() {
    let party = with_range(6, 12.0, 1e6);
    for leading in [1e-13, 1.3e-12] {
        let mut coefficients = [0.0; 17];
        (coefficients[5], coefficients[16]) = (1.0, leading);
        let polynomial = Polynomial::<Ckks>::new(&coefficients).unwrap();
        let y = party.evaluator.evaluate_polynomial(&polynomial, &party.encrypt_scalar(12.0));
        assert_refused!(party.reals(&y.unwrap()), Imprecise { .. });
    }
}

#[test]
fn a_conjugate_does_not_hide_noise() {
    let party = with_range(2, 1e4, 1e4);
    let evaluator = &party.evaluator;
    let y = evaluator.multiply_constant(&party.encrypt_scalar(1e-11), 1e11).unwrap();
    let element = party.context.params().column_element();
    let hoisted = evaluator.apply_galois_hoisted(&y, [element]).unwrap().remove(0);
    for conjugate in [evaluator.conjugate(&y).unwrap(), hoisted] {
        assert_refused!(party.reals(&evaluator.add(&y, &conjugate).unwrap()), Imprecise { .. });
    }
}

#[test]
fn complex_values_are_judged_for_the_largest_inputs() {
    let party = Party::new(&Params::<Ckks>::intent().depth(2).largest_value(1e4).choose().unwrap());
    let [x, zero] = [1e4, 0.0].map(|it| party.context.encode(&[Complex::from(it)]).unwrap());
    let [x, zero] = [x, zero].map(|it| party.owner.encrypt(&it).unwrap());
    let [square, zero] = [&x, &zero].map(|it| party.evaluator.multiply(&x, it).unwrap());
    let product = party.evaluator.multiply(&square, &zero).unwrap();
    assert_refused!(party.reals(&product), Imprecise { .. });
}

/// ((c x) x^2) x^4 x^8, whose first factor drowns in noise.
fn drowned(party: &Party<Ckks>, x: &Ciphertext<Ckks>) -> Result<Ciphertext<Ckks>, Error> {
    let evaluator = &party.evaluator;
    let tiny = evaluator.multiply_plain(x, &party.context.encode_scalar(1e-11)?)?;
    [2, 4, 8].iter().try_fold(tiny, |y, &it| evaluator.multiply(&y, &evaluator.power(x, it)?))
}

#[test]
fn noise_that_large_inputs_blow_up_is_refused() {
    let party = by_hand(4);
    let y = drowned(&party, &party.encrypt_reals(&[9.0; 8])).unwrap();
    assert_refused!(party.reals(&y), Imprecise { .. });

    // Complex values have no part to measure, so the declared range decides.
    let builder = Params::<Ckks>::builder().degree(4096).prime_bits([60, 60, 40, 40, 40, 40, 60]);
    let party = Party::new(&builder.largest_input(9.0).allow_insecure().build().unwrap());
    let plain = party.context.encode_at(&[Complex::new(9.0, 0.0)], 5, 2f64.powi(40)).unwrap();
    let y = drowned(&party, &party.public.encrypt(&plain).unwrap()).unwrap();
    assert_refused!(party.reals(&y), Imprecise { .. });
}

#[test]
fn a_right_result_under_a_loose_bound_is_returned() {
    // Newton's method for 1 / x. The bound on its values squares with each step, and they stay small.
    let intent =
        Params::<Ckks>::builder().degree(1024).prime_bits([&[60][..], &[40; 14], &[60]].concat());
    let intent = intent.allow_insecure();
    for params in [intent.clone().build(), intent.largest_value(4.0).build()] {
        let party = Party::new(&params.unwrap());
        let (evaluator, x) = (&party.evaluator, party.encrypt_reals(&[0.3; 512]));
        let step = |y: Ciphertext<Ckks>, _| {
            let rest =
                evaluator.add_constant(&evaluator.negate(&evaluator.multiply(&x, &y)?)?, 2.0);
            evaluator.multiply(&y, &rest?)
        };
        let y = (0..7).try_fold(party.encrypt_reals(&[1.0; 512]), step).unwrap();
        assert!(y.estimated_precision(1.0).unwrap() < 0.0);
        party.assert_precise(&y, &[1.0 / 0.3], 20);
    }
}

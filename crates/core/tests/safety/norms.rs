//! A product with a small polynomial costs what that polynomial does.

use cyclotome_core::{Bfv, Bgv, Error, IntegerScheme, Params, Plaintext};

use crate::party::{Party, imported};

fn party<S: IntegerScheme>(plain_modulus: u64) -> Party<S> {
    Party::new(&Params::builder().degree(4096).plain_modulus(plain_modulus).build().unwrap())
}

fn shifts<S: IntegerScheme>() {
    let party = party::<S>(1032193);
    let Party { context, evaluator, owner, public, .. } = &party;
    let x = public.encrypt(&context.encode_coefficients(&[5]).unwrap()).unwrap();
    for sign in [1, -1] {
        let shift = context.encode_coefficients(&[0, sign]).unwrap();
        for shift in [Plaintext::from_bytes(context, &shift.to_bytes().unwrap()).unwrap(), shift] {
            let y = (0..11).try_fold(x.clone(), |x, _| evaluator.multiply_plain(&x, &shift));
            let y = y.unwrap();
            let coefficients = owner.decrypt(&y).unwrap().coefficients_signed().unwrap();
            assert_eq!(coefficients[10..13], [0, 5 * sign, 0]);
            assert_eq!(owner.noise_budget(&y), owner.noise_budget(&x));
            assert!(y.estimated_noise_budget().unwrap() + 1 >= x.estimated_noise_budget().unwrap());
        }
    }
}

#[test]
fn a_product_with_a_monomial_is_free() {
    shifts::<Bfv>();
    shifts::<Bgv>();
}

#[test]
fn seals_bits_for_a_negative_monomial_are_charged_as_they_cost() {
    let party = party::<Bfv>(65537);
    let Party { context, evaluator, owner, .. } = &party;
    let (strict, x) = (context.evaluator(&party.keys).unwrap().strict(), party.encrypt(&[5]));
    let shift = context.encode_coefficients(&[0, -1]).unwrap();
    let seals = strict.multiply_plain(&x, &shift).unwrap();
    assert_eq!(
        evaluator.multiply_plain(&imported(&x), &shift).unwrap().to_words(),
        seals.to_words()
    );

    let mixed = context.encode_coefficients_batch(&[[0, -1], [0, 1]]).unwrap();
    for y in [seals, evaluator.multiply_plain(&x, &mixed).unwrap()] {
        let measured = owner.noise_budget(&y).unwrap();
        assert!(measured + 15 <= owner.noise_budget(&x).unwrap());
        assert!((measured - 6..=measured).contains(&y.estimated_noise_budget().unwrap()));
    }
}

#[test]
fn seals_first_example_runs() -> Result<(), Error> {
    // 4 (x^2 + 1) (x + 1)^2 at x = 6, mod 1024.
    let party = party::<Bfv>(1024);
    let Party { context, owner, public, .. } = &party;
    let (evaluator, plain) =
        (context.evaluator(&party.keys)?.strict(), |it: u64| context.encode_coefficients(&[it]));
    let x = public.encrypt(&plain(6)?)?;
    let left = evaluator.add_plain(&evaluator.square_no_relin(&x)?, &plain(1)?)?;
    let right = evaluator.square_no_relin(&evaluator.add_plain(&x, &plain(1)?)?)?;
    let (left, right) = (evaluator.relinearize(&left)?, evaluator.relinearize(&right)?);
    let y = evaluator.multiply(&evaluator.multiply_plain(&left, &plain(4)?)?, &right)?;
    assert_eq!(owner.decrypt(&y)?.coefficients()?[..2], [4 * 37 * 49 % 1024, 0]);
    Ok(())
}

#[test]
fn the_estimate_shows_a_power_of_two_of_a_factor_and_nothing_of_a_message() {
    let party = party::<Bfv>(65537);
    let plain = |values: &[i64]| party.context.encode_coefficients(values).unwrap();
    let x = party.owner.encrypt(&plain(&[1])).unwrap();
    assert!(x.is_like(&party.owner.encrypt(&plain(&[30_000; 4096])).unwrap()));
    let sum = |values| party.evaluator.add_plain(&x, &plain(values)).unwrap();
    assert!(sum(&[1]).is_like(&sum(&[30_000; 4096])));
    let product = |values| party.evaluator.multiply_plain(&x, &plain(values)).unwrap();
    assert!(product(&[65]).is_like(&product(&[100, -28])));
    assert!(!product(&[65]).is_like(&product(&[100, -29])));
}

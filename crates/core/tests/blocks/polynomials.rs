use cyclotome_core::{Bfv, Ckks, Needs, Params, Polynomial};

use crate::rig::{Plain, Rig, each_slot, horner, in_every_scheme, raised};

in_every_scheme!(
    every_degree_spends_its_stated_levels,
    so_do_polynomials_with_gaps_and_whole_coefficients,
    every_power_spends_its_stated_levels,
    all_powers_come_in_order_at_their_own_depths,
);

/// Exact schemes get room for coefficients of any size.
fn rig_of_depth<S: Plain>(depth: u32) -> Rig<S> {
    match S::IS_EXACT {
        true => Rig::with_primes(vec![60; depth as usize + 3]),
        false => Rig::with_levels(depth as usize),
    }
}

#[track_caller]
fn check<S: Plain>(rig: &Rig<S>, coefficients: &[f64]) {
    let ((a, x), polynomial) = (rig.fresh(2), S::polynomial(coefficients));
    let (needs, expected) = (polynomial.needs(), each_slot(&a, |a| horner::<S>(coefficients, a)));
    rig.check(&needs, &[&x], |it, x| it.evaluate_polynomial(&polynomial, &x[0]), &expected);
}

fn every_degree_spends_its_stated_levels<S: Plain>() {
    let dice = Rig::<S>::with_levels(0);
    for degree in (0..=66).chain([127, 128]) {
        let coefficients = dice.values(degree + 1);
        let polynomial = S::polynomial(&coefficients);
        assert_eq!(polynomial.degree(), degree);
        check(&rig_of_depth::<S>(polynomial.needs().depth()), &coefficients);
    }
}

fn so_do_polynomials_with_gaps_and_whole_coefficients<S: Plain>() {
    let rig = rig_of_depth::<S>(6);
    for round in 0..300 {
        let len = 1 + round % 40;
        let (values, kinds) = (rig.values(len), rig.values(len));
        let pick = |(&value, kind): (&f64, &f64)| match (kind.abs() * 997.0) as usize % 8 {
            kind if kind < round % 7 => 0.0,
            5 => 1.0,
            6 => -2.0,
            _ => value,
        };
        check(&rig, &Vec::from_iter(values.iter().zip(&kinds).map(pick)));
    }
}

fn every_power_spends_its_stated_levels<S: Plain>() {
    let rig = Rig::<S>::with_levels(6);
    let (a, x) = rig.fresh(2);
    for exponent in 0..=64 {
        let expected = each_slot(&a, |a| raised::<S>(a, exponent));
        rig.check(&Needs::power(exponent), &[&x], |it, x| it.power(&x[0], exponent), &expected);
    }
}

fn all_powers_come_in_order_at_their_own_depths<S: Plain>() {
    let rig = Rig::<S>::with_levels(4);
    let (a, x) = rig.fresh(1);
    for highest in [1, 2, 13] {
        let evaluator = rig.evaluator(&Needs::powers(highest));
        let powers = evaluator.powers(&x, highest).unwrap();
        assert_eq!(powers.len(), highest);
        for (exponent, power) in (1..).zip(&powers) {
            rig.assert_holds(power, &each_slot(&a, |a| raised::<S>(a, exponent)), "a power");
            assert_eq!(power.level(), evaluator.power(&x, exponent).unwrap().level());
        }
    }
}

#[test]
fn ckks_spends_no_level_on_scales_however_its_primes_lie() {
    for bits in
        [[50, 50, 50, 50, 50, 50, 50], [60, 40, 40, 40, 40, 40, 60], [56, 46, 47, 45, 46, 47, 60]]
    {
        let rig = Rig::<Ckks>::with_primes(bits);
        (1..32).for_each(|degree| check(&rig, &rig.values(degree + 1)));
    }
}

#[test]
fn ckks_takes_the_scale_of_an_input_that_is_a_power_of_two() {
    let rig = Rig::<Ckks>::with_levels(3);
    let (a, coefficients) = (rig.rows(1, rig.slots), rig.values(8));
    let x = rig.owner.encrypt(&rig.context.encode_at(&a[0], 3, 45f64.exp2()).unwrap()).unwrap();
    let polynomial = Ckks::polynomial(&coefficients);
    let (needs, expected) =
        (polynomial.needs(), each_slot(&a, |a| horner::<Ckks>(&coefficients, a)));
    rig.check(&needs, &[&x], |it, x| it.evaluate_polynomial(&polynomial, &x[0]), &expected);
}

#[test]
fn a_polynomial_needs_no_slots() {
    let builder = Params::<Bfv>::builder().degree(4096).plain_modulus(256);
    let rig = Rig::new(&builder.build().unwrap());
    let x = rig.owner.encrypt(&rig.context.encode_coefficients(&[1, 1]).unwrap()).unwrap();
    let polynomial = Polynomial::<Bfv>::new(&[7, 0, 3]).unwrap();
    let y = rig.evaluator(&polynomial.needs()).evaluate_polynomial(&polynomial, &x).unwrap();
    // 7 + 3 (1 + X)^2
    assert_eq!(rig.owner.decrypt(&y).unwrap().coefficients().unwrap()[..4], [10, 6, 3, 0]);
}

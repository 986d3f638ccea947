//! Blocks under the parameters that were chosen for them.

use cyclotome_core::{
    Bfv, Ciphertext, Ckks, Context, Device, Evaluator, Matrix, Needs, Params, Polynomial, Result,
};

use crate::rig::{Plain, Rig, each_slot, horner, in_every_scheme, is_near, raised, times};

in_every_scheme!(
    sums_run_under_their_chosen_parameters,
    products_run_under_their_chosen_parameters,
    a_chain_runs_under_its_chosen_parameters,
    a_recorded_chain_chooses_parameters_too,
    the_depth_of_a_power_feeds_the_plain_intent,
    a_power_gets_no_larger_parameters_than_its_depth,
);

/// On two fresh operands, from the first items of which `expected` makes that of the result.
#[track_caller]
fn check<S: Plain>(
    needs: &Needs<S>,
    block: impl Fn(&Evaluator<S>, &[Ciphertext<S>]) -> Result<Ciphertext<S>>,
    expected: impl Fn(&[f64], &[f64]) -> Vec<f64>,
) {
    let rig = Rig::chosen_for(needs);
    let ((a, x), (b, y)) = (rig.fresh(1), rig.fresh(1));
    let result = rig.run(needs, &[&x, &y], block);
    rig.assert_holds(&result, &[expected(&a[0], &b[0])], &format!("{needs:?}"));
}

fn sums_run_under_their_chosen_parameters<S: Plain>() {
    // In BFV, 3000 slots span both rows at the degree that is chosen.
    for len in [1, 100, 3000] {
        let sum = |a: &[f64], _: &[f64]| vec![a[..len].iter().sum()];
        check::<S>(&Needs::sum_slots(len), |it, x| it.sum_slots(&x[0], len), sum);
        let dot = |a: &[f64], b: &[f64]| vec![S::dot(&a[..len], b)];
        check::<S>(&Needs::dot(len), |it, x| it.dot(&x[0], &x[1], len), dot);

        let needs = Needs::dot_plain(len);
        let rig = Rig::<S>::chosen_for(&needs);
        let ((a, x), b) = (rig.fresh(1), rig.rows(1, len));
        let plain = S::encode(&rig.context, &b);
        let result = rig.run(&needs, &[&x], |it, x| it.dot_plain(&x[0], &plain, len));
        rig.assert_holds(&result, &times::<S>(&b, &a), "a dot product with a plaintext");

        let needs = Needs::sum_slots_no_mask(len);
        let rig = Rig::<S>::chosen_for(&needs);
        let (a, x) = rig.fresh(1);
        let result = rig.run(&needs, &[&x], |it, x| it.sum_slots_no_mask(&x[0], len));
        assert!(is_near(rig.decrypt(&result)[0][0], S::reduced(sum(&a[0], &[])[0])));
    }
}

fn products_run_under_their_chosen_parameters<S: Plain>() {
    check::<S>(
        &Needs::sum_of_products(75),
        |it, x| it.sum_of_products([(&x[0], &x[1]); 75]),
        |a, b| a.iter().zip(b).map(|(a, b)| 75.0 * a * b).collect(),
    );
    for exponent in [5, 7] {
        check::<S>(
            &Needs::powers(7),
            |it, x| Ok(it.powers(&x[0], 7)?.remove(exponent - 1)),
            |a, _| a.iter().map(|&a| raised::<S>(a, exponent as u64)).collect(),
        );
    }
    let coefficients = Rig::<S>::with_levels(0).values(12);
    let polynomial = S::polynomial(&coefficients);
    check(
        &polynomial.needs(),
        |it, x| it.evaluate_polynomial(&polynomial, &x[0]),
        |a, _| a.iter().map(|&a| horner::<S>(&coefficients, a)).collect(),
    );
}

/// A matrix, a polynomial and a sum.
struct Chain<S: Plain> {
    rows: Vec<Vec<f64>>,
    coefficients: Vec<f64>,
    matrix: Matrix<S>,
    polynomial: Polynomial<S>,
}

impl<S: Plain> Chain<S> {
    fn new() -> Self {
        let dice = Rig::<S>::with_levels(0);
        let (rows, coefficients) = (dice.rows(3, 6), dice.values(3));
        Self {
            matrix: S::matrix(&rows),
            polynomial: S::polynomial(&coefficients),
            rows,
            coefficients,
        }
    }

    fn apply(&self, it: &Evaluator<S>, x: &[Ciphertext<S>]) -> Result<Ciphertext<S>> {
        let y = it.multiply_matrix(&it.context().encode_matrix(&self.matrix)?, &x[0])?;
        it.sum_slots(&it.evaluate_polynomial(&self.polynomial, &y)?, 3)
    }

    fn expected(&self, a: &[f64]) -> Vec<f64> {
        let values = self.rows.iter().map(|row| horner::<S>(&self.coefficients, S::dot(row, a)));
        vec![values.sum()]
    }

    fn needs(&self) -> Needs<S> {
        self.matrix.needs().then(self.polynomial.needs()).then(Needs::sum_slots(3))
    }
}

fn a_chain_runs_under_its_chosen_parameters<S: Plain>() {
    let chain = Chain::<S>::new();
    assert_eq!(
        (chain.needs().depth(), chain.needs().slots()),
        (if S::IS_EXACT { 3 } else { 5 }, 6)
    );
    check(&chain.needs(), |it, x| chain.apply(it, x), |a, _| chain.expected(a));
}

fn a_recorded_chain_chooses_parameters_too<S: Plain>() {
    let (chain, roomy) = (Chain::<S>::new(), S::builder().degree(16384).build().unwrap());
    let roomy = Context::new(&roomy, &Device::cpu_with_threads(1).unwrap()).unwrap();
    let draft = roomy.record(1, |it, x| Ok(vec![chain.apply(it, x)?])).unwrap();
    let rig = Rig::new(&S::intent().program(&draft).choose().unwrap());
    let (a, x) = rig.fresh(1);
    let result = rig.run(&chain.needs(), &[&x], |it, x| chain.apply(it, x));
    rig.assert_holds(&result, &[chain.expected(&a[0])], "the chain");
}

fn the_depth_of_a_power_feeds_the_plain_intent<S: Plain>() {
    let needs = Needs::<S>::power(13);
    let rig = Rig::new(&S::intent().depth(needs.depth()).choose().unwrap());
    let (a, x) = rig.fresh(1);
    let power = rig.run(&needs, &[&x], |it, x| it.power(&x[0], 13));
    rig.assert_holds(&power, &each_slot(&a, |a| raised::<S>(a, 13)), "x^13");

    let shallow = Rig::new(&S::intent().depth(needs.depth() - 1).choose().unwrap());
    assert!(shallow.evaluator(&needs).power(&shallow.fresh(1).1, 13).is_err());
}

fn a_power_gets_no_larger_parameters_than_its_depth<S: Plain>() {
    let size = |params: Params<S>| (params.degree(), params.primes().len());
    for needs in [2, 3, 13, 64].map(Needs::<S>::power) {
        let for_needs = size(S::intent().needs(&needs).choose().unwrap());
        assert!(for_needs <= size(S::intent().depth(needs.depth()).choose().unwrap()), "{needs:?}");
    }
}

#[test]
fn the_parameters_hold_the_slots_and_the_constants() {
    let choose = |needs| Params::<Bfv>::intent().needs(&needs).largest_value(10).choose().unwrap();
    assert_eq!(choose(Needs::sum_slots_no_mask(8193)).degree(), 16384);
    let matrix = Matrix::<Bfv>::new(&[[0, -5_000_000]]).unwrap();
    assert!(choose(matrix.needs()).plain_modulus() > 5_000_000);
    let polynomial = Polynomial::<Bfv>::new(&[7_000_000, 1]).unwrap();
    assert!(choose(polynomial.needs()).plain_modulus() > 7_000_000);
}

#[test]
fn ckks_keeps_its_precision_under_large_entries() {
    let rows = [vec![900.5, -1000.25, 3.0], vec![0.0, 512.0, -777.0]];
    let matrix = Ckks::matrix(&rows);
    let rig = Rig::chosen_for(&matrix.needs());
    let ((a, x), encoded) = (rig.fresh(1), rig.context.encode_matrix(&matrix).unwrap());
    let y = rig.evaluator(&matrix.needs()).multiply_matrix(&encoded, &x).unwrap();
    let (found, expected) = (rig.decrypt(&y), times::<Ckks>(&rows, &a));
    assert!(is_near(found[0][0], expected[0][0]) && is_near(found[0][1], expected[0][1]));
}

#[test]
fn a_later_depth_replaces_the_blocks() {
    let (intent, deep) = (Bfv::intent(), Needs::power(1 << 9));
    assert_eq!(intent.clone().needs(&deep).depth(1).choose(), intent.clone().depth(1).choose());
    assert_eq!(intent.clone().depth(30).needs(&deep).choose(), intent.needs(&deep).choose());
}

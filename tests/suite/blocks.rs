//! The building blocks on the device under test. The core's own tests try every length and shape.

use cyclotome::{
    Bfv, Bgv, Ciphertext, Ckks, Complex, Evaluator, Matrix, Needs, Polynomial, Result,
};

use crate::support::{
    Case, Client, KeyLayout, Slots, TOY_T, Target, assert_same, on_every_device, words,
};

const CHAIN: [u32; 4] = [56, 46, 46, 46];
const HYBRID: KeyLayout = KeyLayout { digit_size: 2, spare: 0 };
const ROWS: usize = 5;

type Rows<'a, S> = &'a [&'a [<S as Slots>::Value]];

/// What each scheme builds in its own way.
struct Constants<S: Slots> {
    matrix: fn(Rows<S>) -> Result<Matrix<S>>,
    polynomial: Polynomial<S>,
    coefficients: [S::Value; 6],
}

#[test]
fn every_block_gives_what_plain_arithmetic_does_and_replays_alike() {
    let (integers, reals) = ([9, 1, 0, 4, 2, 3], [0.5, 1.0, 0.0, -0.25, 2.0, 0.125]);
    let bfv = Constants::<Bfv> {
        matrix: |rows| Matrix::<Bfv>::new(rows),
        polynomial: Polynomial::<Bfv>::new(&integers).unwrap(),
        coefficients: integers,
    };
    let bgv = Constants::<Bgv> {
        matrix: |rows| Matrix::<Bgv>::new(rows),
        polynomial: Polynomial::<Bgv>::new(&integers).unwrap(),
        coefficients: integers,
    };
    let ckks = Constants::<Ckks> {
        matrix: |rows| Matrix::<Ckks>::new(rows),
        polynomial: Polynomial::<Ckks>::new(&reals).unwrap(),
        coefficients: reals.map(Complex::from),
    };
    on_every_device(|target| {
        let sets = [(32, KeyLayout::SEAL), (32, HYBRID), (4096, KeyLayout::SEAL)];
        for &(n, layout) in target.scaled(&sets[..], &sets[..1]) {
            check(target, n, layout, &bfv);
            check(target, n, layout, &bgv);
            check(target, n, layout, &ckks);
        }
    });
}

fn check<S: Slots>(target: &Target, n: usize, layout: KeyLayout, constants: &Constants<S>) {
    let client = Client::<S>::new(&target.device.checked(), &layout.params(n, &CHAIN, TOY_T));
    let ((a, x), (b, y)) = (client.fresh(2, 1), client.fresh(1, 2));
    // In BFV and BGV the sums span both rows, and so does the matrix at n = 32.
    let len = client.width() - 3;
    let (columns, entries) = (len.min(20), client.slots(ROWS, 3));
    let rows: Vec<_> = entries.chunks(columns).take(ROWS).collect();
    let matrix = (constants.matrix)(&rows).unwrap();
    let (encoded, plain) = (client.context.encode_matrix(&matrix).unwrap(), client.encode(&b));

    let keys = client.owner.evaluation_keys().for_needs(&Needs::dot(len));
    let keys = keys.for_needs(&matrix.needs()).generate().unwrap();
    let evaluator = client.context.evaluator(&keys).unwrap();
    let blocks = |it: &Evaluator<S>, inputs: &[Ciphertext<S>]| {
        let (x, y) = (&inputs[0], &inputs[1]);
        Ok(vec![
            it.dot(x, y, len)?,
            it.dot_plain(x, &plain, len)?,
            it.multiply_matrix(&encoded, x)?,
            it.sum_of_products([(x, y), (x, x)])?,
            it.power(x, 3)?,
            it.evaluate_polynomial(&constants.polynomial, x)?,
        ])
    };
    let dots = times(&client, &[&b[..len]], &a);
    let horner = |sum: Vec<_>, &by| client.sum(&client.product(&sum, &a), &vec![by; a.len()]);
    let zeros = vec![S::Value::default(); a.len()];
    let expected = [
        ("dot", dots.clone()),
        ("dot_plain", dots),
        ("multiply_matrix", times(&client, &rows, &a)),
        ("sum_of_products", client.product(&a, &client.sum(&a, &b))),
        ("power", client.power(&a, 3)),
        ("evaluate_polynomial", constants.coefficients.iter().rev().fold(zeros, horner)),
    ];

    let inputs = [x, y];
    let called = blocks(&evaluator, &inputs).unwrap();
    let replayed = evaluator.replay(&evaluator.record(&inputs, blocks).unwrap(), &inputs).unwrap();
    for (at, (name, slots)) in expected.iter().enumerate() {
        let _case = Case::new((*name).to_owned());
        let [called, replayed] = [&called, &replayed].map(|results| Ok(results[at].clone()));
        client.assert_holds(&called, slots);
        assert_same(&words(replayed), &words(called), "the replay");
    }
}

/// For each item, a slot for each of `rows` and then zeros.
fn times<S: Slots>(client: &Client<S>, rows: &[&[S::Value]], items: &[S::Value]) -> Vec<S::Value> {
    let (params, width) = (client.params(), client.width());
    let dot = |row: &[S::Value], item: &[S::Value]| {
        let products = row.iter().zip(item).map(|(&a, &b)| S::product(params, a, b));
        products.fold(S::Value::default(), |sum, product| S::sum(params, sum, product))
    };
    let slots = items.chunks(width).flat_map(|item| (0..width).map(move |slot| (item, slot)));
    slots.map(|(item, slot)| dot(rows.get(slot).unwrap_or(&&[][..]), item)).collect()
}

//! Against code written elsewhere: arkworks, Plonky3 and `tfhe-ntt`.

use ark_ff::{BigInt, PrimeField};
use ark_poly::{EvaluationDomain, Radix2EvaluationDomain};
use cyclotome::ntt::{Field, Plan, PlanBuilder};
use p3_dft::{Radix2Dit, TwoAdicSubgroupDft};
use p3_field::{PrimeField64, TwoAdicField};
use p3_goldilocks::Goldilocks;

use super::fields::prime_field;
use super::residue::Residue;
use crate::support::{Case, Random, assert_same, on_every_device};

fn uniform<W: Residue>(seed: u64, n: usize, field: &Field<W>) -> Vec<W> {
    let mut random = Random(seed);
    (0..n).map(|_| W::random(&mut random, field.moduli()[0])).collect()
}

/// What a peer makes of `input`.
struct Answer<W: Residue> {
    builder: PlanBuilder<W>,
    root: W,
    input: Vec<W>,
    forward: Vec<W>,
    inverse: Vec<W>,
}

fn check_answers<W: Residue>(answers: &[Answer<W>]) {
    on_every_device(|target| {
        for Answer { builder, root, input, forward, inverse } in answers {
            let _case = Case::new(format!("{builder:?}"));
            let plan = builder.build(&target.device).unwrap();
            assert_eq!(plan.roots(), [*root]);
            let (mut values, mut coefficients) = (input.clone(), input.clone());
            plan.forward(&mut values).unwrap();
            assert_same(&values, forward, "forward");
            plan.inverse(&mut coefficients).unwrap();
            assert_same(&coefficients, inverse, "inverse");
        }
    });
}

/// Each size is log2 n, and whether the points are a coset.
fn check_arkworks<F: PrimeField<BigInt = BigInt<4>>>(field: Field<[u64; 4]>, largest: (u32, bool)) {
    assert_eq!(field.moduli(), [F::MODULUS.0]);
    let word = |x: F| x.into_bigint().0;
    let answer = |(log_n, is_coset): (u32, bool)| {
        let (n, input) = (1 << log_n, uniform(1, 1 << log_n, &field));
        let mut builder = Plan::builder(field.clone(), n);
        let mut domain = Radix2EvaluationDomain::<F>::new(n).unwrap();
        if is_coset {
            builder = builder.shift(word(F::GENERATOR));
            domain = domain.get_coset(F::GENERATOR).unwrap();
        }
        let theirs: Vec<F> = input.iter().map(|&x| F::from_bigint(BigInt(x)).unwrap()).collect();
        let [forward, inverse] = [domain.fft(&theirs), domain.ifft(&theirs)]
            .map(|result| result.into_iter().map(word).collect());
        Answer { builder, root: word(domain.group_gen), input, forward, inverse }
    };
    check_answers(&[(1, false), (2, true), (7, false), (10, true), largest].map(answer));
}

#[test]
fn bls12_377_agrees_with_arkworks() {
    check_arkworks::<ark_bls12_377::Fr>(Field::BLS12_377, (18, true));
}

#[test]
fn bls12_381_agrees_with_arkworks() {
    check_arkworks::<ark_bls12_381::Fr>(Field::BLS12_381, (14, false));
}

#[test]
fn bn254_agrees_with_arkworks() {
    check_arkworks::<ark_bn254::Fr>(Field::BN254, (13, true));
}

#[test]
fn goldilocks_agrees_with_plonky3() {
    let answer = |(log_n, shift): (usize, u64)| {
        let (dft, input) = (Radix2Dit::default(), uniform(1, 1 << log_n, &Field::GOLDILOCKS));
        let theirs: Vec<_> = input.iter().copied().map(Goldilocks::new).collect();
        let g = Goldilocks::new(shift);
        let [forward, inverse] = [dft.coset_dft(theirs.clone(), g), dft.coset_idft(theirs, g)]
            .map(|result| result.iter().map(Goldilocks::as_canonical_u64).collect());
        let builder = Plan::builder(Field::GOLDILOCKS, 1 << log_n).shift(shift);
        let root = Goldilocks::two_adic_generator(log_n).as_canonical_u64();
        Answer { builder, root, input, forward, inverse }
    };
    check_answers(&[(1, 1), (3, 7), (6, 1), (11, 7), (15, 7), (19, 1)].map(answer));
}

/// Negacyclic products under primes of these sizes.
macro_rules! check_tfhe_ntt {
    ($word:ty, $module:ident, $sizes:expr) => {
        let mut cases = Vec::new();
        for (bits, n) in
            $sizes.into_iter().flat_map(|bits| [(bits, 32), (bits, 1024), (bits, 16384)])
        {
            let field = prime_field::<$word>(bits, n);
            let theirs = tfhe_ntt::$module::Plan::try_new(n, field.moduli()[0]).unwrap();
            let (a, b) = (uniform(1, n, &field), uniform(2, n, &field));
            let (mut product, mut factor) = (a.clone(), b.clone());
            theirs.fwd(&mut product);
            theirs.fwd(&mut factor);
            theirs.mul_assign_normalize(&mut product, &factor);
            theirs.inv(&mut product);
            cases.push((Plan::builder(field, n).negacyclic(), a, b, product));
        }
        on_every_device(|target| {
            for (builder, a, b, product) in &cases {
                let mut found = a.clone();
                builder.build(&target.device).unwrap().multiply(&mut found, b).unwrap();
                assert_same(&found, product, &format!("{builder:?}"));
            }
        });
    };
}

#[test]
fn products_agree_with_tfhe_ntt() {
    check_tfhe_ntt!(u32, prime32, [20, 30]);
    check_tfhe_ntt!(u64, prime64, [50, 60, 62]);
}

/// SEAL takes the smallest too, so its values and ours lie in the same places.
#[test]
fn a_negacyclic_plan_takes_the_smallest_primitive_root() {
    on_every_device(|target| {
        for (p, n) in [(17u64, 2), (17, 8), (12289, 1024), (65537, 64), (786433, 4096)] {
            // x^n, by squaring.
            let raised = |x: u64| (0..usize::ilog2(n)).fold(x, |x, _| x * x % p);
            let smallest = (1..p).find(|&x| raised(x) == p - 1).unwrap();
            let plan = Plan::builder(Field::prime(p), n).negacyclic().build(&target.device);
            assert_eq!(plan.unwrap().roots(), [smallest]);
        }
    });
}

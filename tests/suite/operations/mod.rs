//! Every operation of a backend, against the CPU, its lowering and the big-integer model.

mod bfv;
mod double_hoisting;
mod layouts;
mod paths;
mod plans;

use cyclotome_core::backend::{Axis, Conversion, Op, Polys};
use cyclotome_core::rns::{Affine, Kind};

use self::double_hoisting::check_double_hoisting;
use crate::support::Rig;

/// Prime sizes, the special one last: all for doubles, none for doubles, and both kinds.
const NARROW: &[u32] = &[50, 36, 50];
const WIDE: &[u32] = &[60, 51, 60];
const MIXED: &[u32] = &[60, 30, 50];
const PLAIN: u64 = 1_000_003;

/// The level, as a number of data primes, and the batch of each operand.
#[derive(Clone, Copy)]
struct Extent {
    primes: usize,
    left: usize,
    right: usize,
}

impl Extent {
    fn top(rig: &Rig, left: usize, right: usize) -> Self {
        Self { primes: rig.ring().data_primes(), left, right }
    }
}

fn check_everything(rig: &mut Rig, extent: Extent) {
    check_row_operations(rig, extent);
    check_weighted_sum(rig, extent, 2, 1);
    check_conversions(rig, extent);
    check_key_switching(rig, extent);
    check_double_hoisting(rig, extent);
    check_keyed_sums(rig, extent);
    check_products(rig, extent);
}

fn check_row_operations(rig: &mut Rig, Extent { primes, left, right }: Extent) {
    let basis = rig.ring().key_basis(primes);
    let (x, y) = (rig.operand(left, 2, basis), rig.operand(right, 3, basis));
    let element = galois_element(rig);
    rig.check(Op::Forward(x.clone()));
    rig.check(Op::Inverse(x.clone()));
    rig.check(Op::Negate(x.clone()));
    rig.check(Op::Automorphism { input: x.clone(), element });
    rig.check(Op::Permute { input: x.clone(), element });
    let moduli: Vec<_> = (0..basis.rows()).map(|row| rig.ring().modulus(basis, row)).collect();
    let maps = moduli.iter().map(|q| Affine {
        factor: q.shoup(rig.random.below(q.value())),
        offset: rig.random.below(q.value()),
    });
    let maps = maps.collect();
    rig.check(Op::Affine { input: x.clone(), maps });
    for (a, b) in [(&x, &y), (&y, &x)] {
        rig.check(Op::Add(a.clone(), b.clone()));
        rig.check(Op::Subtract(a.clone(), b.clone()));
    }
    rig.check(Op::Tensor(x.clone(), y.clone()));
    rig.check(Op::Tensor(x.clone(), x.clone()));
    rig.check(Op::Join { parts: vec![x.clone(), y.clone(), x.clone()], axis: Axis::Polys });
    rig.check(Op::Join { parts: vec![y.polys(1..3), x.items(0..0), x], axis: Axis::Items });
    let secret = rig.operand(1, 1, rig.ring().key_basis(rig.ring().data_primes()));
    rig.check(Op::Gadget(secret));
}

fn check_weighted_sum(
    rig: &mut Rig,
    Extent { primes, left, right }: Extent,
    terms: usize,
    products: usize,
) {
    let basis = rig.ring().data_basis(primes);
    let moduli: Vec<_> = (0..primes).map(|row| rig.ring().modulus(basis, row).value()).collect();
    let residues =
        |rig: &mut Rig| Vec::from_iter(moduli.iter().map(|&q| q - 1 - rig.random.below(q)));
    let terms = (0..terms)
        .map(|index| (rig.operand([right, left][index % 2], 2, basis), residues(rig)))
        .collect();
    let products =
        (0..products).map(|_| [left, right].map(|items| rig.operand(items, 2, basis))).collect();
    let offsets = residues(rig);
    rig.check(Op::WeightedSum { terms, products, offsets });
}

/// A GPU takes five terms and two products at once, and a CPU 16 terms.
#[test]
fn weighted_sums_of_many_terms() {
    crate::support::on_every_device(|target| {
        for (terms, products) in [(1, 0), (0, 1), (6, 2), (35, 0), (3, 5)] {
            let mut rig = Rig::of_layout(target, Kind::Ckks, 64, MIXED, (1, 1), PLAIN);
            let extent = Extent::top(&rig, 2, 1);
            check_weighted_sum(&mut rig, extent, terms, products);
        }
    });
}

fn check_conversions(rig: &mut Rig, Extent { primes, left, .. }: Extent) {
    let data = rig.ring().data_basis(primes);
    for conversion in Conversion::ALL {
        let Some(basis) = rig.ring().converter(conversion, primes).map(|it| it.input) else {
            continue;
        };
        let input = if conversion == Conversion::ScaleDown {
            // It is defined only on values as small as a product.
            let input = rig.operand(left, 2, data);
            let x = rig.check(Op::Convert { input, conversion: Conversion::Extend, primes });
            rig.check(Op::Tensor(x.polys(0..1), x))
        } else {
            rig.operand(left, 2, basis)
        };
        if conversion.divides() && rig.ring().keeps_values() {
            rig.check(Op::Divide { input: input.clone(), conversion });
        }
        rig.check(Op::Convert { input, conversion, primes });
    }
    if rig.ring().kind() != Kind::Ckks {
        let x = rig.operand(left, 1, data);
        rig.check(Op::NoiseBits(x));
    }
}

fn check_key_switching(rig: &mut Rig, Extent { primes, left, .. }: Extent) {
    let Some(key) = switching_key(rig, primes) else { return };
    let x = rig.operand(left, 3, rig.ring().data_basis(primes));
    let element = galois_element(rig);
    let (digits, addend) = (rig.check(Op::Digits(x.polys(1..2))), x.polys(0..1));
    let other = (galois_element(rig), switching_key(rig, primes).unwrap());
    rig.check(Op::SwitchDigits { digits, addend, keys: vec![(element, key.clone()), other] });
    let element = Some(element);
    let digits = rig.check(Op::Decompose(x.polys(2..3)));
    rig.check(Op::KeyProduct { digits, key: key.clone() });
    rig.check(Op::SwitchKey { input: x.polys(0..2), key: key.clone(), element });
    rig.check(Op::SwitchKey { input: x.clone(), key: key.clone(), element: None });
    if rig.ring().kind() == Kind::Ckks && primes > 1 {
        rig.check(Op::RelinRescale { input: x.clone(), key: key.clone() });
    }
    // The schemes do not use these two forms, so they need not run at every size.
    if rig.ring().n() <= 1024 && primes <= 4 {
        rig.check(Op::SwitchKey { input: x.polys(1..3), key: key.clone(), element: None });
        rig.check(Op::SwitchKey { input: x, key, element });
    }
}

/// The forms of symmetric encryption, decryption and public-key encryption.
fn check_keyed_sums(rig: &mut Rig, Extent { primes, left, right }: Extent) {
    let (data, keyed) = (rig.ring().data_basis(primes), rig.ring().key_basis(primes));
    let divide = (keyed != data).then_some(Conversion::ModDown);
    let round = (rig.ring().kind() != Kind::Ckks).then_some(Conversion::RoundToPlain);
    for (basis, terms, polys, conversion) in
        [(data, 1, 1, None), (data, 1, 1, round), (data, 2, 1, round), (keyed, 1, 2, divide)]
    {
        let (input, key) = (rig.operand(left, terms, basis), rig.operand(terms, polys, basis));
        let addend = rig.operand(right, polys, basis);
        let sum = |message| {
            let (input, key, addend) = (input.clone(), key.clone(), addend.clone());
            Op::KeyedSum { input, key, addend, conversion, message }
        };
        let batch = rig.check(sum(None)).shape().batch;
        if conversion == Some(Conversion::ModDown) {
            for polys in [1, 2] {
                let message = rig.operand(batch, polys, data);
                rig.check(sum(Some(message)));
            }
        }
    }
    let (input, addend) = (rig.small_operand(left, 1), rig.small_operand(right, 2));
    let key = rig.operand(1, 2, keyed);
    let batch = if left == 1 { right } else { left };
    let is_scaled = rig.ring().kind() == Kind::Bfv && divide.is_some();
    let message = is_scaled.then(|| rig.operand(batch, 1, rig.ring().plain_basis()));
    rig.check(Op::KeyedSum { input, key, addend, conversion: divide, message });
}

fn check_products(rig: &mut Rig, Extent { primes, left, right }: Extent) {
    let basis = rig.ring().data_basis(primes);
    let (x, y) = (rig.operand(left, 2, basis), rig.operand(right, 2, basis));
    let key = switching_key(rig, primes);
    if rig.ring().keeps_values() {
        let Some(key) = key else { return };
        let product = |right: &Polys, rescales| {
            let (left, right, key) = (x.clone(), right.clone(), key.clone());
            rig.check(Op::TensorRelin { left, right, key, rescales });
        };
        product(&y, false);
        let rescales = rig.ring().kind() == Kind::Ckks && primes > 1;
        product(if rescales { &y } else { &x }, rescales);
        return;
    }
    let plain = rig.operand(right, 1, rig.ring().plain_basis());
    rig.check(Op::MultiplyPlain { input: x.clone(), plain });
    rig.check(Op::BfvMultiply { left: x.clone(), right: None, key: None });
    rig.check(Op::BfvMultiply { left: x.clone(), right: Some(y.clone()), key: key.clone() });
    if key.is_some() && rig.ring().n() <= 8192 {
        rig.check(Op::BfvMultiply { left: x.clone(), right: Some(y), key: None });
        rig.check(Op::BfvMultiply { left: x, right: None, key });
    }
}

fn switching_key(rig: &mut Rig, primes: usize) -> Option<Polys> {
    let (basis, digits) = (rig.ring().key_basis(primes), rig.ring().digit_count(primes));
    (rig.ring().special_primes() > 0).then(|| rig.operand(digits, 2, basis))
}

fn galois_element(rig: &mut Rig) -> u32 {
    let n = rig.ring().n() as u64;
    2 * rig.random.below(n - 1) as u32 + 3
}

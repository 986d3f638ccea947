//! Schoolbook arithmetic in Z\[X\]/(X^n + 1).

use num_bigint::BigInt;

use super::{Rns, reverse_bits, smallest_root};

pub type Poly = Vec<BigInt>;

pub fn map(a: &Poly, f: impl Fn(&BigInt) -> BigInt) -> Poly {
    a.iter().map(f).collect()
}

pub fn sum(terms: impl Iterator<Item = Poly>) -> Poly {
    terms.reduce(|a, b| a.into_iter().zip(b).map(|(a, b)| a + b).collect()).unwrap()
}

pub fn pointwise(a: &Poly, b: &Poly) -> Poly {
    a.iter().zip(b).map(|(a, b)| a * b).collect()
}

pub fn multiply(a: &Poly, b: &Poly) -> Poly {
    let mut product = vec![BigInt::ZERO; a.len()];
    for (i, a) in a.iter().enumerate() {
        for (j, b) in b.iter().enumerate() {
            add_term(&mut product, a * b, i + j);
        }
    }
    product
}

/// a(X^element).
pub fn substitute(a: &Poly, element: u32) -> Poly {
    let mut image = vec![BigInt::ZERO; a.len()];
    for (i, c) in a.iter().enumerate() {
        add_term(&mut image, c.clone(), i * element as usize);
    }
    image
}

fn add_term(a: &mut Poly, coefficient: BigInt, exponent: usize) {
    let n = a.len();
    a[exponent % n] += if exponent / n % 2 == 1 { -coefficient } else { coefficient };
}

/// a + sign * b, polynomial by polynomial, with zeros where one is shorter.
pub fn add_padded(a: &[Poly], b: &[Poly], sign: i32) -> Vec<Poly> {
    let terms = |p| a.get(p).cloned().into_iter().chain(b.get(p).map(|b| map(b, |c| c * sign)));
    (0..a.len().max(b.len())).map(|p: usize| sum(terms(p))).collect()
}

pub fn tensor(a: &[Poly], b: &[Poly], product: fn(&Poly, &Poly) -> Poly) -> Vec<Poly> {
    let term = |l: usize, i: usize| Some(product(a.get(i)?, b.get(l - i)?));
    (0..a.len() + b.len() - 1).map(|l| sum((0..=l).filter_map(|i| term(l, i)))).collect()
}

/// Output j is a(psi^(2 rev(j) + 1)).
pub fn forward(a: &Poly, rns: &Rns) -> Poly {
    let (n, powers) = (a.len(), root_powers(a.len(), rns));
    (0..n).map(|j| (0..n).map(|i| &a[i] * &powers[exponent(i, j, n)]).sum()).collect()
}

pub fn inverse(a: &Poly, rns: &Rns) -> Poly {
    let (n, powers) = (a.len(), root_powers(a.len(), rns));
    let scale = BigInt::from(n).modinv(&rns.product).unwrap();
    let term = |i, j: usize| &a[j] * &powers[2 * n - exponent(i, j, n)];
    (0..n).map(|i| (0..n).map(|j| term(i, j)).sum::<BigInt>() * &scale).collect()
}

fn exponent(coefficient: usize, output: usize, n: usize) -> usize {
    coefficient * (2 * reverse_bits(output, n) + 1) % (2 * n)
}

/// psi^0 to psi^2n, for the psi that is the smallest root under each modulus.
fn root_powers(n: usize, rns: &Rns) -> Vec<BigInt> {
    let root = rns.compose(rns.moduli.iter().map(|&q| smallest_root(n, q)));
    let next = |power: &BigInt| Some(power * &root % &rns.product);
    std::iter::successors(Some(1.into()), next).take(2 * n + 1).collect()
}

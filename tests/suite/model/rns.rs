//! Residues to big integers and back.

use std::rc::Rc;

use cyclotome_core::rns::{Basis, Ring};
use num_bigint::{BigInt, Sign};

use super::{Poly, mul_mod, poly};

/// The remainder in `[0, modulus)`.
pub fn modulo(x: &BigInt, modulus: &BigInt) -> BigInt {
    let remainder = x % modulus;
    if remainder.sign() == Sign::Minus { remainder + modulus } else { remainder }
}

fn residue(x: &BigInt, q: u64) -> u64 {
    modulo(x, &q.into()).try_into().unwrap()
}

/// Coprime moduli q_i with product Q.
pub struct Rns {
    pub moduli: Vec<u64>,
    pub product: BigInt,
    /// Q / q_i, and its inverse mod q_i.
    cofactors: Vec<(BigInt, u64)>,
}

impl Rns {
    pub fn new(moduli: &[u64]) -> Rc<Self> {
        let product: BigInt = moduli.iter().product();
        let cofactor = |&q: &u64| {
            let cofactor = &product / q;
            let inverse = (&cofactor % q).modinv(&q.into()).unwrap();
            (cofactor, residue(&inverse, q))
        };
        let cofactors = moduli.iter().map(cofactor).collect();
        Rc::new(Self { moduli: moduli.to_vec(), product, cofactors })
    }

    pub fn of(ring: &Ring, basis: Basis) -> Rc<Self> {
        Self::new(&basis.modulus_indices().map(|i| ring.moduli()[i].value()).collect::<Vec<_>>())
    }

    pub fn compose(&self, residues: impl Iterator<Item = u64>) -> BigInt {
        self.weighted_sum(residues) % &self.product
    }

    /// F(x) = sum((x (Q/q_i)^-1 mod q_i) Q/q_i), not reduced.
    pub fn fast_conversion(&self, x: &BigInt) -> BigInt {
        self.weighted_sum(self.residues(x))
    }

    /// F(x) with each weight taken between -q_i/2 and q_i/2.
    pub fn centred_conversion(&self, x: &BigInt) -> BigInt {
        let weights = self.weights(self.residues(x)).zip(&self.moduli);
        let high = weights.filter(|&(weight, q)| weight > q / 2).count();
        self.fast_conversion(x) - &self.product * high
    }

    /// x (Q/q_i)^-1 mod q_i, for the residues of x.
    pub fn weights(&self, residues: impl Iterator<Item = u64>) -> impl Iterator<Item = u64> {
        let constants = self.moduli.iter().zip(&self.cofactors);
        residues.zip(constants).map(|(x, (&q, &(_, inverse)))| mul_mod(x, inverse, q))
    }

    pub fn residues(&self, x: &BigInt) -> impl Iterator<Item = u64> {
        self.moduli.iter().map(move |&q| residue(x, q))
    }

    fn weighted_sum(&self, residues: impl Iterator<Item = u64>) -> BigInt {
        self.weights(residues).zip(&self.cofactors).map(|(w, (cofactor, _))| cofactor * w).sum()
    }

    /// The value that is congruent to `x` and lies in `[-Q/2, Q/2)`.
    pub fn centre(&self, x: &BigInt) -> BigInt {
        let half = &self.product / 2;
        modulo(&(x + &half), &self.product) - half
    }
}

/// Items of polynomials, with coefficients in `[0, Q)`.
#[derive(Clone)]
pub struct Batch {
    pub rns: Rc<Rns>,
    pub items: Vec<Vec<Poly>>,
}

impl Batch {
    pub fn from_words(rns: Rc<Rns>, n: usize, polys: usize, words: &[u64]) -> Self {
        let poly = |rows: &[u64]| -> Poly {
            (0..n).map(|i| rns.compose(rows[i..].iter().step_by(n).copied())).collect()
        };
        let poly_len = n * rns.moduli.len();
        let items = words.chunks(polys * poly_len).map(|x| x.chunks(poly_len).map(poly).collect());
        Self { items: items.collect(), rns }
    }

    pub fn words(&self) -> Vec<u64> {
        let mut words = Vec::new();
        for poly in self.items.iter().flatten() {
            for &q in &self.rns.moduli {
                words.extend(poly.iter().map(|c| residue(c, q)));
            }
        }
        words
    }

    /// The same integers, reduced by other moduli.
    pub fn under(&self, rns: Rc<Rns>) -> Self {
        self.map_into(rns, Poly::clone)
    }

    pub fn map_into(&self, rns: Rc<Rns>, f: impl Fn(&Poly) -> Poly) -> Self {
        Self::reduced(rns, self.items.iter().map(|item| item.iter().map(&f).collect()))
    }

    pub fn map_polys(&self, f: impl Fn(&Poly) -> Poly) -> Self {
        self.map_into(self.rns.clone(), f)
    }

    pub fn map_items(&self, f: impl Fn(&[Poly]) -> Vec<Poly>) -> Self {
        Self::reduced(self.rns.clone(), self.items.iter().map(|item| f(item)))
    }

    /// Pairs the items. A lone item pairs with every item of the other batch.
    pub fn zip(&self, other: &Self, f: impl Fn(&[Poly], &[Poly]) -> Vec<Poly>) -> Self {
        let len = if self.items.len() == 1 { other.items.len() } else { self.items.len() };
        let pairs = self.items.iter().cycle().zip(other.items.iter().cycle()).take(len);
        Self::reduced(self.rns.clone(), pairs.map(|(a, b)| f(a, b)))
    }

    fn reduced(rns: Rc<Rns>, items: impl Iterator<Item = Vec<Poly>>) -> Self {
        let reduce = |a: &Poly| poly::map(a, |c| modulo(c, &rns.product));
        Self { items: items.map(|item| item.iter().map(reduce).collect()).collect(), rns }
    }
}

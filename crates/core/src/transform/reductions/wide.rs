//! Montgomery arithmetic mod any prime below 2^255.

use num_bigint::BigUint;

use super::{Arithmetic, odd_inverse};
use crate::transform::word::Sealed;

type Limbs = [u64; 4];

/// A twiddle is w 2^256 mod p, so the data never change their form.
#[derive(Clone, Copy)]
pub struct Wide {
    p: Limbs,
    /// -1 / p mod 2^64.
    negated_inverse: u64,
}

#[inline(always)]
fn sum(mut a: Limbs, b: Limbs) -> Limbs {
    let mut carry = false;
    for (a, b) in a.iter_mut().zip(b) {
        (*a, carry) = a.carrying_add(b, carry);
    }
    a
}

impl Arithmetic for Wide {
    type Word = Limbs;
    type Twiddle = Limbs;

    fn new(modulus: &BigUint) -> Self {
        let p = Limbs::from_big(modulus);
        Self { p, negated_inverse: odd_inverse(p[0].into()).wrapping_neg() as u64 }
    }

    #[inline(always)]
    fn add(&self, a: Limbs, b: Limbs) -> Limbs {
        self.sub(sum(a, b), self.p)
    }

    /// Takes any two whose difference lies in `[-p, p)`.
    #[inline(always)]
    fn sub(&self, mut a: Limbs, b: Limbs) -> Limbs {
        let mut borrow = false;
        for (a, b) in a.iter_mut().zip(b) {
            (*a, borrow) = a.borrowing_sub(b, borrow);
        }
        // Given a plain mask, the compiler branches on the borrow.
        let mask = std::hint::black_box(u64::from(borrow).wrapping_neg());
        sum(a, self.p.map(|limb| limb & mask))
    }

    /// The running total stays below 2p, so its two carries add up within a limb.
    #[inline(always)]
    fn scale(&self, x: Limbs, twiddle: Limbs) -> Limbs {
        let mut total = [0; 4];
        for factor in twiddle {
            let (lowest, mut carry) = x[0].carrying_mul(factor, total[0]);
            let m = lowest.wrapping_mul(self.negated_inverse);
            let mut excess = self.p[0].carrying_mul(m, lowest).1;
            for i in 1..4 {
                let limb;
                (limb, carry) = x[i].carrying_mul_add(factor, total[i], carry);
                (total[i - 1], excess) = self.p[i].carrying_mul_add(m, limb, excess);
            }
            total[3] = carry.wrapping_add(excess);
        }
        self.sub(total, self.p)
    }

    #[inline(always)]
    fn as_twiddle(&self, word: Limbs) -> Limbs {
        word
    }

    fn unit(&self) -> Limbs {
        Limbs::from_big(&((BigUint::from(1u32) << 256u32) % self.p.to_big()))
    }
}

//! Keys that switch a polynomial from one secret to another, in the hybrid method of Han and Ki,
//! "Better Bootstrapping for Approximate Homomorphic Encryption" (CT-RSA 2020).

use super::KeyHolder;
use super::batch::Batch;
use crate::backend::{Op, Polys, Shape};
use crate::literal;
use crate::rns::Ring;
use crate::{Result, Scheme};

/// The data primes that a key covers, and the digits into which it cuts them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct KeyLayout {
    pub primes: usize,
    /// As many as the ring has for these primes, or one for polynomials that are far below the special primes'
    /// product, as one is after its modulus was raised.
    pub digits: usize,
}

impl KeyLayout {
    /// It switches any polynomial at `level` or below.
    pub fn up_to(ring: &Ring, level: usize) -> Self {
        Self { primes: level + 1, digits: ring.digit_count(level + 1) }
    }

    /// It switches any polynomial of a user's, and is the layout of SEAL's keys.
    pub fn whole(ring: &Ring) -> Self {
        Self::up_to(ring, ring.top_level())
    }

    /// One digit up to the top level, as a public key has.
    pub fn one_digit(ring: &Ring) -> Self {
        Self { primes: ring.top_level() + 1, digits: 1 }
    }

    /// An item of `polys` polynomials for each digit.
    pub fn shape(self, ring: &Ring, polys: usize) -> Shape {
        Shape { batch: self.digits, polys, basis: ring.key_basis(self.primes) }
    }
}

/// For each digit, an encryption of the other secret times the special primes under that digit's
/// primes, and of zero under the rest.
#[derive(Debug, Clone)]
pub(crate) struct SwitchingKey<S: Scheme>(pub Batch<S>);

impl<S: Scheme> SwitchingKey<S> {
    /// From the secret `from`, in NTT form under every prime, to that of `holder`.
    pub fn generate(holder: &KeyHolder<S>, from: Polys, layout: KeyLayout) -> Result<Self> {
        let (engine, ring) = (holder.engine(), holder.context().ring());
        let basis = ring.key_basis(layout.primes);
        let message = if layout.digits == ring.digit_count(layout.primes) {
            engine.run_secret(Op::Gadget(from))?.items(0..layout.digits).restrict(basis)
        } else {
            let special = || basis.tail().map(|index| ring.moduli()[index].value());
            engine
                .run_secret(Op::affine(ring, from.restrict(basis), |q| (q.product(special()), 0)))?
        };
        holder.encrypt_values(message.shape(), Some(message)).map(Self)
    }

    pub fn layout(&self) -> KeyLayout {
        KeyLayout { primes: self.0.shape().basis.head(), digits: self.0.shape().batch }
    }

    /// The highest level at which it switches any polynomial.
    pub fn level(&self) -> usize {
        let KeyLayout { primes, digits } = self.layout();
        primes.min(digits * self.0.context.ring().digit_size()) - 1
    }

    /// The digits and rows that switch a polynomial at `level`.
    pub fn at(&self, level: usize) -> Result<Polys> {
        if level > self.level() {
            return Err(literal!(Error::KeyLevel { level, highest: self.level() }));
        }
        let ring = self.0.context.ring();
        let Shape { batch, basis, .. } = KeyLayout::up_to(ring, level).shape(ring, 2);
        Ok(self.0.polys.items(0..batch).restrict(basis))
    }

    /// The last digit under the primes below it, where it encrypts zero. `None` if there is only one.
    pub fn encryption_of_zero(&self) -> Option<Batch<S>> {
        let (Self(key), last) = (self, self.layout().digits - 1);
        let basis = key.context.ring().key_basis(last * key.context.ring().digit_size());
        (last > 0).then(|| key.with(&key.context, key.polys.items(last..last + 1).restrict(basis)))
    }
}

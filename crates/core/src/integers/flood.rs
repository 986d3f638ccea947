//! Covering the noise of a BFV or BGV reply with far more.

use chacha20::ChaCha20Rng;
use chacha20::rand_core::{Rng, SeedableRng};
use zeroize::Zeroizing;

use crate::backend::{Op, Polys, Secrecy, Seed, Shape, zeroed_words};
use crate::rlwe::batch::Batch;
use crate::rns::Kind;
use crate::{Ciphertext, Error, IntegerScheme, PublicKey, Result};

/// The flood stays this many bits below the noise that would not decrypt, which leaves room to
/// `compact` afterwards.
const KEPT_BITS: f64 = 5.0;

impl<S: IntegerScheme> PublicKey<S> {
    /// [`rerandomize`](Self::rerandomize), with uniform noise that takes up nearly all the budget.
    /// The noise of each item is then within a statistical distance of 2^-`bits` of one that does not
    /// depend on the computation; 40 is usual. `compact` may follow, and little else.
    ///
    /// It needs an estimated budget of `bits` + log2 n + 5, after the encryption of zero. If the
    /// noise of x is unknown, [state it](Ciphertext::assume_noise_budget).
    pub fn rerandomize_with_flooding(&self, x: &Ciphertext<S>, bits: u32) -> Result<Ciphertext<S>> {
        let params = self.context().params();
        params.check_equal(x.context().params())?;
        let (model, level) = (params.noise(), x.level());
        let width = (model.room(level) - KEPT_BITS).floor();
        // Moving each of n coefficients by B moves the flood by a distance of n B / 2^(width + 1).
        let needed = f64::from(bits) + f64::from(params.degree().ilog2()) + KEPT_BITS;
        let reply = self.rerandomized(x, |zeros| {
            let budget = model.budget(model.rerandomized(x.0.noise), level);
            let left = budget.ok_or(Error::UnknownNoise { statement: "assume_noise_budget" })?;
            if left < needed {
                return Err(Error::NoRoomToFlood { needed: needed as u64, left: left as u64 });
            }
            self.context().engine().run_secret(Op::Add(zeros, self.flood(x, width as usize)?))
        })?;
        // The old estimate would tell of the computation too.
        Ok(Ciphertext(Batch { noise: model.flood(width), ..reply }))
    }

    /// For each item a polynomial with coefficients uniform in [-2^width, 2^width), as a noise term.
    fn flood(&self, x: &Ciphertext<S>, width: usize) -> Result<Polys> {
        let (engine, ring) = (self.context().engine(), self.context().ring());
        let (shape, n) = (Shape { polys: 1, ..x.0.shape() }, ring.n());
        let moduli = &ring.moduli()[..=x.level()];
        let mut random = ChaCha20Rng::from_seed(*Seed::fresh()?.expose_bytes());
        let mut words = Zeroizing::new(zeroed_words(shape.rows() * n)?);
        let mut limbs = Zeroizing::new(vec![0u64; n]);
        for item in words.chunks_exact_mut(moduli.len() * n) {
            // Horner's rule on width + 1 bits, the partial limb first.
            for unused in std::iter::once(63 - width % 64).chain(std::iter::repeat_n(0, width / 64))
            {
                limbs.fill_with(|| random.next_u64() >> unused);
                for (q, row) in moduli.iter().zip(item.chunks_exact_mut(n)) {
                    for (word, &limb) in row.iter_mut().zip(limbs.iter()) {
                        *word = q.reduce_wide(u128::from(*word) << 64 | u128::from(limb));
                    }
                }
            }
            let unit = if ring.kind() == Kind::Bgv { ring.plain_modulus().value() } else { 1 };
            for (q, row) in moduli.iter().zip(item.chunks_exact_mut(n)) {
                let (half, unit) = (q.pow(2, width as u64), q.reduce(unit));
                row.iter_mut().for_each(|word| *word = q.mul(q.sub(*word, half), unit));
            }
        }
        let flood = engine.upload("noise", &words, shape, Secrecy::Secret)?;
        if ring.keeps_values() { engine.run_secret(Op::Forward(flood)) } else { Ok(flood) }
    }
}

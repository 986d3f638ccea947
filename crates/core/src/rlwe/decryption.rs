//! From a ciphertext to its plaintext, if that can be trusted.

use zeroize::Zeroizing;

use super::batch::Batch;
use super::key_holder::sample_error;
use super::{Ciphertext, Decryption, KeyHolder, Origin, Plaintext};
use crate::arith::first_invalid;
use crate::backend::{Op, Polys, Seed};
use crate::rns::{Kind, product_of};
use crate::scheme::Operand;
use crate::scheme::rules::{Rules, RulesOf};
use crate::{Params, Result, Scheme, ValueError};

/// Garbage passes for a ciphertext with a chance of at most 2^-this.
const CONFIDENCE_BITS: f64 = 30.0;

/// The least budget that garbage does not have. Budgets compare bit lengths, so under a modulus of
/// m 2^k, with m from 1 to 2, uniform coefficients leave one bit with a chance of m^-n.
fn least_budget<S: Scheme>(params: &Params<S>, level: usize) -> u32 {
    let primes = &params.primes()[..=level];
    let bits: f64 = primes.iter().map(|&q| (q as f64).log2()).sum();
    let excess = bits - (product_of(primes).bits() - 1) as f64;
    if params.degree() as f64 * excess >= CONFIDENCE_BITS { 1 } else { 2 }
}

impl<S: Scheme> KeyHolder<S> {
    /// Decrypts each item.
    ///
    /// In BFV and BGV, if the noise or the key of x is unknown, as for a ciphertext from SEAL, it
    /// waits and measures the noise. An item that is garbage gets [`ValueError::Undecryptable`].
    /// CKKS makes its checks in `decode`.
    ///
    /// CKKS adds as much noise as an encryption under the secret key has. Whoever sees x and its
    /// values then cannot solve for the key, but **many results still reveal it statistically**. For
    /// values that others will see, use `decrypt_with_noise`.
    pub fn decrypt(&self, x: &Ciphertext<S>) -> Result<Plaintext<S>> {
        if RulesOf::<S>::KIND == Kind::Ckks {
            let (engine, phase) = (self.engine(), self.phase(x)?.values()?);
            let error = sample_error(engine, Seed::fresh()?, phase.shape())?;
            let noise = engine.run_secret(Op::Forward(error))?;
            return Ok(self.decrypted_values(x, engine.run_secret(Op::Add(phase, noise))?, 0.0));
        }
        if !(x.0.noise.is_known() && x.0.is_verified()) {
            let budgets = Zeroizing::new(self.measured_budgets(x)?);
            let least = least_budget(self.context().params(), x.level());
            if let Some(item) = first_invalid(budgets.iter(), |&bits| bits >= least) {
                return Err(ValueError::Undecryptable { item }.into());
            }
        }
        self.decrypt_as_seal(x)
    }

    /// With no measurement and no added noise.
    pub(crate) fn decrypt_as_seal(&self, x: &Ciphertext<S>) -> Result<Plaintext<S>> {
        let plain = RulesOf::<S>::decrypt(&self.phase(x)?, x.factor())?;
        Ok(match RulesOf::<S>::KIND {
            Kind::Ckks => self.decrypted_values(x, plain.polys, 0.0),
            _ => Plaintext::new(self.context(), plain),
        })
    }

    /// The CKKS plaintext of x, from its phase with noise of up to `flood` in each slot.
    pub(crate) fn decrypted_values(
        &self,
        x: &Ciphertext<S>,
        phase: Polys,
        flood: f64,
    ) -> Plaintext<S> {
        let batch = Batch::of(self.context(), Operand::new(phase, x.factor()));
        let noise = self.context().params().noise().decrypted(x.0.noise);
        Plaintext(batch, Origin::Decrypted(Decryption { noise, flood }))
    }

    /// SEAL's invariant noise budget of each item, in BFV and BGV.
    pub(crate) fn measured_budgets(&self, x: &Ciphertext<S>) -> Result<Vec<u32>> {
        let (engine, params) = (self.engine(), self.context().params());
        let phase = self.phase(x)?.coefficients()?;
        let bits = Zeroizing::new(engine.download(&engine.run_secret(Op::NoiseBits(phase))?)?);
        let room = product_of(&params.primes()[..=x.level()]).bits() - 1;
        let budget = |item: &[u64]| room.saturating_sub(item.iter().fold(0, |a, &b| a.max(b)));
        Ok(bits.chunks_exact(params.degree()).map(|item| budget(item) as u32).collect())
    }
}

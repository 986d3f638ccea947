//! Saving a result without giving away what it was computed with.
//!
//! The words of x + p, or of x p, are a known function of x and p. So whoever has seen x and the
//! result can solve for p, with no key.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::OnceLock;

use super::batch::Batch;
use super::degenerate::check_looks_random;
use super::{Ciphertext, EvaluationKeys, Exposure, History, PublicKey};
use crate::error::FormatError;
use crate::noise::Estimate;
use crate::scheme::{Rules, RulesOf, Steps};
use crate::{Error, Fingerprint, Result, Scheme};

/// An encryption of zero under the first few primes and the special ones: a public key for those
/// levels.
pub(crate) struct Blinder<S: Scheme> {
    key: PublicKey<S>,
    checked: OnceLock<()>,
}

impl<S: Scheme> Blinder<S> {
    pub(crate) fn of_public_key(key: &PublicKey<S>) -> Self {
        Self { key: key.clone(), checked: OnceLock::from(()) }
    }

    /// `None` unless one of `keys` has more than one digit.
    pub(crate) fn of_last_digit(keys: &EvaluationKeys<S>) -> Option<Self> {
        let zero =
            keys.by_purpose.values().min_by_key(|it| Reverse(it.level()))?.encryption_of_zero()?;
        let key =
            PublicKey(Batch { key: keys.key, ..zero.with(keys.context(), zero.polys.clone()) });
        Some(Self { key, checked: OnceLock::new() })
    }

    pub(crate) fn is_for(&self, key: Option<Fingerprint>) -> bool {
        Fingerprint::join(self.key.key_fingerprint(), key).is_ok()
    }

    /// The most primes that a ciphertext may have.
    pub(crate) fn primes(&self) -> usize {
        self.key.0.shape().basis.head()
    }

    fn blind(&self, x: &Ciphertext<S>) -> Result<Ciphertext<S>> {
        if self.checked.get().is_none() {
            check_looks_random(&self.key.0)?;
            _ = self.checked.set(());
        }
        let is_moved = matches!(x.0.operand(self.key.context()), Err(Error::DeviceMismatch));
        let x = if is_moved { x.to_context(self.key.context())? } else { x.clone() };
        let lower = lowered(&x, x.level().min(self.primes() - 1))?.ok_or(refusal(
            "the evaluation keys serve only at a level that is not known to hold it",
            "give the evaluator a public key with `with_public_key`, or `compact` it first",
        ))?;
        self.key.rerandomize(&lower).map_err(|error| match error {
            Error::NoiseExhausted { .. } => refusal(
                "it has no noise budget left for an encryption of zero",
                "use parameters with more headroom",
            ),
            error => error,
        })
    }
}

/// x at `level`, if its values are sure to survive there.
fn lowered<S: Scheme>(x: &Ciphertext<S>, level: usize) -> Result<Option<Ciphertext<S>>> {
    let context = x.context();
    if level == x.level() {
        return Ok(Some(x.clone()));
    }
    if !RulesOf::<S>::survives_at(context.params().setting(), &x.0.parts(), level) {
        return Ok(None);
    }
    let (engine, encoder) = (context.engine(), context.encoder());
    let steps = Steps { engine, encoder, strict: true, ignores_noise: false };
    let lower = Batch::of(context, RulesOf::<S>::switch_to(&steps, x.0.parts(), level)?);
    Ok(Some(Ciphertext(lower.made_from([&x.0].into_iter())?)).filter(|x| !x.0.is_exhausted()))
}

fn refusal(cause: &'static str, fix: &'static str) -> Error {
    FormatError::RevealingCiphertext { cause, fix }.into()
}

impl<S: Scheme> Ciphertext<S> {
    /// Whether a plaintext or a constant has entered it since it was last re-randomised. Saving it
    /// then re-randomises it, or is refused.
    pub fn needs_rerandomization(&self) -> bool {
        self.0.history.exposure > Exposure::Nothing
    }

    /// What is safe to save: itself, or a re-randomised copy.
    pub(crate) fn concealed(&self) -> Result<Cow<'_, Self>> {
        self.0.polys.check_computed()?;
        match (self.0.history.exposure, &self.0.blinder) {
            (Exposure::Nothing, _) => Ok(Cow::Borrowed(self)),
            (Exposure::ClearedSlots, _) => Err(refusal(
                "slots were cleared at the last level, where one mask leaves them readable",
                "leave two levels for `sum_slots` or `keep_slots`, or use \
                 `rerandomize_with_flooding`",
            )),
            _ if self.size() > 2 => Err(refusal(
                "it has more than two polynomials, which cannot be re-randomised",
                "`relinearize` it first",
            )),
            (_, Some(blinder)) => blinder.blind(self).map(Cow::Owned),
            (_, None) => Err(refusal(
                "no key is at hand to re-randomise it",
                "give the evaluator a public key with `with_public_key`, or use \
                 `PublicKey::rerandomize`; if its plaintexts and constants are no secret, use \
                 `public_plaintexts`",
            )),
        }
    }

    /// Without all that version 1 of the format has no field for, and so as if it exposed nothing.
    pub(crate) fn without_history(&self) -> Self {
        let history =
            History { has_exact_estimate: self.0.history.has_exact_estimate, ..History::default() };
        // Parties refuse these by their history, and so must by their noise.
        let History { is_unverified, exposure, .. } = self.0.history;
        let is_refused = self.context().params().parties() > 1
            && (is_unverified || exposure == Exposure::ClearedSlots);
        let noise = if is_refused { Estimate::UNKNOWN } else { self.0.noise.without_remarks() };
        Self(Batch { history, noise, slack: 0, ..self.0.clone() })
    }
}

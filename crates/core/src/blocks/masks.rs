//! Clearing slots, so that a reply shows only its results.

use super::values::Values;
use super::{check_len, check_levels, kind, row_for};
use crate::program::Mode;
use crate::rlwe::Exposure;
use crate::rns::Kind;
use crate::{Ciphertext, Evaluator, Plaintext, Result, Scheme, bounded};

/// The products that clear a slot. A CKKS mask is not quite zero there, and anyone can work out its
/// error e, about the root of n over the scale. Whoever decrypts would read a value v from e v once
/// v is above about 100. The e^2 v that two masks leave is far below the noise of a rescale.
pub(super) fn masks<S: Scheme>() -> u32 {
    if kind::<S>() == Kind::Ckks { 2 } else { 1 }
}

impl<S: Scheme> Evaluator<S> {
    /// x with zeros in all but these slots. It needs [`Needs::keep_slots`](crate::Needs::keep_slots).
    ///
    /// CKKS takes two levels, since one product with zeros and ones leaves the other slots readable
    /// to whoever decrypts. With one level left it does take one, but the result can then be saved
    /// only after flooding.
    pub fn keep_slots(
        &self,
        x: &Ciphertext<S>,
        slots: impl IntoIterator<Item = usize>,
    ) -> Result<Ciphertext<S>> {
        let (params, mut mask) = (self.context().params(), vec![0]);
        row_for(params, 1)?;
        for slot in bounded::collect("slots", slots)? {
            check_len::<S>(slot.saturating_add(1), params.degree())?;
            mask.resize(mask.len().max(slot + 1), 0);
            mask[slot] = 1;
        }
        check_levels::<S>(1, x.level())?;
        let is_short = check_levels::<S>(masks::<S>(), x.level()).is_err();
        (0..if is_short { 1 } else { masks::<S>() }).try_fold(x.clone(), |x, _| {
            let mut mask = self.mask(&mask, &x)?;
            if is_short {
                mask.0.history.exposure = Exposure::ClearedSlots;
            }
            self.settle(self.plain_term(&x, &mask)?)
        })
    }

    /// A plaintext to meet x, with these zeros and ones in its first slots.
    pub(super) fn mask(&self, bits: &[i8], x: &Ciphertext<S>) -> Result<Plaintext<S>> {
        let (context, scale) = (self.context(), x.0.scale());
        let mut mask = match self.mode() {
            Mode::Sketching => x.plain_placeholder(),
            _ => Values::small::<S>(bits).encode(context, bits.len(), (x.level(), scale))?,
        };
        if kind::<S>() == Kind::Ckks {
            mask.0.noise = context.params().noise().mask(scale);
        }
        Ok(mask)
    }
}

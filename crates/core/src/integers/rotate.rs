//! Moving slots, which form two rows of n/2.

use crate::{Ciphertext, Error, EvaluationKeysBuilder, Evaluator, IntegerScheme, Result};

impl<S: IntegerScheme> Evaluator<S> {
    /// Rotates both rows of slots left by `step`, or right if it is negative; |step| < n/2.
    pub fn rotate_rows(&self, x: &Ciphertext<S>, step: i64) -> Result<Ciphertext<S>> {
        self.check_slots()?;
        self.rotate_by(x, step)
    }

    /// [`rotate_rows`](Self::rotate_rows) by each of `steps`, from one decomposition of x; see
    /// [`apply_galois_hoisted`](Self::apply_galois_hoisted).
    pub fn rotate_rows_hoisted(
        &self,
        x: &Ciphertext<S>,
        steps: impl IntoIterator<Item = i64>,
    ) -> Result<Vec<Ciphertext<S>>> {
        self.check_slots()?;
        self.rotate_by_each(x, steps)
    }

    /// Swaps the two rows of slots.
    pub fn rotate_columns(&self, x: &Ciphertext<S>) -> Result<Ciphertext<S>> {
        self.check_slots()?;
        self.apply_galois(x, self.context().params().column_element())
    }

    fn check_slots(&self) -> Result<()> {
        self.context().params().supports_batching().then_some(()).ok_or(Error::BatchingUnsupported)
    }
}

impl<S: IntegerScheme> EvaluationKeysBuilder<'_, S> {
    /// The key that swaps the two rows.
    pub fn column_rotation(self) -> Self {
        self.reflection()
    }
}

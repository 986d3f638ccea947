//! Plaintexts to integers, within the declared range.

use super::encode::slot_positions;
use crate::arith::{Wiped, declassify, if_negative};
use crate::backend::Op;
use crate::{IntegerScheme, Plaintext, Result, ValueError};

impl<S: IntegerScheme> Plaintext<S> {
    /// Waits, and returns the slots: n for each item, one item after another.
    ///
    /// Under a [declared range](crate::Params::largest_value), a value past it is an error, and so is
    /// a negative one. Without one, the values are those mod t, in `[0, t)`.
    pub fn decode(&self) -> Result<Vec<u64>> {
        self.unsigned(self.decode_unchecked()?, "decode_signed")
    }

    /// [`decode`](Self::decode), with the upper half of `[0, t)` read as negative.
    pub fn decode_signed(&self) -> Result<Vec<i64>> {
        self.signed(self.decode_unchecked()?)
    }

    /// The slots mod t, in `[0, t)`, whatever range is declared.
    pub fn decode_unchecked(&self) -> Result<Vec<u64>> {
        let (positions, engine) = (slot_positions(self.context())?, self.context().engine());
        let values =
            Wiped(engine.download(&engine.run_secret(Op::Forward(self.0.polys.clone()))?)?);
        let mut slots = Vec::with_capacity(values.len());
        for item in values.chunks_exact(positions.len()) {
            slots.extend(positions.iter().map(|&position| item[position as usize]));
        }
        Ok(slots)
    }

    /// Waits, and returns the coefficients as [`decode`](Self::decode) does the slots.
    pub fn coefficients(&self) -> Result<Vec<u64>> {
        self.unsigned(self.coefficients_unchecked()?, "coefficients_signed")
    }

    /// [`coefficients`](Self::coefficients), with the upper half of `[0, t)` read as negative.
    pub fn coefficients_signed(&self) -> Result<Vec<i64>> {
        self.signed(self.coefficients_unchecked()?)
    }

    /// The coefficients mod t, in `[0, t)`, whatever range is declared.
    pub fn coefficients_unchecked(&self) -> Result<Vec<u64>> {
        self.0.words()
    }

    fn unsigned(&self, residues: Vec<u64>, signed: &'static str) -> Result<Vec<u64>> {
        let mut residues = Wiped(residues);
        self.check_range(&residues)?;
        if let Some(largest) = self.context().params().largest_value()
            && let Some((item, slot)) = self.first_negative(&residues, |it| largest as i64 - it)
        {
            return Err(ValueError::NegativeResult { item, slot, signed }.into());
        }
        Ok(std::mem::take(&mut residues.0))
    }

    fn signed(&self, residues: Vec<u64>) -> Result<Vec<i64>> {
        let (residues, centre) = (Wiped(residues), self.centring());
        self.check_range(&residues)?;
        Ok(residues.iter().map(|&residue| centre(residue as i64)).collect())
    }

    fn check_range(&self, residues: &[u64]) -> Result<()> {
        let Some(largest) = self.context().params().largest_value() else { return Ok(()) };
        let (centre, bound) = (self.centring(), largest as i64);
        let margins = |residue| (bound - centre(residue)) | (bound + centre(residue));
        self.first_negative(residues, margins).map_or(Ok(()), |(item, slot)| {
            Err(ValueError::ResultPastRange { item, slot, largest: largest as f64 }.into())
        })
    }

    fn centring(&self) -> impl Fn(i64) -> i64 {
        let t = self.context().params().plain_modulus();
        let (largest, wrap) = ((t as i64 - 1) / 2, if_negative(t));
        move |residue| residue - wrap(largest - residue)
    }

    /// The item and the slot where `f` is first negative. If it never is, the time tells nothing.
    fn first_negative(&self, residues: &[u64], f: impl Fn(i64) -> i64) -> Option<(usize, usize)> {
        let mut all = residues.iter().map(|&residue| f(residue as i64));
        let is_any = declassify(all.clone().fold(0, |signs, it| signs | it) < 0);
        let (index, n) =
            (is_any.then(|| all.position(|it| it < 0))??, self.context().params().degree());
        Some((index / n, index % n))
    }
}

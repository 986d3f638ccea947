//! A ciphertext that is far below the flood while every layer keeps to its range, and above it once one does not.
//!
//! A series is wrong just outside its range, long before it is huge, so the outputs alone cannot show that. For an
//! argument x, five steps of z -> z^2 - 2 from 5^(1/2) x stay within 2 up to |x| = 0.89, and reach 2^22 at 1.
//! Beyond that they only grow, or overflow into noise. They are never negative there, so no two layers cancel.

use cyclotome_core::{Ciphertext, Ckks, Evaluator};

use crate::envelope::REPLY_SCALE;
use crate::error::Result;

/// The levels that it takes, before the one that it shares with the mask of the outputs.
pub(crate) const DEPTH: usize = 5;
/// What 1 becomes in a reply. A client then refuses from about |x| = 0.98 on, and surely from 1.
const GAIN: f64 = 1.0 / (1u64 << 31) as f64;

/// The sum over all layers so far, one level above the lowest.
#[derive(Default)]
pub(crate) struct Sentinel(Option<Ciphertext<Ckks>>);

impl Sentinel {
    pub fn watch(&mut self, evaluator: &Evaluator<Ckks>, x: &Ciphertext<Ckks>) -> Result<()> {
        let params = evaluator.context().params();
        let mut z = evaluator.mod_switch_to(x, params.lowest_level() + 1 + DEPTH)?;
        for step in 0..DEPTH {
            let square = evaluator.square(&z)?;
            let square =
                if step == 0 { evaluator.multiply_constant(&square, 5.0)? } else { square };
            z = evaluator.sub_constant(&square, 2.0)?;
        }
        // Its exact size does not matter, so a whole factor and a new scale stand in for a product.
        let scale = REPLY_SCALE * params.primes()[z.level()] as f64;
        let z = evaluator
            .multiply_constant(&z, (GAIN * scale / z.scale()).ceil())?
            .with_scale(scale)?;
        self.0 = Some(self.0.iter().try_fold(z, |z, sum| evaluator.add(sum, &z))?);
        Ok(())
    }

    /// What to add to a reply. It is imaginary, where no output is.
    pub fn finish(self, evaluator: &Evaluator<Ckks>) -> Result<Option<Ciphertext<Ckks>>> {
        let quarter_turn = evaluator.context().params().slots() as i64;
        Ok(self
            .0
            .map(|sum| evaluator.multiply_monomial(&evaluator.rescale(&sum)?, quarter_turn))
            .transpose()?)
    }
}

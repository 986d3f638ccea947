//! ModDown and rescaling in NTT form. Only the dropped rows are transformed back. `mod_up` raises
//! them to the primes that stay, and `forward_tiles` adds the result to those rows.

use cyclotome_core::backend::Conversion;

use super::{Launcher, View};
use crate::Result;
use crate::cuda::args::{ForwardTilesArgs, ModUpArgs};

impl Launcher<'_> {
    pub fn divide(&self, input: View, conversion: Conversion, out: View) -> Result<()> {
        self.in_chunks(out.shape.batch, [input.shape], |items, [partial]| {
            let input = input.items(&items);
            self.inverse_tiles(input, None, out.shape.basis.rows(), partial)?;
            self.finish_division(input, partial, conversion, out.items(&items))
        })
    }

    /// `values` has the rows that stay, and `partial` those that go. `out` holds the correction
    /// in between, so it is neither of them.
    pub fn finish_division(
        &self,
        values: View,
        partial: View,
        conversion: Conversion,
        out: View,
    ) -> Result<()> {
        self.correct(partial, conversion, false, out)?;
        let sources = self.converter(Some((conversion, partial.shape.basis.head()))).0.sources;
        let values = values.rows();
        let args = ForwardTilesArgs { values, sources, ..self.forward_args(out, out) };
        self.forward_tiles(&args, out)
    }

    /// From the partial rows that go to partial rows of what is added to those that stay. Returns
    /// whether these are packed.
    pub fn correct(
        &self,
        partial: View,
        conversion: Conversion,
        may_pack: bool,
        out: View,
    ) -> Result<bool> {
        let (whole, work_rows) = self.converter(Some((conversion, partial.shape.basis.head())));
        let (mut converter, kept) = (whole, out.shape.basis.rows());
        converter.sources = whole.sources.skip(kept);
        converter.first_result = (work_rows - kept) as u32;
        let steps = &mut converter.steps[..whole.step_count as usize];
        for (index, step) in steps.iter_mut().rev().enumerate() {
            step.first_source -= kept as u32;
            match index {
                0 => (step.first_target, step.accumulates) = (converter.first_result, 0),
                _ => step.first_target -= kept as u32,
            }
        }
        let args = self.mod_up_args(partial, out);
        let packs = may_pack && self.split.packs();
        let args = ModUpArgs { converter, partial: 1, packs: packs.into(), ..args };
        let last = converter.steps[whole.step_count as usize - 1];
        let sources = (last.montgomery == 1).then_some(work_rows - kept);
        self.mod_up(args, work_rows, sources, out).map(|()| packs)
    }
}

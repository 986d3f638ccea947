//! The last pass of an inverse transform, with sums and a base conversion after it.

use cyclotome_core::backend::{Conversion, Shape};

use super::{Launcher, View, rows_of};
use crate::Result;
use crate::cuda::args::{InverseColumnsArgs, PanelShape};
use crate::cuda::driver::{Grid, Kernel};

/// What happens to coefficients on their way out of an inverse transform, in this order.
#[derive(Clone, Copy, Default)]
pub struct Epilogue {
    pub early_addend: Option<View>,
    pub conversion: Option<Conversion>,
    /// Added after the conversion, which must end in data primes. A division in registers also takes
    /// one under t, and scales it.
    pub late_addend: Option<View>,
    /// Applied to the late addend.
    pub element: Option<u32>,
    /// Takes the place of the last polynomial, in a layout whose digits are single rows.
    pub digits: Option<View>,
}

impl Launcher<'_> {
    /// The launch of `divide_columns`, if the conversion is a ModDown by one prime.
    pub fn division_in_registers(
        &self,
        input: Shape,
        conversion: Option<Conversion>,
    ) -> Option<((PanelShape, Grid), u32)> {
        let division = conversion.filter(|&it| it == Conversion::ModDown)?;
        let converter = self.ring.converter(division, input.basis.head())?;
        converter.has_one_source().then(|| self.split.division_panels(input))?
    }

    pub fn inverse_columns(&self, input: View, epilogue: Epilogue, out: View) -> Result<()> {
        let primes = input.shape.basis.head();
        let (converter, shared_rows) = self.converter(epilogue.conversion.map(|c| (c, primes)));
        let shape = Shape { batch: out.shape.batch, ..input.shape };
        let in_registers = self.division_in_registers(shape, epilogue.conversion);
        let is_unscaled = epilogue.late_addend.is_some_and(|it| it.shape.basis != out.shape.basis);
        let name = if in_registers.is_some() { "divide_columns" } else { "inverse_columns" };
        let ((panel, grid), row_groups) =
            in_registers.unwrap_or_else(|| (self.split.panels(shape, shared_rows), 1));
        let args = InverseColumnsArgs {
            extent: self.extent(shape),
            panel,
            input: input.rows(),
            output: out.rows(),
            converter,
            early_addend: rows_of(epilogue.early_addend),
            lifts_from: epilogue.early_addend.map_or(0, |it| self.lifts_from(it, shape)),
            late_addend: rows_of(epilogue.late_addend),
            late_converter: self
                .converter(is_unscaled.then_some((Conversion::ScalePlain, primes)))
                .0,
            digits: rows_of(epilogue.digits),
            digit_extent: epilogue.digits.map(|x| self.extent(x.shape)).unwrap_or_default(),
            late_addend_polys: epilogue.late_addend.map_or(0, |addend| addend.shape.polys as u32),
            inverse_element: self.inverse_element(epilogue.element),
            row_groups,
            unused: 0,
        };
        let variant = Some(self.split.log_height);
        self.launch(Kernel { family: "ops/inverse_columns", name, variant }, grid, &args)
    }
}

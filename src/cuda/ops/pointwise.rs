//! Operations in which a thread makes two adjacent words of the output.

use bytemuck::Pod;
use cyclotome_core::backend::Axis;
use cyclotome_core::rns::Affine;

use super::{Launcher, View, rows_of};
use crate::Result;
use crate::cuda::args::{AffineArgs, CombineArgs, Factor, KeyProductArgs, MapArgs, TensorArgs};
use crate::cuda::driver::Kernel;
use crate::cuda::geometry::pointwise_grid;

impl Launcher<'_> {
    fn pointwise(&self, name: &'static str, out: View, args: &impl Pod) -> Result<()> {
        let kernel = Kernel { family: "ops/pointwise", name, variant: None };
        self.launch(kernel, pointwise_grid(self.ring.n(), out.shape.rows(), 2), args)
    }

    /// x + y, or x - y. A missing operand is zero.
    pub fn combine(
        &self,
        x: Option<View>,
        y: Option<View>,
        subtracts: bool,
        out: View,
    ) -> Result<()> {
        let polys = |view: Option<View>| view.map_or(0, |view| view.shape.polys as u32);
        let args = CombineArgs {
            extent: self.extent(out.shape),
            left: rows_of(x),
            right: rows_of(y),
            output: out.rows(),
            left_polys: polys(x),
            right_polys: polys(y),
            subtracts: subtracts.into(),
            unused: 0,
        };
        self.pointwise("combine", out, &args)
    }

    pub fn join(&self, parts: &[View], axis: Axis, out: View) -> Result<()> {
        let mut next = 0;
        for &part in parts.iter().filter(|part| part.shape.batch > 0) {
            let start = next;
            next += if axis == Axis::Items { part.shape.batch } else { part.shape.polys };
            let place = match axis {
                Axis::Items => out.items(&(start..next)),
                Axis::Polys => out.polys(start..next),
            };
            self.combine(Some(part), None, false, place)?;
        }
        Ok(())
    }

    pub fn tensor_args(&self, left: View, right: View, out: View) -> TensorArgs {
        TensorArgs {
            extent: self.extent(out.shape),
            left: left.rows(),
            right: right.rows(),
            output: out.rows(),
            right_polys: right.shape.polys as u32,
            squares: 0,
        }
    }

    pub fn tensor(&self, left: View, right: View, out: View) -> Result<()> {
        if (left.shape.polys, right.shape.polys) != (2, 2) {
            return self.pointwise("tensor", out, &self.tensor_args(left, right, out));
        }
        let first = out.polys(0..1);
        self.pointwise("tensor_pairs", first, &self.tensor_args(left, right, first))
    }

    pub fn key_product(&self, digits: View, key: View, out: View) -> Result<()> {
        let args = KeyProductArgs {
            extent: self.extent(out.shape),
            digits: digits.rows(),
            key: key.rows(),
            output: out.rows(),
            digit_count: digits.shape.polys as u32,
            unused: 0,
        };
        self.pointwise("key_product", out, &args)
    }

    /// Launches one of the kernels that take an input and one number.
    pub fn map_rows(&self, name: &'static str, input: View, setting: u32, out: View) -> Result<()> {
        let (extent, input, output) = (self.extent(out.shape), input.rows(), out.rows());
        self.pointwise(name, out, &MapArgs { extent, input, output, setting, unused: 0 })
    }

    pub fn affine(&self, input: View, maps: &[Affine], out: View) -> Result<()> {
        let (extent, input, output) = (self.extent(out.shape), input.rows(), out.rows());
        let mut args = AffineArgs { extent, input, output, ..AffineArgs::default() };
        for (row, Affine { factor, offset }) in maps.iter().enumerate() {
            args.factors[row] = Factor { value: factor.value, quotient: factor.quotient };
            args.offsets[row] = *offset;
        }
        self.pointwise("affine", out, &args)
    }
}

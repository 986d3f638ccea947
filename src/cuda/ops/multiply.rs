//! Products of polynomials, in three launches: expand, multiply within tiles, contract.

use cyclotome_core::backend::{Conversion, Shape};

use super::passes::{Epilogue, Expansion};
use super::{Launcher, View, only_if};
use crate::Result;

/// The tile kernel keeps one operand in registers, which have room for two polynomials.
pub fn is_fused(left: View, right: Option<View>) -> bool {
    left.shape.polys.min(right.unwrap_or(left).shape.polys) <= 2
}

impl Launcher<'_> {
    pub fn bfv_multiply(
        &self,
        left: View,
        right: Option<View>,
        key: Option<View>,
        out: View,
    ) -> Result<()> {
        let (left, right) = match right {
            Some(right) if right.shape.polys > 2 => (right, Some(left)),
            _ => (left, right),
        };
        let primes = out.shape.basis.rows();
        let wide = |shape| Shape { basis: self.ring.product_basis(primes), ..shape };
        let right_shape = right.unwrap_or(left).shape;
        let product = Shape { polys: left.shape.polys + right_shape.polys - 1, ..out.shape };
        let [digits, switched] = self.switch_scratch(out.shape);
        let shapes = [
            wide(left.shape),
            only_if(right.is_some(), wide(right_shape)),
            wide(product),
            only_if(key.is_some(), product),
            only_if(key.is_some(), digits),
            only_if(key.is_some(), switched),
        ];
        self.in_chunks(out.shape.batch, shapes, |items, scratch| {
            let [wide_left, wide_right, wide_product, product, digits, switched] = scratch;
            let extend = |input: View, output| {
                let conversion = Some((Conversion::Extend, primes));
                Expansion { input: input.items(&items), conversion, output }
            };
            let (left, right) = (extend(left, wide_left), right.map(|x| extend(x, wide_right)));
            let (scale_down, out) = (Some(Conversion::ScaleDown), out.items(&items));
            match key {
                None => self.multiply(left, right, wide_product, scale_down, out),
                Some(key) => {
                    self.multiply(left, right, wide_product, scale_down, product)?;
                    self.switch_coefficients(product, key, None, [digits, switched], out)
                }
            }
        })
    }

    pub fn multiply_plain(&self, input: View, plain: View, out: View) -> Result<()> {
        let basis = out.shape.basis;
        let shapes = [input.shape, Shape { basis, ..plain.shape }, out.shape];
        self.in_chunks(out.shape.batch, shapes, |items, [staged, lifted, product]| {
            let conversion = Some((Conversion::CentrePlain, basis.rows()));
            let left = Expansion { input: input.items(&items), conversion: None, output: staged };
            let right = Expansion { input: plain.items(&items), conversion, output: lifted };
            self.multiply(left, Some(right), product, None, out.items(&items))
        })
    }

    /// Without `right` it squares.
    fn multiply(
        &self,
        left: Expansion,
        right: Option<Expansion>,
        product: View,
        conversion: Option<Conversion>,
        out: View,
    ) -> Result<()> {
        self.expand(left, right)?;
        let mut args = self.tensor_args(left.output, right.unwrap_or(left).output, product);
        args.squares = right.is_none().into();
        self.tiles(("tensor", "tensor_tiles"), product.row_sets(), &args)?;
        self.contract(product, Epilogue { conversion, ..Epilogue::default() }, out)
    }
}

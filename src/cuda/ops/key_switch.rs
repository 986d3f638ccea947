//! Inner products with a key, in three launches: expand, multiply within tiles, contract.

use cyclotome_core::backend::{Conversion, Shape};

use super::passes::{Epilogue, Expansion};
use super::{Launcher, View};
use crate::Result;

impl Launcher<'_> {
    /// The scratch that switching the keys of `shape` needs: its digits, and their product.
    pub fn switch_scratch(&self, shape: Shape) -> [Shape; 2] {
        let primes = shape.basis.rows();
        [primes, 2].map(|polys| Shape { polys, basis: self.ring.key_basis(primes), ..shape })
    }

    pub fn switch_key(
        &self,
        input: View,
        key: View,
        element: Option<u32>,
        out: View,
    ) -> Result<()> {
        self.in_chunks(out.shape.batch, self.switch_scratch(out.shape), |items, scratch| {
            self.switch_chunk(input.items(&items), key, element, scratch, out.items(&items))
        })
    }

    pub fn switch_chunk(
        &self,
        input: View,
        key: View,
        element: Option<u32>,
        [digits, product]: [View; 2],
        out: View,
    ) -> Result<()> {
        let last = input.shape.polys - 1;
        self.expand_digits(input.polys(last..last + 1), element, digits)?;
        self.key_product_tiles(digits, key, product)?;
        let epilogue = Epilogue {
            conversion: Some(Conversion::DivideBySpecial),
            late_addend: Some(input.polys(0..last)),
            element,
            ..Epilogue::default()
        };
        self.contract(product, epilogue, out)
    }

    pub fn keyed_sum(
        &self,
        input: View,
        key: View,
        addend: View,
        conversion: Option<Conversion>,
        out: View,
    ) -> Result<()> {
        let shapes = [input.shape, Shape { polys: key.shape.polys, ..input.shape }];
        self.in_chunks(out.shape.batch, shapes, |items, [staged, product]| {
            let input = input.items(&items);
            self.expand(Expansion { input, conversion: None, output: staged }, None)?;
            self.key_product_tiles(staged, key, product)?;
            let early_addend = Some(addend.items(&items));
            let epilogue = Epilogue { early_addend, conversion, ..Epilogue::default() };
            self.contract(product, epilogue, out.items(&items))
        })
    }

    fn key_product_tiles(&self, digits: View, key: View, out: View) -> Result<()> {
        let args = self.key_product_args(digits, key, out);
        self.tiles(("key_product", "key_product_tiles"), row_sets(out), &args)
    }
}

/// The rows of one polynomial of each item: a fused tile kernel makes the others in the same block.
pub fn row_sets(view: View) -> usize {
    view.shape.batch * view.shape.basis.rows()
}

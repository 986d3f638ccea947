//! Key switching: ModUp of the digits, their inner product with a key, and ModDown.
//!
//! On coefficients that is three launches: `mod_up`, a key product and `inverse_columns`. On values
//! it is five, since `inverse_tiles` comes first and ModDown takes two; only the rows that change
//! base leave the NTT form. Transformed digits reach memory only for hoisting.
//!
//! See Han and Ki, "Better Bootstrapping for Approximate Homomorphic Encryption", CT-RSA 2020.

use cyclotome_core::backend::{Conversion, Shape};

use super::inverse_columns::Epilogue;
use super::key_product::Terms;
use super::mod_up::Origin;
use super::{Launcher, View, only_if};
use crate::Result;
use crate::cuda::args::{ForwardTilesArgs, ProductArgs};

impl Launcher<'_> {
    /// The scratch that switching the keys of `shape` needs: its digits, and their product.
    pub fn switch_scratch(&self, shape: Shape) -> [Shape; 2] {
        let primes = shape.basis.rows();
        let basis = self.ring.key_basis(primes);
        [self.ring.digit_count(primes), 2].map(|polys| Shape { polys, basis, ..shape })
    }

    /// On values, it rescales if `out` has one prime fewer than `input`.
    pub fn switch_key(
        &self,
        input: View,
        key: View,
        element: Option<u32>,
        out: View,
    ) -> Result<()> {
        let last = Shape { polys: 1, basis: input.shape.basis, ..out.shape };
        let [digits, product] = self.switch_scratch(last);
        if !self.ring.keeps_values() {
            return self.in_chunks(out.shape.batch, [digits, product], |items, scratch| {
                let (input, out) = (input.items(&items), out.items(&items));
                self.switch_coefficients(input, key, element, scratch, out)
            });
        }
        let shapes = [last, digits, product];
        self.in_chunks(out.shape.batch, shapes, |items, scratch| {
            let input = input.items(&items);
            self.inverse_tiles(input.split_last().1, element, 0, scratch[0])?;
            self.switch_values(Terms::of_values(input, element), key, scratch, out.items(&items))
        })
    }

    /// The relinearized product in NTT form. It rescales if `out` has one prime fewer than the
    /// operands.
    pub fn tensor_relin(&self, left: View, right: View, key: View, out: View) -> Result<()> {
        let tensor = Shape { polys: 3, basis: left.shape.basis, ..out.shape };
        let [digits, product] = self.switch_scratch(tensor);
        // Sums in words form the product themselves. If they suit one item, they suit any run.
        let written = only_if(self.word_sums(Shape { batch: 1, ..product }, key).is_none(), tensor);
        let shapes = [written, Shape { polys: 1, ..tensor }, digits, product];
        self.in_chunks(out.shape.batch, shapes, |items, [tensor, scratch @ ..]| {
            let [left, right] = [left, right].map(|it| it.items(&items));
            let args = ProductArgs {
                extent: self.extent(scratch[0].shape),
                left: left.rows(),
                right: right.rows(),
                output: tensor.rows(),
                partial: scratch[0].rows(),
            };
            let (name, terms) = if self.word_sums(scratch[2].shape, key).is_some() {
                ("last_product_tiles", Terms { factors: Some([left, right]), ..Terms::default() })
            } else {
                ("product_tiles", Terms::of_values(tensor, None))
            };
            self.tiles(("ops/tiles", name), scratch[0].row_sets(), 1, &args)?;
            self.switch_values(terms, key, scratch, out.items(&items))
        })
    }

    pub fn digits(&self, input: View, out: View) -> Result<()> {
        if !self.ring.keeps_values() {
            self.mod_up_digits(input, Origin::Coefficients(None), false, out)?;
            return self.forward_tiles(&self.forward_args(out, out), out);
        }
        self.in_chunks(out.shape.batch, [input.shape], |items, [partial]| {
            self.transform_digits(input.items(&items), partial, out.items(&items))
        })
    }

    /// From values to those of their digits. `partial` is scratch.
    fn transform_digits(&self, input: View, partial: View, out: View) -> Result<()> {
        self.inverse_tiles(input, None, 0, partial)?;
        self.mod_up_digits(partial, Origin::Partial { skips_own: true }, false, out)?;
        let (values, digit_size) = (input.rows(), self.ring.digit_size() as u32);
        let args = ForwardTilesArgs { values, digit_size, ..self.forward_args(out, out) };
        self.tiles(("ops/tiles", "digit_tiles"), out.shape.rows(), 1, &args)
    }

    pub fn giant_step(
        &self,
        input: View,
        key: View,
        element: u32,
        sum: Option<View>,
        out: View,
    ) -> Result<()> {
        let raised = Shape { polys: 1, ..out.shape };
        let divided = Shape { basis: self.ring.data_basis(raised.basis.head()), ..raised };
        let shapes = [raised, divided, self.switch_scratch(divided)[0]];
        self.in_chunks(out.shape.batch, shapes, |items, [dropped, divided, digits]| {
            let ((first, second), [partial]) =
                (input.items(&items).split_last(), dropped.carve([divided.shape]));
            self.inverse_tiles(second, None, divided.shape.basis.rows(), dropped)?;
            self.finish_division(second, dropped, Conversion::ModDown, divided)?;
            let (sum, element) = (sum.map(|it| it.items(&items)), Some(element));
            let mut terms = Terms { raised: Some(first), sum, element, ..Terms::default() };
            // Only centred digits commute with an automorphism.
            if self.ring.is_hybrid() {
                self.inverse_tiles(divided, element, 0, partial)?;
                self.mod_up_digits(partial, Origin::Partial { skips_own: true }, false, digits)?;
                (terms.partial, terms.values) = (Some(digits), Some(divided));
            } else {
                self.transform_digits(divided, partial, digits)?;
                terms.values = Some(digits);
            }
            self.key_product_tiles(terms, key, raised.basis.rows(), out.items(&items))
        })
    }

    pub fn switch_coefficients(
        &self,
        input: View,
        key: View,
        element: Option<u32>,
        [digits, product]: [View; 2],
        out: View,
    ) -> Result<()> {
        let (addend, last) = input.split_last();
        // Under an automorphism every tile would gather the whole row, word by word.
        let is_direct = element.is_none()
            && !self.ring.is_hybrid()
            && self.split.reads_coefficients(product.row_sets());
        if !is_direct {
            self.mod_up_digits(last, Origin::Coefficients(element), false, digits)?;
        }
        let partial = Some(if is_direct { last } else { digits });
        let terms = Terms { partial, is_direct, addend: Some(addend), element, ..Terms::default() };
        self.end_on_coefficients(terms, key, product, out)
    }

    /// `partial` already holds the polynomial to switch, and `terms` has all but its digits.
    fn switch_values(
        &self,
        terms: Terms,
        key: View,
        [partial, digits, product]: [View; 3],
        out: View,
    ) -> Result<()> {
        let is_packed = self.split.packs() && self.word_sums(product.shape, key).is_some();
        self.mod_up_digits(partial, Origin::Partial { skips_own: true }, is_packed, digits)?;
        let terms = Terms { partial: Some(digits), is_packed, ..terms };
        self.end_on_values(terms, key, product, out)
    }

    pub fn end_on_coefficients(
        &self,
        terms: Terms,
        key: View,
        product: View,
        out: View,
    ) -> Result<()> {
        self.key_product_tiles(Terms { addend: None, ..terms }, key, 0, product)?;
        let epilogue = Epilogue {
            conversion: Some(Conversion::ModDown),
            late_addend: terms.addend,
            element: terms.element,
            ..Epilogue::default()
        };
        self.inverse_columns(product, epilogue, out)
    }

    /// The addend joins the product times the special primes, which the division takes off exactly.
    fn end_on_values(&self, terms: Terms, key: View, product: View, out: View) -> Result<()> {
        let kept = out.shape.basis.rows();
        let conversion = match kept < product.shape.basis.head() {
            true => Conversion::ModDownAndRescale,
            false => Conversion::ModDown,
        };
        self.key_product_tiles(terms, key, kept, product)?;
        self.finish_division(product, product, conversion, out)
    }
}

//! The inner product with a key within tiles, and the sums that encrypt and decrypt.

use cyclotome_core::backend::{Conversion, Shape};

use super::forward_columns::Prologue;
use super::inverse_columns::Epilogue;
use super::{Launcher, View, rows_of};
use crate::Result;
use crate::cuda::args::KeyTileArgs;

/// The operands of a key product, other than the key; see `KeyTileArgs`.
#[derive(Clone, Copy, Default)]
pub struct Terms {
    pub partial: Option<View>,
    /// Whether `partial` holds coefficients instead, whose rows are the digits.
    pub is_direct: bool,
    /// Whether `partial` is packed under narrow primes. Only sums in words can read that.
    pub is_packed: bool,
    pub values: Option<View>,
    pub addend: Option<View>,
    /// Two pairs whose product stands for `addend` and `values`. Only sums in words can form it.
    pub factors: Option<[View; 2]>,
    pub raised: Option<View>,
    pub sum: Option<View>,
    pub element: Option<u32>,
}

impl Terms {
    /// The last polynomial of `input` is switched, and the others are added.
    pub fn of_values(input: View, element: Option<u32>) -> Self {
        let (addend, last) = input.split_last();
        Self { values: Some(last), addend: Some(addend), element, ..Self::default() }
    }
}

impl Launcher<'_> {
    /// The first `value_rows` rows of `out` become values, and the others are partial.
    pub fn key_product_tiles(
        &self,
        terms: Terms,
        key: View,
        value_rows: usize,
        out: View,
    ) -> Result<()> {
        let args = KeyTileArgs {
            extent: self.extent(out.shape),
            partial: rows_of(terms.partial),
            values: rows_of(terms.values),
            addend: rows_of(terms.addend),
            left: rows_of(terms.factors.map(|[left, _]| left)),
            right: rows_of(terms.factors.map(|[_, right]| right)),
            raised: rows_of(terms.raised),
            sum: rows_of(terms.sum),
            key: key.rows(),
            output: out.rows(),
            digit_count: key.shape.batch as u32,
            digit_size: self.ring.digit_size() as u32,
            addend_polys: terms.addend.map_or(0, |addend| addend.shape.polys as u32),
            element: terms.element.unwrap_or(1),
            value_rows: value_rows as u32,
            is_packed: terms.is_packed.into(),
        };
        let is_giant = terms.raised.is_some();
        if terms.partial.is_some()
            && !(is_giant || terms.is_direct)
            && let Some(groups) = self.word_sums(out.shape, key)
        {
            let name = if groups == 1 { "key_words" } else { "key_words_two_groups" };
            return self.tiles(("ops/key_words", name), out.row_sets(), groups, &args);
        }
        let groups = if is_giant { 1 } else { self.split.key_warp_groups(out.row_sets()) };
        let name = match groups {
            _ if is_giant => "key_giant",
            _ if terms.is_direct => "key_direct",
            1 => "key_one_group",
            2 => "key_two_groups",
            _ => "key_four_groups",
        };
        self.tiles(("ops/key_product", name), out.row_sets(), groups, &args)
    }

    /// The warp groups of `kernels/ops/key_words.cu`, if it suits such a product with `key`. Three
    /// rows in four have to use doubles.
    pub fn word_sums(&self, product: Shape, key: View) -> Option<usize> {
        let Shape { batch, polys, basis } = product;
        let doubles = basis.modulus_indices().filter(|&it| self.stream.tables.uses_doubles(it));
        let suits = polys == 2 && 4 * doubles.count() >= 3 * basis.rows();
        self.split.word_warp_groups(batch * basis.rows(), key.shape.batch).filter(|_| suits)
    }

    pub fn keyed_sum(
        &self,
        input: View,
        key: View,
        addend: View,
        conversion: Option<Conversion>,
        message: Option<View>,
        out: View,
    ) -> Result<()> {
        let terms = Shape { basis: key.shape.basis, ..input.shape };
        let product = Shape { polys: key.shape.polys, ..terms };
        let scales_apart = message.is_some_and(|it| it.shape.basis != out.shape.basis)
            && self.division_in_registers(product, conversion).is_none();
        let shapes = [terms, product, Shape { polys: scales_apart.into(), ..out.shape }];
        self.in_chunks(out.shape.batch, shapes, |items, [partial, product, scaled]| {
            let input = input.items(&items);
            self.forward_columns(Prologue { input, conversion: None, output: partial }, None)?;
            let terms = Terms { partial: Some(partial), ..Terms::default() };
            self.key_product_tiles(terms, key, 0, product)?;
            let early_addend = Some(addend.items(&items));
            let mut late_addend = message.map(|it| it.items(&items));
            if scales_apart && let Some(plain) = late_addend.replace(scaled) {
                self.convert(plain, Conversion::ScalePlain, out.shape.basis.head(), scaled)?;
            }
            let epilogue =
                Epilogue { early_addend, conversion, late_addend, ..Epilogue::default() };
            self.inverse_columns(product, epilogue, out.items(&items))
        })
    }
}

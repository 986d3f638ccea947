//! A plain matrix times an encrypted vector.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::shape::Layout;
use super::{Diagonals, Map, Matrix, Shape};
use crate::error::bounded;
use crate::scheme::linear_map::Weights;
use crate::scheme::{Rules, RulesOf};
use crate::{BlockError, Ciphertext, Context, Evaluator, Params, Result, Scheme};

/// The diagonals of a [`Matrix`] under given parameters, for any number of calls to
/// [`Evaluator::multiply_matrix`]. Clones share their memory.
#[derive(Clone)]
pub struct EncodedMatrix<S: Scheme>(Arc<Inner<S>>);

struct Inner<S: Scheme> {
    params: Params<S>,
    depth: u32,
    /// The ciphertexts that an input spans.
    inputs: usize,
    before: Option<Map<S>>,
    /// For each part of the result, the parts of the input that it reads, and how.
    blocks: Vec<Vec<(usize, Map<S>)>>,
    after: Option<Map<S>>,
}

impl<S: Scheme> EncodedMatrix<S> {
    fn new(
        context: &Context<S>,
        (shape, layout): (&Shape, &Layout),
        is_outline: bool,
        mut block: impl FnMut((usize, usize), &Diagonals) -> Result<Map<S>>,
    ) -> Result<Self> {
        let mask = |it: &Option<Diagonals>, len| {
            it.as_ref().map(|it| Map::mask(context, it, len, is_outline)).transpose()
        };
        let mut blocks = Vec::from_iter((0..shape.rows.div_ceil(layout.slots)).map(|_| Vec::new()));
        for (&at, diagonals) in &layout.blocks {
            blocks[at.0].push((at.1, block(at, diagonals)?));
        }
        Ok(Self(Arc::new(Inner {
            params: context.params().clone(),
            depth: shape.depth(),
            inputs: shape.columns.div_ceil(layout.slots),
            before: mask(&layout.before, shape.columns)?,
            blocks,
            after: mask(&layout.after, shape.rows)?,
        })))
    }

    /// One that has the noise of a matrix with such weights, for an evaluator that computes nothing.
    pub(in crate::circuits) fn outline(
        context: &Context<S>,
        shape: &Shape,
        weights: Weights,
    ) -> Result<Self> {
        let layout = shape.layout(context.params())?;
        Self::new(context, (shape, &layout), true, |_, it| Ok(Map::outline(context, it, weights)))
    }

    /// The ciphertexts that an input spans.
    pub fn input_parts(&self) -> usize {
        self.0.inputs
    }

    /// The ciphertexts that a result spans.
    pub fn output_parts(&self) -> usize {
        self.0.blocks.len()
    }
}

impl<S: Scheme> Context<S> {
    /// Lays out the diagonals of `matrix`. BFV and BGV encode them now. CKKS encodes them when a product
    /// first meets a level, and keeps that for its last four levels and scales.
    pub fn encode_matrix(&self, matrix: &Matrix<S>) -> Result<EncodedMatrix<S>> {
        let (Matrix { shape, entries, .. }, params) = (matrix, self.params());
        let layout = shape.layout(params)?;
        let (level, scale) = (params.top_level(), params.fresh_scale());
        entries.refuse(
            shape,
            RulesOf::<S>::first_misfit(params.setting(), &entries.values, level, scale),
        )?;

        // One rotation then moves around the whole matrix, so a period of a diagonal stands for all of it.
        let is_cyclic = [shape.rows, shape.columns, layout.slots] == [params.degree() / 2; 3];
        let rows = if is_cyclic { entries.period(shape) } else { shape.rows };
        let period = match shape.is_batched {
            _ if is_cyclic => rows,
            true => shape.stride(),
            false => layout.slots,
        };
        let blank = |(&at, it): (_, &Diagonals)| {
            Ok((at, entries.values.zeros(it.schedule.diagonals() * period)?))
        };
        let mut tables = layout.blocks.iter().map(blank).collect::<Result<BTreeMap<_, _>>>()?;
        entries.each(shape, rows, |i, j, at| {
            let (block, to, from) = layout.place(i, j);
            let (number, slot) = layout.blocks[&block].place(to, from);
            let table = tables.get_mut(&block).expect("every block has a table");
            table.copy_one(number * period + slot % period, &entries.values, at);
        });
        let extent = shape.rows.max(shape.columns).min(layout.slots);
        EncodedMatrix::new(self, (shape, &layout), false, |at, diagonals| {
            let table = tables.remove(&at).expect("every block has a table");
            Map::new(self, diagonals, table, [period, extent], entries.weights.are_secret)
        })
    }
}

#[cfg(feature = "ckks")]
impl Context<crate::Ckks> {
    /// [`encode_matrix`](Self::encode_matrix), which also encodes the diagonals now for vectors of this level
    /// and scale. The first product with one is then as fast as the others.
    pub fn encode_matrix_at(
        &self,
        matrix: &Matrix<crate::Ckks>,
        level: usize,
        scale: f64,
    ) -> Result<EncodedMatrix<crate::Ckks>> {
        self.params().check_level(level, self.params().top_level())?;
        let mut scale = crate::scheme::ckks::check_scale(self.ring(), level, scale)?;
        let encoded = self.encode_matrix(matrix)?;
        let Inner { before, blocks, after, .. } = &*encoded.0;
        let blocks = blocks.iter().flatten().map(|it| &it.1).collect();
        let stages = [Vec::from_iter(before), blocks, Vec::from_iter(after)];
        for (maps, level) in stages.iter().filter(|it| !it.is_empty()).zip((1..=level).rev()) {
            let met = scale;
            for map in maps {
                if let Map::Fused(map) = map {
                    scale = self.encoder().prepare(map, level, met)?;
                }
            }
        }
        Ok(encoded)
    }
}

impl<S: Scheme> Evaluator<S> {
    /// The matrix times the vector in the first slots of x, whatever the others hold. The result
    /// has a slot for each row, and zeros in the rest. It needs [`Matrix::needs`].
    ///
    /// In CKKS those zeros have noise like any slot, which depends on x. To hide it from whoever
    /// decrypts, flood the result.
    ///
    /// The rotations are baby steps, which are hoisted, and giant steps. CKKS keeps both in the extended
    /// basis, and divides once. Its estimate counts the real sizes of the weights, and a saved result
    /// shows one that follows from the shape; `docs/ranges.md` has the details.
    pub fn multiply_matrix(
        &self,
        matrix: &EncodedMatrix<S>,
        x: &Ciphertext<S>,
    ) -> Result<Ciphertext<S>> {
        match (matrix.input_parts(), matrix.output_parts()) {
            (inputs, outputs @ 2..) => Err(BlockError::PartCount { inputs, outputs }.into()),
            _ => Ok(self.multiply_matrix_in_parts(matrix, [x])?.remove(0)),
        }
    }

    /// [`multiply_matrix`](Self::multiply_matrix) for a matrix [in parts](Matrix::in_parts). A vector fills
    /// all the slots of one ciphertext after another, and so does the result.
    pub fn multiply_matrix_in_parts<'a>(
        &self,
        matrix: &EncodedMatrix<S>,
        parts: impl IntoIterator<Item = &'a Ciphertext<S>>,
    ) -> Result<Vec<Ciphertext<S>>> {
        let (Inner { params, depth, inputs, before, blocks, after }, parts) =
            (&*matrix.0, bounded::collect("parts", parts)?);
        self.context().params().check_equal(params)?;
        if parts.len() != *inputs {
            return Err(BlockError::PartCount { inputs: *inputs, outputs: blocks.len() }.into());
        }
        let masked =
            |mask: &Option<Map<S>>, x| mask.iter().try_fold(x, |x, it| self.apply_map(it, &x));
        let input = |x: &Ciphertext<S>| {
            self.check_levels(*depth, x.level())?;
            masked(before, self.paired(x)?)
        };
        let parts = parts.into_iter().map(input).collect::<Result<Vec<_>>>()?;
        let output = |blocks: &Vec<(usize, Map<S>)>| {
            masked(
                after,
                self.total(blocks.iter().map(|(part, map)| self.apply_map(map, &parts[*part])))?,
            )
        };
        blocks.iter().map(output).collect()
    }

    /// The product with a matrix that is used once.
    pub(in crate::circuits) fn encode_and_multiply(
        &self,
        matrix: &Matrix<S>,
        x: &Ciphertext<S>,
    ) -> Result<Ciphertext<S>> {
        let encoded = match self.is_sketching() {
            true => EncodedMatrix::outline(self.context(), &matrix.shape, matrix.entries.weights),
            false => self.context().encode_matrix(matrix),
        };
        self.multiply_matrix(&encoded?, x)
    }
}

impl<S: Scheme> fmt::Debug for EncodedMatrix<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = |(_, map): &(usize, Map<S>)| match map {
            Map::Fused(map) => map.0.schedule.diagonals(),
            Map::Plain(_, plaintexts) => plaintexts.len(),
        };
        let diagonals: usize = self.0.blocks.iter().flatten().map(count).sum();
        f.debug_struct("EncodedMatrix").field("diagonals", &diagonals).finish_non_exhaustive()
    }
}

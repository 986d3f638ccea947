//! What a server publishes.

mod choice;
mod json;

use std::fmt;
use std::sync::Arc;

use cyclotome_core::{Bfv, Params};

pub(crate) use self::choice::FLOOD_BITS;
use crate::cuts::Cuts;
use crate::error::{Error, Result};
use crate::forest::Forest;
use crate::layout::{Frame, Layout};
use crate::model::{Model, Task};

/// The ciphertexts that a server keeps for one block take about this much.
pub(crate) const BLOCK_BYTES: usize = 1 << 30;

/// All that a client needs to know of a model: its features, its cut points and the parameters.
/// It holds no tree and no leaf. Clones are cheap.
#[derive(Clone)]
pub struct Schema {
    pub(crate) terms: Arc<Terms>,
    /// A hash of the terms, which every message carries.
    pub(crate) fingerprint: [u8; 16],
}

#[derive(Clone)]
pub(crate) struct Terms {
    pub task: Task,
    pub outputs: usize,
    pub feature_count: usize,
    pub feature_names: Vec<String>,
    pub cuts: Cuts,
    /// A slot holds a margin times 2^`scale_bits`.
    pub scale_bits: i32,
    /// A power of two, from the least stride to the degree.
    pub block_rows: usize,
    pub params: Params<Bfv>,
}

impl Schema {
    /// Chooses the parameters for `model`, at 128-bit security.
    pub fn new(model: &Model) -> Result<Self> {
        let (cuts, outputs) = (Cuts::of(model), model.outputs.len());
        let (scale_bits, params) = choice::choose(model, &cuts)?;
        let frame = Frame { degree: params.degree(), cuts: cuts.len(), outputs };
        Ok(Self::of(Terms {
            task: model.task,
            outputs,
            feature_count: model.feature_count,
            feature_names: model.feature_names.clone(),
            cuts,
            scale_bits,
            block_rows: most_block_rows(frame, &params),
            params,
        }))
    }

    pub(crate) fn of(terms: Terms) -> Self {
        Self { fingerprint: terms.fingerprint(), terms: terms.into() }
    }

    /// Those to generate the client's secret key under.
    pub fn params(&self) -> &Params<Bfv> {
        &self.terms.params
    }

    /// The margins of each row.
    pub fn output_count(&self) -> usize {
        self.terms.outputs
    }

    /// The values in each row.
    pub fn feature_count(&self) -> usize {
        self.terms.feature_count
    }

    /// One for each feature, or none if the model has none.
    pub fn feature_names(&self) -> &[String] {
        &self.terms.feature_names
    }

    /// The features that have a cut point, in ascending order. The values of the others are ignored.
    pub fn used_features(&self) -> impl Iterator<Item = usize> {
        self.terms.cuts.chunk_by(|a, b| a.feature == b.feature).map(|cuts| cuts[0].feature)
    }

    /// A query is evaluated in blocks of so many rows. A block that is not full costs fewer bytes,
    /// and about as much time.
    pub fn block_rows(&self) -> usize {
        self.terms.block_rows
    }

    pub(crate) fn frame(&self) -> Frame {
        let Terms { params, cuts, outputs, .. } = &*self.terms;
        Frame { degree: params.degree(), cuts: cuts.len(), outputs: *outputs }
    }

    /// In memory. Each digit of an evaluation key takes as much.
    pub(crate) fn public_key_bytes(&self) -> usize {
        2 * self.params().primes().len() * self.params().degree() * size_of::<u64>()
    }

    /// In memory, with relinearization and every shift.
    pub(crate) fn evaluation_key_bytes(&self) -> usize {
        let digits = self.params().top_level() + 1;
        (1 + self.frame().shifts().count()) * digits * self.public_key_bytes()
    }

    /// That of the next block, if `left` rows are still to come.
    pub(crate) fn next_block(&self, left: u64) -> Option<Layout> {
        (left > 0).then(|| self.frame().layout(left.min(self.block_rows() as u64) as usize))
    }

    pub(crate) fn blocks(&self, mut rows: u64) -> impl Iterator<Item = Layout> {
        std::iter::from_fn(move || self.next_block(rows).inspect(|block| rows -= block.rows as u64))
    }

    /// `model` in the fixed point of this schema, which an earlier release may have made.
    pub(crate) fn fit(&self, model: &Model) -> Result<Forest> {
        let terms = &*self.terms;
        let require =
            |holds: bool, reason| holds.then_some(()).ok_or(Error::ModelMismatch { reason });
        require(model.task == terms.task, "it has another task")?;
        require(model.outputs.len() == terms.outputs, "it has another number of margins")?;
        let has_features = model.feature_count == terms.feature_count
            && model.feature_names == terms.feature_names;
        require(has_features, "it has other features")?;
        let forest = Forest::new(model, &terms.cuts, terms.scale_bits)?;
        require(Forest::is_precise(model, terms.scale_bits), "it needs a finer scale")?;
        let has_range = 2 << forest.range_bits < terms.params.plain_modulus();
        require(has_range, "its margins are too large").map(|()| forest)
    }
}

fn most_block_rows(frame: Frame, params: &Params<Bfv>) -> usize {
    let fits = |&rows: &usize| frame.layout(rows).query_len() <= ciphertexts_in_block(params);
    frame.shifts().chain([frame.degree]).filter(fits).last().unwrap_or(frame.least_stride())
}

/// How many fresh ciphertexts fit [`BLOCK_BYTES`].
pub(crate) fn ciphertexts_in_block(params: &Params<Bfv>) -> usize {
    BLOCK_BYTES / ciphertext_bytes(params)
}

/// In memory, at the top level.
pub(crate) fn ciphertext_bytes(params: &Params<Bfv>) -> usize {
    2 * (params.top_level() + 1) * params.degree() * size_of::<u64>()
}

impl Terms {
    /// It is part of the format.
    fn fingerprint(&self) -> [u8; 16] {
        let mut state =
            blake2b_simd::Params::new().hash_length(16).personal(b"cyclotome-trees").to_state();
        let mut field = |bytes: &[u8]| {
            state.update(&(bytes.len() as u64).to_le_bytes()).update(bytes);
        };
        field(self.params.fingerprint().as_bytes());
        field(json::task_name(self.task).as_bytes());
        field(&self.scale_bits.to_le_bytes());
        for count in [self.outputs, self.block_rows, self.feature_count, self.feature_names.len()] {
            field(&(count as u64).to_le_bytes());
        }
        self.feature_names.iter().for_each(|name| field(name.as_bytes()));
        for cut in self.cuts.iter() {
            field(&(cut.feature as u64).to_le_bytes());
            field(&cut.threshold.to_le_bytes());
            field(&[cut.missing_left.into()]);
        }
        let hash = state.finalize();
        std::array::from_fn(|index| hash.as_bytes()[index])
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Terms { task, outputs, feature_count, cuts, params, .. } = &*self.terms;
        let mut schema = f.debug_struct("Schema");
        schema.field("task", task).field("outputs", outputs).field("features", feature_count);
        schema.field("cuts", &cuts.len()).field("params", params).finish()
    }
}

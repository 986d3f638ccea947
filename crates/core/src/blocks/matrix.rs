//! A plain matrix times an encrypted vector.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex};

use super::diagonals::{Diagonals, Group};
use super::values::{INTEGER_LIMIT, Values, saturated};
use super::{check_levels, empty, kind, row_for};
use crate::program::cast;
use crate::rns::Kind;
use crate::scheme::ckks::scale::{capacity, check_scale};
use crate::scheme::rules::{Rules, RulesOf};
use crate::{
    BlockError, Ciphertext, Ckks, Context, Evaluator, Integer, IntegerScheme, Number, Params,
    Plaintext, Result, Scheme, lock,
};

/// A plain matrix of any shape, for [`Context::encode_matrix`]. It belongs to no parameters, and
/// clones are cheap.
///
/// ```
/// # use cyclotome_core::{Bfv, Context, Device, Matrix, Params, SecretKey};
/// let matrix = Matrix::<Bfv>::new(&[[1, 2, 3], [0, -1, 4]])?;
/// let params = Params::intent().needs(&matrix.needs()).largest_value(1000).choose()?;
/// # let context = Context::new(&params, &Device::cpu())?;
/// # let owner = context.key_holder(&SecretKey::generate(&params)?)?;
/// let keys = owner.evaluation_keys().for_needs(&matrix.needs()).generate()?;
///
/// let encoded = context.encode_matrix(&matrix)?;
/// let x = owner.encrypt(&context.encode(&[1, 10, 100])?)?;
/// let y = context.evaluator(&keys)?.multiply_matrix(&encoded, &x)?;
/// assert_eq!(owner.decrypt(&y)?.decode()?[..3], [321, 390, 0]);
/// # Ok::<(), cyclotome_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Matrix<S: Scheme>(Arc<Inner>, PhantomData<S>);

struct Inner {
    rows: usize,
    columns: usize,
    /// Row after row.
    entries: Values,
    /// By the slots in a row. Choosing parameters asks for each many times.
    diagonals: Mutex<BTreeMap<usize, Arc<Diagonals>>>,
}

/// The diagonals of a [`Matrix`] as plaintexts on a device, for any number of calls to
/// [`Evaluator::multiply_matrix`]. Clones share their memory.
#[derive(Clone)]
pub struct EncodedMatrix<S: Scheme> {
    diagonals: Arc<Diagonals>,
    /// For each group, one for each of its baby steps.
    plaintexts: Arc<[Vec<Plaintext<S>>]>,
}

impl<S: IntegerScheme> Matrix<S> {
    /// From its rows, which are equally long. An entry lies strictly between -t and t.
    pub fn new<V: Integer>(rows: &[impl AsRef<[V]>]) -> Result<Self> {
        let entries = rows.iter().flat_map(AsRef::as_ref).map(|&entry| saturated(entry));
        let matrix = Self::of(rows, Values::Integers(entries.collect()))?;
        matrix.check_entries(INTEGER_LIMIT, 0.0).map(|()| matrix)
    }
}

impl Matrix<Ckks> {
    /// From its rows, which are equally long.
    pub fn new<V: Number>(rows: &[impl AsRef<[V]>]) -> Result<Self> {
        let entries = rows.iter().flat_map(AsRef::as_ref).map(|&entry| entry.widen());
        let matrix = Self::of(rows, Values::Numbers(entries.collect()))?;
        matrix.check_entries(0, f64::INFINITY).map(|()| matrix)
    }
}

impl<S: Scheme> Matrix<S> {
    fn of<V>(rows: &[impl AsRef<[V]>], entries: Values) -> Result<Self> {
        let columns = rows.first().ok_or(empty("row"))?.as_ref().len();
        let mut lens = rows.iter().map(|row| row.as_ref().len()).enumerate();
        if let Some((row, len)) = lens.find(|&(_, len)| len != columns) {
            return Err(BlockError::RaggedMatrix { row, len, expected: columns }.into());
        } else if columns == 0 {
            return Err(empty("column"));
        }
        let inner = Inner { rows: rows.len(), columns, entries, diagonals: Mutex::default() };
        Ok(Self(Arc::new(inner), PhantomData))
    }

    /// The length of a result.
    pub fn rows(&self) -> usize {
        self.0.rows
    }

    /// The length of an input.
    pub fn columns(&self) -> usize {
        self.0.columns
    }

    pub(super) fn slots(&self) -> usize {
        self.rows().max(self.columns())
    }

    pub(super) fn entries(&self) -> &Values {
        &self.0.entries
    }

    pub(super) fn diagonals(&self, params: &Params<S>) -> Result<Arc<Diagonals>> {
        let (row, columns) = (row_for(params, self.slots())?, self.columns());
        let all = (0..self.rows()).flat_map(|i| (0..columns).map(move |j| (i, j)));
        let entries = all.filter(|(i, j)| !self.entries().is_zero(i * columns + j));
        let mut known = lock(&self.0.diagonals);
        Ok(known.entry(row).or_insert_with(|| Arc::new(Diagonals::new(row, entries))).clone())
    }

    /// Integers stay below the first limit, and CKKS's numbers below the second.
    fn check_entries(&self, integers: u64, numbers: f64) -> Result<()> {
        let (misfit, limit) = match self.entries() {
            Values::Integers(all) => {
                (all.iter().position(|entry| entry.unsigned_abs() >= integers), integers as f64)
            }
            Values::Numbers(all) => (
                all.iter().position(|entry| !entry.is_finite() || entry.norm() >= numbers),
                numbers,
            ),
        };
        misfit.map_or(Ok(()), |at| {
            let (row, column) = (at / self.columns(), at % self.columns());
            Err(BlockError::EntryOutOfRange { row, column, limit }.into())
        })
    }

    fn encode(&self, context: &Context<S>, level: usize, scale: f64) -> Result<EncodedMatrix<S>> {
        let (ring, diagonals) = (context.ring(), self.diagonals(context.params())?);
        let width = if kind::<S>() == Kind::Ckks {
            let limit = cast::<Context<Ckks>>(context)?.input_limit();
            self.check_entries(0, limit.min(capacity(ring, level) / scale))
                .map(|()| ring.n() / 2)?
        } else {
            self.check_entries(ring.plain_modulus().value(), 0.0).map(|()| ring.n())?
        };
        let encode = |group: &Group| {
            let slots = group.babies.iter().flat_map(|&baby| (0..width).map(move |at| (baby, at)));
            let indices = slots.map(|(baby, slot)| {
                let (i, j) = diagonals.entry(group, baby, slot);
                (i < self.rows() && j < self.columns()).then(|| i * self.columns() + j)
            });
            let batch = self.entries().pick(indices).encode(context, width, (level, scale))?;
            (0..batch.batch_len()).map(|item| batch.item(item)).collect()
        };
        let plaintexts = diagonals.groups.iter().map(encode).collect::<Result<_>>()?;
        Ok(EncodedMatrix { diagonals, plaintexts })
    }

    /// With `plain` for every diagonal, which has the noise of the real thing.
    pub(super) fn sketch(&self, plain: &Plaintext<S>) -> Result<EncodedMatrix<S>> {
        let diagonals = self.diagonals(plain.context().params())?;
        let copies = |group: &Group| vec![plain.clone(); group.babies.len()];
        Ok(EncodedMatrix { plaintexts: diagonals.groups.iter().map(copies).collect(), diagonals })
    }
}

impl<S: Scheme> Context<S> {
    /// Encodes each diagonal of `matrix` that is not all zeros. CKKS takes the top level and the
    /// default scale.
    pub fn encode_matrix(&self, matrix: &Matrix<S>) -> Result<EncodedMatrix<S>> {
        let scale = RulesOf::<S>::scale(RulesOf::<S>::fresh(self.ring()));
        matrix.encode(self, self.params().top_level(), scale)
    }
}

impl Context<Ckks> {
    /// [`encode_matrix`](Self::encode_matrix) at a chosen level and scale. Those of the vectors
    /// that it will meet spare each product the alignment of every diagonal.
    pub fn encode_matrix_at(
        &self,
        matrix: &Matrix<Ckks>,
        level: usize,
        scale: f64,
    ) -> Result<EncodedMatrix<Ckks>> {
        self.params().check_level(level, self.params().top_level())?;
        matrix.encode(self, level, check_scale(self.ring(), level, scale)?)
    }
}

impl<S: Scheme> Evaluator<S> {
    /// The matrix times the vector in the first slots of x, whatever the others hold. The result
    /// has a slot for each row, and zeros in the rest. It needs [`Matrix::needs`].
    ///
    /// In CKKS those zeros have noise like any slot, which depends on x. To hide it from whoever
    /// decrypts, flood the result.
    pub fn multiply_matrix(
        &self,
        matrix: &EncodedMatrix<S>,
        x: &Ciphertext<S>,
    ) -> Result<Ciphertext<S>> {
        let EncodedMatrix { diagonals, plaintexts } = matrix;
        // Under other parameters the steps may be out of range, but that is not the cause.
        let first = self.plain(&plaintexts[0][0])?;
        check_levels::<S>(1, x.level().min(first.level()))?;
        let babies = self.rotate_by_each(&self.paired(x)?, diagonals.baby_steps.iter().copied())?;
        let giant = |(group, plaintexts): &(&Group, &Vec<Plaintext<S>>)| {
            let terms = group.babies.iter().zip(*plaintexts);
            let sum =
                self.total(terms.map(|(&baby, plain)| self.plain_term(&babies[baby], plain)))?;
            self.rotate_by(&sum, group.giant_step)
        };
        let groups: Vec<_> = diagonals.groups.iter().zip(plaintexts.iter()).collect();
        let halves = groups.chunk_by(|a, b| a.0.swaps == b.0.swaps).map(|half| {
            let sum = self.total(half.iter().map(giant))?;
            if half[0].0.swaps { self.swap_rows(&sum) } else { Ok(sum) }
        });
        self.settle(self.total(halves)?)
    }
}

impl<S: Scheme> fmt::Debug for Matrix<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut matrix = f.debug_struct("Matrix");
        matrix.field("rows", &self.rows()).field("columns", &self.columns()).finish_non_exhaustive()
    }
}

impl<S: Scheme> fmt::Debug for EncodedMatrix<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let diagonals: usize = self.plaintexts.iter().map(Vec::len).sum();
        f.debug_struct("EncodedMatrix").field("diagonals", &diagonals).finish_non_exhaustive()
    }
}

//! Plain matrices, dense or sparse.

use std::collections::BTreeSet;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use super::Shape;
use crate::error::bounded;
use crate::scheme::linear_map::Weights;
use crate::scheme::{INTEGER_LIMIT, Values};
use crate::{BlockError, Error, Result, Scheme, TakesEntries};

/// The most entries that `from_entries` takes.
const MOST_ENTRIES: usize = 1 << 27;

/// A plain matrix of any shape, for [`Context::encode_matrix`](crate::Context::encode_matrix). It belongs
/// to no parameters, and clones are cheap.
///
/// Its shape decides its packing. A product takes one level, or two for a very tall or very wide matrix,
/// which then takes far fewer products.
///
/// ```
/// # use cyclotome_core::{Bfv, Context, Device, Matrix, Params, SecretKey};
/// let matrix = Matrix::new(&[[1, 2, 3], [0, -1, 4]])?;
/// let params = Params::<Bfv>::intent().needs(&matrix.needs()).largest_value(1000).choose()?;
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
pub struct Matrix<S: Scheme> {
    pub(crate) shape: Arc<Shape>,
    pub(crate) entries: Arc<Entries>,
    scheme: PhantomData<S>,
}

pub(crate) struct Entries {
    pub values: Values,
    pattern: Pattern,
    pub weights: Weights,
}

/// Where the values stand.
enum Pattern {
    /// Row after row.
    Rows,
    /// The row and the column of each.
    Listed(Vec<(usize, usize)>),
    /// For each diagonal, its offset and one period of its values.
    Diagonals(Vec<(usize, Range<usize>)>),
}

impl<S: Scheme> Matrix<S> {
    /// From its rows, which are equally long. In BFV and BGV an entry lies strictly between -t and t.
    ///
    /// If half of its diagonals or more hold only zeros, they cost nothing, and its keys show which they are.
    pub fn new<V: Copy>(rows: &[impl AsRef<[V]>]) -> Result<Self>
    where
        S: TakesEntries<V>,
    {
        let columns = rows.first().map_or(0, |row| row.as_ref().len());
        let mut lens = rows.iter().map(|row| row.as_ref().len()).enumerate();
        if let Some((row, len)) = lens.find(|&(_, len)| len != columns) {
            return Err(BlockError::RaggedMatrix { row, len, expected: columns }.into());
        }
        let mut shape = Shape::new(rows.len(), columns);
        shape.check_sides()?;
        let values = S::gather_entries(rows.iter().flat_map(AsRef::as_ref).copied());
        let is_set = |&offset: &i64| {
            let first = offset.min(0).unsigned_abs() as usize;
            let entries = (first..rows.len()).zip(offset.max(0) as usize..columns);
            entries.into_iter().any(|(i, j)| !values.is_zero(i * columns + j))
        };
        let offsets: Vec<i64> = (1 - rows.len() as i64..columns as i64).filter(is_set).collect();
        shape.offsets = (2 * offsets.len() < rows.len() + columns).then_some(offsets);
        Self::of(shape, values, Pattern::Rows, true)
    }

    /// A sparse matrix, from the row, the column and the value of each entry that is set. A product costs
    /// in proportion to the diagonals that those lie on.
    pub fn from_entries<V: Copy>(
        rows: usize,
        columns: usize,
        entries: impl IntoIterator<Item = (usize, usize, V)>,
    ) -> Result<Self>
    where
        S: TakesEntries<V>,
    {
        let entries = entries.into_iter().take(MOST_ENTRIES + 1);
        let (places, values): (Vec<_>, Vec<V>) =
            entries.map(|(i, j, value)| ((i, j), value)).unzip();
        if places.len() > MOST_ENTRIES {
            return Err(Error::TooManyItems { what: "entries", most: MOST_ENTRIES });
        }
        Self::listed(Shape::new(rows, columns), places, S::gather_entries(values.into_iter()), true)
    }

    /// A square matrix, from the offset and the values of each diagonal that is set. The diagonal k has the
    /// entries (i, (i + k) mod `size`).
    ///
    /// A diagonal may have fewer values, whose number divides `size`, and then repeats them. In CKKS, a
    /// matrix as large as the slots keeps only one period of its diagonals on the device.
    pub fn from_diagonals<V: Copy>(
        size: usize,
        diagonals: impl IntoIterator<Item = (i64, impl AsRef<[V]>)>,
    ) -> Result<Self>
    where
        S: TakesEntries<V>,
    {
        Shape::new(size, size).check_sides()?;
        let (diagonals, mut seen) = (bounded::collect("diagonals", diagonals)?, BTreeSet::new());
        let (mut places, mut start) = (Vec::new(), 0);
        for &(offset, ref values) in &diagonals {
            let (column, len) = (offset.rem_euclid(size as i64) as usize, values.as_ref().len());
            if !size.is_multiple_of(len) {
                return Err(BlockError::DiagonalLength { offset, len, size }.into());
            } else if !seen.insert(column) {
                return Err(misplaced((0, column), "is given twice"));
            }
            places.push((column, start..start + len));
            start += len;
        }
        let values = S::gather_entries(diagonals.iter().flat_map(|it| it.1.as_ref()).copied());
        Self::of(Shape::cyclic(size, seen.into_iter()), values, Pattern::Diagonals(places), true)
    }

    /// The square matrix that moves the slot `source(i)` to each slot i below `size`.
    pub(in crate::circuits) fn gathering(
        size: usize,
        source: impl Fn(usize) -> usize,
    ) -> Result<Self> {
        let (places, ones) = ((0..size).map(|i| (i, source(i))).collect(), vec![1; size]);
        Self::listed(Shape::new(size, size), places, Values::small::<S>(&ones), false)
    }

    fn listed(
        mut shape: Shape,
        places: Vec<(usize, usize)>,
        values: Values,
        are_secret: bool,
    ) -> Result<Self> {
        shape.check_sides()?;
        let mut sorted = places.clone();
        sorted.sort_unstable();
        if let Some(&place) = places.iter().find(|it| it.0 >= shape.rows || it.1 >= shape.columns) {
            return Err(misplaced(place, "lies outside the matrix"));
        } else if let Some(pair) = sorted.windows(2).find(|it| it[0] == it[1]) {
            return Err(misplaced(pair[0], "is given twice"));
        }
        let offsets = BTreeSet::from_iter(places.iter().map(|&(i, j)| j as i64 - i as i64));
        shape.offsets = Some(Vec::from_iter(offsets));
        Self::of(shape, values, Pattern::Listed(places), are_secret)
    }

    fn of(shape: Shape, values: Values, pattern: Pattern, are_secret: bool) -> Result<Self> {
        let weights = Weights { largest: 0.0, gain: 0.0, is_real: true, are_secret };
        let mut entries = Entries { values, pattern, weights };
        entries.refuse(&shape, entries.values.first_misfit(INTEGER_LIMIT, f64::INFINITY))?;
        if let Values::Numbers(all) = &entries.values {
            let mut sums = vec![0.0; shape.rows];
            entries.each(&shape, entries.period(&shape), |i, _, at| sums[i] += all[at].norm());
            entries.weights = Weights {
                largest: all.iter().map(|it| it.norm()).fold(0.0, f64::max),
                gain: sums.into_iter().fold(0.0, f64::max),
                is_real: all.iter().all(|it| it.im == 0.0),
                are_secret,
            };
        }
        Ok(Self { shape: Arc::new(shape), entries: Arc::new(entries), scheme: PhantomData })
    }

    /// The length of a result.
    pub fn rows(&self) -> usize {
        self.shape.rows
    }

    /// The length of an input.
    pub fn columns(&self) -> usize {
        self.shape.columns
    }

    /// The same matrix at depth 1, even if it is very tall or very wide.
    #[must_use]
    pub fn shallow(self) -> Self {
        self.with(|shape| shape.is_shallow = true)
    }

    /// The same matrix as if no entry were zero. Its keys are then those of
    /// [`Needs::matrix`](crate::Needs::matrix), and show only its size.
    #[must_use]
    pub fn dense(self) -> Self {
        self.with(|shape| shape.offsets = None)
    }

    /// The same matrix for many vectors in one ciphertext. A vector starts every [`stride`](Self::stride)
    /// slots, and so does its result. All of them take the time of one.
    #[must_use]
    pub fn batched(self) -> Self {
        self.with(|shape| shape.is_batched = true)
    }

    /// The slots from one vector of a [batched](Self::batched) matrix to the next: the least power of two,
    /// from 2, that holds an input and a result.
    pub fn stride(&self) -> usize {
        self.shape.stride()
    }

    /// The same matrix for vectors that may span several ciphertexts, so that it asks for no more slots
    /// than the parameters have. See
    /// [`multiply_matrix_in_parts`](crate::Evaluator::multiply_matrix_in_parts).
    #[must_use]
    pub fn in_parts(self) -> Self {
        self.with(|shape| shape.is_in_parts = true)
    }

    fn with(self, change: impl FnOnce(&mut Shape)) -> Self {
        Self { shape: Arc::new(self.shape.changed(change)), ..self }
    }
}

impl Entries {
    /// A number of rows after which all diagonals repeat.
    pub fn period(&self, shape: &Shape) -> usize {
        match &self.pattern {
            Pattern::Diagonals(all) if shape.rows.is_power_of_two() => {
                all.iter().map(|it| it.1.len()).fold(2, usize::max).min(shape.rows)
            }
            _ => shape.rows,
        }
    }

    /// Gives `visit` the row, the column and the index of the value of each entry that is not zero. Of
    /// diagonals it visits only the first `period` rows.
    pub fn each(&self, shape: &Shape, period: usize, mut visit: impl FnMut(usize, usize, usize)) {
        let mut visit = |i, j, at| {
            if !self.values.is_zero(at) {
                visit(i, j, at);
            }
        };
        let (rows, columns) = (shape.rows, shape.columns);
        match &self.pattern {
            Pattern::Rows => {
                (0..rows * columns).for_each(|at| visit(at / columns, at % columns, at))
            }
            Pattern::Listed(places) => {
                places.iter().zip(0..).for_each(|(&(i, j), at)| visit(i, j, at))
            }
            Pattern::Diagonals(all) => all.iter().for_each(|(offset, values)| {
                (0..period)
                    .zip(values.clone().cycle())
                    .for_each(|(i, at)| visit(i, (i + offset) % rows, at))
            }),
        }
    }

    /// Names the entry whose value is out of range, if there is one.
    pub fn refuse(&self, shape: &Shape, misfit: Option<(usize, f64)>) -> Result<()> {
        let Some((index, limit)) = misfit else { return Ok(()) };
        let mut place = None;
        self.each(shape, self.period(shape), |i, j, at| {
            place = place.or((at == index).then_some((i, j)))
        });
        let (row, column) = place.unwrap_or_default();
        Err(BlockError::EntryOutOfRange { row, column, limit }.into())
    }
}

fn misplaced((row, column): (usize, usize), problem: &'static str) -> Error {
    BlockError::MisplacedEntry { row, column, problem }.into()
}

impl<S: Scheme> fmt::Debug for Matrix<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.shape.fmt(f)
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut matrix = f.debug_struct("Matrix");
        matrix.field("rows", &self.rows).field("columns", &self.columns).finish_non_exhaustive()
    }
}

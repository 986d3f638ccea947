//! Sparse affine maps. An entry that is zero stays, so that what is set follows from the graph alone.

/// The most entries of one map, and of a whole model.
pub(crate) const MOST_ENTRIES: usize = 1 << 28;

/// For each row, a weighted sum of columns plus a bias. No row names a column twice.
#[derive(Clone, Default)]
pub(crate) struct Affine {
    /// Where the entries of each row end.
    ends: Vec<u32>,
    entries: Vec<(u32, f32)>,
    pub bias: Vec<f64>,
}

impl Affine {
    pub fn constant(values: Vec<f64>) -> Self {
        Self { ends: vec![0; values.len()], entries: Vec::new(), bias: values }
    }

    /// Each of these columns as it is.
    pub fn identity(columns: std::ops::Range<usize>) -> Self {
        let mut map = Self::default();
        columns.for_each(|column| map.push([(column, 1.0)], 0.0));
        map
    }

    pub fn push(&mut self, entries: impl IntoIterator<Item = (usize, f64)>, bias: f64) {
        self.entries.extend(entries.into_iter().map(|(column, it)| (column as u32, it as f32)));
        self.ends.push(self.entries.len() as u32);
        self.bias.push(bias);
    }

    pub fn len(&self) -> usize {
        self.bias.len()
    }

    pub fn entries(&self) -> &[(u32, f32)] {
        &self.entries
    }

    pub fn row(&self, index: usize) -> &[(u32, f32)] {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.entries[start as usize..self.ends[index] as usize]
    }

    pub fn is_finite(&self) -> bool {
        self.entries.iter().all(|it| it.1.is_finite()) && self.bias.iter().all(|it| it.is_finite())
    }
}

/// Builds weighted sums of the rows of other maps.
pub(crate) struct Combiner {
    pub result: Affine,
    /// For each column, one more than its place in `row`, or 0.
    places: Vec<u32>,
    row: Vec<(usize, f64)>,
}

impl Combiner {
    pub fn new(columns: usize) -> Self {
        Self { result: Affine::default(), places: vec![0; columns], row: Vec::new() }
    }

    /// Appends `bias` plus the terms, each a map, one of its rows and a weight.
    pub fn push<'a>(
        &mut self,
        terms: impl IntoIterator<Item = (&'a Affine, usize, f64)>,
        mut bias: f64,
    ) {
        for (map, index, weight) in terms {
            bias += weight * map.bias[index];
            for &(column, entry) in map.row(index) {
                let place = &mut self.places[column as usize];
                if *place == 0 {
                    self.row.push((column as usize, 0.0));
                    *place = self.row.len() as u32;
                }
                self.row[*place as usize - 1].1 += weight * f64::from(entry);
            }
        }
        self.row.iter().for_each(|&(column, _)| self.places[column] = 0);
        self.result.push(self.row.drain(..), bias);
    }
}

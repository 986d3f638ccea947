//! What each operation means, in plain arithmetic mod t.

/// Works on the values of a whole batch: n for each item, one item after another.
pub struct Model {
    pub degree: usize,
    pub modulus: u64,
    /// Whether the values are slots, or else coefficients.
    pub slots: bool,
}

impl Model {
    pub fn add(&self, x: &[u64], y: &[u64]) -> Vec<u64> {
        x.iter().zip(y).map(|(x, y)| (x + y) % self.modulus).collect()
    }

    pub fn sub(&self, x: &[u64], y: &[u64]) -> Vec<u64> {
        self.add(x, &self.negate(y))
    }

    pub fn negate(&self, x: &[u64]) -> Vec<u64> {
        x.iter().map(|&x| self.reduce(-i128::from(x))).collect()
    }

    pub fn multiply(&self, x: &[u64], y: &[u64]) -> Vec<u64> {
        let n = self.degree;
        let term = |i: usize, j: usize| i128::from(x[i]) * i128::from(y[j]);
        let product = |index: usize| {
            if self.slots {
                return term(index, index);
            }
            let (start, power) = (index - index % n, index % n);
            let direct = (0..=power).map(|i| term(start + i, index - i));
            // X^n = -1.
            let wrapped = (power + 1..n).map(|i| -term(start + i, index + n - i));
            direct.chain(wrapped).sum()
        };
        (0..x.len()).map(|index| self.reduce(product(index))).collect()
    }

    pub fn rotate_rows(&self, slots: &[u64], step: i64) -> Vec<u64> {
        let row = self.degree / 2;
        rotate_chunks(slots, row, step.rem_euclid(row as i64) as usize)
    }

    pub fn rotate_columns(&self, slots: &[u64]) -> Vec<u64> {
        rotate_chunks(slots, self.degree, self.degree / 2)
    }

    /// m(X) to m(X^element).
    pub fn substitute(&self, coefficients: &[u64], element: u32) -> Vec<u64> {
        let n = self.degree;
        let mut result = vec![0; coefficients.len()];
        for (index, &value) in coefficients.iter().enumerate() {
            let power = index % n * element as usize % (2 * n);
            let sign = if power < n { 1 } else { -1 };
            result[index - index % n + power % n] = self.reduce(sign * i128::from(value));
        }
        result
    }

    /// The same residues, from -t/2 up.
    pub fn centred(&self, x: &[u64]) -> Vec<i64> {
        let t = self.modulus as i64;
        x.iter().map(|&x| (x as i64 + t / 2) % t - t / 2).collect()
    }

    fn reduce(&self, value: i128) -> u64 {
        value.rem_euclid(self.modulus.into()) as u64
    }
}

fn rotate_chunks(values: &[u64], len: usize, left: usize) -> Vec<u64> {
    let mut values = values.to_vec();
    values.chunks_exact_mut(len).for_each(|chunk| chunk.rotate_left(left));
    values
}

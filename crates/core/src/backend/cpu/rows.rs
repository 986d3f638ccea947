//! Reading operands and writing results row by row, in parallel.

use std::ops::{Deref, DerefMut};

use rayon::prelude::*;
use zeroize::{DefaultIsZeroes, Zeroize};

use super::buffer::HostBuffer;
use crate::Result;
use crate::arith::Modulus;
use crate::backend::{Polys, Secrecy, Shape};
use crate::ntt::NttTable;
use crate::rns::Ring;

/// Less work than this is not worth handing to another thread.
const MIN_TASK_WORDS: usize = 4096;

#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    polys: &'a Polys,
    words: &'a [u64],
    n: usize,
}

impl<'a> View<'a> {
    pub fn new(polys: &'a Polys, n: usize) -> Result<Self> {
        Ok(Self { polys, words: &polys.buffer_as::<HostBuffer>()?.words, n })
    }

    pub fn shape(&self) -> Shape {
        self.polys.shape()
    }

    pub fn row(&self, item: usize, poly: usize, row: usize) -> &'a [u64] {
        &self.words[self.polys.row_index(item, poly, row) * self.n..][..self.n]
    }

    /// The row in the place of an output row, unless the operand has too few polynomials.
    pub fn matching(&self, at: &Place) -> Option<&'a [u64]> {
        (at.poly < self.shape().polys).then(|| self.row(at.item, at.poly, at.row))
    }
}

/// The zeroed words of a result.
pub(super) struct Output<'a> {
    pub ring: &'a Ring,
    pub shape: Shape,
    pub words: &'a mut [u64],
    /// That of intermediate values.
    pub secrecy: Secrecy,
}

/// Where a row lies in a result.
pub(super) struct Place<'a> {
    pub item: usize,
    pub poly: usize,
    pub row: usize,
    pub modulus_index: usize,
    pub modulus: Modulus,
    ring: &'a Ring,
}

impl Place<'_> {
    pub fn table(&self) -> &NttTable {
        self.ring.table(self.modulus_index).expect("validated: the modulus has a transform")
    }
}

impl<'a> Output<'a> {
    pub fn for_each_row(self, fill: impl Fn(&Place, &mut [u64]) + Sync) {
        let (ring, shape) = (self.ring, self.shape);
        let rows = self.words.par_chunks_exact_mut(ring.n());
        rows.with_min_len(MIN_TASK_WORDS / ring.n()).enumerate().for_each(|(index, words)| {
            let (item, poly, row) = shape.locate(index);
            fill(&place(ring, shape, item, poly, row), words);
        });
    }

    /// Gives `fill` one row of all of an item's polynomials at a time.
    pub fn for_each_row_set(self, fill: impl Fn(&Place, &mut [&mut [u64]]) + Sync) {
        let (ring, shape, rows) = (self.ring, self.shape, self.shape.basis.rows());
        let mut sets: Vec<Vec<&mut [u64]>> = (0..shape.batch * rows).map(|_| vec![]).collect();
        for (index, words) in self.words.chunks_exact_mut(ring.n()).enumerate() {
            let (item, _, row) = shape.locate(index);
            sets[item * rows + row].push(words);
        }
        let sets = sets.into_par_iter().with_min_len(MIN_TASK_WORDS / ring.n());
        sets.enumerate().for_each(|(index, mut set)| {
            fill(&place(ring, shape, index / rows, 0, index % rows), &mut set);
        });
    }

    /// Gives `fill` an item, a polynomial, a first coefficient, and `width` coefficients from
    /// there on in each row. `width` divides n.
    pub fn for_each_panel(
        self,
        width: usize,
        fill: impl Fn(usize, usize, usize, &mut [&mut [u64]]) + Sync,
    ) {
        let (n, shape) = (self.ring.n(), self.shape);
        let polys = self.words.par_chunks_exact_mut(shape.basis.rows() * n);
        polys.with_min_len(MIN_TASK_WORDS / n).enumerate().for_each(|(index, words)| {
            let mut panels: Vec<Vec<&mut [u64]>> = (0..n / width).map(|_| vec![]).collect();
            for (piece, words) in words.chunks_exact_mut(width).enumerate() {
                panels[piece % (n / width)].push(words);
            }
            panels.into_par_iter().enumerate().for_each(|(panel, mut rows)| {
                fill(index / shape.polys, index % shape.polys, panel * width, &mut rows);
            });
        });
    }
}

fn place(ring: &Ring, shape: Shape, item: usize, poly: usize, row: usize) -> Place<'_> {
    let modulus_index = shape.basis.modulus_index(row);
    Place { item, poly, row, modulus_index, modulus: ring.moduli()[modulus_index], ring }
}

/// Zeroed working memory, wiped afterwards if it held secrets.
pub(super) struct Scratch<T: DefaultIsZeroes>(Vec<T>, Secrecy);

impl<T: DefaultIsZeroes> Scratch<T> {
    pub fn new(len: usize, secrecy: Secrecy) -> Self {
        Self(vec![T::default(); len], secrecy)
    }
}

impl<T: DefaultIsZeroes> Deref for Scratch<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: DefaultIsZeroes> DerefMut for Scratch<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T: DefaultIsZeroes> Drop for Scratch<T> {
    fn drop(&mut self) {
        if self.1 == Secrecy::Secret {
            self.0.as_mut_slice().zeroize();
        }
    }
}

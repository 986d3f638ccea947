use std::ops::Range;

/// The moduli of a polynomial's rows, as indices into [`Ring::moduli`](super::Ring::moduli): the
/// first `head` of the ring, then one run of later ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Basis {
    head: usize,
    tail_start: usize,
    tail_len: usize,
}

impl Basis {
    pub(super) fn new(head: usize, tail: Range<usize>) -> Self {
        let tail_start = if tail.is_empty() { 0 } else { tail.start };
        Self { head, tail_start, tail_len: tail.len() }
    }

    /// How many data primes lead the basis.
    pub fn head(&self) -> usize {
        self.head
    }

    pub fn tail(&self) -> Range<usize> {
        self.tail_start..self.tail_start + self.tail_len
    }

    pub fn rows(&self) -> usize {
        self.head + self.tail_len
    }

    pub fn modulus_index(&self, row: usize) -> usize {
        if row < self.head { row } else { self.tail_start + (row - self.head) }
    }

    pub fn modulus_indices(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        (0..self.head).chain(self.tail())
    }
}

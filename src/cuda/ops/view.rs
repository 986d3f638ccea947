use std::ops::Range;

use cyclotome_core::backend::{Layout, Shape};

use crate::cuda::abi::{Pointer, Rows};

/// Polynomials at a device address. It owns nothing.
#[derive(Clone, Copy)]
pub struct View {
    pub shape: Shape,
    layout: Layout,
    address: u64,
    n: usize,
}

impl View {
    pub fn new(address: u64, n: usize, shape: Shape, layout: Layout) -> Self {
        Self { shape, layout, address, n }
    }

    pub fn dense(address: u64, n: usize, shape: Shape) -> Self {
        Self::new(address, n, shape, Layout::dense(shape))
    }

    /// Some of the items; a batch of one stands for them all.
    pub fn items(mut self, range: &Range<usize>) -> Self {
        self.layout.offset += range.start * self.layout.item_stride;
        self.shape.batch = self.shape.batch.min(range.len());
        self
    }

    pub fn polys(mut self, range: Range<usize>) -> Self {
        self.layout.offset += range.start * self.layout.poly_stride;
        self.shape.polys = range.len();
        self
    }

    pub fn rows(&self) -> Rows {
        Rows {
            words: Pointer::new(self.address + (self.layout.offset * self.n * 8) as u64),
            item_stride: self.layout.item_stride as u32,
            poly_stride: self.layout.poly_stride as u32,
            head: self.shape.basis.head() as u32,
            gap: self.layout.gap as u32,
            log_n: self.n.ilog2(),
            unused: 0,
        }
    }
}

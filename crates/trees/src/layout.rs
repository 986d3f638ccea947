//! Where the bits and the margins of a block of rows lie.
//!
//! The slots form *lanes* of `stride` slots, and row r has slot r of each lane. Few rows make many
//! lanes, so that many cuts share a ciphertext.

/// What a schema fixes for all blocks.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub degree: usize,
    pub cuts: usize,
    pub outputs: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub frame: Frame,
    pub rows: usize,
    pub stride: usize,
}

/// A ciphertext of a block, and the slot of the first row in it.
pub(crate) type Place = (usize, usize);

impl Frame {
    /// More lanes than cuts would only take more keys.
    pub fn least_stride(self) -> usize {
        (self.degree / self.cuts.next_power_of_two()).max(1)
    }

    /// Every shift that some layout makes. That by half the degree swaps the two rows of slots.
    pub fn shifts(self) -> impl Iterator<Item = usize> {
        (self.least_stride().ilog2()..self.degree.ilog2()).map(|log| 1 << log)
    }

    /// For 1 to `degree` rows.
    pub fn layout(self, rows: usize) -> Layout {
        Layout { frame: self, rows, stride: rows.next_power_of_two().max(self.least_stride()) }
    }
}

impl Layout {
    pub fn lanes(self) -> usize {
        self.frame.degree / self.stride
    }

    /// Never 0, so that a query must grow with its reply.
    pub fn query_len(self) -> usize {
        self.frame.cuts.div_ceil(self.lanes()).max(1)
    }

    pub fn place_of_cut(self, cut: usize) -> Place {
        (cut % self.query_len(), cut / self.query_len() * self.stride)
    }

    /// For a cut outside the first lane: an earlier cut, and the shift from that one's lane to its own.
    pub fn route_to_cut(self, cut: usize) -> (usize, usize) {
        let lanes = 1 << (cut / self.query_len()).ilog2();
        (cut - lanes * self.query_len(), lanes * self.stride)
    }

    /// Margins share the first row of slots, within which a shift wraps around.
    pub fn margins_per_ciphertext(self) -> usize {
        self.lanes().div_ceil(2)
    }

    pub fn reply_len(self) -> usize {
        self.frame.outputs.div_ceil(self.margins_per_ciphertext())
    }

    /// The first slot of a ciphertext's margin, which has been shifted left by `index` lanes.
    pub fn start_of_margin(self, index: usize) -> usize {
        let lanes = self.margins_per_ciphertext();
        (lanes - index) % lanes * self.stride
    }
}

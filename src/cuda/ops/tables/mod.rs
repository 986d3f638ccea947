//! A ring's constants in device memory: primes, twiddles, and the converters of every level.

mod converters;

use std::sync::Arc;

use bytemuck::Pod;
use cyclotome_core::arith::{Modulus, Shoup};
use cyclotome_core::backend::Secrecy;
use cyclotome_core::on_live_pool;
use cyclotome_core::rns::{Conversion, Ring};
use cyclotome_core::transform::odd_inverse;
use rayon::prelude::*;

use crate::Result;
use crate::cuda::args::{BaseConverter, Factor, Pointer, Prime};
use crate::cuda::geometry::SMALLEST_TILE;
use crate::cuda::memory::{Allocation, DeviceBuffer, Gpu};
use crate::cuda::queue::Queue;

const DOUBLE_LIMIT: u64 = 1 << 50;

pub struct Tables {
    pub ring: Arc<Ring>,
    pub memory: DeviceBuffer,
    pub index: Index,
    has_fast_doubles: bool,
}

/// Where the tables lie.
pub struct Index {
    pub primes: Pointer<Prime>,
    /// The converters of digits, by last prime; null unless the layout is hybrid.
    pub digit_converters: Pointer<BaseConverter>,
    /// Indexed by the number of data primes less one, then by conversion. One that does not exist
    /// is empty.
    converters: Vec<[BaseConverter; Conversion::ALL.len()]>,
}

impl Tables {
    /// Uploads everything at once, so that no operation has to.
    pub(super) fn upload(gpu: &Arc<Gpu>, queue: &Arc<Queue>, ring: &Arc<Ring>) -> Result<Self> {
        let indices = (0..ring.moduli().len()).into_par_iter();
        on_live_pool(|| indices.for_each(|index| _ = ring.table(index)))?;
        // The tables hold their own addresses: a dry run finds the size to allocate.
        let mut image = Image { ring, uses_doubles: gpu.uses_doubles, address: 0, words: vec![] };
        image.lay_out();
        let memory = Allocation::new(gpu, queue, image.words.len(), Secrecy::Public)?;
        image.words.clear();
        image.address = memory.address();
        let index = image.lay_out();
        Ok(Self {
            ring: ring.clone(),
            memory: memory.fill(&image.words)?,
            index,
            has_fast_doubles: gpu.uses_doubles,
        })
    }

    pub fn uses_doubles(&self, prime: usize) -> bool {
        self.has_fast_doubles && self.ring.moduli()[prime].value() < DOUBLE_LIMIT
    }

    pub fn converter(&self, conversion: Conversion, primes: usize) -> BaseConverter {
        self.index.converters[primes - 1][conversion as usize]
    }
}

/// The tables on the host, as they will lie at `address`.
struct Image<'a> {
    ring: &'a Ring,
    uses_doubles: bool,
    address: u64,
    words: Vec<u64>,
}

impl Image<'_> {
    fn lay_out(&mut self) -> Index {
        let ring = self.ring;
        let gadget = ring.gadget().chain(std::iter::repeat(0));
        let primes: Vec<_> = (0..ring.moduli().len()).zip(gadget).map(|p| self.prime(p)).collect();
        let converters = (1..=ring.data_primes()).map(|primes| {
            Conversion::ALL.map(|conversion| {
                ring.converter(conversion, primes).map(|r| self.converter(r)).unwrap_or_default()
            })
        });
        let converters = converters.collect();
        let digit_converters =
            if ring.is_hybrid() { self.digit_converters() } else { Pointer::default() };
        Index { primes: self.append(&primes), digit_converters, converters }
    }

    /// Each array starts on a 16-byte boundary.
    fn append<T: Pod>(&mut self, items: &[T]) -> Pointer<T> {
        self.words.resize(self.words.len().next_multiple_of(2), 0);
        let address = self.address + 8 * self.words.len() as u64;
        self.words.extend_from_slice(bytemuck::cast_slice(items));
        Pointer::new(address)
    }

    fn is_double(&self, q: &Modulus) -> bool {
        self.uses_doubles && q.value() < DOUBLE_LIMIT
    }

    fn native(&self, q: &Modulus, w: Shoup) -> Factor {
        if !self.is_double(q) {
            return factor(w);
        }
        Factor { value: (q.centred(w.value) as f64).to_bits(), quotient: 0 }
    }

    /// `scale` over the length of the transform, and over the factor that products carry.
    fn inverse_scale(&self, q: &Modulus, scale: u64) -> Factor {
        let over_length = q.inverse(self.ring.n().max(SMALLEST_TILE) as u64).unwrap_or(0);
        let undo_product = if self.is_double(q) { 1 } else { radix(q) };
        self.native(q, q.shoup(q.product([scale, over_length, undo_product])))
    }

    fn prime(&mut self, (index, gadget): (usize, u64)) -> Prime {
        let q = &self.ring.moduli()[index];
        let table = self.ring.table(index);
        Prime {
            value: q.value(),
            word_inverse: odd_inverse(q.value().into()) as u64,
            ratio: q.shoup(1).quotient,
            radix: factor(q.shoup(radix(q))),
            radix_squared: factor(q.shoup(q.mul(radix(q), radix(q)))),
            gadget: factor(q.shoup(gadget)),
            over_gadget: factor(q.shoup(q.mul(radix(q), q.inverse(gadget).unwrap_or(0)))),
            twiddles: table.map(|table| self.twiddles(q, table.twiddles())).unwrap_or_default(),
            inverse_scale: self.inverse_scale(q, 1),
            real: q.value() as f64,
            reciprocal: 1.0 / q.value() as f64,
            uses_doubles: self.is_double(q).into(),
        }
    }

    /// A row shorter than a tile repeats to fill it. The extra wide layers get the twiddle 0, with
    /// which they copy going forward and sum going back; the others repeat for each copy.
    fn twiddles(&mut self, q: &Modulus, table: &[Shoup]) -> Pointer<u64> {
        let copies = SMALLEST_TILE.div_ceil(table.len());
        let entry = |index: usize| match (index / copies).checked_ilog2() {
            Some(layer) => self.native(q, table[(1 << layer) | (index & ((1 << layer) - 1))]),
            None => Factor::default(),
        };
        let entries = (0..copies * table.len()).map(entry);
        let words: Vec<u64> = match self.is_double(q) {
            true => entries.map(|w| w.value).collect(),
            false => entries.flat_map(|w| [w.value, w.quotient]).collect(),
        };
        self.append(&words)
    }
}

fn factor(Shoup { value, quotient }: Shoup) -> Factor {
    Factor { value, quotient }
}

fn radix(q: &Modulus) -> u64 {
    q.reduce_wide(1 << 64)
}

//! The diagonals of a linear map as plaintexts in the extended basis, one period of each.
//!
//! Slots with the period p are those of a polynomial in X^(n/2p). Its transform has only 2p different
//! values, and in bit-reversed order the equal ones stand together.

use std::sync::{Arc, Mutex};

use super::Embedding;
use super::extended::Diagonals;
use super::scale::{capacity, default_scale, rescaled};
use crate::arith::Wiped;
use crate::backend::{Op, Polys, Scope, Secrecy, Shape};
use crate::rns::Ring;
use crate::scheme::linear_map::Encoding;
use crate::scheme::residues::add_rounded;
use crate::scheme::{Complex, Encoder, LinearMap};
use crate::simd::Path;
use crate::{Error, Result, lock};

/// A map keeps its encodings for so many levels, scales and devices.
const KEPT: usize = 4;
/// Diagonals pass through host memory in runs of at most this many words, or one at a time.
const STAGED_WORDS: usize = 1 << 24;
/// Fewer words do not pay for the start of a thread.
const WORDS_PER_THREAD: usize = 1 << 18;

/// The scale of the diagonals that meet a ciphertext. The product then has the scale of its square, so
/// that the two can be added, unless that would run away.
pub(crate) fn diagonal_scale(ring: &Ring, level: usize, scale: f64) -> f64 {
    let default = default_scale(ring, level);
    if (default / 2.0..2.0 * default).contains(&scale) { scale } else { default }
}

impl Encoder {
    /// Encodes `map` ahead of its first use on ciphertexts of this level and scale. It returns the scale
    /// of their results.
    pub(crate) fn prepare(&self, map: &LinearMap, level: usize, scale: f64) -> Result<f64> {
        let own = diagonal_scale(self.ring(), level, scale);
        encoded(self, map, (level, own), true)?;
        rescaled(self.ring(), level, scale * own)
    }
}

/// Placeholders, unless it `computes`.
pub(super) fn encoded(
    encoder: &Encoder,
    map: &LinearMap,
    (level, scale): (usize, f64),
    computes: bool,
) -> Result<Diagonals> {
    let (ring, basis) = (&encoder.setting.ring, encoder.ring().key_basis(level + 1));
    let (repeats, largest) = (ring.n() / 2 / map.0.period.min(ring.n() / 2), map.0.weights.largest);
    let limit = capacity(ring, level).min(f64::MAX / 4.0) / scale;
    if largest >= limit {
        return Err(crate::literal!(Error::ValueTooLarge { item: 0, slot: 0, limit }));
    }
    let shape = Shape { batch: map.0.schedule.diagonals().div_ceil(repeats), polys: 1, basis };
    let diagonals = |polys| Diagonals { polys, log_repeats: repeats.ilog2() };
    if !computes {
        return Ok(diagonals(Scope::default().placeholder(0, shape)));
    } else if map.0.extent.max(map.0.period) > ring.n() / 2 {
        return Err(Error::TooManyValues {
            given: map.0.extent.max(map.0.period),
            slots: ring.n() / 2,
        });
    }
    let mut known = lock(&map.0.encodings);
    let fits = |it: &&Encoding| {
        (&it.ring, it.scale, it.polys.shape()) == (ring, scale, shape)
            && encoder.device.backend().owns(&**it.polys.buffer())
    };
    if let Some(encoding) = known.iter().find(fits) {
        return Ok(diagonals(encoding.polys.clone()));
    } else if known.len() == KEPT {
        known.remove(0);
    }
    let polys = encode(encoder, map, shape, scale)?;
    known.push(Encoding { ring: Arc::clone(ring), scale, polys: polys.clone() });
    Ok(diagonals(polys))
}

fn encode(encoder: &Encoder, map: &LinearMap, shape: Shape, scale: f64) -> Result<Polys> {
    let (engine, ring, period, path) =
        (&encoder.engine, encoder.ring(), map.0.period, Path::chosen()?);
    let (n, rows, largest) = (ring.n(), shape.basis.rows(), 2.0 * map.0.weights.largest * scale);
    let moduli = Vec::from_iter(shape.basis.modulus_indices().map(|index| ring.moduli()[index]));
    let embedding = Embedding::new(2 * period);
    let threads =
        encoder.device.backend().host_threads().min(shape.rows() * n / WORDS_PER_THREAD).max(1);
    // The 2 `period` coefficients of a diagonal under each prime.
    let add = |values: &[_], words: &mut [u64]| {
        words.fill(0);
        let coefficients = embedding.coefficients(values.iter().map(|it: &Complex| it * scale));
        add_rounded(path, &moduli, &coefficients, largest, words);
    };
    // The device transforms whole rows, and the host shorter ones.
    let fill_item = |(values, item): (&[Complex], &mut [u64])| {
        if period == n / 2 {
            return add(values, item);
        }
        let mut words = Wiped(vec![0; rows * 2 * period]);
        item.fill(0);
        for (place, values) in values.chunks(period).enumerate() {
            add(values, &mut words);
            let rows = words.chunks_exact_mut(2 * period).zip(item.chunks_exact_mut(n));
            for ((row, out), index) in rows.zip(shape.basis.modulus_indices()) {
                ring.table(index).expect("the extended basis has transforms").forward(row);
                out[place * 2 * period..][..2 * period].copy_from_slice(row);
            }
        }
    };
    // One buffer serves every run, since fresh pages would cost more than the arithmetic.
    let run_len = (STAGED_WORDS / (rows * n)).clamp(1, shape.batch);
    let (mut words, mut staged) = (encoder.staging(run_len * rows)?, None);
    let polys = engine.upload_with("diagonals", shape, Secrecy::Public, |start, piece| {
        let (run, offset) = (start / words.len(), start % words.len());
        if staged.replace(run) != Some(run) {
            let values = map.0.values[run * run_len * n / 2..].chunks(n / 2);
            share_out(threads, values.zip(words.chunks_exact_mut(rows * n)), fill_item);
        }
        piece.copy_from_slice(&words[offset..][..piece.len()]);
    })?;
    if period == n / 2 { engine.run(Op::Forward(polys)) } else { Ok(polys) }
}

/// It waits without rayon, which might meanwhile take up a call that needs the caller's lock.
fn share_out<T>(threads: usize, jobs: impl Iterator<Item = T> + Send, work: impl Fn(T) + Sync) {
    let jobs = Mutex::new(jobs);
    let take_all = || std::iter::from_fn(|| lock(&jobs).next()).for_each(&work);
    std::thread::scope(|scope| {
        // A thread that cannot start leaves its share to the others.
        (1..threads).for_each(|_| drop(std::thread::Builder::new().spawn_scoped(scope, take_all)));
        take_all();
    });
}

//! Random polynomials, as [`Distribution`] specifies them.

use chacha20::ChaCha20Rng;
use chacha20::rand_core::{Rng, SeedableRng};

use super::job::Job;
use super::pool::Block;
use crate::Result;
use crate::backend::{Distribution, LARGEST_SMALL, Seed, Shape};

pub(super) fn sample(
    job: &Job,
    (distribution, seed): (Distribution, &Seed),
    shape: Shape,
    item: usize,
    out: &mut [u64],
) -> Result<()> {
    let random_rows = |rows, poly, modulus_index| -> Result<Block> {
        let mut generator = ChaCha20Rng::from_seed(*seed.expose_bytes());
        generator.set_stream(distribution.stream(item * shape.polys + poly, modulus_index));
        let mut words = job.scratch(rows)?;
        generator.fill_bytes(bytemuck::cast_slice_mut(&mut words));
        words.iter_mut().for_each(|word| *word = u64::from_le(*word));
        Ok(words)
    };
    if distribution == Distribution::Uniform {
        return job.try_each_row(shape.basis, out, |at, words| {
            let bits = random_rows(2, at.poly, at.modulus_index)?;
            for (word, &[low, high]) in words.iter_mut().zip(bits.as_chunks().0) {
                *word = at.modulus.reduce_wide(u128::from(high) << 64 | u128::from(low));
            }
            Ok(())
        });
    }
    job.each(out.chunks_exact_mut(shape.basis.rows() * job.n()), |poly, out| {
        let mut small = random_rows(1, poly, 0)?;
        make_small(job, distribution, &mut small);
        job.each_row(shape.basis, out, |at, words| {
            let (q, pairs) = (at.modulus, words.iter_mut().zip(&*small));
            if q.value() <= LARGEST_SMALL {
                return pairs.for_each(|(word, &x)| *word = q.reduce_signed(x as i64));
            }
            job.path.vectorize(
                #[inline(always)]
                move || {
                    for (word, x) in pairs {
                        *word = q.fold(x.wrapping_add(q.value()));
                    }
                },
            );
        })
    })
}

/// From random words to signed coefficients.
fn make_small(job: &Job, distribution: Distribution, words: &mut [u64]) {
    if distribution == Distribution::Ternary {
        let ternary = |bits: u64| (((u128::from(bits) * 3) >> 64) as u64).wrapping_sub(1);
        return words.iter_mut().for_each(|word| *word = ternary(*word));
    }
    let ones = |bits: u64| u64::from((bits & ((1 << LARGEST_SMALL) - 1)).count_ones());
    job.path.vectorize(
        #[inline(always)]
        move || {
            for word in words {
                *word = ones(*word).wrapping_sub(ones(*word >> 32));
            }
        },
    );
}

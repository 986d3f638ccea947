//! Products with a key, one prime at a time, so that the other factors never leave the cache.

use super::convert::convert;
use super::job::{Job, Place};
use super::pointwise::add_to;
use super::view::View;
use crate::Result;
use crate::rns::{Basis, Conversion};

/// Factors that are held at once. More would save reductions, and miss the second-level cache.
const GROUP: usize = 4;

/// The `KeyProduct` of the factors that `factor` writes, given their number. The rows from
/// `first_inverted` on are transformed back.
pub(super) fn with_factors(
    job: &Job,
    key: View,
    first_inverted: usize,
    out: &mut [u64],
    factor: impl Fn(usize, &Place, &mut [u64]) -> Result<()> + Sync,
) -> Result<()> {
    let (n, count) = (job.n(), key.shape.batch);
    let sum = |at: &Place, sums: &mut [&mut [u64]]| {
        let mut factors = job.scratch(count.min(GROUP))?;
        for first in (0..count).step_by(GROUP) {
            let group = first..count.min(first + GROUP);
            for (index, words) in group.clone().zip(factors.chunks_exact_mut(n)) {
                factor(index, at, words)?;
            }
            for (poly, sum) in sums.iter_mut().enumerate() {
                let pair = |(index, factor)| [factor, key.item(index).row(poly, at.row)];
                let pairs: Vec<_> = group.clone().zip(factors.chunks_exact(n)).map(pair).collect();
                job.path.products(at.modulus, &pairs, first > 0, sum);
            }
        }
        Ok(())
    };
    job.each_row_set(key.shape.basis, out, |at, outputs| {
        if at.row < first_inverted {
            return sum(at, outputs);
        }
        let mut values = job.scratch(outputs.len())?;
        sum(at, &mut values.chunks_exact_mut(n).collect::<Vec<_>>())?;
        values.chunks_exact(n).zip(outputs).for_each(|(values, out)| at.inverse(values, out));
        Ok(())
    })
}

pub(super) fn key_product(job: &Job, digits: View, key: View, out: &mut [u64]) -> Result<()> {
    job.each_row(key.shape.basis, out, |at, words| {
        let pair = |j| [digits.row(j, at.row), key.item(j).row(at.poly, at.row)];
        let pairs: Vec<_> = (0..key.shape.batch).map(pair).collect();
        job.path.products(at.modulus, &pairs, false, words);
    })
}

pub(super) fn keyed_sum(
    job: &Job,
    [input, key, addend]: [View; 3],
    conversion: Option<Conversion>,
    out: &mut [u64],
) -> Result<()> {
    let basis = key.shape.basis;
    if input.shape.basis != basis {
        let raise =
            |x: View, out: &mut [u64]| convert(job, x, Conversion::ModRaise, basis.head(), out);
        let raised = |x: View| job.temporary(x.shape.polys, basis, |out| raise(x, out));
        let (input, addend) = (raised(input)?, raised(addend)?);
        return keyed_sum(job, [input.view(), key, addend.view()], conversion, out);
    }
    let sum = |out: &mut [u64]| {
        with_factors(job, key, 0, out, |poly, at, words| {
            at.forward(input.row(poly, at.row), words);
            Ok(())
        })?;
        add_to(job, addend, out)
    };
    let Some(conversion) = conversion else { return sum(out) };
    convert(job, job.temporary(key.shape.polys, basis, sum)?.view(), conversion, basis.head(), out)
}

/// Adds the message of a keyed sum to its first polynomials, which are under `basis`.
pub(super) fn add_message(job: &Job, message: View, basis: Basis, out: &mut [u64]) -> Result<()> {
    let out = &mut out[..message.shape.polys * basis.rows() * job.n()];
    if message.shape.basis == basis {
        return add_to(job, message, out);
    }
    let scale = |out: &mut [u64]| convert(job, message, Conversion::ScalePlain, basis.head(), out);
    add_to(job, job.temporary(1, basis, scale)?.view(), out)
}

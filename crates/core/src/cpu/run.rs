//! From an operation to the routine that computes one item of it.

use super::diagonal_sums::{Diagonals, diagonal_sums};
use super::galois::{self, Permutation};
use super::job::Job;
use super::view::View;
use super::weighted_sum::weighted_sum;
use super::{convert, digits, key_product, key_switch, multiply, noise, pointwise, sample};
use crate::Result;
use crate::arith::Modulus;
use crate::backend::{Axis, Op, Shape};

/// With this many items for each thread, an item stays on one thread and in its cache.
const ITEMS_PER_THREAD: usize = 4;

pub(super) fn run(job: &Job, op: &Op<View>, shape: Shape, out: &mut [u64]) -> Result<()> {
    let items = out.chunks_exact_mut(shape.polys * shape.basis.rows() * job.n());
    let is_parallel =
        job.is_parallel && shape.batch < ITEMS_PER_THREAD * rayon::current_num_threads();
    let (batch, job) = (job, &Job { is_parallel, ..*job });
    // The item at which each part of a join ends.
    let mut ends = Vec::new();
    if let Op::Join { parts, axis: Axis::Items } = op {
        parts.iter().for_each(|part| ends.push(ends.last().unwrap_or(&0) + part.shape.batch));
    }
    batch.each(items, |i, out| match *op {
        Op::Forward(x) => pointwise::forward(job, x.item(i), out),
        Op::Inverse(x) => pointwise::inverse(job, x.item(i), out),
        Op::Negate(x) => pointwise::combine(job, None, x.item(i), out, Modulus::sub),
        Op::Add(x, y) => pointwise::combine(job, Some(x.item(i)), y.item(i), out, Modulus::add),
        Op::Subtract(x, y) => {
            pointwise::combine(job, Some(x.item(i)), y.item(i), out, Modulus::sub)
        }
        Op::Tensor(x, y) => multiply::tensor(job, x.item(i), y.item(i), out),
        Op::Automorphism { input, element } => {
            galois::automorphism(job, input.item(i), element, out)
        }
        Op::Permute { input, element } => {
            Permutation::new(job.n(), element).apply_to_item(job, input.item(i), out)
        }
        Op::Affine { input, ref maps } => pointwise::affine(job, input.item(i), maps, out),
        Op::Convert { input, conversion, primes } => {
            convert::convert(job, input.item(i), conversion, primes, out)
        }
        Op::Decompose(x) => digits::decompose(job, x.item(i), out),
        Op::KeyProduct { digits, key } => key_product::key_product(job, digits.item(i), key, out),
        Op::Gadget(x) => digits::gadget(job, x, i, out),
        Op::NoiseBits(x) => noise::noise_bits(job, x.item(i), out),
        Op::Sample { distribution, ref seed, .. } => {
            sample::sample(job, (distribution, seed), shape, i, out)
        }
        Op::Join { ref parts, axis: Axis::Polys } => {
            pointwise::concatenate(job, parts.iter().map(|part| part.item(i)), out)
        }
        Op::Join { ref parts, axis: Axis::Items } => {
            let part = ends.partition_point(|&end| end <= i);
            pointwise::copy(job, parts[part].item(i + parts[part].shape.batch - ends[part]), out)
        }
        Op::DiagonalSums { input, digits, ref babies, diagonals, log_repeats, ref sums } => {
            let (input, digits) = (input.item(i), digits.map(|it| it.item(i)));
            let diagonals = Diagonals { items: diagonals, log_repeats };
            diagonal_sums(job, input, digits, babies, diagonals, sums, out)
        }
        Op::WeightedSum { ref terms, ref products, ref offsets } => {
            let terms = Vec::from_iter(terms.iter().map(|(x, weights)| (x.item(i), &weights[..])));
            let products = Vec::from_iter(products.iter().map(|pair| pair.map(|x| x.item(i))));
            weighted_sum(job, &terms, &products, offsets, out)
        }
        Op::RelinRescale { input, key } => multiply::relin_rescale(job, input.item(i), key, out),
        Op::Divide { input, conversion } => convert::divide(job, input.item(i), conversion, out),
        Op::Digits(x) => digits::transformed(job, x.item(i), out),
        Op::SwitchDigits { digits, addend, ref keys } => {
            let pairs = out.chunks_exact_mut(2 * shape.basis.rows() * job.n());
            keys.iter().zip(pairs).try_for_each(|(&(element, key), out)| {
                key_switch::switch_digits(job, [digits.item(i), addend.item(i), key], element, out)
            })
        }
        Op::GiantStep { input, key, element, addend } => {
            key_switch::giant_step(job, input.item(i), key, element, out)?;
            addend.map_or(Ok(()), |it| pointwise::add_to(job, it.item(i), out))
        }
        Op::SwitchKey { input, key, element } => {
            key_switch::switch_key(job, input.item(i), key, element, out)
        }
        Op::KeyedSum { input, key, addend, conversion, message } => {
            key_product::keyed_sum(job, [input.item(i), key, addend.item(i)], conversion, out)?;
            message.map_or(Ok(()), |it| key_product::add_message(job, it.item(i), shape.basis, out))
        }
        Op::BfvMultiply { left, right, key } => {
            multiply::bfv(job, left.item(i), right.map(|right| right.item(i)), key, out)
        }
        Op::TensorRelin { left, right, key, rescales } => {
            multiply::tensor_relin(job, [left.item(i), right.item(i), key], rescales, out)
        }
        Op::MultiplyPlain { input, plain } => {
            multiply::plain(job, input.item(i), plain.item(i), out)
        }
    })
}

/// Whether `op` takes long enough to pay for waking other threads.
pub(super) fn is_worth_threads(op: &Op<View>, output: Shape, n: usize) -> bool {
    let (rows, least_words) = match op {
        Op::Negate(_) | Op::Add(..) | Op::Subtract(..) | Op::Join { .. } => {
            (output.rows(), 1 << 18)
        }
        Op::Convert { input, .. } => (output.rows().max(input.shape.rows()), 1 << 17),
        Op::Tensor(..) | Op::Affine { .. } | Op::Automorphism { .. } | Op::Permute { .. } => {
            (output.rows(), 1 << 17)
        }
        Op::KeyedSum { input, .. } | Op::NoiseBits(input) => {
            (output.rows().max(input.shape.rows()), 1 << 15)
        }
        Op::DiagonalSums { sums, .. } => (output.rows().saturating_mul(sums[0].len()), 1 << 15),
        Op::BfvMultiply { .. } => (output.rows(), 1 << 13),
        _ => (output.rows(), 1 << 15),
    };
    rows.saturating_mul(n) >= least_words
}

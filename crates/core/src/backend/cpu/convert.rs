//! Follows a [`Recipe`] on a panel of coefficients at a time.

use super::rows::{Output, Scratch, View};
use crate::arith::Modulus;
use crate::rns::{Conversion, Recipe, Step};

/// Coefficients in a panel: few enough for its rows to stay in the first-level cache.
const WIDTH: usize = 256;

pub(super) fn convert(out: Output, input: View, conversion: Conversion, primes: usize) {
    let (ring, shape, secrecy) = (out.ring, out.shape, out.secrecy);
    let recipe = ring.recipe(conversion, primes).expect("validated: the conversion exists");
    let moduli: Vec<Modulus> = recipe.rows.iter().map(|&index| ring.moduli()[index]).collect();
    let offset_masks: Vec<u64> = (0..shape.batch * shape.polys)
        .map(|index| offset_mask(recipe, input.row(index / shape.polys, index % shape.polys, 0)))
        .collect();
    let width = WIDTH.min(ring.n());
    out.for_each_panel(width, |item, poly, start, outputs| {
        let source = |row| &input.row(item, poly, row)[start..start + width];
        let mask = offset_masks[item * shape.polys + poly];
        // Coefficient-major, so that each sum reads adjacent words.
        let mut work = Scratch::<u64>::new(width * moduli.len(), secrecy);
        for (row, (affine, q)) in recipe.prepare.iter().zip(&moduli).enumerate() {
            for (residues, &x) in work.chunks_exact_mut(moduli.len()).zip(source(row)) {
                residues[row] = q.add(q.mul_shoup(x, affine.factor), affine.offset & mask);
            }
        }
        for step in &recipe.steps {
            for residues in work.chunks_exact_mut(moduli.len()) {
                apply(step, &moduli, mask, residues);
            }
        }
        let (kept, results) = outputs.split_at_mut(recipe.kept);
        for (row, words) in kept.iter_mut().enumerate() {
            words.copy_from_slice(source(row));
        }
        for (row, words) in recipe.results.clone().zip(results) {
            for (word, residues) in words.iter_mut().zip(work.chunks_exact(moduli.len())) {
                *word = residues[row];
            }
        }
    });
}

/// All ones, or zero for a polynomial that goes without offsets and constants.
fn offset_mask(recipe: &Recipe, first_row: &[u64]) -> u64 {
    let spared = recipe.spares_monomials && first_row.iter().filter(|&&x| x != 0).count() == 1;
    if spared { 0 } else { u64::MAX }
}

#[inline]
fn apply(step: &Step, moduli: &[Modulus], offset_mask: u64, residues: &mut [u64]) {
    let carry = step.carry.as_ref().map_or(0, |carry| {
        let terms = residues[step.sources.clone()].iter().zip(&carry.weights);
        terms.fold(carry.bias, |sum, (&x, &w)| sum.wrapping_add(x.wrapping_mul(w))) >> carry.shift
    });
    for (row, target) in (step.first_target..).zip(&step.targets) {
        let old = if step.accumulates { residues[row] } else { 0 };
        let start = u128::from(carry) * u128::from(target.carry_weight)
            + u128::from(old + (target.constant & offset_mask));
        let terms = residues[step.sources.clone()].iter().zip(&target.weights);
        let sum = terms.fold(start, |sum, (&x, &w)| sum + u128::from(x) * u128::from(w));
        residues[row] = moduli[row].reduce_wide(sum);
    }
}

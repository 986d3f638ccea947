//! Converters in the form that `kernels/rns/converter.cuh` follows.

use cyclotome_core::arith::Modulus;
use cyclotome_core::rns;
use cyclotome_core::transform::odd_inverse;

use super::{Image, factor};
use crate::cuda::args::{BaseConverter, Pointer, Source, Step, Target};

/// Targets and sources meet the tensor cores in groups of this many.
const GROUP: usize = 4;
const GROUP_WORDS: usize = GROUP * GROUP * 8;

impl Image<'_> {
    pub(super) fn digit_converters(&mut self) -> Pointer<BaseConverter> {
        let ring = self.ring;
        let converters = (0..ring.data_primes()).map(|last| {
            let digit = ring.digit(last / ring.digit_size(), last + 1);
            let rows: Vec<usize> =
                digit.primes.clone().chain(0..digit.step.targets.len()).collect();
            let formula = self.formula(&digit.prepare, std::slice::from_ref(&digit.step), &rows);
            BaseConverter { first_result: digit.step.first_target as u32, ..formula }
        });
        let converters: Vec<BaseConverter> = converters.collect();
        self.append(&converters)
    }

    pub(super) fn converter(&mut self, converter: &rns::BaseConverter) -> BaseConverter {
        BaseConverter {
            kept: converter.kept as u32,
            first_result: converter.results.start as u32,
            result_count: converter.results.len() as u32,
            only_maps: converter.only_maps().into(),
            spares_monomials: converter.spares_monomials.into(),
            ..self.formula(&converter.prepare, &converter.steps, &converter.rows)
        }
    }

    fn formula(
        &mut self,
        prepare: &[rns::Affine],
        steps: &[rns::Step],
        rows: &[usize],
    ) -> BaseConverter {
        let source = |(affine, &index): (&rns::Affine, &usize)| {
            let q = &self.ring.moduli()[index];
            Source {
                modulus: q.value(),
                offset: affine.offset,
                factor: factor(affine.factor),
                inverse_scale: self.inverse_scale(q, affine.factor.value),
            }
        };
        let sources: Vec<_> = prepare.iter().zip(rows).map(source).collect();
        let mut converter = BaseConverter {
            sources: self.append(&sources),
            step_count: steps.len() as u32,
            input_count: sources.len() as u32,
            ..BaseConverter::default()
        };
        for (index, step) in steps.iter().enumerate() {
            converter.steps[index] = self.step(step, rows);
        }
        converter
    }

    fn step(&mut self, step: &rns::Step, rows: &[usize]) -> Step {
        let moduli = self.ring.moduli();
        let target_rows = &rows[step.first_target..][..step.targets.len()];
        let carry = step.carry.as_ref();
        let sources = rows[step.sources.clone()].iter().map(|&row| moduli[row].value());
        let byte_sum: u64 = sources.chain(carry.map(|_| u32::MAX.into())).map(most_byte_sum).sum();
        let montgomery =
            byte_sum < 1 << 16 && target_rows.iter().all(|&row| moduli[row].value() % 2 == 1);
        let depth = (step.sources.len() + usize::from(carry.is_some())).div_ceil(GROUP);

        let mut targets = vec![Target::default(); step.targets.len().next_multiple_of(GROUP)];
        let mut weights = vec![0; targets.len() / GROUP * depth * GROUP_WORDS];
        for (index, (target, &row)) in step.targets.iter().zip(target_rows).enumerate() {
            let q = &moduli[row];
            let scale = q.reduce(if montgomery { 1 << 32 } else { 1 });
            let carry_weight = carry.map(|_| &target.carry_weight);
            for (source, &weight) in target.weights.iter().chain(carry_weight).enumerate() {
                let group = &mut weights[(index / GROUP * depth + source / GROUP) * GROUP_WORDS..];
                for (byte, word) in byte_matrix(q, q.mul(weight, scale)).into_iter().enumerate() {
                    group[place_in_group(index % GROUP, source % GROUP, byte)] = word;
                }
            }
            targets[index] = Target {
                modulus: q.value(),
                word_inverse: odd_inverse(q.value().into()) as u64,
                constant: q.mul(target.constant, scale),
                prime: row as u64,
            };
        }
        let is_narrow =
            |&row: &usize| self.is_double(&moduli[row]) && moduli[row].value() < 1 << 48;
        let bit = |(group, rows): (usize, &[usize])| u64::from(rows.iter().all(is_narrow)) << group;
        let map = |(target, &row): (&rns::Target, &usize)| Source {
            modulus: moduli[row].value(),
            offset: target.constant,
            factor: factor(moduli[row].shoup(target.weights[0])),
            ..Source::default()
        };
        let has_maps = step.sources.len() == 1 && carry.is_none();
        let maps = has_maps.then(|| Vec::from_iter(step.targets.iter().zip(target_rows).map(map)));
        Step {
            narrow_groups: target_rows.chunks(GROUP).enumerate().map(bit).sum(),
            targets: self.append(&targets),
            maps: maps.map(|maps| self.append(&maps)).unwrap_or_default(),
            weights: self.append(&weights),
            carry_weights: carry.map(|carry| self.append(&carry.weights)).unwrap_or_default(),
            carry_bias: carry.map_or(0, |carry| carry.bias),
            carry_shift: carry.map_or(0, |carry| carry.shift),
            depth: depth as u32,
            first_source: step.sources.start as u32,
            sources: step.sources.len() as u32,
            first_target: step.first_target as u32,
            target_count: step.targets.len() as u32,
            accumulates: step.accumulates.into(),
            montgomery: montgomery.into(),
        }
    }
}

/// A bound on the sum of the bytes of any number up to `largest`.
fn most_byte_sum(largest: u64) -> u64 {
    (0..8).map(|byte| (largest >> (8 * byte)).min(255)).sum()
}

/// Byte i of word b is byte b of weight * 2^(8i) mod q.
fn byte_matrix(q: &Modulus, weight: u64) -> [u64; 8] {
    let shifted: [_; 8] =
        std::array::from_fn(|i| q.reduce_wide(u128::from(weight) << (8 * i)).to_le_bytes());
    std::array::from_fn(|byte| u64::from_le_bytes(shifted.map(|bytes| bytes[byte])))
}

/// Bytes 2m and 2m + 1 of a target are two columns of matrix m. A warp reads two matrices at once.
fn place_in_group(target: usize, source: usize, byte: usize) -> usize {
    let (matrix, column) = (byte / 2, 2 * target + byte % 2);
    let lane = GROUP * column + source;
    matrix / 2 * (GROUP_WORDS / 2) + 2 * lane + matrix % 2
}

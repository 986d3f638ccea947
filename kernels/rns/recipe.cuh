// Follows a base conversion on the residues of one coefficient; see `Recipe` in the core crate.
#pragma once

#include "rows.cuh"

// The work rows of one coefficient, in shared memory.
struct Residues {
  u64* first;
  u32 stride;

  DEVICE u64& operator[](u32 row) const { return first[row * stride]; }
};

// `modulus` holds the first two fields of `target`.
DEVICE u64 reduce_sum(const Step& step, const Target& target, WordPair modulus, const Prime* primes,
                      u128 sum) {
  return step.montgomery ? reduce_montgomery(sum, modulus.x, modulus.y)
                         : reduce_wide(sum, primes[target.prime]);
}

// `Count` targets at once, which share each read of a source. The weights run by source, then
// target; those of the carry follow as one more source.
template <int Count>
DEVICE void apply_targets(const Step& step, u32 first, const Prime* primes, Residues residues,
                          u64 carry, u64 offset_mask) {
  u128 sums[Count];
  UNROLL for (int j = 0; j < Count; j++) {
    sums[j] = load(&step.targets[first + j].constant) & offset_mask;
  }
  const u64* weights = step.weights + first;
  auto add_source = [&](u64 x) {
    UNROLL for (int j = 0; j < Count; j += 2) {
      WordPair pair = load_pair(weights + j);
      sums[j] += u128(x) * pair.x;
      if (j + 1 < Count) sums[j + 1] += u128(x) * pair.y;
    }
    weights += step.weight_stride;
  };
  for (u32 i = 0; i < step.sources; i++) add_source(residues[step.first_source + i]);
  if (step.carry_weights) add_source(u32(carry));
  UNROLL for (int j = 0; j < Count; j++) {
    const Target& target = step.targets[first + j];
    WordPair modulus = load_pair(&target.modulus);
    u64 x = reduce_sum(step, target, modulus, primes, sums[j]);
    u64& residue = residues[step.first_target + first + j];
    residue = step.accumulates ? add_mod(x, residue, modulus.x) : x;
  }
}

// The first `count` steps.
DEVICE void apply_steps(const Recipe& recipe, u32 count, const Prime* primes, Residues residues,
                        u64 offset_mask) {
  NO_UNROLL for (u32 index = 0; index < count; index++) {
    const Step& step = recipe.steps[index];
    u64 carry = step.carry_bias;
    if (step.carry_weights) {
      for (u32 i = 0; i < step.sources; i++) {
        carry += residues[step.first_source + i] * load(step.carry_weights + i);
      }
      carry >>= step.carry_shift;
    }
    u32 done = 0;
    NO_UNROLL for (; done + 4 <= step.target_count; done += 4) {
      apply_targets<4>(step, done, primes, residues, carry, offset_mask);
    }
    if (step.target_count & 2) {
      apply_targets<2>(step, done, primes, residues, carry, offset_mask);
    }
    if (step.target_count & 1) {
      apply_targets<1>(step, step.target_count - 1, primes, residues, carry, offset_mask);
    }
  }
}

// All ones, or zero for a polynomial that goes without offsets and constants. Every thread of the
// block calls it. Zeros convert alike either way, so only a block that holds exactly one nonzero
// coefficient has to look at the rest.
DEVICE u64 offset_mask_of(const Recipe& recipe, const u64* row, u32 log_n, bool active,
                          u32 coefficient) {
  if (!recipe.spares_monomials || sync_count(active && load(row + coefficient) != 0) != 1) {
    return ~u64(0);
  }
  u32 nonzero = 0;
  for (u32 i = thread_index(); i < 1u << log_n; i += block_size()) nonzero += load(row + i) != 0;
  u32 holders = sync_count(nonzero > 0), crowded = sync_count(nonzero > 1);
  return holders == 1 && crowded == 0 ? 0 : ~u64(0);
}

// Loads and converts one coefficient of a canonical polynomial. Every thread of the block calls it.
DEVICE void convert_coefficient(const Recipe& recipe, const Prime* primes, const Rows& input,
                                u32 item, u32 poly, bool active, u32 coefficient,
                                Residues residues) {
  u64 mask = offset_mask_of(recipe, row_of(input, item, poly, 0), input.log_n, active, coefficient);
  if (!active) return;
  // Four loads are in flight before the first is used.
  for (u32 first = 0; first < recipe.input_count; first += 4) {
    u64 words[4] = {};
    UNROLL for (u32 j = 0; j < 4; j++) {
      if (first + j < recipe.input_count) {
        words[j] = load(row_of(input, item, poly, first + j) + coefficient);
      }
    }
    UNROLL for (u32 j = 0; j < 4; j++) {
      if (first + j >= recipe.input_count) break;
      const Source& source = recipe.sources[first + j];
      WordPair factor = load_pair(&source.factor.value), affine = load_pair(&source.modulus);
      u64 scaled = mul_shoup(words[j], {factor.x, factor.y}, affine.x);
      residues[first + j] = add_mod(scaled, affine.y & mask, affine.x);
    }
  }
  apply_steps(recipe, recipe.step_count, primes, residues, mask);
}

// Runs a base conversion on a block's points; see `BaseConverter` in the core crate.
//
// A step is a product of byte matrices on the tensor cores, for any modulus. Byte i of a source
// meets the weight times 2^(8i) mod p, cut into bytes too, so that a target is the sum of eight
// small numbers 8 bits apart, below 2^18 p.
#pragma once

#include "geometry/rows.cuh"

// The work rows of a block's points, in shared memory. Each has room for a warp's points or more.
struct Residues {
  // The row before the first.
  static constexpr u32 kCarries = ~0u;

  u32 log_points, stride;

  // Two words of padding after every 16 points give a warp's columns different banks.
  DEVICE static u32 slot(u32 point) { return point + 2 * (point >> 4); }
  DEVICE u32 offset(u32 row) const { return (row + 1) * stride; }
  DEVICE u64* row(u32 index) const { return shared_words() + offset(index); }

  // Two adjacent points lie as their low halves, then their high ones: the tensor cores' order.
  DEVICE static WordPair read(const u64* cells) { return interleave(read_pair(cells)); }
  DEVICE static void write(u64* cells, WordPair points) {
    points = interleave(points);
    write_pair(cells, points.x, points.y);
  }
  DEVICE static WordPair interleave(WordPair pair) {
    return {join(u32(pair.x), u32(pair.y)), join(pair.x >> 32, pair.y >> 32)};
  }

  // Calls body(point) for this thread's share of the points that are multiples of `Step`.
  template <u32 Step = 1, class Body>
  DEVICE void for_each_point(Body body) const {
    NO_UNROLL for (u32 point = Step * thread_index(); point < 1u << log_points;
                   point += Step * block_size()) {
      body(point);
    }
  }
};

// One target of a step, for the lanes that make it.
class TargetSum {
 public:
  u64 p;
  // The inverse of p mod 2^32.
  u32 inverse;

  DEVICE TargetSum(const Target& target, u64 offset_mask) {
    WordPair modulus = look_up_pair(&target.modulus), rest = look_up_pair(&target.constant);
    p = modulus.x, inverse = u32(modulus.y), constant = rest.x & offset_mask, prime = u32(rest.y);
  }

  // The reduction for a step marked `montgomery`, in which two adjacent sums fit 32 bits together.
  DEVICE u64 reduce_quickly(const u32 (&bytes)[8]) const {
    auto pair = [&](int i) { return bytes[i] + (bytes[i + 1] << 8); };
    u64 low = mul_wide(pair(2), 0x10000, u32(constant)) + pair(0);
    u64 high = mul_wide(pair(6), 0x10000, constant >> 32) + pair(4) + (low >> 32);
    u32 multiple = u32(low) * inverse;
    return sub_mod(high, mul_wide(multiple, p >> 32, mul_wide(multiple, u32(p), 0) >> 32), p);
  }

  DEVICE u64 reduce_any(const u32 (&bytes)[8], const Prime* primes) const {
    u128 sum = constant;
    UNROLL for (int i = 0; i < 8; i++) sum += u128(bytes[i]) << 8 * i;
    return reduce_wide(sum, primes[prime]);
  }

 private:
  u64 constant;
  u32 prime;
};

DEVICE void find_carries(const Step& step, Residues residues) {
  const u32 sources = step.sources, shift = step.carry_shift;
  const u64 *weights = step.carry_weights, bias = step.carry_bias;
  const u64* first = residues.row(step.first_source);
  residues.for_each_point<2>([&](u32 point) {
    WordPair carries = {bias, bias};
    const u32 slot = residues.slot(point);
    UNROLL_BY_4 for (u32 i = 0; i < sources; i++) {
      const WordPair x = residues.read(first + (slot + i * residues.stride));
      const u64 weight = look_up(weights + i);
      carries = {mul_add(x.x, weight, carries.x), mul_add(x.y, weight, carries.y)};
    }
    residues.write(residues.row(Residues::kCarries) + slot,
                   {carries.x >> shift, carries.y >> shift});
  });
}

// The targets from `first` to `end` that nobody reads.
struct Unused {
  u32 first = 0, end = 0;

  DEVICE bool has(u32 target) const { return target >= first && target < end; }
  DEVICE bool has_group(u32 group) const { return 4 * group >= first && 4 * group + 4 <= end; }
};

// The products of a step's sources with the weights of four targets at a time, by a whole warp.
// Sources past the last are read from the row of carries; all but the first of those have the
// weight 0.
class StepProduct {
 public:
  using Weights = u64[4];

  DEVICE StepProduct(const Step& step, Residues residues)
      : residues(residues),
        all_weights(step.weights),
        depth(step.depth),
        first(residues.offset(step.first_source + thread_index() % 4)),
        end(residues.offset(step.first_source + step.sources)) {}

  // Lane 4g + t gets the sums of target t in `group` at two pairs of points, which are the same for
  // lanes 4g to 4g + 3: that at `points`, and that `gap` words later.
  DEVICE void add_to(u32 (&sums)[2][2][8], u32 group, const u64* points, u32 gap) const {
    const u64* weights = weights_of(group);
    u32 offset = first;
    auto add_sources = [&] {
      Weights columns;
      read_weights(weights, columns);
      const u64* row = points + within(offset);
      multiply_bytes(sums, {residues.read(row), residues.read(row + gap)}, columns);
      weights += kGroupWords, offset += 4 * residues.stride;
    };
    add_sources();
    NO_UNROLL for (u32 left = depth - 1; left > 0; left--) add_sources();
  }

  // This lane's weights for group `index` of the sources, and the offset of its row there.
  DEVICE void load_weights(u32 group, u32 index, Weights& columns) const {
    read_weights(weights_of(group) + index * kGroupWords, columns);
  }
  DEVICE u32 source(u32 index, bool is_last) const {
    const u32 offset = first + 4 * index * residues.stride;
    return is_last ? within(offset) : offset;
  }

 private:
  static constexpr u32 kGroupWords = 4 * kWarpSize;

  const Residues residues;
  const u64* const all_weights;
  const u32 depth, first, end;

  DEVICE u32 within(u32 offset) const {
    return offset < end ? offset : residues.offset(Residues::kCarries);
  }
  DEVICE const u64* weights_of(u32 group) const {
    return all_weights + (group * depth * kGroupWords + 2 * (thread_index() % kWarpSize));
  }
  DEVICE static void read_weights(const u64* words, Weights& columns) {
    const WordPair low = look_up_pair(words), high = look_up_pair(words + kGroupWords / 2);
    columns[0] = low.x, columns[1] = low.y, columns[2] = high.x, columns[3] = high.y;
  }
};

// In each task a warp makes a group of four targets on a run of 32 points.
DEVICE void apply_step(const Step& step, const Prime* primes, Residues residues, u64 offset_mask,
                       Unused unused) {
  constexpr u32 kHalfRun = 18;
  const u32 lane = thread_index() % kWarpSize, warps = block_size() / kWarpSize;
  const u32 log_runs = residues.log_points > 5 ? residues.log_points - 5 : 0;
  const u32 count = step.target_count, tasks = (count + 3) / 4 << log_runs;
  const StepProduct product(step, residues);
  NO_UNROLL for (u32 task = thread_index() / kWarpSize; task < tasks; task += warps) {
    const u32 group = task >> log_runs, index = 4 * group + lane % 4;
    if (unused.has_group(group)) continue;
    u64* points = shared_words() + ((task - (group << log_runs)) * 2 * kHalfRun + lane / 4 * 2);
    u32 sums[2][2][8] = {};
    product.add_to(sums, group, points, kHalfRun);
    if (index >= count) continue;

    const TargetSum target(step.targets[index], offset_mask);
    UNROLL for (int half = 0; half < 2; half++) {
      const auto& [even, odd] = sums[half];
      WordPair x = step.montgomery
                       ? WordPair{target.reduce_quickly(even), target.reduce_quickly(odd)}
                       : WordPair{target.reduce_any(even, primes), target.reduce_any(odd, primes)};
      u64* cells = points + residues.offset(step.first_target + index) + half * kHalfRun;
      if (step.accumulates) {
        WordPair old = residues.read(cells);
        x = {add_mod(x.x, old.x, target.p), add_mod(x.y, old.y, target.p)};
      }
      residues.write(cells, x);
    }
  }
}

// Every thread of the block calls it, with its sources written. All results can then be read, but
// those of the `left_out` last steps.
DEVICE void apply_steps(const BaseConverter& converter, const Prime* primes, Residues residues,
                        u64 offset_mask = ~u64(0), Unused unused = {}, u32 left_out = 0) {
  sync_block();
  NO_UNROLL for (u32 index = 0; index < converter.step_count - left_out; index++) {
    const Step step = converter.steps[index];
    if (step.carry_weights) find_carries(step, residues), sync_block();
    apply_step(step, primes, residues, offset_mask, unused);
    sync_block();
  }
}

// The affine map that prepares a source row. It takes any word.
class Affine {
 public:
  DEVICE Affine(const Source& source, u64 offset_mask) {
    WordPair scale = look_up_pair(&source.factor.value), shift = look_up_pair(&source.modulus);
    factor = {scale.x, scale.y}, p = shift.x, offset = shift.y & offset_mask;
  }

  // The quotient falls short by at most 2, so with the offset the sum is below 4p.
  DEVICE u64 operator()(u64 x) const {
    return fold(
        fold(mul_add(rough_mul_high(x, factor.quotient), 0 - p, mul_add(x, factor.value, offset)),
             2 * p),
        p);
  }

 private:
  Factor factor;
  u64 p, offset;
};

// For a converter that only maps: from words of its input to those of `row`.
template <u32 Count>
DEVICE void map_column(const BaseConverter& converter, u32 row, u64 offset_mask,
                       u64 (&words)[Count]) {
  const Affine prepare(converter.sources[0], offset_mask),
      map(converter.steps[0].maps[row], offset_mask);
  UNROLL for (u64& x : words) x = map(prepare(x));
}

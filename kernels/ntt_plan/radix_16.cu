// Goldilocks passes of 8 or 12 layers, under the field's usual roots.
//
// Four layers under a node come to a product of point j with w^j, where w is the first twiddle of
// the last layer, and a transform of 16 points that needs only shifts. That is 15 products, not 32.
#include "arith/quarters.cuh"
#include "ntt_plan/place.cuh"

constexpr u32 kPoints = 16, kThreads = 256, kTile = kPoints * kThreads;

// A tile has 2^12 points. A round of gap g works on points of it that are 2^g apart.
template <bool Inverse>
class Radix16Pass {
 public:
  using Words = u64[kPoints];

  DEVICE explicit Radix16Pass(const PassArgs& args)
      : args(args),
        place(args, block_index()),
        arith(args.rows.primes[0]),
        side(Inverse ? args.inverse : args.forward) {}

  // Runs the rounds from the gap `Widest` down to `Narrowest`.
  template <u32 Widest, u32 Narrowest>
  DEVICE void forward() const {
    Words words;
    place.load_words(args.rows.input, Layout(Widest), words);
    if constexpr (Widest == 8) round<8>(words), exchange<8, 4>(words);
    round<4>(words);
    if constexpr (Narrowest == 0) {
      exchange<4, 0>(words), round<0>(words);
      UNROLL for (u64& word : words) word = arith.to_word(arith.unpack(word, 2));
      exchange<0, 4>(words);
    }
    place.store_words(Layout(4), words);
  }

  template <u32 Widest, u32 Narrowest>
  DEVICE void inverse() const {
    Words words;
    place.load_words(args.rows.input, Layout(4), words);
    if constexpr (Narrowest == 0) exchange<4, 0>(words), round<0>(words), exchange<0, 4>(words);
    round<4>(words);
    if constexpr (Widest == 8) exchange<4, 8>(words), round<8>(words);
    place.store_words(Layout(Widest), words);
  }

 private:
  using Layout = ThreadLayout<4, 0>;

  const PassArgs& args;
  const PassPlace<u64, 4> place;
  const Goldilocks arith;
  const PassTables& side;

  // Two words of padding after every 16 points keep every round free of bank conflicts.
  DEVICE static u64* slot(u32 first, u32 offset) {
    return shared_words() + (first + 2 * (first >> 4)) + (offset + 2 * (offset >> 4));
  }

  // A thread writes only the slots that it read last, so one barrier is enough.
  template <u32 From, u32 To>
  DEVICE static void exchange(Words& words) {
    const Layout from(From), to(To);
    UNROLL for (u32 j = 0; j < kPoints; j += From == 0 ? 2 : 1) {
      if (From == 0) write_pair(slot(from.first, j), words[j], words[j + 1]);
      if (From != 0) *slot(from.first, j << From) = words[j];
    }
    From + To > 4 ? sync_block() : sync_warp();
    if constexpr (To == 0) {
      read_run(slot(to.first, 0), words);
    } else {
      UNROLL for (u32 j = 0; j < kPoints; j++) words[j] = *slot(to.first, j << To);
    }
  }

  DEVICE static void read_run(const u64* run, Words& words) {
    UNROLL for (u32 j = 0; j < kPoints; j += 2) {
      const WordPair pair = read_pair(run + j);
      words[j] = pair.x, words[j + 1] = pair.y;
    }
  }

  DEVICE u64 times(u64 x, u64 w) const { return arith.scale_to_word(arith.unpack(x, 2), w); }

  // Power j of w for this thread's node: a plain number, or its inverse in Montgomery form.
  template <u32 Gap>
  DEVICE u64 power(u32 j) const {
    const TwistTables& at = side.twist;
    const auto entry = [&](u32 table, u32 row) {
      return look_up(args.rows.tables + (table + row * kPoints + j));
    };
    const u32 log_span = Gap + args.line_shift + 4;
    const u32 node = place.position(Layout(Gap).first) >> log_span;
    const u64 cyclic =
        times(entry(at.high, node >> at.low_bits), entry(at.low, node & ((1u << at.low_bits) - 1)));
    return times(cyclic, entry(at.shifts, args.rows.log_n - log_span));
  }

  template <u32 Gap>
  DEVICE void factors(bool is_top, Words& powers) const {
    if constexpr (Gap == 0) {
      // 2^128 mod p takes a plain number to Montgomery form.
      powers[1] = power<Gap>(1);
      const u64 ratio = Inverse ? powers[1] : times(powers[1], 0xfffffffe00000001);
      UNROLL for (u32 j = 2; j < kPoints; j++) powers[j] = times(powers[j - 1], ratio);
    } else {
      // Sixteen neighbours have the same node, and make one power each.
      u64 *shared = slot(kTile, 0) + (Gap == 8 ? kThreads : 0),
          own = power<Gap>(thread_index() % kPoints);
      if (Inverse && is_top)
        own = times(own, look_up(args.rows.tables + args.rows.scales + args.rows.scale));
      shared[thread_index()] = own;
      sync_warp();
      read_run(shared + thread_index() / kPoints * kPoints, powers);
    }
  }

  template <u32 Gap>
  DEVICE void round(Words& words) const {
    const bool is_top = Gap == 8 && args.opens;
    Quarters v[kPoints];
    Words powers;
    if constexpr (Inverse) {
      UNROLL for (u32 j = 0; j < kPoints; j++) v[j] = Quarters::of_word(words[j]);
      transform_16<true>(v);
      UNROLL for (u32 j = 0; j < kPoints; j++) words[j] = v[j].to_lazy(arith).value;
      factors<Gap>(is_top, powers);
      UNROLL for (u32 j = Gap == 8 ? 0 : 1; j < kPoints; j++) words[j] = times(words[j], powers[j]);
    } else {
      if (is_top && side.trees[0].is_cyclic) {
        UNROLL for (u32 j = 1; j < kPoints; j++) v[j] = Quarters::of_word(words[j]);
      } else {
        factors<Gap>(is_top, powers);
        UNROLL for (u32 j = 1; j < kPoints; j++) v[j] = Quarters::of_product(words[j], powers[j]);
      }
      v[0] = Quarters::of_word(words[0]);
      transform_16<false>(v);
      UNROLL for (u32 j = 0; j < kPoints; j++) words[j] = v[j].to_lazy(arith).value;
    }
  }
};

#define RADIX_16_KERNELS(name, widest, narrowest)            \
  KERNEL(goldilocks_forward_##name, PassArgs, kThreads, 3) { \
    Radix16Pass<false>(args).forward<widest, narrowest>();   \
  }                                                          \
  KERNEL(goldilocks_inverse_##name, PassArgs, kThreads, 3) { \
    Radix16Pass<true>(args).inverse<widest, narrowest>();    \
  }

RADIX_16_KERNELS(columns, 8, 4)
RADIX_16_KERNELS(runs_8, 4, 0)
RADIX_16_KERNELS(runs_12, 8, 0)

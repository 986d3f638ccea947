// Lazy arithmetic on 64-bit words, for odd primes below 2^60.
#pragma once

#include "arith/word.cuh"

struct Integers {
  // Bounds count multiples of p: 0 <= value < bound * p.
  static constexpr int kWidest = 16;
  static constexpr int kRested = 4;

  using Twiddle = Factor;
  // Below 4p.
  using Operand = u64;
  using Sum = u128;
  struct Lazy {
    u64 value;
    int bound;
  };

  u64 p, word_inverse;

  DEVICE explicit Integers(const Prime& prime) : p(prime.value), word_inverse(prime.word_inverse) {}

  DEVICE static Twiddle twiddle(const Factor& native) { return native; }
  DEVICE static Twiddle load_twiddle(const u64* table, u32 index) {
    WordPair pair = look_up_pair(table + 2 * u64(index));
    return {pair.x, pair.y};
  }
  DEVICE static void load_twiddles(const u64* table, u32 even_index, Twiddle (&w)[2]) {
    const u64* first = table + 2 * u64(even_index);
    w[0] = load_twiddle(first, 0), w[1] = load_twiddle(first, 1);
  }

  // Takes any but 0.
  DEVICE Twiddle negated(const Twiddle& w) const { return {p - w.value, ~w.quotient}; }

  DEVICE Lazy bounded(u64 value, int bound) const {
    EXPECT(bound <= kWidest && value < bound * p);
    return {value, bound};
  }
  DEVICE static u64 pack(Lazy x) { return x.value; }
  DEVICE Lazy unpack(u64 bits, int bound) const { return bounded(bits, bound); }

  // Words below this need no reduction before from_foreign.
  DEVICE u64 foreign_limit() const { return 4 * p; }
  DEVICE Lazy from_foreign(u64 word) const { return bounded(word, 4); }
  DEVICE Lazy from_word(u64 word) const { return bounded(word, 1); }
  DEVICE u64 to_word(Lazy x) const { return trim(x, 1).value; }
  DEVICE u64 scale_to_word(Lazy x, const Twiddle& w) const { return to_word(scale(x, w)); }

  DEVICE Lazy trim(Lazy x, int limit) const {
    if (kEmulated && x.bound <= limit) return x;
    UNROLL for (int half = kWidest / 2; half >= 1; half /= 2) {
      const bool folds = (x.bound > limit) & (x.bound > half);
      const u64 folded = fold(x.value, half * p);
      x = bounded(folds ? folded : x.value, folds ? half : x.bound);
    }
    return x;
  }

  // Shoup's product, with a quotient that falls short by at most 2.
  DEVICE Lazy scale(Lazy x, const Twiddle& w) const {
    return bounded(
        mul_add(rough_mul_high(x.value, w.quotient), 0 - p, mul_add(x.value, w.value, 0)), 3);
  }

  DEVICE Lazy add(Lazy x, Lazy y) const { return bounded(x.value + y.value, x.bound + y.bound); }

  DEVICE void forward(Lazy& x, Lazy& y, const Twiddle& w) const {
    Lazy v = scale(y, w), u = trim(x, kWidest - v.bound);
    x = add(u, v), y = subtract(u, v);
  }

  DEVICE void inverse(Lazy& x, Lazy& y, const Twiddle& w) const {
    const int limit = x.bound + y.bound > kWidest ? kWidest / 2 : kWidest;
    Lazy u = trim(x, limit), v = trim(y, limit);
    x = add(u, v), y = scale(subtract(v, u), w);
  }

  // Sums of one or two products. `finish` leaves a factor 2^-64, which the scaling after an inverse
  // transform removes, or else `from_product`; `as_product` gives the same factor to any other
  // value.
  DEVICE Operand operand(Lazy x) const { return trim(x, 4).value; }
  DEVICE static u64 pack_operand(Operand x) { return x; }
  DEVICE static Operand unpack_operand(u64 bits) { return bits; }
  DEVICE Sum product(Operand a, Operand b) const { return u128(a) * b; }
  DEVICE void accumulate(Sum& sum, Operand a, Operand b) const { add_product(sum, a, b); }
  DEVICE Lazy finish(Sum sum) const { return bounded(reduce_montgomery(sum, p, word_inverse), 2); }
  DEVICE Lazy as_product(Lazy x) const {
    return bounded(reduce_montgomery(x.value, p, word_inverse), 1);
  }
  DEVICE Lazy from_product(Lazy x, const Prime& prime) const { return scale(x, prime.radix); }

  // For long sums of products. A term is below 4p, so 64 products with residues stay below 2^128,
  // and their Montgomery reduction below 16p.
  DEVICE u64 term(Lazy x, const Prime&) const { return operand(x); }
  DEVICE Lazy from_reduced_terms(u64 word, const Prime&) const { return bounded(word, kWidest); }

 private:
  DEVICE Lazy subtract(Lazy x, Lazy y) const {
    return bounded(x.value + mul_add(y.bound, p, 0) - y.value, x.bound + y.bound);
  }
};

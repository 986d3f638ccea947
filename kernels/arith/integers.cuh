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
    WordPair pair = load_pair(table + 2 * u64(index));
    return {pair.x, pair.y};
  }
  DEVICE static void load_twiddles(const u64* table, u32 even_index, Twiddle (&w)[2]) {
    const u64* first = table + 2 * u64(even_index);
    w[0] = load_twiddle(first, 0), w[1] = load_twiddle(first, 1);
  }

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

  DEVICE Lazy trim(Lazy x, int limit) const {
    UNROLL for (int half = kWidest / 2; half >= 1; half /= 2) {
      if (x.bound > limit && x.bound > half) x = bounded(fold(x.value, half * p), half);
    }
    return x;
  }

  // Shoup's product. The quotient leaves out the low partial products, and so falls short by at
  // most 3 in all.
  DEVICE Lazy scale(Lazy x, const Twiddle& w) const {
    u64 x0 = u32(x.value), x1 = x.value >> 32, w0 = u32(w.quotient), w1 = w.quotient >> 32;
    u64 quotient = x1 * w1 + (x1 * w0 >> 32) + (x0 * w1 >> 32);
    return bounded(x.value * w.value + quotient * (0 - p), 4);
  }

  DEVICE Lazy add(Lazy x, Lazy y) const { return bounded(x.value + y.value, x.bound + y.bound); }

  DEVICE void forward(Lazy& x, Lazy& y, const Twiddle& w) const {
    Lazy v = scale(y, w), u = trim(x, kWidest - v.bound);
    x = add(u, v), y = subtract(u, v);
  }

  DEVICE void inverse(Lazy& x, Lazy& y, const Twiddle& w) const {
    Lazy u = x, v = y;
    if (u.bound + v.bound > kWidest) u = trim(u, kWidest / 2), v = trim(v, kWidest / 2);
    x = add(u, v), y = scale(subtract(v, u), w);
  }

  // Sums of products, of at most 256 p^2. `finish` leaves a factor 2^-64, which the scaling after
  // an inverse transform removes, or else `from_product`; `as_product` gives the same factor to any
  // other value.
  DEVICE Operand operand(Lazy x) const { return trim(x, 4).value; }
  DEVICE Operand word_operand(u64 word) const { return word; }
  DEVICE void accumulate(Sum& sum, Operand a, Operand b) const { sum += u128(a) * b; }
  DEVICE void relax(Sum&) const {}
  DEVICE Lazy finish(Sum sum) const {
    return bounded(reduce_montgomery(sum, p, word_inverse), kWidest);
  }
  DEVICE Lazy as_product(Lazy x) const {
    return bounded(reduce_montgomery(x.value, p, word_inverse), 1);
  }
  DEVICE Lazy from_product(Lazy x, const Prime& prime) const { return scale(x, prime.radix); }

 private:
  DEVICE Lazy subtract(Lazy x, Lazy y) const {
    return bounded(x.value + y.bound * p - y.value, x.bound + y.bound);
  }
};

// Exact arithmetic on signed integers held in doubles, for primes from 5 to 2^50.
#pragma once

#include "arith/word.cuh"

struct Doubles {
  // Bounds on |value| count 2^40s, whatever the prime.
  static constexpr int kUnit = 1024;
  static constexpr int kSettled = kUnit / 2 + 1;
  // Below 2^52, so that a quotient by a twiddle stays within reach of rounding by addition.
  static constexpr int kWidest = 4 * kUnit - 1;
  // Lets two inverse layers pass before a sum has to settle.
  static constexpr int kRested = kUnit * 19 / 20;

  // At most p / 2 in size.
  using Twiddle = double;
  // At most 2^50 in size.
  using Operand = double;
  using Sum = double;
  struct Lazy {
    double value;
    int bound;
  };

  double p, reciprocal;

  DEVICE explicit Doubles(const Prime& prime) : p(prime.real), reciprocal(prime.reciprocal) {}

  DEVICE static Twiddle twiddle(const Factor& native) { return as_double(native.value); }
  DEVICE static Twiddle load_twiddle(const u64* table, u32 index) {
    return as_double(load(table + index));
  }
  DEVICE static void load_twiddles(const u64* table, u32 even_index, Twiddle (&w)[2]) {
    WordPair pair = load_pair(table + even_index);
    w[0] = as_double(pair.x), w[1] = as_double(pair.y);
  }

  DEVICE static Lazy bounded(double value, int bound) {
    EXPECT(bound < 8 * kUnit && value <= bound * 0x1p40 && -value <= bound * 0x1p40);
    return {value, bound};
  }
  DEVICE static u64 pack(Lazy x) { return as_bits(x.value); }
  DEVICE Lazy unpack(u64 bits, int bound) const { return bounded(as_double(bits), bound); }

  // Words below this need no reduction before from_foreign.
  DEVICE u64 foreign_limit() const { return u64(1) << 50; }
  DEVICE Lazy from_foreign(u64 word) const { return from_word(word); }
  DEVICE Lazy from_word(u64 word) const {
    return bounded(plus(as_double(word | kExponentBits), -0x1p52), kUnit);
  }
  DEVICE u64 to_word(Lazy x) const {
    double settled = trim(x, kSettled).value;
    // -0.0 is not below zero, and gives the word 0.
    return as_bits(plus(settled, settled < 0 ? 0x1p52 + p : 0x1p52)) ^ kExponentBits;
  }

  DEVICE Lazy trim(Lazy x, int limit) const {
    return x.bound <= limit ? x : bounded(remainder(x.value), kSettled);
  }

  // high + low is the exact product. The quotient is off by at most 1/2 + |x| / 2^53.
  DEVICE Lazy scale(Lazy x, Twiddle w) const {
    x = trim(x, kWidest);
    double high = times(x.value, w), low = fused(x.value, w, -high);
    return bounded(plus(remainder(high), low), scaled_bound(x.bound));
  }

  DEVICE Lazy add(Lazy x, Lazy y) const {
    return bounded(plus(x.value, y.value), x.bound + y.bound);
  }

  DEVICE void forward(Lazy& x, Lazy& y, Twiddle w) const {
    Lazy v = scale(y, w), u = trim(x, kWidest - v.bound);
    x = add(u, v), y = add(u, {-v.value, v.bound});
  }

  DEVICE void inverse(Lazy& x, Lazy& y, Twiddle w) const {
    Lazy u = x, v = y;
    if (u.bound + v.bound > kWidest) u = trim(u, kWidest / 2), v = trim(v, kWidest / 2);
    x = add(u, v), y = scale(add(v, {-u.value, u.bound}), w);
  }

  // Sums of products. The first operand of each comes from `operand`. Products carry no factor in
  // this arithmetic, so `as_product` and `from_product` have nothing to do.
  DEVICE Operand operand(Lazy x) const { return trim(x, kSettled).value; }
  DEVICE Operand word_operand(u64 word) const { return from_word(word).value; }
  DEVICE void accumulate(Sum& sum, Operand a, Operand b) const {
    sum = plus(sum, scale(bounded(b, kUnit), a).value);
  }
  // Due after every eighth product.
  DEVICE void relax(Sum& sum) const { sum = finish(sum).value; }
  DEVICE Lazy finish(Sum sum) const {
    return trim(bounded(sum, kSettled + 8 * scaled_bound(kUnit)), kSettled);
  }
  DEVICE Lazy as_product(Lazy x) const { return x; }
  DEVICE Lazy from_product(Lazy x, const Prime&) const { return x; }

 private:
  static constexpr u64 kExponentBits = 0x4330000000000000;

  DEVICE static int scaled_bound(int bound) { return kSettled + (bound + 7) / 8; }

  // x less its nearest multiple of p, exactly. Takes |x / p| < 2^51.
  DEVICE double remainder(double x) const {
    constexpr double kRounder = 0x1.8p52;
    return fused(-plus(fused(x, reciprocal, kRounder), -kRounder), p, x);
  }
};

// Exact arithmetic on signed integers held in doubles, for odd primes below 2^50.
//
// See van der Hoeven, Lecerf and Quintin, "Modular SIMD arithmetic in Mathemagix", 2014.
#pragma once

#include "arith/word.cuh"

template <int Bits>
struct DoublesBelow {
  // Bounds on |value| count 1024ths of 2^Bits, whatever the prime.
  static constexpr int kUnit = 1024;
  static constexpr int kSettled = kUnit / 2 + 1;
  // Below 2^52, so that a quotient by a twiddle stays within reach of rounding by addition.
  static constexpr int kWidest = (kUnit << (52 - Bits)) - 1;
  // Lets two inverse layers pass before a sum has to settle.
  static constexpr int kRested = kUnit * 19 / 20;

  using Word = u64;
  // At most p / 2 in size.
  using Twiddle = double;
  // Reduced to at most kSettled in size.
  using Operand = double;
  using Sum = double;
  struct Lazy {
    double value;
    int bound;
  };

  double p, reciprocal;

  template <class AnyPrime>
  DEVICE explicit DoublesBelow(const AnyPrime& prime)
      : p(prime.real), reciprocal(prime.reciprocal) {}

  DEVICE static Twiddle twiddle(const Factor& native) { return as_double(native.value); }
  // x / p is at least 1 / 2p from a half, and its estimate is off by |x| / (2^53 p), which is less.
  DEVICE Twiddle as_twiddle(Lazy x) const { return remainder(trim(x, kWidest).value); }

  DEVICE Twiddle negated(Twiddle w) const { return -w; }

  DEVICE static Lazy bounded(double value, int bound) {
    [[maybe_unused]] constexpr double kStep = u64(1) << (Bits - 10);
    EXPECT(bound <= 2 * kWidest + 1 && value <= bound * kStep && -value <= bound * kStep);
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
  DEVICE u64 to_word(Lazy x) const { return small_to_word(trim(x, kSettled).value); }
  // The quotient is off by less than 1, so the product is smaller than p.
  DEVICE u64 scale_to_word(Lazy x, Twiddle w) const { return small_to_word(scale(x, w).value); }

  DEVICE Lazy trim(Lazy x, int limit) const {
    if (kEmulated && x.bound <= limit) return x;
    const double settled = remainder(x.value);
    return bounded(x.bound <= limit ? x.value : settled, x.bound <= limit ? x.bound : kSettled);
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

  DEVICE Lazy subtract(Lazy x, Lazy y) const { return add(x, {-y.value, y.bound}); }

  DEVICE void forward(Lazy& x, Lazy& y, Twiddle w) const {
    Lazy v = scale(y, w), u = trim(x, kWidest - v.bound);
    x = add(u, v), y = subtract(u, v);
  }

  DEVICE void inverse(Lazy& x, Lazy& y, Twiddle w) const {
    const int limit = x.bound + y.bound > kWidest ? kWidest / 2 : kWidest;
    Lazy u = trim(x, limit), v = trim(y, limit);
    x = add(u, v), y = scale(subtract(v, u), w);
  }

  // Sums of one or two products. They carry no factor in this arithmetic, so `as_product` and
  // `from_product` have nothing to do.
  DEVICE Operand operand(Lazy x) const { return trim(x, kSettled).value; }
  DEVICE static u64 pack_operand(Operand x) { return as_bits(x); }
  DEVICE static Operand unpack_operand(u64 bits) { return as_double(bits); }
  DEVICE Sum product(Operand a, Operand b) const { return scale(bounded(b, kSettled), a).value; }
  DEVICE void accumulate(Sum& sum, Operand a, Operand b) const { sum = plus(sum, product(a, b)); }
  DEVICE Lazy finish(Sum sum) const { return bounded(sum, 2 * scaled_bound(kSettled)); }
  DEVICE Lazy as_product(Lazy x) const { return x; }
  DEVICE Lazy from_product(Lazy x, const Prime&) const { return x; }

  // Long sums of products are formed in integers. A term is a word below 2^54, so the Montgomery
  // reduction of 64 products with residues is below 2^50.
  DEVICE u64 term(Lazy x, const Prime& prime) const {
    return to_integer(trim(x, kWidest).value) + ((prime.ratio >> 12) + 1) * prime.value;
  }
  DEVICE Lazy from_reduced_terms(u64 word, const Prime& prime) const {
    return scale(from_word(word), operand(from_word(prime.radix.value)));
  }

 private:
  static constexpr u64 kExponentBits = 0x4330000000000000;

  DEVICE static int scaled_bound(int bound) { return kSettled + ((bound - 1) >> (53 - Bits)) + 1; }

  // Takes |x| < p. Since -0.0 is not below zero, it gives the word 0.
  DEVICE u64 small_to_word(double x) const {
    EXPECT(x < p && -x < p);
    return as_bits(plus(x, x < 0 ? 0x1p52 + p : 0x1p52)) ^ kExponentBits;
  }

  // x less its nearest multiple of p, exactly. Takes |x / p| < 2^51.
  DEVICE double remainder(double x) const {
    constexpr double kRounder = 0x1.8p52;
    return fused(-plus(fused(x, reciprocal, kRounder), -kRounder), p, x);
  }
};

using Doubles = DoublesBelow<50>;

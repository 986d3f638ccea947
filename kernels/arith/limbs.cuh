// Numbers mod 2^256.
#pragma once

#include "platform.cuh"

struct alignas(16) Limbs {
  u32 limbs[8];
};

DEVICE Limbs operator+(Limbs x, const Limbs& y) { return add_limbs(x.limbs, y.limbs), x; }
DEVICE Limbs operator-(Limbs x, const Limbs& y) { return subtract_limbs(x.limbs, y.limbs), x; }
DEVICE bool operator<(Limbs x, const Limbs& y) { return subtract_limbs(x.limbs, y.limbs); }

DEVICE Limbs fold(Limbs x, const Limbs& bound) {
  Limbs less = x;
  const bool is_below = subtract_limbs(less.limbs, bound.limbs);
  UNROLL for (int i = 0; i < 8; i++) x.limbs[i] = is_below ? x.limbs[i] : less.limbs[i];
  return x;
}

// A number that the compiler knows, by its words from the highest down.
template <u64 Word3, u64 Word2, u64 Word1, u64 Word0>
struct Constant {
  static constexpr u64 kHighest = Word3, kLowest = Word0;

  DEVICE friend Limbs operator*(int factor, Constant) {
    const u64 words[4] = {Word0, Word1, Word2, Word3};
    Limbs product;
    u64 sum = 0;
    UNROLL for (int i = 0; i < 8; i++) {
      sum = (sum >> 32) + u64(factor) * u32(words[i / 2] >> i % 2 * 32);
      product.limbs[i] = u32(sum);
    }
    return product;
  }

  DEVICE friend Limbs multiple(int factor, Constant constant) { return factor * constant; }
};

// Montgomery arithmetic mod any prime below 2^255. Every value is below p.
#pragma once

#include "platform.cuh"

struct alignas(16) Limbs {
  u32 limbs[8];
};

struct Wide {
  static constexpr int kWidest = 2, kRested = 2;

  using Word = Limbs;
  // w 2^256 mod p, so the data never change their form.
  using Twiddle = Limbs;
  using Lazy = Limbs;

  const WidePrime& p;

  DEVICE explicit Wide(const WidePrime& prime) : p(prime) {}

  DEVICE static Limbs pack(const Limbs& x) { return x; }
  DEVICE Limbs unpack(const Limbs& x, int) const { return x; }
  DEVICE Limbs from_word(const Limbs& x) const { return x; }
  DEVICE Limbs to_word(const Limbs& x) const { return x; }
  DEVICE Limbs scale_to_word(const Limbs& x, const Limbs& w) const { return scale(x, w); }
  DEVICE Limbs as_twiddle(const Limbs& x) const { return x; }
  DEVICE Limbs trim(const Limbs& x, int) const { return x; }

  // The total is even + 2^32 odd, so that no product overlaps its neighbour. It stays below
  // 2^33 p. Dividing it by 2^32 swaps the two, and leaves one limb over for the next step to add.
  DEVICE Limbs scale(const Limbs& x, const Limbs& w) const {
    Limbs even = {}, odd = {};
    u32 left_over = 0;
    UNROLL for (const u32 factor : x.limbs) {
      add_row_above(odd.limbs, even.limbs[0], left_over, w.limbs + 1, factor);
      add_row(even.limbs, odd.limbs[7], w.limbs, factor);
      const u32 m = even.limbs[0] * p.negated_inverse;
      add_row(odd.limbs, p.limbs + 1, m);
      add_row(even.limbs, odd.limbs[7], p.limbs, m);
      const Limbs low = even;
      even = odd, left_over = low.limbs[1];
      UNROLL for (int i = 0; i < 8; i++) odd.limbs[i] = i < 6 ? low.limbs[i + 2] : 0;
    }
    Limbs rest;
    UNROLL for (int i = 0; i < 8; i++) rest.limbs[i] = i == 0 ? left_over : odd.limbs[i - 1];
    return add(even, rest);
  }

  // Takes any two whose sum is below 2p.
  DEVICE Limbs add(Limbs x, const Limbs& y) const {
    add_limbs(x.limbs, y.limbs);
    Limbs less = x;
    const bool is_reduced = subtract_limbs(less.limbs, p.limbs);
    UNROLL for (int i = 0; i < 8; i++) x.limbs[i] = is_reduced ? x.limbs[i] : less.limbs[i];
    return x;
  }

  DEVICE Limbs subtract(Limbs x, const Limbs& y) const {
    const u32 mask = subtract_limbs(x.limbs, y.limbs);
    Limbs lift;
    UNROLL for (int i = 0; i < 8; i++) lift.limbs[i] = p.limbs[i] & mask;
    add_limbs(x.limbs, lift.limbs);
    return x;
  }

  DEVICE void forward(Limbs& x, Limbs& y, const Limbs& w) const {
    const Limbs u = x, v = scale(y, w);
    x = add(u, v), y = subtract(u, v);
  }

  DEVICE void inverse(Limbs& x, Limbs& y, const Limbs& w) const {
    const Limbs u = x, v = y;
    x = add(u, v), y = scale(subtract(v, u), w);
  }
};

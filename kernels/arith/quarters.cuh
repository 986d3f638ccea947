// Goldilocks numbers as four signed digits in base 2^24, mod 2^96 + 1, which p divides. Sums need
// no carries, and a 16th root of unity is a power of 2^12.
#pragma once

#include "arith/goldilocks.cuh"

struct Quarters {
  static constexpr u32 kDigit = (1 << 24) - 1;

  int digits[4];

  // These two give digits below 2^24 in size.
  DEVICE static Quarters of_word(u64 x) {
    return {{int(x & kDigit), int(x >> 24 & kDigit), int(x >> 48), 0}};
  }
  DEVICE static Quarters of_product(u64 x, u64 y) {
    const u128 product = u128(x) * y;
    const u32 top = u32(product >> 96);
    const auto digit = [&](int i) { return int(u32(product >> 24 * i) & kDigit); };
    return {{digit(0) - int(top & kDigit), digit(1) - int(top >> 24), digit(2), digit(3)}};
  }

  // The same number, with about 2^29 more in each digit.
  DEVICE Quarters raised() const {
    constexpr int kRest = kDigit << 5, kLowest = kRest + (2 << 5);
    return {{digits[0] + kLowest, digits[1] + kRest, digits[2] + kRest, digits[3] + kRest}};
  }

  // Takes digits from 2^8 to 2^30.
  DEVICE Goldilocks::Lazy to_lazy(const Goldilocks& arith) const {
    for (int digit : digits) EXPECT(digit >= 1 << 8 && digit <= 1 << 30);
    const u32 d1 = digits[1], d2 = digits[2] + (d1 >> 24), d3 = digits[3] + (d2 >> 24);
    const u64 low = join(d1 << 24, pick_bytes<0x5421>(d1, d2));
    const u64 high =
        mul_wide(pick_bytes<0x6542>(d2, d3), Goldilocks::kCarry, digits[0] - (d3 >> 24));
    return arith.add(arith.unpack(low, 2), arith.from_word(high));
  }

  // Times 2^`bits`, for a constant multiple of 12. An odd multiple leaves digits near 2^24 at most.
  DEVICE Quarters shifted(int bits) const {
    Quarters result;
    UNROLL for (int i = 0; i < 4; i++) {
      int digit = digits[i];
      if (bits % 24 != 0) {
        const int carried = digits[(i + 3) % 4] >> 12;
        digit = (digit & 0xfff) * (1 << 12) + (i == 0 ? -carried : carried);
      }
      const int place = i + bits / 24;
      result.digits[place % 4] = place / 4 % 2 == 0 ? digit : -digit;
    }
    return result;
  }

  DEVICE Quarters operator+(const Quarters& other) const {
    Quarters sum;
    UNROLL for (int i = 0; i < 4; i++) sum.digits[i] = digits[i] + other.digits[i];
    return sum;
  }

  // This plus both terms. An instruction takes three numbers, if no sum of two is shared.
  DEVICE Quarters plus_both(const Quarters& x, const Quarters& y) const {
    Quarters sum = *this + x;
    UNROLL for (int& digit : sum.digits) digit = int(opaque(digit));
    return sum + y;
  }
};

// The cyclic transform of 16 points under the root 2^156 = 7^((p - 1) / 16), to bit-reversed order,
// or 16 times its inverse. The results suit `to_lazy`.
template <bool Inverse>
DEVICE void transform_16(Quarters (&points)[16]) {
  constexpr int kMinus = 96;
  // The twiddle of a layer's group, as a power of 2.
  const auto bits = [](int group) {
    const int exponent = (48 * (group & 1) + 120 * (group >> 1 & 1) + 156 * (group >> 2)) % 192;
    return Inverse ? 192 - exponent : exponent;
  };
  // The inverse is a transform under the inverse root, from and to the other order.
  const auto v = [&](int j) -> Quarters& {
    return points[Inverse ? (j & 1) << 3 | (j & 2) << 1 | (j & 4) >> 1 | j >> 3 : j];
  };
  const auto two_layers = [&](int first, int gap, int group) {
    Quarters x[4];
    UNROLL for (int i = 0; i < 4; i++) x[i] = v(first + i * gap);
    UNROLL for (int half = 0; half < 2; half++) {
      const int outer = bits(group) + kMinus * half, inner = bits(2 * group + half);
      const Quarters even = x[0] + x[2].shifted(outer), odd = x[3].shifted(outer);
      UNROLL for (int sign = 0; sign < 2; sign++) {
        v(first + (2 * half + sign) * gap) =
            inner % 24 == 0 ? even.plus_both(x[1].shifted(inner + kMinus * sign),
                                             odd.shifted(inner + kMinus * sign))
                            : even + (x[1] + odd).shifted(inner).shifted(kMinus * sign);
      }
    }
  };
  v(0) = v(0).raised();
  UNROLL for (int j = 0; j < 4; j++) two_layers(j, 4, 0);
  UNROLL for (int group = 0; group < 4; group++) two_layers(4 * group, 1, group);
}

// The host's twin of each item in ptx/limbs.cuh.
#pragma once

#include "emulator/platform.h"

inline void add_limbs(u32 (&a)[8], const u32 (&b)[8]) {
  u64 sum = 0;
  for (int i = 0; i < 8; i++) sum = (sum >> 32) + a[i] + b[i], a[i] = u32(sum);
}

inline u32 subtract_limbs(u32 (&a)[8], const u32 (&b)[8]) {
  int64_t difference = 0;
  for (int i = 0; i < 8; i++) difference = (difference >> 32) + a[i] - b[i], a[i] = u32(difference);
  return u32(difference >> 32);
}

namespace emulator {

// Returns the carry.
inline u32 add_row(u32 (&sum)[8], u32 carry, const u32* a, u32 b) {
  for (int i = 0; i < 8; i += 2) {
    const u128 pair = u128(mul_wide(a[i], b, carry)) + join(sum[i], sum[i + 1]);
    sum[i] = u32(pair), sum[i + 1] = u32(pair >> 32), carry = u32(pair >> 64);
  }
  return carry;
}

}  // namespace emulator

inline void add_row(u32 (&sum)[8], u32& above, const u32* a, u32 b) {
  const u32 carry = emulator::add_row(sum, 0, a, b);
  above += carry;
  EXPECT(above >= carry);
}

inline void add_row_above(u32 (&sum)[8], u32& below, u32 addend, const u32* a, u32 b) {
  below += addend;
  EXPECT(emulator::add_row(sum, below < addend, a, b) == 0);
}

inline void add_row(u32 (&sum)[8], const u32* a, u32 b) {
  EXPECT(emulator::add_row(sum, 0, a, b) == 0);
}

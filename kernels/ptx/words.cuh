// Word arithmetic for which nvcc, left to itself, takes up to twice the instructions. A pair of a
// low and a high multiplication becomes one.
#pragma once

DEVICE u64 join(u32 low, u32 high) {
  u64 word;
  asm("mov.b64 %0, {%1, %2};" : "=l"(word) : "r"(low), "r"(high));
  return word;
}

// a b + c mod 2^64.
DEVICE u64 mul_wide(u32 a, u32 b, u64 c) {
  asm("{ .reg .u32 c0, c1; mov.b64 {c0, c1}, %0;"
      "mad.lo.cc.u32 c0, %1, %2, c0; madc.hi.u32 c1, %1, %2, c1;"
      "mov.b64 %0, {c0, c1}; }"
      : "+l"(c)
      : "r"(a), "r"(b));
  return c;
}

// a b + c mod 2^64.
DEVICE u64 mul_add(u64 a, u64 b, u64 c) {
  asm("{ .reg .u32 a0, a1, b0, b1, c0, c1;"
      "mov.b64 {a0, a1}, %1; mov.b64 {b0, b1}, %2; mov.b64 {c0, c1}, %0;"
      "mad.lo.cc.u32 c0, a0, b0, c0; madc.hi.u32 c1, a0, b0, c1;"
      "mad.lo.u32 c1, a1, b0, c1; mad.lo.u32 c1, a0, b1, c1;"
      "mov.b64 %0, {c0, c1}; }"
      : "+l"(c)
      : "l"(a), "l"(b));
  return c;
}

// The high word of a b, without the product of the low halves: short by at most 1.
DEVICE u64 rough_mul_high(u64 a, u64 b) {
  u64 result;
  asm("{ .reg .u32 a0, a1, b0, b1, t0, t1, t2;"
      "mov.b64 {a0, a1}, %1; mov.b64 {b0, b1}, %2;"
      "mul.lo.u32 t0, a1, b0; mul.hi.u32 t1, a1, b0;"
      "mad.lo.cc.u32 t0, a0, b1, t0; madc.hi.cc.u32 t1, a0, b1, t1; addc.u32 t2, 0, 0;"
      "mad.lo.cc.u32 t1, a1, b1, t1; madc.hi.u32 t2, a1, b1, t2;"
      "mov.b64 %0, {t1, t2}; }"
      : "=l"(result)
      : "l"(a), "l"(b));
  return result;
}

// Takes factors below 2^63.
DEVICE void add_product(u128& sum, u64 a, u64 b) {
  u64 low = u64(sum), high = u64(sum >> 64);
  asm("{ .reg .u32 a0, a1, b0, b1, m0, m1, s0, s1, s2, s3;"
      "mov.b64 {a0, a1}, %2; mov.b64 {b0, b1}, %3; mov.b64 {s0, s1}, %0; mov.b64 {s2, s3}, %1;"
      "mul.lo.u32 m0, a0, b1; mul.hi.u32 m1, a0, b1;"
      "mad.lo.cc.u32 m0, a1, b0, m0; madc.hi.u32 m1, a1, b0, m1;"
      "mad.lo.cc.u32 s0, a0, b0, s0; madc.hi.cc.u32 s1, a0, b0, s1;"
      "madc.lo.cc.u32 s2, a1, b1, s2; madc.hi.u32 s3, a1, b1, s3;"
      "add.cc.u32 s1, s1, m0; addc.cc.u32 s2, s2, m1; addc.u32 s3, s3, 0;"
      "mov.b64 %0, {s0, s1}; mov.b64 %1, {s2, s3}; }"
      : "+l"(low), "+l"(high)
      : "l"(a), "l"(b));
  sum = u128(high) << 64 | low;
}

DEVICE bool is_negative(u64 x) {
  int high;
  asm("{ .reg .u32 low; mov.b64 {low, %0}, %1; }" : "=r"(high) : "l"(x));
  return high < 0;
}

DEVICE u64 add_with_carry(u64 a, u64 b, u32& carry) {
  asm("add.cc.u64 %0, %0, %2; addc.u32 %1, 0, 0;" : "+l"(a), "=r"(carry) : "l"(b));
  return a;
}

// `mask` has all its bits set if a is below b, and otherwise none.
DEVICE u64 subtract_with_borrow(u64 a, u64 b, u32& mask) {
  asm("sub.cc.u64 %0, %0, %2; subc.u32 %1, 0, 0;" : "+l"(a), "=r"(mask) : "l"(b));
  return a;
}

// The sum of the halves of x mod 2^32, without its carry and with it.
DEVICE u32 add_halves(u64 x, u32& with_carry) {
  u32 sum;
  asm("{ .reg .u32 low, high; mov.b64 {low, high}, %2;"
      "add.cc.u32 %0, low, high; addc.u32 %1, %0, 0; }"
      : "=r"(sum), "=r"(with_carry)
      : "l"(x));
  return sum;
}

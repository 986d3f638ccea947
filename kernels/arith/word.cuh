// Arithmetic on canonical residues, for any modulus below 2^62.
#pragma once

#include "platform.cuh"

// Takes x in [0, 2 bound), for a bound of at most 2^63.
DEVICE u64 fold(u64 x, u64 bound) {
  u64 less = x - bound;
  return is_negative(less) ? x : less;
}

DEVICE u32 fold(u32 x, u32 bound) { return x - bound < x ? x - bound : x; }

DEVICE u32 mul_add(u32 a, u32 b, u32 c) { return a * b + c; }

template <class Word>
DEVICE Word multiple(int factor, Word p) {
  return mul_add(Word(factor), p, Word(0));
}

DEVICE u64 add_mod(u64 a, u64 b, u64 p) { return fold(a + b, p); }

DEVICE u64 sub_mod(u64 a, u64 b, u64 p) {
  u64 difference = a - b;
  return is_negative(difference) ? difference + p : difference;
}

// From x mod `first` to x mod p, if it is smaller in size than p once it is centred.
DEVICE u64 lifted(u64 x, u64 first, u64 p) {
  return is_negative(first / 2 - x) ? x + (p - first) : x;
}

// Takes any word.
DEVICE u64 mul_shoup(u64 x, const Factor& factor, u64 p) {
  return fold(mul_add(mul_high(x, factor.quotient), 0 - p, mul_add(x, factor.value, 0)), p);
}

DEVICE WordPair add_mod(WordPair a, WordPair b, u64 p) {
  return {add_mod(a.x, b.x, p), add_mod(a.y, b.y, p)};
}

DEVICE WordPair mul_shoup(WordPair a, const Factor& factor, u64 p) {
  return {mul_shoup(a.x, factor, p), mul_shoup(a.y, factor, p)};
}

// Takes any word.
DEVICE u64 reduce(u64 x, const Prime& prime) {
  return fold(x - mul_high(x, prime.ratio) * prime.value, prime.value);
}

// Takes any two words.
DEVICE u64 reduce_wide(u128 x, const Prime& prime) {
  u64 high = mul_shoup(u64(x >> 64), prime.radix, prime.value);
  return add_mod(high, reduce(u64(x), prime), prime.value);
}

// x / 2^64 mod an odd p, given the inverse of p mod 2^64. The result is below p or at most the
// high word of x.
DEVICE u64 reduce_montgomery(u128 x, u64 p, u64 word_inverse) {
  u64 high = u64(x >> 64), excess = mul_high(u64(x) * word_inverse, p);
  return high < excess ? high - excess + p : high - excess;
}

// Long sums of products, each in one word of the row's own arithmetic.
#pragma once

#include <type_traits>

#include "arith/lazy.cuh"

// Two sums at each of a thread's `Count` points.
template <class A, int Count>
class WordSums {
  static constexpr bool kIntegers = std::is_same_v<A, Integers>;
  // Under a prime of 40 bits, neither a factor nor a sum of 66 products needs reducing.
  static constexpr bool kRoomy = !kIntegers && !std::is_same_v<A, Doubles>;

 public:
  using Lazy = typename A::Lazy;
  using Factors = typename A::Operand[Count];

  // The bound of what `take` gives.
  static constexpr int kTaken = [] {
    if constexpr (kIntegers) return 4;
    if constexpr (!kIntegers) return A::kSettled;
  }();

  DEVICE explicit WordSums(const A& arith) : arith(arith) {}

  // A roomy factor is below 2^45.
  DEVICE typename A::Operand factor(Lazy x) const {
    if constexpr (kRoomy) return arith.bounded(x.value, 32 * A::kUnit).value;
    if constexpr (!kRoomy) return arith.operand(x);
  }

  DEVICE void add(u32 sum, const Factors& factors, const u64 (&residues)[Count]) {
    UNROLL for (int j = 0; j < Count; j++) {
      if constexpr (kIntegers) {
        sums[sum][j] += arith.finish(arith.product(factors[j], residues[j])).value;
      } else if constexpr (kRoomy) {
        // A residue is up to twice as large as a twiddle, which counts as twice the factor.
        const Lazy x = arith.bounded(factors[j], 64 * A::kUnit);
        sums[sum][j] = plus(sums[sum][j], arith.scale(x, arith.from_word(residues[j]).value).value);
      } else {
        sums[sum][j] =
            plus(sums[sum][j], arith.scale(arith.from_word(residues[j]), factors[j]).value);
      }
    }
  }

  // Whether sums of so many products in all are full. Settled ones have room for six more.
  DEVICE static bool must_settle(u32 products) { return !kRoomy && products % 6 == 0; }

  DEVICE void settle() {
    UNROLL for (auto& row : sums) UNROLL for (auto& sum : row) sum = settled(sum).value;
  }

  // Gives the first sums, and moves the second ones up.
  DEVICE void take(Lazy (&v)[Count]) {
    UNROLL for (int j = 0; j < Count; j++) v[j] = settled(sums[0][j]), sums[0][j] = sums[1][j];
  }

 private:
  const A arith;
  typename A::Operand sums[2][Count] = {};

  DEVICE Lazy settled(typename A::Operand sum) const {
    if constexpr (kIntegers) {
      return arith.trim(arith.unpack(sum, A::kWidest), kTaken);
    } else {
      return arith.trim(arith.bounded(sum, A::kUnit * (kRoomy ? 36 : 5)), kTaken);
    }
  }
};

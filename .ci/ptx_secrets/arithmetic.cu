// The modular arithmetic and the samplers, without the loops and bounds checks of a kernel around
// them. check.py fails if any `straight_` kernel has a branch, even on a public value.
#include "arith/goldilocks.cuh"
#include "arith/lazy.cuh"
#include "arith/wide.cuh"
#include "ops/sample.cu"
#include "rns/converter.cuh"

// Operands and results, of any type.
struct Memory {
  u64* words;

  template <class T>
  DEVICE T& next() {
    words += 32;
    return *reinterpret_cast<T*>(words);
  }
  DEVICE u64 word() { return next<u64>(); }
  template <class... T>
  DEVICE void keep(T... results) {
    ((next<T>() = results), ...);
  }
};

#define STRAIGHT(name) extern "C" __global__ void straight_##name(Memory memory)

STRAIGHT(residues) {
  const Prime prime = memory.next<Prime>();
  const u64 x = memory.word(), y = memory.word(), p = prime.value;
  const u128 wide = u128(x) * y;
  memory.keep(add_mod(x, y, p), sub_mod(x, y, p), lifted(x, y, p), mul_shoup(x, prime.radix, p),
              reduce(x, prime), reduce_wide(wide, prime),
              reduce_montgomery(wide, p, prime.word_inverse));
}

STRAIGHT(conversions) {
  const Affine prepare(memory.next<Source>(), memory.word());
  const TargetSum target(memory.next<Target>(), memory.word());
  const auto& bytes = memory.next<u32[8]>();
  memory.keep(prepare(memory.word()), target.reduce_quickly(bytes),
              target.reduce_any(bytes, &memory.next<Prime>()));
}

// `small_residue` takes another course for the smallest primes.
STRAIGHT(samplers) {
  u32(&state)[4] = memory.next<u32[4]>();
  quarter_round(state[0], state[1], state[2], state[3]);
  Prime small = memory.next<Prime>(), large = memory.next<Prime>();
  small.value = 17, large.value = 0xffffee001;
  const u64 bits = memory.word();
  memory.keep(small_residue(kTernary, bits, small), small_residue(kError, bits, small),
              small_residue(kTernary, bits, large), small_residue(kError, bits, large));
}

// Enough layers for values to outgrow their bounds.
template <class A>
DEVICE void butterflies(Memory memory) {
  const A a(memory.next<WordPrime>());
  auto x = a.from_word(memory.next<typename A::Word>());
  auto y = a.from_word(memory.next<typename A::Word>());
  const auto w = memory.next<typename A::Twiddle>();
  UNROLL for (int layer = 0; layer < 6; layer++) a.forward(x, y, w);
  x = a.trim(x, A::kRested), y = a.trim(y, A::kRested);
  UNROLL for (int layer = 0; layer < 4; layer++) a.inverse(x, y, w);
  memory.keep(a.to_word(x), a.scale_to_word(y, a.as_twiddle(x)));
}

template <class A>
DEVICE void products(Memory memory) {
  const Prime prime = memory.next<Prime>();
  const A a(prime);
  const auto x = a.from_foreign(memory.word()), y = a.from_reduced_terms(memory.word(), prime);
  auto sum = a.product(a.operand(x), a.operand(y));
  a.accumulate(sum, a.operand(a.as_product(x)), a.operand(y));
  memory.keep(a.term(a.from_product(a.finish(sum), prime), prime));
}

template <template <class> class Reduction>
DEVICE void both_widths(Memory memory) {
  butterflies<Multiples<Reduction<u32>>>(memory);
  butterflies<Multiples<Reduction<u64>>>(memory);
}

STRAIGHT(double_butterflies) { butterflies<Doubles>(memory); }
STRAIGHT(integer_butterflies) { butterflies<Integers>(memory); }
STRAIGHT(double_products) { products<Doubles>(memory); }
STRAIGHT(integer_products) { products<Integers>(memory); }
STRAIGHT(shoup) { both_widths<Shoup>(memory); }
STRAIGHT(barrett) { both_widths<Barrett>(memory); }
STRAIGHT(montgomery) { both_widths<Montgomery>(memory); }
STRAIGHT(plantard) { both_widths<Plantard>(memory); }
STRAIGHT(goldilocks) { butterflies<Goldilocks>(memory); }
STRAIGHT(wide) { butterflies<Wide<0x3000000000000000, 5, 6, 7>>(memory); }

// check.py fails unless it finds the branch of this loop.
STRAIGHT(control) {
  u64 x = memory.word();
  const u64 p = memory.word();
  while (x >= p) x = x / 2 - p;
  memory.keep(x);
}

// All that the kernels use of CUDA. emulator/platform.h has a portable twin of each item.
#pragma once

#include <cstdint>

using u32 = uint32_t;
using u64 = uint64_t;
using u128 = unsigned __int128;

constexpr u32 kWarpSize = 32;

#ifndef __CUDACC__
#include "emulator/platform.h"
#else

#define DEVICE __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define UNROLL_BY_4 _Pragma("unroll 4")
#define NO_UNROLL _Pragma("unroll 1")
// Checked in the emulator only.
#define EXPECT(condition) ((void)0)
#define KERNEL(name, Args, max_threads, min_blocks)                     \
  DEVICE void name##_body(const Args& args);                            \
  extern "C" __global__ void __launch_bounds__(max_threads, min_blocks) \
      name(const __grid_constant__ Args args) {                         \
    await_previous_kernel();                                            \
    name##_body(args);                                                  \
  }                                                                     \
  DEVICE void name##_body(const Args& args)

// From sm_90 on, a kernel is launched before the previous one has drained. Letting it in any sooner
// is slower: its blocks crowd onto the few multiprocessors that are free.
DEVICE void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

DEVICE u32 thread_index() { return threadIdx.x; }
DEVICE u32 block_index() { return blockIdx.x; }
DEVICE u32 block_size() { return blockDim.x; }
DEVICE void sync_warp() { __syncwarp(); }
DEVICE void sync_block() { __syncthreads(); }
// A barrier that counts the threads for which `vote` holds.
DEVICE u32 sync_count(bool vote) { return __syncthreads_count(vote); }
// A barrier for one of at most four teams of `Threads`. With its number in a register, the block
// would reserve all sixteen barriers.
template <u32 Threads>
DEVICE void sync_team(u32 team) {
  asm volatile(
      "{ .reg .pred mine;"
      "setp.eq.u32 mine, %0, 0; @mine bar.sync 1, %1;"
      "setp.eq.u32 mine, %0, 1; @mine bar.sync 2, %1;"
      "setp.eq.u32 mine, %0, 2; @mine bar.sync 3, %1;"
      "setp.eq.u32 mine, %0, 3; @mine bar.sync 4, %1; }" ::"r"(team),
      "n"(Threads)
      : "memory");
}

DEVICE u64* shared_words() {
  extern __shared__ __align__(16) u64 words[];
  return words;
}

DEVICE u64 mul_high(u64 a, u64 b) { return __umul64hi(a, b); }
DEVICE u32 mul_high(u32 a, u32 b) { return __umulhi(a, b); }

// Left to itself, nvcc takes up to twice the instructions for each of the next three.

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

// a b + c mod 2^64.
DEVICE u64 mul_add(u64 a, u64 b, u64 c) {
  asm("{ .reg .u32 a0, a1, b0, b1, t0, t1;"
      "mov.b64 {a0, a1}, %1; mov.b64 {b0, b1}, %2;"
      "mad.wide.u32 %0, a0, b0, %0; mov.b64 {t0, t1}, %0;"
      "mad.lo.u32 t1, a1, b0, t1; mad.lo.u32 t1, a0, b1, t1;"
      "mov.b64 %0, {t0, t1}; }"
      : "+l"(c)
      : "l"(a), "l"(b));
  return c;
}

// Takes factors below 2^63.
DEVICE void add_product(u128& sum, u64 a, u64 b) {
  u64 low = u64(sum), high = u64(sum >> 64);
  asm("{ .reg .u32 a0, a1, b0, b1, m0, m1, s0, s1, s2, s3; .reg .u64 m;"
      "mov.b64 {a0, a1}, %2; mov.b64 {b0, b1}, %3; mov.b64 {s0, s1}, %0; mov.b64 {s2, s3}, %1;"
      "mul.wide.u32 m, a0, b1; mad.wide.u32 m, a1, b0, m; mov.b64 {m0, m1}, m;"
      "mad.lo.cc.u32 s0, a0, b0, s0; madc.hi.cc.u32 s1, a0, b0, s1;"
      "madc.lo.cc.u32 s2, a1, b1, s2; madc.hi.u32 s3, a1, b1, s3;"
      "add.cc.u32 s1, s1, m0; addc.cc.u32 s2, s2, m1; addc.u32 s3, s3, 0;"
      "mov.b64 %0, {s0, s1}; mov.b64 %1, {s2, s3}; }"
      : "+l"(low), "+l"(high)
      : "l"(a), "l"(b));
  sum = u128(high) << 64 | low;
}

DEVICE u64 mul_wide(u32 a, u32 b, u64 addend) {
  asm("mad.wide.u32 %0, %1, %2, %0;" : "+l"(addend) : "r"(a), "r"(b));
  return addend;
}
DEVICE u64 join(u32 low, u32 high) {
  u64 word;
  asm("mov.b64 %0, {%1, %2};" : "=l"(word) : "r"(low), "r"(high));
  return word;
}
DEVICE u32 count_ones(u32 x) { return __popc(x); }
DEVICE u32 reverse_bits(u32 x) { return __brev(x); }
DEVICE u32 leading_zeros(u64 x) { return __clzll(x); }

// Each rounds once, and the compiler never merges them.
DEVICE double fused(double a, double b, double c) { return __fma_rn(a, b, c); }
DEVICE double times(double a, double b) { return __dmul_rn(a, b); }
DEVICE double plus(double a, double b) { return __dadd_rn(a, b); }
DEVICE double as_double(u64 bits) { return __longlong_as_double(bits); }
DEVICE u64 as_bits(double x) { return __double_as_longlong(x); }
DEVICE int64_t to_integer(double x) { return __double2ll_rn(x); }

// Two words, moved as one.
using WordPair = ulonglong2;

// For a ring's tables, which no kernel writes.
DEVICE u64 look_up(const u64* address) {
  return __ldg(reinterpret_cast<const unsigned long long*>(address));
}
DEVICE WordPair look_up_pair(const u64* address) {
  return __ldg(reinterpret_cast<const WordPair*>(address));
}

// For data in global memory. A streamed word leaves the first-level cache to the tables.
DEVICE u64 load(const u64* address) {
  u64 x;
  asm volatile("ld.global.L1::no_allocate.u64 %0, [%1];" : "=l"(x) : "l"(address));
  return x;
}
DEVICE WordPair load_pair(const u64* address) {
  WordPair pair;
  asm volatile("ld.global.L1::no_allocate.v2.u64 {%0, %1}, [%2];"
               : "=l"(pair.x), "=l"(pair.y)
               : "l"(address));
  return pair;
}
DEVICE void store(u64* address, u64 x) {
  asm volatile("st.global.u64 [%0], %1;" ::"l"(address), "l"(x));
}

DEVICE WordPair read_pair(const u64* address) {
  return *reinterpret_cast<const WordPair*>(address);
}
DEVICE void write_pair(u64* address, u64 x, u64 y) {
  *reinterpret_cast<WordPair*>(address) = {x, y};
}

// Four products of byte matrices, by a whole warp on the tensor cores. Lane 4g + t gives word t of
// rows 2g and 2g + 1, and word t of column g in each right matrix m. To sums[r][2m + c] it adds the
// dot product of the 32 bytes of row 2g + r with those of column 2t + c.
DEVICE void multiply_bytes(u32 (&sums)[2][8], WordPair rows, const u64 (&columns)[4]) {
  UNROLL for (int m = 0; m < 4; m++) {
#if __CUDA_ARCH__ >= 800
    asm volatile(
        "mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+r"(sums[0][2 * m]), "+r"(sums[0][2 * m + 1]), "+r"(sums[1][2 * m]),
          "+r"(sums[1][2 * m + 1])
        : "r"(u32(rows.x)), "r"(u32(rows.y)), "r"(u32(rows.x >> 32)), "r"(u32(rows.y >> 32)),
          "r"(u32(columns[m])), "r"(u32(columns[m] >> 32)));
#else
    UNROLL for (int part = 0; part < 4; part++) {
      const int r = part % 2, shift = part / 2 * 32;
      asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
                   : "+r"(sums[r][2 * m]), "+r"(sums[r][2 * m + 1])
                   : "r"(u32((r ? rows.y : rows.x) >> shift)), "r"(u32(columns[m] >> shift)));
    }
#endif
  }
}

#endif

// Generated from src/cuda/args.rs.
#include "args.h"

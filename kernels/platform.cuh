// All that the kernels use of CUDA. emulator/platform.h has a portable twin of each item.
#pragma once

#include <cstdint>
#include <cstring>

using u32 = uint32_t;
using u64 = uint64_t;
using u128 = unsigned __int128;

constexpr u32 kWarpSize = 32;

#ifndef __CUDACC__
#include "emulator/limbs.h"
#include "emulator/platform.h"
#else

constexpr bool kEmulated = false;

#define DEVICE __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define UNROLL_BY_4 _Pragma("unroll 4")
#define NO_UNROLL _Pragma("unroll 1")
// Checked in the emulator only.
#define EXPECT(condition) ((void)0)
#define KERNEL_WITH(attribute, name, Args, max_threads, min_blocks)               \
  DEVICE void name##_body(const Args& args);                                      \
  extern "C" __global__ void attribute __launch_bounds__(max_threads, min_blocks) \
      name(const __grid_constant__ Args args) {                                   \
    await_previous_kernel();                                                      \
    name##_body(args);                                                            \
  }                                                                               \
  DEVICE void name##_body(const Args& args)
#define KERNEL(...) KERNEL_WITH(, __VA_ARGS__)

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
// A barrier for one of at most four warp groups of `Threads`. With its number in a register, the
// block would reserve all sixteen barriers.
template <u32 Threads>
DEVICE void sync_warp_group(u32 group) {
  asm volatile(
      "{ .reg .pred mine;"
      "setp.eq.u32 mine, %0, 0; @mine bar.sync 1, %1;"
      "setp.eq.u32 mine, %0, 1; @mine bar.sync 2, %1;"
      "setp.eq.u32 mine, %0, 2; @mine bar.sync 3, %1;"
      "setp.eq.u32 mine, %0, 3; @mine bar.sync 4, %1; }" ::"r"(group),
      "n"(Threads)
      : "memory");
}

DEVICE u64* shared_words() {
  extern __shared__ __align__(16) u64 words[];
  return words;
}

DEVICE u64 mul_high(u64 a, u64 b) { return __umul64hi(a, b); }
DEVICE u32 mul_high(u32 a, u32 b) { return __umulhi(a, b); }
// Keeps the compiler from rearranging the expression on either side of it.
DEVICE u32 opaque(u32 x) {
  asm("" : "+r"(x));
  return x;
}
// Each digit of `Places` names a byte of `low`, from 0 to 3, or of `high`, from 4 to 7.
template <u32 Places>
DEVICE u32 pick_bytes(u32 low, u32 high) {
  return __byte_perm(low, high, Places);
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

// Loads through the read-only cache. They are for tables, which no kernel writes.
DEVICE u32 look_up(const u32* address) { return __ldg(address); }
DEVICE u64 look_up(const u64* address) {
  return __ldg(reinterpret_cast<const unsigned long long*>(address));
}
DEVICE WordPair look_up_pair(const u64* address) {
  return __ldg(reinterpret_cast<const WordPair*>(address));
}

// Loads of data in global memory. A streamed word leaves the caches to tables and to fresh results.
DEVICE u64 load(const u64* address) {
  u64 x;
  asm volatile("ld.global.L1::no_allocate.u64 %0, [%1];" : "=l"(x) : "l"(address));
  return x;
}
DEVICE u32 load(const u32* address) {
  u32 x;
  asm volatile("ld.global.L1::no_allocate.u32 %0, [%1];" : "=r"(x) : "l"(address));
  return x;
}
// Asks the cache for `Bytes` bytes, from sm_90 on. `Bytes` and the address are multiples of 16.
template <u32 Bytes>
DEVICE void prefetch([[maybe_unused]] const void* address) {
#if __CUDA_ARCH__ >= 900
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(address), "n"(Bytes));
#endif
}
DEVICE WordPair load_pair(const u64* address) {
  WordPair pair;
  asm volatile("ld.global.L1::no_allocate.v2.u64 {%0, %1}, [%2];"
               : "=l"(pair.x), "=l"(pair.y)
               : "l"(address));
  return pair;
}
// Loads of data that other blocks read soon. It stays in the second-level cache longer than a
// streamed word does.
DEVICE u32 load_reused(const u32* address) {
  u32 x;
  asm volatile("ld.global.cg.u32 %0, [%1];" : "=r"(x) : "l"(address));
  return x;
}
DEVICE u64 load_reused(const u64* address) {
  u64 x;
  asm volatile("ld.global.cg.u64 %0, [%1];" : "=l"(x) : "l"(address));
  return x;
}
DEVICE WordPair load_reused_pair(const u64* address) {
  WordPair pair;
  asm volatile("ld.global.cg.v2.u64 {%0, %1}, [%2];" : "=l"(pair.x), "=l"(pair.y) : "l"(address));
  return pair;
}

// These leave the first-level cache to tables.
DEVICE void store(u64* address, u64 x) {
  asm volatile("st.global.L1::no_allocate.u64 [%0], %1;" ::"l"(address), "l"(x));
}
DEVICE void store(u32* address, u32 x) {
  asm volatile("st.global.L1::no_allocate.u32 [%0], %1;" ::"l"(address), "r"(x));
}
DEVICE void store_pair(u64* address, WordPair pair) {
  asm volatile("st.global.L1::no_allocate.v2.u64 [%0], {%1, %2};" ::"l"(address), "l"(pair.x),
               "l"(pair.y));
}

DEVICE WordPair read_pair(const u64* address) {
  return *reinterpret_cast<const WordPair*>(address);
}
DEVICE void write_pair(u64* address, u64 x, u64 y) {
  *reinterpret_cast<WordPair*>(address) = {x, y};
}

#include "ptx/clusters.cuh"
#include "ptx/limbs.cuh"
#include "ptx/matrices.cuh"
#include "ptx/words.cuh"

#endif

// Generated from src/cuda/args/structs.rs.
#include "args.h"

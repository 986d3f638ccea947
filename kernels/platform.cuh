// All that the kernels use of CUDA. emulator/platform.h has a portable twin of each item.
#pragma once

#include <cstdint>

using u32 = uint32_t;
using u64 = uint64_t;
using u128 = unsigned __int128;

#ifndef __CUDACC__
#include "emulator/platform.h"
#else

#define DEVICE __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
// Checked in the emulator only.
#define EXPECT(condition) ((void)0)
#define KERNEL(name, Args, max_threads, min_blocks)                     \
  extern "C" __global__ void __launch_bounds__(max_threads, min_blocks) \
      name(const __grid_constant__ Args args)

DEVICE u32 thread_index() { return threadIdx.x; }
DEVICE u32 block_index() { return blockIdx.x; }
DEVICE u32 block_size() { return blockDim.x; }
DEVICE void sync_warp() { __syncwarp(); }
DEVICE void sync_block() { __syncthreads(); }
// A barrier that counts the threads for which `vote` holds.
DEVICE u32 sync_count(bool vote) { return __syncthreads_count(vote); }

DEVICE u64* shared_words() {
  extern __shared__ __align__(16) u64 words[];
  return words;
}

DEVICE u64 mul_high(u64 a, u64 b) { return __umul64hi(a, b); }
DEVICE u32 count_ones(u32 x) { return __popc(x); }
DEVICE u32 reverse_bits(u32 x) { return __brev(x); }
DEVICE u32 leading_zeros(u64 x) { return __clzll(x); }

// Each rounds once, and the compiler never merges them.
DEVICE double fused(double a, double b, double c) { return __fma_rn(a, b, c); }
DEVICE double times(double a, double b) { return __dmul_rn(a, b); }
DEVICE double plus(double a, double b) { return __dadd_rn(a, b); }
DEVICE double as_double(u64 bits) { return __longlong_as_double(bits); }
DEVICE u64 as_bits(double x) { return __double_as_longlong(x); }

// Two words, moved as one.
using WordPair = ulonglong2;

// For global memory that the running kernel does not write.
DEVICE u64 load(const u64* address) {
  return __ldg(reinterpret_cast<const unsigned long long*>(address));
}
DEVICE WordPair load_pair(const u64* address) {
  return __ldg(reinterpret_cast<const WordPair*>(address));
}

DEVICE WordPair read_pair(const u64* address) {
  return *reinterpret_cast<const WordPair*>(address);
}
DEVICE void write_pair(u64* address, u64 x, u64 y) {
  *reinterpret_cast<WordPair*>(address) = {x, y};
}

#endif

// Generated from src/cuda/args.rs.
#include "args.h"

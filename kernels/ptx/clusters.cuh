// From sm_90 on, `Blocks` consecutive blocks can run together and reach each other's shared memory.
// A cluster of one block is an ordinary block, on any card.
#pragma once

#if __CUDA_ARCH__ >= 900
#define CLUSTER_KERNEL(name, Args, max_threads, min_blocks, blocks) \
  KERNEL_WITH(__cluster_dims__(blocks, 1, 1), name, Args, max_threads, min_blocks)
#endif

// The two halves of a barrier between the blocks. Only if it `Releases` are earlier accesses
// complete.
template <u32 Blocks, bool Releases = false>
DEVICE void arrive_in_cluster() {
  if constexpr (Blocks > 1 && Releases) asm volatile("barrier.cluster.arrive;" ::: "memory");
  if constexpr (Blocks > 1 && !Releases)
    asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
}
template <u32 Blocks>
DEVICE void await_cluster() {
  if constexpr (Blocks > 1) asm volatile("barrier.cluster.wait;" ::: "memory");
}

// A barrier for all threads, which orders their accesses.
template <u32 Blocks>
DEVICE void sync_cluster() {
  if constexpr (Blocks == 1) return sync_block();
  if constexpr (Blocks > 1)
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

// `slot` is the place in this block's shared memory that stands for the same place in block
// `rank`'s.
template <u32 Blocks>
DEVICE void write_in_cluster(u32 rank, u64* slot, u64 x) {
  if constexpr (Blocks == 1) {
    *slot = x;
  } else {
    asm volatile(
        "{ .reg .u32 far; mapa.shared::cluster.u32 far, %0, %1; st.shared::cluster.u64 [far], %2; "
        "}" ::"r"(u32(__cvta_generic_to_shared(slot))),
        "r"(rank), "l"(x)
        : "memory");
  }
}

template <u32 Blocks>
DEVICE u64 read_in_cluster(u32 rank, const u64* slot) {
  if constexpr (Blocks == 1) {
    return *slot;
  } else {
    u64 x;
    asm volatile(
        "{ .reg .u32 far; mapa.shared::cluster.u32 far, %1, %2; ld.shared::cluster.u64 %0, [far]; }"
        : "=l"(x)
        : "r"(u32(__cvta_generic_to_shared(slot))), "r"(rank)
        : "memory");
    return x;
  }
}

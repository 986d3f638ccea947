// From sm_90 on, `Blocks` consecutive blocks can run together and reach each other's shared memory.
// A cluster of one block is an ordinary block, on any card.
#pragma once

// CUDA 12.0 lacks `st.async`.
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1201
#define CLUSTER_KERNEL(name, Args, max_threads, min_blocks, blocks) \
  KERNEL_WITH(__cluster_dims__(blocks, 1, 1), name, Args, max_threads, min_blocks)
#endif

// One exchange of words between the blocks of a cluster. Every thread calls `open`, `await_open`,
// any `send` and `await_words`, in this order. A block counts the bytes that arrive, so a sender
// does not wait for its own stores.
template <u32 Blocks>
class ClusterExchange {
 public:
  // `counter` is a word of shared memory, at the same place in every block.
  DEVICE explicit ClusterExchange(u64* counter) : counter(address(counter)) {}

  // Lets the others send to this block. If it `WasRead`, the place of their words has been in use.
  template <bool WasRead>
  DEVICE void open() const {
    if constexpr (Blocks == 1) {
      if (WasRead) sync_block();
    } else {
      if (thread_index() == 0) {
        asm volatile(
            "mbarrier.init.shared::cta.b64 [%0], 1; fence.mbarrier_init.release.cluster;" ::"r"(
                counter)
            : "memory");
      }
      if (WasRead) asm volatile("barrier.cluster.arrive;" ::: "memory");
      if (!WasRead) asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
    }
  }

  // This block is to get so many words. Some may arrive before it says so.
  DEVICE void await_open([[maybe_unused]] u32 words) const {
    if constexpr (Blocks > 1) {
      asm volatile("barrier.cluster.wait;" ::: "memory");
      if (thread_index() != 0) return;
      asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(counter),
                   "r"(8 * words)
                   : "memory");
    }
  }

  // Writes x in block `rank`, at the place that `slot + offset` has in this one.
  DEVICE void send([[maybe_unused]] u32 rank, u64* slot, u32 offset, u64 x) const {
    if constexpr (Blocks == 1) {
      slot[offset] = x;
    } else {
      asm volatile(
          "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b64 [%0], %1, [%2];" ::"r"(
              in_block(rank, address(slot)) + 8 * offset),
          "l"(x), "r"(in_block(rank, counter))
          : "memory");
    }
  }

  DEVICE void await_words() const {
    if constexpr (Blocks == 1) {
      sync_block();
    } else {
      asm volatile(
          "{ .reg .pred done; again:"
          "mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 done, [%0], 0;"
          "@!done bra again; }" ::"r"(counter)
          : "memory");
    }
  }

 private:
  const u32 counter;

  DEVICE static u32 address(const u64* slot) { return u32(__cvta_generic_to_shared(slot)); }
  DEVICE static u32 in_block(u32 rank, u32 address) {
    asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
    return address;
  }
};

// Runs a launch on the host, in the order least kind to a missing barrier: blocks, warps and lanes
// are shuffled, and each runs as far as it may before the next starts. A cluster runs as one large
// block, whose only barrier for all is the cluster's.
#include <algorithm>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "emulator/fibre.h"
#include "platform.cuh"

namespace emulator {
namespace {

constexpr u32 kMaxThreads = 4096;
// Not a power of two, or the tops of all stacks would fall into one cache set.
constexpr size_t kStackBytes = 32 * 1024 + 192;
constexpr size_t kGuardWords = 512;
// Neither a residue nor a finite double.
constexpr u64 kPoison = ~u64(0);

struct Kernel {
  Entry entry;
  size_t args_bytes;
  u32 max_threads, cluster;
};

std::map<std::string, Kernel>& kernels() {
  static std::map<std::string, Kernel> registered;
  return registered;
}

enum class State { kAtWarpBarrier, kAtWarpGroupBarrier, kAtBlockBarrier, kDone };

struct Machine {
  std::unique_ptr<char[]> stacks{new char[kMaxThreads * kStackBytes]};
  std::vector<Fibre> fibres{kMaxThreads};
  std::vector<u64> shared;
  // The blocks of the running cluster, and the words from one's shared memory to the next one's.
  u32 first_block, cluster, shared_stride;
  u32 running;
  State states[kMaxThreads];
  Fibre scheduler;
  std::minstd_rand random;
  Entry entry;
  const void* args;
  u32 group_warps, votes, last_votes;
  const char* failure;
};
thread_local Machine* machine;

void pause(State state) {
  machine->states[machine->running] = state;
  machine->fibres[machine->running].switch_to(machine->scheduler);
}

void thread_body() {
  machine->entry(machine->args);
  pause(State::kDone);
}

// Runs a warp up to the next barrier that it shares with others, or to its end.
State run_warp(u32 warp) {
  const u32 rank = warp * kWarpSize / position.block_size;
  position.block = machine->first_block + rank;
  position.shared = &machine->shared[rank * machine->shared_stride];
  for (;;) {
    u32 first = machine->random() % kWarpSize, step = machine->random() | 1;
    for (u32 i = 0; i < kWarpSize && !machine->failure; i++) {
      machine->running = warp * kWarpSize + (first + i * step) % kWarpSize;
      position.thread = machine->running - rank * position.block_size;
      machine->scheduler.switch_to(machine->fibres[machine->running]);
    }
    if (machine->failure) return State::kDone;
    const State* lanes = machine->states + warp * kWarpSize;
    if (std::count(lanes, lanes + kWarpSize, lanes[0]) != kWarpSize) {
      machine->failure = "the lanes of a warp reach different barriers";
      return State::kDone;
    }
    if (lanes[0] != State::kAtWarpBarrier) return lanes[0];
  }
}

std::vector<u32> shuffled(u32 count) {
  std::vector<u32> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), machine->random);
  return order;
}

// Runs a warp, and with it its warp group, up to the next block barrier or to their end.
void run_group(u32 warp, std::vector<bool>& started, u32& done) {
  started[warp] = true;
  State state = run_warp(warp);
  u32 size = 1;
  if (state == State::kAtWarpGroupBarrier) {
    size = machine->group_warps;
    const u32 first = warp / size * size;
    for (u32 mate : shuffled(size)) {
      if (first + mate == warp) continue;
      bool joins = !started[first + mate] && run_warp(first + mate) == state;
      started[first + mate] = true;
      if (!joins && !machine->failure) machine->failure = "a warp skips a warp group barrier";
    }
    while (state == State::kAtWarpGroupBarrier && !machine->failure) {
      const std::vector<u32> order = shuffled(size);
      state = run_warp(first + order[0]);
      for (u32 i = 1; i < size; i++) {
        bool joins = run_warp(first + order[i]) == state;
        if (!joins && !machine->failure) machine->failure = "a warp skips a warp group barrier";
      }
    }
  }
  if (state == State::kDone) done += size;
}

void run_cluster() {
  const u32 threads = machine->cluster * position.block_size;
  for (u32 thread = 0; thread < threads; thread++) {
    machine->fibres[thread].start(&machine->stacks[thread * kStackBytes], kStackBytes, thread_body);
  }
  const u32 warps = threads / kWarpSize;
  for (u32 done = 0; done == 0 && !machine->failure;) {
    machine->votes = 0;
    std::vector<bool> started(warps);
    for (u32 warp : shuffled(warps)) {
      if (!started[warp]) run_group(warp, started, done);
    }
    machine->last_votes = machine->votes;
    if (done % warps != 0 && !machine->failure) machine->failure = "a warp skips a block barrier";
  }
}

}  // namespace

thread_local Position position;

Registration::Registration(const char* name, Entry entry, size_t args_bytes, u32 max_threads,
                           u32 cluster) {
  kernels()[name] = {entry, args_bytes, max_threads, cluster};
}

void warp_barrier() { pause(State::kAtWarpBarrier); }

void warp_group_barrier(u32 group, u32 threads) {
  if (group >= 4 || group != position.thread / threads || position.block_size % threads != 0) {
    fail("a barrier of another warp group");
  }
  machine->group_warps = threads / kWarpSize;
  pause(State::kAtWarpGroupBarrier);
}

void cluster_barrier(u32 blocks) {
  if (blocks != machine->cluster) fail("a barrier of another cluster");
  pause(State::kAtBlockBarrier);
}

u64* in_cluster(u32 rank, const u64* slot) {
  if (rank >= machine->cluster) fail("a block outside the cluster");
  return &machine->shared[rank * machine->shared_stride] + (slot - position.shared);
}

u32 block_barrier(bool vote) {
  if (machine->cluster > 1) fail("a block barrier in a cluster");
  machine->votes += vote;
  pause(State::kAtBlockBarrier);
  return machine->last_votes;
}

void fail(const char* what) {
  machine->failure = what;
  for (;;) pause(State::kDone);
}

// Returns null, or a static description of what went wrong.
extern "C" const char* cyclotome_emulate(const char* name, u32 blocks, u32 threads,
                                         u32 shared_bytes, const void* args, size_t args_bytes) {
  auto kernel = kernels().find(name);
  if (kernel == kernels().end()) return "no such kernel";
  if (args_bytes != kernel->second.args_bytes) return "the arguments of another kernel";
  if (threads == 0 || threads % kWarpSize != 0 || threads > kernel->second.max_threads) {
    return "a block size that the kernel does not take";
  }
  const u32 cluster = kernel->second.cluster, words = shared_bytes / 8;
  if (blocks == 0 || blocks >= 1u << 31 || blocks % cluster != 0) return "a launch out of range";

  thread_local Machine own;
  machine = &own;
  own.entry = kernel->second.entry, own.args = args, own.failure = nullptr;
  own.cluster = cluster, own.shared_stride = words + kGuardWords;
  own.shared.assign(cluster * own.shared_stride, kPoison);
  position.block_size = threads;
  for (u32 index : shuffled(blocks / cluster)) {
    for (u32 rank = 0; rank < cluster; rank++) {
      std::fill_n(&own.shared[rank * own.shared_stride], words, kPoison);
    }
    own.first_block = index * cluster;
    run_cluster();
    if (own.failure) return own.failure;
  }
  for (u32 rank = 0; rank < cluster; rank++) {
    const u64* guard = &own.shared[rank * own.shared_stride + words];
    if (std::count(guard, guard + kGuardWords, kPoison) != kGuardWords) {
      return "a write past the shared memory";
    }
  }
  return nullptr;
}

}  // namespace emulator

// The host's twin of each item in platform.cuh.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstring>

namespace emulator {

using Entry = void (*)(const void* args);

// Makes a kernel known by name when the program starts.
struct Registration {
  Registration(const char* name, Entry entry, size_t args_bytes, u32 max_threads, u32 cluster);
};

struct Position {
  u32 thread, block, block_size;
  u64* shared;
};
extern thread_local Position position;

void warp_barrier();
void warp_group_barrier(u32 group, u32 threads);
u32 block_barrier(bool vote);
void cluster_barrier(u32 blocks);
u64* in_cluster(u32 rank, const u64* slot);
// Ends the launch with an error.
[[noreturn]] void fail(const char* what);

template <class T>
T* aligned_pair(T* address) {
  if (reinterpret_cast<uintptr_t>(address) % 16 != 0) fail("a misaligned access");
  return address;
}

}  // namespace emulator

constexpr bool kEmulated = true;

#define DEVICE inline
#define UNROLL
#define UNROLL_BY_4
#define NO_UNROLL
#define EXPECT(condition) ((condition) ? (void)0 : emulator::fail(#condition))
#define KERNEL(...) CLUSTER_KERNEL(__VA_ARGS__, 1)
#define CLUSTER_KERNEL(name, Args, max_threads, min_blocks, blocks)                         \
  static void name(const Args& args);                                                       \
  static const emulator::Registration name##_registration(                                  \
      #name, [](const void* args) { name(*static_cast<const Args*>(args)); }, sizeof(Args), \
      max_threads, blocks);                                                                 \
  static void name(const Args& args)

inline u32 thread_index() { return emulator::position.thread; }
inline u32 block_index() { return emulator::position.block; }
inline u32 block_size() { return emulator::position.block_size; }
inline void sync_warp() { emulator::warp_barrier(); }
inline void sync_block() { emulator::block_barrier(false); }
inline u32 sync_count(bool vote) { return emulator::block_barrier(vote); }
template <u32 Threads>
void sync_warp_group(u32 group) {
  emulator::warp_group_barrier(group, Threads);
}
inline u64* shared_words() { return emulator::position.shared; }

template <u32 Blocks>
class ClusterExchange {
 public:
  explicit ClusterExchange(u64* counter) : counter(counter) {}

  template <bool WasRead>
  void open() const {
    if (thread_index() == 0) *counter = 0;
  }
  void await_open(u32 words) const {
    emulator::cluster_barrier(Blocks);
    if (thread_index() == 0) *counter += words;
  }
  void send(u32 rank, u64* slot, u32 offset, u64 x) const {
    *emulator::in_cluster(rank, slot + offset) = x;
    --*emulator::in_cluster(rank, counter);
  }
  void await_words() const {
    emulator::cluster_barrier(Blocks);
    EXPECT(*counter == 0);
  }

 private:
  u64* const counter;
};

inline u64 mul_high(u64 a, u64 b) { return u64(u128(a) * b >> 64); }
inline u32 mul_high(u32 a, u32 b) { return u32(u64(a) * b >> 32); }
inline u64 rough_mul_high(u64 a, u64 b) { return u64((u128(a) * b - u64(u32(a)) * u32(b)) >> 64); }
inline u64 mul_add(u64 a, u64 b, u64 c) { return a * b + c; }
inline void add_product(u128& sum, u64 a, u64 b) {
  const u128 product = u128(a) * b;
  EXPECT((a | b) >> 63 == 0 && sum + product >= sum);
  sum += product;
}
inline u64 mul_wide(u32 a, u32 b, u64 addend) { return u64(a) * b + addend; }
inline u64 join(u32 low, u32 high) { return u64(high) << 32 | low; }
inline bool is_negative(u64 x) { return x >> 63; }
inline u64 add_with_carry(u64 a, u64 b, u32& carry) { return carry = a + b < a, a + b; }
inline u64 subtract_with_borrow(u64 a, u64 b, u32& mask) { return mask = 0 - u32(a < b), a - b; }
inline u32 add_halves(u64 x, u32& with_carry) {
  const u64 sum = (x >> 32) + u32(x);
  return with_carry = u32(sum + (sum >> 32)), u32(sum);
}
inline u32 opaque(u32 x) { return x; }
template <u32 Places>
u32 pick_bytes(u32 low, u32 high) {
  u32 picked = 0;
  for (int i = 0; i < 4; i++)
    picked |= (join(low, high) >> 8 * (Places >> 4 * i & 7) & 255) << 8 * i;
  return picked;
}
inline u32 count_ones(u32 x) { return __builtin_popcount(x); }
inline u32 reverse_bits(u32 x) {
  x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
  x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
  return __builtin_bswap32((x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f));
}
inline u32 leading_zeros(u64 x) { return x == 0 ? 64 : __builtin_clzll(x); }

// The build turns contraction off, so each of these rounds once.
inline double fused(double a, double b, double c) { return std::fma(a, b, c); }
inline double times(double a, double b) { return a * b; }
inline double plus(double a, double b) { return a + b; }

template <class To, class From>
To same_bits(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}
inline double as_double(u64 bits) { return same_bits<double>(bits); }
inline u64 as_bits(double x) { return same_bits<u64>(x); }
inline int64_t to_integer(double x) { return std::llrint(x); }

struct WordPair {
  u64 x, y;
};

inline u64 look_up(const u64* address) { return *address; }
inline u32 look_up(const u32* address) { return *address; }
inline u32 load(const u32* address) { return *address; }
template <u32 Bytes>
void prefetch(const void* address) {
  static_assert(Bytes % 16 == 0);
  emulator::aligned_pair(static_cast<const u64*>(address));
}
inline u64 load(const u64* address) { return *address; }
inline void store(u64* address, u64 x) { *address = x; }
inline void store(u32* address, u32 x) { *address = x; }
inline WordPair read_pair(const u64* address) {
  return {*emulator::aligned_pair(address), address[1]};
}
inline WordPair look_up_pair(const u64* address) { return read_pair(address); }
inline WordPair load_pair(const u64* address) { return read_pair(address); }
inline u32 load_reused(const u32* address) { return *address; }
inline u64 load_reused(const u64* address) { return *address; }
inline WordPair load_reused_pair(const u64* address) { return read_pair(address); }
inline void write_pair(u64* address, u64 x, u64 y) {
  *emulator::aligned_pair(address) = x, address[1] = y;
}

inline void store_pair(u64* address, WordPair pair) { write_pair(address, pair.x, pair.y); }

void multiply_all_bytes(u32 (&sums)[2][2][8], const WordPair (&rows)[2], const u64 (&columns)[4]);
template <int Matrices = 4>
void multiply_bytes(u32 (&sums)[2][2][8], const WordPair (&rows)[2], const u64 (&columns)[4]) {
  for (int m = Matrices; m < 4; m++) EXPECT(columns[m] == 0);
  multiply_all_bytes(sums, rows, columns);
}

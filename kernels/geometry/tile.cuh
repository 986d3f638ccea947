// The tile pass, which runs the narrow layers of a transform: a warp group works on 2^Log adjacent
// points, eight to a thread.
//
// A block has up to four warp groups, on the same tile of different polynomials. Between rounds of
// layers the points change hands through the warp group's buffer in shared memory. On the
// coefficient side a tile meets the column pass, in "partial" words: packed lazy values.
#pragma once

#include "geometry/tile_access.cuh"
#include "transform/layers.cuh"

// The work of one block. Items vary fastest, so that neighbours share keys and twiddles in cache.
struct TilePlace {
  u32 item, poly, row, tile;

  // The launch covers the rows from `first_row` on.
  DEVICE TilePlace(const Extent& extent, u32 polys, u32 log_tile, u32 first_row = 0) {
    u32 index = block_index(), log_tiles = extent.log_n > log_tile ? extent.log_n - log_tile : 0;
    item = index % extent.batch, index /= extent.batch;
    poly = index % polys, index /= polys;
    tile = index & ((1u << log_tiles) - 1), index >>= log_tiles;
    // The last row, then the first: in CKKS those are the slow ones, and should start apart.
    row = index == 0 ? extent.rows - 1 : first_row + index - 1;
  }
};

// A thread writes the slots that it read last, so a transform may follow its opposite at once. Two
// of one direction need a `sync` between them.
template <int Log, int WarpGroups, class A>
class Tile : public TileAccess<Log, WarpGroups> {
  using Access = TileAccess<Log, WarpGroups>;

 public:
  using Lazy = typename A::Lazy;
  using Points = Lazy[kTilePoints];

  DEVICE Tile(const A& arith, const u64* table, const Access& access)
      : Access(access), arith(arith), table(table) {}

  DEVICE void unpack_partial(const TileWords& words, Points& v, int bound = A::kWidest) const {
    UNROLL for (int j = 0; j < kTilePoints; j++) v[j] = arith.unpack(words[j], bound);
  }

  DEVICE void load_partial(const u64* row, Points& v) const {
    TileWords words;
    this->load_coefficients(row, words);
    unpack_partial(words, v);
  }

  DEVICE void store_partial(u64* row, const Points& v) const {
    TileWords words;
    UNROLL for (int j = 0; j < kTilePoints; j++) words[j] = A::pack(arith.trim(v[j], A::kRested));
    this->store_coefficients(row, words);
  }

  // Stores sums of products, as `finish` leaves them.
  DEVICE void store_products(u64* row, const Prime& prime, const Points& v) const {
    TileWords words;
    UNROLL for (int j = 0; j < kTilePoints; j++) {
      words[j] = arith.to_word(arith.from_product(v[j], prime));
    }
    this->store_values(row, words);
  }

  DEVICE void forward(Points& v) const {
    forward_layers<3, Access::kTopLayers>(arith, v, table, root<kTop, false>(0));
    descend<kTop>(v);
  }

  // Leaves out the division by the length.
  DEVICE void inverse(Points& v) const {
    ascend<kTop>(v);
    inverse_layers<3, Access::kTopLayers>(arith, v, table, root<kTop, true>(0));
  }

 private:
  static constexpr int kTop = Access::kTop, kLast = Access::kLastLayers;

  A arith;
  const u64* table;

  template <int Gap, bool Mirrored>
  DEVICE u32 root(int j) const {
    u32 length = Access::kRepeats && this->n < (1u << Log) ? 1u << Log : this->n;
    u32 point = this->start + (Gap == kTop ? 0 : Access::template point<Gap>(j));
    return (Mirrored ? 2 * length - 1 - point : length + point) >> (Gap == 0 ? kLast : Gap + 3);
  }

  template <int From, int To>
  DEVICE void exchange(Points& v, int limit) const {
    TileWords words;
    int bound = 0;
    UNROLL for (int j = 0; j < kTilePoints; j++) {
      v[j] = arith.trim(v[j], limit);
      bound = v[j].bound > bound ? v[j].bound : bound;
      words[j] = A::pack(v[j]);
    }
    Access::template write_shared<From>(words);
    Access::template sync<(From > To ? From : To)>();
    Access::template read_shared<To>(Access::warp_group(), words);
    UNROLL for (int j = 0; j < kTilePoints; j++) v[j] = arith.unpack(words[j], bound);
  }

  // The forward rounds after the one at `Gap`.
  template <int Gap>
  DEVICE void descend(Points& v) const {
    constexpr int kGap = Access::template kNext<Gap>;
    exchange<Gap, kGap>(v, A::kWidest);
    if constexpr (kGap == 0) {
      UNROLL for (int j = 0; j < kTilePoints; j += 1 << kLast) {
        forward_layers<kLast>(arith, v + j, table, root<0, false>(j));
      }
    } else {
      forward_layers<3>(arith, v, table, root<kGap, false>(0));
      descend<kGap>(v);
    }
  }

  // The inverse rounds before the one at `Gap`.
  template <int Gap>
  DEVICE void ascend(Points& v) const {
    constexpr int kGap = Access::template kNext<Gap>;
    if constexpr (kGap == 0) {
      UNROLL for (int j = 0; j < kTilePoints; j += 1 << kLast) {
        inverse_layers<kLast>(arith, v + j, table, root<0, true>(j));
      }
    } else {
      ascend<kGap>(v);
      inverse_layers<3>(arith, v, table, root<kGap, true>(0));
    }
    exchange<kGap, Gap>(v, A::kRested);
  }
};

// Runs body(arith, tile) in the arithmetic of the block's row.
template <int Log, int WarpGroups = 1, class Body>
DEVICE void with_tile(const Extent& extent, const TilePlace& at, Body body) {
  const Prime& prime = prime_of(extent, at.row);
  with_arithmetic(prime, [&](auto arith) {
    body(arith,
         Tile<Log, WarpGroups, decltype(arith)>(arith, prime.twiddles, {extent.log_n, at.tile}));
  });
}

// The blocks of so many threads that a multiprocessor should have registers for.
constexpr u32 resident_blocks(u32 threads, u32 registers) {
  return threads * registers < 4096 ? 16 : 65536 / (threads * registers);
}

// Defines name_log from the template `name`, for so many warp groups and registers a thread.
#define TILE_KERNEL(name, Args, log, groups, registers)     \
  KERNEL(name##_##log, Args, groups << (log - 3),           \
         resident_blocks(groups << (log - 3), registers)) { \
    name<log>(args);                                        \
  }
#define TILE_KERNELS(name, Args, registers) \
  TILE_KERNEL(name, Args, 8, 1, registers)  \
  TILE_KERNEL(name, Args, 9, 1, registers)  \
  TILE_KERNEL(name, Args, 10, 1, registers) \
  TILE_KERNEL(name, Args, 11, 1, registers) \
  TILE_KERNEL(name, Args, 12, 1, registers)

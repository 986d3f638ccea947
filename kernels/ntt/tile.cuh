// The narrow layers of a transform: one block works on 2^Log adjacent points, eight to a thread.
//
// A round runs up to three layers in registers, on points 2^gap apart. Between rounds the points
// change hands through shared memory. From gap 5 down a warp keeps its own 256 points and needs no
// block barrier. The last round, gap 0, holds two runs of four adjacent points.
//
// On the coefficient side a tile meets the column pass, in "staged" words: packed lazy values.
#pragma once

#include "ntt/layers.cuh"
#include "rows.cuh"

constexpr int kTilePoints = 8;
// Shorter rows repeat to fill one such tile; their twiddle tables are padded to match.
constexpr int kSmallestTile = 8;

// The work of one block. Items vary fastest, so that neighbours share keys and twiddles in cache.
struct TilePlace {
  u32 item, poly, row, tile;

  DEVICE TilePlace(const Extent& extent, u32 polys, u32 log_tile, u32 first_row = 0) {
    u32 index = block_index(), log_tiles = extent.log_n > log_tile ? extent.log_n - log_tile : 0;
    item = index % extent.batch, index /= extent.batch;
    poly = index % polys, index /= polys;
    tile = index & ((1u << log_tiles) - 1), row = first_row + (index >> log_tiles);
  }
};

template <int Log, class A>
class Tile {
 public:
  using Lazy = typename A::Lazy;
  using Points = Lazy[kTilePoints];

  DEVICE Tile(const A& arith, const Prime& prime, u32 log_n, u32 tile)
      : arith(arith), table(prime.twiddles), log_n(log_n), n(1u << log_n), start(tile << Log) {}

  DEVICE void load_staged(const u64* row, Points& v) const {
    UNROLL for (int j = 0; j < kTilePoints; j++) {
      v[j] = arith.unpack(load(wrapped<kTop>(row, j)), A::kWidest);
    }
  }

  DEVICE void store_staged(u64* row, const Points& v) const {
    UNROLL for (int j = 0; j < kTilePoints; j++) {
      if (owns<kTop>(j)) *wrapped<kTop>(row, j) = A::pack(arith.trim(v[j], A::kRested));
    }
  }

  // Words on the transformed side.
  DEVICE void load_values(const u64* row, u64 (&words)[kTilePoints]) const {
    UNROLL for (int j = 0; j < kTilePoints; j += 2) {
      WordPair pair = load_pair(wrapped<0>(row, j));
      words[j] = pair.x, words[j + 1] = pair.y;
    }
  }

  // The same, under X -> X^element.
  DEVICE void load_values(const u64* row, u32 element, u64 (&words)[kTilePoints]) const {
    UNROLL for (int j = 0; j < kTilePoints; j += 2) {
      WordPair pair = load_permuted_pair(row, start + first<0>() + offset<0>(j), element, log_n);
      words[j] = pair.x, words[j + 1] = pair.y;
    }
  }

  DEVICE void store_values(u64* row, const u64 (&words)[kTilePoints]) const {
    UNROLL for (int j = 0; j < kTilePoints; j += 2) {
      if (owns<0>(j)) write_pair(wrapped<0>(row, j), words[j], words[j + 1]);
    }
  }

  // Stores sums of products, as `finish` leaves them.
  DEVICE void store_products(u64* row, const Prime& prime, const Points& v) const {
    u64 words[kTilePoints];
    UNROLL for (int j = 0; j < kTilePoints; j++) {
      words[j] = arith.to_word(arith.from_product(v[j], prime));
    }
    store_values(row, words);
  }

  DEVICE void forward(Points& v) const {
    forward_layers<3, kTopLayers>(arith, v, table, root<kTop, false>(0));
    descend<kTop>(v);
  }

  // Leaves out the division by the length.
  DEVICE void inverse(Points& v) const {
    ascend<kTop>(v);
    inverse_layers<3, kTopLayers>(arith, v, table, root<kTop, true>(0));
  }

 private:
  static constexpr int kTop = Log - 3;
  static constexpr int kTopLayers = Log % 3 + 1;
  static constexpr bool kRepeats = Log == kSmallestTile;

  A arith;
  const u64* table;
  u32 log_n, n, start;

  // Below the top round the gaps are ..., 8, 5, 2, 0.
  template <int Gap>
  static constexpr int kNext = Gap == 2 ? 0 : Gap - (Gap == kTop ? kTopLayers : 3);

  // Point j of this thread is at first<Gap>() + offset<Gap>(j); the two share no bit.
  template <int Gap>
  DEVICE static u32 first() {
    u32 t = thread_index();
    if (Gap == 0) return (t >> 5 << 8) + (t & 31) * 4;
    return Gap == kTop ? t : (t >> Gap << (Gap + 3)) + (t & ((1u << Gap) - 1));
  }
  template <int Gap>
  DEVICE static u32 offset(int j) {
    return Gap == 0 ? (j >> 2) * 128 + (j & 3) : j << Gap;
  }

  template <int Gap, class Word>
  DEVICE Word* wrapped(Word* row, int j) const {
    if (kRepeats) return row + ((start + first<Gap>() + offset<Gap>(j)) & (n - 1));
    return row + (start + first<Gap>()) + offset<Gap>(j);
  }
  template <int Gap>
  DEVICE bool owns(int j) const {
    return !kRepeats || first<Gap>() + offset<Gap>(j) < n;
  }

  template <int Gap, bool Mirrored>
  DEVICE u32 root(int j) const {
    u32 length = kRepeats && n < (1u << Log) ? 1u << Log : n;
    u32 point = start + (Gap == kTop ? 0 : first<Gap>()) + offset<Gap>(j);
    return (Mirrored ? 2 * length - 1 - point : length + point) >> (Gap == 0 ? 2 : Gap + 3);
  }

  // Four words of padding after every 32, and bit 1 flipped by bit 4, keep every round free of
  // bank conflicts. The bits of the offset that the flip leaves alone are added last, as constants.
  template <int Gap>
  DEVICE static u64* slot(int j) {
    u32 point = first<Gap>() + (offset<Gap>(j) & 18), rest = offset<Gap>(j) & ~18u;
    return shared_words() + ((point ^ (point >> 3 & 2)) + 4 * (point >> 5)) + rest +
           4 * (rest >> 5);
  }

  template <int Gap>
  DEVICE static void sync() {
    Gap > 5 ? sync_block() : sync_warp();
  }

  // A thread writes the slots that it read last, so one barrier is enough, except in the first
  // exchange of a transform.
  template <int From, int To>
  DEVICE void exchange(Points& v, int limit) const {
    if (From == kTop || From == 0) sync<kTop>();
    int bound = 0;
    UNROLL for (int j = 0; j < kTilePoints; j++) {
      v[j] = arith.trim(v[j], limit);
      bound = v[j].bound > bound ? v[j].bound : bound;
      if (From != 0) {
        *slot<From>(j) = A::pack(v[j]);
      } else if (j % 2 == 1) {
        write_pair(slot<From>(j - 1), A::pack(v[j - 1]), A::pack(v[j]));
      }
    }
    sync<(From > To ? From : To)>();
    UNROLL for (int j = 0; j < kTilePoints; j++) {
      if (To != 0) {
        v[j] = arith.unpack(*slot<To>(j), bound);
      } else if (j % 2 == 0) {
        WordPair pair = read_pair(slot<To>(j));
        v[j] = arith.unpack(pair.x, bound), v[j + 1] = arith.unpack(pair.y, bound);
      }
    }
  }

  // The forward rounds after the one at `Gap`.
  template <int Gap>
  DEVICE void descend(Points& v) const {
    constexpr int kGap = kNext<Gap>;
    exchange<Gap, kGap>(v, A::kWidest);
    if constexpr (kGap == 0) {
      forward_layers<2>(arith, v, table, root<0, false>(0));
      forward_layers<2>(arith, v + 4, table, root<0, false>(4));
    } else {
      forward_layers<3>(arith, v, table, root<kGap, false>(0));
      descend<kGap>(v);
    }
  }

  // The inverse rounds before the one at `Gap`.
  template <int Gap>
  DEVICE void ascend(Points& v) const {
    constexpr int kGap = kNext<Gap>;
    if constexpr (kGap == 0) {
      inverse_layers<2>(arith, v, table, root<0, true>(0));
      inverse_layers<2>(arith, v + 4, table, root<0, true>(4));
    } else {
      ascend<kGap>(v);
      inverse_layers<3>(arith, v, table, root<kGap, true>(0));
    }
    exchange<kGap, Gap>(v, A::kRested);
  }
};

// Runs body(arith, tile) in the arithmetic of the block's row.
template <int Log, class Body>
DEVICE void with_tile(const Extent& extent, const TilePlace& at, Body body) {
  const Prime& prime = prime_of(extent, at.row);
  with_arithmetic(prime, [&](auto arith) {
    body(arith, Tile<Log, decltype(arith)>(arith, prime, extent.log_n, at.tile));
  });
}

// Defines name_8 and name_10 to name_12 from the template `name`, each within 128 registers a
// thread.
#define TILE_KERNEL(name, Args, log) \
  KERNEL(name##_##log, Args, 1 << (log - 3), 512 >> (log - 3)) { name<log>(args); }
#define TILE_KERNELS(name, Args) \
  TILE_KERNEL(name, Args, 8)     \
  TILE_KERNEL(name, Args, 10)    \
  TILE_KERNEL(name, Args, 11)    \
  TILE_KERNEL(name, Args, 12)

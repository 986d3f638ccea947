// How a warp group's words reach it and leave it, in any arithmetic.
#pragma once

#include "geometry/rows.cuh"
#include "geometry/tile_layout.cuh"

// The log2 of the smallest tile. Shorter rows repeat to fill it; their twiddle tables are padded to
// match.
constexpr int kSmallestTile = 8;

using TileWords = u64[kTilePoints];

template <int Log, int WarpGroups>
class TileAccess : public TileLayout<Log> {
  using Layout = TileLayout<Log>;

 public:
  static constexpr bool kRepeats = Log == kSmallestTile;

  const u32 log_n, n, start;

  DEVICE TileAccess(u32 log_n, u32 tile) : log_n(log_n), n(1u << log_n), start(tile << Log) {}

  DEVICE static u32 warp_group() { return WarpGroups == 1 ? 0 : thread_index() / Layout::kThreads; }
  DEVICE static u64* buffer(u32 group) { return shared_words() + group * Layout::kSharedWords; }

  // A barrier for the threads that a round at `Gap` mixes.
  template <int Gap = Layout::kTop>
  DEVICE static void sync() {
    if (Gap <= 5) return sync_warp();
    WarpGroups == 1 ? sync_block() : sync_warp_group<Layout::kThreads>(warp_group());
  }

  // Takes the one barrier of a transform, in a warp group that has none to run. It orders nothing.
  // But racecheck reports false races if some warps wait for the block while others use their own.
  DEVICE static void sit_out() {
    static_assert(WarpGroups == 1 || Layout::template kNext<Layout::kTop> <= 5);
    if (WarpGroups > 1) sync();
  }

  DEVICE u32 wrapped(u32 point) const { return (start + point) & (kRepeats ? n - 1 : ~0u); }
  DEVICE bool owns(u32 point) const { return !kRepeats || point < n; }

  // A constant `offset` costs no instruction.
  template <class Word>
  DEVICE Word* word(Word* row, u32 point, u32 offset) const {
    return kRepeats ? row + wrapped(point + offset) : row + (start + point) + offset;
  }

  DEVICE void load_coefficients(const u64* row, TileWords& words) const {
    UNROLL for (int j = 0; j < kTilePoints; j++) words[j] = load(address<Layout::kTop>(row, j));
  }

  DEVICE void store_coefficients(u64* row, const TileWords& words) const {
    UNROLL for (int j = 0; j < kTilePoints; j++) {
      if (owns(point<Layout::kTop>(j))) *address<Layout::kTop>(row, j) = words[j];
    }
  }

  // Words on the transformed side. Two loads share a sector, so they go through the cache.
  DEVICE void load_values(const u64* row, TileWords& words) const {
    UNROLL for (int j = 0; j < kTilePoints; j += 2) {
      WordPair pair = read_pair(address<0>(row, j));
      words[j] = pair.x, words[j + 1] = pair.y;
    }
  }

  // Loads values under X -> X^element.
  DEVICE void load_values(const u64* row, u32 element, TileWords& words) const {
    UNROLL for (int j = 0; j < kTilePoints; j += 2) {
      u32 source = permuted_index(start + point<0>(j), element, log_n);
      WordPair pair = turned(read_pair(row + (source & ~1u)), source);
      words[j] = pair.x, words[j + 1] = pair.y;
    }
  }

  DEVICE void store_values(u64* row, const TileWords& words) const {
    UNROLL for (int j = 0; j < kTilePoints; j += 2) {
      if (owns(point<0>(j))) write_pair(address<0>(row, j), words[j], words[j + 1]);
    }
  }

  // This thread's points of the round at `Gap`, in a warp group's buffer.
  template <int Gap = 0>
  DEVICE static void write_shared(const TileWords& words) {
    UNROLL for (int j = 0; j < kTilePoints; j += Gap == 0 ? 2 : 1) {
      u64* slot = Layout::template slot<Gap>(buffer(warp_group()), j);
      Gap == 0 ? write_pair(slot, words[j], words[j | 1]) : void(*slot = words[j]);
    }
  }

  template <int Gap = 0>
  DEVICE static void read_shared(u32 group, TileWords& words) {
    UNROLL for (int j = 0; j < kTilePoints; j += Gap == 0 ? 2 : 1) {
      const u64* slot = Layout::template slot<Gap>(buffer(group), j);
      if (Gap == 0) {
        WordPair pair = read_pair(slot);
        words[j] = pair.x, words[j | 1] = pair.y;
      } else {
        words[j] = *slot;
      }
    }
  }

 protected:
  template <int Gap>
  DEVICE static u32 point(int j) {
    return Layout::template first<Gap>() + Layout::template offset<Gap>(j);
  }

 private:
  template <int Gap, class Word>
  DEVICE Word* address(Word* row, int j) const {
    return word(row, point<Gap>(0), Layout::template offset<Gap>(j));
  }
};

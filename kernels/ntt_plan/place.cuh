// Which words of a standalone plan's data a thread holds, and where they lie.
#pragma once

#include <type_traits>

#include "platform.cuh"

// A thread's 2^LogPoints points of a tile: runs of 2^LogRun adjacent ones, 2^gap runs apart. The
// 2^gap threads that share such a stretch hold all of it.
template <int LogPoints, int LogRun>
struct ThreadLayout {
  static constexpr int kRun = 1 << LogRun;

  u32 gap, first;

  DEVICE explicit ThreadLayout(u32 gap) : gap(gap) {
    const u32 t = thread_index();
    first = (t >> gap << (gap + LogPoints)) + ((t & ((1u << gap) - 1)) << LogRun);
  }

  // The distance from `first` to point j. It shares no bit with `first`.
  DEVICE u32 offset(u32 j) const { return j % kRun + (j / kRun * kRun << gap); }
};

// Words that move as one.
template <class Word, int Count>
struct alignas(Count * sizeof(Word) < 16 ? Count * sizeof(Word) : 16) Run {
  Word words[Count];
};

// A block works on one tile of one prime. A thread stays in one row.
template <class Word, int LogPoints>
struct PassPlace {
  using Words = Word[1 << LogPoints];

  const PassArgs& args;
  u32 prime, origin;
  u64 row_start;
  bool has_item;

  DEVICE PassPlace(const PassArgs& args, u32 block) : args(args) {
    const PlanRows& rows = args.rows;
    const u32 log_tiles = rows.log_n > args.log_tile ? rows.log_n - args.log_tile : 0;
    const u32 index = args.runs_backwards ? args.blocks - 1 - block : block;
    const u32 tile = index & ((1u << log_tiles) - 1);
    const u32 group = (index >> log_tiles) % args.item_groups;
    prime = (index >> log_tiles) / args.item_groups;

    const u32 log_items = args.log_tile + log_tiles - rows.log_n, shift = args.line_shift;
    const u64 item = (u64(group) << log_items) + (thread_index() >> (rows.log_n - LogPoints));
    has_item = item < rows.items;
    row_start = (item * rows.prime_count + prime) << rows.log_n;
    origin = (tile >> shift << (args.log_tile + shift)) +
             ((tile & ((1u << shift) - 1)) << args.log_columns);
  }

  // Where a point of the tile lies in its row.
  DEVICE u32 position(u32 point) const {
    const u32 column = point & ((1u << args.log_columns) - 1);
    return (origin + column + ((point - column) << args.line_shift)) &
           ((1u << args.rows.log_n) - 1);
  }

  template <int LogRun>
  DEVICE void load_words(const u64* data, const ThreadLayout<LogPoints, LogRun>& layout,
                         Words& words) const {
    UNROLL for (Word& word : words) word = {};
    if (!has_item) return;
    each_run(reinterpret_cast<const Word*>(data), layout, [&](const Word* address, int j) {
      if constexpr (LogRun == 0 && std::is_integral_v<Word>) {
        words[j] = load(address);
      } else {
        const auto run = *reinterpret_cast<const Run<Word, 1 << LogRun>*>(address);
        UNROLL for (int i = 0; i < 1 << LogRun; i++) words[j + i] = run.words[i];
      }
    });
  }

  template <int LogRun>
  DEVICE void store_words(const ThreadLayout<LogPoints, LogRun>& layout, const Words& words) const {
    if (!has_item) return;
    each_run(reinterpret_cast<Word*>(args.rows.output), layout, [&](Word* address, int j) {
      if constexpr (LogRun == 0 && std::is_same_v<Word, u64>) {
        store(address, words[j]);
      } else {
        Run<Word, 1 << LogRun> run;
        UNROLL for (int i = 0; i < 1 << LogRun; i++) run.words[i] = words[j + i];
        *reinterpret_cast<decltype(run)*>(address) = run;
      }
    });
  }

  // A block that has its multiprocessor to itself would otherwise start with a wait for memory.
  // The host asks for this only where each warp's part of the tile is a stretch of one row.
  DEVICE void prefetch_later_tile() const {
    const u32 block = block_index() + args.look_ahead;
    if (args.look_ahead == 0 || block >= args.blocks) return;
    const PassPlace later(args, block);
    const Word* row = reinterpret_cast<const Word*>(args.rows.input) + later.row_start;
    if (!later.has_item || thread_index() % 32 != 0) return;
    prefetch<32 * sizeof(Words)>(row + later.position(thread_index() << LogPoints));
  }

 private:
  template <class AnyWord, int LogRun, class Body>
  DEVICE void each_run(AnyWord* data, const ThreadLayout<LogPoints, LogRun>& layout,
                       Body body) const {
    AnyWord* first = data + row_start + position(layout.first);
    const u32 stride = 1u << (layout.gap + args.line_shift);
    UNROLL for (int j = 0; j < 1 << LogPoints; j += 1 << LogRun) body(first + u64(stride) * j, j);
  }
};

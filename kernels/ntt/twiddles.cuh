// Where the layers get their twiddles: from a table of them all, or from two small ones.
#pragma once

#include "platform.cuh"

template <class Entry>
DEVICE Entry look_up_entry(const u64* table, u32 index) {
  const u64* first = table + sizeof(Entry) / 8 * u64(index);
  Entry entry;
  if constexpr (sizeof(Entry) == 4) {
    entry = look_up(reinterpret_cast<const u32*>(table) + index);
  } else if constexpr (sizeof(Entry) == 8) {
    const u64 word = look_up(first);
    memcpy(&entry, &word, 8);
  } else {
    WordPair pairs[sizeof(Entry) / 16];
    UNROLL for (u32 i = 0; i < sizeof(Entry) / 16; i++) pairs[i] = look_up_pair(first + 2 * i);
    memcpy(&entry, pairs, sizeof entry);
  }
  return entry;
}

template <int Count, class Twiddle>
struct Siblings {
  Twiddle of[Count];
};

// The twiddles of `Count` nodes from a multiple of `Count` on, for a count of 1 or 2.
template <int Count, class A>
DEVICE auto twiddles_at(const A&, const u64* table, u32 node) {
  constexpr u32 kBytes = sizeof(typename A::Twiddle);
  using Result = Siblings<Count, typename A::Twiddle>;
  if constexpr (Count * kBytes == 4) {
    return Result{{look_up_entry<u32>(table, node)}};
  } else {
    return look_up_entry<Result>(kBytes == 4 ? table + node / 2 : table + kBytes / 8 * u64(node),
                                 0);
  }
}

// A tree whose deeper twiddles may be products of two entries.
struct SplitTree {
  const u64* tables;
  const TwiddleTree& tree;
};

template <int Count, class A>
DEVICE auto twiddles_at(const A& arith, const SplitTree& split, u32 node) {
  const TwiddleTree& tree = split.tree;
  const bool is_stored = node >> tree.stored_layers == 0;
  const u32 entry = is_stored ? node : node & ((1u << tree.low_bits) - 1);
  auto w = twiddles_at<Count>(arith, split.tables + (is_stored ? tree.stored : tree.low), entry);
  if (!is_stored) {
    const u64* highs = split.tables + tree.high;
    const auto high =
        arith.from_word(look_up_entry<typename A::Word>(highs, node >> tree.low_bits));
    UNROLL for (auto& twiddle : w.of) twiddle = arith.as_twiddle(arith.scale(high, twiddle));
  }
  return w;
}

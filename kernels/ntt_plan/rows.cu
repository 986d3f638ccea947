// A whole transform of 2^13 to 2^16 doubles in one trip through memory.
//
// A row lies in the shared memory of a cluster of blocks, 2^13 points in each. The four widest
// layers mix all blocks. Up to four more mix the warps of a group, and the rest stay in a warp.
#include "transform/layers.cuh"

constexpr int kLogBlockPoints = 13, kLogPoints = 4, kPoints = 1 << kLogPoints;
constexpr u32 kThreads = 1 << (kLogBlockPoints - kLogPoints), kWarpPoints = kWarpSize * kPoints;

template <int LogN, bool Inverse>
class WholeRow {
 public:
  static constexpr u32 kBlocks = 1 << (LogN - kLogBlockPoints);

  DEVICE explicit WholeRow(const PassArgs& args)
      : args(args),
        rank(block_index() % kBlocks),
        prime(block_index() / kBlocks / u32(args.rows.items)),
        start(row_start(block_index())),
        arith(args.rows.primes[prime]),
        tables(args.rows.tables + prime * args.rows.table_words),
        twiddles(tables + (Inverse ? args.inverse : args.forward).trees[0].stored) {}

  DEVICE void forward() const {
    // No block may write to another before that has started.
    arrive_in_cluster<kBlocks>();
    Lazy v[kPoints];
    UNROLL for (int j = 0; j < kPoints; j++) {
      v[j] = arith.from_word(load(args.rows.input + start + column() + (j << kLogPart)));
    }
    forward_layers<kLogPoints>(arith, v, twiddles, 1);
    await_cluster<kBlocks>();
    int bound = 0;
    UNROLL for (int j = 0; j < kPoints; j++) {
      write_in_cluster<kBlocks>(owner(j), column_slot(j), Doubles::pack(v[j]));
      bound = larger(bound, v[j].bound);
    }
    prefetch_later_block();
    sync_cluster<kBlocks>();

    bound = round<kLogPart - kGroupLayers, kGroupLayers, kGroupThreads>(bound);
    sync_warp_group<kBarrierThreads>(thread_index() / kBarrierThreads);
    bound = round<kLastLayers, kWarpLayers, kWarpSize>(bound);
    sync_warp();
    round<0, kLastLayers, kWarpSize>(bound);
    sync_warp();
    each_pair(args.rows.output,
              [](u64* word, const u64* slot) { store_pair(word, read_pair(slot)); });
  }

  DEVICE void inverse() const {
    WordPair pairs[kPoints / 2];
    int index = 0;
    each_pair(args.rows.input, [&](const u64* word, u64*) { pairs[index++] = load_pair(word); });
    index = 0;
    each_pair(args.rows.input, [&](const u64*, u64* slot) {
      write_pair(slot, pairs[index].x, pairs[index].y), index++;
    });
    sync_warp();
    int bound = round<0, kLastLayers, kWarpSize>(0);
    prefetch_later_block();
    sync_warp();
    bound = round<kLastLayers, kWarpLayers, kWarpSize>(bound);
    sync_warp_group<kBarrierThreads>(thread_index() / kBarrierThreads);
    bound = round<kLogPart - kGroupLayers, kGroupLayers, kGroupThreads>(bound);
    sync_cluster<kBlocks>();

    Lazy v[kPoints];
    UNROLL for (int j = 0; j < kPoints; j++) {
      v[j] = arith.unpack(read_in_cluster<kBlocks>(owner(j), column_slot(j)), bound);
    }
    inverse_layers<kLogPoints>(arith, v, twiddles, 1);
    // No block may end while another reads from it.
    arrive_in_cluster<kBlocks, true>();
    const auto scale = look_up_entry<Doubles::Twiddle>(tables + args.rows.scales, args.rows.scale);
    UNROLL for (int j = 0; j < kPoints; j++) {
      store_past_cache(args.rows.output + start + column() + (j << kLogPart),
                       arith.scale_to_word(v[j], scale));
    }
    await_cluster<kBlocks>();
  }

 private:
  using Lazy = Doubles::Lazy;

  // The widest layers leave 16 parts. Their 9 to 12 layers take three rounds.
  static constexpr int kLogPart = LogN - kLogPoints, kLastLayers = kLogPart > 9 ? 4 : 3;
  static constexpr int kWarpLayers = kLogPart > 11 ? 4 : 3;
  static constexpr int kGroupLayers = kLogPart - kWarpLayers - kLastLayers;
  static constexpr u32 kGroupThreads = 1 << (kLogPart - kLogPoints);
  static constexpr u32 kBarrierThreads = kGroupThreads > 128 ? kGroupThreads : 128;

  const PassArgs& args;
  const u32 rank, prime;
  const u64 start;
  const Doubles arith;
  const u64 *const tables, *const twiddles;

  DEVICE static int larger(int a, int b) { return a > b ? a : b; }

  // Two words of padding after every 16 points keep every round free of bank conflicts.
  DEVICE static u32 slot(u32 point) { return point + 2 * (point >> 4); }

  // The rows of one prime come together, and share its twiddles in the cache.
  DEVICE u64 row_start(u32 block) const {
    const u32 row = block / kBlocks, items = u32(args.rows.items);
    return (u64(row % items) * args.rows.prime_count + row / items) << LogN;
  }

  // In the widest layers, a thread has this point of each part. Part j lies in the block
  // `owner(j)`.
  DEVICE u32 column() const { return rank * kThreads + thread_index(); }
  DEVICE static u32 owner(int j) { return j << kLogPart >> kLogBlockPoints; }
  DEVICE u64* column_slot(int j) const {
    return shared_words() + slot(column()) + slot((j << kLogPart) % (1 << kLogBlockPoints));
  }

  // Calls body(word, slot) for this thread's share of its warp's points, on the values' side.
  template <class Word, class Body>
  DEVICE void each_pair(Word* rows, Body body) const {
    const u32 first = thread_index() / kWarpSize * kWarpPoints + thread_index() % kWarpSize * 2;
    UNROLL for (u32 offset = 0; offset < kWarpPoints; offset += 2 * kWarpSize) {
      body(rows + start + (rank << kLogBlockPoints) + first + offset,
           shared_words() + slot(first) + slot(offset));
    }
  }

  DEVICE void prefetch_later_block() const {
    const u32 block = block_index() + args.look_ahead, warp = thread_index() / kWarpSize;
    if (block >= args.blocks || thread_index() % kWarpSize != 0) return;
    const u32 first = (block % kBlocks << kLogBlockPoints) + warp * kWarpPoints;
    prefetch<8 * kWarpPoints>(args.rows.input + row_start(block) + first);
  }

  // Runs `Layers` layers on points 2^Gap apart, within the points of `Threads` neighbours. The
  // round of gap 0 has canonical words on the values' side. Returns the bound of what it leaves.
  template <int Gap, int Layers, u32 Threads>
  DEVICE int round(int bound) const {
    constexpr int kCount = 1 << Layers;
    int left = 0;
    UNROLL for (u32 turn = 0; turn < kPoints / kCount; turn++) {
      const u32 index = turn * Threads + thread_index() % Threads;
      const u32 first = thread_index() / Threads * Threads * kPoints +
                        (index >> Gap << (Gap + Layers)) + index % (1 << Gap);
      u64 *slots = shared_words() + slot(first), words[kCount];
      UNROLL for (int j = 0; j < kCount; j += Gap == 0 ? 2 : 1) {
        if constexpr (Gap == 0) {
          const WordPair pair = read_pair(slots + j);
          words[j] = pair.x, words[j + 1] = pair.y;
        } else {
          words[j] = slots[slot(j << Gap)];
        }
      }
      Lazy v[kCount];
      UNROLL for (int j = 0; j < kCount; j++) {
        v[j] = Inverse && Gap == 0 ? arith.from_word(words[j]) : arith.unpack(words[j], bound);
      }
      const u32 leaf = (rank << kLogBlockPoints) + first;
      if constexpr (Inverse) {
        inverse_layers<Layers>(arith, v, twiddles, ((2 << LogN) - 1 - leaf) >> (Gap + Layers));
      } else {
        forward_layers<Layers>(arith, v, twiddles, ((1 << LogN) + leaf) >> (Gap + Layers));
      }
      UNROLL for (int j = 0; j < kCount; j++) {
        if (Inverse) v[j] = arith.trim(v[j], Doubles::kRested);
        words[j] = !Inverse && Gap == 0 ? arith.to_word(v[j]) : Doubles::pack(v[j]);
        left = larger(left, v[j].bound);
      }
      UNROLL for (int j = 0; j < kCount; j += Gap == 0 ? 2 : 1) {
        if constexpr (Gap == 0) {
          write_pair(slots + j, words[j], words[j + 1]);
        } else {
          slots[slot(j << Gap)] = words[j];
        }
      }
    }
    return left;
  }
};

#define ROW_KERNELS(log_n, KIND, ...)                                       \
  KIND(doubles_forward_row_##log_n, PassArgs, kThreads, 2, ##__VA_ARGS__) { \
    WholeRow<log_n, false>(args).forward();                                 \
  }                                                                         \
  KIND(doubles_inverse_row_##log_n, PassArgs, kThreads, 2, ##__VA_ARGS__) { \
    WholeRow<log_n, true>(args).inverse();                                  \
  }

ROW_KERNELS(13, KERNEL)
#ifdef CLUSTER_KERNEL
ROW_KERNELS(14, CLUSTER_KERNEL, 2)
ROW_KERNELS(15, CLUSTER_KERNEL, 4)
ROW_KERNELS(16, CLUSTER_KERNEL, 8)
#endif

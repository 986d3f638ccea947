// A whole transform of 2^13 to 2^16 doubles in one trip through memory.
//
// A row lies in the shared memory of a cluster of blocks, with 32 points to a thread. The five
// widest layers mix all blocks, and two more rounds mix one or two warps. The last layer runs on
// the pairs that a thread moves to memory. Blocks are small, so that four of them share a
// multiprocessor and are seldom in the same phase.
#include "transform/layers.cuh"

constexpr int kLogPoints = 5, kPoints = 1 << kLogPoints;
constexpr u32 kWarpPoints = kWarpSize * kPoints;

template <int LogN, int LogBlock, bool Inverse>
class WholeRow {
 public:
  DEVICE explicit WholeRow(const PassArgs& args)
      : args(args),
        rank(block_index() % kBlocks),
        prime(block_index() / kBlocks / u32(args.rows.items)),
        start(row_start(block_index())),
        arith(args.rows.primes[prime]),
        tables(args.rows.tables + prime * args.rows.table_words),
        twiddles(tables + (Inverse ? args.inverse : args.forward).trees[0].stored),
        exchange(shared_words() + slot(kBlockPoints)) {}

  DEVICE void forward() const {
    exchange.template open<false>();
    Points v;
    UNROLL for (int j = 0; j < kPoints; j++) {
      v[j] = arith.from_word(load(args.rows.input + start + column() + (j << kLogPart)));
    }
    forward_layers<kLogPoints>(arith, v, twiddles, 1);
    exchange.await_open(kBlockPoints);
    UNROLL for (u32 j = 0; j < kPoints; j++) {
      exchange.send((j << kLogPart) / kBlockPoints, shared_words() + slot(column()),
                    slot((j << kLogPart) % kBlockPoints), Doubles::pack(v[j]));
    }
    prefetch_later_block();
    exchange.await_words();

    int bound = round<Wide>(widest(v));
    sync_wide_round();
    bound = round<Narrow>(bound);
    sync_warp();
    UNROLL for (int j = 0; j < kPoints; j += 2) {
      const WordPair pair = read_pair(pair_slot(j));
      Lazy x = arith.unpack(pair.x, bound), y = arith.unpack(pair.y, bound);
      arith.forward(x, y, pair_twiddle(j));
      store_pair(pair_word(args.rows.output, j), {arith.to_word(x), arith.to_word(y)});
    }
  }

  DEVICE void inverse() const {
    Points v;
    UNROLL for (int j = 0; j < kPoints; j += 2) {
      const WordPair pair = load_pair(pair_word(args.rows.input, j));
      v[j] = arith.from_word(pair.x), v[j + 1] = arith.from_word(pair.y);
    }
    UNROLL for (int j = 0; j < kPoints; j += 2) {
      arith.inverse(v[j], v[j + 1], pair_twiddle(j));
      write_pair(pair_slot(j), Doubles::pack(v[j]), Doubles::pack(v[j + 1]));
    }
    prefetch_later_block();
    sync_warp();
    int bound = round<Narrow>(widest(v));
    sync_wide_round();

    read<Wide>(v, bound);
    exchange.template open<true>();
    run_layers<Wide>(v);
    exchange.await_open(kBlockPoints);
    // A block gets its columns as 32 lines, one from each part.
    UNROLL for (int j = 0; j < kPoints; j++) {
      const u32 first = rank * kBlockPoints + Wide::first(j), offset = Wide::offset(j);
      const u32 column = first % (1 << kLogPart);
      u64* line = shared_words() + (first >> kLogPart) * kThreads + column % kThreads;
      exchange.send(column / kThreads + offset / kThreads, line, offset % kThreads,
                    Doubles::pack(v[j]));
    }
    exchange.await_words();

    bound = widest(v);
    UNROLL for (int j = 0; j < kPoints; j++) {
      v[j] = arith.unpack(shared_words()[j * kThreads + thread_index()], bound);
    }
    inverse_layers<kLogPoints>(arith, v, twiddles, 1);
    const auto scale = look_up_entry<Doubles::Twiddle>(tables + args.rows.scales, args.rows.scale);
    UNROLL for (int j = 0; j < kPoints; j++) {
      store(args.rows.output + start + column() + (j << kLogPart),
            arith.scale_to_word(v[j], scale));
    }
  }

 private:
  using Lazy = Doubles::Lazy;
  using Points = Lazy[kPoints];

  static constexpr u32 kBlockPoints = 1 << LogBlock, kBlocks = 1 << (LogN - LogBlock);
  static constexpr u32 kThreads = kBlockPoints / kPoints;
  // The widest layers leave 32 parts.
  static constexpr int kLogPart = LogN - kLogPoints, kLogRun = kLogPart > 10 ? 6 : 5;

  // `Layers` layers on points 2^Gap apart, within the points of `Threads` neighbours. With fewer
  // than five layers, a thread has several sets of points.
  template <int Gap, int Layers, u32 Threads>
  struct Round {
    static constexpr int kLayers = Layers, kLogSpan = Gap + Layers;

    // Point j of this thread is at first(j) + offset(j) in its block; the two share no bit.
    DEVICE static u32 first(int j) {
      const u32 index = (j >> Layers) * Threads + thread_index() % Threads;
      return thread_index() / Threads * Threads * kPoints + (index >> Gap << kLogSpan) +
             index % (1 << Gap);
    }
    DEVICE static u32 offset(int j) { return j % (1 << Layers) << Gap; }
  };
  using Wide = Round<kLogRun, kLogPart - kLogRun, 1 << kLogRun>;
  using Narrow = Round<1, kLogRun - 1, kWarpSize>;

  const PassArgs& args;
  const u32 rank, prime;
  const u64 start;
  const Doubles arith;
  const u64 *const tables, *const twiddles;
  const ClusterExchange<kBlocks> exchange;

  DEVICE static int widest(const Points& v) {
    int bound = 0;
    UNROLL for (int j = 0; j < kPoints; j++) bound = v[j].bound > bound ? v[j].bound : bound;
    return bound;
  }

  // Two words of padding after each run of the narrow round keep all free of bank conflicts.
  DEVICE static u32 slot(u32 point) { return point + 2 * (point >> kLogRun); }

  DEVICE static void sync_wide_round() {
    if constexpr (kLogRun == 5) return sync_warp();
    sync_warp_group<2 * kWarpSize>(thread_index() / (2 * kWarpSize));
  }

  // The rows of one prime come together, and share its twiddles in the cache.
  DEVICE u64 row_start(u32 block) const {
    const u32 row = block / kBlocks, items = u32(args.rows.items);
    return (u64(row % items) * args.rows.prime_count + row / items) << LogN;
  }

  // In the widest layers, a thread has this point of each part.
  DEVICE u32 column() const { return rank * kThreads + thread_index(); }

  // The twiddle tree's node over 2^LogSpan of the block's points from `first` on.
  template <int LogSpan>
  DEVICE u32 root(u32 first) const {
    const u32 leaf = rank * kBlockPoints + first;
    return (Inverse ? (2 << LogN) - 1 - leaf : (1 << LogN) + leaf) >> LogSpan;
  }

  // On the values' side, points j and j + 1 of a thread are adjacent, and a warp's pairs too.
  DEVICE static u32 first_pair() {
    return thread_index() / kWarpSize * kWarpPoints + thread_index() % kWarpSize * 2;
  }
  DEVICE static u64* pair_slot(int j) {
    return shared_words() + slot(first_pair()) + slot(j * kWarpSize);
  }
  DEVICE u64* pair_word(u64* rows, int j) const {
    return rows + start + (rank * kBlockPoints + first_pair()) + j * kWarpSize;
  }
  DEVICE Doubles::Twiddle pair_twiddle(int j) const {
    const int step = j * int(kWarpSize) / 2;
    return as_double(look_up(twiddles + root<1>(first_pair()) + (Inverse ? -step : step)));
  }

  DEVICE void prefetch_later_block() const {
    const u32 block = block_index() + args.look_ahead, warp = thread_index() / kWarpSize;
    if (block >= args.blocks || thread_index() % kWarpSize != 0) return;
    const u32 first = block % kBlocks * kBlockPoints + warp * kWarpPoints;
    prefetch<8 * kWarpPoints>(args.rows.input + row_start(block) + first);
  }

  template <class R>
  DEVICE static u64& cell(int j) {
    return (shared_words() + slot(R::first(j)))[slot(R::offset(j))];
  }

  template <class R>
  DEVICE void read(Points& v, int bound) const {
    UNROLL for (int j = 0; j < kPoints; j++) v[j] = arith.unpack(cell<R>(j), bound);
  }

  template <class R>
  DEVICE void run_layers(Points& v) const {
    UNROLL for (int j = 0; j < kPoints; j += 1 << R::kLayers) {
      const u32 node = root<R::kLogSpan>(R::first(j));
      if (Inverse) inverse_layers<R::kLayers>(arith, v + j, twiddles, node);
      if (!Inverse) forward_layers<R::kLayers>(arith, v + j, twiddles, node);
    }
    if constexpr (Inverse) {
      UNROLL for (int j = 0; j < kPoints; j++) v[j] = arith.trim(v[j], Doubles::kRested);
    }
  }

  // A round in place. Returns the bound of what it leaves.
  template <class R>
  DEVICE int round(int bound) const {
    Points v;
    read<R>(v, bound);
    run_layers<R>(v);
    UNROLL for (int j = 0; j < kPoints; j++) cell<R>(j) = Doubles::pack(v[j]);
    return widest(v);
  }
};

#define ROW_KERNELS(log_n, log_block, KIND, ...)                             \
  KIND(doubles_forward_row_##log_n, PassArgs, 1 << (log_block - kLogPoints), \
       1 << (14 - log_block), ##__VA_ARGS__) {                               \
    WholeRow<log_n, log_block, false>(args).forward();                       \
  }                                                                          \
  KIND(doubles_inverse_row_##log_n, PassArgs, 1 << (log_block - kLogPoints), \
       1 << (14 - log_block), ##__VA_ARGS__) {                               \
    WholeRow<log_n, log_block, true>(args).inverse();                        \
  }

ROW_KERNELS(13, 13, KERNEL)
#ifdef CLUSTER_KERNEL
ROW_KERNELS(14, 12, CLUSTER_KERNEL, 4)
ROW_KERNELS(15, 12, CLUSTER_KERNEL, 8)
ROW_KERNELS(16, 12, CLUSTER_KERNEL, 16)
#endif

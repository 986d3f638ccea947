// The inner product with a key within a tile: transformed digits never reach memory.
//
// In each round every warp group transforms one digit into its buffer. Then each thread takes a few
// points of all buffers, and multiplies them by the key in integers, whatever the row's arithmetic.
#include "geometry/horner.cuh"

// With `Direct`, the digits are the rows of a polynomial's coefficients, and are never written.
// A `Giant` step also adds `raised` and `sum`, and all its rows stay values.
template <int Log, int WarpGroups, bool Direct, bool Giant = false>
class KeyProduct {
  static constexpr int kPairs = kTilePoints / 2 / WarpGroups;
  using Access = TileAccess<Log, WarpGroups>;
  using Pairs = WordPair[kPairs];

 public:
  DEVICE explicit KeyProduct(const KeyTileArgs& args)
      : args(args),
        at(args.extent, 1, Log),
        tile(args.extent.log_n, at.tile),
        prime(prime_of(args.extent, at.row)),
        is_data(at.row < args.extent.head),
        own(args.values.words && is_data ? at.row / args.digit_size : args.digit_count),
        partial_count(args.partial.words ? args.digit_count - (own < args.digit_count) : 0) {}

  DEVICE void run() {
    TileWords words;
    fetch(0, words);
    add_values();
    NO_UNROLL for (u32 first = 0; first < partial_count; first += WarpGroups) {
      if (first > 0) sync_block();
      const u32 index = first + tile.warp_group();
      index < partial_count ? transform(digit(index), words) : tile.sit_out();
      Pairs keys[WarpGroups][2];
      UNROLL for (u32 i = 0; i < WarpGroups; i++) load_key(digit(first + i), keys[i]);
      fetch(first + WarpGroups, words);
      hand_over();
      UNROLL for (u32 i = 0; i < WarpGroups; i++) {
        if (first + i < partial_count) add_buffer(i, keys[i]);
      }
    }
    finish();
  }

 private:
  const KeyTileArgs& args;
  const TilePlace at;
  const Access tile;
  const Prime& prime;
  const bool is_data;
  // The digit that equals `values` in this row, if there is one.
  const u32 own, partial_count;
  u128 sums[2][kPairs][2] = {};

  // Partial digits by number. Past the end the last repeats, so that no load needs a condition.
  DEVICE u32 digit(u32 index) const {
    index = index < partial_count ? index : partial_count - 1;
    return index + (index >= own);
  }

  // The points that this thread multiplies are the pairs at first_point() + offset(j). In a single
  // warp group they are among its own warp's.
  DEVICE static u32 first_point() {
    const u32 thread = thread_index();
    return WarpGroups > 1 ? 2 * thread : thread / kWarpSize * 256 + 2 * (thread % kWarpSize);
  }
  DEVICE static u32 offset(int pair) {
    return 2 * pair * (WarpGroups > 1 ? WarpGroups * Access::kThreads : kWarpSize);
  }
  DEVICE static void hand_over() { WarpGroups > 1 ? sync_block() : sync_warp(); }
  DEVICE static u64* slot(u32 group, int pair) {
    return Access::buffer(group) + Access::slot(first_point()) + Access::slot(offset(pair));
  }

  DEVICE void fetch(u32 first, TileWords& words) const {
    if (Direct || first >= partial_count) {
      // Words left as they are would hold their registers through the products.
      UNROLL for (u64& word : words) word = 0;
      return;
    }
    tile.load_coefficients(row_of(args.partial, at.item, digit(first + tile.warp_group()), at.row),
                           words);
  }

  DEVICE void transform(u32 digit, TileWords& words) const {
    with_tile<Log, WarpGroups>(args.extent, at, [&](auto arith, auto tile) {
      if constexpr (Direct) {
        fold_columns<decltype(arith), Access>(arith, prime, tile.log_n, at.tile,
                                              row_of(args.partial, at.item, 0, digit),
                                              look_up(&args.extent.primes[digit].value), words);
      }
      typename decltype(tile)::Points v;
      tile.unpack_partial(words, v);
      tile.forward(v);
      UNROLL for (int j = 0; j < kTilePoints; j++) words[j] = arith.term(v[j], prime);
    });
    tile.write_shared(words);
  }

  // A key of one polynomial is read twice, and the second sum dropped.
  DEVICE void load_key(u32 digit, Pairs (&key)[2]) const {
    UNROLL for (u32 poly = 0; poly < 2; poly++) {
      const u64* row = row_of(args.key, digit, poly & (args.extent.polys - 1), at.row);
      UNROLL for (int j = 0; j < kPairs; j++) {
        key[poly][j] = load_pair(tile.word(row, first_point(), offset(j)));
      }
    }
  }

  DEVICE void add(int poly, int pair, WordPair x, WordPair y) {
    add_product(sums[poly][pair][0], x.x, y.x), add_product(sums[poly][pair][1], x.y, y.y);
  }

  DEVICE void add_buffer(u32 group, const Pairs (&key)[2]) {
    UNROLL for (int j = 0; j < kPairs; j++) {
      const WordPair x = read_pair(slot(group, j));
      UNROLL for (int poly = 0; poly < 2; poly++) add(poly, j, x, key[poly][j]);
    }
  }

  DEVICE WordPair load_values(const Rows& rows, u32 poly, int pair) const {
    return load_permuted_pair(row_of(rows, at.item, poly, at.row),
                              tile.start + first_point() + offset(pair), args.element, tile.log_n);
  }

  // The terms that need no transform.
  DEVICE void add_values() {
    const u32 first = args.partial.words ? own : 0;
    const u32 end = args.partial.words && own < args.digit_count ? own + 1 : args.digit_count;
    for (u32 digit = first; digit < end; digit++) {
      Pairs key[2];
      load_key(digit, key);
      UNROLL for (int j = 0; j < kPairs; j++) {
        const WordPair x = load_values(args.values, digit - first, j);
        UNROLL for (int poly = 0; poly < 2; poly++) add(poly, j, x, key[poly][j]);
      }
    }
    UNROLL for (u32 poly = 0; poly < 2; poly++) {
      if (poly >= args.addend_polys || !is_data) break;
      const WordPair gadget = {prime.gadget.value, prime.gadget.value};
      UNROLL for (int j = 0; j < kPairs; j++)
          add(poly, j, load_values(args.addend, poly, j), gadget);
    }
  }

  DEVICE void finish() const {
    const u64 p = prime.value, word_inverse = prime.word_inverse;
    Pairs reduced[2];
    UNROLL for (int i = 0; i < 2 * kPairs; i++) {
      const auto& [x, y] = sums[i / kPairs][i % kPairs];
      reduced[i / kPairs][i % kPairs] = {reduce_montgomery(x, p, word_inverse),
                                         reduce_montgomery(y, p, word_inverse)};
    }
    if constexpr (Giant) return store_sums(reduced);
    if (at.row < args.value_rows) {
      UNROLL for (u32 poly = 0; poly < 2; poly++) {
        if (poly < args.extent.polys) store_values(poly, reduced[poly]);
      }
      return;
    }
    NO_UNROLL for (u32 first = 0; first < (WarpGroups > 1 ? 1 : args.extent.polys); first++) {
      if (first > 0) sync_block();
      UNROLL for (int j = 0; j < kPairs; j++) {
        UNROLL for (int group = 0; group < (WarpGroups > 1 ? 2 : 1); group++) {
          const WordPair x = first > 0 ? reduced[1][j] : reduced[group][j];
          write_pair(slot(group, j), x.x, x.y);
        }
      }
      hand_over();
      if (first + tile.warp_group() < args.extent.polys) invert(first + tile.warp_group());
    }
  }

  DEVICE void store_values(u32 poly, const Pairs& reduced) const {
    u64* row = row_of(args.output, at.item, poly, at.row);
    const Factor radix = prime.radix;
    const u64 p = prime.value;
    UNROLL for (int j = 0; j < kPairs; j++) {
      if (!tile.owns(first_point() + offset(j))) break;
      write_pair(tile.word(row, first_point(), offset(j)), mul_shoup(reduced[j].x, radix, p),
                 mul_shoup(reduced[j].y, radix, p));
    }
  }

  DEVICE void store_sums(const Pairs (&reduced)[2]) const {
    const Factor radix = prime.radix;
    const u64 p = prime.value;
    Pairs x[2];
    auto each_pair = [](auto body) {
      UNROLL for (int i = 0; i < 2 * kPairs; i++) body(i / kPairs, i % kPairs);
    };
    auto place = [&](const Rows& rows, u32 poly, int j) {
      return tile.word(row_of(rows, at.item, poly, at.row), first_point(), offset(j));
    };
    each_pair([&](u32 poly, int j) { x[poly][j] = mul_shoup(reduced[poly][j], radix, p); });
    UNROLL for (int j = 0; j < kPairs; j++) x[0][j] =
        add_mod(x[0][j], load_values(args.raised, 0, j), p);
    if (args.sum.words) {
      each_pair([&](u32 poly, int j) {
        x[poly][j] = add_mod(x[poly][j], load_pair(place(args.sum, poly, j)), p);
      });
    }
    each_pair([&](u32 poly, int j) {
      if (!tile.owns(first_point() + offset(j))) return;
      write_pair(place(args.output, poly, j), x[poly][j].x, x[poly][j].y);
    });
  }

  DEVICE void invert(u32 poly) const {
    TileWords words;
    tile.read_shared(tile.warp_group(), words);
    with_tile<Log, WarpGroups>(args.extent, at, [&](auto arith, auto tile) {
      typename decltype(tile)::Points v;
      UNROLL for (int j = 0; j < kTilePoints; j++) v[j] = arith.from_reduced_terms(words[j], prime);
      tile.inverse(v);
      tile.store_partial(row_of(args.output, at.item, poly, at.row), v);
    });
  }
};

template <int Log>
DEVICE void key_giant(const KeyTileArgs& args) {
  KeyProduct<Log, 1, false, true>(args).run();
}

#define KEY_KERNEL(name, log, groups, direct)            \
  KERNEL(name##_##log, KeyTileArgs, groups << (log - 3), \
         resident_blocks(groups << (log - 3), 128)) {    \
    KeyProduct<log, groups, direct>(args).run();         \
  }
KEY_KERNEL(key_one_group, 8, 1, false)
KEY_KERNEL(key_one_group, 9, 1, false)
KEY_KERNEL(key_one_group, 10, 1, false)
KEY_KERNEL(key_one_group, 11, 1, false)
KEY_KERNEL(key_one_group, 12, 1, false)
KEY_KERNEL(key_two_groups, 9, 2, false)
KEY_KERNEL(key_two_groups, 10, 2, false)
KEY_KERNEL(key_two_groups, 11, 2, false)
KEY_KERNEL(key_four_groups, 9, 4, false)
KEY_KERNEL(key_four_groups, 10, 4, false)
KEY_KERNEL(key_direct, 9, 4, true)
TILE_KERNELS(key_giant, KeyTileArgs, 128)

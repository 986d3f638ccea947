// The inner product of partial digits with a key, for bases that mostly use doubles. Each sum is
// one word of the row's own arithmetic. So it takes half the registers of one in `key_product.cu`,
// and no exchange, but a product of integers costs more.
//
// Two warp groups take every other digit, and each finishes one polynomial.
#include "arith/word_sums.cuh"
#include "geometry/packed.cuh"
#include "geometry/tile.cuh"

template <int Log, int WarpGroups, class A>
class KeyWords {
  using Access = TileAccess<Log, WarpGroups>;
  using Points = typename A::Lazy[kTilePoints];
  using Sums = WordSums<A, kTilePoints>;
  using Factors = typename Sums::Factors;
  static constexpr bool kPacked = std::is_same_v<A, Packed::Arithmetic>;

 public:
  DEVICE KeyWords(const KeyTileArgs& args, const TilePlace& at, const Prime& prime)
      : args(args),
        at(at),
        prime(prime),
        arith(prime),
        tile(arith, prime.twiddles, {args.extent.log_n, at.tile}),
        is_data(at.row < args.extent.head),
        own((args.values.words || args.left.words) && is_data ? at.row / args.digit_size
                                                              : args.digit_count),
        partial_count(args.digit_count - (own < args.digit_count)),
        sums(arith) {}

  DEVICE void run() {
    const u32 group = tile.warp_group();
    if (leads()) prefetch_digit(group);
    // The last group has the fewest digits. Each sum gets up to two terms here.
    if (group == WarpGroups - 1 && is_data) args.left.words ? add_product() : add_values();
    NO_UNROLL for (u32 index = group; index < partial_count; index += WarpGroups) {
      Factors factors;
      transform(index, factors);
      if (Sums::must_settle(index / WarpGroups + 2)) sums.settle();
      add_digit(digit(index), factors);
    }
    // The group that is a digit short takes both barriers of `transform`.
    if (WarpGroups > 1 && group == 1 && partial_count % 2) tile.sync(), tile.sit_out();
    finish();
  }

 private:
  const KeyTileArgs& args;
  const TilePlace& at;
  const Prime& prime;
  const A arith;
  const Tile<Log, WarpGroups, A> tile;
  const bool is_data;
  // The digit that needs no transform in this row, if there is one.
  const u32 own, partial_count;
  Sums sums;

  DEVICE static u32 thread() { return thread_index() % Access::kThreads; }
  DEVICE static bool leads() { return thread() == 0; }

  // Partial digits by number.
  DEVICE u32 digit(u32 index) const { return index + (index >= own); }
  DEVICE const u64* partial(u32 index) const {
    return row_of(args.partial, at.item, digit(index), at.row);
  }
  DEVICE const u64* key(u32 digit, u32 poly) const { return row_of(args.key, digit, poly, at.row); }

  DEVICE void prefetch_digit(u32 index) const {
    if (index >= partial_count) return;
    if (kPacked) Packed::prefetch_line<1 << Log>(partial(index), tile.n, at.tile);
    if (!kPacked) prefetch<8 << Log>(partial(index) + tile.start);
  }

  DEVICE void transform(u32 index, Factors& factors) const {
    TileWords words;
    if (kPacked)
      Packed::load_line<Access::kThreads>(partial(index), tile.n, at.tile, thread(), words);
    if (!kPacked) tile.load_coefficients(partial(index), words);
    if (leads()) {
      // The items of a batch run side by side, and one asks for all.
      if (at.item == 0) {
        UNROLL for (u32 poly = 0; poly < 2; poly++) {
          prefetch<8 << Log>(key(digit(index), poly) + tile.start);
        }
      }
      prefetch_digit(index + WarpGroups);
    }
    tile.sync();
    if (kPacked) Packed::unpack_line(at.tile, words);
    Points v;
    tile.unpack_partial(words, v, kPacked ? Packed::Arithmetic::kSettled : A::kWidest);
    tile.forward(v);
    UNROLL for (int j = 0; j < kTilePoints; j++) factors[j] = sums.factor(v[j]);
  }

  DEVICE void add_digit(u32 digit, const Factors& factors) {
    TileWords words[2];
    UNROLL for (u32 poly = 0; poly < 2; poly++) tile.load_values(key(digit, poly), words[poly]);
    UNROLL for (u32 poly = 0; poly < 2; poly++) sums.add(poly, factors, words[poly]);
  }

  DEVICE void add_addend(u32 poly, const Factors& factors) {
    TileWords gadget;
    UNROLL for (u64& word : gadget) word = prime.gadget.value;
    sums.add(poly, factors, gadget);
  }

  DEVICE void as_factors(const TileWords& words, Factors& factors) const {
    UNROLL for (int j = 0; j < kTilePoints; j++) factors[j] =
        sums.factor(arith.from_word(words[j]));
  }

  DEVICE void add_values() {
    TileWords words;
    Factors factors;
    UNROLL for (u32 poly = 0; poly < 2; poly++) {
      if (poly >= args.addend_polys) break;
      tile.load_values(row_of(args.addend, at.item, poly, at.row), args.element, words);
      as_factors(words, factors), add_addend(poly, factors);
    }
    if (own == args.digit_count) return;
    tile.load_values(row_of(args.values, at.item, 0, at.row), args.element, words);
    as_factors(words, factors), add_digit(own, factors);
  }

  // The first two polynomials of the product are the addend, and the third has the own digit.
  DEVICE void add_product() {
    UNROLL for (u32 poly = 0; poly < 3; poly++) {
      typename A::Sum products[kTilePoints];
      UNROLL for (u32 i = poly / 2; i <= (poly + 1) / 2; i++) {
        TileWords left, right;
        tile.load_values(row_of(args.left, at.item, i, at.row), left);
        tile.load_values(row_of(args.right, at.item, poly - i, at.row), right);
        UNROLL for (int j = 0; j < kTilePoints; j++) {
          const auto x = arith.operand(arith.from_word(left[j]));
          const auto y = arith.operand(arith.from_word(right[j]));
          if (i == poly / 2) products[j] = arith.product(x, y);
          if (i > poly / 2) arith.accumulate(products[j], x, y);
        }
      }
      Factors factors;
      UNROLL for (int j = 0; j < kTilePoints; j++) {
        factors[j] = sums.factor(arith.from_product(arith.finish(products[j]), prime));
      }
      poly < 2 ? add_addend(poly, factors) : add_digit(own, factors);
    }
  }

  DEVICE void finish() {
    Points v;
    if constexpr (WarpGroups == 1) {
      NO_UNROLL for (u32 poly = 0; poly < 2; poly++) {
        sums.take(v);
        if (poly > 0 && at.row >= args.value_rows) tile.sync();
        store(poly, v);
      }
    } else {
      const u32 group = tile.warp_group();
      Points second;
      TileWords words;
      sums.take(v), sums.take(second);
      UNROLL for (int j = 0; j < kTilePoints; j++) {
        words[j] = A::pack(group == 0 ? second[j] : v[j]);
        v[j].value = group == 0 ? v[j].value : second[j].value;
      }
      tile.write_shared(words);
      sync_block();
      tile.read_shared(1 - group, words);
      sync_block();
      UNROLL for (int j = 0; j < kTilePoints; j++) {
        v[j] = arith.add(v[j], arith.unpack(words[j], Sums::kTaken));
      }
      store(group, v);
    }
  }

  DEVICE void store(u32 poly, Points& v) const {
    u64* row = row_of(args.output, at.item, poly, at.row);
    if (at.row < args.value_rows) return tile.store_products(row, prime, v);
    tile.inverse(v);
    tile.store_partial(row, v);
  }
};

template <int Log, int WarpGroups = 1>
DEVICE void key_words(const KeyTileArgs& args) {
  const TilePlace at(args.extent, 1, Log);
  const Prime& prime = prime_of(args.extent, at.row);
  if (args.is_packed && Packed::suits(prime)) {
    return KeyWords<Log, WarpGroups, Packed::Arithmetic>(args, at, prime).run();
  }
  with_arithmetic(prime, [&](auto arith) {
    KeyWords<Log, WarpGroups, decltype(arith)>(args, at, prime).run();
  });
}

TILE_KERNEL(key_words, KeyTileArgs, 9, 1, 96)
TILE_KERNEL(key_words, KeyTileArgs, 10, 1, 96)
TILE_KERNEL(key_words, KeyTileArgs, 11, 1, 128)
KERNEL(key_words_two_groups_11, KeyTileArgs, 512, 1) { key_words<11, 2>(args); }

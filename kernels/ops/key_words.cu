// The inner product of partial digits with a key, for bases that mostly use doubles. Each sum is
// one word of the row's own arithmetic. So it takes half the registers of one in `key_product.cu`,
// and no exchange, but a product of integers costs more.
#include "geometry/packed.cuh"
#include "geometry/tile.cuh"

// The sums of both polynomials at a thread's points.
template <class A>
class WordSums {
 public:
  using Lazy = typename A::Lazy;
  using Factors = typename A::Operand[kTilePoints];

  // Sums that have settled have room for so many products.
  static constexpr u32 kTerms = 6;

  DEVICE explicit WordSums(const A& arith) : arith(arith) {}

  DEVICE void add(u32 poly, const Factors& factors, const TileWords& key) {
    UNROLL for (int j = 0; j < kTilePoints; j++) {
      if constexpr (std::is_same_v<A, Doubles>) {
        sums[poly][j] = plus(sums[poly][j], arith.scale(arith.from_word(key[j]), factors[j]).value);
      } else {
        sums[poly][j] += arith.finish(arith.product(factors[j], key[j])).value;
      }
    }
  }

  DEVICE void settle() {
    UNROLL for (auto& poly : sums) UNROLL for (auto& sum : poly) sum = settled(sum).value;
  }

  // Gives the first polynomial's, and moves the second's up.
  DEVICE void take(Lazy (&v)[kTilePoints]) {
    UNROLL for (int j = 0; j < kTilePoints; j++) v[j] = settled(sums[0][j]),
                                                 sums[0][j] = sums[1][j];
  }

 private:
  const A& arith;
  typename A::Operand sums[2][kTilePoints] = {};

  DEVICE Lazy settled(typename A::Operand sum) const {
    if constexpr (std::is_same_v<A, Doubles>) {
      return arith.trim(arith.bounded(sum, A::kUnit * 5), A::kSettled);
    } else {
      return arith.trim(arith.unpack(sum, A::kWidest), 4);
    }
  }
};

template <int Log>
DEVICE void key_words(const KeyTileArgs& args) {
  const TilePlace at(args.extent, 1, Log);
  const Prime& prime = prime_of(args.extent, at.row);
  const bool is_data = at.row < args.extent.head;
  // The digit that equals `values` in this row, if there is one.
  const u32 own = args.values.words && is_data ? at.row / args.digit_size : args.digit_count;

  with_tile<Log>(args.extent, at, [&](auto arith, auto tile) {
    using A = decltype(arith);
    const bool is_packed = std::is_same_v<A, Doubles> && args.is_packed && Packed::suits(prime);
    WordSums<A> sums(arith);
    typename WordSums<A>::Factors factors;
    typename A::Lazy v[kTilePoints];
    TileWords words;
    const auto load_factors = [&](const Rows& rows, u32 poly) {
      tile.load_values(row_of(rows, at.item, poly, at.row), args.element, words);
      UNROLL for (int j = 0; j < kTilePoints; j++) factors[j] =
          arith.operand(arith.from_word(words[j]));
    };

    UNROLL for (u32 poly = 0; poly < 2; poly++) {
      if (poly >= args.addend_polys || !is_data) break;
      load_factors(args.addend, poly);
      UNROLL for (u64& word : words) word = prime.gadget.value;
      sums.add(poly, factors, words);
    }
    NO_UNROLL for (u32 digit = 0; digit < args.digit_count; digit++) {
      if (digit == own) {
        load_factors(args.values, 0);
      } else {
        const u64* row = row_of(args.partial, at.item, digit, at.row);
        if (is_packed) {
          Packed::load_line<tile.kThreads>(row, tile.n, at.tile, thread_index(), words);
        } else {
          tile.load_coefficients(row, words);
        }
        if (thread_index() == 0) {
          UNROLL for (u32 poly = 0; poly < 2; poly++) {
            prefetch<8 << Log>(row_of(args.key, digit, poly, at.row) + tile.start);
          }
          const u32 next = digit + 1 + (digit + 1 == own);
          if (next < args.digit_count) {
            const u64* later = row_of(args.partial, at.item, next, at.row);
            if (is_packed) Packed::prefetch_line<1 << Log>(later, tile.n, at.tile);
            if (!is_packed) prefetch<8 << Log>(later + tile.start);
          }
        }
        tile.sync();
        if (is_packed) Packed::unpack_line(at.tile, words);
        tile.unpack_partial(words, v);
        tile.forward(v);
        UNROLL for (int j = 0; j < kTilePoints; j++) factors[j] = arith.operand(v[j]);
      }
      if (digit > 0 && digit % sums.kTerms == 0) sums.settle();
      UNROLL for (u32 poly = 0; poly < 2; poly++) {
        tile.load_values(row_of(args.key, digit, poly, at.row), words);
        sums.add(poly, factors, words);
      }
    }

    NO_UNROLL for (u32 poly = 0; poly < 2; poly++) {
      u64* row = row_of(args.output, at.item, poly, at.row);
      sums.take(v);
      if (at.row < args.value_rows) {
        tile.store_products(row, prime, v);
        continue;
      }
      if (poly > 0) tile.sync();
      tile.inverse(v);
      tile.store_partial(row, v);
    }
  });
}

TILE_KERNEL(key_words, KeyTileArgs, 9, 1, 96)
TILE_KERNEL(key_words, KeyTileArgs, 10, 1, 96)
TILE_KERNEL(key_words, KeyTileArgs, 11, 1, 128)

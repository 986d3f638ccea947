// The inner product with a key within a tile: transformed digits never reach memory.
#include "ntt/tile.cuh"

// Digits to one or two polynomials. A digit comes staged, or as values where those are at hand.
template <int Log>
DEVICE void key_product_tiles(const KeyTileArgs& args) {
  TilePlace at(args.extent, 1, Log);
  const bool is_data = at.row < args.extent.head;
  const u32 own = args.values.words && is_data ? at.row / args.digit_size : ~0u;
  with_tile<Log>(args.extent, at, [&](auto arith, auto tile) {
    using A = decltype(arith);
    const Prime& prime = prime_of(args.extent, at.row);
    typename A::Sum sums[2][kTilePoints] = {};
    typename decltype(tile)::Points v;
    u64 words[kTilePoints];
    NO_UNROLL for (u32 digit = 0; digit < args.digit_count; digit++) {
      typename A::Operand operands[kTilePoints];
      if (!args.staged.words || digit == own) {
        const u64* row = row_of(args.values, at.item, args.staged.words ? 0 : digit, at.row);
        tile.load_values(row, args.element, words);
        UNROLL for (int j = 0; j < kTilePoints; j++) {
          operands[j] = arith.operand(arith.from_word(words[j]));
        }
      } else {
        tile.load_staged(row_of(args.staged, at.item, digit, at.row), v);
        tile.forward(v);
        UNROLL for (int j = 0; j < kTilePoints; j++) operands[j] = arith.operand(v[j]);
      }
      UNROLL for (u32 poly = 0; poly < 2; poly++) {
        if (poly == args.extent.polys) break;
        tile.load_values(row_of(args.key, digit, poly, at.row), words);
        UNROLL for (int j = 0; j < kTilePoints; j++) {
          arith.accumulate(sums[poly][j], operands[j], arith.word_operand(words[j]));
        }
        if (digit % 8 == 7) {
          UNROLL for (int j = 0; j < kTilePoints; j++) arith.relax(sums[poly][j]);
        }
      }
    }
    NO_UNROLL for (u32 poly = 0; poly < args.extent.polys; poly++) {
      // At most seven products have passed since the last `relax`, so there is room for this one.
      if (poly < args.addend_polys && is_data) {
        auto gadget = arith.operand(arith.from_word(prime.gadget.value));
        tile.load_values(row_of(args.addend, at.item, poly, at.row), args.element, words);
        UNROLL for (int j = 0; j < kTilePoints; j++) {
          arith.accumulate(sums[0][j], gadget, arith.word_operand(words[j]));
        }
      }
      UNROLL for (int j = 0; j < kTilePoints; j++) {
        v[j] = arith.finish(sums[0][j]), sums[0][j] = sums[1][j];
      }
      u64* output = row_of(args.output, at.item, poly, at.row);
      if (at.row < args.value_rows) {
        tile.store_products(output, prime, v);
      } else {
        tile.inverse(v);
        tile.store_staged(output, v);
      }
    }
  });
}

TILE_KERNELS(key_product_tiles, KeyTileArgs)

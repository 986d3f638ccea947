// The inner product with a key within a tile: transformed digits never reach memory.
#include "ntt/tile.cuh"

// Staged digits to one or two staged polynomials.
template <int Log>
DEVICE void key_product_tiles(const KeyProductArgs& args) {
  TilePlace at(args.extent, 1, Log);
  with_tile<Log>(args.extent, at, [&](auto arith, auto tile) {
    using A = decltype(arith);
    typename A::Sum sums[2][kTilePoints] = {};
    typename decltype(tile)::Points v;
    NO_UNROLL for (u32 digit = 0; digit < args.digit_count; digit++) {
      tile.load_staged(row_of(args.digits, at.item, digit, at.row), v);
      tile.forward(v);
      typename A::Operand operands[kTilePoints];
      UNROLL for (int j = 0; j < kTilePoints; j++) operands[j] = arith.operand(v[j]);
      UNROLL for (u32 poly = 0; poly < 2; poly++) {
        if (poly == args.extent.polys) break;
        u64 key[kTilePoints];
        tile.load_values(row_of(args.key, digit, poly, at.row), key);
        UNROLL for (int j = 0; j < kTilePoints; j++) {
          arith.accumulate(sums[poly][j], operands[j], arith.word_operand(key[j]));
        }
        if (digit % 8 == 7) {
          UNROLL for (int j = 0; j < kTilePoints; j++) arith.relax(sums[poly][j]);
        }
      }
    }
    NO_UNROLL for (u32 poly = 0; poly < args.extent.polys; poly++) {
      UNROLL for (int j = 0; j < kTilePoints; j++) {
        v[j] = arith.finish(sums[0][j]), sums[0][j] = sums[1][j];
      }
      tile.inverse(v);
      tile.store_staged(row_of(args.output, at.item, poly, at.row), v);
    }
  });
}

TILE_KERNELS(key_product_tiles, KeyProductArgs)

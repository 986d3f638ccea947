// The tile pass of a transform on its own.
#include "ntt/tile.cuh"

// Staged to canonical.
template <int Log>
DEVICE void forward_tiles(const TransformArgs& args) {
  TilePlace at(args.extent, args.extent.polys, Log);
  with_tile<Log>(args.extent, at, [&](auto, auto tile) {
    typename decltype(tile)::Points v;
    tile.load_staged(row_of(args.input, at.item, at.poly, at.row), v);
    tile.forward(v);
    tile.store_values(row_of(args.output, at.item, at.poly, at.row), v);
  });
}

// Canonical to staged.
template <int Log>
DEVICE void inverse_tiles(const TransformArgs& args) {
  TilePlace at(args.extent, args.extent.polys, Log);
  with_tile<Log>(args.extent, at, [&](auto arith, auto tile) {
    typename decltype(tile)::Points v;
    u64 words[kTilePoints];
    tile.load_values(row_of(args.input, at.item, at.poly, at.row), words);
    UNROLL for (int j = 0; j < kTilePoints; j++) v[j] = arith.as_product(arith.from_word(words[j]));
    tile.inverse(v);
    tile.store_staged(row_of(args.output, at.item, at.poly, at.row), v);
  });
}

TILE_KERNELS(forward_tiles, TransformArgs)
TILE_KERNELS(inverse_tiles, TransformArgs)

// BEHZ 3 to 5 within a tile: the forward layers, the tensor product and the inverse layers.
#include "ntt/tile.cuh"

// Staged to staged. The right operand, of one or two polynomials, stays in registers while those
// of the left pass by: output i is left[i] * right[0] + left[i - 1] * right[1]. One loop does it
// all, so that each transform is compiled once.
template <int Log>
DEVICE void tensor_tiles(const TensorArgs& args) {
  TilePlace at(args.extent, 1, Log);
  with_tile<Log>(args.extent, at, [&](auto arith, auto tile) {
    using A = decltype(arith);
    typename A::Operand low[kTilePoints] = {}, high[kTilePoints] = {};
    typename A::Operand current[kTilePoints] = {}, previous[kTilePoints] = {};
    typename decltype(tile)::Points v;
    const int right_polys = args.right_polys, left_polys = args.extent.polys + 1 - right_polys;
    NO_UNROLL for (int i = -right_polys; i < int(args.extent.polys); i++) {
      if (i < (args.squares ? 0 : left_polys)) {
        tile.load_staged(i < 0 ? row_of(args.right, at.item, -1 - i, at.row)
                               : row_of(args.left, at.item, i, at.row),
                         v);
        tile.forward(v);
        UNROLL for (int j = 0; j < kTilePoints; j++) current[j] = arith.operand(v[j]);
      } else {
        UNROLL for (int j = 0; j < kTilePoints; j++) current[j] = i == 0 ? low[j] : high[j];
      }
      if (i < 0) {
        UNROLL for (int j = 0; j < kTilePoints; j++) high[j] = low[j], low[j] = current[j];
        continue;
      }
      UNROLL for (int j = 0; j < kTilePoints; j++) {
        typename A::Sum sum = 0;
        if (i < left_polys) arith.accumulate(sum, current[j], low[j]);
        if (i > 0 && right_polys == 2) arith.accumulate(sum, previous[j], high[j]);
        v[j] = arith.finish(sum), previous[j] = current[j];
      }
      tile.inverse(v);
      tile.store_staged(row_of(args.output, at.item, i, at.row), v);
    }
  });
}

TILE_KERNELS(tensor_tiles, TensorArgs)

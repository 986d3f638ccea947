// The middle of a product, within a tile: the forward layers, the tensor product and the inverse
// layers.
//
// On fusing these three, see Shen et al., "CARM: CUDA-Accelerated RNS Multiplication in Word-Wise
// Homomorphic Encryption Schemes for Internet of Things", 2023, section 4.4.
#include "geometry/tile.cuh"

// From partial rows to partial rows. The right operand, of one or two polynomials, stays in
// registers while those of the left pass by: output i is left[i] * right[0] + left[i - 1] *
// right[1]. One loop does it all, so that each transform is compiled once.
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
        tile.load_partial(i < 0 ? row_of(args.right, at.item, -1 - i, at.row)
                                : row_of(args.left, at.item, i, at.row),
                          v);
        tile.sync();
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
      if (args.squares || i >= left_polys) tile.sync();
      tile.inverse(v);
      tile.store_partial(row_of(args.output, at.item, i, at.row), v);
    }
  });
}

// The product of at most four polynomials in all, with a warp group for each of them and for each
// output.
template <int Log>
DEVICE void tensor_groups(const TensorArgs& args) {
  TilePlace at(args.extent, 1, Log);
  with_tile<Log, 4>(args.extent, at, [&](auto arith, auto tile) {
    using A = decltype(arith);
    const u32 group = tile.warp_group(), polys = args.extent.polys, right_polys = args.right_polys;
    const u32 left_polys = polys + 1 - right_polys, first_right = args.squares ? 0 : left_polys;
    typename decltype(tile)::Points v;
    TileWords x, y;
    if (group < first_right + right_polys) {
      tile.load_partial(group < left_polys
                            ? row_of(args.left, at.item, group, at.row)
                            : row_of(args.right, at.item, group - left_polys, at.row),
                        v);
      tile.forward(v);
      UNROLL for (int j = 0; j < kTilePoints; j++) x[j] = A::pack_operand(arith.operand(v[j]));
      tile.write_shared(x);
    } else {
      tile.sit_out();
    }
    sync_block();
    typename A::Sum sums[kTilePoints];
    if (group < polys) {
      const u32 first = group < left_polys ? 0 : group + 1 - left_polys;
      tile.read_shared(group - first, x), tile.read_shared(first_right + first, y);
      UNROLL for (int j = 0; j < kTilePoints; j++) {
        sums[j] = arith.product(A::unpack_operand(x[j]), A::unpack_operand(y[j]));
      }
      if (first < group && first + 1 < right_polys) {
        tile.read_shared(group - first - 1, x), tile.read_shared(first_right + first + 1, y);
        UNROLL for (int j = 0; j < kTilePoints; j++) {
          arith.accumulate(sums[j], A::unpack_operand(x[j]), A::unpack_operand(y[j]));
        }
      }
    }
    sync_block();
    if (group >= polys) return;
    UNROLL for (int j = 0; j < kTilePoints; j++) v[j] = arith.finish(sums[j]);
    tile.inverse(v);
    tile.store_partial(row_of(args.output, at.item, group, at.row), v);
  });
}

TILE_KERNELS(tensor_tiles, TensorArgs, 128)
TILE_KERNEL(tensor_groups, TensorArgs, 8, 4, 64)
TILE_KERNEL(tensor_groups, TensorArgs, 9, 4, 64)
TILE_KERNEL(tensor_groups, TensorArgs, 10, 4, 64)

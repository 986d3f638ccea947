// The tile pass of a transform on its own.
#include "geometry/tile.cuh"

// From partial rows to canonical values. At the end of a division it adds the rows that stay, times
// their factors.
template <int Log>
DEVICE void forward_tiles(const ForwardTilesArgs& args) {
  TilePlace at(args.extent, args.extent.polys, Log);
  with_tile<Log>(args.extent, at, [&](auto arith, auto tile) {
    typename decltype(tile)::Points v;
    TileWords words, kept = {};
    tile.load_partial(row_of(args.input, at.item, at.poly, at.row), v);
    if (args.sources) tile.load_values(row_of(args.values, at.item, at.poly, at.row), kept);
    tile.forward(v);
    UNROLL for (int j = 0; j < kTilePoints; j++) words[j] = arith.to_word(v[j]);
    if (args.sources) {
      const Source& source = args.sources[at.row];
      UNROLL for (int j = 0; j < kTilePoints; j++) {
        u64 scaled = mul_shoup(kept[j], source.factor, source.modulus);
        words[j] = add_mod(words[j], scaled, source.modulus);
      }
    }
    tile.store_values(row_of(args.output, at.item, at.poly, at.row), words);
  });
}

// The same for digits that lack their own rows, which are those of `values`.
template <int Log>
DEVICE void digit_tiles(const ForwardTilesArgs& args) {
  TilePlace at(args.extent, args.extent.polys, Log);
  const bool is_own =
      at.row - at.poly * args.digit_size < args.digit_size && at.row < args.extent.head;
  if (!is_own) return forward_tiles<Log>(args);
  const TileAccess<Log, 1> tile(args.extent.log_n, at.tile);
  TileWords words;
  tile.load_coefficients(row_of(args.values, at.item, 0, at.row), words);
  tile.store_coefficients(row_of(args.output, at.item, at.poly, at.row), words);
}

// From canonical values to partial rows, after an automorphism.
template <int Log>
DEVICE void inverse_tiles(const InverseTilesArgs& args) {
  TilePlace at(args.extent, args.extent.polys, Log, args.first_row);
  with_tile<Log>(args.extent, at, [&](auto arith, auto tile) {
    typename decltype(tile)::Points v;
    TileWords words;
    tile.load_values(row_of(args.input, at.item, at.poly, at.row), args.element, words);
    UNROLL for (int j = 0; j < kTilePoints; j++) v[j] = arith.as_product(arith.from_word(words[j]));
    tile.inverse(v);
    tile.store_partial(row_of(args.output, at.item, at.poly, at.row), v);
  });
}

// The tensor product of two pairs of values. Its last polynomial also takes the inverse tile pass,
// for a key switch.
template <int Log>
DEVICE void product_tiles(const ProductArgs& args) {
  TilePlace at(args.extent, 1, Log);
  with_tile<Log>(args.extent, at, [&](auto arith, auto tile) {
    using A = decltype(arith);
    typename decltype(tile)::Points v;
    TileWords left[2], right[2];
    UNROLL for (int poly = 0; poly < 2; poly++) {
      tile.load_values(row_of(args.left, at.item, poly, at.row), left[poly]);
      tile.load_values(row_of(args.right, at.item, poly, at.row), right[poly]);
    }
    UNROLL for (int poly = 0; poly < 3; poly++) {
      UNROLL for (int j = 0; j < kTilePoints; j++) {
        typename A::Sum sum = 0;
        UNROLL for (int i = poly / 2; i <= (poly + 1) / 2; i++) {
          arith.accumulate(sum, arith.operand(arith.from_word(left[i][j])),
                           arith.operand(arith.from_word(right[poly - i][j])));
        }
        v[j] = arith.finish(sum);
      }
      tile.store_products(row_of(args.output, at.item, poly, at.row), prime_of(args.extent, at.row),
                          v);
    }
    tile.inverse(v);
    tile.store_partial(row_of(args.partial, at.item, 0, at.row), v);
  });
}

// The same for the last polynomial alone, which is written only as partial rows.
template <int Log>
DEVICE void last_product_tiles(const ProductArgs& args) {
  TilePlace at(args.extent, 1, Log);
  with_tile<Log>(args.extent, at, [&](auto arith, auto tile) {
    typename decltype(tile)::Points v;
    TileWords left, right;
    tile.load_values(row_of(args.left, at.item, 1, at.row), left);
    tile.load_values(row_of(args.right, at.item, 1, at.row), right);
    UNROLL for (int j = 0; j < kTilePoints; j++) {
      v[j] = arith.finish(arith.product(arith.operand(arith.from_word(left[j])),
                                        arith.operand(arith.from_word(right[j]))));
    }
    tile.inverse(v);
    tile.store_partial(row_of(args.partial, at.item, 0, at.row), v);
  });
}

TILE_KERNELS(forward_tiles, ForwardTilesArgs, 64)
TILE_KERNELS(digit_tiles, ForwardTilesArgs, 64)
TILE_KERNELS(inverse_tiles, InverseTilesArgs, 64)
TILE_KERNELS(product_tiles, ProductArgs, 128)
TILE_KERNEL(last_product_tiles, ProductArgs, 9, 1, 64)
TILE_KERNEL(last_product_tiles, ProductArgs, 10, 1, 64)
TILE_KERNEL(last_product_tiles, ProductArgs, 11, 1, 64)

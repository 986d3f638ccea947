// Hoisted rotations: the product of permuted digits with one of several keys, within a tile.
//
// A block makes a tile of both polynomials, so that it reads the digits once. One of them is parked
// while the other has the buffer. Products are in integers, whatever the row's arithmetic.
#include "geometry/packed.cuh"
#include "geometry/tile.cuh"
#include "ops/hoisted_product.cuh"

template <int Log>
class SwitchDigits {
  static constexpr int kPairs = kTilePoints / 2;
  using Access = TileAccess<Log, 1>;

 public:
  DEVICE explicit SwitchDigits(const SwitchDigitsArgs& args)
      : args(args),
        at(args.extent, args.extent.polys, Log, args.first_row),
        tile(args.extent.log_n, at.tile),
        prime(prime_of(args.extent, at.row)) {}

  // The product, and its inverse tile pass.
  DEVICE void to_partial() const {
    NO_UNROLL for (int j = 0; j < kPairs; j++) {
      const PairSums sums = product(j).over(args.digit_count);
      const WordPair first = sums.reduced(0, prime), second = sums.reduced(1, prime);
      write_pair(slot(j), first.x, first.y), write_pair(parked(j), second.x, second.y);
    }
    NO_UNROLL for (u32 poly = 0;; poly++) {
      sync_block();
      invert(poly);
      if (poly == 1) return;
      sync_block();
      UNROLL for (int j = 0; j < kPairs; j++) copy(parked(j), slot(j));
    }
  }

  // The forward tile pass of the correction, plus the addend, plus the product divided by the
  // special primes.
  DEVICE void to_values() const {
    TileWords words, second;
    load_correction(0, words), load_correction(1, second);
    UNROLL for (int j = 0; j < kPairs; j++) write_pair(parked(j), second[2 * j], second[2 * j + 1]);
    NO_UNROLL for (u32 poly = 0;; poly++) {
      transform(words);
      sync_block();
      if (poly == 1) break;
      UNROLL for (int j = 0; j < kPairs; j++) {
        const WordPair x = read_pair(parked(j));
        words[2 * j] = x.x, words[2 * j + 1] = x.y;
        copy(slot(j), parked(j));
      }
      sync_block();
    }
    NO_UNROLL for (int j = 0; j < kPairs; j++) finish(j);
  }

 private:
  const SwitchDigitsArgs& args;
  // Its `poly` counts pairs.
  const TilePlace at;
  const Access tile;
  const Prime& prime;

  // The pairs of points that this thread multiplies, and their places in the buffer.
  DEVICE static u32 point(int pair) { return 2 * (thread_index() + pair * Access::kThreads); }
  DEVICE static u64* slot(int pair) {
    return Access::buffer(0) + Access::slot(point(0)) + pair * Access::slot(2 * Access::kThreads);
  }

  // Room that only this thread uses: after the buffer, or on a small card in the output.
  DEVICE u64* parked(int pair) const {
    const bool is_shared = Log < 12 || args.parks_in_shared;
    return (is_shared ? Access::buffer(1) : row(args.output, 1) + tile.start) + point(pair);
  }

  DEVICE static void copy(const u64* from, u64* to) {
    const WordPair x = read_pair(from);
    write_pair(to, x.x, x.y);
  }

  DEVICE u64* row(const Rows& rows, u32 poly) const {
    return row_of(rows, at.item, 2 * at.poly + poly, at.row);
  }

  DEVICE HoistedProduct product(int pair) const {
    const u32 place = tile.wrapped(point(pair));
    return {args.digits, args.keys[at.poly], at.item, at.row, place, tile.log_n};
  }

  DEVICE void load_correction(u32 poly, TileWords& words) const {
    const u64* partial = row(args.correction, poly);
    if (args.is_packed && Packed::suits(prime)) {
      Packed::load_line<Access::kThreads>(partial, tile.n, at.tile, thread_index(), words);
      Packed::unpack_line(at.tile, words);
    } else {
      tile.load_coefficients(partial, words);
    }
  }

  // Leaves canonical values in the buffer.
  DEVICE void transform(TileWords& words) const {
    with_tile<Log>(args.extent, at, [&](auto arith, auto tile) {
      typename decltype(tile)::Points v;
      tile.unpack_partial(words, v);
      tile.forward(v);
      UNROLL for (int j = 0; j < kTilePoints; j++) words[j] = arith.to_word(v[j]);
    });
    tile.write_shared(words);
  }

  DEVICE void finish(int pair) const {
    const HoistedProduct terms = product(pair);
    const WordPair addend = terms.load_source(row_of(args.addend, at.item, 0, at.row));
    const PairSums sums = terms.over(args.digit_count);
    const u64 p = prime.value;
    WordPair x[2] = {add_mod(read_pair(parked(pair)), terms.image(addend), p),
                     read_pair(slot(pair))};
    UNROLL for (u32 poly = 0; poly < 2; poly++) {
      x[poly] = add_mod(x[poly], sums.scaled(poly, prime, prime.over_gadget), p);
    }
    if (!tile.owns(point(pair))) return;
    UNROLL for (u32 poly = 0; poly < 2; poly++) {
      write_pair(row(args.output, poly) + tile.start + point(pair), x[poly].x, x[poly].y);
    }
  }

  DEVICE void invert(u32 poly) const {
    TileWords words;
    tile.read_shared(0, words);
    with_tile<Log>(args.extent, at, [&](auto arith, auto tile) {
      typename decltype(tile)::Points v;
      UNROLL for (int j = 0; j < kTilePoints; j++) v[j] = arith.from_reduced_terms(words[j], prime);
      tile.inverse(v);
      tile.store_partial(row(args.output, poly), v);
    });
  }
};

template <int Log>
DEVICE void switch_partial(const SwitchDigitsArgs& args) {
  SwitchDigits<Log>(args).to_partial();
}

template <int Log>
DEVICE void switch_values(const SwitchDigitsArgs& args) {
  SwitchDigits<Log>(args).to_values();
}

TILE_KERNELS(switch_partial, SwitchDigitsArgs, 64)
TILE_KERNELS(switch_values, SwitchDigitsArgs, 64)

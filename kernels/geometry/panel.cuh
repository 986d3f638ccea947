// The column pass, which runs the wide layers of a transform. Base conversions are fused into it.
//
// Seen as 2^LogHeight lines of one tile each, a row has columns that those layers treat apart. A
// block takes a panel: a few adjacent columns, in every row of one polynomial. A thread transforms
// a column of one row, and a warp converts points in all rows; shared memory turns one into the
// other.
#pragma once

#include "geometry/packed.cuh"
#include "rns/converter.cuh"
#include "transform/layers.cuh"

template <int LogHeight>
struct Panel {
  static constexpr int kHeight = 1 << LogHeight;
  using Column = u64[kHeight];

  u32 item, poly, first_column, log_width, log_tile, row_stride, line_words;

  // Polynomials run backwards, since the last of a product takes longest.
  DEVICE Panel(const Extent& extent, const PanelShape& shape, u32 block)
      : log_width(shape.log_width),
        log_tile(extent.log_n - LogHeight),
        row_stride(shape.row_stride),
        line_words(shape.line_words) {
    u32 log_panels = log_tile - log_width, index = block >> log_panels;
    first_column = (block & ((1u << log_panels) - 1)) << log_width;
    poly = extent.polys - 1 - index % extent.polys, item = index / extent.polys;
  }

  DEVICE Residues residues() const { return {LogHeight + log_width, row_stride}; }
  DEVICE u32 coefficient(u32 point) const {
    return point % kHeight * line_words + first_column + point / kHeight;
  }

  // Calls body(row, column) for this thread's share of the columns in `rows` rows.
  template <class Body>
  DEVICE void for_each_column(u32 rows, Body body) const {
    NO_UNROLL for (u32 task = thread_index(); task < rows << log_width; task += block_size()) {
      body(task >> log_width, column(task));
    }
  }

  DEVICE void read_cells(u32 row, u32 column, Column& words) const {
    const u64* first = cells(row, column);
    if constexpr (kHeight == 1) words[0] = turned(Residues::read(first - column % 2), column).x;
    UNROLL for (u32 line = 1; line < kHeight; line += 2) {
      WordPair pair = Residues::read(first + Residues::slot(line - 1));
      words[line - 1] = pair.x, words[line] = pair.y;
    }
  }

  DEVICE void write_cells(u32 row, u32 column, const Column& words) const {
    write_cells(row, column, words, [](u64 x) { return x; });
  }

  template <class Map>
  DEVICE void write_cells(u32 row, u32 column, const Column& words, const Map& map) const {
    u64* first = cells(row, column);
    if constexpr (kHeight == 1) {
      char* low = reinterpret_cast<char*>(first) - column % 2 * 4;
      const u64 word = map(words[0]);
      const u32 halves[2] = {u32(word), u32(word >> 32)};
      memcpy(low, &halves[0], 4), memcpy(low + 8, &halves[1], 4);
    }
    UNROLL for (u32 line = 1; line < kHeight; line += 2) {
      Residues::write(first + Residues::slot(line - 1), {map(words[line - 1]), map(words[line])});
    }
  }

  DEVICE u64* cells(u32 row, u32 column) const {
    return residues().row(row) + Residues::slot(column * kHeight);
  }

  template <class Word>
  DEVICE Word* below(Word* top, u32 line) const {
    return reinterpret_cast<Word*>(reinterpret_cast<uintptr_t>(top) + u64(line_words) * (8 * line));
  }

  DEVICE u64* top(const Rows& rows, u32 poly, u32 row, u32 column) const {
    return row_of(rows, item, poly, row) + first_column + column;
  }

  DEVICE void load_column(const u64* top, Column& words) const {
    UNROLL for (u32 line = 0; line < kHeight; line++) words[line] = load(below(top, line));
  }

  DEVICE void load_reused_column(const u64* top, Column& words) const {
    UNROLL for (u32 line = 0; line < kHeight; line++) words[line] = load_reused(below(top, line));
  }

  DEVICE void store_column(u64* top, const Column& words) const {
    UNROLL for (u32 line = 0; line < kHeight; line++) store(below(top, line), words[line]);
  }

  // A column of a row mod p under X -> X^g, given the inverse of g mod 2n.
  DEVICE void load_permuted_column(const u64* row, u32 column, u32 inverse_element, u64 p,
                                   Column& words) const {
    if (inverse_element == 1) return load_column(row + first_column + column, words);
    UNROLL for (u32 line = 0; line < kHeight; line++) {
      words[line] = load_permuted(row, line * line_words + first_column + column, inverse_element,
                                  log_tile + LogHeight, p);
    }
  }

  // Runs the forward layers on a column of `row`, and stores it. Its words are below `bound`, or
  // canonical if that is 0.
  DEVICE void forward(const Prime& prime, Column& words, u64 bound, bool may_pack, u64* row,
                      u32 column) const {
    with_arithmetic(prime, [&](auto arith) {
      if (bound > arith.foreign_limit()) {
        UNROLL for (u64& x : words) x = reduce(x, prime);
      }
      typename decltype(arith)::Lazy v[kHeight];
      UNROLL for (int i = 0; i < kHeight; i++) v[i] = arith.from_foreign(words[i]);
      forward(arith, prime, v, may_pack, row, column);
    });
  }

  // Runs the forward layers on a column of `row`, and stores it partial, or packed if it `may_pack`
  // and the prime suits.
  template <class A>
  DEVICE void forward(const A& arith, const Prime& prime, typename A::Lazy (&v)[kHeight],
                      bool may_pack, u64* row, u32 column) const {
    forward_layers<LogHeight>(arith, v, prime.twiddles, 1);
    if constexpr (std::is_same_v<A, Doubles> && kHeight >= 4) {
      if (may_pack && Packed::suits(prime)) {
        return Packed::store_column(arith, v, row, first_column + column, line_words);
      }
    }
    u64* top = row + first_column + column;
    UNROLL for (u32 line = 0; line < kHeight; line++) store(below(top, line), A::pack(v[line]));
  }

  // Runs the inverse layers on a partial column, and scales it by a native factor.
  DEVICE void inverse(const Prime& prime, const Factor& scale, const u64* top,
                      Column& words) const {
    load_column(top, words);
    with_arithmetic(prime, [&](auto arith) {
      using A = decltype(arith);
      typename A::Lazy v[kHeight];
      UNROLL for (int i = 0; i < kHeight; i++) v[i] = arith.unpack(words[i], A::kRested);
      inverse_layers<LogHeight>(arith, v, prime.twiddles, 1);
      auto factor = A::twiddle(scale);
      UNROLL for (int i = 0; i < kHeight; i++) words[i] = arith.scale_to_word(v[i], factor);
    });
  }

 private:
  DEVICE u32 column(u32 index) const { return index & ((1u << log_width) - 1); }
};

// Defines name_0 to name_5 from the template `name`. Tall columns need more registers.
#define PANEL_KERNEL(name, Args, log) \
  KERNEL(name##_##log, Args, kBlockThreads, log < 4 ? 4 : log == 4 ? 3 : 2) { name<log>(args); }
#define PANEL_KERNELS(name, Args) \
  PANEL_KERNEL(name, Args, 0)     \
  PANEL_KERNEL(name, Args, 1)     \
  PANEL_KERNEL(name, Args, 2)     \
  PANEL_KERNEL(name, Args, 3)     \
  PANEL_KERNEL(name, Args, 4)     \
  PANEL_KERNEL(name, Args, 5)

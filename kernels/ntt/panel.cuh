// The wide layers of a transform, which are where base conversion joins it.
//
// Seen as 2^LogHeight lines of one tile each, a row has columns that those layers treat apart. A
// block takes a panel: a few adjacent columns, in every row of one polynomial. A thread transforms
// a column of one row, or converts a point in all rows; shared memory turns one into the other.
#pragma once

#include "ntt/layers.cuh"
#include "rns/recipe.cuh"

template <int LogHeight>
struct Panel {
  static constexpr int kHeight = 1 << LogHeight;

  u32 item, poly, first_column, log_width, log_tile, row_stride;

  DEVICE Panel(const Extent& extent, const PanelShape& shape, u32 block)
      : log_width(shape.log_width),
        log_tile(extent.log_n - LogHeight),
        row_stride(shape.row_stride) {
    u32 log_panels = log_tile - log_width, index = block >> log_panels;
    first_column = (block & ((1u << log_panels) - 1)) << log_width;
    poly = index % extent.polys, item = index / extent.polys;
  }

  // The point of this thread, if it has one.
  DEVICE bool has_point() const { return thread_index() < u32(kHeight) << log_width; }
  DEVICE u32 coefficient() const {
    return ((thread_index() >> log_width) << log_tile) + first_column + column(thread_index());
  }
  DEVICE Residues residues() const { return {shared_words() + thread_index(), row_stride}; }

  // Calls body(row, column) for this thread's share of the columns in `rows` rows.
  template <class Body>
  DEVICE void for_each_column(u32 rows, Body body) const {
    NO_UNROLL for (u32 task = thread_index(); task < rows << log_width; task += block_size()) {
      body(task >> log_width, column(task));
    }
  }

  DEVICE u64& cell(u32 row, u32 column, int line) const {
    return shared_words()[row * row_stride + column + (line << log_width)];
  }

  DEVICE u64* top(const Rows& rows, u32 poly, u32 row, u32 column) const {
    return row_of(rows, item, poly, row) + first_column + column;
  }

  DEVICE void load_column(const u64* top, u64 (&words)[kHeight]) const {
    UNROLL for (int line = 0; line < kHeight; line++) words[line] = load(top + (line << log_tile));
  }

  // Runs the forward layers on a column, and stores it staged.
  template <class A>
  DEVICE void forward(const A& arith, const Prime& prime, typename A::Lazy (&v)[kHeight],
                      u64* top) const {
    forward_layers<LogHeight>(arith, v, prime.twiddles, 1);
    UNROLL for (int line = 0; line < kHeight; line++) top[line << log_tile] = A::pack(v[line]);
  }

  // Runs the inverse layers on a staged column, and scales it by a native factor.
  DEVICE void inverse(const Prime& prime, const Factor& scale, const u64* top,
                      u64 (&words)[kHeight]) const {
    load_column(top, words);
    with_arithmetic(prime, [&](auto arith) {
      using A = decltype(arith);
      typename A::Lazy v[kHeight];
      UNROLL for (int i = 0; i < kHeight; i++) v[i] = arith.unpack(words[i], A::kRested);
      inverse_layers<LogHeight>(arith, v, prime.twiddles, 1);
      auto factor = A::twiddle(scale);
      UNROLL for (int i = 0; i < kHeight; i++) words[i] = arith.to_word(arith.scale(v[i], factor));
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

// From partial rows to canonical coefficients: the inverse column pass, then a base conversion.
#include "geometry/panel.cuh"

// The coefficients of a column plus the early addend, prepared for the conversion if there is one.
template <class P>
DEVICE void prepared_column(const InverseColumnsArgs& args, const P& panel, u32 row, u32 column,
                            bool adds, typename P::Column& words) {
  const Source* sources = args.converter.sources;
  const Prime& prime = prime_of(args.extent, row);
  const u64 p = prime.value;
  panel.inverse(prime, sources ? sources[row].inverse_scale : prime.inverse_scale,
                panel.top(args.input, panel.poly, row, column), words);
  if (adds && args.early_addend.words) {
    const u64* top = panel.top(args.early_addend, panel.poly, args.lifts_from ? 0 : row, column);
    // A whole second column would not fit the registers.
    constexpr u32 kLines = P::kHeight < 8 ? P::kHeight : 8;
    UNROLL for (u32 first = 0; first < P::kHeight; first += kLines) {
      u64 addend[kLines];
      UNROLL for (u32 i = 0; i < kLines; i++) addend[i] = load_reused(panel.below(top, first + i));
      if (args.lifts_from) {
        UNROLL for (u64& x : addend) x = lifted(x, args.lifts_from, p);
      }
      if (sources) {
        const Affine prepare(sources[row], 0);
        UNROLL for (u64& x : addend) x = prepare(x);
      }
      UNROLL for (u32 i = 0; i < kLines; i++) {
        words[first + i] = add_mod(words[first + i], addend[i], p);
      }
    }
  }
  if (u64 offset = sources ? sources[row].offset : 0) {
    UNROLL for (u64& x : words) x = add_mod(x, offset, p);
  }
}

// With `ScaleDown` it ends a BFV product, and with `ModDown` a key switch.
template <int LogHeight>
DEVICE void inverse_columns(const InverseColumnsArgs& args) {
  using P = Panel<LogHeight>;
  const Extent& extent = args.extent;
  const BaseConverter& converter = args.converter;
  const bool converts = converter.sources;
  P panel(extent, args.panel, block_index());

  panel.for_each_column(extent.rows, [&](u32 row, u32 column) {
    typename P::Column words;
    prepared_column(args, panel, row, column, true, words);
    if (converts) return panel.write_cells(row, column, words);
    panel.store_column(panel.top(args.output, panel.poly, row, column), words);
  });
  if (!converts) return;
  apply_steps(converter, extent.primes, panel.residues());

  if (args.digits.words && panel.poly + 1 == extent.polys) {
    const u32 count = converter.result_count;
    panel.for_each_column(count * args.digit_extent.rows, [&](u32 index, u32 column) {
      const u32 row = index / count, digit = index % count;
      typename P::Column words;
      panel.read_cells(converter.first_result + digit, column, words);
      panel.forward(prime_of(args.digit_extent, row), words, look_up(&extent.primes[digit].value),
                    false, row_of(args.digits, panel.item, digit, row), column);
    });
    return;
  }
  panel.for_each_column(converter.result_count, [&](u32 row, u32 column) {
    typename P::Column words, addend;
    const bool adds = panel.poly < args.late_addend_polys;
    const u64 p = adds ? look_up(&extent.primes[row].value) : 0;
    if (adds) {
      panel.load_permuted_column(row_of(args.late_addend, panel.item, panel.poly, row), column,
                                 args.inverse_element, p, addend);
      panel.read_cells(converter.first_result + row, column, words);
      UNROLL for (u32 i = 0; i < P::kHeight; i++) words[i] = add_mod(words[i], addend[i], p);
    } else {
      panel.read_cells(converter.first_result + row, column, words);
    }
    panel.store_column(panel.top(args.output, panel.poly, row, column), words);
  });
}

// The same for a ModDown by one prime, with no shared memory. A thread keeps a column of the last
// row, and takes the other rows in turn. `row_groups` blocks share out those rows of a panel.
template <int LogHeight>
DEVICE void divide_columns(const InverseColumnsArgs& args) {
  using P = Panel<LogHeight>;
  const P panel(args.extent, args.panel, block_index() / args.row_groups);
  const u32 last = args.extent.rows - 1;
  typename P::Column words, dropped;
  prepared_column(args, panel, last, thread_index(), true, dropped);
  // A kept row becomes (x + addend - dropped) / P. A small addend is the same integer in all.
  if (args.lifts_from) {
    panel.load_reused_column(panel.top(args.early_addend, panel.poly, 0, thread_index()), words);
    UNROLL for (u32 i = 0; i < P::kHeight; i++) dropped[i] -= lifted(words[i], args.lifts_from, 0);
  }
  NO_UNROLL for (u32 row = block_index() % args.row_groups; row < last; row += args.row_groups) {
    // Otherwise the compiler keeps the place of every line in registers, from row to row.
    const u32 column = opaque(thread_index() + row) - row;
    prepared_column(args, panel, row, column, !args.lifts_from, words);
    const Source& source = args.converter.steps[0].maps[row];
    const Affine map(source, ~u64(0));
    const u64 p = look_up(&source.modulus);
    UNROLL for (u32 i = 0; i < P::kHeight; i++) words[i] =
        add_mod(words[i], map(dropped[i] + p), p);
    if (panel.poly < args.late_addend_polys) {
      typename P::Column addend;
      if (args.late_converter.only_maps) {
        panel.load_reused_column(panel.top(args.late_addend, panel.poly, 0, column), addend);
        map_column(args.late_converter, row, ~u64(0), addend);
      } else {
        panel.load_permuted_column(row_of(args.late_addend, panel.item, panel.poly, row), column,
                                   args.inverse_element, p, addend);
      }
      UNROLL for (u32 i = 0; i < P::kHeight; i++) words[i] = add_mod(words[i], addend[i], p);
    }
    panel.store_column(panel.top(args.output, panel.poly, row, column), words);
  }
}

PANEL_KERNELS(inverse_columns, InverseColumnsArgs)
KERNEL(divide_columns_3, InverseColumnsArgs, 128, 6) { divide_columns<3>(args); }
KERNEL(divide_columns_4, InverseColumnsArgs, 128, 4) { divide_columns<4>(args); }

// ModUp between two column passes: from a few rows to partial rows under every prime.
#include "ops/mod_up.cuh"

template <int LogHeight>
DEVICE void mod_up(const ModUpArgs& args) {
  const ModUp<LogHeight> work(args);
  work.for_each_column([&](u32 row, u32 column, auto& words, u64 bound) {
    work.panel.forward(prime_of(args.extent, row), words, bound, args.packs,
                       row_of(args.output, work.panel.item, work.panel.poly, row), column);
  });
}

template <int LogHeight>
DEVICE void mod_up_in_registers(const ModUpArgs& args) {
  const ModUp<LogHeight> work(args);
  const Panel<LogHeight>& panel = work.panel;
  work.for_each_group([&](const auto& columns, u32 row, u32 column, bool is_wanted) {
    const Prime& prime = prime_of(args.extent, row);
    u64* partial = row_of(args.output, panel.item, panel.poly, row);
    if (columns.is_narrow()) {
      const Doubles arith(prime);
      Doubles::Lazy v[1 << LogHeight];
      columns.make_narrow(v);
      if (is_wanted) panel.forward(arith, prime, v, args.packs, partial, column);
      return;
    }
    typename Panel<LogHeight>::Column words;
    columns.make(words);
    if (!is_wanted) return;
    with_arithmetic(prime, [&](auto arith) {
      typename decltype(arith)::Lazy v[1 << LogHeight];
      UNROLL for (int i = 0; i < 1 << LogHeight; i++) v[i] = arith.from_word(words[i]);
      panel.forward(arith, prime, v, args.packs, partial, column);
    });
  });
}

PANEL_KERNELS(mod_up, ModUpArgs)
KERNEL(mod_up_in_registers_4, ModUpArgs, 256, 2) { mod_up_in_registers<4>(args); }
KERNEL(mod_up_in_registers_5, ModUpArgs, 128, 3) { mod_up_in_registers<5>(args); }

// From a few rows to staged rows under every prime.
#include "rns/spread.cuh"

template <int LogHeight>
DEVICE void spread(const SpreadArgs& args) {
  const Spread<LogHeight> work(args);
  work.for_each_column([&](u32 row, u32 column, auto& words, u64 bound) {
    work.panel.forward(prime_of(args.extent, row), words, bound,
                       work.panel.top(args.output, work.panel.poly, row, column));
  });
}

PANEL_KERNELS(spread, SpreadArgs)

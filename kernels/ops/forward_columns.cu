// From canonical coefficients to partial rows: a base conversion, then the forward column pass.
#include "ops/convert.cuh"

// With `Extend` it starts a BFV product. One launch serves the two operands of a product.
template <int LogHeight>
DEVICE void forward_columns(const ForwardColumnsArgs& args) {
  using P = Panel<LogHeight>;
  bool second = block_index() >= args.first_job_blocks;
  const ConvertJob& job = args.jobs[second];
  P panel(job.extent, job.panel, block_index() - (second ? args.first_job_blocks : 0));
  for_each_converted_column(panel, job, [&](u32 row, u32 column, auto& words) {
    panel.forward(prime_of(job.extent, row), words, 0, false,
                  row_of(job.output, panel.item, panel.poly, row), column);
  });
}

PANEL_KERNELS(forward_columns, ForwardColumnsArgs)

// From canonical coefficients to staged rows: a conversion, then the wide forward layers.
#include "ntt/panel.cuh"

// BEHZ 1 to 3 with the recipe that extends. One launch serves the two operands of a product.
template <int LogHeight>
DEVICE void expand(const ExpandArgs& args) {
  using P = Panel<LogHeight>;
  bool second = block_index() >= args.first_job_blocks;
  const ExpandJob& job = args.jobs[second];
  const Recipe& recipe = job.recipe;
  P panel(job.extent, job.panel, block_index() - (second ? args.first_job_blocks : 0));
  if (recipe.sources) {
    convert_coefficient(recipe, job.extent.primes, job.input, panel.item, panel.poly,
                        panel.has_point(), panel.coefficient(), panel.residues());
    sync_block();
  }
  panel.for_each_column(job.extent.rows, [&](u32 row, u32 column) {
    u64 words[P::kHeight];
    if (!recipe.sources || row < recipe.kept) {
      panel.load_column(panel.top(job.input, panel.poly, row, column), words);
    } else {
      u32 result = recipe.first_result + row - recipe.kept;
      UNROLL for (int i = 0; i < P::kHeight; i++) words[i] = panel.cell(result, column, i);
    }
    const Prime& prime = prime_of(job.extent, row);
    with_arithmetic(prime, [&](auto arith) {
      typename decltype(arith)::Lazy v[P::kHeight];
      UNROLL for (int i = 0; i < P::kHeight; i++) v[i] = arith.from_word(words[i]);
      panel.forward(arith, prime, v, panel.top(job.output, panel.poly, row, column));
    });
  });
}

PANEL_KERNELS(expand, ExpandArgs)

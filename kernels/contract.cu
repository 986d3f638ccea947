// From staged rows to canonical coefficients: the wide inverse layers, then a conversion.
#include "ntt/panel.cuh"

// BEHZ 5 to 8 with the recipe that scales down; the end of a key switch with the one that divides.
template <int LogHeight>
DEVICE void contract(const ContractArgs& args) {
  using P = Panel<LogHeight>;
  const Extent& extent = args.extent;
  const Recipe& recipe = args.recipe;
  P panel(extent, args.panel, block_index());

  panel.for_each_column(extent.rows, [&](u32 row, u32 column) {
    u64 words[P::kHeight];
    const Prime& prime = prime_of(extent, row);
    const Source* source = recipe.sources ? recipe.sources + row : nullptr;
    const u64 p = prime.value;
    panel.inverse(prime, source ? source->inverse_scale : prime.inverse_scale,
                  panel.top(args.input, panel.poly, row, column), words);
    if (args.early_addend.words) {
      const u64* top = panel.top(args.early_addend, panel.poly, row, column);
      UNROLL for (int i = 0; i < P::kHeight; i++) {
        u64 x = load(top + (i << panel.log_tile));
        words[i] = add_mod(words[i], source ? mul_shoup(x, source->factor, p) : x, p);
      }
    }
    if (!source) {
      u64* top = panel.top(args.output, panel.poly, row, column);
      UNROLL for (int i = 0; i < P::kHeight; i++) top[i << panel.log_tile] = words[i];
      return;
    }
    if (u64 offset = source->offset) {
      UNROLL for (int i = 0; i < P::kHeight; i++) words[i] = add_mod(words[i], offset, p);
    }
    UNROLL for (int i = 0; i < P::kHeight; i++) panel.cell(row, column, i) = words[i];
  });
  if (!recipe.sources) return;
  sync_block();
  if (!panel.has_point()) return;

  Residues residues = panel.residues();
  u32 coefficient = panel.coefficient();
  apply_steps(recipe, recipe.step_count, extent.primes, residues, ~u64(0));
  for (u32 row = 0; row < recipe.result_count; row++) {
    u64 x = residues[recipe.first_result + row];
    if (panel.poly < args.late_addend_polys) {
      u64 p = load(&extent.primes[row].value);
      const u64* addend = row_of(args.late_addend, panel.item, panel.poly, row);
      x = add_mod(x, load_permuted(addend, coefficient, args.inverse_element, extent.log_n, p), p);
    }
    row_of(args.output, panel.item, panel.poly, row)[coefficient] = x;
  }
}

PANEL_KERNELS(contract, ContractArgs)

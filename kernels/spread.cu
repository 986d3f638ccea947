// From a few rows to staged rows under every prime: a digit of a key switch, or what a division
// adds to the rows that stay.
#include "ntt/panel.cuh"

template <int LogHeight>
class Spread {
 public:
  DEVICE explicit Spread(const SpreadArgs& args)
      : args(args), panel(args.extent, args.panel, block_index()) {
    const u32 digit_size = args.digit_size, rows = args.input_extent.rows;
    first_row = digit_size ? panel.poly * digit_size : args.extent.rows;
    sources = digit_size && first_row + digit_size < rows ? digit_size : rows - first_row;
    input_poly = digit_size ? 0 : panel.poly;
    recipe = args.digit_recipes ? args.digit_recipes + (first_row + sources - 1) : &args.recipe;
  }

  DEVICE void run() const {
    args.staged ? gather_staged() : gather_coefficients();
    sync_block();
    if (recipe->step_count > 1) {
      if (panel.has_point()) apply_steps(*recipe, 1, args.extent.primes, panel.residues(), ~u64(0));
      sync_block();
    }
    scatter();
  }

 private:
  static constexpr int kHeight = 1 << LogHeight;

  const SpreadArgs& args;
  Panel<LogHeight> panel;
  // Without steps, the digit is the one source row as it stands.
  const Recipe* recipe;
  u32 input_poly, first_row, sources;

  DEVICE void gather_staged() const {
    panel.for_each_column(sources, [&](u32 row, u32 column) {
      const Prime& prime = prime_of(args.input_extent, first_row + row);
      const Source* source = recipe->sources ? recipe->sources + row : nullptr;
      u64 words[kHeight];
      panel.inverse(prime, source ? source->inverse_scale : prime.inverse_scale,
                    panel.top(args.input, input_poly, first_row + row, column), words);
      const u64 offset = source ? source->offset : 0;
      UNROLL for (int i = 0; i < kHeight; i++) {
        panel.cell(row, column, i) = add_mod(words[i], offset, prime.value);
      }
    });
  }

  DEVICE void gather_coefficients() const {
    if (!panel.has_point()) return;
    for (u32 row = 0; row < sources; row++) {
      const u64 p = load(&prime_of(args.input_extent, first_row + row).value);
      u64 x = load_permuted(row_of(args.input, panel.item, input_poly, first_row + row),
                            panel.coefficient(), args.inverse_element, args.extent.log_n, p);
      if (const Source* source = recipe->sources) {
        x = add_mod(mul_shoup(x, source[row].factor, p), source[row].offset, p);
      }
      panel.residues()[row] = x;
    }
  }

  DEVICE void scatter() const {
    const bool converts = recipe->step_count > 0;
    const u64 bound = converts ? 0 : load(&args.extent.primes[first_row].value);
    const u32 skipped = args.skips_own ? sources : 0;
    panel.for_each_column(args.extent.rows - skipped, [&](u32 row, u32 column) {
      if (row >= first_row) row += skipped;
      const Prime& prime = prime_of(args.extent, row);
      u64 words[kHeight];
      if (converts) {
        convert(prime_index(args.extent, row), column, words);
      } else {
        UNROLL for (int i = 0; i < kHeight; i++) words[i] = panel.cell(0, column, i);
      }
      with_arithmetic(prime, [&](auto arith) {
        if (bound > arith.foreign_limit()) {
          UNROLL for (int i = 0; i < kHeight; i++) words[i] = reduce(words[i], prime);
        }
        typename decltype(arith)::Lazy v[kHeight];
        UNROLL for (int i = 0; i < kHeight; i++) v[i] = arith.from_foreign(words[i]);
        panel.forward(arith, prime, v, panel.top(args.output, panel.poly, row, column));
      });
    });
  }

  // One target of the last step on a whole column, a few lines to each read of a weight.
  DEVICE void convert(u32 index, u32 column, u64 (&words)[kHeight]) const {
    constexpr int kLines = kHeight < 4 ? kHeight : 4;
    const Step& step = recipe->steps[recipe->step_count - 1];
    const Target& target = step.targets[index];
    const WordPair modulus = load_pair(&target.modulus);
    const u64 constant = load(&target.constant), *weights = step.weights + index;
    const u32 terms = step.sources, stride = step.weight_stride;
    UNROLL for (int first = 0; first < kHeight; first += kLines) {
      u128 sums[kLines];
      UNROLL for (int i = 0; i < kLines; i++) sums[i] = constant;
      NO_UNROLL for (u32 term = 0; term < terms; term++) {
        u64 weight = load(weights + term * stride);
        UNROLL for (int i = 0; i < kLines; i++) {
          sums[i] += u128(panel.cell(term, column, first + i)) * weight;
        }
      }
      UNROLL for (int i = 0; i < kLines; i++) {
        words[first + i] = reduce_sum(step, target, modulus, args.extent.primes, sums[i]);
      }
    }
  }
};

template <int LogHeight>
DEVICE void spread(const SpreadArgs& args) {
  Spread<LogHeight>(args).run();
}

PANEL_KERNELS(spread, SpreadArgs)

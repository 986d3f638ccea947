// Work across the rows of a coefficient, with no transform around it.
#include "ntt/panel.cuh"

KERNEL(convert, ExpandJob, kBlockThreads, 1) {
  const Recipe& recipe = args.recipe;
  Panel<0> panel(args.extent, args.panel, block_index());
  u32 coefficient = panel.coefficient();
  convert_coefficient(recipe, args.extent.primes, args.input, panel.item, panel.poly,
                      panel.has_point(), coefficient, panel.residues());
  if (!panel.has_point()) return;
  for (u32 row = 0; row < args.extent.rows; row++) {
    row_of(args.output, panel.item, panel.poly, row)[coefficient] =
        row < recipe.kept ? load(row_of(args.input, panel.item, panel.poly, row) + coefficient)
                          : panel.residues()[recipe.first_result + row - recipe.kept];
  }
}

// A number of many words, least significant first, in shared memory like a point's residues.
struct Number {
  Residues words;
  u32 length;

  DEVICE bool at_least(const Number& other) const {
    for (u32 i = length; i-- > 0;) {
      if (words[i] != other.words[i]) return words[i] > other.words[i];
    }
    return true;
  }

  DEVICE void subtract(const Number& other) const {
    u64 borrow = 0;
    for (u32 i = 0; i < length; i++) {
      u128 difference = u128(words[i]) - other.words[i] - borrow;
      words[i] = u64(difference), borrow = u64(difference >> 127);
    }
  }

  DEVICE u32 bit_length() const {
    for (u32 i = length; i-- > 0;) {
      if (words[i] != 0) return 64 * (i + 1) - leading_zeros(words[i]);
    }
    return 0;
  }
};

// The panel has 2 (primes + 1) rows: F(t x) and Q, both below 64 Q < 2^(60 primes + 6).
KERNEL(noise_bits, ExpandJob, kBlockThreads, 1) {
  Panel<0> panel(args.extent, args.panel, block_index());
  if (!panel.has_point()) return;
  const u32 length = args.recipe.input_count + 1, coefficient = panel.coefficient();
  Residues cells = panel.residues();
  Number sum = {cells, length}, product = {{&cells[length], cells.stride}, length};
  for (u32 i = 0; i < length; i++) sum.words[i] = 0, product.words[i] = i == 0;
  for (u32 row = 0; row + 1 < length; row++) {
    const Source& source = args.recipe.sources[row];
    u64 x = load(row_of(args.input, panel.item, panel.poly, row) + coefficient);
    u64 residue = mul_shoup(x, source.factor, source.modulus);
    u128 sum_carry = 0, product_carry = 0;
    for (u32 i = 0; i < row + 2; i++) {
      sum_carry += u128(sum.words[i]) * source.modulus + u128(product.words[i]) * residue;
      product_carry += u128(product.words[i]) * source.modulus;
      sum.words[i] = u64(sum_carry), product.words[i] = u64(product_carry);
      sum_carry >>= 64, product_carry >>= 64;
    }
  }
  while (sum.at_least(product)) sum.subtract(product);
  product.subtract(sum);
  u32 above = sum.bit_length(), below = product.bit_length();
  row_of(args.output, panel.item, panel.poly, 0)[coefficient] = above < below ? above : below;
}

// The coefficients of digits, with no transform after them.
KERNEL(decompose, SpreadArgs, kBlockThreads, 1) {
  Place at(args.extent, 0);
  if (!at.inside) return;
  const u32 first = at.poly * args.digit_size, rest = args.extent.head - first;
  const u32 count = rest < args.digit_size ? rest : args.digit_size;
  const u32 index = prime_index(args.extent, at.row);
  auto word = [&](u32 i) {
    return load(row_of(args.input, at.item, 0, first + i) + at.coefficient);
  };
  if (!args.digit_recipes) {
    *at.in(args.output) = reduce(word(0), args.extent.primes[index]);
    return;
  }
  const Recipe& recipe = args.digit_recipes[first + count - 1];
  const Step& step = recipe.steps[0];
  const Target& target = step.targets[index];
  u128 sum = target.constant;
  for (u32 i = 0; i < count; i++) {
    const Source& source = recipe.sources[i];
    u64 scaled = mul_shoup(word(i), source.factor, source.modulus);
    sum += u128(add_mod(scaled, source.offset, source.modulus)) *
           step.weights[i * step.weight_stride + index];
  }
  *at.in(args.output) =
      reduce_sum(step, target, load_pair(&target.modulus), args.extent.primes, sum);
}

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

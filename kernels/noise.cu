// The size of a decrypted coefficient's noise.
#include "ntt/panel.cuh"

// A number of many words, least significant first, in shared memory like a point's residues.
struct Number {
  u64* first;
  u32 stride, length;

  DEVICE u64& operator[](u32 i) const { return first[i * stride]; }

  DEVICE bool at_least(const Number& other) const {
    for (u32 i = length; i-- > 0;) {
      if ((*this)[i] != other[i]) return (*this)[i] > other[i];
    }
    return true;
  }

  DEVICE void subtract(const Number& other) const {
    u64 borrow = 0;
    for (u32 i = 0; i < length; i++) {
      u128 difference = u128((*this)[i]) - other[i] - borrow;
      (*this)[i] = u64(difference), borrow = u64(difference >> 127);
    }
  }

  DEVICE u32 bit_length() const {
    for (u32 i = length; i-- > 0;) {
      if ((*this)[i] != 0) return 64 * (i + 1) - leading_zeros((*this)[i]);
    }
    return 0;
  }
};

// The panel has 2 (primes + 1) rows: F(t x) and Q, both below 64 Q < 2^(60 primes + 6).
KERNEL(noise_bits, ExpandJob, kBlockThreads, 1) {
  const Panel<0> panel(args.extent, args.panel, block_index());
  const Residues cells = panel.residues();
  const u32 length = args.recipe.input_count + 1;
  cells.for_each_point([&](u32 point) {
    const Number sum = {cells.row(0) + cells.slot(point), cells.stride, length};
    const Number product = {cells.row(length) + cells.slot(point), cells.stride, length};
    for (u32 i = 0; i < length; i++) sum[i] = 0, product[i] = i == 0;
    for (u32 row = 0; row + 1 < length; row++) {
      const Source& source = args.recipe.sources[row];
      u64 x = load(panel.top(args.input, panel.poly, row, point));
      u64 residue = mul_shoup(x, source.factor, source.modulus);
      u128 sum_carry = 0, product_carry = 0;
      for (u32 i = 0; i < row + 2; i++) {
        sum_carry += u128(sum[i]) * source.modulus + u128(product[i]) * residue;
        product_carry += u128(product[i]) * source.modulus;
        sum[i] = u64(sum_carry), product[i] = u64(product_carry);
        sum_carry >>= 64, product_carry >>= 64;
      }
    }
    while (sum.at_least(product)) sum.subtract(product);
    product.subtract(sum);
    u32 above = sum.bit_length(), below = product.bit_length();
    *panel.top(args.output, panel.poly, 0, point) = above < below ? above : below;
  });
}

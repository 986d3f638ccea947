// Operations in which a thread makes two adjacent words of the output.
#include "rows.cuh"

// An operand with too few polynomials counts as zero, so this also copies and negates.
KERNEL(combine, CombineArgs, kBlockThreads, 1) {
  Place at(args.extent, 1);
  if (!at.inside) return;
  WordPair x = {0, 0}, y = {0, 0};
  if (at.poly < args.left_polys) x = load_pair(at.in(args.left));
  if (at.poly < args.right_polys) y = load_pair(at.in(args.right));
  u64 p = prime_of(args.extent, at.row).value;
  if (args.subtracts) {
    write_pair(at.in(args.output), sub_mod(x.x, y.x, p), sub_mod(x.y, y.y, p));
  } else {
    write_pair(at.in(args.output), add_mod(x.x, y.x, p), add_mod(x.y, y.y, p));
  }
}

struct PairSum {
  u128 first = 0, second = 0;

  DEVICE void add(const Place& at, const u64* left_row, const u64* right_row) {
    WordPair x = load_pair(left_row + at.coefficient), y = load_pair(right_row + at.coefficient);
    first += u128(x.x) * y.x, second += u128(x.y) * y.y;
  }

  DEVICE void store(const Place& at, const Extent& extent, const Rows& output) const {
    const Prime& prime = prime_of(extent, at.row);
    write_pair(at.in(output), reduce_wide(first, prime), reduce_wide(second, prime));
  }
};

KERNEL(tensor, TensorArgs, kBlockThreads, 1) {
  Place at(args.extent, 1);
  if (!at.inside) return;
  u32 left_polys = args.extent.polys + 1 - args.right_polys;
  PairSum sum;
  for (u32 j = 0; j < args.right_polys && j <= at.poly; j++) {
    if (at.poly - j >= left_polys) continue;
    sum.add(at, row_of(args.left, at.item, at.poly - j, at.row),
            row_of(args.right, at.item, j, at.row));
  }
  sum.store(at, args.extent, args.output);
}

KERNEL(key_product, KeyProductArgs, kBlockThreads, 1) {
  Place at(args.extent, 1);
  if (!at.inside) return;
  PairSum sum;
  for (u32 j = 0; j < args.digit_count; j++) {
    sum.add(at, row_of(args.digits, at.item, j, at.row), row_of(args.key, j, at.poly, at.row));
  }
  sum.store(at, args.extent, args.output);
}

KERNEL(automorphism, DigitsArgs, kBlockThreads, 1) {
  Place at(args.extent, 1);
  if (!at.inside) return;
  const u64* row = row_of(args.input, at.item, at.poly, at.row);
  u64 p = prime_of(args.extent, at.row).value;
  auto permuted = [&](u32 coefficient) {
    return load_permuted(row, coefficient, args.inverse_element, args.extent.log_n, p);
  };
  write_pair(at.in(args.output), permuted(at.coefficient), permuted(at.coefficient + 1));
}

KERNEL(decompose, TransformArgs, kBlockThreads, 1) {
  Place at(args.extent, 1);
  if (!at.inside) return;
  const Prime& prime = prime_of(args.extent, at.row);
  WordPair x = load_pair(row_of(args.input, at.item, 0, at.poly) + at.coefficient);
  write_pair(at.in(args.output), reduce(x.x, prime), reduce(x.y, prime));
}

KERNEL(gadget, TransformArgs, kBlockThreads, 1) {
  Place at(args.extent, 1);
  if (!at.inside) return;
  const Prime& prime = prime_of(args.extent, at.row);
  WordPair x = {0, 0};
  if (at.row == at.item) x = load_pair(row_of(args.input, 0, 0, at.row) + at.coefficient);
  write_pair(at.in(args.output), mul_shoup(x.x, prime.gadget, prime.value),
             mul_shoup(x.y, prime.gadget, prime.value));
}

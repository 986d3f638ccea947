// Operations in which a thread makes two adjacent words of the output. They read through the
// caches: an operand often serves several polynomials.
#include "geometry/rows.cuh"

// An operand with too few polynomials counts as zero, so this also copies and negates.
KERNEL(combine, CombineArgs, kBlockThreads, 1) {
  Place at(args.extent, 1);
  if (!at.inside) return;
  WordPair x = {0, 0}, y = {0, 0};
  if (at.poly < args.left_polys) x = read_pair(at.in(args.left));
  if (at.poly < args.right_polys) y = read_pair(at.in(args.right));
  u64 p = prime_of(args.extent, at.row).value;
  if (args.subtracts) {
    write_pair(at.in(args.output), sub_mod(x.x, y.x, p), sub_mod(x.y, y.y, p));
  } else {
    write_pair(at.in(args.output), add_mod(x.x, y.x, p), add_mod(x.y, y.y, p));
  }
}

struct PairSum {
  u128 first = 0, second = 0;

  DEVICE void add(WordPair x, WordPair y) { first += u128(x.x) * y.x, second += u128(x.y) * y.y; }

  DEVICE void add(const Place& at, const u64* left_row, const u64* right_row) {
    add(read_pair(left_row + at.coefficient), read_pair(right_row + at.coefficient));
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

// The tensor product of two pairs. The extent covers one polynomial, so each operand is read once.
KERNEL(tensor_pairs, TensorArgs, kBlockThreads, 1) {
  Place at(args.extent, 1);
  if (!at.inside) return;
  WordPair left[2], right[2];
  UNROLL for (at.poly = 0; at.poly < 2; at.poly++) {
    left[at.poly] = read_pair(at.in(args.left)), right[at.poly] = read_pair(at.in(args.right));
  }
  UNROLL for (at.poly = 0; at.poly < 3; at.poly++) {
    PairSum sum;
    UNROLL for (u32 i = at.poly / 2; i <= (at.poly + 1) / 2; i++)
        sum.add(left[i], right[at.poly - i]);
    sum.store(at, args.extent, args.output);
  }
}

KERNEL(automorphism, MapArgs, kBlockThreads, 1) {
  Place at(args.extent, 1);
  if (!at.inside) return;
  const u64* row = row_of(args.input, at.item, at.poly, at.row);
  u64 p = prime_of(args.extent, at.row).value;
  auto permuted = [&](u32 coefficient) {
    return load_permuted(row, coefficient, args.setting, args.extent.log_n, p);
  };
  write_pair(at.in(args.output), permuted(at.coefficient), permuted(at.coefficient + 1));
}

KERNEL(permute, MapArgs, kBlockThreads, 1) {
  Place at(args.extent, 1);
  if (!at.inside) return;
  const u64* row = row_of(args.input, at.item, at.poly, at.row);
  WordPair x = load_permuted_pair(row, at.coefficient, args.setting, args.extent.log_n);
  write_pair(at.in(args.output), x.x, x.y);
}

KERNEL(affine, AffineArgs, kBlockThreads, 1) {
  Place at(args.extent, 1);
  if (!at.inside) return;
  const u64 p = prime_of(args.extent, at.row).value, offset = at.poly ? 0 : args.offsets[at.row];
  auto mapped = [&](u64 x) { return add_mod(mul_shoup(x, args.factors[at.row], p), offset, p); };
  WordPair x = read_pair(at.in(args.input));
  write_pair(at.in(args.output), mapped(x.x), mapped(x.y));
}

KERNEL(gadget, MapArgs, kBlockThreads, 1) {
  Place at(args.extent, 1);
  if (!at.inside) return;
  const Prime& prime = prime_of(args.extent, at.row);
  WordPair x = {0, 0};
  if (at.row / args.setting == at.item)
    x = read_pair(row_of(args.input, 0, 0, at.row) + at.coefficient);
  write_pair(at.in(args.output), mul_shoup(x.x, prime.gadget, prime.value),
             mul_shoup(x.y, prime.gadget, prime.value));
}

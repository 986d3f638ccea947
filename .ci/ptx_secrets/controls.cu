// Kernels that leak on purpose. check.py fails unless it catches each.
#include "geometry/rows.cuh"

DEVICE u64 secret_of(const TensorArgs& args) { return load(args.left.words + thread_index()); }

KERNEL(leak_by_branch, TensorArgs, kBlockThreads, 1) {
  u64 x = secret_of(args);
  while (x % 2 == 0) x = x / 2 + args.right_polys;
  store(args.output.words, x);
}

KERNEL(leak_by_carry, TensorArgs, kBlockThreads, 1) {
  u32 carry;
  const u64 sum = add_with_carry(secret_of(args), args.right_polys, carry);
  if (carry) store(args.output.words, sum);
}

KERNEL(leak_by_vote, TensorArgs, kBlockThreads, 1) {
  const u64 x = secret_of(args);
  if (sync_count(x == 0) == 1) store(args.output.words, x);
}

KERNEL(leak_by_index, TensorArgs, kBlockThreads, 1) {
  store(args.output.words, args.extent.primes[secret_of(args) % 4].value);
}

KERNEL(leak_by_prefetch, TensorArgs, kBlockThreads, 1) {
  const u64 x = secret_of(args);
  prefetch<16>(args.right.words + x % 4 * 2);
  // Older cards have no prefetch to catch.
  store(args.output.words + (__CUDA_ARCH__ < 900 ? x % 4 : 0), x);
}

KERNEL(leak_through_shared_memory, TensorArgs, kBlockThreads, 1) {
  shared_words()[thread_index()] = secret_of(args);
  sync_block();
  store(args.output.words + shared_words()[0] % 4, 0);
}

KERNEL(leak_by_division, TensorArgs, kBlockThreads, 1) {
  store(args.output.words, u32(secret_of(args)) % args.right_polys);
}

KERNEL(leak_of_seed, SampleArgs, kBlockThreads, 1) {
  store(args.output.words, args.extent.primes[args.key[7] % 4].value);
}

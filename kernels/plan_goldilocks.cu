// Standalone transforms mod 2^64 - 2^32 + 1.
#include "arith/goldilocks.cuh"
#include "plan/kernels.cuh"

PLAN_KERNELS(goldilocks, Goldilocks)

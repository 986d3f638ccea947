// Standalone transforms with Barrett's reduction.
#include "plan/kernels.cuh"

PLAN_KERNELS(barrett32, Multiples<Barrett<u32>>)
PLAN_KERNELS(barrett64, Multiples<Barrett<u64>>)

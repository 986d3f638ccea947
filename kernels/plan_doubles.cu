// Standalone transforms in the schemes' doubles.
#include "plan/kernels.cuh"

PLAN_KERNELS(doubles, Doubles)

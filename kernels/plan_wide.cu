// Standalone transforms over the 256-bit fields.
#include "plan/kernels.cuh"

PASS_KERNELS(wide, Wide, 1, 1024)
PASS_KERNELS(wide, Wide, 2, 512)
PASS_KERNELS(wide, Wide, 3, 512)
POINTWISE_KERNEL(wide, Wide)

// transform [DEVICE]: the values of 1 + 2X + 3X^2 + 4X^3 mod 17, in SEAL's order.
#include <inttypes.h>
#include <stdio.h>

#include "cyclotome.h"

int main(int argc, char** argv) {
  cyclotome_device* device = NULL;
  cyclotome_ntt* plan = NULL;
  uint64_t a[] = {1, 2, 3, 4};
  int failed = cyclotome_device_open(argc > 1 ? argv[1] : "auto", &device) ||
               cyclotome_ntt_create(device, 4, 17, 2, &plan) || cyclotome_ntt_forward(plan, a, 4);
  if (failed) {
    fprintf(stderr, "%s\n", cyclotome_last_error());
  } else {
    printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", a[0], a[1], a[2], a[3]);
  }
  cyclotome_free(plan);
  cyclotome_free(device);
  return failed;
}

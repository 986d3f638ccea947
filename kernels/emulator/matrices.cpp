// The tensor cores' product of byte matrices.
#include "platform.cuh"

namespace {

constexpr int kBytes = 32, kRows = 16, kColumns = 32;

// Only one warp runs at a time. Each product stays below 2^24, so floats hold it exactly.
struct Matrices {
  uint8_t rows[kRows][kBytes], columns[kColumns][kBytes];
  float products[kRows][kColumns];
  bool multiplied;

  void multiply() {
    float transposed[kBytes][kColumns];
    for (int k = 0; k < kBytes; k++) {
      for (int column = 0; column < kColumns; column++) transposed[k][column] = columns[column][k];
    }
    for (int row = 0; row < kRows; row++) {
      float sums[kColumns] = {};
      for (int k = 0; k < kBytes; k++) {
        const float byte = rows[row][k];
        _Pragma("GCC unroll 32") for (int column = 0; column < kColumns; column++) {
          sums[column] += byte * transposed[k][column];
        }
      }
      std::memcpy(products[row], sums, sizeof sums);
    }
  }
};
thread_local Matrices matrices;

}  // namespace

void multiply_bytes(u32 (&sums)[2][8], WordPair rows, const u64 (&columns)[4]) {
  Matrices& shared = matrices;
  const u32 g = thread_index() % kWarpSize / 4, t = thread_index() % 4;
  std::memcpy(&shared.rows[2 * g][8 * t], &rows.x, 8);
  std::memcpy(&shared.rows[2 * g + 1][8 * t], &rows.y, 8);
  for (int m = 0; m < 4; m++) std::memcpy(&shared.columns[8 * m + g][8 * t], &columns[m], 8);
  shared.multiplied = false;
  sync_warp();
  if (!shared.multiplied) shared.multiply(), shared.multiplied = true;
  for (int r = 0; r < 2; r++) {
    for (int i = 0; i < 8; i++) {
      sums[r][i] += int(shared.products[2 * g + r][i / 2 * 8 + 2 * t + i % 2]);
    }
  }
  sync_warp();
}

// Knows nothing of wavecheck: the same program runs on a GPU.
#include <gtest/gtest.h>

#include <numeric>
#include <vector>

#include "transpose.hpp"

namespace {

constexpr unsigned kTile = 32, kPass = 8;

__global__ void transpose(const float* in, float* out, unsigned rows, unsigned columns) {
  transpose_tile<kTile, kPass>(in, out, rows, columns);
}

void check(unsigned rows, unsigned columns) {
  std::vector<float> values(size_t{rows} * columns);
  std::iota(values.begin(), values.end(), 0.0F);
  const size_t bytes = values.size() * sizeof(float);
  float *in = nullptr, *out = nullptr;
  ASSERT_EQ(hipMalloc(&in, bytes), hipSuccess);
  ASSERT_EQ(hipMalloc(&out, bytes), hipSuccess);
  ASSERT_EQ(hipMemcpy(in, values.data(), bytes, hipMemcpyHostToDevice), hipSuccess);
  const dim3 grid((columns + kTile - 1) / kTile, (rows + kTile - 1) / kTile);
  transpose<<<grid, dim3(kTile, kPass)>>>(in, out, rows, columns);
  ASSERT_EQ(hipMemcpy(values.data(), out, bytes, hipMemcpyDeviceToHost), hipSuccess);
  for (unsigned i = 0; i < values.size(); ++i) ASSERT_EQ(values[i], i % rows * columns + i / rows);
  EXPECT_EQ(hipFree(in), hipSuccess);
  EXPECT_EQ(hipFree(out), hipSuccess);
}

TEST(Transpose, WholeTiles) { check(64, 96); }
TEST(Transpose, RaggedEdges) { check(33, 70); }

}  // namespace

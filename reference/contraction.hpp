// What a contraction should compute. Tensors are dense here, with the last axis fastest, so each of
// G, M, N and K counts as one axis however many it has.
#pragma once

#include <cstdint>
#include <span>

#include "reference/format.hpp"

namespace wavecheck::reference {

struct ContractionSize {
  std::int64_t g, m, n, k;
};

// sums[g][m][n], over k, of a[g][m][k] * b[g][n][k], in double. Throws std::invalid_argument if a
// tensor does not fill its size.
Values contract(const ContractionSize& size, const Values& a, const Values& b);

enum class Combination { pass_through, add, multiply, add_relu };

// An element of E before it is rounded to E's type: each D in order, each step rounded to fp32.
double combine(Combination combination, double sum, std::span<const double> ds);

}  // namespace wavecheck::reference

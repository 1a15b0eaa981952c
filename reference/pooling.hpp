// What max pooling should compute. A double holds every element type exactly.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace wavecheck::reference {

using Nhwc = std::array<std::int64_t, 4>;

struct Window {
  std::int64_t taps = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t pad_left = 0;
  std::int64_t pad_right = 0;
};

struct MaxPooling {
  Nhwc extents;
  Nhwc strides;  // of the input as the kernel sees it: they give the offsets, which settle ties
  Window height, width;
  bool propagate_nan = false;  // a NaN beats every number; otherwise it is skipped
  double identity = 0;         // the result of a window with nothing in it
};

struct Pooled {
  Nhwc extents;
  std::vector<double> values;
  std::vector<double> offsets;  // of the winners, the lowest of equals; -1 for an empty window
};

// The input and the results are dense, with C fastest. Throws std::invalid_argument if the input
// does not fill its extents, or a window does not fit the padded input.
Pooled max_pool(const MaxPooling& pooling, std::span<const double> input);

}  // namespace wavecheck::reference

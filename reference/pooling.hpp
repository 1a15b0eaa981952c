// What pooling should compute. A 2D tensor has a D of 1.
#pragma once

#include <array>
#include <cstdint>

#include "reference/format.hpp"

namespace wavecheck::reference {

using Ndhwc = std::array<std::int64_t, 5>;

struct Window {
  std::int64_t taps = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t pad_left = 0;
  std::int64_t pad_right = 0;
};

struct Pooling {
  Ndhwc extents;
  Ndhwc strides;  // of the input as the kernel sees it: they give the offsets, which settle ties
  std::array<Window, 3> windows;
};

struct Extremum {
  bool is_max = true;
  bool propagate_nan = false;  // a NaN beats every number; otherwise it is skipped
  bool orders_zeros = false;   // -0 lies below +0; otherwise they tie
  double identity = 0;         // the result of a window with nothing in it
};

struct Extrema {
  Values values;
  Values offsets;  // of the winners, the lowest of equals; -1 for an empty window
};

struct Averages {
  Values values;      // 0 for an empty window
  Values divisors;    // at least 1
  Values magnitudes;  // the sum of the finite taps' magnitudes
};

// The input and the results are dense, with C fastest. Both throw std::invalid_argument if the
// input does not fill its extents, or a window does not fit the padded input.
Extrema extrema(const Pooling& pooling, const Extremum& extremum, const Values& input);
Averages averages(const Pooling& pooling, bool count_include_pad, const Values& input);

}  // namespace wavecheck::reference

// What the TDM copy is compiled for and launched with. Plain C++, for the host as well.
#pragma once

#include "device/tile/shape.hpp"

namespace wavecheck::device {

struct CopyConfig {
  int element_bytes = 1, rank = 2, warps = 1;
  bool padded = false;          // LDS has a gap after each row
  int gather_bits = 0;          // 16 or 32: rows are taken by index, at rank 2
  bool store_by_lanes = false;  // or else by the mover
};

struct CopyDimension {
  long long source_stride = 1, destination_stride = 1;  // of dimension 0, these must be 1
  unsigned source_length = 1, origin = 0, destination_length = 1, tile = 1;
};

// destination[c] = source[origin + c], or zero where the source ends.
struct CopyArguments {
  const void* source;
  void* destination;
  const unsigned* rows;                        // when gathering, in place of origin + c[1]
  Array<CopyDimension, kMostAxes> dimensions;  // the fastest first
  Shape tiles;                                 // how many; the slowest first
  unsigned pad;                                // elements after each row in LDS
  unsigned unused;
};

}  // namespace wavecheck::device

// What a pooling kernel is compiled for and launched with. Plain C++, for the host as well.
#pragma once

#include "device/tile/shape.hpp"

namespace wavecheck::device {

enum class PoolOp { max, min, avg };

// One axis of the tile, as in Composable Kernel: the elements of a workgroup, its waves, and the
// elements of a wave and of a thread.
struct PoolTile {
  int block = 1, warps = 1, warp_tile = 1, thread_tile = 1;
};

struct PoolConfig {
  int dimensions = 2;
  PoolOp op = PoolOp::max;
  bool output_index = false;
  bool propagate_nan = false;     // of max and min; a sum always does
  bool count_include_pad = true;  // of avg
  PoolTile m, n;                  // M counts the outputs, and N the taps of each

  // The channels that a thread moves at once.
  constexpr int vector(int element_bytes) const { return gcd(m.thread_tile, 16 / element_bytes); }
};

// One spatial axis. Tap t of output position o reads input position
// o * stride + t * dilation - pad_left, if that exists.
struct PoolAxis {
  unsigned input_length = 1, stride = 1, dilation = 1, pad_left = 0;
};

// Tensors have the axes N, [D,] H, W, C.
struct PoolArguments {
  const void* input;
  void* output;
  int* index;  // laid out as the output; unused without output_index
  Strides input_strides, output_strides;
  Shape outputs, taps;
  Array<PoolAxis, 3> axes;
};

}  // namespace wavecheck::device

// What an elementwise kernel is compiled for and launched with. Plain C++, for the host as well.
#pragma once

#include "device/tile/shape.hpp"

namespace wavecheck::device {

// Each uses one form of tile/tile.hpp. Arithmetic is in fp32, and the result is cast to z's type.
enum class ElementwiseOp {
  cast,          // z = x
  in,            // z = x - y
  inout,         // z -= x
  tuple,         // z = y - (z - x)
  set,           // z = value
  clear,         // z = 0
  null,          // z = x, after operations with a null tile that must change nothing
  redistribute,  // z = x - y, where y is loaded down its columns
};

struct ElementwiseConfig {
  ElementwiseOp op = ElementwiseOp::cast;
  int block_m = 1, block_n = 1, warps = 1;
  int vector = 1;  // the adjacent columns of a thread
};

struct MatrixArgument {
  void* data;
  Strides row_stride, column_stride;
};

struct ElementwiseArguments {
  MatrixArgument x, y, z;
  Shape rows, columns;
  Divisor blocks_across;
  unsigned value_bits;  // of a float
};

}  // namespace wavecheck::device

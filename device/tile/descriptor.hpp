// A descriptor shows memory as a matrix. It is any type with
//
//   static constexpr Vectors kVectors;
//   Run<Offset> locate(unsigned row, unsigned column) const;
//
// Its structure is fixed at compile time, and its lengths and strides are the kernel's arguments.
// Here is the one for a strided tensor; tile/lds.hpp and pooling/kernel.hpp have others.
#pragma once

#include "device/platform.hpp"
#include "device/tile/shape.hpp"

namespace wavecheck::device {

// Whether a vector is several rows of a column, or several columns of a row.
enum class Along { rows, columns };

struct Vectors {
  int width = 1;  // the most elements to move at once
  Along along = Along::columns;
  // A promise that each vector is adjacent in memory, aligned, and all padding or none. Without it
  // each is checked, and moved by elements if it must be.
  bool whole = false;
};

// Where an element lies, and those that follow it along the vectors' axis.
template <class Offset>
struct Run {
  Offset offset;
  bool exists = true;  // or else it is padding
  Offset step = 1;
  int count = 1;  // how many exist
};

// kRank axes of a tensor, merged into one of a matrix. If it is padded, what lies past its end does
// not exist; if not, nothing may ask for that.
template <int kRank, bool kPadded = true>
struct Merged {
  const Shape& shape;
  const Strides& strides;

  WAVECHECK_DEVICE Run<long long> locate(unsigned index) const {
    const unsigned last = shape.digits<kRank>(index)[kRank - 1];
    return {.offset = shape.offset<kRank>(index, strides),
            .exists = !kPadded || (index < shape.size && last < shape.last_length),
            .step = strides[kRank - 1],
            .count = static_cast<int>(shape.last_length - last)};
  }
};

// An axis of length 1.
struct Single {
  WAVECHECK_DEVICE static Run<long long> locate(unsigned /*index*/) { return {0}; }
};

template <Vectors kHow, class Rows, class Columns>
struct Strided {
  static constexpr Vectors kVectors = kHow;
  Rows rows;
  Columns columns;

  WAVECHECK_DEVICE Run<long long> locate(unsigned row, unsigned column) const {
    const Run<long long> down = rows.locate(row), across = columns.locate(column);
    Run<long long> run = kHow.along == Along::rows ? down : across;
    run.offset = down.offset + across.offset;
    run.exists = down.exists & across.exists;
    return run;
  }
};

template <Vectors kVectors, class Rows, class Columns>
WAVECHECK_DEVICE Strided<kVectors, Rows, Columns> strided(Rows rows, Columns columns) {
  return {rows, columns};
}

}  // namespace wavecheck::device

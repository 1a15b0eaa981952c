// Plain C++, for the host as well.
#pragma once

#include "device/grid/remap.hpp"

namespace wavecheck::device {

struct GridArguments {
  unsigned* ids;     // for each workgroup, its number after the chiplet remap
  unsigned* takers;  // for each tile, row by row, the workgroup that takes it
  Grid grid;         // unused if the kernel was compiled for one
};

}  // namespace wavecheck::device

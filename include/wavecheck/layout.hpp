// The public header of the CMake target wavecheck::layout: tile distributions, tensor descriptors,
// swizzles, grid remaps, matrix fragments and TDM descriptors, as run-time values. Users include
// this file alone, since those that it includes may move.
#pragma once

#include "model/layout/grid/grid.hpp"
#include "model/layout/lds/banks.hpp"
#include "model/layout/lds/conflicts.hpp"
#include "model/layout/lds/swizzle.hpp"
#include "model/layout/matrix/matrix.hpp"
#include "model/layout/tdm/tdm.hpp"
#include "model/layout/tdm/tdm_transfer.hpp"
#include "model/layout/tile/descriptor.hpp"
#include "model/layout/tile/distribution.hpp"
#include "model/layout/tile/encoding_cpp.hpp"
#include "model/layout/tile/encoding_text.hpp"
#include "model/number/format.hpp"
#include "model/number/rounding.hpp"
#include "model/target/target.hpp"
#include "model/target/unsupported.hpp"

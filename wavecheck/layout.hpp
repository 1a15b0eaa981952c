// The public header of the CMake target wavecheck::layout: tile distributions, tensor descriptors,
// swizzles, grid remaps, matrix fragments and TDM descriptors, as run-time values. Users include
// this file alone, since those that it includes may move.
#pragma once

#include "model/layout/banks.hpp"
#include "model/layout/conflicts.hpp"
#include "model/layout/descriptor.hpp"
#include "model/layout/distribution.hpp"
#include "model/layout/encoding_cpp.hpp"
#include "model/layout/encoding_text.hpp"
#include "model/layout/grid.hpp"
#include "model/layout/matrix.hpp"
#include "model/layout/swizzle.hpp"
#include "model/layout/tdm.hpp"
#include "model/layout/tdm_transfer.hpp"
#include "model/number/format.hpp"
#include "model/number/rounding.hpp"
#include "model/target/target.hpp"
#include "model/target/unsupported.hpp"

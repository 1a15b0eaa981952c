// Writes random kernels whose results the language defines to the bit, but for NaNs.
#pragma once

#include <string>

#include "properties/differential/kernel.hpp"

namespace wavecheck::differential {

// `flushing` leaves out bfloat16, whose denormals the compiler may then keep or flush.
Kernel generate_kernel(Random& random, bool flushing);

// The pools of all scalar types, one after another.
std::string generate_input(Random& random);

}  // namespace wavecheck::differential

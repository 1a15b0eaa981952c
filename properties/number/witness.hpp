// LLVM's APFloat and APSInt, as an independent account of each format.
#pragma once

#include <cstdint>

#include "model/number/rounding.hpp"

namespace wavecheck::test {

double llvm_decode(const number::Format& format, std::uint64_t code);
std::uint64_t llvm_encode(const number::Format& format, double value, number::Rounding rounding);

}  // namespace wavecheck::test

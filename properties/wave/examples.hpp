// Worked examples: an instruction, its operands and its results, as bits.
#pragma once

#include <bit>
#include <vector>

#include "properties/support/catch.hpp"
#include "properties/wave/rig.hpp"

namespace wavecheck::wave {

// The inputs fill v0, v1, ... in every lane, and s0, s1, ... too. The results are looked for in
// v8, v9, ..., which start as kBefore; or in s8, s9, ... for scalar code.
struct Example {
  std::string code;
  std::vector<u32> in;
  std::vector<u32> out;
  Mode mode = kDefaultMode;
};

constexpr u32 kBefore = 0xaaaabbbb;
constexpr u32 kQuietNan = 0x7fc00000;
constexpr u32 kInvalid = 0xffc00000;
constexpr u32 kInfinity = 0x7f800000;

constexpr u32 f(float value) { return std::bit_cast<u32>(value); }
constexpr u32 i(i32 value) { return static_cast<u32>(value); }

// At every CPU level. Vector examples run with some lanes off as well, which must keep their value.
void check_examples(const std::vector<Example>& examples, std::string_view target = "gfx942");

}  // namespace wavecheck::wave

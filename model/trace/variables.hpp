// The values of the source's variables, in one lane of a stopped wave.
#pragma once

#include <string>

#include "model/isa/source_variable.hpp"
#include "model/number/format.hpp"
#include "model/trace/stepper.hpp"

namespace wavecheck::trace {

// "1.5", "{a = 1, b = {2, 3}}" or "<optimized out>". `part` is empty, or such as ".b[1]"; a bad
// one throws std::invalid_argument. A format replaces the type of each number.
std::string variable_text(const isa::SourceVariable& variable, std::string_view part,
                          const saved::Replay& replay, const wave::Wave& wave, u32 lane,
                          const number::Format* format = nullptr);

}  // namespace wavecheck::trace

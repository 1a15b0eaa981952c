// From what was typed to values. Errors name the option.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cli/show/requests.hpp"
#include "model/layout/base/expression.hpp"
#include "model/layout/base/reject.hpp"
#include "model/layout/matrix/matrix.hpp"

namespace wavecheck::cli::show {

using layout::Index;
using layout::reject;

// Runs `action`, and puts `subject` before the message of any bad input that it finds.
template <class Action>
auto about(std::string_view subject, Action action) {
  try {
    return action();
  } catch (const std::invalid_argument& error) {
    reject("{}: {}", subject, error.what());
  }
}

// The trimmed pieces between any of the separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

std::int64_t integer(std::string_view option, std::string_view text);
Index integers(std::string_view option, std::string_view text);  // "3,5" or "(3, 5)"
Index shape(std::string_view option, std::string_view text);     // also "128x64"
// Throws unless there are from `least` to `most` values; `form` is like "ROW,COLUMN".
Index counted(Index values, std::size_t least, std::size_t most, std::string_view option,
              std::string_view form);
std::pair<std::string_view, std::string_view> assignment(std::string_view option,
                                                         std::string_view text);

const Target& target_of(const CommonOptions& common);  // gfx942 unless --arch says otherwise
layout::Definitions definitions_of(const CommonOptions& common);

struct TargetInstruction {
  const Target& target;
  layout::MatrixInstruction instruction;
};

// By its mnemonic on any target, or its builtin. Without --arch: on gfx942, or on the one target
// that has it.
TargetInstruction instruction_named(std::string_view name, const CommonOptions& common);
layout::Operand operand_named(std::string_view name);
bool names_instruction(std::string_view source);  // rather than a file

// A file or "-" (either with an optional #CHOICE), the encoding's own text, or INSTRUCTION:OPERAND.
layout::Distribution distribution_from(const std::string& source, const CommonOptions& common);

}  // namespace wavecheck::cli::show

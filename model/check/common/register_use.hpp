// Questions about the registers and the name of an instruction.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/wave/interface/observer.hpp"

namespace wavecheck::check {

constexpr bool overlap(wave::RegisterRange a, wave::RegisterRange b) {
  return a.file == b.file && a.first < b.first + b.count && b.first < a.first + a.count;
}

inline bool overlap(std::span<const wave::RegisterRange> ranges, wave::RegisterRange other) {
  return std::ranges::any_of(ranges, [&](wave::RegisterRange one) { return overlap(one, other); });
}

// The registers that `other` shares with the first of `ranges` that it overlaps.
std::optional<wave::RegisterRange> shared(std::span<const wave::RegisterRange> ranges,
                                          wave::RegisterRange other);

// Empty if the operand is no register.
wave::RegisterRange range_of(const isa::Operand& operand);

// "v3", "a[0:15]", "vcc"
std::string registers_text(wave::RegisterRange range);

inline bool starts_with_any(std::string_view name,
                            std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view one) { return name.starts_with(one); });
}

inline bool contains(std::string_view name, std::string_view part) {
  return name.find(part) != std::string_view::npos;
}

// Null if the instruction has none of that name.
const isa::Modifier* find_modifier(const isa::Instruction& instruction, std::string_view name);

}  // namespace wavecheck::check

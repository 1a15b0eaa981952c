// Questions about the registers that an instruction uses.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>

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

// "v3", "a[0:15]", "vcc"
std::string registers_text(wave::RegisterRange range);

}  // namespace wavecheck::check

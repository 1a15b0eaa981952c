#include "model/check/common/register_use.hpp"

#include <fmt/core.h>

#include <utility>

namespace wavecheck::check {

using wave::RegisterRange;
using Kind = isa::Operand::Kind;

std::optional<RegisterRange> shared(std::span<const RegisterRange> ranges, RegisterRange other) {
  for (const RegisterRange one : ranges) {
    if (!overlap(one, other)) continue;
    const u16 first = std::max(one.first, other.first);
    const int end = std::min(one.first + one.count, other.first + other.count);
    return RegisterRange{one.file, first, static_cast<u16>(end - first)};
  }
  return std::nullopt;
}

std::string registers_text(RegisterRange range) {
  using namespace isa::scalar;
  if (range.file == Kind::scalar)
    for (const auto& [name, first] : {std::pair{"vcc", kVcc}, std::pair{"m0", kM0},
                                      std::pair{"exec", kExec}, std::pair{"scc", kScc}})
      if (range.first == first || range.first == first + 1) return name;
  const char file = range.file == Kind::vgpr ? 'v' : range.file == Kind::agpr ? 'a' : 's';
  if (range.count == 1) return fmt::format("{}{}", file, range.first);
  return fmt::format("{}[{}:{}]", file, range.first, range.first + range.count - 1);
}

}  // namespace wavecheck::check

// The shapes on which a user's program is run. They reach it as arguments, so one build runs many.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fuzz/space/constraints.hpp"
#include "fuzz/space/space.hpp"

namespace wavecheck::fuzz {

struct Problems {
  Space space;                  // any combination of these values,
  std::vector<Problem> listed;  // or else just these, which all have the same names
  // "{NAME}" stands for a value of the problem or the config. Without these, the arguments are the
  // problem's values in order.
  std::optional<std::vector<std::string>> arguments;

  [[nodiscard]] bool empty() const { return space.axes.empty() && listed.empty(); }
  [[nodiscard]] std::vector<std::string> names() const;
  // The problem's values under today's names, with the first value of each name that it lacks.
  [[nodiscard]] Problem completed(const Problem& problem) const;
  [[nodiscard]] std::vector<std::string> arguments_for(const Config& config,
                                                       const Problem& problem) const;

  // Problems that the constraints allow with this config: all that are listed, or else up to
  // `count` different ones, which crowd around the multiples of the config's numbers.
  [[nodiscard]] std::vector<Problem> choose(const Config& config, const Constraints& constraints,
                                            std::size_t count, std::uint64_t seed) const;
  // Allowed ones that are simpler than this one, the boldest first.
  [[nodiscard]] std::vector<Problem> simpler_than(const Problem& problem, const Config& config,
                                                  const Constraints& constraints) const;
};

// Each NAME of a "{NAME}" in an argument.
std::vector<std::string> placeholders_in(const std::string& argument);

}  // namespace wavecheck::fuzz

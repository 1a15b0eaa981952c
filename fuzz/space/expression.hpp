// The expressions of a space's constraints: C's operators on whole numbers, such as
//   BLOCK_M % (WARPS * wave_size) == 0 && (DTYPE != 'fp8' || VECTOR >= 4)
#pragma once

#include <functional>
#include <set>
#include <string>

#include "harness/settings.hpp"

namespace wavecheck::fuzz {

class Expression {
 public:
  // Throws std::invalid_argument.
  explicit Expression(const std::string& text);

  [[nodiscard]] const std::set<std::string>& names() const { return names_; }

  // `values` has all its names. It does not hold if it divides by zero. Throws
  // std::invalid_argument if it computes with a word, or overflows 64 bits.
  [[nodiscard]] bool holds_for(const harness::Settings& values) const;

 private:
  std::set<std::string> names_;
  std::function<harness::Value(const harness::Settings&)> evaluate_;
};

}  // namespace wavecheck::fuzz

// A space's own rules, which drop a config before it is compiled and a problem before it is run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fuzz/space/expression.hpp"
#include "harness/family.hpp"

namespace wavecheck::fuzz {

class Constraints {
 public:
  // `place` is the file and the key, for messages. These throw std::invalid_argument.
  void add(const std::string& text, const std::string& place);
  // Gives `arch`, `wave_size` and `lds_bytes` their values, and refuses any other name that is not
  // among `names`.
  void bind(const Target& target, const std::vector<std::string>& names);

  [[nodiscard]] bool empty() const { return constraints_.empty(); }

  // The first that these values break. One that has a name without a value is passed over.
  [[nodiscard]] std::optional<harness::Refusal> refusal(const harness::Settings& values) const;

 private:
  struct Constraint {
    std::string text, place;
    Expression expression;
  };

  std::vector<Constraint> constraints_;
  harness::Settings of_target_;
};

}  // namespace wavecheck::fuzz

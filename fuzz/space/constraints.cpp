#include "fuzz/space/constraints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "model/finding/text.hpp"

namespace wavecheck::fuzz {
namespace {

[[noreturn]] void reject(const std::string& place, const std::string& reason) {
  throw std::invalid_argument(finding::printable(place + ": " + reason));
}

}  // namespace

void Constraints::add(const std::string& text, const std::string& place) {
  try {
    constraints_.push_back({text, place, Expression(text)});
  } catch (const std::invalid_argument& error) {
    reject(place, error.what());
  }
}

void Constraints::bind(const Target& target, const std::vector<std::string>& names) {
  const harness::Machine& machine = harness::machine_for(target);
  of_target_ = {{"arch", std::string(machine.name)},
                {"wave_size", machine.wave_size},
                {"lds_bytes", machine.lds_bytes}};
  for (const Constraint& constraint : constraints_)
    for (const std::string& name : constraint.expression.names())
      if (std::ranges::count(names, name) == 0 && of_target_.find(name) == nullptr)
        reject(constraint.place,
               fmt::format("unknown name '{}'; a word goes in quotes, and the names are {} arch "
                           "wave_size lds_bytes",
                           name, fmt::join(names, " ")));
}

std::optional<harness::Refusal> Constraints::refusal(const harness::Settings& values) const {
  if (empty()) return std::nullopt;
  const harness::Settings all = of_target_.with(values);
  for (std::size_t i = 0; i < constraints_.size(); ++i) {
    const auto& [text, place, expression] = constraints_[i];
    if (std::ranges::any_of(expression.names(), [&](auto& name) { return !all.find(name); }))
      continue;
    try {
      if (expression.holds_for(all)) continue;
    } catch (const std::invalid_argument& error) {
      reject(place, fmt::format("{}, with {}", error.what(), harness::to_text(values)));
    }
    return harness::Refusal{fmt::format("constraints[{}]", i), finding::printable(text)};
  }
  return std::nullopt;
}

}  // namespace wavecheck::fuzz

// Finding a target by what users call it.
#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <stdexcept>
#include <utility>
#include <vector>

#include "model/target/target.hpp"

namespace wavecheck {
namespace {

// In lower case, without spaces or punctuation.
std::string plain(std::string_view name) {
  std::string letters;
  for (const char each : name)
    if (const auto byte = static_cast<unsigned char>(each); std::isalnum(byte) != 0)
      letters += static_cast<char>(std::tolower(byte));
  return letters;
}

// "90a" of "gfx90a".
std::string_view version_in(std::string_view name) {
  return name.substr(std::min(name.find_first_of("0123456789"), name.size()));
}

// Newer processors have larger numbers.
long long number_of(std::string_view name) {
  const std::string_view version = version_in(name);
  long long number = 0;
  std::from_chars(version.data(), version.data() + version.size(), number, 16);
  return number;
}

// A product's name gives its target. Otherwise the nearest shares the most leading digits of the
// version, and among those has the closest number. If none shares two, digits may be transposed.
const Target* nearest_target(std::string_view given) {
  const std::string name = plain(given.substr(0, given.find(':')));
  const std::string_view version = version_in(name);
  if (version.empty()) return nullptr;
  for (const Target& target : all_targets())
    if (name.size() > 3 && plain(target.product).find(name) != std::string::npos) return &target;
  if (!name.starts_with('g') && version != name) return nullptr;
  const auto shared_digits = [&](const Target& target) {
    return std::ranges::mismatch(version, version_in(target.name)).in1 - version.begin();
  };
  const Target& nearest = *std::ranges::min_element(all_targets(), {}, [&](const Target& target) {
    return std::pair(-shared_digits(target), std::abs(number_of(target.name) - number_of(name)));
  });
  if (shared_digits(nearest) >= 2) return &nearest;
  for (const Target& target : all_targets())
    if (std::ranges::is_permutation(version, version_in(target.name))) return &target;
  return &nearest;
}

}  // namespace

const Target* find_target(std::string_view name) {
  const std::string_view processor = name.substr(0, name.find(':'));
  for (const Target& target : all_targets())
    if (target.name == processor || (!processor.empty() && target.generic_processor == processor))
      return &target;
  return nullptr;
}

const Target& target_named(std::string_view name) {
  if (const Target* target = find_target(name)) return *target;
  throw std::invalid_argument("unknown target '" + std::string(name) + "'; " +
                              unknown_target_advice(name));
}

std::string unknown_target_advice(std::string_view name) {
  std::string advice;
  if (const Target* nearest = nearest_target(name))
    advice.append("the nearest is ").append(nearest->name).append("; ");
  std::vector<std::string_view> names;
  for (const Target& target : all_targets()) names.push_back(target.name);
  std::ranges::sort(names, {}, number_of);
  advice += "the targets are";
  for (const std::string_view each : names) advice.append(" ").append(each);
  return advice;
}

}  // namespace wavecheck

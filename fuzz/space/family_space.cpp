#include "fuzz/space/family_space.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "fuzz/space/kernel_name.hpp"
#include "model/finding/text.hpp"

namespace wavecheck::fuzz {
namespace {

using harness::Family;
using harness::Parameter;

// Traits of tile_engine's products that choose between ways to schedule or to prepare the same one.
constexpr std::array<std::string_view, 3> kWithoutCounterpart{"scheduler", "k_block_per_cu",
                                                              "permute_n"};
constexpr std::array kTypeNames{"a whole number", "true or false", "a word"};  // as Value has them
constexpr std::int64_t kLargestNumber = std::int64_t{1} << 31;

[[noreturn]] void reject(const SpaceFile& file, std::string_view key, const std::string& reason) {
  throw std::invalid_argument(
      finding::printable(fmt::format("{}: {}: {}", file.name, key, reason)));
}

// A range is known by its ends.
std::vector<Value> telling_values(const Axis& axis) {
  if (axis.is_range()) return {axis[0], axis[axis.size() - 1]};
  std::vector<Value> values;
  values.reserve(axis.size());
  for (std::uint64_t i = 0; i < axis.size(); ++i) values.push_back(axis[i]);
  return values;
}

bool is_word(const std::string& text) {
  return !text.empty() && std::ranges::all_of(text, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  });
}

void check_values(const SpaceFile& file, const Axis& axis, std::size_t type) {
  for (const Value& value : telling_values(axis)) {
    const auto* text = std::get_if<std::string>(&value);
    if (value.index() != type || (text != nullptr && !is_word(*text)))
      reject(file, axis.name(),
             fmt::format("'{}' is not {}", harness::to_text(value), kTypeNames.at(type)));
    if (const auto* number = std::get_if<std::int64_t>(&value);
        number != nullptr && std::abs(*number) >= kLargestNumber)
      reject(file, axis.name(), fmt::format("{} is not within 2^31 of zero", *number));
  }
}

template <class Named>
std::string names_of(const std::vector<Named>& all) {
  std::string names;
  for (const Named& each : all) names.append(" ").append(each.name);
  return names;
}

Config simplest_config(const Family& family) {
  Config config;
  for (const Parameter& parameter : family.space)
    config.set(parameter.name, parameter.values.front());
  return config;
}

void check_problems(const SpaceFile& file, const Family& family, const harness::Machine& machine) {
  if (file.test_params.empty()) return;
  if (family.name != "pooling") reject(file, "test_params", "only pooling has these");
  // A config that any target takes; whether a problem can be run does not depend on its tile.
  const Config plain{{"dtype", "fp32"},  {"block_m", 64},      {"block_n", 1},
                     {"warp_m", 1},      {"warp_n", 1},        {"warp_tile_m", 64},
                     {"warp_tile_n", 1}, {"thread_tile_m", 1}, {"thread_tile_n", 1}};
  for (const auto& [dimensions, problem] : file.test_params) {
    const std::string key = "test_params.problem_sizes_" + dimensions;
    const Config config = plain.with({{"pooling_dim", dimensions}});
    const auto ranges = family.problems(config, machine).ranges;
    for (const auto& entry : problem.entries())
      if (std::ranges::count(ranges, entry.name, &harness::Range::name) == 0)
        reject(file, key,
               fmt::format("unknown key '{}'; the keys are{}", entry.name, names_of(ranges)));
    try {
      family.job({&machine, config, problem});
    } catch (const std::invalid_argument& refused) {
      reject(file, key, refused.what());
    }
  }
}

}  // namespace

SpaceFile space_for(const Family& family, const std::optional<std::string>& source) {
  SpaceFile file{.name = source.value_or("the space of " + family.name)};
  if (!source) {
    for (const auto& [name, values] : family.space) file.space.axes.emplace_back(name, values);
    return file;
  }
  const std::optional<Config> named = parse_kernel_name(family.name, *source);
  if (!named || source->ends_with(".json") || std::filesystem::exists(*source))
    return read_space_file(*source);
  for (const auto& [name, value] : named->entries())
    file.space.axes.emplace_back(name, std::vector{value});
  return file;
}

std::vector<std::string> check_parameters(const SpaceFile& file, const Family& family) {
  if (!file.problems.empty())
    reject(file, "problems", "a family makes its own; these go with --source");
  std::vector<std::string> foreign;
  for (const Axis& axis : file.space.axes) {
    const auto parameter = std::ranges::find(family.space, axis.name(), &Parameter::name);
    if (parameter != family.space.end()) {
      check_values(file, axis, parameter->values.front().index());
    } else if (family.name == "contraction" &&
               std::ranges::count(kWithoutCounterpart, axis.name()) != 0) {
      check_values(file, axis, axis[0].index());
      foreign.push_back(axis.name());
    } else {
      reject(file, axis.name(),
             fmt::format("unknown key; those of {} are{}", family.name, names_of(family.space)));
    }
  }
  return foreign;
}

// The family's rules know its words: one that is wrong breaks the rule of its name, or `dtype`.
void check_words(const SpaceFile& file, const Family& family, const harness::Machine& machine) {
  const Config simplest = simplest_config(family);
  for (const Axis& axis : file.space.axes) {
    if (simplest.find(axis.name()) == nullptr) continue;
    for (const Value& value : telling_values(axis)) {
      if (!std::holds_alternative<std::string>(value)) break;
      const auto refusal = family.refusal(simplest.with({{axis.name(), value}}), machine);
      if (refusal && (refusal->rule == axis.name() || refusal->rule == "dtype"))
        reject(file, axis.name(), refusal->reason);
    }
  }
  Config given;
  for (const auto& [name, value] : simplest.entries())
    if (file.space.find(name) != nullptr) given.set(name, value);
  try {
    family.refusal(given, machine);
  } catch (const std::invalid_argument& missing) {
    throw std::invalid_argument(fmt::format("{}: {}", file.name, missing.what()));
  }
  check_problems(file, family, machine);
}

}  // namespace wavecheck::fuzz

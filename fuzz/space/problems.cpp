#include "fuzz/space/problems.hpp"

#include <algorithm>
#include <random>

#include "harness/generators.hpp"

namespace wavecheck::fuzz {
namespace {

constexpr std::size_t kMostDraws = 4096;  // in vain, for each config
// A constraint may allow only every so many values of a range.
constexpr std::uint64_t kMostSteps = 1024;

// The product of its numbers, which stands for the work that a problem is.
long double size_of(const Problem& problem) {
  long double size = 1;
  for (const auto& entry : problem.entries())
    if (const auto* number = std::get_if<std::int64_t>(&entry.value))
      size *= std::abs(static_cast<long double>(*number)) + 1;
  return size;
}

// A tile's extent is one of the config's numbers, or a product of two.
std::int64_t guess_tile(const Config& config, std::int64_t most, std::mt19937_64& random) {
  std::vector<std::int64_t> numbers;
  for (const auto& entry : config.entries())
    if (const auto* number = std::get_if<std::int64_t>(&entry.value))
      if (*number > 1 && *number <= most) numbers.push_back(*number);
  if (numbers.empty()) return 1;
  const std::int64_t tile = numbers[random() % numbers.size()];
  const std::int64_t product = tile * numbers[random() % numbers.size()];
  return product <= most && random() % 4 == 0 ? product : tile;
}

std::uint64_t draw_index(const Axis& axis, const Config& config, std::mt19937_64& random) {
  if (axis.is_range()) {
    const auto value = [&](std::uint64_t index) { return std::get<std::int64_t>(axis[index]); };
    const std::int64_t most = value(axis.size() - 1);
    const harness::Range range{axis.name(), value(0), most, guess_tile(config, most, random),
                               axis.step()};
    const Problem drawn = harness::draw_problem({{range}}, random());
    if (const auto index = axis.index_of(drawn.entries().front().value)) return *index;
  }
  return random() % axis.size();
}

}  // namespace

std::vector<std::string> placeholders_in(const std::string& argument) {
  std::vector<std::string> names;
  for (auto open = argument.find('{'); open != argument.npos; open = argument.find('{', open + 1))
    if (const auto close = argument.find_first_of("{}\",: ", open + 1);
        close != argument.npos && argument[close] == '}' && close > open + 1)
      names.push_back(argument.substr(open + 1, close - open - 1));
  return names;
}

std::vector<std::string> Problems::names() const {
  const Problem first = completed({});
  std::vector<std::string> names;
  for (const auto& entry : first.entries()) names.push_back(entry.name);
  return names;
}

Problem Problems::completed(const Problem& problem) const {
  const Problem first = listed.empty() ? space.config_at(Point(space.axes.size())) : listed.front();
  Problem whole = first;
  for (const auto& entry : first.entries())
    if (const Value* value = problem.find(entry.name)) whole.set(entry.name, *value);
  return whole;
}

std::vector<std::string> Problems::arguments_for(const Config& config,
                                                 const Problem& problem) const {
  std::vector<std::string> words;
  if (!arguments) {
    for (const auto& entry : problem.entries()) words.push_back(harness::to_text(entry.value));
    return words;
  }
  const harness::Settings values = config.with(problem);
  for (const std::string& argument : *arguments) {
    std::string word = argument;
    for (std::size_t at = 0; const std::string& name : placeholders_in(argument)) {
      at = word.find('{' + name + '}', at);
      const Value* value = values.find(name);
      if (value == nullptr) throw std::invalid_argument("the arguments need a value for " + name);
      word.replace(at, name.size() + 2, harness::to_text(*value));
      at += harness::to_text(*value).size();
    }
    words.push_back(std::move(word));
  }
  return words;
}

std::vector<Problem> Problems::choose(const Config& config, const Constraints& constraints,
                                      std::size_t count, std::uint64_t seed) const {
  std::vector<Problem> chosen;
  const auto offer = [&](const Problem& problem) {
    if (std::ranges::count(chosen, problem) == 0 && !constraints.refusal(config.with(problem)))
      chosen.push_back(problem);
  };
  for (const Problem& problem : listed) offer(problem);
  if (!listed.empty()) return chosen;
  if (const auto all = space.count(); all && *all <= count) {
    for (std::uint64_t i = 0; i < *all; ++i) offer(space.config_at(space.point_numbered(i)));
    return chosen;
  }

  // Rules such as "M % TILE_M == 0" for several names are seldom all met by chance. So each value
  // is drawn until those constraints hold that name only it and the values before it.
  std::mt19937_64 random(seed);
  for (std::size_t in_vain = 0; chosen.size() < count && in_vain < kMostDraws;) {
    Problem problem;
    for (const Axis& axis : space.axes) {
      for (std::size_t tries = 0; tries < kMostDraws / 64; ++tries, ++in_vain) {
        problem.set(axis.name(), axis[draw_index(axis, config, random)]);
        if (!constraints.refusal(config.with(problem))) break;
      }
    }
    const std::size_t before = chosen.size();
    offer(problem);
    in_vain = chosen.size() == before ? in_vain + 1 : 0;
  }
  return chosen;
}

std::vector<Problem> Problems::simpler_than(const Problem& problem, const Config& config,
                                            const Constraints& constraints) const {
  const auto is_allowed = [&](const Problem& other) {
    return !constraints.refusal(config.with(other));
  };
  std::vector<Problem> simpler;
  for (const Problem& other : listed)
    if (size_of(other) < size_of(problem) && is_allowed(other)) simpler.push_back(other);
  std::ranges::sort(simpler, {},
                    [](const Problem& one) { return std::pair(size_of(one), to_text(one)); });

  for (const Axis& axis : space.axes) {
    const Value* value = problem.find(axis.name());
    const std::optional<std::uint64_t> own =
        value != nullptr ? axis.index_of(*value) : std::nullopt;
    for (const std::uint64_t first : own ? axis.simpler_than(*own) : Point{}) {
      const std::uint64_t end = axis.is_range() ? std::min(first + kMostSteps, *own) : first + 1;
      for (std::uint64_t index = first; index < end; ++index) {
        const Problem other = problem.with({{axis.name(), axis[index]}});
        if (!is_allowed(other)) continue;
        if (simpler.empty() || simpler.back() != other) simpler.push_back(other);
        break;
      }
    }
  }
  return simpler;
}

}  // namespace wavecheck::fuzz

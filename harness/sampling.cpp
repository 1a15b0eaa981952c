#include "harness/sampling.hpp"

#include <algorithm>
#include <random>
#include <set>
#include <stdexcept>

namespace wavecheck::harness {
namespace {

constexpr std::size_t kCandidates = 32, kMostDraws = 10000;  // for each config

// For each parameter, the place of its value among the values of all parameters.
using Choice = std::vector<std::size_t>;

class Coverage {
 public:
  explicit Coverage(std::size_t values) : values_(values), used_(values * values) {}

  [[nodiscard]] std::size_t gain(const Choice& choice) const {
    std::size_t gain = 0;
    for (const std::size_t a : choice)
      for (const std::size_t b : choice)
        if (!used_[a * values_ + b]) gain += a == b ? used_.size() : 1;
    return gain;
  }

  void add(const Choice& choice) {
    for (const std::size_t a : choice)
      for (const std::size_t b : choice) used_[a * values_ + b] = true;
  }

 private:
  std::size_t values_;
  std::vector<bool> used_;
};

}  // namespace

std::vector<Config> sample_configs(const Family& family, const Machine& machine, std::size_t count,
                                   std::uint64_t seed) {
  // Machines get different configs, so that together they cover more.
  for (const char letter : machine.name) seed = seed * 131 + static_cast<unsigned char>(letter);
  std::mt19937_64 random(seed);
  std::size_t values = 0;
  for (const Parameter& parameter : family.space) {
    if (parameter.values.empty())
      throw std::invalid_argument("the parameter " + parameter.name + " has no values");
    values += parameter.values.size();
  }
  Coverage coverage(values);

  Config config;
  Choice choice;
  const auto draw = [&] {
    choice.clear();
    for (std::size_t first = 0; const Parameter& parameter : family.space) {
      const std::size_t place = random() % parameter.values.size();
      config.set(parameter.name, parameter.values[place]);
      choice.push_back(first + place);
      first += parameter.values.size();
    }
  };

  std::vector<Config> configs;
  std::set<Choice> taken;
  while (configs.size() < count) {
    std::optional<std::pair<Choice, Config>> best;
    for (std::size_t draws = 0, valid = 0; draws < kMostDraws && valid < kCandidates; ++draws) {
      draw();
      if (taken.contains(choice) || family.refusal(config, machine)) continue;
      if (family.is_quick && !family.is_quick(config, machine)) continue;
      ++valid;
      if (!best || coverage.gain(choice) > coverage.gain(best->first)) best.emplace(choice, config);
    }
    if (!best) break;
    coverage.add(best->first);
    taken.insert(best->first);
    configs.push_back(with_formats_pinned(best->second, machine));
  }
  return configs;
}

}  // namespace wavecheck::harness

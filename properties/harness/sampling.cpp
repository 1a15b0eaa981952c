#include "properties/harness/sampling.hpp"

#include <algorithm>
#include <random>

namespace wavecheck::harness {
namespace {

constexpr int kDrawsForOneConfig = 1000;

}  // namespace

std::vector<Config> sample_configs(const Family& family, const Target& target, std::size_t count,
                                   std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<Config> configs;
  const auto add_one_with = [&](const Settings& fixed) {
    for (int draw = 0; draw < kDrawsForOneConfig; ++draw) {
      Config config;
      for (const auto& [name, values] : family.space)
        config.set(name, values[random() % values.size()]);
      for (const auto& [name, value] : fixed.entries()) config.set(name, value);
      if (family.refusal(config, target) || std::ranges::count(configs, config) > 0) continue;
      configs.push_back(std::move(config));
      return true;
    }
    return false;
  };

  for (const Parameter& parameter : family.space) {
    for (const Value& value : parameter.values) {
      const auto has_it = [&](const Config& config) {
        return *config.find(parameter.name) == value;
      };
      if (std::ranges::none_of(configs, has_it)) add_one_with({{parameter.name, value}});
    }
  }
  while (configs.size() < count && add_one_with({})) {
  }
  return configs;
}

}  // namespace wavecheck::harness

#include "model/spool/settings.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <limits>
#include <stdexcept>

namespace wavecheck::spool {
namespace {

constexpr const char* kArch = "WAVECHECK_ARCH";
constexpr const char* kArchIsOptional = "WAVECHECK_ARCH_IS_OPTIONAL";
constexpr const char* kCheck = "WAVECHECK_CHECK";
constexpr const char* kThreads = "WAVECHECK_THREADS";
constexpr const char* kSeed = "WAVECHECK_SEED";
constexpr const char* kSpool = "WAVECHECK_SPOOL";
constexpr const char* kFilter = "WAVECHECK_FILTER";
constexpr const char* kDeadline = "WAVECHECK_DEADLINE";
constexpr const char* kConfigs = "WAVECHECK_CONFIGS";
constexpr const char* kDevices = "WAVECHECK_DEVICES";
constexpr const char* kCoverage = "WAVECHECK_COVERAGE";
constexpr const char* kSave = "WAVECHECK_SAVE";
constexpr const char* kProfile = "WAVECHECK_PROFILE";

std::string text_of(const char* variable, const char* otherwise = "") {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

template <class Number>
Number number_of(const char* variable, Number most = std::numeric_limits<Number>::max()) {
  const std::string text = text_of(variable, "0");
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || *end != '\0' || number > most) {
    throw std::invalid_argument(variable + (" is '" + text) + "', not a number from 0 to " +
                                std::to_string(most));
  }
  return number;
}

}  // namespace

Settings Settings::from_environment() {
  return {text_of(kArch),
          number_of(kArchIsOptional, 1U) != 0,
          text_of(kCheck, "default"),
          number_of(kThreads, kMaxThreads),
          number_of<std::uint64_t>(kSeed),
          spool_from_environment(),
          Clock::time_point(Clock::duration(number_of<Clock::rep>(kDeadline))),
          number_of(kProfile, 1U) != 0,
          number_of(kCoverage, 1U) != 0,
          text_of(kFilter),
          number_of<std::uint32_t>(kConfigs),
          std::max(number_of(kDevices, kMaxDevices), 1U),
          text_of(kSave)};
}

std::map<std::string, std::string> Settings::to_environment() const {
  return {{kArch, arch},
          {kArchIsOptional, arch_is_optional ? "1" : "0"},
          {kCheck, checks},
          {kThreads, std::to_string(threads)},
          {kSeed, std::to_string(seed)},
          {kSpool, spool},
          {kFilter, filter},
          {kDeadline, std::to_string(deadline.time_since_epoch().count())},
          {kConfigs, std::to_string(configs)},
          {kDevices, std::to_string(devices)},
          {kSave, save},
          {kCoverage, coverage ? "1" : "0"},
          {kProfile, profile ? "1" : "0"}};
}

std::string spool_from_environment() { return text_of(kSpool); }

}  // namespace wavecheck::spool

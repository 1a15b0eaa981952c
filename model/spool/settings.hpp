// The options that `wavecheck run` hands to the drop-in library through the environment.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>

namespace wavecheck::spool {

constexpr std::uint32_t kMaxThreads = 1024;
constexpr std::uint32_t kMaxDevices = 64;

using Clock = std::chrono::steady_clock;  // the same in all processes

struct Settings {
  std::string arch;  // empty: one that the program was built for
  // A program that has code for other targets only runs on one of those, as under `--arch all`.
  // With no `arch`, it asks a program that compiles as it runs to name the targets that it knows.
  bool arch_is_optional = false;
  std::string checks = "default";
  std::uint32_t threads = 0;  // 0: one for each processor that the process may use
  std::uint64_t seed = 0;
  std::string spool;           // a directory; empty: results go to standard error
  Clock::time_point deadline;  // zero: none
  bool profile = false;
  bool coverage = false;
  std::string filter;         // as finding::Filter::to_text
  std::uint32_t configs = 0;  // the most that a Triton autotuner tries; 0: as many as are cheap
  std::uint32_t devices = 1;
  std::string save;  // as saved::Quota::to_text

  // Throws std::invalid_argument if a variable holds no number where one belongs.
  static Settings from_environment();
  [[nodiscard]] std::map<std::string, std::string> to_environment() const;
};

// $WAVECHECK_SPOOL alone, which can be read even if the rest is wrong.
std::string spool_from_environment();

}  // namespace wavecheck::spool

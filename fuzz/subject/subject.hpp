// What is fuzzed: one of our families, or a user's program.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "fuzz/space/space.hpp"

namespace wavecheck::fuzz {

// All that one run depends on, besides the subject.
struct Trial {
  Config config;
  Problem problem;  // a user's program makes its own
  std::uint64_t schedule_seed = 0;
};

struct Failure {
  Trial trial;
  // A kind of finding, or one of those below. Shrinking keeps to one kind.
  std::string kind;
  std::string report;  // whole lines
};
constexpr const char* kCompileError = "compile-error";
constexpr const char* kWrongResult = "wrong-result";  // or a program's status that is not 0
constexpr const char* kAbort = "abort";
constexpr const char* kUnsupportedKind = "unsupported";

struct Verdict {
  enum class Outcome { passed, invalid, failed, stopped };

  Outcome outcome = Outcome::passed;
  Failure failure{};
};

// Any thread may call these, and several at once.
class Subject {
 public:
  virtual ~Subject() = default;

  // As far as that can be told without compiling.
  [[nodiscard]] virtual bool accepts(const Config&) const { return true; }

  // The parameters that surely have no effect.
  virtual std::vector<std::string> unused_parameters(const Space&, const std::stop_token&) {
    return {};
  }

  // Configs that are prepared together are tested sooner.
  [[nodiscard]] virtual std::size_t batch_size() const { return 1; }
  virtual void prepare(std::span<const Config>, const std::stop_token&) {}

  // Runs until the first failure. While a failure is shrunk, `like` is its trial.
  virtual Verdict test(const Config& config, const Trial* like, const std::stop_token& stop) = 0;
  virtual Verdict run(const Trial& trial, const std::stop_token& stop) = 0;

  // The boldest first.
  [[nodiscard]] virtual std::vector<Problem> smaller_problems(const Trial&) const { return {}; }
};

}  // namespace wavecheck::fuzz

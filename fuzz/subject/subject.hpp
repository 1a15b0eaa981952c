// What is fuzzed: one of our families, or a user's program.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "fuzz/subject/verdict.hpp"

namespace wavecheck::fuzz {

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

  // Runs the config on its problems. While a failure is shrunk, that is `like`: its problem goes
  // first, and the test ends when its fault shows.
  virtual Verdict test(const Config& config, const Failure* like, const std::stop_token& stop) = 0;
  virtual Verdict run(const Trial& trial, const std::stop_token& stop) = 0;

  // Runs a trial that gave a wrong result again, and saves launches at a path that starts with
  // `stem`. Gives the lines that say how to ask about them.
  virtual std::string point_at_wrong_result(const Trial&, const std::filesystem::path& /*stem*/,
                                            const std::stop_token&) {
    return {};
  }

  // Of a user's program: how many configs the cache did not have.
  [[nodiscard]] virtual std::optional<std::uint64_t> configs_compiled() const { return {}; }

  // The boldest first.
  [[nodiscard]] virtual std::vector<Problem> smaller_problems(const Trial&) const { return {}; }
};

}  // namespace wavecheck::fuzz

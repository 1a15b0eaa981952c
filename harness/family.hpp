// A kernel family is one definition. Verification, fuzzing and cross-checking all consume it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/compare.hpp"
#include "harness/job.hpp"
#include "harness/machine.hpp"
#include "harness/settings.hpp"
#include "harness/sources.hpp"

namespace wavecheck::harness {

struct Refusal {
  std::string
      rule;  // a stable name, such as "block_size", with which the kernel's static_assert begins
  std::string reason;  // with the numbers that broke it
};

// One integer of a problem. It is often `least`, `most`, a prime, or one step from a multiple of
// `tile`, and it shrinks toward `least`.
struct Range {
  std::string name;
  std::int64_t least = 0;
  std::int64_t most = 0;
  std::int64_t tile = 1;
  std::int64_t step = 1;    // it is `least` plus a multiple of this
  std::int64_t rarity = 1;  // it is left at `least` in all but one draw in so many
};

// The problems that are generated for a config. A job takes larger ones too.
struct ProblemSpace {
  std::vector<Range> ranges;
  std::function<bool(const Problem&)> is_valid = [](const Problem&) { return true; };
};

// All that a run depends on.
struct Case {
  const Machine* machine = nullptr;
  Config config;
  Problem problem;
  std::uint64_t schedule_seed = 0;  // orders the model's waves and workgroups
};

// What `verify` spends on each target.
struct Budget {
  std::size_t configs = 0, cases = 0;
};

// Each function gives the same result for the same arguments, and may be called from several
// threads. All but `refusal` get only configs that it accepts.
struct Family {
  std::string name;
  Headers headers;
  ConfigSpace space;  // names every parameter; the rules accept other values too
  Budget budget;
  // The first rule that a config breaks. A machine that lacks the family refuses every config.
  // Throws std::invalid_argument if a parameter is missing or of the wrong type.
  std::function<std::optional<Refusal>(const Config&, const Machine&)> refusal;
  // Job::text, which depends on no problem.
  std::function<std::string(const Config&, const Machine&)> text;
  std::function<ProblemSpace(const Config&, const Machine&)> problems;
  // Throws std::invalid_argument for a problem that the kernel cannot take.
  std::function<Job(const Case&)> job;
  // The reference's results for the inputs in that job, with their error bounds.
  std::function<std::vector<Expectation>(const Case&, const Job&)> expectations;
  // Optional: whether a config compiles quickly enough for `verify` to sample it.
  std::function<bool(const Config&, const Machine&)> is_quick;
};

}  // namespace wavecheck::harness

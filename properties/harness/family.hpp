// A kernel family is one definition. Verification, fuzzing and cross-checking all consume it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/target/target.hpp"
#include "properties/harness/compare.hpp"
#include "properties/harness/job.hpp"
#include "properties/harness/settings.hpp"
#include "properties/harness/sources.hpp"

// rapidcheck's headers are slow to compile, and most users of a family generate nothing.
namespace rc {
template <class T>
class Gen;
}

namespace wavecheck::harness {

struct Refusal {
  std::string rule;    // a stable name, such as "vector_width"
  std::string reason;  // with the numbers that broke it
};

// All that a run depends on.
struct Case {
  const Target* target = nullptr;
  Config config;
  Problem problem;
  std::uint64_t schedule_seed = 0;  // orders the model's waves and workgroups
};

// Each function gives the same result for the same arguments. All but `problems` may be called from
// several threads, and all but `refusal` get only configs that it accepts.
struct Family {
  std::string name;
  Headers headers;
  ConfigSpace space;
  // The first rule that a config breaks. A target that lacks the family refuses every config.
  std::function<std::optional<Refusal>(const Config&, const Target&)> refusal;
  // Job::text, which depends on no problem.
  std::function<std::string(const Config&, const Target&)> text;
  std::function<rc::Gen<Problem>(const Config&, const Target&)> problems;
  // Throws std::invalid_argument for a problem that the kernel cannot take.
  std::function<Job(const Case&)> job;
  // The reference's results for the inputs in that job, with their error bounds.
  std::function<std::vector<Expectation>(const Case&, const Job&)> expectations;
};

}  // namespace wavecheck::harness

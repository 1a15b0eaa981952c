// Runs jobs and cases on the wave model.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "harness/family.hpp"
#include "model/finding/filter.hpp"
#include "model/finding/finding.hpp"

namespace wavecheck::saved {
class Saver;
}

namespace wavecheck::harness {

struct Checks {
  std::string kinds = "default";  // as --check names them
  finding::Filter filter;
};

struct Outcome {
  std::vector<Buffer> buffers;  // the job's, as the kernels left them
  std::vector<finding::Finding> findings;
  std::optional<std::string> abort;  // why a kernel did not reach its end
  // A card must give the very same bits: every instruction is exact, and none is a float atomic.
  bool is_exact = false;
};

// Uses a device of its own, with one thread: a run replays exactly, and several may
// go side by side. `code_object` is compiled from the job's text. Throws Unsupported.
Outcome run_on_model(const Job& job, std::string_view code_object, const Target& target,
                     std::uint64_t schedule_seed, const std::stop_token& time_is_up = {},
                     const Checks& checks = {});

// Runs one job after another on one device, which decodes each kernel only once. Decoding takes
// most of a small job's time. The later jobs get other addresses and other orders of the waves than
// run_on_model would give them.
class ModelRunner {
 public:
  ModelRunner(std::string_view code_object, const Target& target, std::uint64_t schedule_seed,
              const Checks& checks = {}, saved::Saver* saver = nullptr);
  ~ModelRunner();

  // Once a job has aborted or hung, or this has thrown, the runner is of no more use.
  Outcome run(const Job& job, const std::stop_token& time_is_up = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

struct Failure {
  // A finding goes first, since it is the likely cause of the others.
  enum class Kind { finding, abort, mismatch };

  Kind kind = Kind::mismatch;
  std::string report;  // whole lines
  finding::Kind first_finding{};
};

// The findings that are errors, or else the abort.
std::optional<Failure> fault_in(const Outcome& outcome);

// All that one case showed.
struct CaseRun {
  std::vector<finding::Finding> findings;  // with the warnings, and those that are suppressed
  std::optional<std::string> abort;
  std::optional<std::string> mismatch;  // with the reference; not looked for after an abort
  std::size_t launches = 0;
  std::set<std::string> kernels;

  [[nodiscard]] std::optional<Failure> failure() const;
};

CaseRun run_case(const Family& family, const Case& tested, std::string_view code_object,
                 const std::stop_token& time_is_up = {}, const Checks& checks = {});
// The case's seed is not used.
CaseRun run_case(const Family& family, const Case& tested, ModelRunner& runner,
                 const std::stop_token& time_is_up = {});

// The property of every family: the kernels end without a finding, and agree with the reference.
std::optional<Failure> check_case(const Family& family, const Case& tested,
                                  std::string_view code_object,
                                  const std::stop_token& time_is_up = {});

}  // namespace wavecheck::harness

// What came of testing a config.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "fuzz/space/space.hpp"
#include "model/finding/report.hpp"

namespace wavecheck::fuzz {

// All that one run depends on, besides the subject.
struct Trial {
  Config config;
  Problem problem;
  std::uint64_t schedule_seed = 0;
  std::vector<std::string> arguments;  // how the problem reaches a user's program
};

// The kinds of failure that are no kinds of finding.
constexpr const char* kCompileError = "compile-error";
constexpr const char* kWrongResult = "wrong-result";  // or a program's status that is not 0
constexpr const char* kNoLaunch = "no-launch";
constexpr const char* kAbort = "abort";
constexpr const char* kUnsupportedKind = "unsupported";

// One thing that is wrong with a run. A run with two findings and a wrong result has three.
struct Failure {
  Trial trial;
  std::string kind;
  std::string report;    // of the whole run, in whole lines
  std::string identity;  // of a finding, the same in every config; empty for other failures
  finding::Frame place;  // of a finding
  std::vector<std::string> faults_of_run;

  // What shrinking keeps to.
  [[nodiscard]] const std::string& fault() const { return identity.empty() ? kind : identity; }
};

struct Verdict {
  enum class Outcome {
    passed,
    invalid,        // a rule, a constraint or a static_assert refuses the config
    not_supported,  // the program says so, by the status 77
    failed,
    stopped,
  };

  Outcome outcome = Outcome::passed;
  std::vector<Failure> failures;  // one for each fault; findings come first
  std::string reason;             // why it is not valid, or not supported
  finding::Report checked;        // its findings are the warnings that fail nothing
  std::uint64_t runs_not_supported = 0;

  [[nodiscard]] const Failure* find(const std::string& fault) const;
  // Takes in the verdict of another problem of the same config.
  void add(const Verdict& other);
  // Whether the config's other problems can be left out. While a failure is shrunk, that is `like`.
  [[nodiscard]] bool is_settled(const Failure* like) const;
};

// Sums the counts. Each warning is kept once.
void add(finding::Report& total, const finding::Report& more);

// What one run showed.
struct Observation {
  finding::Report checked;  // with each finding that is not suppressed
  std::string other_kind;   // of a failure besides the findings, if there is one
  std::string text;         // whole lines
};

using Identify = std::function<std::string(const finding::Finding&)>;
Verdict verdict_of(const Trial& trial, Observation seen, const Identify& identify);

// For what goes wrong before a run.
Verdict failure_of(const Trial& trial, const std::string& kind, std::string text);

}  // namespace wavecheck::fuzz

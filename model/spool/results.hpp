// What the processes of a run found and did, and its form in the spool: JSON Lines.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/finding/coverage.hpp"
#include "model/finding/finding.hpp"
#include "model/finding/profile.hpp"

namespace wavecheck::spool {

using Names = std::set<std::string>;

struct Results {
  std::vector<finding::Finding> findings;
  std::uint64_t launches = 0;
  Names kernels;  // that were launched, demangled
  // By the path of each program: the targets that it ran on, and those that it has code for.
  std::map<std::string, Names> targets, built_for;
  Names approximate_instructions;
  Names unsupported;  // these two each stopped a process
  Names errors;
  Names unfinished;  // work that a process began or queued, and did not live to finish
  Names notes;       // for the summary: what was left out, although that is no failure
  finding::Profile profile;
  finding::Coverage coverage;

  [[nodiscard]] Names targets_run() const;
  // Those that some program has code for and did not run on.
  [[nodiscard]] Names targets_not_run() const;
};

// Sums the counts. A fault that both have is then there twice: see finding::merge_duplicates.
void add(Results& total, const Results& more);

// One object on each line, whose only key is the name of a field above.
std::string to_json_lines(const Results& results);
// Throws std::invalid_argument for any other line.
void add_json_line(Results& total, std::string_view line);

// What is printed on standard error about all but the findings.
std::string notes_on(const Results& results);

}  // namespace wavecheck::spool

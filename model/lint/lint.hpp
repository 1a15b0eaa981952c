// Looks for missing waits and hazards in every kernel and function of a code object, with nothing
// run.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/check/common/selection.hpp"
#include "model/finding/filter.hpp"
#include "model/isa/code_object.hpp"

namespace wavecheck::lint {

struct Results {
  std::set<std::string> kernels;  // that were checked, demangled
  std::uint64_t instructions = 0;
  std::vector<finding::Finding> findings;            // with the suppressed ones, and not yet merged
  std::map<std::string, std::uint64_t> unsupported;  // how often each reason came up
};

// Adds to `results`. Throws std::invalid_argument if the code object is damaged.
void lint(const Target& target, const isa::CodeObject& code, check::Selection selection,
          const finding::Filter& filter, Results& results);

}  // namespace wavecheck::lint

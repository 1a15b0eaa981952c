// Branches that only choose how values are computed, as in a library's tanh.
#pragma once

#include <optional>
#include <vector>

#include "model/wave/interface/observer.hpp"

namespace wavecheck::check::race {

struct Computation {
  const wave::Operation* end;                // where all paths from the branch meet again
  std::vector<wave::RegisterRange> written;  // on any of them
};

// Empty if the branch closes a loop, or may decide a store, a barrier, a call, a trap or EXEC.
std::optional<Computation> computation_after(const wave::Operation& branch);

}  // namespace wavecheck::check::race

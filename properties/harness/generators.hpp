// rapidcheck generators of problems, biased to where kernels go wrong.
#pragma once

#include <rapidcheck.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "properties/harness/settings.hpp"

namespace wavecheck::harness {

// One integer of a problem. It is often `least`, `most`, a prime, or within one of a multiple of
// `tile`, and it shrinks toward `least`.
struct Range {
  std::string name;
  std::int64_t least = 0;
  std::int64_t most = 0;
  std::int64_t tile = 1;
};

// Problems that `is_valid` accepts, as it does all that they shrink to. Where shrinking ends, no
// one integer can be lowered by one.
rc::Gen<Problem> problems_in(std::vector<Range> ranges,
                             std::function<bool(const Problem&)> is_valid);

}  // namespace wavecheck::harness

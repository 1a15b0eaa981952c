// rapidcheck generators of problems, biased to where kernels go wrong.
#pragma once

#include <rapidcheck.h>

#include "properties/harness/family.hpp"

namespace wavecheck::harness {

// Valid problems, as are all that they shrink to. Where shrinking ends, no one integer can be
// lowered by one step.
rc::Gen<Problem> problems_in(ProblemSpace space);

}  // namespace wavecheck::harness

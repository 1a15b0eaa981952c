// rapidcheck generators of problems, biased to where kernels go wrong.
#pragma once

#include <rapidcheck.h>

#include "harness/family.hpp"

namespace wavecheck::harness {

// Valid problems, as are all that they shrink to. Where shrinking ends, no one integer can be
// lowered by one step.
rc::Gen<Problem> problems_in(ProblemSpace space);

// Its two halves, which any thread may call: one problem, and every valid way to lower one integer
// of a problem, the boldest first.
Problem draw_problem(const ProblemSpace& space, std::uint64_t seed);
std::vector<Problem> smaller_problems(const Problem& problem, const ProblemSpace& space);

}  // namespace wavecheck::harness

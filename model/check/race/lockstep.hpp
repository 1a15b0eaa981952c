// Most kernels order their waves by nothing but the workgroup's barrier, and come to it with no
// access outstanding. Their waves run *in lockstep*: an access comes after another wave's if, and
// only if, that barrier has completed in between. So a count of barriers stands for all clocks, and
// no wait has to be followed.
#pragma once

#include <span>

#include "model/check/race/access_note.hpp"

namespace wavecheck::check::race {

// `operations` must be all code of a kernel. With `keeps_order`, its workgroup sees its loads and
// stores of global memory in the order of their issue.
bool runs_in_lockstep(const CheckerSetup& setup, std::span<const wave::Operation* const> operations,
                      bool keeps_order);

}  // namespace wavecheck::check::race

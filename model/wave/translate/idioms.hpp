// Passes over the steps of a stretch. They leave alone those that an observer hears of.
#pragma once

#include "model/wave/translate/liveness.hpp"

namespace wavecheck::wave {

// Leaves out the carries, the high words and the SCC that nothing reads.
void drop_dead_results(Stretch& stretch);

// Makes one step of the few with which compilers compute an address, of a minimum or maximum and
// the steps that quieten its sources, of a step and the copy of its result, and of the pairs in
// integer_idioms.hpp. What they computed on the way must be dead.
void combine_idioms(Stretch& stretch);

// Finds the steps that compute one value for all lanes, as the reciprocal of a uniform divisor is.
void find_alike_lanes(Stretch& stretch);

}  // namespace wavecheck::wave

// After a reduction across lanes, each lane of a group holds a copy of the result, and kernels
// often let all of them store it, or add it to the output. That is one store and not a race,
// although the copies can differ in rounding: each lane adds in another order.
#pragma once

#include "model/check/race/lanes/overlaps.hpp"

namespace wavecheck::check::race {

// A shuffle, DPP or a permlane. Compilers use readlane for spills too, so that does not count.
bool exchanges_lanes(const wave::Operation& operation);

// Whether the numbers of the lanes take all values in some bits and agree in the rest, as those of
// the lanes that share the result of a butterfly do.
bool form_a_group(wave::LaneMask lanes);

// Bit i says that the lanes disagree on their dword i. They must overlap wholly.
u32 differing_words(const wave::Access& store, const Overlap& overlap, bool ignores_rounding);

}  // namespace wavecheck::check::race

// Passes over memory instructions.
#pragma once

#include <bitset>
#include <vector>

#include "model/wave/translate/reached.hpp"

namespace wavecheck::wave {

// The slots that a stretch's steps write lane masks or carries to, before any is left out.
std::bitset<kSlots> flags_written_by(const Stretch& stretch);

// For `base[index]`, compilers make a 64-bit address in two registers. If only the accesses that
// follow the stretch read it, this leaves that step out, and they work from the base and the index.
//
// The stretch's tracked steps still make the address, and may overwrite the index on the way. The
// result is the steps that must follow them, to put each index where the accesses expect it.
std::vector<Step> access_by_index(Stretch& stretch, const std::bitset<kSlots>& flags,
                                  Reached& following, Variant variant);

// Lets the locating steps of an instruction move its data, where no step comes between the two.
void access_directly(Reached& reached, Variant variant);

}  // namespace wavecheck::wave

#pragma once

#include "crosscheck/card/runtime.hpp"
#include "model/saved/launch.hpp"

namespace wavecheck::card {

// Runs a saved launch on the runtime's card, and gives it back with the card's results. Its buffers
// get other addresses there, so each word that points into one is moved along, and back.
saved::Launch rerun(const Runtime& runtime, saved::Launch launch);

}  // namespace wavecheck::card

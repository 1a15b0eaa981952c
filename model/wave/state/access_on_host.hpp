#pragma once

#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {

// For Note::accesses_on_host. It comes before report_access, and before anything reads the memory,
// which may be closed until the observer has heard.
void report_access_on_host(const Wave& wave, const Step* step, const Access& access);

}  // namespace wavecheck::wave

// Memory that is still allocated when the program ends.
#pragma once

#include <vector>

#include "model/hip/abi.hpp"

namespace wavecheck::hip {

class ProcessState;

// The path of the call that is allocating. Empty unless leaks are checked, since that takes time.
std::vector<u64> place_of_allocation(ProcessState& hip);

// One finding for each place.
void report_leaks(ProcessState& hip);

}  // namespace wavecheck::hip

#pragma once

#include <memory>

#include "model/hip/work/work.hpp"
#include "model/runtime/work/job.hpp"

namespace wavecheck::hip {

class ProcessState;

// What does the work when its turn comes; null if there is nothing to do. Findings name the call
// that is being made now.
std::unique_ptr<runtime::Task> task_of(ProcessState& hip, Work work);

}  // namespace wavecheck::hip

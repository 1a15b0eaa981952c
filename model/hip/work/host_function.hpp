// Callbacks and host functions. As on ROCm each runs on a thread of its own, so it may wait for
// what its caller does next.
#pragma once

#include <memory>

#include "model/hip/work/work.hpp"
#include "model/runtime/work/job.hpp"

namespace wavecheck::hip {

class ProcessState;

std::unique_ptr<runtime::Task> host_function_task(ProcessState& hip, const HostCall& function);

// Whether this thread is one that runs such a function.
bool in_host_function();

}  // namespace wavecheck::hip

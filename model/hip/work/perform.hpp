#pragma once

#include "model/hip/work/work.hpp"
#include "model/runtime/device.hpp"

namespace wavecheck::hip {

class ProcessState;

// Does to the device what the work asks for, if anything. Findings name `call_name`.
void perform(ProcessState& hip, const Work& work, const char* call_name);

bool has_come(const runtime::Device& device, const AwaitValue& awaited);

}  // namespace wavecheck::hip

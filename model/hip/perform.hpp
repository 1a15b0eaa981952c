#pragma once

#include "model/hip/work.hpp"
#include "model/runtime/device.hpp"

namespace wavecheck::hip {

class Context;

// Does to the device what the work asks for, if anything. Findings name `call_name`.
void perform(Context& hip, const Work& work, const char* call_name);

bool has_come(const runtime::Device& device, const AwaitValue& awaited);

}  // namespace wavecheck::hip

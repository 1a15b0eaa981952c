// What hipRTC takes from the process that it runs in.
#pragma once

#include <string>
#include <vector>

namespace wavecheck::hiprtc {

// The target of the current device, with its features, as in gfx942:sramecc+:xnack-.
std::string device_target();

// The words of an environment variable, which ROCm's hipRTC appends to the caller's options.
std::vector<std::string> options_in(const char* variable);

}  // namespace wavecheck::hiprtc

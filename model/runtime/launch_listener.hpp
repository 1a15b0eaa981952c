#pragma once

#include <cstddef>
#include <span>

#include "model/runtime/kernel.hpp"

namespace wavecheck::runtime {

class Device;

// Hears of each launch while no wave runs. A launch that is suspended ends after later ones begin.
class LaunchListener {
 public:
  struct Launch {
    Device& device;
    u64 id;  // its wave::PreparedLaunch::dispatch_id
    const Kernel& kernel;
    LaunchShape shape;
    std::span<const std::byte> arguments;  // without the hidden ones
    u32 stack_limit;
  };

  virtual ~LaunchListener() = default;

  // Before any observer hears of it.
  virtual void begins(const Launch& launch) = 0;
  // However it ended, and after all its findings have been reported.
  virtual void ends(const Launch& launch, bool completed) = 0;
};

}  // namespace wavecheck::runtime

// Choosing a device, and its limits and preferences().
#include <bit>

#include "model/hip/call.hpp"
#include "model/runtime/limits.hpp"

namespace wavecheck::hip {
namespace {

enum class Limit : int { stack_size, printf_buffer, malloc_heap };

size_t& stored_limit(ProcessState& hip, Limit limit) {
  probe(limit == Limit::malloc_heap, Answer::no_such_limit);
  return hip.preferences().heap_bytes;
}

}  // namespace

WAVECHECK_HIP_API Error hipInit(u32 flags) {
  return call(__func__, [&](ProcessState&) { require(flags == 0, "the flags must be 0"); });
}

WAVECHECK_HIP_API Error hipGetDeviceCount(int* count) {
  return call(__func__, [&](ProcessState&) { at(count) = static_cast<int>(device_count()); });
}

WAVECHECK_HIP_API Error hipDeviceGet(int* device, int ordinal) {
  return call(__func__, [&](ProcessState&) {
    probe_device(ordinal);
    at(device) = ordinal;
  });
}

WAVECHECK_HIP_API Error hipGetDevice(int* device) {
  return call_as(__func__, hipDeviceGet, device, static_cast<int>(ProcessState::current_device));
}

WAVECHECK_HIP_API Error hipSetDevice(int ordinal) {
  return call(__func__,
              [&](ProcessState&) { ProcessState::current_device = probe_device(ordinal); });
}

WAVECHECK_HIP_API Error hipSetValidDevices(const int* ordinals, int count) {
  return call(__func__, [&](ProcessState&) {
    require(count >= 0 && static_cast<u32>(count) <= device_count(),
            "the list has more devices than there are");
    for (int i = 0; i < count; ++i) require_device((&at(ordinals))[i]);
  });
}

WAVECHECK_HIP_API Error hipChooseDevice(int* device, const void* wanted) {
  return call_as(__func__, hipDeviceGet, wanted != nullptr ? device : nullptr, 0);
}

WAVECHECK_HIP_API Error hipChooseDeviceR0000(int* device, const void* wanted) {
  return call_as(__func__, hipChooseDevice, device, wanted);
}

WAVECHECK_HIP_API Error hipChooseDeviceR0600(int* device, const void* wanted) {
  return call_as(__func__, hipChooseDevice, device, wanted);
}

WAVECHECK_HIP_API Error hipDeviceSynchronize() {
  return call(__func__, [](ProcessState& hip) { hip.synchronize_device(); });
}

WAVECHECK_HIP_API Error hipDeviceReset() {
  return call(__func__, [](ProcessState& hip) { hip.reset(); });
}

WAVECHECK_HIP_API Error hipDeviceGetLimit(size_t* value, Limit limit) {
  return call(__func__, [&](ProcessState& hip) {
    at(value) = limit == Limit::stack_size ? hip.device().stack_limit() : stored_limit(hip, limit);
  });
}

WAVECHECK_HIP_API Error hipDeviceSetLimit(Limit limit, size_t value) {
  return call(__func__, [&](ProcessState& hip) {
    if (limit == Limit::stack_size) {
      probe(value <= runtime::largest_scratch(hip.device().target()), Answer::past_resources);
      return hip.device().set_stack_limit(value);
    }
    size_t& stored = stored_limit(hip, limit);
    probe(value < hip.device().target().memory_bytes, Answer::past_resources);
    stored = value;
  });
}

WAVECHECK_HIP_API Error hipSetDeviceFlags(u32 flags) {
  return call(__func__, [&](ProcessState& hip) {
    constexpr u32 kKnownFlags = 0x1f, kWaysToWait = 7;
    require((flags & ~kKnownFlags) == 0, "the flags are not valid");
    require(std::popcount(flags & kWaysToWait) <= 1, "the flags name several ways to wait");
    hip.preferences().device_flags = flags & kWaysToWait;
  });
}

WAVECHECK_HIP_API Error hipGetDeviceFlags(u32* flags) {
  return call(__func__, [&](ProcessState& hip) { at(flags) = hip.preferences().device_flags; });
}

// AMD's GPUs have no choice of cache or bank size, so ROCm keeps none.
WAVECHECK_HIP_API Error hipDeviceSetCacheConfig(int config) {
  return call(__func__, [&](ProcessState&) {
    require(config >= 0 && config <= 3, "the cache configuration is unknown");
  });
}

WAVECHECK_HIP_API Error hipDeviceGetCacheConfig(int* config) {
  return call(__func__, [&](ProcessState&) { at(config) = 0; });
}

WAVECHECK_HIP_API Error hipDeviceSetSharedMemConfig(int config) {
  return call(__func__, [&](ProcessState&) {
    require(config >= 0 && config <= 2, "the bank size is unknown");
  });
}

WAVECHECK_HIP_API Error hipDeviceGetSharedMemConfig(int* config) {
  constexpr int kFourBytes = 1;
  return call(__func__, [&](ProcessState&) { at(config) = kFourBytes; });
}

WAVECHECK_HIP_API Error hipCtxGetSharedMemConfig(int* config) {
  return call_as(__func__, hipDeviceGetSharedMemConfig, config);
}

// They mark a range for a profiler, and there is none.
WAVECHECK_HIP_API Error hipProfilerStart() {
  return call(__func__, [](ProcessState&) {});
}

WAVECHECK_HIP_API Error hipProfilerStop() { return call_as(__func__, hipProfilerStart); }

}  // namespace wavecheck::hip

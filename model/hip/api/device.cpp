// Choosing the device, its limits and preferences, and contexts. There is one of each.
#include "model/hip/call.hpp"
#include "model/runtime/limits.hpp"

namespace wavecheck::hip {
namespace {

enum class Limit : int { stack_size, printf_buffer, malloc_heap };
enum class ContextHandle : u64 { none = 0, primary = 0x100 };

size_t& stored_limit(ProcessState& hip, Limit limit) {
  if (limit == Limit::printf_buffer) return hip.preferences.printf_bytes;
  probe(limit == Limit::malloc_heap, Answer::no_such_limit);
  return hip.preferences.heap_bytes;
}

}  // namespace

WAVECHECK_HIP_API Error hipInit(u32 flags) {
  return call(__func__, [&](ProcessState&) { require(flags == 0, "the flags must be 0"); });
}

WAVECHECK_HIP_API Error hipGetDeviceCount(int* count) {
  return call(__func__, [&](ProcessState&) { at(count) = 1; });
}

WAVECHECK_HIP_API Error hipDeviceGet(int* device, int ordinal) {
  return call(__func__, [&](ProcessState&) {
    probe_device(ordinal);
    at(device) = 0;
  });
}

WAVECHECK_HIP_API Error hipGetDevice(int* device) {
  return call_as(__func__, hipDeviceGet, device, 0);
}

WAVECHECK_HIP_API Error hipSetDevice(int ordinal) {
  return call(__func__, [&](ProcessState&) { probe_device(ordinal); });
}

WAVECHECK_HIP_API Error hipSetValidDevices(const int* ordinals, int count) {
  return call(__func__, [&](ProcessState&) {
    require(count == 0 || count == 1, "the list has more devices than there are");
    if (count == 1) require_device(at(ordinals));
  });
}

WAVECHECK_HIP_API Error hipChooseDevice(int* device, const void* wanted) {
  return call_as(__func__, hipGetDevice, wanted != nullptr ? device : nullptr);
}

WAVECHECK_HIP_API Error hipChooseDeviceR0000(int* device, const void* wanted) {
  return call_as(__func__, hipChooseDevice, device, wanted);
}

WAVECHECK_HIP_API Error hipChooseDeviceR0600(int* device, const void* wanted) {
  return call_as(__func__, hipChooseDevice, device, wanted);
}

WAVECHECK_HIP_API Error hipDeviceCanAccessPeer(int* can, int device, int peer) {
  return call(__func__, [&](ProcessState&) {
    probe_device(device);
    probe_device(peer);
    at(can) = 0;  // no device is its own peer
  });
}

WAVECHECK_HIP_API Error hipDeviceEnablePeerAccess(int /*peer*/, u32 /*flags*/) {
  return call(__func__, [](ProcessState&) { throw failure_of(Answer::no_such_device); });
}

WAVECHECK_HIP_API Error hipDeviceDisablePeerAccess(int peer) {
  return call_as(__func__, hipDeviceEnablePeerAccess, peer, 0);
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
    stored_limit(hip, limit) = value;
  });
}

WAVECHECK_HIP_API Error hipSetDeviceFlags(u32 flags) {
  return call(__func__, [&](ProcessState& hip) {
    constexpr u32 kKnownFlags = 0x1f;
    require((flags & ~kKnownFlags) == 0, "the flags are not valid");
    hip.preferences.device_flags = flags;
  });
}

WAVECHECK_HIP_API Error hipGetDeviceFlags(u32* flags) {
  return call(__func__, [&](ProcessState& hip) { at(flags) = hip.preferences.device_flags; });
}

WAVECHECK_HIP_API Error hipDeviceSetCacheConfig(int config) {
  return call(__func__, [&](ProcessState& hip) {
    require(config >= 0 && config <= 3, "the cache configuration is unknown");
    hip.preferences.cache_config = config;
  });
}

WAVECHECK_HIP_API Error hipDeviceGetCacheConfig(int* config) {
  return call(__func__, [&](ProcessState& hip) { at(config) = hip.preferences.cache_config; });
}

WAVECHECK_HIP_API Error hipDeviceSetSharedMemConfig(int config) {
  return call(__func__, [&](ProcessState& hip) {
    require(config >= 0 && config <= 2, "the bank size is unknown");
    hip.preferences.bank_size_config = config;
  });
}

WAVECHECK_HIP_API Error hipDeviceGetSharedMemConfig(int* config) {
  return call(__func__, [&](ProcessState& hip) { at(config) = hip.preferences.bank_size_config; });
}

WAVECHECK_HIP_API Error hipDevicePrimaryCtxRetain(ContextHandle* context, int device) {
  return call(__func__, [&](ProcessState&) {
    probe_device(device);
    at(context) = ContextHandle::primary;
  });
}

WAVECHECK_HIP_API Error hipDevicePrimaryCtxRelease(int device) {
  return call_as(__func__, hipSetDevice, device);
}

WAVECHECK_HIP_API Error hipCtxCreate(ContextHandle* context, u32 /*flags*/, int device) {
  return call_as(__func__, hipDevicePrimaryCtxRetain, context, device);
}

WAVECHECK_HIP_API Error hipCtxGetCurrent(ContextHandle* context) {
  return call_as(__func__, hipDevicePrimaryCtxRetain, context, 0);
}

WAVECHECK_HIP_API Error hipCtxPushCurrent(ContextHandle context) {
  return call(__func__, [&](ProcessState&) {
    require(context == ContextHandle::primary, Error::invalid_context, "the handle is no context");
  });
}

WAVECHECK_HIP_API Error hipCtxPopCurrent(ContextHandle* context) {
  return call(__func__, [&](ProcessState&) { store_if_wanted(context, ContextHandle::primary); });
}

WAVECHECK_HIP_API Error hipCtxSetCurrent(ContextHandle context) {
  if (context == ContextHandle::none) return call_as(__func__, hipCtxPopCurrent, nullptr);
  return call_as(__func__, hipCtxPushCurrent, context);
}

WAVECHECK_HIP_API Error hipCtxDestroy(ContextHandle context) {
  return call_as(__func__, hipCtxPushCurrent, context);
}

WAVECHECK_HIP_API Error hipCtxGetDevice(int* device) {
  return call_as(__func__, hipGetDevice, device);
}

WAVECHECK_HIP_API Error hipCtxSynchronize() { return call_as(__func__, hipDeviceSynchronize); }

}  // namespace wavecheck::hip

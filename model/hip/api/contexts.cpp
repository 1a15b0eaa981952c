// The driver's contexts. As on ROCm, a device's primary context is its only one.
#include <thread>
#include <unordered_map>
#include <vector>

#include "model/hip/call.hpp"

namespace wavecheck::hip {

enum class ContextHandle : u64 { none = 0 };

namespace {

constexpr u64 kFirstContext = 0x100;

// The contexts that this thread has pushed.
std::vector<ContextHandle>& pushed() {
  // Never destroyed, since static destructors call HIP after a thread's objects are gone.
  static auto& by_thread = *new std::unordered_map<std::thread::id, std::vector<ContextHandle>>;
  return by_thread[std::this_thread::get_id()];
}

ContextHandle context_of(u32 device) { return ContextHandle{kFirstContext + device}; }

u32 device_of(ContextHandle context, Error otherwise = Error::invalid_context) {
  const u64 device = static_cast<u64>(context) - kFirstContext;
  require(device < device_count(), otherwise, "the handle is no context");
  return static_cast<u32>(device);
}

Error answer(const char* name, Answer what) {
  return call(name, [&](ProcessState&) { throw failure_of(what); });
}

Error take_context(const char* name, ContextHandle context) {
  return call(name, [&](ProcessState&) { device_of(context); });
}

Error take_device(const char* name, int device) {
  return call(name, [&](ProcessState&) { probe_device(device); });
}

}  // namespace

WAVECHECK_HIP_API Error hipDevicePrimaryCtxRetain(ContextHandle* context, int device) {
  return call(__func__, [&](ProcessState&) { at(context) = context_of(probe_device(device)); });
}

WAVECHECK_HIP_API Error hipDevicePrimaryCtxRelease(int device) {
  return take_device(__func__, device);
}

// As on ROCm, it frees nothing.
WAVECHECK_HIP_API Error hipDevicePrimaryCtxReset(int device) {
  return take_device(__func__, device);
}

WAVECHECK_HIP_API Error hipDevicePrimaryCtxGetState(int device, u32* flags, int* is_active) {
  return call(__func__, [&](ProcessState& hip) {
    probe_device(device);
    store_if_wanted(flags, 0);
    store_if_wanted(is_active, int{hip.has_device()});
  });
}

WAVECHECK_HIP_API Error hipDevicePrimaryCtxSetFlags(int device, u32 /*flags*/) {
  return answer(__func__, is_device(device) ? Answer::context_in_use : Answer::no_such_device);
}

WAVECHECK_HIP_API Error hipCtxCreate(ContextHandle* context, u32 /*flags*/, int device) {
  return call(__func__, [&](ProcessState&) {
    pushed().push_back(at(context) = context_of(probe_device(device)));
  });
}

WAVECHECK_HIP_API Error hipCtxGetCurrent(ContextHandle* context) {
  return call(__func__, [&](ProcessState& hip) { at(context) = context_of(hip.call.device); });
}

WAVECHECK_HIP_API Error hipCtxPushCurrent(ContextHandle context) {
  return call(__func__, [&](ProcessState&) {
    ProcessState::current_device = device_of(context);
    pushed().push_back(context);
  });
}

// As on ROCm, the current device stays.
WAVECHECK_HIP_API Error hipCtxPopCurrent(ContextHandle* context) {
  return call(__func__, [&](ProcessState& hip) {
    store_if_wanted(context, pushed().empty() ? context_of(hip.call.device) : pushed().back());
    if (!pushed().empty()) pushed().pop_back();
  });
}

WAVECHECK_HIP_API Error hipCtxSetCurrent(ContextHandle context) {
  return call(__func__, [&](ProcessState&) {
    if (context != ContextHandle::none) ProcessState::current_device = device_of(context);
    if (!pushed().empty()) pushed().pop_back();
    if (context != ContextHandle::none) pushed().push_back(context);
  });
}

WAVECHECK_HIP_API Error hipCtxDestroy(ContextHandle context) {
  return release_call(__func__, context, [&](ProcessState&) {
    device_of(context, Error::invalid_value);
    if (!pushed().empty() && pushed().back() == context) pushed().pop_back();
  });
}

WAVECHECK_HIP_API Error hipCtxGetDevice(int* device) {
  return call(__func__, [&](ProcessState& hip) { at(device) = static_cast<int>(hip.call.device); });
}

WAVECHECK_HIP_API Error hipCtxSynchronize() {
  return call(__func__, [](ProcessState& hip) { hip.synchronize_device(); });
}

// ROCm implements none of these, whatever their arguments.
WAVECHECK_HIP_API Error hipCtxGetApiVersion() { return answer(__func__, Answer::not_supported); }
WAVECHECK_HIP_API Error hipCtxGetFlags() { return answer(__func__, Answer::not_supported); }
WAVECHECK_HIP_API Error hipCtxGetCacheConfig() { return answer(__func__, Answer::not_supported); }
WAVECHECK_HIP_API Error hipCtxSetCacheConfig() { return answer(__func__, Answer::not_supported); }
WAVECHECK_HIP_API Error hipCtxSetSharedMemConfig() {
  return answer(__func__, Answer::not_supported);
}

WAVECHECK_HIP_API Error hipCtxEnablePeerAccess(ContextHandle peer, u32 /*flags*/) {
  return take_context(__func__, peer);
}

WAVECHECK_HIP_API Error hipCtxDisablePeerAccess(ContextHandle peer) {
  return take_context(__func__, peer);
}

}  // namespace wavecheck::hip

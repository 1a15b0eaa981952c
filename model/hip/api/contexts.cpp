// The driver's contexts and peers. There is one device, whose primary context is the only one.
#include "model/hip/call.hpp"

namespace wavecheck::hip {

enum class ContextHandle : u64 { none = 0, primary = 0x100 };

namespace {

Error answer(const char* name, Answer what) {
  return call(name, [&](ProcessState&) { throw failure_of(what); });
}

Error give_context(const char* name, ContextHandle* context, int device) {
  return call(name, [&](ProcessState&) {
    probe_device(device);
    at(context) = ContextHandle::primary;
  });
}

Error take_context(const char* name, ContextHandle context) {
  return call(name, [&](ProcessState&) {
    require(context == ContextHandle::primary, Error::invalid_context, "the handle is no context");
  });
}

Error take_device(const char* name, int device) {
  return call(name, [&](ProcessState&) { probe_device(device); });
}

}  // namespace

WAVECHECK_HIP_API Error hipDevicePrimaryCtxRetain(ContextHandle* context, int device) {
  return give_context(__func__, context, device);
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
  return answer(__func__, device == 0 ? Answer::context_in_use : Answer::no_such_device);
}

WAVECHECK_HIP_API Error hipCtxCreate(ContextHandle* context, u32 /*flags*/, int device) {
  return give_context(__func__, context, device);
}

WAVECHECK_HIP_API Error hipCtxGetCurrent(ContextHandle* context) {
  return give_context(__func__, context, 0);
}

WAVECHECK_HIP_API Error hipCtxPushCurrent(ContextHandle context) {
  return take_context(__func__, context);
}

WAVECHECK_HIP_API Error hipCtxPopCurrent(ContextHandle* context) {
  return call(__func__, [&](ProcessState&) { store_if_wanted(context, ContextHandle::primary); });
}

WAVECHECK_HIP_API Error hipCtxSetCurrent(ContextHandle context) {
  return take_context(__func__, context == ContextHandle::none ? ContextHandle::primary : context);
}

WAVECHECK_HIP_API Error hipCtxDestroy(ContextHandle context) {
  return release_call(__func__, context, [&](ProcessState&) {
    require(context == ContextHandle::primary, "the handle is no context");
  });
}

WAVECHECK_HIP_API Error hipCtxGetDevice(int* device) {
  return call(__func__, [&](ProcessState&) { at(device) = 0; });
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

WAVECHECK_HIP_API Error hipDeviceCanAccessPeer(int* can, int device, int peer) {
  return call(__func__, [&](ProcessState&) {
    probe_device(device);
    probe_device(peer);
    at(can) = 0;  // no device is its own peer
  });
}

WAVECHECK_HIP_API Error hipDeviceEnablePeerAccess(int /*peer*/, u32 flags) {
  if (flags != 0) return refuse(__func__, "the flags must be 0");
  return answer(__func__, Answer::no_such_device);
}

WAVECHECK_HIP_API Error hipDeviceDisablePeerAccess(int /*peer*/) {
  return answer(__func__, Answer::no_such_device);
}

WAVECHECK_HIP_API Error hipDeviceGetP2PAttribute(int* /*value*/, int /*attribute*/, int /*from*/,
                                                 int /*to*/) {
  return answer(__func__, Answer::no_such_device);
}

WAVECHECK_HIP_API Error hipExtGetLinkTypeAndHopCount(int from, int to, u32* /*type*/,
                                                     u32* /*hops*/) {
  return answer(__func__, from == to ? Answer::no_such_feature : Answer::no_such_device);
}

}  // namespace wavecheck::hip

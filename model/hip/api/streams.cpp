// Streams, and what can be put into them besides launches, copies and events.
#include <algorithm>

#include "model/hip/call.hpp"
#include "model/hip/work/requests.hpp"
#include "model/runtime/limits.hpp"

namespace wavecheck::hip {
namespace {

constexpr int kLeastPriority = 1, kGreatestPriority = -1;

Error call_back(const char* name, const HostCall& host, bool valid) {
  return call(name, [&](ProcessState& hip) {
    require(valid, "the function is null, or the flags are not 0");
    hip.streams.submit(host.stream, host);
  });
}

template <class Value>
Error write_value(const char* name, StreamHandle stream, Address address, Value value) {
  return call(name, [&](ProcessState& hip) {
    const Fill write{one_row(address, sizeof value), {1, 1, 1}, value, sizeof value};
    hip.streams.submit(stream, checked(hip, write));
  });
}

template <class Value>
Error await_value(const char* name, StreamHandle stream, Address address, Value value, u32 test,
                  Value mask) {
  return call(name, [&](ProcessState& hip) {
    const AwaitValue awaited{address, sizeof value, value, mask, AwaitValue::Test{test}};
    const runtime::Allocation* allocation = hip.device().find(address);
    require(allocation != nullptr && allocation->holds(address, sizeof value),
            "no allocation holds the value");
    require(address % sizeof value == 0, "the value is misaligned");
    require(awaited.test <= AwaitValue::Test::any_bit_clear, "the comparison is unknown");
    hip.streams.submit(stream, awaited);
  });
}

std::vector<u32> all_compute_units(ProcessState& hip) {
  const u32 count = runtime::multiprocessors(hip.device().target());
  std::vector<u32> mask(count / 32, ~0U);
  if (count % 32 != 0) mask.push_back((1U << count % 32) - 1);
  return mask;
}

}  // namespace

WAVECHECK_HIP_API Error hipStreamCreateWithPriority(StreamHandle* stream, u32 flags, int priority) {
  return call(__func__, [&](ProcessState& hip) {
    require_pointers(stream);
    require(flags <= kStreamNonBlocking, "the flags are not valid");
    *stream = hip.streams.create(flags != kStreamNonBlocking,
                                 std::clamp(priority, kGreatestPriority, kLeastPriority));
  });
}

WAVECHECK_HIP_API Error hipStreamCreateWithFlags(StreamHandle* stream, u32 flags) {
  return call_as(__func__, hipStreamCreateWithPriority, stream, flags, 0);
}

WAVECHECK_HIP_API Error hipStreamCreate(StreamHandle* stream) {
  return call_as(__func__, hipStreamCreateWithPriority, stream, 0, 0);
}

WAVECHECK_HIP_API Error hipExtStreamCreateWithCUMask(StreamHandle* stream, u32 words,
                                                     const u32* wanted) {
  return call(__func__, [&](ProcessState& hip) {
    require(stream != nullptr, Error::invalid_handle, "an argument is a null pointer");
    require(words != 0 && wanted != nullptr, "the mask is null or empty");
    std::vector<u32> mask = all_compute_units(hip);
    for (size_t i = 0; i < mask.size(); ++i) mask[i] &= i < words ? wanted[i] : 0;
    if (std::ranges::max(mask) == 0) mask.clear();
    *stream = hip.streams.create(true, 0, std::move(mask));
  });
}

WAVECHECK_HIP_API Error hipExtStreamGetCUMask(StreamHandle stream, u32 words, u32* mask) {
  return call(__func__, [&](ProcessState& hip) {
    const std::vector<u32> all = all_compute_units(hip);
    require(mask != nullptr && words >= all.size(), "the mask is null or too short");
    const std::vector<u32>& own = hip.streams[stream].compute_unit_mask;
    std::ranges::copy(own.empty() ? all : own, mask);
  });
}

WAVECHECK_HIP_API Error hipStreamDestroy(StreamHandle stream) {
  return release_call(__func__, stream, [&](ProcessState& hip) { hip.streams.destroy(stream); });
}

WAVECHECK_HIP_API Error hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return call(__func__, [&](ProcessState&) {
    store_if_wanted(least, kLeastPriority);
    store_if_wanted(greatest, kGreatestPriority);
  });
}

WAVECHECK_HIP_API Error hipStreamGetFlags(StreamHandle stream, u32* flags) {
  return call(__func__, [&](ProcessState& hip) {
    probe(abi_major() >= 7 || hip.streams.resolve(stream) != StreamHandle::null,
          Answer::no_such_feature);
    at(flags) = hip.streams[stream].timeline.is_blocking() ? 0 : kStreamNonBlocking;
  });
}

WAVECHECK_HIP_API Error hipStreamGetPriority(StreamHandle stream, int* priority) {
  return call(__func__, [&](ProcessState& hip) { at(priority) = hip.streams[stream].priority; });
}

WAVECHECK_HIP_API Error hipStreamGetId(StreamHandle stream, u64* id) {
  return call(__func__, [&](ProcessState& hip) { at(id) = hip.streams[stream].timeline.key; });
}

WAVECHECK_HIP_API Error hipStreamGetDevice(StreamHandle stream, int* device) {
  return call(__func__, [&](ProcessState& hip) {
    require_pointers(device);
    *device = static_cast<int>(hip.streams[stream].timeline.device);
  });
}

WAVECHECK_HIP_API int hipGetStreamDeviceId(StreamHandle stream) {
  int device = -1;
  call_as(__func__, hipStreamGetDevice, stream, &device);
  return device;
}

WAVECHECK_HIP_API Error hipStreamSynchronize(StreamHandle stream) {
  return call(__func__, [&](ProcessState& hip) { hip.synchronize(stream); });
}

WAVECHECK_HIP_API Error hipStreamQuery(StreamHandle stream) {
  const void* const caller = __builtin_return_address(0);
  return query_call(__func__,
                    [&](ProcessState& hip) { hip.query(hip.streams.awaited(stream), caller); });
}

WAVECHECK_HIP_API Error hipStreamAddCallback(StreamHandle stream,
                                             void (*callback)(StreamHandle, Error, void*),
                                             void* data, u32 flags) {
  return call_back(__func__, {nullptr, data, callback, stream}, callback != nullptr && flags == 0);
}

WAVECHECK_HIP_API Error hipLaunchHostFunc(StreamHandle stream, void (*function)(void*),
                                          void* data) {
  return call_back(__func__, {function, data, nullptr, stream}, function != nullptr);
}

WAVECHECK_HIP_API Error hipStreamWriteValue32(StreamHandle stream, Address address, u32 value,
                                              u32 /*flags*/) {
  return write_value(__func__, stream, address, value);
}

WAVECHECK_HIP_API Error hipStreamWriteValue64(StreamHandle stream, Address address, u64 value,
                                              u32 /*flags*/) {
  return write_value(__func__, stream, address, value);
}

WAVECHECK_HIP_API Error hipStreamWaitValue32(StreamHandle stream, Address address, u32 value,
                                             u32 test, u32 mask) {
  return await_value(__func__, stream, address, value, test, mask);
}

WAVECHECK_HIP_API Error hipStreamWaitValue64(StreamHandle stream, Address address, u64 value,
                                             u32 test, u64 mask) {
  return await_value(__func__, stream, address, value, test, mask);
}

}  // namespace wavecheck::hip

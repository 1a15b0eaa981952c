// Streams, events and callbacks. Work runs when it is submitted, so there is never any to wait for.
// But the race checker has to hear of all that would order it on a card.
#include <algorithm>
#include <bit>
#include <utility>

#include "model/hip/call.hpp"

namespace wavecheck::hip {
namespace {

constexpr int kLeastPriority = 1, kGreatestPriority = -1;
constexpr u32 kEventDisableTiming = 2;
constexpr u32 kKnownEventFlags = 0xe000'0007;
constexpr int kNotCapturing = 0;

Error synchronize(const char* name, StreamHandle stream) {
  return call(name, [&](Context& hip) {
    hip.device_on(stream);
    hip.wait_for_current_work();
  });
}

Error synchronize(const char* name, EventHandle event) {
  return call(name, [&](Context& hip) {
    const Event& awaited = hip.event(event);
    if (awaited.recorded) hip.device().streams().host_waits_for(awaited.mark);
  });
}

// A callback runs on the caller's thread, without the lock.
template <class Callback, class... Arguments>
Error call_back(const char* name, StreamHandle stream, Callback* callback, bool valid,
                Arguments... arguments) {
  const Error error = call(name, [&](Context& hip) {
    require(valid && callback != nullptr);
    hip.device_on(stream);
    hip.wait_for_current_work();  // the program may learn of it through the callback
  });
  if (error == Error::success) callback(arguments...);
  return error;
}

template <class Value>
Error write_value(const char* name, StreamHandle stream, Address address, Value value) {
  return call(name, [&](Context& hip) {
    runtime::Device& device = hip.device_on(stream);
    require(device.find(address) != nullptr);
    require(device.copy(address, std::bit_cast<Address>(&value), sizeof value, name));
  });
}

}  // namespace

WAVECHECK_HIP_API Error hipStreamCreateWithPriority(StreamHandle* stream, u32 flags, int priority) {
  return call(__func__, [&](Context& hip) {
    require(flags <= kStreamNonBlocking);
    at(stream) = StreamHandle{hip.new_handle()};
    hip.streams[*stream] = {flags, std::clamp(priority, kGreatestPriority, kLeastPriority)};
  });
}

WAVECHECK_HIP_API Error hipStreamCreateWithFlags(StreamHandle* stream, u32 flags) {
  return hipStreamCreateWithPriority(stream, flags, 0);
}

WAVECHECK_HIP_API Error hipStreamCreate(StreamHandle* stream) {
  return hipStreamCreateWithPriority(stream, 0, 0);
}

WAVECHECK_HIP_API Error hipStreamDestroy(StreamHandle stream) {
  return call(__func__, [&](Context& hip) {
    require(hip.streams.contains(stream), Error::invalid_handle);
    if (hip.has_device()) {
      hip.device_on(stream);
      hip.wait_for_current_work();
    }
    hip.streams.erase(stream);
  });
}

WAVECHECK_HIP_API Error hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return call(__func__, [&](Context&) {
    store_if_wanted(least, kLeastPriority);
    store_if_wanted(greatest, kGreatestPriority);
  });
}

WAVECHECK_HIP_API Error hipStreamGetFlags(StreamHandle stream, u32* flags) {
  return call(__func__, [&](Context& hip) { at(flags) = hip.stream(stream).flags; });
}

WAVECHECK_HIP_API Error hipStreamGetPriority(StreamHandle stream, int* priority) {
  return call(__func__, [&](Context& hip) { at(priority) = hip.stream(stream).priority; });
}

WAVECHECK_HIP_API Error hipStreamGetId(StreamHandle stream, StreamHandle* id) {
  return call(__func__, [&](Context& hip) {
    hip.stream(stream);
    at(id) = stream;
  });
}

WAVECHECK_HIP_API Error hipStreamGetDevice(StreamHandle stream, int* device) {
  return call(__func__, [&](Context& hip) {
    hip.stream(stream);
    at(device) = 0;
  });
}

WAVECHECK_HIP_API int hipGetStreamDeviceId(StreamHandle stream) {
  int device = -1;
  hipStreamGetDevice(stream, &device);
  return device;
}

WAVECHECK_HIP_API Error hipStreamSynchronize(StreamHandle stream) {
  return synchronize(__func__, stream);
}

WAVECHECK_HIP_API Error hipStreamQuery(StreamHandle stream) {
  return synchronize(__func__, stream);
}

WAVECHECK_HIP_API Error hipStreamWaitEvent(StreamHandle stream, EventHandle event, u32 flags) {
  return call(__func__, [&](Context& hip) {
    require(flags == 0);
    const Event& awaited = hip.event(event);
    hip.device_on(stream).streams().wait_for(awaited.mark);
  });
}

WAVECHECK_HIP_API Error hipStreamAddCallback(StreamHandle stream,
                                             void (*callback)(StreamHandle, Error, void*),
                                             void* data, u32 flags) {
  return call_back(__func__, stream, callback, flags == 0, stream, Error::success, data);
}

WAVECHECK_HIP_API Error hipLaunchHostFunc(StreamHandle stream, void (*callback)(void*),
                                          void* data) {
  return call_back(__func__, stream, callback, true, data);
}

WAVECHECK_HIP_API Error hipStreamWriteValue32(StreamHandle stream, Address address, u32 value,
                                              u32 /*flags*/) {
  return write_value(__func__, stream, address, value);
}

WAVECHECK_HIP_API Error hipStreamWriteValue64(StreamHandle stream, Address address, u64 value,
                                              u32 /*flags*/) {
  return write_value(__func__, stream, address, value);
}

// Libraries ask this before they allocate. Starting a capture is unsupported, so none is under way.
WAVECHECK_HIP_API Error hipStreamIsCapturing(StreamHandle stream, int* status) {
  return call(__func__, [&](Context& hip) {
    hip.stream(stream);
    at(status) = kNotCapturing;
  });
}

// The further results of these two are defined only during a capture.
WAVECHECK_HIP_API Error hipStreamGetCaptureInfo(StreamHandle stream, int* status) {
  return hipStreamIsCapturing(stream, status);
}

WAVECHECK_HIP_API Error hipStreamGetCaptureInfo_v2(StreamHandle stream, int* status) {
  return hipStreamIsCapturing(stream, status);
}

WAVECHECK_HIP_API Error hipThreadExchangeStreamCaptureMode(int* mode) {
  thread_local int current = 0;
  return call(__func__, [&](Context&) { std::swap(at(mode), current); });
}

WAVECHECK_HIP_API Error hipEventCreateWithFlags(EventHandle* event, u32 flags) {
  return call(__func__, [&](Context& hip) {
    require((flags & ~kKnownEventFlags) == 0);
    at(event) = EventHandle{hip.new_handle()};
    hip.events[*event] = {flags};
  });
}

WAVECHECK_HIP_API Error hipEventCreate(EventHandle* event) {
  return hipEventCreateWithFlags(event, 0);
}

WAVECHECK_HIP_API Error hipEventDestroy(EventHandle event) {
  return call(__func__,
              [&](Context& hip) { require(hip.events.erase(event) != 0, Error::invalid_handle); });
}

WAVECHECK_HIP_API Error hipEventRecord(EventHandle event, StreamHandle stream) {
  return call(__func__, [&](Context& hip) {
    hip.device_on(stream);
    hip.record(event);
  });
}

// The one flag matters only during a capture.
WAVECHECK_HIP_API Error hipEventRecordWithFlags(EventHandle event, StreamHandle stream,
                                                u32 /*flags*/) {
  return hipEventRecord(event, stream);
}

WAVECHECK_HIP_API Error hipEventSynchronize(EventHandle event) {
  return synchronize(__func__, event);
}

WAVECHECK_HIP_API Error hipEventQuery(EventHandle event) { return synchronize(__func__, event); }

// The time that the model took, which says nothing about a GPU.
WAVECHECK_HIP_API Error hipEventElapsedTime(float* milliseconds, EventHandle start,
                                            EventHandle stop) {
  return call(__func__, [&](Context& hip) {
    const auto time_of = [&](EventHandle handle) {
      const Event& event = hip.event(handle);
      require(event.recorded && (event.flags & kEventDisableTiming) == 0, Error::invalid_handle);
      return *event.recorded;
    };
    at(milliseconds) =
        std::chrono::duration<float, std::milli>(time_of(stop) - time_of(start)).count();
  });
}

}  // namespace wavecheck::hip

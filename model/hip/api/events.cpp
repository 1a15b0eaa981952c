// Events.
#include <bit>

#include "model/hip/call.hpp"
#include "model/hip/work/shared_event.hpp"

namespace wavecheck::hip {
namespace {

constexpr u32 kDisableTiming = 2, kInterprocess = 4;
constexpr u32 kScopeFlags = 0xe000'0000, kKnownFlags = kScopeFlags | 7;
// Of a record or a wait: in a capture it stays a node, instead of becoming a dependency.
constexpr u32 kExternal = 1;

// Null if it has never been recorded.
Ticket ticket_of(ProcessState& hip, EventHandle handle) {
  Event& event = hip.event(handle);
  if (hip.streams.is_capturing(event.frontier)) {
    Streams::spoil(*event.frontier.capture, Error::captured_event,
                   "the event was recorded in a capture, so it has not happened");
  }
  return hip.streams.latest_recording(event);
}

// Returns whether the call has become a node.
bool capture_if_external(ProcessState& hip, StreamHandle stream, NodeType type, EventHandle event,
                         u32 flags) {
  hip.event(event);
  require(flags <= kExternal, "the flags are not valid");
  if (flags != kExternal || !hip.streams[stream].is_captured()) return false;
  hip.streams.capture(stream, {.type = type, .event = event});
  return true;
}

}  // namespace

WAVECHECK_HIP_API Error hipEventCreateWithFlags(EventHandle* event, u32 flags) {
  return call(__func__, [&](ProcessState& hip) {
    require((flags & ~kKnownFlags) == 0 && std::popcount(flags & kScopeFlags) <= 1 &&
                (flags & (kInterprocess | kDisableTiming)) != kInterprocess,
            "the flags are not valid");
    at(event) = EventHandle{hip.new_handle()};
    hip.events[*event] = {
        .flags = flags,
        .device = hip.call.device,
        .shared = (flags & kInterprocess) != 0 ? std::make_shared<SharedEvent>() : nullptr};
  });
}

WAVECHECK_HIP_API Error hipEventCreate(EventHandle* event) {
  return call_as(__func__, hipEventCreateWithFlags, event, 0);
}

WAVECHECK_HIP_API Error hipEventDestroy(EventHandle event) {
  return release_call(__func__, event, [&](ProcessState& hip) {
    require(event != EventHandle::none, Error::invalid_handle, "the event is null");
    require(hip.events.erase(event) != 0, Error::context_is_destroyed,
            "the event has been destroyed already, or was never created");
  });
}

WAVECHECK_HIP_API Error hipEventRecordWithFlags(EventHandle event, StreamHandle stream, u32 flags) {
  return call(__func__, [&](ProcessState& hip) {
    if (!capture_if_external(hip, stream, NodeType::record_event, event, flags))
      hip.streams.record(event, stream);
  });
}

WAVECHECK_HIP_API Error hipEventRecord(EventHandle event, StreamHandle stream) {
  return call(__func__, [&](ProcessState& hip) { hip.streams.record(event, stream); });
}

WAVECHECK_HIP_API Error hipStreamWaitEvent(StreamHandle stream, EventHandle event, u32 flags) {
  return call(__func__, [&](ProcessState& hip) {
    hip.streams.require_alive(stream, Error::invalid_handle);
    if (!capture_if_external(hip, stream, NodeType::wait_event, event, flags))
      hip.streams.wait_for(event, stream);
  });
}

WAVECHECK_HIP_API Error hipEventSynchronize(EventHandle event) {
  return call(__func__, [&](ProcessState& hip) {
    if (const Ticket ticket = ticket_of(hip, event)) hip.synchronize(ticket);
  });
}

WAVECHECK_HIP_API Error hipEventQuery(EventHandle event) {
  const void* const caller = __builtin_return_address(0);
  return query_call(__func__, [&](ProcessState& hip) { hip.query(ticket_of(hip, event), caller); });
}

// The time that the model took, which says nothing about a GPU.
WAVECHECK_HIP_API Error hipEventElapsedTime(float* milliseconds, EventHandle start,
                                            EventHandle stop) {
  return call(__func__, [&](ProcessState& hip) {
    require_pointers(milliseconds);
    const auto timed = [&](EventHandle handle) {
      const Event& event = hip.event(handle);
      require(event.ticket != nullptr, Error::invalid_handle, "an event has not been recorded");
      require((event.flags & kDisableTiming) == 0, Error::invalid_handle,
              "an event was created with hipEventDisableTiming");
      return event.ticket;
    };
    const Ticket first = timed(start), last = timed(stop);
    require(hip.event(start).device == hip.event(stop).device, Error::invalid_handle,
            "the events are of different devices");
    hip.query(last);
    hip.query(first);
    *milliseconds =
        std::chrono::duration<float, std::milli>(last->ended_at - first->ended_at).count();
  });
}

WAVECHECK_HIP_API Error hipIpcGetEventHandle(IpcHandle* handle, EventHandle event) {
  return call(__func__, [&](ProcessState& hip) {
    require(handle != nullptr && event != EventHandle::none, "the handle or the event is null");
    const std::shared_ptr<SharedEvent>& shared = hip.event(event).shared;
    require(shared != nullptr, Error::invalid_configuration,
            "the event was not created with hipEventInterprocess");
    *handle = shared->handle();
  });
}

WAVECHECK_HIP_API Error hipIpcOpenEventHandle(EventHandle* event, IpcHandle handle) {
  return call(__func__, [&](ProcessState& hip) {
    require_pointers(event);
    auto shared = std::make_shared<SharedEvent>(handle);
    *event = EventHandle{hip.new_handle()};
    hip.events[*event] = {.flags = kInterprocess | kDisableTiming,
                          .device = hip.call.device,
                          .shared = std::move(shared)};
  });
}

}  // namespace wavecheck::hip

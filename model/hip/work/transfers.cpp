#include "model/hip/work/transfers.hpp"

#include <bit>
#include <optional>

#include "model/hip/failure.hpp"
#include "model/hip/work/requests.hpp"

namespace wavecheck::hip {
namespace {

// Where versions of ROCm differ, these rules wait: a wait too few would be a false race.

enum class Memory { device, host, always_awaited };

Memory memory_of(ProcessState& hip, const Rows& rows) {
  const runtime::Allocation* allocation = hip.device().find(rows.at(0, 0));
  if (allocation == nullptr) return Memory::always_awaited;  // pageable
  const auto buffer = hip.buffers.find(allocation->address);
  if (buffer != hip.buffers.end() && buffer->second.synchronous_copies)
    return Memory::always_awaited;
  return memory::is_device_address(allocation->address) ? Memory::device : Memory::host;
}

// The device that holds it, if one does.
std::optional<u32> device_of(ProcessState& hip, const Rows& rows) {
  const runtime::Allocation* allocation = hip.device().find(rows.at(0, 0));
  if (allocation == nullptr || allocation->device == runtime::Allocation::kOfHost) return {};
  return allocation->device;
}

bool is_between_devices(ProcessState& hip, const Copy& copy) {
  const auto from = device_of(hip, copy.source), to = device_of(hip, copy.destination);
  return from && to && from != to;
}

bool waits_for(ProcessState& hip, const Copy& copy, CopyForm form, bool is_held_up, bool is_async) {
  const bool by_name = !is_async;
  if (copy.extent.is_empty()) return by_name;
  const Memory from = memory_of(hip, copy.source), to = memory_of(hip, copy.destination);
  if (from == Memory::always_awaited || to == Memory::always_awaited) return true;
  if (from != to) return by_name;
  if (is_between_devices(hip, copy)) return by_name && form != CopyForm::peer;
  if (from == Memory::device)
    return by_name && form == CopyForm::pitched && copy.direction != Direction::device_to_device;
  // HIP 7 waits for any copy within the host. An older program may count on not being held up.
  return by_name || abi_major() >= 7 || !is_held_up;
}

bool waits_for(ProcessState& hip, const Fill& fill, bool is_held_up) {
  if (fill.extent.is_empty() || memory_of(hip, fill.destination) != Memory::device) return true;
  const Address start = fill.destination.memory.start;
  const auto buffer = hip.buffers.find(start);
  // Flags make memory fine-grained or uncached.
  if (buffer != hip.buffers.end()) return buffer->second.flags != 0;
  // Where a variable starts is not known here, so its fill is not held up either.
  return hip.device().find(start)->kind == runtime::MemoryKind::device || !is_held_up;
}

// ROCm copies pageable memory to a staging buffer, and need not wait for the stream then. The
// program may count on that if the stream is waiting for what it does next.
bool stage(ProcessState& hip, const Copy& copy, const Timeline& timeline) {
  if (hip.device().find(copy.source.at(0, 0)) != nullptr ||
      memory_of(hip, copy.destination) != Memory::device)
    return false;
  const auto* const source = std::bit_cast<const std::byte*>(copy.source.at(0, 0));
  const auto staged = std::make_shared<std::vector<std::byte>>(source, source + copy.extent.width);
  hip.queue.submit(timeline, linear_copy(copy.destination.at(0, 0),
                                         std::bit_cast<Address>(staged->data()), staged->size()));
  hip.queue.submit(timeline, Marker{staged});
  return true;
}

// A copy that is not between devices belongs to the one that holds the memory. If the stream is
// another's, ROCm gives it to that device's null stream. That stream also waits for hipMemcpyPeer.
void submit_across_devices(ProcessState& hip, const Copy& copy, CopyForm form, Queueing queueing,
                           const Timeline& timeline) {
  const auto from = device_of(hip, copy.source), to = device_of(hip, copy.destination);
  const Timeline owners{.device = to.value_or(from.value_or(timeline.device))};
  const bool is_foreign = owners.device != timeline.device;
  const bool moves = is_foreign && !is_between_devices(hip, copy);
  const Ticket before = moves ? hip.queue.graph().all_before_next_of(owners) : nullptr;
  const Ticket copied = hip.queue.submit(timeline, copy, {before});
  if (moves || (is_foreign && form == CopyForm::peer && !queueing.is_async))
    hip.queue.mark(owners, {copied});
}

// Nothing if the work is captured instead.
std::optional<Timeline> timeline_or_capture(ProcessState& hip, const Work& work,
                                            Queueing queueing) {
  const auto [stream, is_async] = queueing;
  if (!is_async || !hip.streams[stream].is_captured()) return hip.streams.uncaptured(stream);
  hip.streams.submit(stream, work);
  return std::nullopt;
}

}  // namespace

void transfer(ProcessState& hip, const Copy& copy, CopyForm form, Queueing queueing) {
  const auto is_pageable = [&](const Rows& rows) {
    return hip.device().find(rows.at(0, 0)) == nullptr;
  };
  require(form == CopyForm::pitched || copy.extent.is_empty() ||
              copy.direction == Direction::host_to_host || copy.direction == Direction::inferred ||
              !is_pageable(copy.source) || !is_pageable(copy.destination),
          "the kind of copy names the device, but both pointers are to plain host memory");
  const std::optional<Timeline> timeline = timeline_or_capture(hip, copy, queueing);
  if (!timeline) return;
  const bool is_held_up = hip.queue.graph().is_held_up(*timeline);
  if (is_held_up && queueing.is_async && form == CopyForm::linear && !copy.extent.is_empty() &&
      stage(hip, copy, *timeline))
    return;
  if (device_count() == 1)
    hip.queue.submit(*timeline, copy);
  else
    submit_across_devices(hip, copy, form, queueing, *timeline);
  if (waits_for(hip, copy, form, is_held_up, queueing.is_async)) hip.synchronize(queueing.stream);
}

void transfer(ProcessState& hip, const Fill& fill, Queueing queueing) {
  const std::optional<Timeline> timeline = timeline_or_capture(hip, fill, queueing);
  if (!timeline) return;
  const bool is_held_up = hip.queue.graph().is_held_up(*timeline);
  hip.queue.submit(*timeline, fill);
  if (!queueing.is_async && waits_for(hip, fill, is_held_up)) hip.synchronize(queueing.stream);
}

}  // namespace wavecheck::hip

#include "model/hip/work/transfers.hpp"

#include "model/hip/failure.hpp"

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

bool waits_for(ProcessState& hip, const Copy& copy, CopyForm form, Timeline timeline,
               bool is_async) {
  const bool by_name = !is_async;
  if (copy.extent.is_empty()) return by_name;
  const Memory from = memory_of(hip, copy.source), to = memory_of(hip, copy.destination);
  if (from == Memory::always_awaited || to == Memory::always_awaited) return true;
  if (from != to) return by_name;
  if (from == Memory::device)
    return by_name && form == CopyForm::pitched && copy.direction != Direction::device_to_device;
  // HIP 7 waits for any copy within the host. An older program may count on not being held up.
  return by_name || abi_major() >= 7 || !hip.queue.is_held(timeline);
}

bool waits_for(ProcessState& hip, const Fill& fill, Timeline timeline) {
  if (fill.extent.is_empty() || memory_of(hip, fill.destination) != Memory::device) return true;
  const Address start = fill.destination.memory.start;
  const auto buffer = hip.buffers.find(start);
  // Flags make memory fine-grained or uncached.
  if (buffer != hip.buffers.end()) return buffer->second.flags != 0;
  // Where a variable starts is not known here, so its fill is not held up either.
  return hip.device().find(start)->kind == runtime::MemoryKind::device ||
         !hip.queue.is_held(timeline);
}

template <class Waits>
void submit(ProcessState& hip, Work work, Queueing queueing, const Waits& waits) {
  const auto [stream, is_async] = queueing;
  if (!is_async) hip.streams.uncaptured(stream);
  hip.streams.submit(stream, std::move(work));
  const Stream& own = hip.streams[stream];
  if (!own.is_captured() && waits(own.timeline)) hip.synchronize(stream);
}

}  // namespace

void transfer(ProcessState& hip, const Copy& copy, CopyForm form, Queueing queueing) {
  const auto is_pageable = [&](const Rows& rows) {
    return hip.device().find(rows.at(0, 0)) == nullptr;
  };
  require(form != CopyForm::linear || copy.extent.is_empty() ||
              copy.direction == Direction::host_to_host || copy.direction == Direction::inferred ||
              !is_pageable(copy.source) || !is_pageable(copy.destination),
          "the kind of copy names the device, but both pointers are to plain host memory");
  submit(hip, copy, queueing, [&](Timeline timeline) {
    return waits_for(hip, copy, form, timeline, queueing.is_async);
  });
}

void transfer(ProcessState& hip, const Fill& fill, Queueing queueing) {
  submit(hip, fill, queueing,
         [&](Timeline timeline) { return !queueing.is_async && waits_for(hip, fill, timeline); });
}

}  // namespace wavecheck::hip

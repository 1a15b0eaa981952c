#include "model/hip/work/transfers.hpp"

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

bool waits_for(ProcessState& hip, const Copy& copy, CopyForm form, Timeline timeline) {
  const bool by_name = !hip.is_asynchronous_call();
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
  if (hip.is_asynchronous_call()) return false;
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
void submit(ProcessState& hip, Work work, StreamHandle stream, const Waits& waits) {
  if (!hip.is_asynchronous_call()) hip.streams.uncaptured(stream);
  hip.streams.submit(stream, std::move(work));
  const Stream& own = hip.streams[stream];
  if (!own.is_captured() && waits(own.timeline)) hip.synchronize(stream);
}

}  // namespace

void transfer(ProcessState& hip, const Copy& copy, CopyForm form, StreamHandle stream) {
  submit(hip, copy, stream,
         [&](Timeline timeline) { return waits_for(hip, copy, form, timeline); });
}

void transfer(ProcessState& hip, const Fill& fill, StreamHandle stream) {
  submit(hip, fill, stream, [&](Timeline timeline) { return waits_for(hip, fill, timeline); });
}

}  // namespace wavecheck::hip

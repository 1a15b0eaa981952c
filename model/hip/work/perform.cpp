#include "model/hip/work/perform.hpp"

#include <atomic>
#include <span>
#include <stdexcept>

#include "model/hip/state/process_state.hpp"

namespace wavecheck::hip {
namespace {

void launch(ProcessState& hip, const LaunchRequest& work, const char* call_name) {
  if (work.loaded.expired())
    throw std::invalid_argument("a graph launches a kernel whose module has been unloaded");
  try {
    hip.launch(work);
  } catch (const runtime::KernelMisuse& misuse) {
    // The call has succeeded by now, so it has no error to return.
    hip.device().report_api_error(call_name, {}, misuse.what());
  }
}

// Ranges are checked when they are asked for, so a row fails only if its memory has gone since.
// That is a finding.
template <class Row>
void for_each_row(const Extent& extent, const Row& row) {
  if (extent.is_empty()) return;
  for (size_t z = 0; z < extent.depth; ++z)
    for (size_t y = 0; y < extent.height; ++y)
      if (!row(y, z)) return;
}

template <class Value>
u64 load(std::byte* data) {
  return std::atomic_ref(*reinterpret_cast<Value*>(data)).load();
}

}  // namespace

void perform(ProcessState& hip, const Work& work, const char* call_name) {
  runtime::Device& device = hip.device();
  if (const auto* kernel = std::get_if<LaunchRequest>(&work)) {
    launch(hip, *kernel, call_name);
  } else if (const auto* copy = std::get_if<Copy>(&work)) {
    for_each_row(copy->extent, [&](size_t y, size_t z) {
      return device.copy(copy->destination.at(y, z), copy->source.at(y, z), copy->extent.width,
                         call_name);
    });
  } else if (const auto* fill = std::get_if<Fill>(&work)) {
    const auto pattern = std::as_bytes(std::span(&fill->value, 1)).first(fill->element_bytes);
    for_each_row(fill->extent, [&](size_t y, size_t z) {
      return device.fill(fill->destination.at(y, z), pattern, fill->extent.width, call_name);
    });
  } else if (const auto* release = std::get_if<Release>(&work)) {
    device.end_use(release->address);
    if (!release->stays) device.discard(release->address);
  }
}

bool has_come(const runtime::Device& device, const AwaitValue& awaited) {
  const runtime::Allocation* allocation = device.find(awaited.address);
  if (allocation == nullptr)
    throw std::invalid_argument("a stream waits for a value in memory that has been freed");
  std::byte* const data = allocation->data + (awaited.address - allocation->address);
  const u64 seen = (awaited.bytes == 4 ? load<u32>(data) : load<u64>(data)) & awaited.mask;
  switch (awaited.test) {
    using enum AwaitValue::Test;
    case at_least: return seen >= awaited.value;
    case equal: return seen == awaited.value;
    case any_bit_set: return (seen & awaited.value) != 0;
    case any_bit_clear: break;
  }
  return (~(seen | awaited.value) & awaited.mask) != 0;
}

}  // namespace wavecheck::hip

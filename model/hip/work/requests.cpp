#include "model/hip/work/requests.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <string>

#include "model/finding/text.hpp"
#include "model/hip/failure.hpp"
#include "model/runtime/arguments.hpp"
#include "model/runtime/limits.hpp"
#include "model/target/unsupported.hpp"

namespace wavecheck::hip {
namespace {

using runtime::Kernel;
using wave::AccessKind;

std::span<const std::byte> buffer_in(void** extra) {
  constexpr Address kBufferPointer = 1, kBufferSize = 2, kEnd = 3;
  const auto has = [&](int index, Address key) {
    return std::bit_cast<Address>(extra[index]) == key;
  };
  require(
      has(0, kBufferPointer) && has(2, kBufferSize) && has(4, kEnd),
      "`extra` must hold the buffer's pointer, its size and HIP_LAUNCH_PARAM_END, in that order");
  const size_t bytes = at(static_cast<const size_t*>(extra[3]));
  return {static_cast<const std::byte*>(extra[1]), extra[1] != nullptr ? bytes : 0};
}

std::vector<std::byte> bytes_of(const Kernel& kernel, KernelArguments arguments) {
  if (arguments.extra == nullptr) return runtime::arguments_at(kernel, arguments.pointers);
  if (arguments.pointers != nullptr) {
    throw Failure{Error::invalid_value, "cannot launch " +
                                            finding::shorten_name(kernel.display_name) +
                                            ": both `kernelParams` and `extra` are given"};
  }
  // As on ROCm, what the buffer lacks is zero. Hand-written kernels declare padding that their
  // callers leave out.
  const std::span<const std::byte> given = buffer_in(arguments.extra);
  std::vector<std::byte> bytes(kernel.info.explicit_bytes());
  require(bytes.empty() || !given.empty(), "the kernel has arguments, but the buffer is empty");
  std::copy_n(given.begin(), std::min(given.size(), bytes.size()), bytes.begin());
  return bytes;
}

void require_resident(const runtime::Device& device, const Kernel& kernel,
                      const runtime::LaunchShape& shape) {
  const auto size = static_cast<u32>(shape.workgroup.volume());
  const u64 room = runtime::filling_grid(device.target(), kernel, size, shape.dynamic_lds_bytes);
  if (shape.grid.volume() <= room) return;
  throw Failure{Error::cooperative_launch_too_large,
                fmt::format("cannot launch {}: its {} workgroups cannot all be resident; {} can",
                            finding::shorten_name(kernel.display_name),
                            finding::with_commas(shape.grid.volume()), finding::with_commas(room))};
}

// a * b + c, or the largest size if that is more.
size_t saturated(size_t a, size_t b, size_t c) {
  size_t result = 0;
  const bool overflows =
      __builtin_mul_overflow(a, b, &result) || __builtin_add_overflow(result, c, &result);
  return overflows ? SIZE_MAX : result;
}

// From the first byte of the first row to the last of the last.
void require_allocated(ProcessState& hip, AccessKind kind, const Rows& rows, const Extent& extent) {
  const size_t first_row = saturated(rows.origin.z, rows.memory.height, rows.origin.y);
  const size_t offset = saturated(first_row, rows.memory.pitch, rows.origin.x);
  require(offset <= SIZE_MAX - rows.memory.start,
          "the position overflows the address");  // or the first address would wrap
  const size_t last_row = saturated(extent.depth - 1, rows.memory.height, extent.height - 1);
  const size_t bytes = saturated(last_row, rows.memory.pitch, extent.width);
  probe(hip.device().check_range(kind, rows.at(0, 0), bytes, hip.call.name),
        Answer::range_reported);
}

// A box that leaves its row or its slice would wrap into the next.
void require_inside(const Rows& rows, const Extent& extent) {
  require(saturated(1, rows.origin.x, extent.width) <= rows.memory.pitch,
          "the box is wider than the pitch");
  const bool has_slices = extent.depth > 1 || rows.origin.z != 0;
  require(!has_slices || saturated(1, rows.origin.y, extent.height) <= rows.memory.height,
          "the box is higher than a slice");
}

Address within_symbol(ProcessState& hip, AccessKind kind, Address symbol, size_t offset,
                      size_t bytes) {
  const runtime::Global global = hip.symbol(symbol);
  probe(hip.device().check_variable(kind, global, offset, bytes, hip.call.name),
        Answer::range_reported);
  return global.address + offset;
}

}  // namespace

void check_launch(ProcessState& hip, const Kernel& kernel, const runtime::LaunchShape& shape) {
  hip.device().check_launch(kernel, shape);
  if (shape.cooperative) require_resident(hip.device(), kernel, shape);
}

LaunchRequest checked_launch(ProcessState& hip, const Kernel& kernel,
                             const runtime::LaunchShape& shape, KernelArguments arguments) {
  check_launch(hip, kernel, shape);
  return {&kernel, kernel.lifetime, shape, bytes_of(kernel, arguments), hip.call.device};
}

Copy checked(ProcessState& hip, const Copy& copy) {
  using enum Direction;
  require((copy.direction >= host_to_host && copy.direction <= inferred) ||
              copy.direction == device_without_compute_units,
          Error::invalid_direction, "the kind of copy is unknown");
  if (copy.extent.is_empty()) return copy;
  for (const Rows& side : {copy.source, copy.destination}) {
    require(side.memory.start != 0, "the source or the destination is null");
    require(copy.extent.width <= side.memory.pitch, Error::invalid_pitch,
            "the width is greater than the pitch");
    require_inside(side, copy.extent);
  }
  require_allocated(hip, AccessKind::read, copy.source, copy.extent);
  require_allocated(hip, AccessKind::write, copy.destination, copy.extent);
  return copy;
}

Copy checked(ProcessState& hip, const Memcpy3D& parameters) {
  const auto& [source, destination, extent, direction] = parameters;
  if (source.array != nullptr || destination.array != nullptr) refuse_array(hip);
  return checked(hip, Copy{{destination.memory, destination.origin},
                           {source.memory, source.origin},
                           extent,
                           direction});
}

Fill checked(ProcessState& hip, const Fill& fill) {
  if (fill.extent.is_empty()) return fill;
  const Address start = fill.destination.memory.start;
  // Plain host memory is refused. A stray device address goes on, to become a finding.
  require(memory::is_device_address(start) || hip.device().find(start) != nullptr,
          "the memory is neither device memory nor pinned or registered");
  const Extent bytes{saturated(fill.extent.width, fill.element_bytes, 0), fill.extent.height,
                     fill.extent.depth};
  require_inside(fill.destination, bytes);
  require_allocated(hip, AccessKind::write, fill.destination, bytes);
  return fill;
}

Copy checked_to_symbol(ProcessState& hip, Address symbol, Address from, size_t bytes, size_t offset,
                       Direction direction) {
  require(direction != Direction::host_to_host && direction != Direction::device_to_host,
          Error::invalid_direction, "the kind of copy does not end on the device");
  const Address to = within_symbol(hip, AccessKind::write, symbol, offset, bytes);
  return checked(hip, linear_copy(to, from, bytes, direction));
}

Copy checked_from_symbol(ProcessState& hip, Address to, Address symbol, size_t bytes, size_t offset,
                         Direction direction) {
  require(direction != Direction::host_to_host && direction != Direction::host_to_device,
          Error::invalid_direction, "the kind of copy does not start on the device");
  const Address from = within_symbol(hip, AccessKind::read, symbol, offset, bytes);
  return checked(hip, linear_copy(to, from, bytes, direction));
}

void refuse_array(const ProcessState& hip) {
  throw Unsupported(hip.call.name + std::string(" with an array is not modelled"));
}

}  // namespace wavecheck::hip

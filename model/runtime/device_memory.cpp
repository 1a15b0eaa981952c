// A device's allocations, copies and fills.
#include <fmt/core.h>

#include "model/finding/text.hpp"
#include "model/runtime/host_protection.hpp"
#include "model/runtime/system.hpp"

namespace wavecheck::runtime {
namespace {

using finding::bytes_text;
using wave::AccessKind;
using Cause = Refused::Cause;

bool is_freeable(const Allocation* allocation) {
  return allocation != nullptr && allocation->kind != MemoryKind::code &&
         allocation->kind != MemoryKind::runtime && allocation->kind != MemoryKind::grid_barrier;
}

}  // namespace

u64 Device::allocate(MemoryKind kind, u64 bytes, std::string name) {
  const bool on_device = kind == MemoryKind::device;
  if (!on_device && kind != MemoryKind::pinned && kind != MemoryKind::managed)
    throw Refused(Cause::bad_arguments, "only device, pinned and managed memory can be allocated");
  const u64 available = on_device ? free_bytes() : target().memory_bytes;
  if (bytes > available)
    throw Refused(Cause::out_of_memory,
                  fmt::format("cannot allocate {}: {} has {} free", bytes_text(bytes),
                              target().name, bytes_text(available)));
  try {
    const u64 address = system_->memory.allocate(kind, bytes, std::move(name)).address;
    if (on_device) {
      system_->memory.set_access(address, ordinal_, 0);
      system_->gpus[ordinal_].used_bytes += bytes;
    }
    return address;
  } catch (const std::bad_alloc&) {
    throw Refused(Cause::out_of_memory,
                  fmt::format("cannot allocate {}: the host refused", bytes_text(bytes)));
  }
}

void Device::register_host_memory(void* start, u64 bytes, std::string name, bool writable) {
  const auto address = reinterpret_cast<u64>(start);
  const std::string what = fmt::format("cannot register {} at {:#x}", bytes_text(bytes), address);
  const bool is_range = bytes != 0 && address != 0 && !memory::is_device_address(address) &&
                        bytes <= memory::kDeviceBegin - address;
  const Protection protection =
      is_range ? host_protection(address, address + bytes) : Protection::none;
  if (protection == Protection::none)
    throw Refused(Cause::bad_pointer, what + ": that is no range of the host's memory");
  if (system_->memory.register_host(static_cast<std::byte*>(start), bytes, std::move(name),
                                    writable && protection == Protection::read_and_write) ==
      nullptr)
    throw Refused(Cause::already_registered, what + ": some of it is pinned or registered already");
}

const Allocation& Device::adopt(std::span<std::byte> data, std::string name, bool keeps_address) {
  const Allocation& allocation = system_->memory.adopt(data, std::move(name), keeps_address);
  system_->memory.set_access(allocation.address, ordinal_, 0);
  system_->gpus[ordinal_].used_bytes += allocation.size;
  return allocation;
}

void Device::rename(u64 address, std::string name) {
  system_->memory.rename(address, std::move(name));
}

void Device::free(u64 address) {
  end_use(address);
  discard(address);
}

void Device::begin_use(u64 address, std::string_view call) {
  if (const Allocation* allocation = system_->memory.starting_at(address))
    system_->announce({AccessKind::write, address, allocation->size, call});
}

void Device::end_use(u64 address) {
  if (const Allocation* allocation = system_->memory.starting_at(address); is_freeable(allocation))
    system_->announce({AccessKind::write, address, allocation->size, "free"});
}

void Device::discard(u64 address) {
  memory::AddressSpace& memory = system_->memory;
  const Allocation* allocation = memory.starting_at(address);
  if (is_freeable(allocation)) {
    if (allocation->device != Allocation::kOfHost)
      system_->gpus[allocation->device].used_bytes -= allocation->size;
    for (wave::Observer* observer : system_->observers) observer->allocation_ends(*allocation);
    return memory.free(address);
  }
  const auto [nearest, freed] = memory.nearest(address);
  const std::string reason = nearest == nullptr || !nearest->holds(address, 0)
                                 ? "no allocation starts there"
                             : freed ? nearest->name + " has been freed already"
                                     : "it points into " + nearest->name;
  throw Refused(Cause::bad_pointer, fmt::format("cannot free {:#x}: {}", address, reason));
}

const Allocation* Device::find(u64 address) const { return system_->memory.find(address); }

u64 Device::free_bytes() const {
  return target().memory_bytes - system_->gpus[ordinal_].used_bytes;
}

bool Device::copy(u64 destination, u64 source, u64 bytes, std::string_view call) {
  return system_->copy({AccessKind::read, source, bytes, call}, destination);
}

void Device::hand_back(u64 destination, u64 source, u64 bytes, std::string_view call) {
  system_->copy({AccessKind::read, source, bytes, call, true}, destination);
}

bool Device::fill(u64 destination, std::span<const std::byte> pattern, u64 count,
                  std::string_view call) {
  u64 bytes = 0;
  if (__builtin_mul_overflow(pattern.size(), count, &bytes)) bytes = ~u64{0};
  const wave::HostAccess access{AccessKind::write, destination, bytes, call};
  if (!system_->admits(access)) return false;
  system_->announce(access);
  system_->memory.fill(destination, pattern, count);
  return true;
}

bool Device::check_range(AccessKind kind, u64 address, u64 bytes, std::string_view call) {
  return system_->admits({kind, address, bytes, call});
}

bool Device::check_variable(AccessKind kind, Global variable, u64 offset, u64 bytes,
                            std::string_view call) {
  const bool fits = offset <= variable.size && bytes <= variable.size - offset;
  if (!fits) system_->announce_stray({kind, offset, bytes, call}, variable.size);
  return fits;
}

void Device::write(u64 destination, std::span<const std::byte> source) {
  if (!copy(destination, reinterpret_cast<u64>(source.data()), source.size(), "write"))
    throw Refused(Cause::bad_pointer, fmt::format("no allocation holds the {} to write at {:#x}",
                                                  bytes_text(source.size()), destination));
  system_->finish_current_work();
}

void Device::read(std::span<std::byte> destination, u64 source) {
  if (!copy(reinterpret_cast<u64>(destination.data()), source, destination.size(), "read"))
    throw Refused(Cause::bad_pointer, fmt::format("no allocation holds the {} to read at {:#x}",
                                                  bytes_text(destination.size()), source));
  system_->finish_current_work();
}

}  // namespace wavecheck::runtime

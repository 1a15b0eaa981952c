// Reserving addresses, and mapping physical memory there.
#include <bit>
#include <new>
#include <span>

#include "model/hip/call.hpp"
#include "model/hip/state/leaks.hpp"
#include "model/memory/mappings.hpp"
#include "model/runtime/system.hpp"

namespace wavecheck::hip {

// hipMemAccessDesc
struct MappingAccess {
  Location location;
  int flags;
};

namespace {

using memory::kMappingGranularity;
using memory::Part;
using runtime::Allocation;
using Physical = VirtualMemory::Physical;

constexpr int kRead = 1, kReadAndWrite = 3;

u32 device_in(Location location) {
  require(location.type == Location::Type::device && is_device(location.id),
          "the location is no device");
  return static_cast<u32>(location.id);
}

// Early versions of HIP 5 have the compression, the location, the type of handle and then the type.
// Later ones have the type, which is never zero, the type of handle and the location.
struct Wanted {
  int type, handle_type;
  Location location;

  explicit Wanted(const BackingProperties& properties) {
    const auto& words = properties.words;
    const bool is_early = (words[0] & 0xff) == 0;
    const std::size_t place = is_early ? 1 : 2;
    type = words[is_early ? 4 : 0];
    handle_type = words[is_early ? 3 : 1];
    location = {static_cast<Location::Type>(words[place]), words[place + 1]};
  }

  [[nodiscard]] u32 device() const {
    constexpr int kPinned = 1, kUncached = 0x4000'0000;
    require(type == kPinned || type == kUncached, "the type of allocation is not valid");
    probe(location.type != Location::Type::host, Answer::no_such_feature);
    return device_in(location);
  }
};

template <class Body>
void needing_memory(const Body& body) {
  try {
    body();
  } catch (const std::bad_alloc&) {
    throw failure_of(Answer::out_of_memory);
  }
}

Physical& physical_of(ProcessState& hip, BackingHandle handle) {
  const char* const reason = "the handle has been released, or was never created";
  Physical& physical = entry_of(hip.virtual_memory.physical, handle, Error::invalid_value, reason);
  require(physical.references != 0, reason);
  return physical;
}

void free_if_unused(ProcessState& hip, BackingHandle handle) {
  const Physical& physical = hip.virtual_memory.physical.at(handle);
  if (physical.references != 0 || physical.backing->mapping_count() != 0) return;
  hip.device().discard(physical.backing->allocation().address);
  hip.virtual_memory.physical.erase(handle);
}

memory::Parts& mappings_around(ProcessState& hip, Address address, size_t bytes) {
  const Allocation* reservation = hip.device().find(address);
  require(bytes != 0 && reservation != nullptr &&
              hip.virtual_memory.reservations.contains(reservation->address) &&
              reservation->holds(address, bytes),
          "the range is empty, or not within reserved addresses");
  return *reservation->parts;
}

Part& mapping_at(ProcessState& hip, Address address) {
  const Allocation* reservation = hip.device().find(address);
  const bool is_mapped = reservation != nullptr &&
                         hip.virtual_memory.reservations.contains(reservation->address) &&
                         reservation->parts->find_live(address) != nullptr;
  probe(is_mapped, Answer::foreign_pointer);
  return *reservation->parts->find(address);
}

std::vector<Part*> whole_mappings_in(ProcessState& hip, Address address, size_t bytes) {
  memory::Parts& mappings = mappings_around(hip, address, bytes);
  require(mappings.admit(address, bytes), "not all of the range is mapped");
  std::vector<Part*> found;
  mappings.for_each_in(address, bytes, [&](const Part& mapping, u64 first, u64 piece) {
    require(piece == mapping.size, "the range has only a part of a mapping");
    found.push_back(mappings.find(first));
  });
  return found;
}

// ROCm maps and unmaps by a command in the null stream, and waits for that.
void wait_for_null_stream(ProcessState& hip, const Physical& physical) {
  const Timeline null{.device = physical.backing->allocation().device};
  hip.queue.wait_for(hip.queue.graph().all_before_next_of(null));
}

}  // namespace

WAVECHECK_HIP_API Error hipMemGetAllocationGranularity(size_t* bytes,
                                                       const BackingProperties* properties,
                                                       int option) {
  return call(__func__, [&](ProcessState&) {
    std::ignore = Wanted(at(properties)).device();
    require(option == 0 || option == 1, "the option is unknown");
    at(bytes) = kMappingGranularity;
  });
}

// The address that the program would like is only a hint.
WAVECHECK_HIP_API Error hipMemAddressReserve(Address* result, size_t bytes, size_t alignment,
                                             Address, u64 flags) {
  return call(__func__, [&](ProcessState& hip) {
    require_pointers(result);
    require(flags == 0, "the flags must be 0");
    require(bytes != 0 && bytes % kMappingGranularity == 0 && std::popcount(alignment) <= 1,
            Error::out_of_memory,
            "the size is no multiple of the granularity, or the alignment is no power of two");
    needing_memory([&] {
      *result = memory::reserve_addresses(hip.device().system().memory, bytes, alignment,
                                          hip.next_buffer_name())
                    .address;
    });
    hip.count_buffer();
    hip.virtual_memory.reservations.insert(*result);
  });
}

WAVECHECK_HIP_API Error hipMemAddressFree(Address address, size_t bytes) {
  return release_call(__func__, address, [&](ProcessState& hip) {
    require(bytes != 0 && hip.virtual_memory.reservations.contains(address),
            "the size is zero, or no reserved addresses start at the pointer");
    require(!hip.device().find(address)->parts->has_live_parts(), "some of the range is mapped");
    hip.virtual_memory.reservations.erase(address);
    hip.device().discard(address);
  });
}

WAVECHECK_HIP_API Error hipMemCreate(BackingHandle* handle, size_t bytes,
                                     const BackingProperties* properties, u64 flags) {
  return call(__func__, [&](ProcessState& hip) {
    constexpr int kFileDescriptor = 1;
    require(handle != nullptr && flags == 0, "the handle is null, or the flags are not 0");
    const Wanted wanted(at(properties));
    const u32 device = wanted.device();
    probe(wanted.handle_type == 0 || wanted.handle_type == kFileDescriptor, Answer::not_supported);
    probe(bytes <= hip.device_at(device).free_bytes(), Answer::out_of_memory);
    require(bytes != 0 && bytes % kMappingGranularity == 0,
            "the size is no multiple of the granularity");
    runtime::System& system = hip.device().system();
    Physical physical{.properties = *properties, .allocated_at = place_of_allocation(hip)};
    needing_memory([&] {
      physical.backing =
          std::make_shared<memory::Backing>(system.memory, bytes, hip.next_buffer_name());
    });
    hip.count_buffer();
    system.memory.set_access(physical.backing->allocation().address, device, 0);
    system.gpus[device].used_bytes += bytes;
    *handle = BackingHandle{hip.new_handle()};
    hip.virtual_memory.physical.emplace(*handle, std::move(physical));
  });
}

WAVECHECK_HIP_API Error hipMemRelease(BackingHandle handle) {
  return release_call(__func__, handle, [&](ProcessState& hip) {
    --physical_of(hip, handle).references;
    free_if_unused(hip, handle);
  });
}

WAVECHECK_HIP_API Error hipMemRetainAllocationHandle(BackingHandle* handle, Address address) {
  return call(__func__, [&](ProcessState& hip) {
    require_pointers(handle);
    *handle = hip.virtual_memory.mappings.at(mapping_at(hip, address).address);
    ++hip.virtual_memory.physical.at(*handle).references;
  });
}

WAVECHECK_HIP_API Error hipMemGetAllocationPropertiesFromHandle(BackingProperties* properties,
                                                                BackingHandle handle) {
  return call(__func__,
              [&](ProcessState& hip) { at(properties) = physical_of(hip, handle).properties; });
}

WAVECHECK_HIP_API Error hipMemMap(Address address, size_t bytes, size_t offset,
                                  BackingHandle handle, u64 flags) {
  return call(__func__, [&](ProcessState& hip) {
    require(offset == 0 && flags == 0, "the offset and the flags must be 0");
    wait_for_null_stream(hip, physical_of(hip, handle));
    memory::Backing& backing = *physical_of(hip, handle).backing;
    require((address | bytes) % kMappingGranularity == 0 && bytes <= backing.allocation().size,
            "the range is not aligned to the granularity, or is larger than the memory");
    mappings_around(hip, address, bytes).for_each_in(address, bytes, [](const Part&, u64, u64) {
      require(false, "some of the range is mapped already");
    });
    needing_memory([&] { backing.map(address, bytes); });
    hip.virtual_memory.mappings[address] = handle;
  });
}

WAVECHECK_HIP_API Error hipMemUnmap(Address address, size_t bytes) {
  return release_call(__func__, address, [&](ProcessState& hip) {
    VirtualMemory& all = hip.virtual_memory;
    const Address first = whole_mappings_in(hip, address, bytes).front()->address;
    wait_for_null_stream(hip, all.physical.at(all.mappings.at(first)));
    runtime::System& system = hip.device().system();
    for (const Part* mapping : whole_mappings_in(hip, address, bytes)) {
      const Address start = mapping->address;
      const BackingHandle handle = all.mappings.extract(start).mapped();
      memory::Backing& backing = *all.physical.at(handle).backing;
      // Work in other streams races with it, unless that may have used another mapping.
      if (mapping->backing == nullptr)
        system.order.aside([&] {
          system.announce({wave::AccessKind::write, start, mapping->size, hip.call.name});
        });
      needing_memory([&] { backing.unmap(start); });
      free_if_unused(hip, handle);
    }
  });
}

WAVECHECK_HIP_API Error hipMemSetAccess(Address address, size_t bytes, const MappingAccess* wanted,
                                        size_t count) {
  return call(__func__, [&](ProcessState& hip) {
    require(wanted != nullptr && count != 0, "no access is given");
    const std::vector<Part*> mappings = whole_mappings_in(hip, address, bytes);
    for (const auto& [location, flags] : std::span(wanted, count)) {
      const u64 gpu = u64{1} << device_in(location);
      require(flags == 0 || flags == kRead || flags == kReadAndWrite, "the access is unknown");
      for (Part* mapping : mappings) {
        mapping->readers = flags != 0 ? mapping->readers | gpu : mapping->readers & ~gpu;
        mapping->writers =
            flags == kReadAndWrite ? mapping->writers | gpu : mapping->writers & ~gpu;
      }
    }
  });
}

WAVECHECK_HIP_API Error hipMemGetAccess(u64* flags, const Location* location, Address address) {
  return call(__func__, [&](ProcessState& hip) {
    const u32 device = device_in(at(location));
    const Part& mapping = mapping_at(hip, address);
    at(flags) = (mapping.writers >> device & 1) != 0   ? kReadAndWrite
                : (mapping.readers >> device & 1) != 0 ? kRead
                                                       : 0;
  });
}

WAVECHECK_HIP_API Error hipMemMapArrayAsync(const void* mappings, u32 count, StreamHandle) {
  return call(__func__, [&](ProcessState&) {
    require(mappings != nullptr && count != 0, "nothing is to be mapped");
    throw failure_of(Answer::not_supported);
  });
}

}  // namespace wavecheck::hip

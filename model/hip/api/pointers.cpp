// What a pointer or a symbol refers to.
#include <cstring>

#include "model/hip/call.hpp"
#include "model/memory/mappings.hpp"

namespace wavecheck::hip {
namespace {

struct PointerAttributes {
  int type = 0;
  int device = 0;
  Address device_pointer = 0;
  Address host_pointer = 0;
  int is_managed = 0;
  u32 flags = 0;
};

enum class PointerAttribute : int {
  memory_type = 2,
  device_pointer = 3,
  host_pointer = 4,
  synchronous_copies = 6,
  buffer_id = 7,
  is_managed = 8,
  device_ordinal = 9,
  range_start = 11,
  range_size = 12,
  mapped = 13,
  access_flags = 16,
  last = 17,
};

// As the program sees it: of reserved addresses, each mapping is an allocation.
runtime::Allocation allocation_at(ProcessState& hip, Address address,
                                  Answer otherwise = Answer::foreign_pointer) {
  const runtime::Allocation* allocation = hip.device().find(address);
  probe(allocation != nullptr, otherwise);
  const VirtualMemory& all = hip.virtual_memory;
  if (!all.reservations.contains(allocation->address)) return *allocation;
  const memory::Part* mapping = allocation->parts->find_live(address);
  probe(mapping != nullptr, otherwise);
  runtime::Allocation mapped =
      all.physical.at(all.mappings.at(mapping->address)).backing->allocation();
  mapped.address = mapping->address;
  mapped.size = mapping->size;
  return mapped;
}

MemoryType type_of(const ProcessState& hip, const runtime::Allocation& allocation) {
  using enum runtime::MemoryKind;
  if (allocation.kind == managed || hip.registry.is_managed_variable(allocation.address)) {
    return MemoryType::managed;
  }
  const bool on_host = allocation.kind == pinned || allocation.kind == registered;
  return on_host ? MemoryType::host : MemoryType::device;
}

// HIP 5 counts from host = 0 and device = 1, and calls managed memory the host's.
int number_of(MemoryType type) {
  return abi_major() == 5 ? int{type == MemoryType::device} : static_cast<int>(type);
}

// Device variables are no buffers, and get the defaults.
Buffer buffer_of(const ProcessState& hip, const runtime::Allocation& allocation) {
  const auto entry = hip.buffers.find(allocation.address);
  return entry != hip.buffers.end() ? entry->second : Buffer{};
}

PointerAttributes attributes_of(ProcessState& hip, Address address) {
  const runtime::Allocation allocation = allocation_at(hip, address);
  const MemoryType type = type_of(hip, allocation);
  const u32 device = allocation.device != runtime::Allocation::kOfHost
                         ? allocation.device
                         : buffer_of(hip, allocation).device;
  return {.type = number_of(type),
          .device = static_cast<int>(device),
          .device_pointer = address,
          .host_pointer = type == MemoryType::device ? 0 : address,
          .is_managed = int{type == MemoryType::managed},
          .flags = buffer_of(hip, allocation).flags};
}

// Each value has the width that ROCm writes, since a program may have room for no more.
void give_attribute(ProcessState& hip, void* result, PointerAttribute attribute, Address address) {
  require_pointers(result);
  const auto give = [&](auto value) { std::memcpy(result, &value, sizeof value); };
  const runtime::Allocation allocation = allocation_at(hip, address);
  const PointerAttributes attributes = attributes_of(hip, address);
  switch (attribute) {
    using enum PointerAttribute;
    case memory_type: return give(attributes.type);
    case device_pointer: return give(attributes.device_pointer);
    case host_pointer:
      probe(attributes.host_pointer != 0, Answer::foreign_pointer);
      return give(attributes.host_pointer);
    case buffer_id: return give(static_cast<u32>(buffer_of(hip, allocation).id));
    case is_managed: return give(attributes.is_managed != 0);
    case device_ordinal: return give(attributes.device);
    case range_start: return give(allocation.address);
    case range_size: return give(static_cast<u32>(allocation.size));
    case mapped: return give(true);
    case synchronous_copies: return give(buffer_of(hip, allocation).synchronous_copies);
    case access_flags: return give(attributes.flags);
    case last: break;
  }
  probe(static_cast<int>(attribute) > 0 && attribute <= PointerAttribute::last,
        Answer::no_such_feature);
  throw failure_of(Answer::not_supported);
}

}  // namespace

WAVECHECK_HIP_API Error hipPointerGetAttributes(PointerAttributes* result, Address address) {
  return call(__func__, [&](ProcessState& hip) {
    constexpr int kNoDevice = -2;
    probe(address != 0, Answer::foreign_pointer);
    // Plain host memory was an error before HIP 6.
    const bool unregistered = abi_major() >= 6 && hip.device().find(address) == nullptr;
    at(result) =
        unregistered ? PointerAttributes{.device = kNoDevice} : attributes_of(hip, address);
  });
}

WAVECHECK_HIP_API Error hipPointerGetAttribute(void* result, PointerAttribute attribute,
                                               Address address) {
  return call(__func__,
              [&](ProcessState& hip) { give_attribute(hip, result, attribute, address); });
}

WAVECHECK_HIP_API Error hipDrvPointerGetAttributes(u32 count, const PointerAttribute* attributes,
                                                   void** results, Address address) {
  return call(__func__, [&](ProcessState& hip) {
    require_pointers(attributes, results);
    require(count != 0, "no attribute is asked for");
    probe(address != 0, Answer::foreign_pointer);
    for (u32 i = 0; i < count; ++i) {
      // An attribute that this memory lacks is null, and no error.
      const bool is_lacking = attributes[i] == PointerAttribute::host_pointer &&
                              attributes_of(hip, address).host_pointer == 0;
      if (is_lacking) {
        at(static_cast<Address*>(results[i])) = 0;
      } else {
        give_attribute(hip, results[i], attributes[i], address);
      }
    }
  });
}

WAVECHECK_HIP_API Error hipPointerSetAttribute(const int* value, PointerAttribute attribute,
                                               Address address) {
  return call(__func__, [&](ProcessState& hip) {
    require(value != nullptr && address != 0 && attribute == PointerAttribute::synchronous_copies,
            "the value or the pointer is null, or the attribute cannot be set");
    const runtime::Allocation* allocation = hip.device().find(address);
    const Address start = allocation != nullptr ? allocation->address : 0;
    entry_of(hip.buffers, start, Error::invalid_device_pointer, "HIP did not allocate this memory")
        .synchronous_copies = *value != 0;
  });
}

WAVECHECK_HIP_API Error hipMemGetAddressRange(Address* start, size_t* bytes, Address address) {
  return call(__func__, [&](ProcessState& hip) {
    const runtime::Allocation allocation = allocation_at(hip, address, Answer::foreign_range);
    store_if_wanted(start, allocation.address);
    store_if_wanted(bytes, allocation.size);
  });
}

WAVECHECK_HIP_API Error hipMemPtrGetInfo(Address address, size_t* bytes) {
  return call(__func__, [&](ProcessState& hip) { at(bytes) = allocation_at(hip, address).size; });
}

WAVECHECK_HIP_API Error hipHostGetDevicePointer(Address* result, Address address, u32 flags) {
  return call(__func__, [&](ProcessState& hip) {
    require(flags == 0, "the flags must be 0");
    allocation_at(hip, address);
    at(result) = address;
  });
}

WAVECHECK_HIP_API Error hipHostGetFlags(u32* flags, Address address) {
  return call(__func__, [&](ProcessState& hip) {
    const PointerAttributes attributes = attributes_of(hip, address);
    probe(attributes.host_pointer != 0, Answer::foreign_pointer);
    at(flags) = attributes.flags;
  });
}

WAVECHECK_HIP_API Error hipGetSymbolAddress(Address* result, Address symbol) {
  return call(__func__, [&](ProcessState& hip) {
    require_pointers(result);
    *result = hip.probed_symbol(symbol).address;
  });
}

WAVECHECK_HIP_API Error hipGetSymbolSize(size_t* bytes, Address symbol) {
  return call(__func__, [&](ProcessState& hip) {
    require_pointers(bytes);
    *bytes = hip.probed_symbol(symbol).size;
  });
}

}  // namespace wavecheck::hip

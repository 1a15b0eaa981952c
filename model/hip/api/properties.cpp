// What the device says about itself. Clocks, the bus and the cache are nominal: the model has none.
#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <string>
#include <utility>

#include "model/hip/api/property_layouts.hpp"
#include "model/hip/call.hpp"
#include "model/runtime/limits.hpp"

namespace wavecheck::hip {
namespace {

int pci_bus_of(int ordinal) { return ordinal + 1; }

std::string pci_id_of(int ordinal) { return fmt::format("0000:{:02x}:00.0", pci_bus_of(ordinal)); }

// Sixteen characters.
std::string uuid_of(int ordinal) { return fmt::format("wavecheck-gpu-{:02}", ordinal); }

void copy_text(std::string_view text, char* buffer, size_t capacity) {
  buffer[text.copy(buffer, capacity - 1)] = '\0';
}

const Target& target_of(ProcessState& hip, int ordinal) {
  probe_device(ordinal);
  return hip.device().target();
}

std::string name_of(const Target& target) {
  return "wavecheck model of " + std::string(target.name);
}

// The fields that both layouts have.
template <class Properties>
Properties common_properties(ProcessState& hip, int ordinal) {
  const Target& target = target_of(hip, ordinal);
  const u32 simds = target.simds_per_compute_unit * runtime::units_per_multiprocessor(target);
  Properties device{};
  copy_text(name_of(target), device.name, sizeof device.name);
  copy_text(hip.target_id(), device.arch_name, sizeof device.arch_name);
  device.major = static_cast<int>(target.major);
  device.minor = static_cast<int>(target.minor);
  device.wave_size = static_cast<int>(target.wave_size);
  device.compute_units = static_cast<int>(runtime::multiprocessors(target));
  device.threads_per_unit = static_cast<int>(simds * target.waves_per_simd * target.wave_size);
  device.threads_per_block = runtime::kMaxWorkgroupSize;
  std::ranges::fill(device.block_extent, device.threads_per_block);
  device.grid_extent[0] = INT_MAX;
  device.grid_extent[1] = device.grid_extent[2] = 65536;
  device.registers_per_block =
      static_cast<int>(simds * target.vector_registers_per_simd * target.wave_size);

  device.memory_bytes = target.memory_bytes;
  device.lds_per_block = device.lds_per_unit = target.lds_bytes;
  device.constant_bytes = device.max_pitch = INT_MAX;
  device.texture_alignment = device.pitch_alignment = 256;
  device.clock_khz = device.memory_clock_khz = 1'000'000;
  device.counter_khz = 1'000'000;
  device.memory_bus_bits = 4096;
  device.l2_bytes = 4 << 20;
  device.pci_bus = pci_bus_of(ordinal);

  // All but the funnel shift (bit 11), __syncthreads_count (13), surfaces (14) and nested launches
  // (16).
  device.features = 0b0'1001'0111'1111'1111;
  device.concurrent_kernels = device.cooperative_launch = device.can_map_host_memory = 1;
  device.managed_memory = device.concurrent_managed_access = 1;
  device.integrated = device.direct_managed_access = target.integrated ? 1 : 0;
  return device;
}

PropertiesR0600 properties_of(ProcessState& hip, int ordinal) {
  auto device = common_properties<PropertiesR0600>(hip, ordinal);
  uuid_of(ordinal).copy(device.uuid, sizeof device.uuid);
  device.lds_per_unit_as_cuda = device.lds_per_block_opt_in = device.lds_per_block;
  device.registers_per_unit = device.registers_per_block;
  device.blocks_per_unit = device.threads_per_unit / device.threads_per_block;
  device.surface_alignment = device.texture_alignment;
  device.overlap = device.copy_engines = device.unified_addressing = device.stream_priorities = 1;
  device.global_l1 = device.local_l1 = device.host_atomics = 1;
  device.registered_keeps_address = device.host_register = device.memory_pools = 1;
  device.cluster_launch = runtime::largest_cluster(hip.device().target()) > 1 ? 1 : 0;
  return device;
}

int clamped(size_t value) { return static_cast<int>(std::min<size_t>(value, INT_MAX)); }

// By hipDeviceAttribute_t's numbers, which have only been added to since HIP 5.
int attribute_of(ProcessState& hip, int ordinal, int attribute) {
  constexpr int kWallClockKhz = 100'000;
  const PropertiesR0600 device = properties_of(hip, ordinal);
  const Target& target = hip.device().target();
  // A lane of a CDNA wave can address the AGPRs too.
  const u32 vgprs = target.wave_size == 64 ? target.vector_registers_per_simd : target.vgprs();
  switch (attribute) {
    case 2: return device.copy_engines;
    case 3: return device.can_map_host_memory;
    case 4: return device.registered_keeps_address;
    case 5: return device.clock_khz;
    case 8: return device.concurrent_kernels;
    case 9: return device.concurrent_managed_access;
    case 10: return device.cooperative_launch;
    case 12: return device.overlap;

    case 13: return device.direct_managed_access;
    case 14: return device.global_l1;
    case 15: return device.host_atomics;
    case 16: return device.integrated;
    case 19: return device.l2_bytes;
    case 20: return device.local_l1;
    case 23: return device.major;
    case 24: return device.managed_memory;
    case 25: return device.blocks_per_unit;
    case 26: return device.block_extent[0];
    case 27: return device.block_extent[1];
    case 28: return device.block_extent[2];
    case 29: return device.grid_extent[0];
    case 30: return device.grid_extent[1];
    case 31: return device.grid_extent[2];
    case 55:
    case 56: return device.threads_per_block;
    case 57: return device.threads_per_unit;
    case 58: return clamped(device.max_pitch);
    case 59: return device.memory_bus_bits;
    case 60: return device.memory_clock_khz;
    case 61: return device.minor;
    case 63:
    case 10015: return device.compute_units;
    case 67: return device.pci_bus;
    case 71: return device.registers_per_block;
    case 72: return device.registers_per_unit;
    case 74:
    case 75: return clamped(device.lds_per_block);
    case 76:
    case 10002: return clamped(device.lds_per_unit);

    case 78: return device.stream_priorities;
    case 79: return clamped(device.surface_alignment);
    case 81: return clamped(device.texture_alignment);
    case 82: return clamped(device.pitch_alignment);
    case 83: return clamped(device.constant_bytes);
    case 84: return clamped(device.memory_bytes);
    case 85: return device.unified_addressing;
    case 87: return device.wave_size;
    case 88: return device.memory_pools;
    case 89: return 1;  // virtual memory
    case 90: return device.host_register;
    case 10000: return device.counter_khz;
    case 10013:            // hipStreamWaitValue
    case 10016: return 1;  // fine-grained memory
    case 10017: return kWallClockKhz;
    case 10018: return static_cast<int>(target.chiplets);
    // HIP 7.1 put the number of registers in before the chip's id.
    case 10019: return abi_major() >= 7 ? static_cast<int>(vgprs) : target.pci_device_id;
    case 10020: return target.pci_device_id;
    default: break;
  }
  // The rest of those that exist are features that the model lacks, such as textures, or its NUMA
  // node.
  probe((attribute >= 0 && attribute <= 93) || (attribute >= 10007 && attribute <= 10021),
        Answer::no_such_feature);
  return 0;
}

void give_text(std::string_view text, char* buffer, int capacity) {
  require(buffer != nullptr && capacity > 0, "the buffer is null or empty");
  copy_text(text, buffer, static_cast<size_t>(capacity));
}

}  // namespace

WAVECHECK_HIP_API Error hipGetDevicePropertiesR0000(PropertiesR0000* properties, int ordinal) {
  return call(__func__, [&](ProcessState& hip) {
    at(properties) = common_properties<PropertiesR0000>(hip, ordinal);
    properties->arch_number = static_cast<int>(std::strtol(properties->arch_name + 3, nullptr, 10));
  });
}

// Since HIP 6 a macro turns this name into the one below, so only older programs call it.
WAVECHECK_HIP_API Error hipGetDeviceProperties(PropertiesR0000* properties, int ordinal) {
  return call_as(__func__, hipGetDevicePropertiesR0000, properties, ordinal);
}

WAVECHECK_HIP_API Error hipGetDevicePropertiesR0600(PropertiesR0600* properties, int ordinal) {
  return call(__func__, [&](ProcessState& hip) { at(properties) = properties_of(hip, ordinal); });
}

WAVECHECK_HIP_API Error hipDeviceGetAttribute(int* value, int attribute, int ordinal) {
  return call(__func__, [&](ProcessState& hip) {
    // These two are the addresses of registers, which the model has none of.
    constexpr int kMemoryFlush = 10005, kRegisterFlush = 10006;
    if (attribute == kMemoryFlush || attribute == kRegisterFlush) {
      probe_device(ordinal);
      std::memset(&at(value), 0, sizeof(Address));
    } else {
      at(value) = attribute_of(hip, ordinal, attribute);
    }
  });
}

WAVECHECK_HIP_API Error hipDeviceComputeCapability(u32* major, u32* minor, int ordinal) {
  return call(__func__, [&](ProcessState& hip) {
    at(major) = target_of(hip, ordinal).major;
    at(minor) = target_of(hip, ordinal).minor;
  });
}

WAVECHECK_HIP_API Error hipDeviceTotalMem(size_t* bytes, int ordinal) {
  return call(__func__,
              [&](ProcessState& hip) { at(bytes) = target_of(hip, ordinal).memory_bytes; });
}

WAVECHECK_HIP_API Error hipDeviceGetName(char* name, int capacity, int ordinal) {
  return call(__func__, [&](ProcessState& hip) {
    give_text(name_of(target_of(hip, ordinal)), name, capacity);
  });
}

WAVECHECK_HIP_API Error hipDeviceGetPCIBusId(char* id, int capacity, int ordinal) {
  return call(__func__, [&](ProcessState&) {
    probe_device(ordinal);
    const std::string text = pci_id_of(ordinal);
    give_text(text, id, capacity);
    require(std::cmp_greater(capacity, text.size()), "the buffer has no room for the whole id");
  });
}

WAVECHECK_HIP_API Error hipDeviceGetByPCIBusId(int* ordinal, const char* id) {
  return call(__func__, [&](ProcessState&) {
    int found = 0;
    while (is_device(found) && &at(id) != pci_id_of(found)) ++found;
    probe(is_device(found), Answer::no_such_feature);
    at(ordinal) = found;
  });
}

// The model has no textures.
WAVECHECK_HIP_API Error hipDeviceGetTexture1DLinearMaxWidth(size_t* width, const void* format,
                                                            int ordinal) {
  return call(__func__, [&](ProcessState&) {
    require_pointers(width, format);
    probe_device(ordinal);
    *width = 0;
  });
}

WAVECHECK_HIP_API Error hipDeviceGetUuid(char* uuid, int ordinal) {
  return call(__func__, [&](ProcessState&) {
    probe_device(ordinal);
    std::ranges::copy(uuid_of(ordinal), &at(uuid));
  });
}

}  // namespace wavecheck::hip

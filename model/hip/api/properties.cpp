// What the device says about itself. Clocks, the bus and the cache are nominal: the model has none.
#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#include "model/hip/api/property_layouts.hpp"
#include "model/hip/call.hpp"
#include "model/target/unsupported.hpp"

namespace wavecheck::hip {
namespace {

constexpr std::string_view kUuid = "wavecheck-device";
constexpr const char* kPciBusId = "0000:01:00.0";

void copy_text(std::string_view text, char* buffer, size_t capacity) {
  buffer[text.copy(buffer, capacity - 1)] = '\0';
}

// The fields that both layouts have.
template <class Properties>
Properties common_properties(const Target& target) {
  Properties device{};
  const std::string name(target.name);
  copy_text("wavecheck model of " + name, device.name, sizeof device.name);
  copy_text(name + (target.major == 9 ? ":sramecc+:xnack-" : ""), device.arch_name,
            sizeof device.arch_name);
  device.major = static_cast<int>(target.major);
  device.minor = static_cast<int>(target.minor);
  device.wave_size = static_cast<int>(target.wave_size);
  device.compute_units = static_cast<int>(target.compute_units);
  device.threads_per_unit =
      static_cast<int>(target.simds_per_compute_unit * target.waves_per_simd * target.wave_size);
  device.threads_per_block = runtime::kMaxWorkgroupSize;
  std::ranges::fill(device.block_extent, device.threads_per_block);
  device.grid_extent[0] = INT_MAX;
  device.grid_extent[1] = device.grid_extent[2] = 65536;
  device.registers_per_block = 65536;

  device.memory_bytes = target.memory_bytes;
  device.lds_per_block = device.lds_per_unit = target.lds_bytes;
  device.constant_bytes = device.max_pitch = INT_MAX;
  device.texture_alignment = device.pitch_alignment = 256;
  device.clock_khz = device.memory_clock_khz = 1'000'000;
  device.counter_khz = 100'000;
  device.memory_bus_bits = 4096;
  device.l2_bytes = 4 << 20;
  device.pci_bus = 1;

  // Bit 11 is the funnel shift, 13 __syncthreads_count, 14 surfaces and 16 dynamic parallelism.
  constexpr u32 kAllButSurfacesAndNesting = 0b0'1011'1111'1111'1111;
  device.features = kAllButSurfacesAndNesting;
  device.concurrent_kernels = device.cooperative_launch = device.can_map_host_memory = 1;
  device.managed_memory = device.direct_managed_access = device.concurrent_managed_access = 1;
  return device;
}

PropertiesR0600 properties_of(const Target& target) {
  auto device = common_properties<PropertiesR0600>(target);
  kUuid.copy(device.uuid, sizeof device.uuid);
  device.lds_per_unit_as_cuda = device.lds_per_block_opt_in = target.lds_bytes;
  device.registers_per_unit = static_cast<int>(target.vector_registers_per_simd *
                                               target.simds_per_compute_unit * target.wave_size);
  device.blocks_per_unit = device.threads_per_unit / device.wave_size;
  device.surface_alignment = device.texture_alignment;
  device.overlap = device.copy_engines = device.unified_addressing = device.stream_priorities = 1;
  device.global_l1 = device.local_l1 = device.host_atomics = device.double_ratio = 1;
  device.registered_keeps_address = device.host_register = device.memory_pools = 1;
  return device;
}

const Target& target_of(ProcessState& hip, int ordinal) {
  probe_device(ordinal);
  return hip.device().target();
}

int clamped(size_t value) { return static_cast<int>(std::min<size_t>(value, INT_MAX)); }

// By hipDeviceAttribute_t's numbers, which have only been added to since HIP 5.
int attribute_of(const Target& target, int attribute) {
  const PropertiesR0600 device = properties_of(target);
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
    case 77: return device.double_ratio;
    case 78: return device.stream_priorities;
    case 79: return clamped(device.surface_alignment);
    case 81: return clamped(device.texture_alignment);
    case 82: return clamped(device.pitch_alignment);
    case 83: return clamped(device.constant_bytes);
    case 84: return clamped(device.memory_bytes);
    case 85: return device.unified_addressing;
    case 87: return device.wave_size;
    case 88: return device.memory_pools;
    case 90: return device.host_register;
    case 10000:
    case 10017: return device.counter_khz;
    case 10013:            // hipStreamWaitValue
    case 10016: return 1;  // fine-grained memory
    case 10018: return static_cast<int>(target.chiplets);
    default: break;
  }
  // The rest of those that exist are features that the model lacks, such as textures.
  if ((attribute >= 0 && attribute <= 91) || (attribute >= 10007 && attribute <= 10014)) return 0;
  probe(attribute >= 0 && attribute < 20000, Answer::no_such_feature);
  throw Unsupported("hipDeviceGetAttribute of attribute " + std::to_string(attribute) +
                    " is not modelled");
}

Error give_text(const char* name, int ordinal, char* buffer, int capacity,
                std::string (*text_of)(const Target&)) {
  return call(name, [&](ProcessState& hip) {
    require(buffer != nullptr && capacity > 0, "the buffer is null or empty");
    copy_text(text_of(target_of(hip, ordinal)), buffer, static_cast<size_t>(capacity));
  });
}

}  // namespace

WAVECHECK_HIP_API Error hipGetDevicePropertiesR0000(PropertiesR0000* properties, int ordinal) {
  return call(__func__, [&](ProcessState& hip) {
    const Target& target = target_of(hip, ordinal);
    at(properties) = common_properties<PropertiesR0000>(target);
    properties->arch_number = static_cast<int>(std::strtol(properties->arch_name + 3, nullptr, 10));
  });
}

// Since HIP 6 a macro turns this name into the one below, so only older programs call it.
WAVECHECK_HIP_API Error hipGetDeviceProperties(PropertiesR0000* properties, int ordinal) {
  return call_as(__func__, hipGetDevicePropertiesR0000, properties, ordinal);
}

WAVECHECK_HIP_API Error hipGetDevicePropertiesR0600(PropertiesR0600* properties, int ordinal) {
  return call(__func__,
              [&](ProcessState& hip) { at(properties) = properties_of(target_of(hip, ordinal)); });
}

WAVECHECK_HIP_API Error hipDeviceGetAttribute(int* value, int attribute, int ordinal) {
  return call(__func__, [&](ProcessState& hip) {
    at(value) = attribute_of(target_of(hip, ordinal), attribute);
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
  return give_text(__func__, ordinal, name, capacity,
                   [](const Target& target) { return std::string(properties_of(target).name); });
}

WAVECHECK_HIP_API Error hipDeviceGetPCIBusId(char* id, int capacity, int ordinal) {
  return give_text(__func__, ordinal, id, capacity,
                   [](const Target&) { return std::string(kPciBusId); });
}

WAVECHECK_HIP_API Error hipDeviceGetByPCIBusId(int* ordinal, const char* id) {
  return call(__func__, [&](ProcessState&) {
    probe(std::strcmp(&at(id), kPciBusId) == 0, Answer::no_such_feature);
    at(ordinal) = 0;
  });
}

WAVECHECK_HIP_API Error hipDeviceGetUuid(char* uuid, int ordinal) {
  return call(__func__, [&](ProcessState&) {
    probe_device(ordinal);
    kUuid.copy(&at(uuid), kUuid.size());
  });
}

}  // namespace wavecheck::hip

// What a kernel needs, and how many of its workgroups fit.
#include <algorithm>

#include "model/hip/call.hpp"
#include "model/runtime/limits.hpp"

namespace wavecheck::hip {

struct FunctionAttributes {
  int binary_version = 0, cache_mode = 0;
  size_t constant_bytes = 0, scratch_bytes = 0;
  int max_dynamic_lds_bytes = 0, max_workgroup_size = 0, registers = 0, carveout = 0,
      ptx_version = 0;
  size_t static_lds_bytes = 0;
};

namespace {

using runtime::Kernel;

// hipFunction_attribute; hipFuncAttribute has the last two, with the same numbers.
enum class FunctionAttribute : int {
  max_workgroup_size,
  static_lds_bytes,
  constant_bytes,
  scratch_bytes,
  registers,
  ptx_version,
  binary_version,
  cache_mode,
  max_dynamic_lds_bytes,
  carveout,
};

FunctionAttributes attributes_of(ProcessState& hip, const Kernel& kernel) {
  const Target& target = hip.device().target();
  const auto version = static_cast<int>(target.major * 10 + target.minor);
  return {.binary_version = version,
          .scratch_bytes = kernel.info.scratch_bytes,
          .max_dynamic_lds_bytes = static_cast<int>(target.lds_bytes - kernel.info.lds_bytes),
          .max_workgroup_size = static_cast<int>(kernel.info.max_workgroup_size),
          .registers = static_cast<int>(kernel.info.vgprs),
          .ptx_version = version,
          .static_lds_bytes = kernel.info.lds_bytes};
}

int value_of(const FunctionAttributes& all, FunctionAttribute attribute) {
  switch (attribute) {
    using enum FunctionAttribute;
    case max_workgroup_size: return all.max_workgroup_size;
    case static_lds_bytes: return static_cast<int>(all.static_lds_bytes);
    case constant_bytes: return static_cast<int>(all.constant_bytes);
    case scratch_bytes: return static_cast<int>(all.scratch_bytes);
    case registers: return all.registers;
    case ptx_version: return all.ptx_version;
    case binary_version: return all.binary_version;
    case cache_mode: return all.cache_mode;
    case max_dynamic_lds_bytes: return all.max_dynamic_lds_bytes;
    case carveout: return all.carveout;
  }
  throw failure_of(Answer::no_such_feature);
}

int resident_workgroups(ProcessState& hip, const Kernel& kernel, int size, size_t lds_bytes) {
  require(size > 0, "the workgroup is empty");
  return static_cast<int>(hip.device().occupancy(kernel, static_cast<u32>(size), lds_bytes));
}

// The largest workgroup that keeps the most lanes resident, and the grid that fills the device.
void choose_shape(ProcessState& hip, const Kernel& kernel, int* grid, int* workgroup,
                  size_t lds_bytes, int limit) {
  require_pointers(grid, workgroup);
  require(limit >= 0, "the limit of the workgroup's size is negative");
  const auto wave = static_cast<int>(kernel.info.wave_size);
  auto size = static_cast<int>(kernel.info.max_workgroup_size);
  if (limit != 0) size = std::min(size, limit);
  int best_size = 0, best_count = 0;
  for (; size > 0; size = (size - 1) / wave * wave) {
    const int count = resident_workgroups(hip, kernel, size, lds_bytes);
    if (count * size <= best_count * best_size) continue;
    best_size = size;
    best_count = count;
  }
  *workgroup = best_size;
  *grid = static_cast<int>(
      runtime::filling_grid(hip.device().target(), kernel, static_cast<u32>(best_size), lds_bytes));
}

Error take_preference(const char* name, const void* host_function, int value, int most) {
  return call(name, [&](ProcessState& hip) {
    hip.kernel(host_function);
    require(value >= 0 && value <= most, "the configuration is unknown");
  });
}

}  // namespace

WAVECHECK_HIP_API Error hipFuncGetAttributes(FunctionAttributes* result,
                                             const void* host_function) {
  return call(__func__, [&](ProcessState& hip) {
    at(result) = attributes_of(hip, hip.kernel(host_function));
  });
}

WAVECHECK_HIP_API Error hipFuncGetAttribute(int* value, int attribute, const Kernel* function) {
  return call(__func__, [&](ProcessState& hip) {
    at(value) = value_of(attributes_of(hip, hip.function(function)), FunctionAttribute{attribute});
  });
}

// AMD's GPUs give a kernel all of the LDS unasked and have no carve-out, so these only check.
WAVECHECK_HIP_API Error hipFuncSetAttribute(const void* host_function, int attribute, int value) {
  return call(__func__, [&](ProcessState& hip) {
    const FunctionAttributes all = attributes_of(hip, hip.kernel(host_function));
    if (FunctionAttribute{attribute} == FunctionAttribute::max_dynamic_lds_bytes) {
      require(value >= 0, "the size is negative");
      return probe(value <= all.max_dynamic_lds_bytes, Answer::past_resources);
    }
    probe(FunctionAttribute{attribute} == FunctionAttribute::carveout, Answer::no_such_feature);
    require(value >= -1 && value <= 100, "the carve-out is no percentage");
  });
}

WAVECHECK_HIP_API Error hipFuncSetCacheConfig(const void* host_function, int config) {
  return take_preference(__func__, host_function, config, 3);
}

WAVECHECK_HIP_API Error hipFuncSetSharedMemConfig(const void* host_function, int config) {
  return take_preference(__func__, host_function, config, 2);
}

WAVECHECK_HIP_API const char* hipKernelNameRef(const Kernel* function) {
  const char* name = nullptr;
  call(__func__, [&](ProcessState& hip) { name = hip.function(function).info.name.c_str(); });
  return name;
}

WAVECHECK_HIP_API const char* hipKernelNameRefByPtr(const void* host_function) {
  const char* name = nullptr;
  call(__func__,
       [&](ProcessState& hip) { name = hip.probed_kernel(host_function).info.name.c_str(); });
  return name;
}

WAVECHECK_HIP_API Error hipOccupancyMaxActiveBlocksPerMultiprocessor(int* count,
                                                                     const void* host_function,
                                                                     int size, size_t lds_bytes) {
  return call(__func__, [&](ProcessState& hip) {
    at(count) = resident_workgroups(hip, hip.kernel(host_function), size, lds_bytes);
  });
}

WAVECHECK_HIP_API Error hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* count,
                                                                           const Kernel* function,
                                                                           int size,
                                                                           size_t lds_bytes) {
  return call(__func__, [&](ProcessState& hip) {
    at(count) = resident_workgroups(hip, hip.function(function), size, lds_bytes);
  });
}

WAVECHECK_HIP_API Error hipOccupancyMaxPotentialBlockSize(int* grid, int* workgroup,
                                                          const void* host_function,
                                                          size_t lds_bytes, int limit) {
  return call(__func__, [&](ProcessState& hip) {
    choose_shape(hip, hip.kernel(host_function), grid, workgroup, lds_bytes, limit);
  });
}

WAVECHECK_HIP_API Error hipModuleOccupancyMaxPotentialBlockSize(int* grid, int* workgroup,
                                                                const Kernel* function,
                                                                size_t lds_bytes, int limit) {
  return call(__func__, [&](ProcessState& hip) {
    choose_shape(hip, hip.function(function), grid, workgroup, lds_bytes, limit);
  });
}

}  // namespace wavecheck::hip

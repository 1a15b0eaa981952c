// Every way to launch a kernel.
#include <algorithm>
#include <cstring>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "model/hip/call.hpp"
#include "model/hip/work/requests.hpp"
#include "model/runtime/arguments.hpp"
#include "model/runtime/limits.hpp"
#include "model/target/unsupported.hpp"

namespace wavecheck::hip {

// hipLaunchConfig_t; and HIP_LAUNCH_CONFIG, whose size of LDS has 32 bits.
struct LaunchConfig {
  struct Attribute {
    int id;
    alignas(8) u32 value[16];
  };

  Dim3 grid, workgroup;
  size_t lds_bytes;
  StreamHandle stream;
  const Attribute* attributes;
  u32 attribute_count;
};

namespace {

using runtime::Kernel;

struct Request {
  Dim3 grid, workgroup;
  size_t dynamic_lds_bytes = 0;
  StreamHandle stream{};
  void** arguments = nullptr;  // a pointer to each
  void** extra = nullptr;      // or a list that holds one buffer with all
  EventHandle start{}, stop{};
  bool cooperative = false;
  runtime::LaunchShape::Unit grid_unit = runtime::LaunchShape::Unit::workgroups;
  Dim3 cluster{};
};

// The <<<...>>> of a launch whose arguments are being evaluated. Those may launch kernels too.
struct Pending {
  Request request;
  std::vector<std::byte> argument_bytes;
  Pending* outer = nullptr;
};
// A plain pointer, since static destructors launch kernels after a thread's objects are gone.
thread_local Pending* pending = nullptr;

std::unique_ptr<Pending> pop_pending() {
  std::unique_ptr<Pending> top(pending);
  if (top != nullptr) pending = top->outer;
  return top;
}

runtime::LaunchShape shape_of(const Request& request) {
  const auto lds_bytes = static_cast<u32>(std::min<size_t>(request.dynamic_lds_bytes, UINT32_MAX));
  return {request.grid,      request.workgroup,   lds_bytes,
          request.grid_unit, request.cooperative, request.cluster};
}

void launch(ProcessState& hip, const Kernel& kernel, const Request& request) {
  LaunchRequest work =
      checked_launch(hip, kernel, shape_of(request), {request.arguments, request.extra});
  if (request.stop != EventHandle::none) hip.event(request.stop);
  if (request.start != EventHandle::none) hip.streams.record(request.start, request.stream);
  hip.streams.submit(request.stream, std::move(work));
  if (request.stop != EventHandle::none) hip.streams.record(request.stop, request.stream);
}

// A launch runs on its stream's device, whichever is current.
void launch_by_address(ProcessState& hip, const void* host_function, const Request& request) {
  hip.use_device_of(request.stream);
  launch(hip, hip.kernel(host_function), request);
}

Request request_of(const LaunchConfig& config, size_t lds_bytes, void** arguments, void** extra) {
  constexpr int kCachePolicy = 1, kCooperative = 2, kClusterSize = 4, kPriority = 8;
  Request request{config.grid, config.workgroup, lds_bytes, config.stream, arguments, extra};
  require(config.attribute_count == 0 || config.attributes != nullptr,
          "the list of attributes is null");
  for (const auto& [id, value] : std::span(config.attributes, config.attribute_count)) {
    if (id == kCooperative) {
      request.cooperative = value[0] != 0;
    } else if (id == kClusterSize) {
      request.cluster = {value[0], value[1], value[2]};
    } else if (id != kCachePolicy && id != kPriority) {
      throw Unsupported("the launch attribute " + std::to_string(id) + " is not modelled");
    }
  }
  return request;
}

Error launch_by_address(const char* name, const void* host_function, const Request& request) {
  return call(name, [&](ProcessState& hip) { launch_by_address(hip, host_function, request); });
}

// ROCm has another error for a bad shape here, and a lower limit for a grid's height.
void launch_function(ProcessState& hip, const Kernel* function, Request request) {
  constexpr u32 kMostAlongYAndZ = 1 << 16;
  const Kernel& kernel = hip.function(function);
  hip.use_device_of(request.stream);
  try {
    if (request.grid_unit == runtime::LaunchShape::Unit::work_items) {
      // A workgroup that is larger than the grid is checked, and then shrinks.
      check_launch(hip, kernel, {.workgroup = request.workgroup});
      for (const auto axis : {&Dim3::x, &Dim3::y, &Dim3::z})
        request.workgroup.*axis = std::clamp(request.grid.*axis, 1U, request.workgroup.*axis);
    } else if (!request.cooperative) {
      require(std::max(request.grid.y, request.grid.z) <= kMostAlongYAndZ,
              "the grid has more than 65,536 workgroups along y or z");
    }
    launch(hip, kernel, request);
  } catch (const runtime::Refused& refusal) {
    if (refusal.cause != runtime::Refused::Cause::bad_launch_shape) throw;
    throw Failure{Error::invalid_value, refusal.what()};
  }
}

Error launch_by_handle(const char* name, const Kernel* function, const Request& request) {
  return call(name, [&](ProcessState& hip) { launch_function(hip, function, request); });
}

// `count` takes the target, the kernel and the shape.
template <class Count>
Error ask_about_clusters(const char* name, int* answer, const void* host_function,
                         const LaunchConfig* config, Count count) {
  return call(name, [&](ProcessState& hip) {
    require(answer != nullptr && config != nullptr, "a pointer is null");
    const Kernel& kernel = hip.kernel(host_function);
    const Target& target = hip.device().target();
    if (runtime::largest_cluster(target) == 1)
      throw Failure{Error::invalid_cluster_size, "the device has no clusters", false};
    require(config->workgroup.volume() <= runtime::kMaxWorkgroupSize, "the workgroup is too large");
    *answer = static_cast<int>(
        count(target, kernel, shape_of(request_of(*config, config->lds_bytes, nullptr, nullptr))));
  });
}

}  // namespace

WAVECHECK_HIP_API Error hipOccupancyMaxActiveClusters(int* clusters, const void* host_function,
                                                      const LaunchConfig* config) {
  return ask_about_clusters(__func__, clusters, host_function, config, runtime::resident_clusters);
}

WAVECHECK_HIP_API Error hipOccupancyMaxPotentialClusterSize(int* size, const void* host_function,
                                                            const LaunchConfig* config) {
  return ask_about_clusters(
      __func__, size, host_function, config,
      [](const Target& target, const Kernel& kernel, const runtime::LaunchShape& shape) {
        const u64 lds_bytes = u64{kernel.descriptor.lds_bytes} + shape.dynamic_lds_bytes;
        return lds_bytes <= target.lds_bytes ? runtime::largest_cluster(target) : 0;
      });
}

WAVECHECK_HIP_API Error hipConfigureCall(Dim3 grid, Dim3 workgroup, size_t lds_bytes,
                                         StreamHandle stream) {
  pending = new Pending{{grid, workgroup, lds_bytes, stream}, {}, pending};
  return Error::success;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the compiler chose these names.
WAVECHECK_HIP_API Error __hipPushCallConfiguration(Dim3 grid, Dim3 workgroup, size_t lds_bytes,
                                                   StreamHandle stream) {
  return hipConfigureCall(grid, workgroup, lds_bytes, stream);
}

WAVECHECK_HIP_API Error __hipPopCallConfiguration(Dim3* grid, Dim3* workgroup, size_t* lds_bytes,
                                                  StreamHandle* stream) {
  const std::unique_ptr<Pending> top = pop_pending();
  if (top == nullptr) return Error::missing_configuration;
  *grid = top->request.grid;
  *workgroup = top->request.workgroup;
  *lds_bytes = top->request.dynamic_lds_bytes;
  *stream = top->request.stream;

  return Error::success;
}
// NOLINTEND(bugprone-reserved-identifier)

WAVECHECK_HIP_API Error hipSetupArgument(const void* value, size_t bytes, size_t offset) {
  return call(__func__, [&](ProcessState&) {
    require(pending != nullptr, Error::missing_configuration, "no launch has been configured");
    require(value != nullptr && offset <= UINT16_MAX && bytes <= UINT16_MAX,
            "the argument is null, or lies past 64 KiB");
    std::vector<std::byte>& buffer = pending->argument_bytes;
    buffer.resize(std::max(buffer.size(), offset + bytes));
    std::memcpy(buffer.data() + offset, value, bytes);
  });
}

WAVECHECK_HIP_API Error hipLaunchByPtr(const void* host_function) {
  return call(__func__, [&](ProcessState& hip) {
    const std::unique_ptr<Pending> top = pop_pending();
    require(top != nullptr, Error::missing_configuration, "no launch has been configured");
    hip.use_device_of(top->request.stream);
    const Kernel& kernel = hip.kernel(host_function);
    top->argument_bytes.resize(runtime::arguments_in(kernel, top->argument_bytes).size());
    std::vector<void*> arguments;
    arguments.reserve(kernel.info.arguments.size());
    for (const isa::Argument& argument : kernel.info.arguments) {
      arguments.push_back(top->argument_bytes.data() + argument.offset);
    }
    top->request.arguments = arguments.data();
    launch(hip, kernel, top->request);
  });
}

WAVECHECK_HIP_API Error hipLaunchKernel(const void* host_function, Dim3 grid, Dim3 workgroup,
                                        void** arguments, size_t lds_bytes, StreamHandle stream) {
  return launch_by_address(__func__, host_function,
                           {grid, workgroup, lds_bytes, stream, arguments});
}

// The one flag allows a launch to start early, which it need not do.
WAVECHECK_HIP_API Error hipExtLaunchKernel(const void* host_function, Dim3 grid, Dim3 workgroup,
                                           void** arguments, size_t lds_bytes, StreamHandle stream,
                                           EventHandle start, EventHandle stop, int /*flags*/) {
  return launch_by_address(__func__, host_function,
                           {grid, workgroup, lds_bytes, stream, arguments, nullptr, start, stop});
}

WAVECHECK_HIP_API Error hipLaunchCooperativeKernel(const void* host_function, Dim3 grid,
                                                   Dim3 workgroup, void** arguments, u32 lds_bytes,
                                                   StreamHandle stream) {
  Request request{grid, workgroup, lds_bytes, stream, arguments};
  request.cooperative = true;
  return launch_by_address(__func__, host_function, request);
}

WAVECHECK_HIP_API Error hipModuleLaunchKernel(const Kernel* function, u32 grid_x, u32 grid_y,
                                              u32 grid_z, u32 x, u32 y, u32 z, u32 lds_bytes,
                                              StreamHandle stream, void** arguments, void** extra) {
  return launch_by_handle(
      __func__, function,
      {{grid_x, grid_y, grid_z}, {x, y, z}, lds_bytes, stream, arguments, extra});
}

WAVECHECK_HIP_API Error hipModuleLaunchCooperativeKernel(const Kernel* function, u32 grid_x,
                                                         u32 grid_y, u32 grid_z, u32 x, u32 y,
                                                         u32 z, u32 lds_bytes, StreamHandle stream,
                                                         void** arguments) {
  Request request{{grid_x, grid_y, grid_z}, {x, y, z}, lds_bytes, stream, arguments};
  request.cooperative = true;
  return launch_by_handle(__func__, function, request);
}

// Its grid counts work-items. Flags follow, as for hipExtLaunchKernel.
WAVECHECK_HIP_API Error hipExtModuleLaunchKernel(const Kernel* function, u32 items_x, u32 items_y,
                                                 u32 items_z, u32 x, u32 y, u32 z, size_t lds_bytes,
                                                 StreamHandle stream, void** arguments,
                                                 void** extra, EventHandle start,
                                                 EventHandle stop) {
  Request request{
      {items_x, items_y, items_z}, {x, y, z}, lds_bytes, stream, arguments, extra, start, stop};
  request.grid_unit = runtime::LaunchShape::Unit::work_items;
  return launch_by_handle(__func__, function, request);
}

WAVECHECK_HIP_API Error hipLaunchKernelExC(const LaunchConfig* config, const void* host_function,
                                           void** arguments) {
  return call(__func__, [&](ProcessState& hip) {
    const Request request = request_of(at(config), at(config).lds_bytes, arguments, nullptr);
    launch_by_address(hip, host_function, request);
  });
}

WAVECHECK_HIP_API Error hipDrvLaunchKernelEx(const LaunchConfig* config, const Kernel* function,
                                             void** arguments, void** extra) {
  return call(__func__, [&](ProcessState& hip) {
    const auto lds_bytes = static_cast<u32>(at(config).lds_bytes);
    launch_function(hip, function, request_of(*config, lds_bytes, arguments, extra));
  });
}

}  // namespace wavecheck::hip

// Runs a case on the first GPU that this process can see.
#pragma once

#include <array>
#include <cstring>
#include <filesystem>
#include <map>

#include "crosscheck/runner/wire.hpp"
#include "device/platform/runtime.hpp"

namespace wavecheck::crosscheck {

struct GpuError : std::runtime_error {
  GpuError(const std::string& call, hipError_t error)
      : std::runtime_error(call + ": " + hipGetErrorName(error)),
        is_out_of_memory(error == hipErrorOutOfMemory) {}

  bool is_out_of_memory;
};

class Gpu {
 public:
  // `folder` holds the code objects.
  explicit Gpu(std::filesystem::path folder) : folder_(std::move(folder)) {
    check("opening the GPU", hipSetDevice(0));
  }

  [[nodiscard]] static std::string name() {
    std::array<char, 256> name{};
    check("asking for its name", hipDeviceGetName(name.data(), name.size() - 1, 0));
    return name.data();
  }

  [[nodiscard]] static std::string processor() {
    std::string processor;
    check("asking for its processor", processor_of(0, processor));
    return processor;
  }

  [[nodiscard]] static std::string driver() {
    int version = 0;
    check("asking for its driver", hipDriverGetVersion(&version));
    return std::to_string(version);
  }

  // The buffers as the kernels left them. After a GpuError, the process is of no more use.
  std::vector<harness::Buffer> run(const Record& record) {
    std::vector<harness::Buffer> buffers = record.buffers;
    std::vector<hipDeviceptr_t> addresses;
    for (harness::Buffer& buffer : buffers) {
      check("allocating " + buffer.name, hipMalloc(&addresses.emplace_back(), buffer.size));
      for (auto& [offset, bytes] : buffer.pieces)
        check("writing " + buffer.name,
              hipMemcpyHtoD(after(addresses.back(), offset), bytes.data(), bytes.size()));
    }
    for (const harness::Launch& launch : record.launches) start(record.module, launch, addresses);
    check("running the kernels", hipDeviceSynchronize());
    for (std::size_t i = 0; i < buffers.size(); ++i) {
      for (auto& [offset, bytes] : buffers[i].pieces)
        check("reading " + buffers[i].name,
              hipMemcpyDtoH(bytes.data(), after(addresses[i], offset), bytes.size()));
      check("freeing " + buffers[i].name, hipFree(addresses[i]));
    }
    return buffers;
  }

 private:
  static void check(const std::string& call, hipError_t error) {
    if (error != hipSuccess) throw GpuError(call, error);
  }

  // An address is a pointer in HIP, and an integer in CUDA.
  static hipDeviceptr_t after(hipDeviceptr_t address, std::uint64_t bytes) {
    return __builtin_bit_cast(hipDeviceptr_t, __builtin_bit_cast(std::uint64_t, address) + bytes);
  }

  void start(const std::string& module, const harness::Launch& launch,
             const std::vector<hipDeviceptr_t>& addresses) {
    hipModule_t& loaded = modules_[module];
    if (loaded == nullptr)
      check("loading " + module, hipModuleLoad(&loaded, (folder_ / (module + ".code")).c_str()));
    hipFunction_t kernel = nullptr;
    check("finding " + launch.kernel, hipModuleGetFunction(&kernel, loaded, launch.kernel.c_str()));

    harness::Bytes arguments = launch.arguments;
    for (const auto& [offset, buffer] : launch.pointers) {
      const auto address = __builtin_bit_cast(std::uint64_t, addresses.at(buffer));
      std::memcpy(&arguments.at(offset), &address, sizeof address);
    }
    std::size_t size = arguments.size();
    // NOLINTBEGIN(performance-no-int-to-ptr): the markers are small numbers
    std::array<void*, 5> extra{HIP_LAUNCH_PARAM_BUFFER_POINTER, arguments.data(),
                               HIP_LAUNCH_PARAM_BUFFER_SIZE, &size, HIP_LAUNCH_PARAM_END};
    // NOLINTEND(performance-no-int-to-ptr)
    const auto &grid = launch.workgroups, &block = launch.threads;
    check("launching " + launch.kernel,
          hipModuleLaunchKernel(kernel, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                                launch.dynamic_lds_bytes, nullptr, nullptr, extra.data()));
  }

  std::filesystem::path folder_;
  std::map<std::string, hipModule_t> modules_;
};

}  // namespace wavecheck::crosscheck

#include <thread>

#include "properties/hip/device_values.hpp"
#include "properties/hip/kernels.hpp"
#include "toolchain/files.hpp"

// hip_ext.h declares this, but needs a HIP compiler. Its linkage is C++ in HIP 5 and C later.
// NOLINTNEXTLINE(readability-identifier-naming)
hipError_t hipExtModuleLaunchKernel(hipFunction_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t,
                                    uint32_t, size_t, hipStream_t, void**, void**, hipEvent_t,
                                    hipEvent_t, uint32_t);

// What the compiler's start-up and exit code calls.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" void* __hipRegisterFatBinary(const void*);
extern "C" void __hipRegisterFunction(void*, const void*, const char*, const char*);
extern "C" void __hipRegisterVar(void*, const void*, const char*, const char*);
extern "C" void __hipUnregisterFatBinary(void*);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace wavecheck::test {
namespace {

constexpr const char* kModule = MODULE_STEM ".gfx942.hsaco";

TEST_CASE("a launch within the arguments of another keeps both shapes") {
  const DeviceValues outer(Values(4)), inner(Values(4));
  launch_nested(outer.data, inner.data);
  CHECK(outer.read() == Values{10, 11, 12, 0});
  CHECK(inner.read() == Values{20, 21, 0, 0});
}

TEST_CASE("a bad launch runs nothing, and its error is kept until it is read") {
  const DeviceValues values({7});
  const auto shape =
      GENERATE(std::pair(dim3(0), dim3(1)), std::pair(dim3(1), dim3(1025)),
               std::pair(dim3(1), dim3(32, 32, 2)), std::pair(dim3(1U << 31), dim3(64)),
               std::pair(dim3(1U << 31), dim3(1)), std::pair(dim3(1, 1 << 21), dim3(1)),
               std::pair(dim3(1 << 15, 1, 65537), dim3(1)));
  launch_iota(values.data, 0, shape.first, shape.second);
  CHECK(values.read() == Values{7});
  CHECK(hipPeekAtLastError() == hipErrorInvalidConfiguration);
  CHECK(hipGetLastError() == hipErrorInvalidConfiguration);
  CHECK(hipGetLastError() == hipSuccess);
}

TEST_CASE("a launch gets its dynamic LDS, up to the target's limit") {
  DeviceValues values({1, 2, 3});
  void* arguments[] = {static_cast<void*>(&values.data)};
  REQUIRE_OK(hipLaunchKernel(reverse_kernel(), 1, 3, arguments, 12, nullptr));
  CHECK(values.read() == Values{3, 2, 1});
  CHECK(hipLaunchKernel(reverse_kernel(), 1, 3, arguments, 65537, nullptr) == hipErrorInvalidValue);
  CHECK(hipLaunchKernel(reverse_kernel(), 1, 3, arguments, (size_t{1} << 32) + 12, nullptr) ==
        hipErrorInvalidValue);
  CHECK(hipLaunchKernel(reverse_kernel(), 1, 3, nullptr, 12, nullptr) == hipErrorInvalidValue);
  CHECK(hipLaunchKernel(reverse_kernel(), 1, 257, arguments, 12, nullptr) == hipErrorLaunchFailure);
  CHECK(hipLaunchKernel(&values, 1, 3, arguments, 12, nullptr) == hipErrorInvalidDeviceFunction);
}

TEST_CASE("extended, cooperative and step-by-step launches run the kernel") {
  DeviceValues values(Values(4));
  int first = 1;
  void* arguments[] = {static_cast<void*>(&values.data), &first};
  hipEvent_t start = nullptr, stop = nullptr;
  REQUIRE_OK(hipEventCreate(&start));
  REQUIRE_OK(hipEventCreate(&stop));
  REQUIRE_OK(hipExtLaunchKernel(iota_kernel(), 2, 2, arguments, 0, nullptr, start, stop, 0));
  float milliseconds = 0;
  CHECK(hipEventElapsedTime(&milliseconds, start, stop) == hipErrorNotReady);
  REQUIRE_OK(hipEventSynchronize(stop));
  REQUIRE_OK(hipEventElapsedTime(&milliseconds, start, stop));
  CHECK(milliseconds > 0);

  first = 10;
  REQUIRE_OK(hipLaunchCooperativeKernel(iota_kernel(), 3, 1, arguments, 0, nullptr));
  CHECK(hipLaunchCooperativeKernel(iota_kernel(), 1'000'000, 64, arguments, 0, nullptr) ==
        hipErrorCooperativeLaunchTooLarge);

  first = 20;
  REQUIRE_OK(hipConfigureCall(1, 1));
  REQUIRE_OK(hipSetupArgument(arguments[0], 8, 0));
  REQUIRE_OK(hipSetupArgument(arguments[1], 4, 8));
  REQUIRE_OK(hipLaunchByPtr(iota_kernel()));
  CHECK(values.read() == Values{20, 11, 12, 4});
}

TEST_CASE("a grid barrier orders workgroups, even without a fence after it") {
  DeviceValues values(Values(6));
  void* arguments[] = {static_cast<void*>(&values.data)};
  REQUIRE_OK(hipLaunchCooperativeKernel(exchange_kernel(), 3, 1, arguments, 0, nullptr));
  CHECK(values.read() == Values{1, 2, 3, 3, 2, 1});
}

TEST_CASE("a module's kernel takes its arguments in either form, and sees its globals") {
  hipModule_t module = nullptr;
  if (GENERATE(true, false)) {
    REQUIRE_OK(hipModuleLoad(&module, kModule));
  } else {
    REQUIRE_OK(hipModuleLoadData(&module, toolchain::read_file(kModule).data()));
  }
  hipFunction_t function = nullptr;
  CHECK(hipModuleGetFunction(&function, module, "missing") == hipErrorNotFound);
  REQUIRE_OK(hipModuleGetFunction(&function, module, "add_offset"));

  const DeviceValues values({1, 2, 3});
  struct {
    char extra;
    int* values;
  } packed{10, values.data};
  void* arguments[] = {&packed.extra, static_cast<void*>(&packed.values)};
  REQUIRE_OK(hipModuleLaunchKernel(function, 1, 1, 1, 3, 1, 1, 0, nullptr, arguments, nullptr));
  CHECK(values.read() == Values{111, 112, 113});

  void* offset = nullptr;
  size_t bytes = 0;
  REQUIRE_OK(hipModuleGetGlobal(&offset, &bytes, module, "offset"));
  REQUIRE_OK(hipMemset(offset, 0, bytes));
  bytes = sizeof packed;
  void* extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &packed, HIP_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                   HIP_LAUNCH_PARAM_END};
  REQUIRE_OK(hipExtModuleLaunchKernel(function, 2, 1, 1, 2, 1, 1, 0, nullptr, nullptr, extra,
                                      nullptr, nullptr, 0));
  CHECK(values.read() == Values{121, 122, 113});

  // The high bytes of a device pointer are zero.
  bytes = sizeof packed - 2;
  REQUIRE_OK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
  CHECK(values.read() == Values{131, 122, 113});
  const auto launch = [&](unsigned grid_x, unsigned grid_y, unsigned size) {
    return hipModuleLaunchKernel(function, grid_x, grid_y, 1, size, 1, 1, 0, nullptr, nullptr,
                                 extra);
  };
  CHECK(launch(0, 1, 1) == hipErrorInvalidValue);
  CHECK(launch(1, 1, 1025) == hipErrorInvalidValue);
  CHECK(launch(1, 65537, 1) == hipErrorInvalidValue);
  CHECK(hipExtModuleLaunchKernel(function, 1, 1, 1, 1025, 1, 1, 0, nullptr, nullptr, extra, nullptr,
                                 nullptr, 0) == hipErrorInvalidValue);
  extra[4] = nullptr;
  CHECK(launch(1, 1, 1) == hipErrorInvalidValue);

  REQUIRE_OK(hipModuleUnload(module));
  CHECK(hipModuleUnload(module) == hipErrorNotFound);
  CHECK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr) ==
        hipErrorInvalidHandle);
}

TEST_CASE("a module shares its managed variables with the host") {
  hipModule_t module = nullptr;
  hipFunction_t function = nullptr;
  REQUIRE_OK(hipModuleLoad(&module, kModule));
  REQUIRE_OK(hipModuleGetFunction(&function, module, "count"));
  void* storage = nullptr;
  size_t bytes = 0;
  REQUIRE_OK(hipModuleGetGlobal(&storage, &bytes, module, "counts"));
  REQUIRE(bytes == 12);
  int* const counts = static_cast<int*>(storage);
  counts[0] = 100;
  REQUIRE_OK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
  REQUIRE_OK(hipDeviceSynchronize());
  CHECK(Values(counts, counts + 3) == Values{100, 41, 142});
  REQUIRE_OK(hipModuleUnload(module));
  hipPointerAttribute_t attributes{};
  CHECK(hipPointerGetAttributes(&attributes, storage) == hipErrorInvalidValue);
}

TEST_CASE("of two registrations of a kernel or a variable, the first counts") {
  const std::string image = toolchain::read_file(kModule);
  void* const binary = __hipRegisterFatBinary(image.data());
  __hipRegisterFunction(binary, iota_kernel(), "count", "count");
  __hipRegisterVar(binary, table_symbol(), "offset", "offset");
  const DeviceValues values({0});
  launch_iota(values.data, 5, 1, 1);
  size_t bytes = 0;
  CHECK(hipGetSymbolSize(&bytes, table_symbol()) == hipSuccess);
  __hipUnregisterFatBinary(binary);
  CHECK(values.read() == Values{5});
  CHECK(bytes == 16);
}

TEST_CASE("the wrapper of a fat binary need not outlive its registration") {
  const std::string image = toolchain::read_file(kModule);
  struct {
    uint32_t magic, version;
    const void* image;
  } wrapper{0x48495046, 1, image.data()};
  void* const binary = __hipRegisterFatBinary(&wrapper);
  __hipRegisterFunction(binary, &image, "add_offset", "add_offset");
  wrapper = {};
  hipFuncAttributes attributes{};
  CHECK(hipFuncGetAttributes(&attributes, &image) == hipSuccess);
  __hipUnregisterFatBinary(binary);
}

TEST_CASE("a missing, truncated or foreign module gets HIP's error") {
  const toolchain::TemporaryDirectory directory;
  const std::string path = directory.path() / "module.hsaco";
  hipModule_t module = nullptr;
  CHECK(hipModuleLoad(&module, path.c_str()) == hipErrorFileNotFound);
  for (const size_t bytes : {0U, 10U, 1000U}) {
    toolchain::write_file(path, toolchain::read_file(kModule).substr(0, bytes));
    CHECK(hipModuleLoad(&module, path.c_str()) == hipErrorInvalidImage);
  }
  CHECK(hipModuleLoadData(&module, std::string(100, 'x').data()) == hipErrorInvalidImage);
  CHECK(hipModuleLoad(&module, MODULE_STEM ".gfx90a.hsaco") == hipErrorNoBinaryForGpu);
}

TEST_CASE("attributes and occupancy follow the kernel's bounds and its LDS") {
  hipFuncAttributes attributes{};
  REQUIRE_OK(hipFuncGetAttributes(&attributes, reverse_kernel()));
  CHECK(attributes.maxThreadsPerBlock == 256);
  CHECK(attributes.maxDynamicSharedSizeBytes == 65536);
  CHECK(hipFuncSetAttribute(reverse_kernel(), hipFuncAttributeMaxDynamicSharedMemorySize, 65537) ==
        hipErrorInvalidValue);

  int count = 0, grid = 0, workgroup = 0;
  REQUIRE_OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&count, reverse_kernel(), 256, 0));
  CHECK(count == 8);
  REQUIRE_OK(hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&count, reverse_kernel(), 256,
                                                                   20000, 0));
  CHECK(count == 3);
  REQUIRE_OK(hipOccupancyMaxPotentialBlockSize(&grid, &workgroup, reverse_kernel(), 0, 0));
  CHECK(workgroup == 256);
  CHECK(grid == 8 * 304);
}

TEST_CASE("host threads work side by side, each with its own last error") {
  std::vector<Values> results(4, Values(2));
  std::vector<hipError_t> errors(4);
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (size_t id = 0; id < results.size(); ++id) {
    threads.emplace_back([&, id] {
      if (id == 0) launch_iota(nullptr, 0, 1, 2000);
      for (int round = 0; round < 100; ++round) {
        int* values = nullptr;
        std::ignore = hipMalloc(&values, 8);
        launch_iota(values, static_cast<int>(id) * round, 1, 2, hipStreamPerThread);
        std::ignore = hipMemcpy(results[id].data(), values, 8, hipMemcpyDeviceToHost);
        std::ignore = hipFree(values);
      }
      errors[id] = hipGetLastError();
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(results == std::vector<Values>{{0, 1}, {99, 100}, {198, 199}, {297, 298}});
  CHECK(errors == std::vector{hipErrorInvalidConfiguration, hipSuccess, hipSuccess, hipSuccess});
}

}  // namespace
}  // namespace wavecheck::test

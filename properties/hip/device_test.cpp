#include <dlfcn.h>

#include <bit>
#include <string>

#include "properties/hip/device_values.hpp"

namespace wavecheck::test {
namespace {

int attribute(hipDeviceAttribute_t which) {
  int value = -1;
  REQUIRE_OK(hipDeviceGetAttribute(&value, which, 0));
  return value;
}

TEST_CASE("there is one device, whose properties and attributes are the target's") {
  int count = 0;
  REQUIRE_OK(hipGetDeviceCount(&count));
  CHECK(count == 1);
  CHECK(hipSetDevice(1) == hipErrorInvalidDevice);

  hipDeviceProp_t device{};
  REQUIRE_OK(hipGetDeviceProperties(&device, 0));
  CHECK(std::string(device.gcnArchName) == "gfx942:sramecc+:xnack-");
  CHECK(device.totalGlobalMem == size_t{192} << 30);
  CHECK(device.arch.hasWarpShuffle == 1);
  CHECK(device.arch.hasSurfaceFuncs == 0);
  const auto both_give = [](size_t expected, auto property, hipDeviceAttribute_t which) {
    CAPTURE(which);
    CHECK(static_cast<size_t>(property) == expected);
    CHECK(static_cast<size_t>(attribute(which)) == expected);
  };
  both_give(64, device.warpSize, hipDeviceAttributeWarpSize);
  both_give(304, device.multiProcessorCount, hipDeviceAttributeMultiprocessorCount);
  both_give(9, device.major, hipDeviceAttributeComputeCapabilityMajor);
  both_give(4, device.minor, hipDeviceAttributeComputeCapabilityMinor);
  both_give(1024, device.maxThreadsPerBlock, hipDeviceAttributeMaxThreadsPerBlock);
  both_give(1024, device.maxThreadsDim[2], hipDeviceAttributeMaxBlockDimZ);
  both_give(0x7fffffff, device.maxGridSize[0], hipDeviceAttributeMaxGridDimX);
  both_give(2048, device.maxThreadsPerMultiProcessor,
            hipDeviceAttributeMaxThreadsPerMultiProcessor);
  both_give(65536, device.sharedMemPerBlock, hipDeviceAttributeMaxSharedMemoryPerBlock);
  both_give(65536, device.maxSharedMemoryPerMultiProcessor,
            hipDeviceAttributeMaxSharedMemoryPerMultiprocessor);
  both_give(256, device.texturePitchAlignment, hipDeviceAttributeTexturePitchAlignment);
  both_give(1, device.cooperativeLaunch, hipDeviceAttributeCooperativeLaunch);
  both_give(1, device.managedMemory, hipDeviceAttributeManagedMemory);
  both_give(1, device.concurrentManagedAccess, hipDeviceAttributeConcurrentManagedAccess);
  both_give(0, device.pageableMemoryAccess, hipDeviceAttributePageableMemoryAccess);
  both_give(0, device.isLargeBar, hipDeviceAttributeIsLargeBar);
  both_give(0, device.directManagedMemAccessFromHost,
            hipDeviceAttributeDirectManagedMemAccessFromHost);
  both_give(1'000'000, device.clockInstructionRate, hipDeviceAttributeClockInstructionRate);
  both_give(131072, device.regsPerBlock, hipDeviceAttributeMaxRegistersPerBlock);
  CHECK(attribute(hipDeviceAttributeMaxRegistersPerMultiprocessor) == 131072);
  CHECK(attribute(hipDeviceAttributeMaxBlocksPerMultiProcessor) == 2);
}

TEST_CASE("what libraries ask as they start is answered") {
  unsigned flags = 1;
  int number = -1;
  const DeviceValues values({1});
  REQUIRE_OK(hipDevicePrimaryCtxGetState(0, &flags, &number));
  CHECK(flags == 0);
  CHECK(number == 1);
  for (const char* deprecated : {"hipProfilerStart", "hipProfilerStop"})
    CHECK(reinterpret_cast<hipError_t (*)()>(dlsym(RTLD_DEFAULT, deprecated))() == hipSuccess);
  for (const int which : {92, 10005, 10017, 10018, 10019, 10020}) {
    int64_t value = 0;
    CHECK(hipDeviceGetAttribute(reinterpret_cast<int*>(&value),
                                std::bit_cast<hipDeviceAttribute_t>(which), 0) == hipSuccess);
  }
  CHECK(attribute(std::bit_cast<hipDeviceAttribute_t>(10020)) == 0x74a1);
  for (const int which : {-1, 500, 10500})
    CHECK(hipDeviceGetAttribute(&number, std::bit_cast<hipDeviceAttribute_t>(which), 0) ==
          hipErrorInvalidValue);
}

TEST_CASE("flags and preferences are checked, and kept only as far as ROCm keeps them") {
  unsigned flags = 0;
  CHECK(hipSetDeviceFlags(hipDeviceScheduleSpin | hipDeviceScheduleYield) == hipErrorInvalidValue);
  REQUIRE_OK(hipSetDeviceFlags(hipDeviceScheduleYield | hipDeviceMapHost));
  REQUIRE_OK(hipGetDeviceFlags(&flags));
  CHECK(flags == hipDeviceScheduleYield);
  hipFuncCache_t cache = hipFuncCachePreferL1;
  REQUIRE_OK(hipDeviceSetCacheConfig(cache));
  REQUIRE_OK(hipDeviceGetCacheConfig(&cache));
  CHECK(cache == hipFuncCachePreferNone);
  size_t bytes = 0;
  CHECK(hipDeviceGetLimit(&bytes, hipLimitPrintfFifoSize) == hipErrorUnsupportedLimit);
}

TEST_CASE("errors have names and descriptions") {
  CHECK(std::string(hipGetErrorName(hipErrorInvalidValue)) == "hipErrorInvalidValue");
  CHECK(std::string(hipGetErrorName(static_cast<hipError_t>(1234))) == "hipErrorUnknown");
  CHECK(std::string(hipGetErrorString(hipSuccess)) == "no error");
  CHECK(std::string(hipGetErrorString(hipErrorOutOfMemory)) == "out of memory");
  CHECK(std::string(hipGetErrorString(hipErrorECCNotCorrectable)) == "ECC not correctable");
}

TEST_CASE("a reset restores the stack limit") {
  // HIP 5.2 lacks this limit and this function.
  constexpr auto kStackSize = std::bit_cast<hipLimit_t>(0);
  void* const set_limit = dlsym(RTLD_DEFAULT, "hipDeviceSetLimit");
  REQUIRE(set_limit != nullptr);
  REQUIRE_OK(reinterpret_cast<hipError_t (*)(hipLimit_t, size_t)>(set_limit)(kStackSize, 2048));
  REQUIRE_OK(hipDeviceReset());
  size_t bytes = 0;
  REQUIRE_OK(hipDeviceGetLimit(&bytes, kStackSize));
  CHECK(bytes == 1024);
}

}  // namespace
}  // namespace wavecheck::test

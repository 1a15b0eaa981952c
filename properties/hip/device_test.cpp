#include <string>

#include "properties/hip/device_values.hpp"
#include "properties/hip/kernels.hpp"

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
}

TEST_CASE("errors have names and descriptions") {
  CHECK(std::string(hipGetErrorName(hipErrorInvalidValue)) == "hipErrorInvalidValue");
  CHECK(std::string(hipGetErrorName(static_cast<hipError_t>(1234))) == "hipErrorUnknown");
  CHECK(std::string(hipGetErrorString(hipSuccess)) == "no error");
  CHECK(std::string(hipGetErrorString(hipErrorOutOfMemory)) == "out of memory");
  CHECK(std::string(hipGetErrorString(hipErrorECCNotCorrectable)) == "ECC not correctable");
}

TEST_CASE("a stream keeps its flags and priority until it is destroyed") {
  hipStream_t stream = nullptr;
  REQUIRE_OK(hipStreamCreateWithPriority(&stream, hipStreamNonBlocking, -100));
  unsigned flags = 0;
  int priority = 0;
  REQUIRE_OK(hipStreamGetFlags(stream, &flags));
  REQUIRE_OK(hipStreamGetPriority(stream, &priority));
  CHECK(flags == hipStreamNonBlocking);
  CHECK(priority == -1);
  REQUIRE_OK(hipStreamDestroy(stream));
  CHECK(hipStreamSynchronize(stream) == hipErrorInvalidHandle);
  CHECK(hipStreamDestroy(nullptr) == hipErrorInvalidHandle);
}

TEST_CASE("a callback runs between the work before it and the work after it") {
  hipStream_t stream = nullptr;
  int* values = nullptr;
  REQUIRE_OK(hipStreamCreate(&stream));
  REQUIRE_OK(hipHostMalloc(&values, 8));
  launch_iota(values, 21, 1, 1, stream);
  const hipStreamCallback_t twice = [](hipStream_t, hipError_t, void* data) {
    static_cast<int*>(data)[1] = 2 * static_cast<int*>(data)[0];
  };
  REQUIRE_OK(hipStreamAddCallback(stream, twice, values, 0));
  launch_iota(values, 5, 1, 1, stream);
  REQUIRE_OK(hipStreamSynchronize(stream));
  CHECK(Values(values, values + 2) == Values{5, 42});
}

TEST_CASE("only events that were recorded with timing have a time") {
  hipEvent_t timed = nullptr, untimed = nullptr;
  REQUIRE_OK(hipEventCreate(&timed));
  REQUIRE_OK(hipEventCreateWithFlags(&untimed, hipEventDisableTiming));
  float milliseconds = -1;
  CHECK(hipEventElapsedTime(&milliseconds, timed, timed) == hipErrorInvalidHandle);
  REQUIRE_OK(hipEventRecord(timed, nullptr));
  REQUIRE_OK(hipEventRecord(untimed, nullptr));
  REQUIRE_OK(hipStreamWaitEvent(nullptr, untimed, 0));
  REQUIRE_OK(hipEventElapsedTime(&milliseconds, timed, timed));
  CHECK(milliseconds == 0);
  CHECK(hipEventElapsedTime(&milliseconds, timed, untimed) == hipErrorInvalidHandle);
  REQUIRE_OK(hipEventDestroy(timed));
  CHECK(hipEventQuery(timed) == hipErrorInvalidHandle);
}

}  // namespace
}  // namespace wavecheck::test

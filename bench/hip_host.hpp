// The host side of the HIP programs: error checking, device arrays and a timed launch.
#pragma once

#include <hip/hip_runtime.h>

#include <vector>

#include "workloads.hpp"

#define HIP_CHECK(call) wavecheck::bench::hip_check(call, #call)

namespace wavecheck::bench {

inline void hip_check(hipError_t error, const char* call) {
  if (error == hipSuccess) return;
  std::fprintf(stderr, "%s: %s\n", call, hipGetErrorString(error));
  std::exit(kCannotRun);
}

// A device copy of a host vector.
template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(const std::vector<T>& host) {
    HIP_CHECK(hipMalloc(&data_, host.size() * sizeof(T)));
    HIP_CHECK(hipMemcpy(data_, host.data(), host.size() * sizeof(T), hipMemcpyHostToDevice));
  }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
  ~DeviceArray() { HIP_CHECK(hipFree(data_)); }

  [[nodiscard]] T* data() const { return data_; }

  void copy_to(std::vector<T>& host) const {
    HIP_CHECK(hipMemcpy(host.data(), data_, host.size() * sizeof(T), hipMemcpyDeviceToHost));
  }

 private:
  T* data_ = nullptr;
};

inline dim3 grid(size_t x, size_t y = 1) {
  return {static_cast<unsigned>(x), static_cast<unsigned>(y)};
}

// Converts each argument to the type of the kernel's parameter.
template <class... Parameters, class... Arguments>
Seconds timed_launch(void (*kernel)(Parameters...), dim3 blocks, dim3 threads,
                     Arguments... arguments) {
  return timed([&] {
    kernel<<<blocks, threads>>>(static_cast<Parameters>(arguments)...);
    HIP_CHECK(hipGetLastError());
    HIP_CHECK(hipDeviceSynchronize());
  });
}

}  // namespace wavecheck::bench

#pragma once

#include <hip/hip_runtime_api.h>

#include <algorithm>
#include <vector>

#include "properties/support/catch.hpp"

#define REQUIRE_OK(...) REQUIRE((__VA_ARGS__) == hipSuccess)

namespace wavecheck::test {

using Values = std::vector<int>;

// A copy of some values in device memory.
struct DeviceValues {
  explicit DeviceValues(const Values& values) : bytes(values.size() * sizeof(int)) {
    REQUIRE_OK(hipMalloc(&data, bytes));
    REQUIRE_OK(hipMemcpy(data, values.data(), bytes, hipMemcpyHostToDevice));
  }
  DeviceValues(const DeviceValues&) = delete;
  ~DeviceValues() { CHECK(hipFree(data) == hipSuccess); }

  [[nodiscard]] Values read() const {
    Values values(bytes / sizeof(int));
    REQUIRE_OK(hipMemcpy(values.data(), data, bytes, hipMemcpyDeviceToHost));
    return values;
  }

  int* data = nullptr;
  size_t bytes;
};

// These last until the process ends.

inline hipStream_t new_stream(unsigned flags = hipStreamDefault) {
  hipStream_t stream = nullptr;
  REQUIRE_OK(hipStreamCreateWithFlags(&stream, flags));
  return stream;
}

inline hipEvent_t new_event() {
  hipEvent_t event = nullptr;
  REQUIRE_OK(hipEventCreate(&event));
  return event;
}

inline int* pinned_zeros(size_t count) {
  int* values = nullptr;
  REQUIRE_OK(hipHostMalloc(&values, count * sizeof(int)));
  std::fill_n(values, count, 0);
  return values;
}

}  // namespace wavecheck::test

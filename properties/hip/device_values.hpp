#pragma once

#include <hip/hip_runtime_api.h>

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

}  // namespace wavecheck::test

// The books of a memory pool. Its buffers are allocations like any other and are never reused, so
// that overruns and late uses are found.
#pragma once

#include <algorithm>
#include <array>

#include "model/hip/abi.hpp"

namespace wavecheck::hip {

// hipMemPoolProps
struct PoolProperties {
  int allocation_type, handle_types;
  Location location;
  const void* security;
  size_t largest_size;
  char reserved[56];

  [[nodiscard]] bool is_valid() const {
    constexpr int kPinned = 1;
    return allocation_type == kPinned && location.type == Location::Type::device &&
           location.id == 0;
  }
};

struct Pool {
  u64 largest_size = 0;  // 0: no limit of its own
  std::array<int, 3> reuse_policies{1, 1, 1};
  u64 release_threshold = 0;
  u64 used = 0, most_used = 0;
  u64 reserved = 0, most_reserved = 0;

  void take(u64 bytes) {
    used += bytes;
    reserved = std::max(reserved, used);
    most_used = std::max(most_used, used);
    most_reserved = std::max(most_reserved, reserved);
  }
  void trim_to(u64 bytes) { reserved = std::max(used, std::min(reserved, bytes)); }
};

}  // namespace wavecheck::hip

// The books of a memory pool. Its buffers are allocations like any other and are never reused, so
// that overruns and late uses are found.
#pragma once

#include <algorithm>
#include <array>

#include "model/hip/abi.hpp"
#include "model/hip/failure.hpp"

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
           is_device(location.id);
  }
};

constexpr PoolHandle default_pool_of(u32 device) { return PoolHandle{0x200 + device}; }

struct Pool {
  u32 device = 0;
  u64 largest_size = 0;  // 0: no limit of its own
  u64 shared_with = 0;   // a bit for each other device that has been given access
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

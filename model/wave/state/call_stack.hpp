#pragma once

#include <array>
#include <span>

#include "model/wave/base/types.hpp"

namespace wavecheck::wave {

// The call instructions that a wave is inside of. The hardware keeps no such record; this one lets
// a fault in a library's function be reported at the user's line.
class CallStack {
 public:
  static constexpr u32 kCapacity = 512;

  void clear() { depth_ = 0; }

  // Calls beyond the capacity are left out.
  void push(u64 call_address) {
    if (depth_ < kCapacity) calls_[kCapacity - ++depth_] = call_address;
  }

  // A jump to the instruction after the innermost call is its return. Others are tail calls.
  void jumps_to(u64 address) {
    constexpr u64 kCallSize = 4;
    if (depth_ != 0 && address == calls_[kCapacity - depth_] + kCallSize) --depth_;
  }

  [[nodiscard]] std::span<const u64> innermost_first() const {
    return std::span(calls_).last(depth_);
  }

 private:
  u32 depth_;
  std::array<u64, kCapacity> calls_;
};

}  // namespace wavecheck::wave

// Makes the host's float arithmetic round toward zero for a while.
#pragma once

#include <xmmintrin.h>

#include "model/wave/base/cpu_level.hpp"
#include "model/wave/base/types.hpp"

namespace wavecheck::wave::matrix {

// Compilers assume one rounding mode, and would move arithmetic across a change of it. So the
// arithmetic must take its inputs from `memory` or the wave's registers, and leave its results in
// `memory`: those loads and stores stay where they are.
class RoundingTowardZero {
 public:
  WAVECHECK_INLINE explicit RoundingTowardZero(const void* memory)
      : memory_(memory), nearest_(_mm_getcsr()) {
    set(nearest_ | _MM_ROUND_TOWARD_ZERO);
  }
  WAVECHECK_INLINE ~RoundingTowardZero() { set(nearest_); }

  RoundingTowardZero(const RoundingTowardZero&) = delete;
  RoundingTowardZero& operator=(const RoundingTowardZero&) = delete;

 private:
  WAVECHECK_INLINE void set(u32 control) const {
    asm volatile("ldmxcsr %0" : : "m"(control), "r"(memory_) : "memory");
  }

  const void* memory_;
  u32 nearest_;
};

}  // namespace wavecheck::wave::matrix

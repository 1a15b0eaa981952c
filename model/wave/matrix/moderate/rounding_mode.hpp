// Switches the host's float arithmetic between rounding to the nearest and toward zero.
#pragma once

#include <xmmintrin.h>

#include "model/wave/base/cpu_level.hpp"
#include "model/wave/base/types.hpp"

namespace wavecheck::wave::matrix {

// Compilers assume one rounding mode, and would move arithmetic across a change of it. So the
// arithmetic must take its inputs from `memory` or the wave's registers, and leave its results
// there: those loads and stores stay where they are.
class RoundingMode {
 public:
  // The host must be rounding to the nearest. Reading its mode is slow, so that is done once.
  WAVECHECK_INLINE explicit RoundingMode(const void* memory)
      : memory_(memory), nearest_(_mm_getcsr()) {}

  WAVECHECK_INLINE void set_toward_zero() const { set(nearest_ | _MM_ROUND_TOWARD_ZERO); }
  WAVECHECK_INLINE void set_nearest() const { set(nearest_); }

 private:
  WAVECHECK_INLINE void set(u32 control) const {
    asm volatile("" : : "r"(memory_) : "memory");
    _mm_setcsr(control);
    asm volatile("" : : "r"(memory_) : "memory");
  }

  const void* memory_;
  u32 nearest_;
};

}  // namespace wavecheck::wave::matrix

// Prepares an instruction's registers for its kernel, which knows neither sign modifiers nor 16-bit
// accumulators, and writes the kernel's result back.
#pragma once

#include "model/wave/matrix/plan.hpp"

namespace wavecheck::wave::matrix {

// D is built here and written last, as it may overlap the sources.
class Staging {
 public:
  Staging(const Plan& plan, CpuLevel level) : plan_(plan), level_(level) {}

  // These return the registers, with copies in place of those that they change.
  MatrixRegisters change_signs(MatrixRegisters registers);
  MatrixRegisters widen_c(MatrixRegisters registers);

  u32* result() { return result_; }
  // Rounds to the nearest if D is narrower than its accumulators. A NaN keeps its top bits.
  void write_result(u32* d) const;

 private:
  static constexpr u32 kWords = 16 * kMaxLanes;  // no operand that is staged has more

  const Plan& plan_;
  CpuLevel level_;
  alignas(64) u32 a_[kWords], b_[kWords], c_[kWords], wide_c_[kWords];
  alignas(64) u32 result_[kMaxResultWords];
};

}  // namespace wavecheck::wave::matrix

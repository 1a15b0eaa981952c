// The float dot products of gfx1100 and gfx1201: in each lane, one step of their matrix cores.
#pragma once

#include "model/wave/matrix/dot_product.hpp"
#include "model/wave/matrix/plan.hpp"

namespace wavecheck::wave::matrix {

class LaneDot {
 public:
  // A register holds two elements of 16 bits, or four of 8. The summation is `complement` or
  // `floored`.
  LaneDot(MatrixCores::Summation summation, const number::Format& a, const number::Format& b,
          const number::Format& result, CpuLevel level);

  // Takes 32 lanes of one row of each operand. C and D hold accumulators, in which a
  // 16-bit result is an f32. D may be any of the sources.
  void multiply(const MatrixRegisters& rows) const;

  // The plain model of one lane.
  [[nodiscard]] u32 multiply_plainly(u32 a, u32 b, u32 c) const;

  // As a Kernel of arithmetic.hpp.
  using LaneKernel = bool(const Operand& a, const Operand& b, const MatrixRegisters& rows,
                          u32* result);

 private:
  Operand a_, b_;
  DotProduct* model_;
  LaneKernel* kernel_;
};

}  // namespace wavecheck::wave::matrix

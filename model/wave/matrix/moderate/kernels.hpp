// Faster kernels for the common case: one square product of moderate 16-bit floats into f32.
//
// A factor is "moderate" if it is zero or far from the ends of f32's range, as every finite f16 is.
// An addend must be finite, and on RDNA far from those ends too. No sum of such terms overflows or
// underflows, so these kernels test their operands once, and not each result. The aligned sum also
// takes "extreme" factors, at a small cost, if no product is near overflow.
#pragma once

#include "model/wave/base/cpu_level.hpp"
#include "model/wave/matrix/plan.hpp"

namespace wavecheck::wave::matrix {

// Needs a plan that `is_simple`. Writes D, which is then finite; or writes nothing and returns
// false, and leaves the instruction to the general kernel.
using ModerateKernel = bool(const Plan& plan, const MatrixRegisters& registers);

// Named like their arithmetics.
extern const PerLevel<ModerateKernel> kModerateAlignedSum8;
extern const PerLevel<ModerateKernel> kModerateFlushingSum2, kModerateFlushingSum4;
extern const PerLevel<ModerateKernel> kModerateComplementSum, kModerateFlooredSum4;

}  // namespace wavecheck::wave::matrix

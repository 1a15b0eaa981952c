// The ways in which matrix cores add products, each as a plain model and as a vectorised kernel.
#pragma once

#include <array>

#include "model/wave/base/cpu_level.hpp"
#include "model/wave/matrix/dot_product.hpp"
#include "model/wave/matrix/matrix_unit.hpp"
#include "model/wave/matrix/moderate/kernels.hpp"
#include "model/wave/matrix/plan.hpp"

namespace wavecheck::wave::matrix {

// Computes all elements of D into `result`, which overlaps no register. A kernel handles no special
// values: it writes NaN, and the plain model redoes that element. True if there is no NaN.
using Kernel = bool(const Plan& plan, const MatrixRegisters& registers, u32* result);

struct Arithmetic {
  DotProduct* model;
  PerLevel<Kernel> kernel;
  const PerLevel<ModerateKernel>* moderate;  // may be null
};

// Each is described with its model in dot_product.hpp. A number is how many k make a step.
extern const Arithmetic kWrappingSum;
extern const std::array<Arithmetic, 5> kSaturatingSums;  // steps of 2, 4, 8, 16 and 64
extern const Arithmetic kFmaChainF32, kFmaChainF64;
extern const Arithmetic kExactSum2, kExactSum4;
extern const Arithmetic kFlushingSum2, kFlushingSum4;
extern const Arithmetic kAlignedSum4, kAlignedSum8, kAlignedSumEvenOdd16;
extern const Arithmetic kWideSum;
extern const std::array<Arithmetic, 3> kComplementSums, kFlooredSums4;  // by Narrowing
extern const Arithmetic kFlooredSum8;

}  // namespace wavecheck::wave::matrix

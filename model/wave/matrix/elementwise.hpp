// The slow path, which works on one element of D at a time. C and `result` hold accumulators, and
// `result` overlaps no register.
#pragma once

#include "model/wave/matrix/dot_product.hpp"
#include "model/wave/matrix/plan.hpp"

namespace wavecheck::wave::matrix {

enum class Elements { all, nan_in_result };

// Computes elements of D by the plain model.
void multiply_plainly(const Plan& plan, DotProduct* model, const MatrixRegisters& registers,
                      Elements elements, u32* result);

// Sets all bits of each element that has an undefined input, and clears the others.
void find_undefined(const Plan& plan, const MatrixRegisters& shadows, u32* result);

}  // namespace wavecheck::wave::matrix

// Which arithmetic an instruction uses, and how far the evidence for it goes.
#pragma once

#include "model/layout/matrix/matrix.hpp"
#include "model/wave/interface/fidelity.hpp"
#include "model/wave/matrix/arithmetic.hpp"

namespace wavecheck::wave::matrix {

const Arithmetic& arithmetic_of(const layout::MatrixInstruction& op,
                                const MatrixModifiers& modifiers);

Fidelity matrix_fidelity(const layout::MatrixInstruction& instruction,
                         const MatrixModifiers& modifiers);

}  // namespace wavecheck::wave::matrix

// Draws the operands of a matrix instruction, and compares its kernels with its plain model.
#pragma once

#include "model/wave/matrix/arithmetic.hpp"
#include "properties/matrix/operands.hpp"

namespace wavecheck::test {

// A population of numbers: the range of their exponents, and how many are zero or special.
struct Mix {
  int least_exponent, exponents;
  u64 zeros_in_64 = 0, edges_in_64 = 0;
  bool short_mantissas = false;  // these make ties and cancellations
};

u64 draw(const number::Format& format, const Mix& mix, std::mt19937_64& random);
void fill(Operands& operands, const Mix& inputs, const Mix& c, std::mt19937_64& random);

struct Checker {
  explicit Checker(const MatrixCase& checked);

  // From the matrix unit, and from the general kernel that it may pass over, at every CPU level.
  void require_the_models_bits(Operands& operands) const;
  // The same, and the kernel for moderate numbers must take them.
  void require_accepted_and_right(Operands& operands) const;

  const MatrixCase& instruction;
  wave::matrix::Plan plan;
  const wave::matrix::Arithmetic& arithmetic;
};

}  // namespace wavecheck::test

// Runs a sparse product on the dense kernels. Each row of A chooses its own half of the rows of B,
// so each is a dense product by itself: of that row, and of the chosen rows of B.
#pragma once

#include <array>
#include <vector>

#include "model/wave/matrix/plan.hpp"

namespace wavecheck::wave::matrix {

class SparseRows {
 public:
  enum class Contents { values, shadows };

  // `whole` is the plan of the instruction, in which B has twice the depth of A.
  SparseRows(const layout::MatrixInstruction& instruction, const MatrixModifiers& modifiers,
             const Plan& whole);

  // Calls visit(plan, registers) for each row. The plans place C and D as the whole one does.
  template <class Visit>
  void for_each_row(const MatrixRegisters& registers, Contents contents, Visit visit) const {
    alignas(64) std::array<u32, kMostChosenRuns * kRunLanes> chosen;
    MatrixRegisters of_row = registers;
    of_row.b = chosen.data();
    for (const Row& row : rows_) {
      choose_from_b(row, registers, contents, chosen.data());
      visit(row.plan, of_row);
    }
  }

 private:
  static constexpr u32 kMostChosenRuns = 64;

  struct Row {
    Plan plan;
    std::vector<Run> indices;  // of each element of the row; only the first word of a run counts
  };

  // Gives each chosen element a word of its own, in the low bits.
  void choose_from_b(const Row& row, const MatrixRegisters& registers, Contents contents,
                     u32* chosen) const;

  Operand b_;
  std::array<u32, 2> flips_{};  // of the sign bit of B, for the even and the odd products
  std::vector<Row> rows_;
};

}  // namespace wavecheck::wave::matrix

#include "model/wave/matrix/sparse.hpp"

#include <algorithm>

namespace wavecheck::wave::matrix {
namespace {

Plan plan_of_row(const Plan& whole, u32 line) {
  const u32 depth = whole.a.depth;
  Plan plan = whole;

  const auto first_run = whole.a.runs.begin() + whole.a.run_of(line, 0);
  plan.a.runs.assign(first_run, first_run + depth);

  plan.b.depth = depth;
  plan.b.runs.resize(whole.b.runs.size() / 2);
  for (u32 run = 0; run < plan.b.runs.size(); ++run) plan.b.runs[run] = {run * kRunLanes, 0};

  std::erase_if(plan.strips, [&](const Strip& strip) { return strip.a_line != line; });
  for (Strip& strip : plan.strips) strip.a_line = strip.a_element = line % kRunLanes;
  return plan;
}

}  // namespace

SparseRows::SparseRows(const layout::MatrixInstruction& instruction,
                       const MatrixModifiers& modifiers, const Plan& whole)
    : b_(whole.b) {
  // Negation goes by the product, and not by the half of the register that B's element came from.
  if (b_.bits == 16) flips_ = {(modifiers.neg & 2) << 14, (modifiers.neg_hi & 2) << 14};

  for (u32 line = 0; line < static_cast<u32>(instruction.m); ++line)
    rows_.push_back({plan_of_row(whole, line), std::vector<Run>(whole.a.depth)});
  const layout::Fragment indices = layout::fragment(
      with_index_key(instruction, static_cast<int>(modifiers.index_key)), layout::Operand::index);
  for (const layout::Placement& at : indices.placements())
    rows_[static_cast<u32>(at.row)].indices[static_cast<u32>(at.column)] = {
        word_of(at), static_cast<u32>(at.bit_offset)};
}

void SparseRows::choose_from_b(const Row& row, const MatrixRegisters& registers, Contents contents,
                               u32* chosen) const {
  const bool shadows = contents == Contents::shadows;
  const Operand& chosen_b = row.plan.b;
  const u32 columns = static_cast<u32>(b_.runs.size()) / b_.depth * kRunLanes;
  for (u32 j = 0; j < chosen_b.depth; ++j) {
    const Run index = row.indices[j];
    const u32 k = j / 2 * 4 + (registers.index[index.word] >> index.shift & 3);
    const u32 flipped = shadows ? 0 : flips_[j % 2];
    const u32 spoiled =
        shadows && (registers.index_shadow[index.word] >> index.shift & 3) != 0 ? ~0U : 0;
    for (u32 column = 0; column < columns; column += kRunLanes) {
      const Run from = b_.runs[b_.run_of(column, k)];
      std::ranges::transform(registers.b + from.word, registers.b + from.word + kRunLanes,
                             chosen + chosen_b.run_of(column, j) * kRunLanes,
                             [&](u32 word) { return (word >> from.shift ^ flipped) | spoiled; });
    }
  }
}

}  // namespace wavecheck::wave::matrix

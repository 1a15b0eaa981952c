#include "model/check/race/uses/reconvergence.hpp"

#include <algorithm>

#include "model/check/common/register_use.hpp"

namespace wavecheck::check::race {
namespace {

using wave::MaskLogic;
using wave::RegisterRange;

// The first that is neither EXEC nor SCC; empty if there is none.
RegisterRange mask_among(std::span<const RegisterRange> ranges) {
  const auto found = std::ranges::find_if(ranges, [](RegisterRange range) {
    return !overlap(range, kExec) && range.first != isa::scalar::kScc;
  });
  return found != ranges.end() ? *found : RegisterRange{};
}

// As a loop does with the lanes that have left it.
bool takes_mask_out_of_exec(const wave::Operation& operation) {
  const MaskLogic logic = operation.effects.mask_logic;
  return (logic == MaskLogic::differ || logic == MaskLogic::first_only) &&
         overlap(wave::range_of(operation.instruction.operands[0]), kExec) &&
         overlap(wave::range_of(operation.instruction.operands[1]), kExec);
}

// Its result holds the lanes of the `else`, or at the `else` those of the `if`.
bool swaps_lanes(const wave::Operation& operation) {
  const MaskLogic logic = operation.effects.mask_logic;
  if (operation.effects.saves_exec)
    return logic == MaskLogic::either || logic == MaskLogic::first_only;
  return logic == MaskLogic::differ && overlap(operation.reads, kExec) &&
         !overlap(operation.writes, kExec);
}

}  // namespace

void Reconvergence::follow(const wave::Operation& operation) {
  const bool is_scalar = operation.effects.unit == wave::Unit::scalar;
  const bool reads_exec = is_scalar && overlap(operation.reads, kExec);
  const bool reads_saved = is_scalar && overlap(operation.reads, saved_);
  const bool sets_exec = overlap(operation.writes, kExec);
  const RegisterRange source = mask_among(operation.reads), result = mask_among(operation.writes);
  const MaskLogic logic = operation.effects.mask_logic;

  const bool copies_back = reads_saved && sets_exec && is_copy_ && logic == MaskLogic::copy;
  const bool ors_back =
      operation.effects.restores_exec && reads_exec && (has_all_lanes_ || reads_saved);
  if (copies_back || ors_back) {
    *this = {};
    return;
  }
  const bool adds_lanes = result == saved_ && logic == MaskLogic::either && !sets_exec;
  if (has_all_lanes_ && reads_exec && (logic == MaskLogic::copy || operation.effects.saves_exec)) {
    saved_ = result;
    is_copy_ = true;
  } else if (has_all_lanes_ && takes_mask_out_of_exec(operation)) {
    saved_ = source;
    is_copy_ = false;
  } else if (!has_all_lanes_ && reads_saved && result.count != 0 &&
             (swaps_lanes(operation) || adds_lanes)) {
    saved_ = result;
    is_copy_ = false;
  } else if (overlap(operation.writes, saved_)) {
    saved_ = {};
  }
  has_all_lanes_ &= !sets_exec;
}

void Reconvergence::join(const Reconvergence& other) {
  if (has_all_lanes_ == other.has_all_lanes_) {
    if (saved_ != other.saved_) saved_ = {};
    is_copy_ &= other.is_copy_;
  } else if (has_all_lanes_) {
    *this = other;
  }
}

}  // namespace wavecheck::check::race

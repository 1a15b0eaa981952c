#include "model/check/race/uses/reconvergence.hpp"

#include <algorithm>

#include "model/check/common/register_use.hpp"

namespace wavecheck::check::race {
namespace {

using wave::RegisterRange;

// The first that is neither EXEC nor SCC; empty if there is none.
RegisterRange mask_among(std::span<const RegisterRange> ranges) {
  const auto found = std::ranges::find_if(ranges, [](RegisterRange range) {
    return !overlap(range, kExec) && range.first != isa::scalar::kScc;
  });
  return found != ranges.end() ? *found : RegisterRange{};
}

}  // namespace

void Reconvergence::follow(const wave::Operation& operation) {
  const bool is_scalar = operation.effects.unit == wave::Unit::scalar;
  const bool reads_exec = is_scalar && overlap(operation.reads, kExec);
  const bool reads_saved = is_scalar && overlap(operation.reads, saved_);
  const bool sets_exec = overlap(operation.writes, kExec);
  const RegisterRange source = mask_among(operation.reads), result = mask_among(operation.writes);

  const bool copies_back = reads_saved && sets_exec && !reads_exec;
  if (copies_back || (operation.effects.restores_exec && (has_all_lanes_ || reads_saved))) {
    *this = {};
    return;
  }
  if (has_all_lanes_ && reads_exec && (sets_exec || source.count == 0)) {
    // An `if` saves EXEC. A loop takes out of it the mask of the lanes that have left.
    saved_ = result.count != 0 ? result : source;
  } else if (!has_all_lanes_ && reads_saved && result.count != 0 &&
             (reads_exec || result == saved_)) {
    saved_ = result;  // an `else` swaps the lanes, and a loop adds to them
  } else if (overlap(operation.writes, saved_)) {
    saved_ = {};
  }
  has_all_lanes_ &= !sets_exec;
}

void Reconvergence::join(const Reconvergence& other) {
  if (has_all_lanes_ && !other.has_all_lanes_)
    *this = other;
  else if (has_all_lanes_ == other.has_all_lanes_ && saved_ != other.saved_)
    saved_ = {};
}

}  // namespace wavecheck::check::race

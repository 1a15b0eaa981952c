#include "model/check/race/uses/reconvergence.hpp"

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>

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

// Takes names without their width, which must be that of a mask.
bool is_one_of(const wave::Operation& operation, std::initializer_list<std::string_view> names) {
  std::string_view mnemonic = operation.instruction.mnemonic;
  const std::string_view width = operation.wave_size == 32 ? "_b32" : "_b64";
  if (!mnemonic.ends_with(width)) return false;
  mnemonic.remove_suffix(width.size());
  return std::ranges::find(names, mnemonic) != names.end();
}

bool copies_exec(const wave::Operation& operation) {
  return is_one_of(operation, {"s_mov"}) ||
         operation.instruction.mnemonic.find("_saveexec_") != std::string::npos;
}

// As a loop does with the lanes that have left it.
bool takes_mask_out_of_exec(const wave::Operation& operation) {
  return is_one_of(operation, {"s_xor", "s_andn2", "s_and_not1"}) &&
         overlap(wave::range_of(operation.instruction.operands[0]), kExec) &&
         overlap(wave::range_of(operation.instruction.operands[1]), kExec);
}

// Its result holds the lanes of the `else`, or at the `else` those of the `if`.
bool swaps_lanes(const wave::Operation& operation) {
  return overlap(operation.reads, kExec) &&
         is_one_of(operation,
                   {"s_xor", "s_or_saveexec", "s_andn2_saveexec", "s_and_not1_saveexec"});
}

}  // namespace

void Reconvergence::follow(const wave::Operation& operation) {
  const bool is_scalar = operation.effects.unit == wave::Unit::scalar;
  const bool reads_exec = is_scalar && overlap(operation.reads, kExec);
  const bool reads_saved = is_scalar && overlap(operation.reads, saved_);
  const bool sets_exec = overlap(operation.writes, kExec);
  const RegisterRange source = mask_among(operation.reads), result = mask_among(operation.writes);

  const bool copies_back = reads_saved && sets_exec && is_copy_ && is_one_of(operation, {"s_mov"});
  const bool ors_back =
      operation.effects.restores_exec && reads_exec && (has_all_lanes_ || reads_saved);
  if (copies_back || ors_back) {
    *this = {};
    return;
  }
  const bool adds_lanes = result == saved_ && is_one_of(operation, {"s_or"});
  if (has_all_lanes_ && reads_exec && copies_exec(operation)) {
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

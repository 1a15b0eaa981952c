#include "model/wave/alu/spread.hpp"

#include <algorithm>
#include <bit>

namespace wavecheck::wave {
namespace {

using Rule = Spread::Rule;

constexpr u64 kHighDword = ~u64{0} << 32;

}  // namespace

memory::Origin UndefinedSources::greatest_origin(u32 sources) const {
  memory::Origin greatest = memory::kOwnMemory;
  for (u32 i = 0; i < kMostSources; ++i)
    if ((sources >> i & 1) != 0) greatest = std::max(greatest, origins_[i]);
  return greatest;
}

bool UndefinedSources::use_up_fallbacks() {
  // v_permlane16 keeps its old value by a select, whose control comes from the inactive lane too.
  if (function_.source_count() == 1 || (tainted_ & function_.spread.controls) != 0) return false;
  bool any = false;
  for (memory::Origin& origin : origins_)
    if (memory::is_from_inactive_lane(origin) && (origin & memory::kFallback) != 0) {
      origin ^= memory::kFallback;
      any = true;
    }
  return any;
}

std::optional<UndefinedResult> UndefinedSources::foregone() const {
  if (tainted_ == 0) return UndefinedResult{};
  const Spread spread = function_.spread;
  const u64 all = all_bits_of(function_.result);
  const memory::Origin origin = greatest_origin(tainted_);
  const u32 width =
      bits_of(function_.result == Type::flag ? function_.sources[0] : function_.result);
  const u64 control_bits = spread.wide_controls ? ~u64{0} : width - 1;
  // Two probes cover all that a flag can be.
  for (u32 i = 0; i < kMostSources; ++i)
    if ((spread.controls >> i & 1) != 0 && function_.sources[i] != Type::flag &&
        (bits_[i] & control_bits) != 0)
      return UndefinedResult{all, true, origins_[i]};

  switch (spread.rule) {
    case Rule::any: return UndefinedResult{all, true, origin};
    case Rule::halves: {
      const u64 low = all >> bits_of(function_.result) / 2;
      return UndefinedResult{
          ((tainted_ & 1) != 0 ? low : 0) | ((tainted_ & 2) != 0 ? ~low & all : 0), false, origin};
    }
    case Rule::carry:
      // Compilers use a 64-bit multiply-add for its low half all the time.
      if (tainted_ == 1U << 2 && bits_[2] == kHighDword)
        return UndefinedResult{kHighDword & all, true, origin};
      break;
    case Rule::equality:
      // A loop around a compare-and-swap asks whether it got what it expected.
      if (tainted_ == 3 && ((origins_[0] | origins_[1]) & memory::kEchoed) != 0)
        return UndefinedResult{};
      break;
    case Rule::bitwise:
    case Rule::any_used:
    case Rule::order: break;
  }
  return std::nullopt;
}

UndefinedSources::Filling UndefinedSources::filling(u32 source, u32 probe) const {
  const Type type = function_.sources[source];
  const Rule rule = function_.spread.rule;
  const u64 sign = rule == Rule::order && is_signed(type) ? u64{1} << (bits_of(type) - 1) : 0;
  return {rule == Rule::equality ? ~bits_[1 - source] : 0,
          (probe >> source & 1) != 0 ? ~sign : sign};
}

UndefinedResult UndefinedSources::conclude(Probed probed) const {
  const u64 all = all_bits_of(function_.result);
  const u64 changed = probed.changed & all;
  const bool inverted = (probed.facts & Probed::kInverted) != 0;
  const u32 reaching = probed.facts & tainted_;
  UndefinedResult result{changed, (probed.facts & Probed::kCarryChanged) != 0,
                         greatest_origin(reaching != 0 ? reaching : tainted_)};
  if (function_.spread.rule == Rule::carry) {
    result.bits = carried_upward(changed, bits_[0] | bits_[1] | bits_[2], !inverted) & all;
  } else if (function_.spread.rule != Rule::bitwise) {
    result.bits = changed != 0 ? all : 0;
  } else if ((reaching & function_.spread.controls) != 0) {
    // The exact bits of a choice between two values would differ from lane to lane.
    if (std::popcount(changed) > 1) result.bits = all;
  } else {
    result.computed = inverted || function_.result == Type::flag;
  }
  return result;
}

}  // namespace wavecheck::wave

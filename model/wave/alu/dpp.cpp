#include "model/wave/alu/dpp.hpp"

#include "model/wave/alu/inactive_lanes.hpp"
#include "model/wave/alu/scalar_function.hpp"
#include "model/wave/base/lanes.hpp"

namespace wavecheck::wave {
namespace {

constexpr int kRow = 16;

struct Control {
  std::string_view name;
  // The lane that is read, or -1.
  int (*source)(int lane, int amount);
};

constexpr int in_row(int lane, int column) {
  return column < 0 || column >= kRow ? -1 : lane / kRow * kRow + column;
}

constexpr std::array<Control, 15> kControls{{
    {"quad_perm",
     [](int lane, int choices) { return lane / 4 * 4 + (choices >> lane % 4 * 3 & 3); }},
    {"row_shl", [](int lane, int n) { return in_row(lane, lane % kRow + n); }},
    {"row_shr", [](int lane, int n) { return in_row(lane, lane % kRow - n); }},
    {"row_ror", [](int lane, int n) { return in_row(lane, (lane + kRow - n) % kRow); }},
    {"wave_shl", [](int lane, int) { return lane == 63 ? -1 : lane + 1; }},
    {"wave_shr", [](int lane, int) { return lane - 1; }},
    {"wave_rol", [](int lane, int) { return (lane + 1) % 64; }},
    {"wave_ror", [](int lane, int) { return (lane + 63) % 64; }},
    {"row_mirror", [](int lane, int) { return lane ^ 15; }},
    {"row_half_mirror", [](int lane, int) { return lane ^ 7; }},
    {"row_bcast",
     [](int lane, int last) { return last == 15  ? lane / kRow * kRow - 1
                                     : lane < 32 ? -1
                                                 : 31; }},
    {"row_newbcast", [](int lane, int column) { return in_row(lane, column); }},
    {"row_share", [](int lane, int column) { return in_row(lane, column); }},
    {"row_xmask", [](int lane, int mask) { return lane ^ mask; }},
    {"dpp8", [](int lane, int choices) { return lane / 8 * 8 + (choices >> lane % 8 * 3 & 7); }},
}};

LanePattern pattern_of(Lowering& lowering) {
  for (const Control& control : kControls) {
    const isa::Modifier* modifier = lowering.modifier(control.name);
    if (modifier == nullptr) continue;
    int amount = 0;  // a list of lanes becomes fields of three bits
    for (std::size_t i = 0; i < modifier->values.size(); ++i)
      amount |= static_cast<int>(modifier->values[i]) << 3 * i;
    LanePattern pattern;
    for (std::size_t lane = 0; lane < pattern.size(); ++lane)
      pattern[lane] = static_cast<u8>(control.source(static_cast<int>(lane), amount));
    return pattern;
  }
  not_modelled("this DPP control");
}

LaneMask unmasked_lanes(Lowering& lowering) {
  const i64 rows = lowering.number("row_mask", 0xf);
  const i64 banks = lowering.number("bank_mask", 0xf);
  LaneMask lanes = 0;
  for (u32 lane = 0; lane < kMaxLanes; ++lane)
    if ((rows >> lane / kRow & banks >> lane / 4 % 4 & 1) != 0) lanes |= lane_bit(lane);
  return lanes;
}

// With a pattern, lanes that read an inactive lane are disabled too.
const Step* narrow_exec(Wave& wave, const Step* step) {
  const LaneMask active = wave.exec();
  LaneMask enabled = active & step->constant[0];
  if (step->data != nullptr && active != wave.all_lanes)
    for_each_lane(enabled, [&](u32 lane) {
      if (!has_lane(active, step->payload<LanePattern>()[lane])) enabled &= ~lane_bit(lane);
    });
  wave.set_mask(kExec, enabled);
  return step + 1;
}

}  // namespace

Dpp::Dpp(Lowering& lowering) : lowering_(lowering) {}

Row Dpp::permute(Row source, u32 dwords) {
  if (lowering_.instruction().extension != isa::Instruction::Extension::dpp) return source;
  const LanePattern pattern = pattern_of(lowering_);
  const bool reads_inactive = lowering_.flag("fi");
  const Row moved = lowering_.temporary_rows(dwords);
  for (u32 i = 0; i < dwords; ++i)
    permute_into(lowering_, static_cast<Row>(moved + i), static_cast<Row>(source + i), pattern,
                 reads_inactive);

  // A lane with nothing to read takes zero under bound_ctrl or DPP8, and is disabled otherwise.
  const bool takes_zero = lowering_.flag("bound_ctrl") || lowering_.flag("dpp8");
  enabled_ = unmasked_lanes(lowering_);
  for (u32 lane = 0; lane < kMaxLanes; ++lane)
    if (!takes_zero && pattern[lane] == kNoLane) enabled_ &= ~lane_bit(lane);
  if (!takes_zero && !reads_inactive) disabling_ = lowering_.keep(pattern);
  if (disabling_ == nullptr && enabled_ == ~LaneMask{0}) return moved;
  saved_exec_ = lowering_.temporary_slots();
  move_scalar(lowering_, *saved_exec_, {kExec}, lowering_.mask_dwords());
  lowering_.emit({.run = kChained<narrow_exec>, .constant = {enabled_}, .data = disabling_},
                 {Role::Kind::narrow});
  return moved;
}

void Dpp::finish() {
  if (!saved_exec_) return;
  move_scalar(lowering_, kExec, {*saved_exec_}, lowering_.mask_dwords());
  track_lanes_left_unwritten(lowering_, disabling_, enabled_);
}

}  // namespace wavecheck::wave

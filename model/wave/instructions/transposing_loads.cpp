// Loads that transpose small elements across lanes, into the layout of a matrix operand.
#include "model/wave/access/mover.hpp"
#include "model/wave/access/transfer.hpp"
#include "model/wave/access/transpose.hpp"
#include "model/wave/alu/lane_function.hpp"
#include "model/wave/alu/permute.hpp"
#include "model/wave/alu/rows.hpp"
#include "model/wave/lowering/instruction_set.hpp"
#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {
namespace {

// What happens when some lanes are active, but not all. With none, nothing does.
enum class PartialExec { undefined, ignored };

const Step* refuse_partial_exec(Wave& wave, const Step* step) {
  if (wave.exec() != 0 && wave.exec() != wave.all_lanes)
    stop_wave(wave, step, WaveStopped::Cause::unsupported,
              "its result is undefined unless all lanes are active");
  return step + 1;
}

const Step* activate_all_lanes(Wave& wave, const Step* step) {
  if (wave.exec() != 0) wave.set_mask(kExec, wave.all_lanes);
  return step + 1;
}

const Step* activate_lower_half(Wave& wave, const Step* step) {
  wave.set_mask(kExec, wave.exec() & 0xffff'ffff);
  return step + 1;
}

// In RDNA's waves of 64 lanes only the lower half has addresses, and it loads what a wave of 32
// would. The second half of each lane's result then goes to the lane 32 above.
void lower_load_by_half(Lowering& lowering, Space space, const Transpose& transpose) {
  static constexpr Function kByHalf =
      lane_function([](u32 low, u32 high, u32 lane) { return lane < 32 ? low : high; }, bitwise());
  lowering.approximate("in a wave of 64 lanes, only AMD's emulator says where the elements go");
  const AccessShape shape{AccessKind::read, 4 * transpose.dwords};
  const Row loaded = lowering.temporary_rows(transpose.dwords);
  under_other_exec(lowering, {.run = activate_lower_half}, [&] {
    locate_operand(lowering, space, 1, shape);
    emit_load(lowering, loaded, {shape.bytes});
  });
  const Row transposed = lowering.temporary_rows(transpose.dwords);
  emit_transpose(lowering, transposed, loaded, transpose);

  LanePattern from_below;
  for (u32 lane = 0; lane < kMaxLanes; ++lane) from_below[lane] = static_cast<u8>(lane % 32);
  const u32 dwords = transpose.dwords / 2;
  const Row dst = lowering.write_rows(lowering.operand(0), dwords);
  for (u32 i = 0; i < dwords; ++i) {
    const Row moved = lowering.temporary_rows();
    permute_into(lowering, moved, static_cast<Row>(transposed + dwords + i), from_below);
    compute_into(lowering, static_cast<Row>(dst + i), kByHalf,
                 {static_cast<Row>(transposed + i), moved, kLaneRow});
  }
}

void lower_load(Lowering& lowering, Space space, const Transpose& transpose) {
  if (lowering.wave_size() > lowering.target().wave_size)
    return lower_load_by_half(lowering, space, transpose);
  const AccessShape shape{AccessKind::read, 4 * transpose.dwords};
  locate_operand(lowering, space, 1, shape);
  const Row loaded = lowering.temporary_rows(transpose.dwords);
  emit_load(lowering, loaded, {shape.bytes});
  emit_transpose(lowering, lowering.write_rows(lowering.operand(0), transpose.dwords), loaded,
                 transpose);
}

}  // namespace

void add_transposing_loads(InstructionSet& set) {
  const auto add = [&](std::string_view name, Transpose transpose, PartialExec partial) {
    const Space space = name.starts_with("ds_") ? Space::lds : Space::global;
    set.add(name, [=](Lowering& lowering) {
      const auto load = [&] { lower_load(lowering, space, transpose); };
      if (partial == PartialExec::ignored)
        return under_other_exec(lowering, {.run = activate_all_lanes}, load);
      lowering.may_stop_at("only some lanes are active");
      lowering.emit({.run = refuse_partial_exec});
      load();
    });
  };
  add("ds_read_b64_tr_b16", kWave64Transpose16, PartialExec::undefined);
  add("ds_read_b64_tr_b8", kWave64Transpose8, PartialExec::undefined);
  add("ds_read_b96_tr_b6", kWave64Transpose6, PartialExec::undefined);
  add("ds_read_b64_tr_b4", kWave64Transpose4, PartialExec::undefined);
  add("global_load_tr_b128", kWave32Transpose16, PartialExec::undefined);
  add("global_load_tr_b64", kWave32Transpose8, PartialExec::undefined);
  for (const std::string prefix : {"ds_load_", "global_load_"}) {
    add(prefix + "tr16_b128", kWave32Transpose16, PartialExec::ignored);
    add(prefix + "tr8_b64", kWave32Transpose8, PartialExec::ignored);
    add(prefix + "tr6_b96", kWave32Transpose6, PartialExec::ignored);
    add(prefix + "tr4_b64", kWave32Transpose4, PartialExec::ignored);
  }
}

}  // namespace wavecheck::wave

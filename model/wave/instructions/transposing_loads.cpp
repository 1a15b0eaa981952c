// Loads that transpose small elements across lanes, into the layout of a matrix operand.
#include "model/wave/access/mover.hpp"
#include "model/wave/access/transfer.hpp"
#include "model/wave/access/transpose.hpp"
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

void lower_load(Lowering& lowering, Space space, const Transpose& transpose) {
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

#include "model/wave/state/origins.hpp"

#include <cmath>

#include "model/memory/record_table.hpp"
#include "model/wave/state/shadow.hpp"
#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {
namespace {

u64 key_at(const Wave& wave, const Step* step, u64 subject) {
  u64 key = memory::Origins::key_of(memory::Origins::key_of(subject, wave.worker->launch->entry),
                                    step->operation->address);
  const std::span<const u64> calls = wave.calls.innermost_first();
  for (const u64 call : calls.first(std::min(calls.size(), Site::kMostCalls)))
    key = memory::Origins::key_of(key, call);
  return key;
}

// An instruction reads its address or its condition before any data.
memory::Origin origin_of_operands(const Wave& wave, const Operation& operation, LaneMask lanes) {
  using Kind = isa::Operand::Kind;
  for (const auto [file, first, count, halves] : operation.reads) {
    const u32 row = (file == Kind::agpr ? kAgprRows : kVgprRows) + u32{first};
    const memory::Origin origin = file == Kind::scalar ? wave.shadow->scalar_origin(first, count)
                                                       : wave.shadow->origin_in(row, count, lanes);
    if (origin != memory::kOwnMemory) return origin;
  }
  return memory::kForgotten;
}

std::string name_of(const isa::Instruction& instruction) {
  const auto& parts = instruction.parts;
  return parts.size() == 2 ? parts[0].mnemonic + " :: " + parts[1].mnemonic : instruction.mnemonic;
}

}  // namespace

memory::Origin read_unwritten(const Wave& wave, const Step* step, Space space,
                              const memory::Allocation* allocation, u64 offset) {
  using Source = memory::History::Source;
  const u64 subject = allocation != nullptr ? allocation->address : ~static_cast<u64>(space);
  const auto describe = [&] {
    return memory::History{
        .source = space == Space::global ? Source::allocation
                  : space == Space::lds  ? Source::lds
                                         : Source::scratch,
        .allocation = allocation != nullptr ? allocation->name : "",
        .offset = space == Space::scratch ? offset % wave.scratch.lane_stride : offset,
        .read = site_of(wave, step).path(),
        .read_kernel_entry = wave.worker->launch->entry};
  };
  return wave.worker->memory->origins().intern(key_at(wave, step, subject), std::cref(describe));
}

memory::Origin computed_from(const Wave& wave, const Step* step, memory::Origin origin) {
  if (memory::is_garbage(origin)) return origin;
  memory::Origins& origins = wave.worker->memory->origins();
  const auto describe = [&] {
    memory::History history = origins.history(origin);
    history.computation = site_of(wave, step).path();
    history.kernel_entry = wave.worker->launch->entry;
    return history;
  };
  return memory::kComputed |
         origins.intern(key_at(wave, step, origin % memory::kEchoed), std::cref(describe));
}

memory::Origin read_inactive_lane(Wave& wave, const Step* step, u32 source_lane) {
  wave.shadow->active_at_exchange = wave.exec();
  const auto describe = [&] {
    return memory::History{.source = memory::History::Source::inactive_lane,
                           .offset = source_lane,
                           .read = site_of(wave, step).path(),
                           .read_kernel_entry = wave.worker->launch->entry};
  };
  return wave.worker->memory->origins().intern_inactive_lane(key_at(wave, step, 0),
                                                             std::cref(describe));
}

memory::Birth record_birth(const Wave& wave, const Step* step, const FloatFault& fault) {
  const auto describe = [&] {
    return memory::FloatBirth{.cause = fault.cause,
                              .result = fault.result,
                              .format = std::string(fault.format),
                              .operands = {fault.operands.begin(), fault.operands.end()},
                              .infinity = fault.infinity,
                              .instruction = name_of(step->operation->instruction),
                              .path = site_of(wave, step).path(),
                              .kernel_entry = wave.worker->launch->entry};
  };
  const u64 kind = std::isnan(fault.result) ? 0 : fault.result < 0 ? 1 : 2;
  const u64 subject = u64{fault.infinity} << 16 | static_cast<u64>(fault.cause) << 8 | kind;
  const memory::Birth birth = wave.worker->memory->origins().float_births().intern(
      key_at(wave, step, memory::Origins::key_of(1, subject)), std::cref(describe));
  return birth != 0 ? birth : memory::kForgottenBirth;
}

u16 record_float_store(const Wave& wave, const Step* step) {
  const auto describe = [&] {
    return memory::FloatStore{site_of(wave, step).path(), wave.worker->launch->entry};
  };
  return wave.worker->memory->origins().float_stores().intern(key_at(wave, step, 0),
                                                              std::cref(describe));
}

void report_undefined(const Wave& wave, const Step* step, UndefinedUse use) {
  if (use.origin == memory::kOwnMemory)
    use.origin = origin_of_operands(wave, *step->operation, use.lanes);
  wave.worker->tell_observers(
      [&](Observer& observer) { observer.undefined_use(site_of(wave, step), use); });
}

}  // namespace wavecheck::wave

#include "model/wave/state/origins.hpp"

#include "model/wave/state/context.hpp"
#include "model/wave/state/shadow.hpp"

namespace wavecheck::wave {
namespace {

u64 key_at(const Wave& wave, const Step* step, u64 subject) {
  u64 key = Origins::key_of(Origins::key_of(subject, wave.context->launch->entry),
                            step->operation->address);
  const std::span<const u64> calls = wave.calls.innermost_first();
  for (const u64 call : calls.first(std::min(calls.size(), Site::kMostCalls)))
    key = Origins::key_of(key, call);
  return key;
}

// An instruction reads its address or its condition before any data.
Origin origin_of_operands(const Wave& wave, const Operation& operation, LaneMask lanes) {
  using Kind = isa::Operand::Kind;
  for (const auto [file, first, count] : operation.reads) {
    const u32 row = (file == Kind::agpr ? kAgprRows : kVgprRows) + u32{first};
    const Origin origin = file == Kind::scalar ? wave.shadow->scalar_origin(first, count)
                                               : wave.shadow->origin_in(row, count, lanes);
    if (origin != kOwnMemory) return origin;
  }
  return kForgotten;
}

}  // namespace

Origin read_unwritten(const Wave& wave, const Step* step, Space space, const Allocation* allocation,
                      u64 offset) {
  const u64 subject = allocation != nullptr ? allocation->address : ~static_cast<u64>(space);
  const auto describe = [&] {
    return History{.memory = allocation != nullptr ? allocation->name
                             : space == Space::lds ? "the workgroup's LDS"
                                                   : "the lane's scratch",
                   .offset = space == Space::scratch ? offset % wave.scratch.lane_stride : offset,
                   .read = site_of(wave, step).path()};
  };
  return wave.context->memory->origins().intern(key_at(wave, step, subject), std::cref(describe));
}

Origin computed_from(const Wave& wave, const Step* step, Origin origin) {
  if (is_computed(origin)) return origin;
  Origins& origins = wave.context->memory->origins();
  const auto describe = [&] {
    History history = origins.history(origin);
    history.computation = site_of(wave, step).path();
    history.kernel_entry = wave.context->launch->entry;
    return history;
  };
  return kComputed | origins.intern(key_at(wave, step, origin % kEchoed), std::cref(describe));
}

void report_undefined(const Wave& wave, const Step* step, UndefinedUse use) {
  if (use.origin == kOwnMemory) use.origin = origin_of_operands(wave, *step->operation, use.lanes);
  wave.context->tell_observers(
      [&](Observer& observer) { observer.undefined_use(site_of(wave, step), use); });
}

}  // namespace wavecheck::wave

// What the steps of a shortcut do when a float is not an ordinary number.
#include "model/wave/lowering/unfused.hpp"

#include "model/wave/alu/marks/function_marks.hpp"
#include "model/wave/state/shadow.hpp"

namespace wavecheck::wave {
namespace {

void fill(Wave& wave, const Unfused& unfused) {
  for (const Step& filler : unfused.fillers) filler.run(wave, &filler);
}

// The guard of the stretch has found all that it reads defined and unmarked. So its temporary rows
// are that too, though the shortcut has neither tracked them nor filled all of them.
[[gnu::noinline]] const Step* leave_shortcut(Wave& wave, const Unfused& unfused) {
  constexpr u32 kCount = kVgprRows - kTemporaryRows;
  fill(wave, unfused);
  wave.shadow->define(kTemporaryRows, kCount, wave.all_lanes);
  wave.shadow->floats.clear(kTemporaryRows, kCount, wave.all_lanes);
  return &(*unfused.tracked)[unfused.position];
}

}  // namespace

const Step* run_unfused(Wave& wave, const Step* step) {
  const auto& unfused = step->payload<Unfused>();
  fill(wave, unfused);
  if (unfused.watched != nullptr) return run_watched(wave, step);
  unfused.step.run(wave, &unfused.step);
  return step + 1;
}

// A step that would overwrite a source writes to the staging rows, so that it can be run again.
const Step* run_watched(Wave& wave, const Step* step) {
  const auto& unfused = step->payload<Unfused>();
  unfused.step.run(wave, &unfused.step);
  if (has_made_invalid_floats(wave, *unfused.watched, unfused.step))
    return leave_shortcut(wave, unfused);
  if (unfused.step.dst != kStagingRows) return step + 1;
  return wave.merge(wave, step, dwords_of(unfused.watched->result));
}

}  // namespace wavecheck::wave

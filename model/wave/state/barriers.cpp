#include "model/wave/state/barriers.hpp"

#include <utility>

#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {

void Barriers::start(std::span<Wave* const> waves) {
  *this = {};
  waves_ = waves;
  counts_[kWorkgroup].members = static_cast<u32>(waves.size());
}

void Barriers::join(u32 wave, u32 barrier) {
  joined_[wave] = static_cast<u8>(barrier);
  pass(wave, true);
}

bool Barriers::leave(u32 wave) {
  const u32 barrier = std::exchange(joined_[wave], kWorkgroup);
  if (barrier == kWorkgroup || counts_[barrier].members == 0) return true;
  --counts_[barrier].members;
  complete_if_full(barrier);
  return counts_[barrier].members == 0;
}

void Barriers::wave_ended() {
  --counts_[kWorkgroup].members;
  complete_if_full(kWorkgroup);
}

void Barriers::complete_if_full(u32 barrier) {
  Counts& counts = counts_[barrier];
  if (counts.signals == 0 || counts.signals < counts.members) return;
  counts.signals = 0;
  const bool named = barrier != kWorkgroup;
  const u32 passing = named ? 0 : std::exchange(passing_, 0);
  u32 released = 0;
  for (Wave* wave : waves_) {
    if (named && joined_[wave->id.wave] != barrier) continue;
    released |= 1U << wave->id.wave;
    if (wave->state == Wave::State::at_barrier) wave->state = Wave::State::running;
    wave->next += passing >> wave->id.wave & 1;
  }
  completed_[named ? 1 : 0] |= released & ~passing;
  for (WorkgroupObserver* follower : waves_[0]->worker->audience.barrier_completed)
    follower->barrier_completed(barrier, released);
}

}  // namespace wavecheck::wave

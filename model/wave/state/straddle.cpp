#include "model/wave/state/straddle.hpp"

#include <algorithm>
#include <utility>

#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {

void put_off_straddling_load(Wave& wave, const Step* step, const StrayAccess& access) {
  report_straddling_load(wave);
  StraddlingLoad& load = wave.straddling_load;
  const std::span<const u64> calls = wave.calls.innermost_first();
  load.operation = step->operation;
  load.access = access;
  load.call_count = static_cast<u32>(std::min(calls.size(), load.calls.size()));
  std::copy_n(calls.begin(), load.call_count, load.calls.begin());
}

void report_straddling_load(Wave& wave) {
  StraddlingLoad& load = wave.straddling_load;
  const Operation* operation = std::exchange(load.operation, nullptr);
  if (operation == nullptr) return;
  const Site site{wave.id, *operation, std::span(load.calls).first(load.call_count)};
  wave.worker->tell_observers(
      [&](Observer& observer) { observer.stray_access(site, load.access); });
}

}  // namespace wavecheck::wave

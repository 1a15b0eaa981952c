#include "model/wave/state/context.hpp"

#include "model/wave/translate/translator.hpp"

namespace wavecheck::wave {

void Context::begin(const Launch& next, Counters& shared) {
  counters = &shared;
  launch = &next;
  ++launch_number;
  needs = {};
  for (const Observer* observer : next.observers) {
    const Observer::Needs its = observer->needs();
    needs.instructions |= its.instructions;
    needs.accesses |= its.accesses;
    needs.definedness |= its.definedness;
  }
  allocations_.fill(nullptr);
  jumps_.fill({});
}

const Step* Context::code_at(u64 address, Mode mode) {
  Jump& recent = jumps_[address / 4 % jumps_.size()];
  if (recent.step == nullptr || recent.address != address || recent.mode != mode)
    recent = {
        address, mode,
        launch->program->translator().entry(address, {mode, needs, level, launch->register_ecc})};
  return recent.step;
}

void stop_wave(const Wave& wave, const Step* step, WaveStopped::Cause cause,
               const std::string& reason) {
  throw WaveStopped(cause, "'" + step->operation->instruction.text + "': " + reason, wave.id,
                    site_of(wave, step).path());
}

void report_stray(const Wave& wave, const Step* step, const StrayAccess& access) {
  wave.context->tell_observers(
      [&](Observer& observer) { observer.stray_access(site_of(wave, step), access); });
}

void report_undefined(const Wave& wave, const Step* step, UndefinedUse use, LaneMask lanes) {
  wave.context->tell_observers(
      [&](Observer& observer) { observer.undefined_use(site_of(wave, step), use, lanes); });
}

}  // namespace wavecheck::wave

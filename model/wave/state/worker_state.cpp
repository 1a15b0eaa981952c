#include "model/wave/state/worker_state.hpp"

#include <algorithm>
#include <utility>

#include "model/memory/heap.hpp"
#include "model/wave/state/program.hpp"

namespace wavecheck::wave {

void WorkerState::begin(const PreparedLaunch& next, Counters& shared) {
  counters = &shared;
  launch = &next;
  ++launch_number;
  needs = {};
  for (const Observer* observer : next.observers) {
    const Observer::Needs its = observer->needs();
    needs.accesses |= its.accesses;
    needs.definedness |= its.definedness;
    needs.inactive_lanes |= its.inactive_lanes;
    needs.invalid_floats |= its.invalid_floats;
  }
  take_reach();
  jumps_.fill({});
}

const memory::Allocation* WorkerState::find(u64 address) {
  if (memory::Heap::spans(address) && !heap_pin_) heap_pin_ = memory->heap().pin();
  const memory::Allocation* allocation = memory->find(address);
  if (allocation == nullptr || !launch->may_access(*allocation)) return nullptr;
  reach_ = std::max(reach_, reach_of(*allocation));
  return allocation;
}

WorkerState::Reach WorkerState::reach_of(const memory::Allocation& allocation) {
  if (allocation.is_exported || !memory::is_device_address(allocation.address)) return Reach::host;
  return allocation.writable ? Reach::device : Reach::workgroup;
}

WorkerState::Reach WorkerState::take_reach() {
  allocations_.fill(nullptr);
  usual_.fill(nullptr);
  heap_pin_.reset();
  return std::exchange(reach_, Reach::workgroup);
}

const Step* WorkerState::code_at(u64 address, Mode mode) {
  Jump& recent = jumps_[address / 4 % jumps_.size()];
  if (recent.step == nullptr || recent.address != address || recent.mode != mode)
    recent = {
        address, mode,
        launch->program->entry(
            address, {launch->descriptor.wave_size(), mode, needs, level, launch->register_ecc},
            launch->observers)};
  return recent.step;
}

void stop_wave(const Wave& wave, const Step* step, WaveStopped::Cause cause,
               const std::string& reason) {
  throw WaveStopped(cause, "'" + step->operation->instruction.text + "': " + reason, wave.id,
                    site_of(wave, step).path());
}

void report_stray(const Wave& wave, const Step* step, const StrayAccess& access) {
  wave.worker->tell_observers(
      [&](Observer& observer) { observer.stray_access(site_of(wave, step), access); });
}

void report_access(const Wave& wave, const Step* step, const Access& access) {
  const Site site = site_of(wave, step);
  const bool has_parts = access.allocation != nullptr && access.allocation->parts != nullptr;
  const bool is_on_host = access.allocation != nullptr && access.allocation->is_on_host();
  for (const auto& [observer, note] : site.operation.listeners)
    if (note->accesses || (has_parts && note->accesses_to_parts) ||
        (is_on_host && note->accesses_on_host))
      wave.worker->followers[observer]->access(site, *note, access);
}

void report_dropped(const Wave& wave, const Step* step, const DroppedAccess& access) {
  wave.worker->tell_observers(
      [&](Observer& observer) { observer.dropped_access(site_of(wave, step), access); });
}

void report_misaligned(const Wave& wave, const Step* step, const StrayAccess& access) {
  wave.worker->tell_observers(
      [&](Observer& observer) { observer.misaligned_access(site_of(wave, step), access); });
}

}  // namespace wavecheck::wave

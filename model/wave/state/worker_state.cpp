#include "model/wave/state/worker_state.hpp"

#include <algorithm>
#include <utility>

#include "model/memory/heap.hpp"
#include "model/memory/parts.hpp"
#include "model/wave/base/lanes.hpp"
#include "model/wave/state/access_on_host.hpp"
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

namespace {

void tell_followers(const Wave& wave, const Site& site, const Access& access, bool Note::* wants) {
  for (const auto& [observer, note] : site.operation.listeners)
    if ((*note).*wants) wave.worker->followers[observer]->access(site, *note, access);
}

// Where a backing has several mappings, accesses to them are reported as its own, so that they
// meet. A lane that runs out of such a mapping is left out.
void tell_followers_by_backing(const Wave& wave, const Site& site, const Access& access) {
  const memory::Parts& mappings = *access.allocation->parts;
  Access rest = access;
  for (LaneMask left = access.lanes; left != 0;) {
    const u32 first = first_lane(left);
    left &= left - 1;
    const memory::Part* mapping = mappings.find(access.base + access.offsets[first]);
    if (mapping == nullptr || mapping->backing == nullptr) continue;

    const u64 start = std::max(access.base, mapping->address);
    std::array<u32, kMaxLanes> offsets{};
    Access own = access;
    own.allocation = mapping->backing;
    own.base = mapping->backing->address + (start - mapping->address);
    own.data = mapping->backing->data + (start - mapping->address);
    own.offsets = offsets;
    own.contiguous = false;
    own.lanes = 0;
    for_each_lane(left | lane_bit(first), [&](u32 lane) {
      const u64 address = access.base + access.offsets[lane];
      if (!mapping->holds(address, 1)) return;
      rest.lanes &= ~lane_bit(lane);
      if (mapping->holds(address, access.bytes)) own.lanes |= lane_bit(lane);
      offsets[lane] = static_cast<u32>(address - start);
    });
    left &= rest.lanes;
    if (own.lanes != 0) tell_followers(wave, site, own, &Note::accesses);
  }
  rest.contiguous &= rest.lanes == access.lanes;
  if (rest.lanes != 0) tell_followers(wave, site, rest, &Note::accesses);
}

}  // namespace

void report_access_to_parts(const Wave& wave, const Site& site, const Access& access) {
  tell_followers(wave, site, access, &Note::accesses_to_parts);
  if (access.allocation->parts->has_aliases) return tell_followers_by_backing(wave, site, access);
  tell_followers(wave, site, access, &Note::accesses);
}

void report_access_on_host(const Wave& wave, const Step* step, const Access& access) {
  tell_followers(wave, site_of(wave, step), access, &Note::accesses_on_host);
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

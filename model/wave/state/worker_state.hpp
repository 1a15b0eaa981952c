#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <set>
#include <string>

#include "model/memory/address_space.hpp"
#include "model/wave/base/cpu_level.hpp"
#include "model/wave/interface/launch.hpp"
#include "model/wave/state/audience.hpp"
#include "model/wave/state/located.hpp"
#include "model/wave/state/mode.hpp"
#include "model/wave/state/prefetcher.hpp"
#include "model/wave/state/wave.hpp"

namespace wavecheck::wave {

class ClusterBarriers;

// What all waves of a launch share, besides memory.
struct Counters {
  std::atomic<u64> clock;
  std::array<std::atomic<u64>, 64> grid_arrivals{};  // at each barrier of the global wave sync
  std::shared_ptr<ClusterBarriers> clusters;         // null if the launch has none
};

// What the waves of one worker thread share during a launch.
struct WorkerState {
  const memory::AddressSpace* memory = nullptr;
  const PreparedLaunch* launch = nullptr;
  Counters* counters = nullptr;
  u64 launch_number = 0;
  CpuLevel level = CpuLevel::baseline;
  Observer::Needs needs;
  std::set<std::string> approximate;
  // The observers of the running workgroup: one, or null, for each of the launch's observers.
  // Trailing nulls are left out.
  std::span<const std::unique_ptr<WorkgroupObserver>> followers;
  Audience audience;

  Prefetcher prefetcher;
  Located located{};

  // Starts a launch, and clears what was cached for the last one.
  void begin(const PreparedLaunch& next, Counters& shared);
  // Goes on with a suspended launch. Allocations may have come and gone meanwhile.
  void resume() { take_reach(); }

  const memory::Allocation* allocation_at(u64 address) {
    const memory::Allocation*& recent = allocations_[address / kPage % kAllocationSlots];
    if (recent == nullptr || address - recent->address >= recent->size || recent->is_freed())
      recent = find(address);
    return recent;
  }

  // A guess at the allocation that this step accesses: the last one, or null, or another step's.
  // Unlike allocation_at, it can be loaded before the address is known. A step is an odd number of
  // words long, so no two steps that lie near each other share a guess.
  const memory::Allocation*& usual_allocation(const Step* step) {
    static_assert(sizeof(Step) / sizeof(u64) % 2 == 1);
    return usual_[reinterpret_cast<std::uintptr_t>(step) / sizeof(u64) % usual_.size()];
  }

  // Who else can change the memory that has been accessed since the last call.
  enum class Reach { workgroup, device, host };
  Reach take_reach();
  static Reach reach_of(const memory::Allocation& allocation);

  // What the reads that may be polls have met, since the scheduler last cleared this.
  struct Polls {
    Reach reach = Reach::workgroup;  // the widest; this one if there were none
    bool any_repeated = false;       // one has found the same value as the time before
    bool any_changed = false;
  } polls;

  // The first step of the instruction at `address` under this mode; null outside the code.
  const Step* code_at(u64 address, Mode mode);

  template <class Event>
  void tell_observers(Event event) const {
    for (Observer* observer : launch->observers) event(*observer);
  }

 private:
  static constexpr u64 kPage = u64{1} << 24;
  static constexpr u64 kAllocationSlots = 61;  // a prime, as allocations lie 2^n bytes apart
  struct Jump {
    u64 address = 0;
    Mode mode;
    const Step* step = nullptr;
  };

  const memory::Allocation* find(u64 address);

  std::array<const memory::Allocation*, kAllocationSlots> allocations_{};
  std::array<const memory::Allocation*, 512> usual_{};
  std::array<Jump, 128> jumps_{};
  Reach reach_ = Reach::workgroup;
  std::shared_ptr<const void> heap_pin_;  // while those caches may hold a block: see Heap::pin
};

inline Site site_of(const Wave& wave, const Step* step) {
  return {wave.id, *step->operation, wave.calls.innermost_first(), &wave, wave.slots.data()};
}

[[noreturn]] void stop_wave(const Wave& wave, const Step* step, WaveStopped::Cause cause,
                            const std::string& reason);

void report_stray(const Wave& wave, const Step* step, const StrayAccess& access);
void report_dropped(const Wave& wave, const Step* step, const DroppedAccess& access);
void report_misaligned(const Wave& wave, const Step* step, const StrayAccess& access);
void report_undefined(const Wave& wave, const Step* step, UndefinedUse use);
void report_access_to_parts(const Wave& wave, const Site& site, const Access& access);

inline void report_access(const Wave& wave, const Step* step, const Access& access) {
  const Site site = site_of(wave, step);
  if (access.allocation != nullptr && access.allocation->parts != nullptr) [[unlikely]]
    return report_access_to_parts(wave, site, access);
  for (const auto& [observer, note] : site.operation.access_listeners)
    wave.worker->followers[observer]->access(site, *note, access);
}

}  // namespace wavecheck::wave

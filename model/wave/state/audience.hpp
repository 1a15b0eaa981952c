#pragma once

#include <memory>
#include <span>
#include <vector>

#include "model/wave/interface/observer.hpp"

namespace wavecheck::wave {

// The followers of a workgroup, by the events that they want: see WorkgroupObserver::Events.
struct Audience {
  using Members = std::span<WorkgroupObserver* const>;

  Members begins_and_ends, wave_ends, barrier_signalled, barrier_completed, barrier_passed;
};

// Asks each follower that is not null. The result refers to `storage`.
Audience audience_in(const PreparedLaunch& launch,
                     std::span<const std::unique_ptr<WorkgroupObserver>> followers,
                     std::vector<WorkgroupObserver*>& storage);

}  // namespace wavecheck::wave

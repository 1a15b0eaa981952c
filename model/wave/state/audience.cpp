#include "model/wave/state/audience.hpp"

#include <array>
#include <utility>

namespace wavecheck::wave {

Audience audience_in(const PreparedLaunch& launch,
                     std::span<const std::unique_ptr<WorkgroupObserver>> followers,
                     std::vector<WorkgroupObserver*>& storage) {
  using Events = WorkgroupObserver::Events;
  static constexpr std::array kLists{
      std::pair{&Events::begins_and_ends, &Audience::begins_and_ends},
      std::pair{&Events::wave_ends, &Audience::wave_ends},
      std::pair{&Events::barrier_signalled, &Audience::barrier_signalled},
      std::pair{&Events::barrier_completed, &Audience::barrier_completed},
      std::pair{&Events::barrier_passed, &Audience::barrier_passed}};

  storage.resize(kLists.size() * followers.size());
  Audience audience;
  for (const auto& follower : followers) {
    const Events events = follower ? follower->events_in(launch) : Events{};
    WorkgroupObserver** first = storage.data();
    for (const auto& [is_wanted, list] : kLists) {
      if (events.*is_wanted) {
        const std::size_t count = (audience.*list).size();
        first[count] = follower.get();
        audience.*list = {first, count + 1};
      }
      first += followers.size();
    }
  }
  return audience;
}

}  // namespace wavecheck::wave

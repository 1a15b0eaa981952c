#include "model/check/race/global/stores_in_flight.hpp"

#include <algorithm>
#include <thread>

namespace wavecheck::check::race {

StoresInFlight::Marker& StoresInFlight::add_marker() {
  const std::scoped_lock lock(mutex_);
  if (spare_.empty()) return markers_.emplace_back();
  markers_.splice(markers_.end(), spare_, spare_.begin());
  return markers_.back();
}

// Another thread may still be looking at the marker, so it is never freed.
void StoresInFlight::remove(const Marker& marker) {
  const std::scoped_lock lock(mutex_);
  const auto found =
      std::ranges::find_if(markers_, [&](const Marker& one) { return &one == &marker; });
  found->end();
  spare_.splice(spare_.end(), markers_, found);
}

bool StoresInFlight::wait_for(u32 workgroup, Marker& own) {
  const Marker* other = nullptr;
  u64 state = 0;
  {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(markers_, [&](const Marker& marker) {
      state = marker.state_.load(std::memory_order_acquire);
      return state != 0 && state >> 32 == workgroup;
    });
    if (found == markers_.end()) return true;
    other = &*found;
  }
  // A thread that stops the launch may never finish its store.
  constexpr int kPatience = 1 << 20;
  own.is_waiting_ = true;
  for (int i = 0; i < kPatience && other->state_ == state; ++i) {
    if (other->is_waiting_ && own.state_ < state) break;
    std::this_thread::yield();
  }
  own.is_waiting_ = false;
  return other->state_ != state;
}

}  // namespace wavecheck::check::race

#include "model/memory/origin.hpp"

namespace wavecheck::memory {

Origins::Origins() : histories_(kForgotten + 1) {
  histories_[kForgotten].source = History::Source::forgotten;
}

Origin Origins::intern(u64 key, const std::function<History()>& describe) {
  constexpr u64 kTop = ~u64{0xffff};
  std::atomic<u64>& recent = recent_[key % recent_.size()];
  if (const u64 known = recent.load(std::memory_order_relaxed);
      known != 0 && (known & kTop) == (key & kTop))
    return static_cast<Origin>(known);

  History history = describe();  // which may ask for another
  const std::scoped_lock lock(mutex_);
  if (!by_key_.contains(key) && histories_.size() < kEchoed) {
    by_key_.emplace(key, static_cast<Origin>(histories_.size()));
    histories_.push_back(std::move(history));
  }
  const auto entry = by_key_.find(key);
  const Origin origin = entry != by_key_.end() ? entry->second : kForgotten;
  recent.store((key & kTop) | origin, std::memory_order_relaxed);
  return origin;
}

History Origins::history(Origin origin) const {
  const std::scoped_lock lock(mutex_);
  return histories_.at(origin % kEchoed);
}

}  // namespace wavecheck::memory

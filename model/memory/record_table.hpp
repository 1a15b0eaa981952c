#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <functional>
#include <mutex>
#include <unordered_map>

#include "model/number/integers.hpp"

namespace wavecheck::memory {

// Gives records numbers that are small enough to be kept beside each value. Any thread may use it.
template <class Record>
class RecordTable {
 public:
  explicit RecordTable(u16 capacity) : capacity_(capacity) {}

  // Numbers start at 1, and 0 says that the table is full. Events with equal keys share a record,
  // so `describe` is called for the first alone.
  u16 intern(u64 key, const std::function<Record()>& describe) {
    constexpr u64 kTop = ~u64{0xffff};
    std::atomic<u64>& recent = recent_[key % recent_.size()];
    if (const u64 known = recent.load(std::memory_order_relaxed);
        known != 0 && (known & kTop) == (key & kTop))
      return static_cast<u16>(known);

    Record record = describe();  // which may ask for another
    const std::scoped_lock lock(mutex_);
    if (!by_key_.contains(key) && records_.size() < capacity_) {
      records_.push_back(std::move(record));
      by_key_.emplace(key, static_cast<u16>(records_.size()));
    }
    const auto entry = by_key_.find(key);
    const u16 number = entry != by_key_.end() ? entry->second : 0;
    recent.store((key & kTop) | number, std::memory_order_relaxed);
    return number;
  }

  // A number that was not given out has an empty record.
  [[nodiscard]] Record at(u32 number) const {
    const std::scoped_lock lock(mutex_);
    return number != 0 && number <= records_.size() ? records_[number - 1] : Record{};
  }

 private:
  u16 capacity_;
  mutable std::mutex mutex_;
  std::deque<Record> records_;
  std::unordered_map<u64, u16> by_key_;
  std::array<std::atomic<u64>, 1021> recent_{};  // the top of a key, then its number
};

}  // namespace wavecheck::memory

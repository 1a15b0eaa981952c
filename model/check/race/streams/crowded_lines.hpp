// Where very many streams read the same line of memory, or update it atomically.
//
// Each of those accesses may yet race with a write, so none can be forgotten. But in the line's own
// list every further reader would have to pass them all. So they are set aside here, where only an
// access that could conflict with them looks.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "model/check/race/streams/past_launch.hpp"

namespace wavecheck::check::race {

// Any thread may call it. Lines go by their addresses.
class CrowdedLines {
 public:
  // How many such entries a line's own list may have.
  static constexpr u32 kMostInList = 32;

  [[nodiscard]] bool is_empty() const { return is_empty_.load(std::memory_order_relaxed); }
  // For a plain read or an atomic.
  void add(u64 line, const AccessEntry& entry, Work work);
  // Visits the entries of that kind which have any of these bytes. An entry loses the bytes if
  // `replaces` returns true.
  void meet(u64 line, u64 bytes, AccessKind kind,
            const std::function<bool(const AccessEntry&)>& replaces);

  // The rest are for when no wave runs.
  void for_each(const std::function<void(const Stamp&)>& visit) const;
  void forget(u64 address, u64 bytes);
  void clear();

 private:
  struct Member {
    AccessEntry entry;
    Work work;
  };
  struct Crowd {
    std::vector<Member> members;
    std::size_t thinned_size = kMostInList;

    void thin_out();
  };

  std::atomic<bool> is_empty_{true};
  std::mutex mutex_;
  std::map<u64, std::array<Crowd, 2>> lines_;  // of reads, and of atomics
};

}  // namespace wavecheck::check::race

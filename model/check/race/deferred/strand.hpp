// The accesses that one LogWriter has added to one ledger, in order, and compressed without loss.
//
// Workgroups make the same accesses at other addresses, and so do the rounds of a loop. So accesses
// are gathered into batches, each of one workgroup, and a batch that repeats an earlier one is only
// counted. The 4,000 loads of 1,000 workgroups that each read 1 KiB take one Series:
//
//   pattern   wave 0 at 0, wave 1 at 256, wave 2 at 512, wave 3 at 768
//   times     1,000; each with a workgroup that is greater by 1, and addresses by 1,024
#pragma once

#include <span>
#include <vector>

#include "model/check/race/arena.hpp"
#include "model/check/race/deferred/logged_access.hpp"

namespace wavecheck::check::race {

struct Series {
  const LoggedAccess* pattern;  // a batch that is like these, at any place
  u32 length;
  u32 times;
  u32 workgroup, workgroup_step;  // the steps may wrap
  u64 shift, shift_step;          // from the pattern's addresses
  Series* next;
};

// The memory of one writer's strands, and the patterns that they share.
class StrandStore {
 public:
  explicit StrandStore(Arena& arena) : memory(arena) {}

  // As Arena::Cursor::catch_up.
  void catch_up() {
    if (memory.catch_up()) patterns_.clear();
  }
  // A place in a cache of series, by the hash of their pattern. It may hold null, or another's.
  const Series*& latest_with(u64 hash) {
    constexpr std::size_t kPatterns = 1024;
    if (patterns_.empty()) patterns_.resize(kPatterns);
    return patterns_[hash % kPatterns];
  }

  Arena::Cursor memory;

 private:
  std::vector<const Series*> patterns_;
};

class Strand {
 public:
  [[nodiscard]] bool has_room_for(u32 workgroup) const {
    return count_ != capacity_ && workgroup == workgroup_;
  }
  // Returns how many bytes that has taken from the store.
  std::size_t make_room_for(u32 workgroup, StrandStore& store);
  WAVECHECK_INLINE void add(const LoggedAccess& access) { batch_[count_++] = access; }
  // The latest access, if it can still be changed. Otherwise null.
  [[nodiscard]] LoggedAccess* latest() const { return count_ != 0 ? batch_ + count_ - 1 : nullptr; }

  [[nodiscard]] u64 size() const { return in_series_ + count_; }
  // The latest workgroup, and how many accesses that has added.
  [[nodiscard]] u32 workgroup() const { return workgroup_; }
  [[nodiscard]] u64 size_of_workgroup() const { return size() - before_workgroup_; }

  // Calls visit(access) for those of each workgroup that is_chosen.
  template <class Choose, class Visit>
  void for_each(Choose is_chosen, Visit visit) const {
    for (const Series* series = first_; series != nullptr; series = series->next) {
      for (u32 i = 0; i < series->times; ++i) {
        const u32 workgroup = series->workgroup + i * series->workgroup_step;
        if (!is_chosen(workgroup)) continue;
        const u64 shift = series->shift + i * series->shift_step;
        for (const LoggedAccess& access : std::span(series->pattern, series->length))
          visit(access.moved(workgroup, shift));
      }
    }
    if (!is_chosen(workgroup_)) return;
    for (const LoggedAccess& access : std::span(batch_, count_)) visit(access);
  }

 private:
  std::size_t close_batch(StrandStore& store);

  LoggedAccess* batch_ = nullptr;  // it comes after all series
  u32 count_ = 0, capacity_ = 0;
  u32 workgroup_ = 0;
  Series* first_ = nullptr;
  Series* last_ = nullptr;
  u64 in_series_ = 0;
  u64 before_workgroup_ = 0;
};

}  // namespace wavecheck::check::race

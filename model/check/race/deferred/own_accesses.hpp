// What the waves of one workgroup have logged. Most workgroups never ask, or ask about what they
// have just done, so the accesses are indexed only on demand.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "model/check/race/deferred/logged_access.hpp"

namespace wavecheck::check::race {

class OwnAccesses {
 public:
  // Forgets all, unless they are of this workgroup.
  void turn_to(u32 workgroup) {
    if (std::exchange(workgroup_, workgroup) != workgroup) clear();
  }
  void clear();
  void add(LoggedAccess& access) { all_.push_back(&access); }

  // Each gives the latest that `access` repeats, or null. The first looks only at the last few.
  [[nodiscard]] LoggedAccess* find_nearby(const LoggedAccess& access) const {
    constexpr std::size_t kNearby = 4;
    for (std::size_t back = 1; back <= std::min(all_.size(), kNearby); ++back)
      if (LoggedAccess* own = all_[all_.size() - back]; own->is_repeated_by(access)) return own;
    return nullptr;
  }
  LoggedAccess* find(const LoggedAccess& access);
  // Whether its wave has touched each of its grains before.
  bool cover(const LoggedAccess& access);

 private:
  // A hash table by wave and place, of the first `accesses`. It is emptied in constant time.
  class Index {
   public:
    std::size_t accesses = 0;

    // Zero at first.
    u64& at(u32 wave, u64 place) { return slot_of(place * 32 + wave).value; }
    void clear();

   private:
    struct Slot {
      u64 era = 0, key = 0, value = 0;
    };

    Slot& slot_of(u64 key);

    std::vector<Slot> slots_ = std::vector<Slot>(64);
    std::size_t used_ = 0;
    u64 era_ = 1;  // slots of another are free
  };

  u32 workgroup_ = 0;
  std::vector<LoggedAccess*> all_;
  Index positions_;  // in all_, plus one; by address
  Index grains_;     // by word
};

}  // namespace wavecheck::check::race

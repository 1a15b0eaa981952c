// What the waves of one workgroup have logged. Most workgroups never ask, or ask about what they
// have just done, so the accesses are fully indexed only on demand.
#pragma once

#include <array>
#include <vector>

#include "model/check/race/deferred/logged_access.hpp"

namespace wavecheck::check::race {

class OwnAccesses {
 public:
  // Forgets all, unless they are of this workgroup.
  WAVECHECK_INLINE void turn_to(u32 workgroup) {
    if (workgroup_ == workgroup) [[likely]]
      return;
    workgroup_ = workgroup;
    clear();
  }
  void clear() {
    count_ = 0;
    if (positions_.accesses != 0) positions_.clear();
    if (grains_.accesses != 0) grains_.clear();
  }
  WAVECHECK_INLINE void add(const LoggedAccess& access) {
    latest_at_[slot_of(access)] = static_cast<u32>(count_);
    if (count_ == all_.size()) [[unlikely]]
      grow();
    all_[count_++] = access;
  }

  // Each gives the latest that `access` repeats, or null. The first may miss it. The result lasts
  // until the next `add`.
  WAVECHECK_INLINE LoggedAccess* guess(const LoggedAccess& access) {
    const u32 position = latest_at_[slot_of(access)];
    return position < count_ && all_[position].is_repeated_by(access) ? &all_[position] : nullptr;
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

  static constexpr u32 kSlotBits = 10;
  static std::size_t slot_of(const LoggedAccess& access) {
    return (access.address + access.stamp.wave) * 0x9e3779b97f4a7c15 >> (64 - kSlotBits);
  }
  void grow();

  u32 workgroup_ = 0;
  std::vector<LoggedAccess> all_;  // those past `count_` are spare
  std::size_t count_ = 0;
  // Positions in all_, by slot_of. They may be left over from another workgroup.
  std::array<u32, 1 << kSlotBits> latest_at_{};
  Index positions_;  // in all_, plus one; by address
  Index grains_;     // by word
};

}  // namespace wavecheck::check::race

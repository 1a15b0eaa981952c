// What one wave has executed, as far as that decides where a loaded value goes.
//
// It has an entry for each instruction and call path, which sums up all executions. So its size
// depends on the code and not on the length of the run, and most waves have equal ones.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "model/wave/base/cpu_level.hpp"
#include "model/wave/interface/observer.hpp"

namespace wavecheck::check::race {

class Activity {
 public:
  // An instruction may have several entries: FLAT can reach scratch and other memory, and a dual
  // issue can hold two selects.
  enum class Facet : u8 { store, scratch, jump, select, second_select };

  struct Entry {
    u64 key = 0;
    // The lanes that took part in some execution, and in all. Of a select: those that ever took
    // its second source, and those that never took its first.
    wave::LaneMask ever = 0;
    wave::LaneMask always = ~wave::LaneMask{0};
    u64 lowest = ~u64{0}, highest = 0;  // of the offsets in scratch, or of a jump's targets
    u64 bytes = 0;                      // for each lane, in scratch

    bool operator==(const Entry&) const = default;
  };

  static u64 key_of(u64 address, std::span<const u64> calls, Facet facet) {
    u64 key = 2 * address + static_cast<u64>(facet);
    for (const u64 call : calls.first(std::min(calls.size(), wave::Site::kMostCalls)))
      key = key * kSpread + call;
    return key;
  }

  // The entries stay as spare ones, since the next wave will mostly need the same.
  void clear() { count_ = 0; }
  void drop_spare_entries();
  // Also for an atomic.
  WAVECHECK_INLINE void add_store(const wave::Site& site, wave::LaneMask lanes) {
    entry_for(site, Facet::store).ever |= lanes;
  }
  void add_scratch_access(const wave::Site& site, const wave::Access& access);
  void add_selects(const wave::Site& site, wave::LaneMask exec);
  // For a call or a jump to a computed address, before it is made.
  void add_jump(const wave::Site& site);

  [[nodiscard]] const Entry* find(u64 key) const {
    const u32 number = slots_[slot_of(key)];
    return number == 0 || number > count_ ? nullptr : &entries_[number - 1];
  }
  [[nodiscard]] u64 digest() const;
  [[nodiscard]] std::size_t bytes_taken() const {
    return sizeof *this + entries_.size() * sizeof(Entry) + slots_.size() * sizeof(u32);
  }
  bool operator==(const Activity& other) const { return std::ranges::equal(used(), other.used()); }

 private:
  static constexpr u64 kSpread = 0x9e3779b97f4a7c15;
  static constexpr std::size_t kFirstSlots = 16;

  [[nodiscard]] std::size_t slot_of(u64 key) const {
    std::size_t slot = key * kSpread >> 40;
    for (;; ++slot) {
      slot &= slots_.size() - 1;
      if (slots_[slot] == 0 || entries_[slots_[slot] - 1].key == key) return slot;
    }
  }
  [[nodiscard]] std::span<const Entry> used() const { return {entries_.data(), count_}; }
  WAVECHECK_INLINE Entry& entry_for(const wave::Site& site, Facet facet) {
    const u64 key = key_of(site.operation.address, site.calls, facet);
    if (count_ == entries_.size() || entries_[count_].key != key) {
      const u32 position = slots_[slot_of(key)] - 1;
      if (position < count_) return entries_[position];
      bring_forward(key);
    }
    return entries_[count_++] = {key};
  }
  // Makes the first spare entry that of this key.
  void bring_forward(u64 key);
  void index_entries();

  std::vector<Entry> entries_;  // in the order of their first use; those past `count_` are spare
  u32 count_ = 0;
  // A hash table of positions in entries_, plus one.
  std::vector<u32> slots_ = std::vector<u32>(kFirstSlots);
};

}  // namespace wavecheck::check::race

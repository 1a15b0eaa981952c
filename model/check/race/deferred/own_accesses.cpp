#include "model/check/race/deferred/own_accesses.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace wavecheck::check::race {

void OwnAccesses::Index::clear() {
  accesses = used_ = 0;
  ++era_;
}

OwnAccesses::Index::Slot& OwnAccesses::Index::slot_of(u64 key) {
  if (2 * used_ == slots_.size()) [[unlikely]] {
    used_ = 0;
    for (const Slot& old : std::exchange(slots_, std::vector<Slot>(2 * slots_.size())))
      if (old.era == era_) slot_of(old.key) = old;
  }
  for (std::size_t at = key * 0x9e3779b97f4a7c15 >> 32;; ++at) {
    Slot& slot = slots_[at & (slots_.size() - 1)];
    if (slot.era != era_) {
      ++used_;
      return slot = {era_, key, 0};
    }
    if (slot.key == key) return slot;
  }
}

void OwnAccesses::grow() { all_.resize(2 * all_.size() + 16); }

LoggedAccess* OwnAccesses::find(const LoggedAccess& access) {
  if (count_ == 0) return nullptr;
  while (positions_.accesses < count_) {
    const LoggedAccess& own = all_[positions_.accesses++];
    positions_.at(own.stamp.wave, own.address) = positions_.accesses;
  }
  const u64 position = positions_.at(access.stamp.wave, access.address);
  return position != 0 && all_[position - 1].is_repeated_by(access) ? &all_[position - 1] : nullptr;
}

bool OwnAccesses::cover(const LoggedAccess& access) {
  if (count_ == 0) return false;
  // Where the compiler has peeled a loop, some lanes of an access come again without the rest.
  constexpr std::size_t kNearby = 64;
  for (const LoggedAccess& own : std::span(all_).first(count_).last(std::min(count_, kNearby)))
    if (own.stamp.wave == access.stamp.wave && own.runs() == nullptr && access.runs() == nullptr &&
        own.address <= access.address && access.address + access.count <= own.address + own.count)
      return true;
  while (grains_.accesses < count_) {
    const LoggedAccess& own = all_[grains_.accesses++];
    own.for_each_word([&](u64 word, u64 bits) { grains_.at(own.stamp.wave, word) |= bits; });
  }
  u64 missing = 0;
  access.for_each_word(
      [&](u64 word, u64 bits) { missing |= bits & ~grains_.at(access.stamp.wave, word); });
  return missing == 0;
}

}  // namespace wavecheck::check::race

#include "model/check/race/uses/activity.hpp"

#include <bit>
#include <utility>

#include "model/check/common/access.hpp"
#include "model/wave/base/lanes.hpp"

namespace wavecheck::check::race {
namespace {

using wave::LaneMask;

u64 value_of(const wave::Site& site, wave::RegisterRange registers) {
  const u32* words = site.scalars + registers.first;
  return registers.count == 1 ? words[0] : words[0] | u64{words[1]} << 32;
}

void widen(Activity::Entry& entry, u64 place) {
  entry.lowest = std::min(entry.lowest, place);
  entry.highest = std::max(entry.highest, place);
}

}  // namespace

void Activity::drop_spare_entries() {
  if (entries_.size() == count_) return;
  entries_.resize(count_);
  entries_.shrink_to_fit();
  index_entries();
}

void Activity::index_entries() {
  slots_.assign(std::max(kFirstSlots, std::bit_ceil(2 * entries_.size())), 0);
  for (u32 i = 0; i < entries_.size(); ++i) slots_[slot_of(entries_[i].key)] = i + 1;
}

void Activity::bring_forward(u64 key) {
  if (u32& number = slots_[slot_of(key)]; number == 0) {
    entries_.push_back({key});
    number = static_cast<u32>(entries_.size());
    if (2 * entries_.size() > slots_.size()) index_entries();
  }
  u32& own = slots_[slot_of(key)];
  u32& other = slots_[slot_of(entries_[count_].key)];
  std::swap(entries_[own - 1], entries_[other - 1]);
  std::swap(own, other);
}

void Activity::add_scratch_access(const wave::Site& site, const wave::Access& access) {
  Entry& entry = entry_for(site, Facet::scratch);
  entry.ever |= access.lanes;
  entry.always &= access.lanes;
  entry.bytes = access.bytes;
  const u32* offsets = access.offsets.data();
  const u32 first = offsets[wave::first_lane(access.lanes)];
  u32 differences = 0;
  wave::for_all_lanes(site.operation.wave_size, access.lanes, [&](std::size_t lane, u32 on) {
    differences |= (offsets[lane] ^ first) & on;
  });
  if (differences == 0) return widen(entry, first);
  wave::for_each_lane(access.lanes, [&](u32 lane) { widen(entry, offsets[lane]); });
}

void Activity::add_selects(const wave::Site& site, LaneMask exec) {
  if (site.operation.effects.unit == wave::Unit::scalar) exec = ~LaneMask{0};
  const auto& selects = site.operation.effects.selects;
  for (std::size_t part = 0; part < selects.size(); ++part) {
    if (selects[part].result.count == 0) continue;
    const LaneMask mask = value_of(site, selects[part].mask);
    Entry& entry = entry_for(site, part == 0 ? Facet::select : Facet::second_select);
    entry.ever |= mask & exec;
    entry.always &= mask | ~exec;
  }
}

void Activity::add_jump(const wave::Site& site) {
  const std::vector<wave::RegisterRange>& reads = site.operation.reads;
  widen(entry_for(site, Facet::jump), reads.empty() ? 0 : value_of(site, reads[0]));
}

u64 Activity::digest() const {
  u64 digest = 1;
  for (const Entry& entry : used())
    digest = variety_of({digest, entry.key, entry.ever, entry.always, entry.lowest, entry.highest});
  return digest;
}

}  // namespace wavecheck::check::race

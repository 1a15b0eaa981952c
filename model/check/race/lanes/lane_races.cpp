#include "model/check/race/lanes/lane_races.hpp"

#include <algorithm>
#include <bit>

#include "model/check/common/access.hpp"
#include "model/check/race/access_lines.hpp"
#include "model/check/race/lanes/copies.hpp"

namespace wavecheck::check::race {
namespace {

using Cause = Dispute::Cause;

u32 last_lane(LaneMask lanes) { return static_cast<u32>(std::bit_width(lanes)) - 1; }
u64 address_of(const wave::Access& access, u32 lane) { return access.base + access.offsets[lane]; }
u64 offset_in(const wave::Access& access, u64 address) {
  return access.allocation != nullptr ? address - access.allocation->address : address;
}

bool changes_memory(const wave::Access& store, u32 lane) {
  bool changes = false;
  for (u32 i = 0; i < store.bytes; ++i)
    changes |= store.data[store.offsets[lane] + i] != stored_byte(store.stored, lane, i);
  return changes;
}

}  // namespace

void LaneRaces::begin(u64 entry, u32 waves, bool has_one_cache) {
  if (entry != entry_) is_tritons_.reset();
  entry_ = entry;
  has_one_cache_ = has_one_cache;
  in_lds_.clear();
  waves_.resize(waves);
  for (Wave& wave : waves_) {
    wave.count = 0;
    wave.has_exchanged = false;
  }
  last_store_ = {};
}

void LaneRaces::check_read(const wave::Site& site, const AccessNote& note,
                           const wave::Access& access) {
  if (access.kind == AccessKind::atomic && !note.memory.returns) return;
  const Disputes& disputes = disputes_of(access);
  for (LaneMask left = disputes.lanes_of(access).touching; left != 0;) {
    const u64 address = address_of(access, wave::first_lane(left));
    LaneMask lanes = 0;
    wave::for_each_lane(left, [&](u32 lane) {
      if (address_of(access, lane) == address) lanes |= wave::lane_bit(lane);
    });
    left &= ~lanes;
    for (const Disputes::Range& range : disputes.within(address, address + access.bytes))
      reporter_.report(site, Race{.kind = access.kind,
                                  .bytes = access.bytes,
                                  .lanes = lanes,
                                  .allocation = access.allocation,
                                  .offset = offset_in(access, address),
                                  .dispute = range.dispute,
                                  .reading_lanes = lanes});
  }
}

// Whether the lane stores a sum or a product of what it has just loaded from the same place.
bool LaneRaces::is_update(const wave::Site& site, const wave::Access& store, u32 lane) {
  const auto is_from_same_place = [&](const RecentLoad& load) {
    if (load.first_address == load.last_address &&
        address_of(store, lane) - load.first_address < load.bytes)
      return true;
    const u32 first = wave::first_lane(load.lanes), last = last_lane(load.lanes);
    const bool has_first = wave::has_lane(store.lanes, first);
    const bool has_last = wave::has_lane(store.lanes, last);
    return (has_first || has_last) && wave::has_lane(load.lanes, lane) &&
           (!has_first || address_of(store, first) - load.first_address < load.bytes) &&
           (!has_last || address_of(store, last) - load.last_address < load.bytes);
  };
  const Wave& wave = waves_[site.wave.wave];
  return std::ranges::any_of(std::span(wave.loads).first(std::min(wave.count, wave.loads.size())),
                             [&](const RecentLoad& load) {
                               return is_from_same_place(load) &&
                                      loads_.is_updated_by({entry_, load.code}, site,
                                                           reporter_.activity_of(site));
                             });
}

// Triton's compiler lays out LDS, and lanes that share a place there hold copies of one element.
// Those may differ in rounding or in a NaN, but any of them will do.
bool LaneRaces::is_tritons(const wave::Site& site) {
  if (!is_tritons_) is_tritons_ = setup_.sink.location_of(site.path()).source.file.ends_with(".py");
  return *is_tritons_;
}

void LaneRaces::judge(const wave::Site& site, const wave::Access& store, const Overlap& overlap) {
  const bool are_copies = waves_[site.wave.wave].has_exchanged && form_a_group(overlap.lanes);
  const bool is_whole = overlap.bytes == store.bytes;
  const u32 all_words = (1U << (store.bytes + 3) / 4) - 1;
  const u32 words = !overlap.values_differ ? 0
                    : is_whole             ? differing_words(store, overlap, are_copies)
                                           : all_words;
  const u32 lane = overlap.first_lane;
  if (words == 0 && (are_copies || !is_update(site, store, lane) || !changes_memory(store, lane)))
    return add_dispute(site, store, overlap, Cause::same_value);

  on_earlier_.touching &= ~overlap.lanes;
  if (words == 0 || words == all_words || (on_earlier_.inside & overlap.lanes) != 0) {
    add_dispute(site, store, overlap, words == 0 ? Cause::lost_update : Cause::different_values);
    if (is_whole) in_dispute_ |= overlap.lanes;
    return;
  }
  // Of a vector, the elements on which the lanes agree are in no doubt.
  partly_disputed_.emplace_back(overlap, words);
  wave::for_each_lane(words, [&](u32 word) {
    Overlap part = overlap;
    part.offset += 4 * word;
    part.bytes = 4;
    add_dispute(site, store, part, Cause::different_values);
  });
}

LaneMask LaneRaces::begin_store(const wave::Site& site, Style style, const wave::Access& access) {
  on_earlier_ = disputes_of(access).lanes_of(access);
  in_dispute_ = 0;
  partly_disputed_.clear();
  if (access.allocation != nullptr) notice_dummy_buffer(site, access);
  const bool are_copies = access.space == wave::Space::lds && is_tritons_.value_or(false);
  if (access.stored != nullptr && style.declared == Scope::wave && !are_copies) {
    for (const Overlap& overlap : overlaps_.find(access)) {
      if (access.space == wave::Space::lds && is_tritons(site)) break;
      judge(site, access, overlap);
    }
  }
  // An update of a disputed value is as much in doubt.
  wave::for_each_lane(on_earlier_.inside & ~in_dispute_, [&](u32 lane) {
    if (is_update(site, access, lane)) in_dispute_ |= wave::lane_bit(lane);
  });
  LaneMask excused = in_dispute_ | on_earlier_.inside;
  for (const auto& [overlap, words] : partly_disputed_) excused |= overlap.lanes;
  return excused;
}

LaneMask LaneRaces::end_store(const wave::Site& site, const wave::Access& access,
                              LaneMask contested) {
  for (const auto& [overlap, words] : partly_disputed_) {
    if ((contested & overlap.lanes) != 0) {
      add_dispute(site, access, overlap, Cause::different_values);
      in_dispute_ |= overlap.lanes;
      continue;
    }
    const u64 begin = access.base + overlap.offset;
    for (u64 word = 0; 4 * word < access.bytes; ++word)
      if ((words >> word & 1) == 0)
        disputes_of(access).erase(begin + 4 * word, begin + 4 * word + 4);
  }
  if (on_earlier_.touching == 0) return in_dispute_;
  // Lanes at one place share their fate, but a race names only one of them.
  wave::for_each_lane(contested & ~in_dispute_, [&](u32 racing) {
    wave::for_each_lane(on_earlier_.inside, [&](u32 lane) {
      if (access.offsets[lane] == access.offsets[racing]) in_dispute_ |= wave::lane_bit(lane);
    });
  });
  wave::for_each_lane(on_earlier_.touching & ~in_dispute_, [&](u32 lane) {
    disputes_of(access).erase(address_of(access, lane), address_of(access, lane) + access.bytes);
  });
  return in_dispute_;
}

void LaneRaces::add_dispute(const wave::Site& site, const wave::Access& store,
                            const Overlap& overlap, Cause cause) {
  using finding::Kind;
  const bool in_lds = store.space == wave::Space::lds;
  const u64 begin = store.base + overlap.offset, end = begin + overlap.bytes;
  Disputes& disputes = disputes_of(store);
  const Kind kind = cause == Cause::same_value ? Kind::same_value_race
                    : in_lds                   ? Kind::lds_race
                                               : Kind::global_race;
  if (!setup_.selection.contains(kind) ||
      (cause != Cause::same_value && disputes.has(begin, end, site.operation.address)))
    return;
  const auto dispute = std::make_shared<const Dispute>(Dispute{
      .cause = cause,
      .path = site.path(),
      .kernel_entry = entry_,
      .wave = site.wave,
      .first_lane = overlap.first_lane,
      .second_lane = overlap.second_lane,
      .access = access_at(AccessKind::write, store.space, store.allocation, begin, overlap.bytes),
      .may_be_atomic = store.bytes <= Race::kWidestFlag &&
                       (in_lds || hides_atomic(setup_.target, AccessKind::write, has_one_cache_)),
      // A tensor of PyTorch's lies at a host's address too.
      .is_on_host = !in_lds && !memory::is_device_address(begin)});
  if (cause != Cause::same_value && disputes.add({begin, end, dispute})) {
    if (dispute->is_on_host) global_.has_some_on_host = true;
    return;
  }
  setup_.sink.report({.kind = kind, .site = site, .lanes = overlap.lanes}, [&] {
    Sink::Description description =
        cause == Cause::same_value
            ? dispute->description()
            : dispute->description_in_doubt("there are too many such places to follow");
    description.earlier_path.clear();
    return description;
  });
}

}  // namespace wavecheck::check::race

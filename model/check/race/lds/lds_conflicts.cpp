// The half of LdsHistory that finds and judges the earlier accesses which an access meets.
#include <algorithm>
#include <cstring>
#include <utility>

#include "model/check/race/access_lines.hpp"
#include "model/check/race/lds/lds_history.hpp"
#include "model/check/race/lds/lds_words.hpp"

namespace wavecheck::check::race {
namespace {

using Record = LdsHistory::Record;

constexpr u32 kAnyWave = ~0U;

// The record's bounds must be known.
bool touches_one_word(const Record& record) {
  return record.bytes <= Race::kWidestFlag && record.high - record.low == record.bytes;
}

// How many earlier accesses each lane of an access has been found to race with. A search that stops
// at a few keeps the cost linear where hundreds of instructions all race with each other.
class Partners {
 public:
  Partners(LaneMask lanes, bool may_stop) : open_(lanes), may_stop_(may_stop) {}

  void add(LaneMask lanes) {
    wave::for_each_lane(lanes & open_, [&](u32 lane) {
      if (++counts_[lane] == kEnough) open_ &= ~wave::lane_bit(lane);
    });
  }
  [[nodiscard]] bool are_enough() const { return may_stop_ && open_ == 0; }

 private:
  static constexpr u8 kEnough = 16;

  std::array<u8, wave::kMaxLanes> counts_{};
  LaneMask open_;
  bool may_stop_;
};

}  // namespace

// Writes the number of each lane, plus one, into the scratch map. Says whether lanes share bytes.
bool LdsHistory::mark_lanes(const Record& mine) {
  if (scratch_.size() < bytes_) {
    scratch_.resize(bytes_);
    read_back_.resize(bytes_);
  }
  bool overlap = false;
  visit_lanes(mine.lanes, [&](u32 lane) {
    u8* const first = &scratch_[mine.offsets[lane]];
    overlap = overlap || first[0] != 0 || first[mine.bytes - 1] != 0;
    std::memset(first, static_cast<int>(lane + 1), mine.bytes);
  });
  return overlap;
}

void LdsHistory::unmark_lanes(const Record& mine) {
  visit_lanes(mine.lanes,
              [&](u32 lane) { std::memset(&scratch_[mine.offsets[lane]], 0, mine.bytes); });
}

// Sets the race's lanes to those that share a byte with the earlier access, if counts(offset, lane,
// other lane) says so. The offset and the other's lane are those of the lowest lane.
template <class Counts>
void LdsHistory::find_lanes(Race& race, const Record& other, Counts counts) const {
  LaneMask other_lanes = 0;
  visit_lanes(other.lanes, [&](u32 other_lane) {
    for (u32 offset = other.offsets[other_lane]; offset < other.offsets[other_lane] + other.bytes;
         ++offset) {
      const u32 lane = scratch_[offset] - 1U;
      if (scratch_[offset] == 0 || !counts(offset, lane, other_lane)) continue;
      if (race.lanes == 0 || lane < wave::first_lane(race.lanes)) {
        race.offset = offset;
        race.other_lane = other_lane;
      }
      race.lanes |= wave::lane_bit(lane);
      other_lanes |= wave::lane_bit(other_lane);
    }
  });
  if (!has_dropped_lanes_) race.reading_lanes = other_lanes;
}

// These lanes, and those that they cover in the scratch map.
LaneMask LdsHistory::lanes_beside(const Record& mine, LaneMask lanes) const {
  LaneMask found = 0;
  visit_lanes(mine.lanes, [&](u32 lane) {
    for (u32 i = 0; i < mine.bytes; ++i)
      if (wave::has_lane(lanes, scratch_[mine.offsets[lane] + i] - 1U))
        found |= wave::lane_bit(lane);
  });
  return found;
}

void LdsHistory::search(const List& list, const wave::Site& site, const AccessNote& note,
                        Record& mine) {
  const u32 wave = site.wave.wave;
  const bool lanes_overlap = mark_lanes(mine);
  const AccessKind kind = mine.stamp.style.kind;
  set_bounds(mine);
  const bool reads_back = kind == AccessKind::read && !note.acquires_in_lds && &list == &writes();
  if (reads_back) mark_stores_before(mine, kAnyWave, 1);
  std::vector<std::pair<i32, u32>> reported;  // instructions and waves
  Partners partners(mine.lanes, !note.acquires_in_lds && !reporter_.may_hide_races());
  // The newest comes first, since acquiring from it often orders the older ones.
  for (std::size_t i = list.count; i-- > 0 && !partners.are_enough();) {
    const Record& other = list.records[i];
    if (other.high <= mine.low || other.low >= mine.high ||
        order_.knowledge(wave).clock->knows(other.stamp))
      continue;
    const bool acquires = note.acquires_in_lds && other.release;
    const Conflict conflict = conflict_of(mine.stamp.style, other.stamp.style, Scope::workgroup);
    if (!acquires && (conflict == Conflict::none || other.stamp.wave == wave)) continue;
    const std::pair<i32, u32> source(other.stamp.code, u32{other.stamp.wave});
    if (std::ranges::count(reported, source) != 0 || !meets_others(other, scratch_.data(), 0))
      continue;
    const bool races = conflict != Conflict::none && !order_.comes_after(wave, other.stamp);
    if (races && !mine.stored.empty() && !other.stored.empty()) {
      partners.add(compare_stores(site, mine, other));
    } else if (races && is_read_and_rewrite(mine, other)) {
      report_same_value(site, mine, other);
    } else if (races) {
      const bool was_read_back =
          kind == AccessKind::write && other.stamp.style.kind == AccessKind::read;
      if (was_read_back) mark_stores_before(other, wave, 1);
      Race race = race_between(mine, other);
      if (conflict == Conflict::rounding) race.conflict = conflict;
      find_lanes(race, other, [&](u32 offset, u32, u32) { return read_back_[offset] == 0; });
      if (was_read_back) mark_stores_before(other, wave, 0);
      if (kind == AccessKind::read)
        race.reading_lanes = lanes_overlap ? lanes_beside(mine, race.lanes) : race.lanes;
      const bool is_settled =
          race.lanes != 0 && reporter_.report(site, race) < Reporter::Verdict::pending;
      if (is_settled) reported.push_back(source);
      // If this access is the unused load, the lanes' other races would wait for the same use.
      if (is_settled || kind == AccessKind::read) partners.add(race.lanes);
    }
    if (acquires) order_.acquire(wave, other.stamp.wave, *other.release);
  }
  if (reads_back) mark_stores_before(mine, kAnyWave, 0);
  unmark_lanes(mine);
}

// Where several waves store one value, each may read it back after its own store: whichever store
// the read sees, the value is the same. If the stores differ, their own race is reported. So this
// marks the bytes that the reading wave had stored before, with no order to the storing wave.
void LdsHistory::mark_stores_before(const Record& read, u32 storing_wave, u8 mark) {
  writes().mark_all();
  for (const Record& store : writes().filled()) {
    if (store.stamp.wave != read.stamp.wave || store.position > read.position ||
        store.high <= read.low || store.low >= read.high ||
        (storing_wave == kAnyWave ? order_.any_other_knows(store.stamp)
                                  : order_.comes_after(storing_wave, store.stamp)))
      continue;
    visit_lanes(store.lanes, [&](u32 lane) {
      std::memset(&read_back_[store.offsets[lane]], mark, store.bytes);
    });
  }
}

// Whether one is a read, and the other a store of the value that it got. That is not so if the
// bytes were given this value only after the read.
bool LdsHistory::is_read_and_rewrite(const Record& mine, const Record& other) {
  if (mine.stamp.style.kind == AccessKind::read) return other.stamp.style.rewrites;
  if (!mine.stamp.style.rewrites || other.stamp.style.kind != AccessKind::read) return false;
  writes().mark_all();
  return std::ranges::none_of(writes().filled(), [&](const Record& store) {
    return !store.stamp.style.rewrites && store.position > other.position &&
           store.low < mine.high && store.high > mine.low;
  });
}

Race LdsHistory::race_between(const Record& mine, const Record& other) const {
  const Row& known = order_.knowledge(mine.stamp.wave).clock->rows[other.stamp.wave];
  return {.kind = mine.stamp.style.kind,
          .declared = mine.stamp.style.declared,
          .bytes = mine.bytes,
          .gap = known.times[Row::kBarriers] > other.barriers ? Gap::wait : Gap::barrier,
          .within = true,
          .other = other.stamp,
          .other_bytes = other.bytes,
          .is_on_flag = touches_one_word(mine) && touches_one_word(other)};
}

// Returns the lanes that were compared.
LaneMask LdsHistory::compare_stores(const wave::Site& site, const Record& mine,
                                    const Record& other) {
  if (mine.lanes == other.lanes && mine.bytes == other.bytes && mine.offsets == other.offsets &&
      mine.stored == other.stored && !reporter_.wants_same_values())
    return mine.lanes;
  LaneMask compared = 0;
  Race race = race_between(mine, other);
  find_lanes(race, other, [&](u32 offset, u32 lane, u32 other_lane) {
    compared |= wave::lane_bit(lane);
    return stored_byte(mine.stored.data(), lane, offset - mine.offsets[lane]) !=
           stored_byte(other.stored.data(), other_lane, offset - other.offsets[other_lane]);
  });
  if (race.lanes != 0)
    reporter_.report(site, race);
  else
    report_same_value(site, mine, other);
  return compared;
}

void LdsHistory::report_same_value(const wave::Site& site, const Record& mine,
                                   const Record& other) {
  if (!reporter_.wants_same_values()) return;
  Race race = race_between(mine, other);
  race.conflict = Conflict::race_unless_same_value;
  find_lanes(race, other, [](u32, u32, u32) { return true; });
  if (mine.stamp.style.kind == AccessKind::read)
    race.reading_lanes = lanes_beside(mine, race.lanes);
  if (race.lanes != 0) reporter_.report(site, race);
}

}  // namespace wavecheck::check::race

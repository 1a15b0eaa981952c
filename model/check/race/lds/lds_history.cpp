#include "model/check/race/lds/lds_history.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "model/check/common/access.hpp"
#include "model/check/race/access_lines.hpp"
#include "model/check/race/lds/lds_words.hpp"

namespace wavecheck::check::race {
namespace {

using Record = LdsHistory::Record;

constexpr std::size_t kFirstTidying = 512;
constexpr u32 kAnyWave = ~0U;

// Each of up to 32 waves has its own mark, a byte with four bits set. Marks are ORed into a map, so
// a byte that another wave has touched always has a bit outside this wave's mark.
constexpr std::array<u8, 32> kMarks = [] {
  std::array<u8, 32> marks{};
  u8 mark = 0;
  for (u8& next : marks) {
    while (std::popcount(++mark) != 4) {
    }
    next = mark;
  }
  return marks;
}();

constexpr u64 repeated(u8 byte) { return byte * (~u64{0} / 0xff); }

// Says whether a byte of the access has a bit outside `mark`.
bool meets_others(const Record& record, const u8* map, u8 mark) {
  u64 found = 0;
  for_each_word(record, [&found, map]<class Word>(std::size_t offset, Word) {
    found |= word_at<Word>(map + offset);
  });
  return (found & ~repeated(mark)) != 0;
}

void set_bounds(Record& record) {
  const u32 first = record.offsets[wave::first_lane(record.lanes)];
  u32 low = first;
  u32 high = first;
  if (record.contiguous) {
    high = record.offsets[static_cast<u32>(std::bit_width(record.lanes) - 1)];
  } else {
    // An offset fits into an i32, for which every x86-64 has vectorised comparisons.
    auto least = static_cast<i32>(first), greatest = least;
    wave::for_all_lanes(wave::kMaxLanes, record.lanes, [&](std::size_t lane, u32 on) {
      const auto offset = static_cast<i32>((record.offsets[lane] & on) | (first & ~on));
      least = std::min(least, offset);
      greatest = std::max(greatest, offset);
    });
    low = static_cast<u32>(least);
    high = static_cast<u32>(greatest);
  }
  record.low = low;
  record.high = high + record.bytes;
}

// Keys are added up, so each bit of the input has to reach all of theirs.
u64 key_of(u32 wave, AccessKind kind, Extent extent) {
  constexpr int kOffsetBits = 20;
  const u64 pattern =
      extent.shape != nullptr ? 2 * extent.shape->serial + 1 : 2 * u64{extent.bytes};
  const u64 key = variety_of(
      {((pattern << kOffsetBits | extent.lowest) * 32 + wave) * 4 + static_cast<u64>(kind)});
  return key ^ key >> 32;
}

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

void LdsHistory::List::mark_all() {
  for (; marked < count; ++marked) {
    Record& record = records[marked];
    record.fill_offsets();
    set_bounds(record);
    low = std::min(low, record.low);
    high = std::max(high, record.high);
    for_each_word(record,
                  [bytes = map.data(), mark = repeated(kMarks[record.stamp.wave])]<class Word>(
                      std::size_t offset, Word) {
                    const auto word = static_cast<Word>(word_at<Word>(bytes + offset) | mark);
                    std::memcpy(bytes + offset, &word, sizeof word);
                  });
  }
}

void LdsHistory::List::unmark_all() {
  if (low < high) std::memset(&map[low], 0, high - low);
  low = ~0U;
  high = 0;
  marked = 0;
}

template <class Keep>
void LdsHistory::List::compact(Keep keep) {
  std::size_t kept = 0;
  waves = 0;
  keys = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (!keep(records[i])) continue;
    waves |= 1U << records[i].stamp.wave;
    keys += records[i].key;
    if (i != kept) std::swap(records[kept], records[i]);
    ++kept;
  }
  count = kept;
}

template <class Keep>
void LdsHistory::List::keep_if(Keep keep) {
  const std::size_t before = count;
  compact(keep);
  if (count != before) unmark_all();
}

void LdsHistory::begin(u32 lds_bytes, bool has_flags) {
  has_dropped_lanes_ = false;
  has_flags_ = has_flags;
  bytes_ = lds_bytes;
  had_constant_.clear();
  retire_all();
  for (List& list : lists_)
    if (list.map.size() < bytes_) list.map.resize(bytes_);
}

void LdsHistory::retire(const Clock& common) {
  for (List& list : lists_)
    list.keep_if([&](const Record& record) { return !common.knows(record.stamp); });
  has_exact_keys_ |= std::ranges::all_of(lists_, [](const List& list) { return list.count == 0; });
}

void LdsHistory::retire_all() {
  has_exact_keys_ = true;
  for (List& list : lists_) {
    list.unmark_all();
    list.keys = list.count = list.waves = 0;
    list.tidy_at = kFirstTidying;
  }
}

// Without barriers the list would grow without end. This drops each lane of a record whose bytes
// the same instruction of the same wave touched again later, since the later access has the same
// races.
void LdsHistory::tidy(List& list) {
  list.keep_if(
      [&](const Record& record) { return record.release || !order_.all_know(record.stamp); });
  if (list.marked != 0) list.mark_all();
  std::unordered_map<u64, std::vector<Record*>> by_source;
  for (Record& record : std::span(list.records).first(list.count)) {
    const Stamp& stamp = record.stamp;
    const u64 code = static_cast<u32>(stamp.code);
    by_source[(code << 26 | record.bytes) << 6 | stamp.wave * 2U | u32{stamp.style.rewrites}]
        .push_back(&record);
  }

  has_dropped_lanes_ = true;
  has_exact_keys_ = false;
  if (touched_by_.size() < bytes_) touched_by_.resize(bytes_);
  for (const std::vector<Record*>& records : by_source | std::views::values) {
    if (++tidied_source_ == 0) {
      std::ranges::fill(touched_by_, 0);
      tidied_source_ = 1;
    }
    for (Record* record : records | std::views::reverse) {
      record->fill_offsets();
      LaneMask repeated_later = 0;
      visit_lanes(
          record->lanes, [&, source = tidied_source_, marks = touched_by_.data()](u32 lane) {
            repeated_later |=
                LaneMask{std::exchange(marks[record->offsets[lane]], source) == source} << lane;
          });
      record->lanes &= ~repeated_later;
      record->position = records.front()->position;  // it stands for the first execution too
    }
  }
  // Each wave still has the same bytes, so what has been marked stays so.
  list.compact([](const Record& record) { return record.lanes != 0; });
  if (list.marked != 0) list.marked = list.count;
  list.tidy_at = 4 * list.count + kFirstTidying;
}

// Whether the store only puts back constants that were stored before. Loaded data does not count,
// since the tiles of a test's input often repeat, and that must not hide a missing barrier.
bool LdsHistory::repeats_constants(const wave::Access& store) {
  had_constant_.resize(bytes_);
  bool repeats = true;
  visit_lanes(store.lanes, [&](u32 lane) {
    const u32 offset = store.offsets[lane];
    for (u32 i = 0; repeats && i < store.bytes; ++i)
      repeats = had_constant_[offset + i] != 0 &&
                store.data[offset + i] == stored_byte(store.stored, lane, i);
  });
  if (!repeats)
    visit_lanes(store.lanes, [&](u32 lane) {
      std::memset(&had_constant_[store.offsets[lane]], 1, store.bytes);
    });
  return repeats;
}

void LdsHistory::access(const wave::Site& site, const AccessNote& note, Style style,
                        const wave::Access& access, const Extent& extent) {
  const u32 wave = site.wave.wave;
  style.rewrites = note.stores_constants && access.stored != nullptr && repeats_constants(access);
  List& own = lists_[static_cast<std::size_t>(access.kind)];
  if (own.count >= own.tidy_at) tidy(own);
  if (own.count == own.records.size()) own.records.emplace_back();
  Record& record = own.records[own.count];
  record.extent = {extent.shape, extent.lowest, extent.bytes};
  record.key = key_of(wave, access.kind, extent);
  if (!extent.is_known()) {
    std::memcpy(record.offsets.data(), access.offsets.data(), sizeof record.offsets);
    has_exact_keys_ = false;
  }
  record.lanes = access.lanes;
  record.bytes = access.bytes;
  record.contiguous = access.contiguous;
  record.stamp = make_stamp(order_.workgroup(), wave, note.lds_channel,
                            order_.time(wave, note.lds_channel), reporter_.code_of(site), style);
  record.position = ++accesses_;
  if (access.stored != nullptr)
    record.stored.assign(access.stored, access.stored + (access.bytes + 3) / 4 * wave::kMaxLanes);
  else
    record.stored.clear();
  record.barriers = order_.barriers_signalled(wave);

  // A wave never races with itself. But it may acquire from itself: the arrival of its own transfer
  // at a barrier in LDS tells it that the transfer is done.
  const u32 others = note.acquires_in_lds ? ~0U : ~(1U << wave);
  u32 lists = 0;
  for (std::size_t kind = 0; kind < lists_.size(); ++kind)
    lists |= (lists_[kind].waves & others) != 0 ? 1U << kind : 0;
  if (access.kind != AccessKind::write &&
      !(access.kind == AccessKind::atomic && (note.acquires_in_lds || style.rounds)))
    lists &= ~(1U << static_cast<u32>(access.kind));
  if (lists != 0) check(site, note, record, lists);

  if (has_flags_ && access.kind != AccessKind::read && access.bytes <= Race::kWidestFlag)
    record.release = std::make_unique<LdsRelease>(order_.release_in_lds(wave, note.lds_channel));
  else
    record.release.reset();
  ++own.count;
  own.waves |= 1U << wave;
  own.keys += record.key;
}

// `lists` has a bit for each kind of access that could conflict with this one.
void LdsHistory::check(const wave::Site& site, const AccessNote& note, Record& mine, u32 lists) {
  constexpr u32 kCacheBits = 12;
  if (without_hit_.empty()) without_hit_.resize(1U << kCacheBits);
  const u64 question =
      variety_of({lists_[0].keys + lists_[1].keys + lists_[2].keys + lists, mine.key});
  u64& known = without_hit_[question >> (64 - kCacheBits)];
  bool may_remember = has_exact_keys_ && !note.acquires_in_lds;
  if (may_remember && known == question) return;

  mine.fill_offsets();
  for (std::size_t kind = 0; kind < lists_.size(); ++kind) {
    if ((lists >> kind & 1) == 0) continue;
    List& list = lists_[kind];
    list.mark_all();
    if (!meets_others(mine, list.map.data(), note.acquires_in_lds ? 0 : kMarks[site.wave.wave]))
      continue;
    may_remember = false;
    search(list, site, note, mine);
  }
  if (may_remember) known = question;
}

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
  visit_lanes(mine.lanes,
              [&](u32 lane) { std::memset(&scratch_[mine.offsets[lane]], 0, mine.bytes); });
}

// Where several waves store one value, each may read it back after its own store: whichever store
// the read sees, the value is the same. If the stores differ, their own race is reported. So this
// marks the bytes that the reading wave had stored before, with no order to the storing wave.
void LdsHistory::mark_stores_before(const Record& read, u32 storing_wave, u8 mark) {
  writes().mark_all();
  for (const Record& store : std::span(writes().records).first(writes().count)) {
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
  return std::ranges::none_of(
      std::span(writes().records).first(writes().count), [&](const Record& store) {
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

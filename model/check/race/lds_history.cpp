#include "model/check/race/lds_history.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <tuple>

#include "model/wave/base/lanes.hpp"

namespace wavecheck::check::race {
namespace {

using Record = LdsHistory::Record;

constexpr std::size_t kFirstTidying = 512;
constexpr u32 kWidestLane = 16;

// Each wave marks with four of eight bits. So a byte that two waves have marked has more, and
// differs from the mark of either.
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

// Most often the lanes are a range, and a counted loop over them is much the faster.
template <class Visit>
void for_each_lane(LaneMask lanes, Visit visit) {
  if ((lanes & (lanes + 1)) != 0) return wave::for_each_lane(lanes, visit);
  for (u32 lane = 0, end = static_cast<u32>(std::countr_one(lanes)); lane < end; ++lane)
    visit(lane);
}

template <class Word>
Word word_at(const u8* place) {
  Word word;
  std::memcpy(&word, place, sizeof word);
  return word;
}

template <class Word, class Visit>
void for_each_word_of_lanes(const Record& record, Visit visit) {
  if (record.bytes == sizeof(Word))
    return for_each_lane(record.lanes, [&](u32 lane) { visit(record.offsets[lane], Word{}); });
  for_each_lane(record.lanes, [&](u32 lane) {
    for (u32 at = 0; at < record.bytes; at += sizeof(Word))
      visit(record.offsets[lane] + at, Word{});
  });
}

// Calls visit(offset, Word{}) for words that together are the bytes of the access.
template <class Visit>
void for_each_word(const Record& record, Visit visit) {
  const u32 first = wave::first_lane(record.lanes);
  const LaneMask run = record.lanes >> first;
  const u32 run_bytes = static_cast<u32>(std::popcount(run)) * record.bytes;
  if (record.contiguous && (run & (run + 1)) == 0 && run_bytes % 8 == 0) {
    const u32 start = record.offsets[first];
    for (std::size_t at = start; at < std::size_t{start} + run_bytes; at += 8) visit(at, u64{});
  } else if (record.bytes % 8 == 0) {
    for_each_word_of_lanes<u64>(record, visit);
  } else if (record.bytes % 4 == 0) {
    for_each_word_of_lanes<u32>(record, visit);
  } else if (record.bytes % 2 == 0) {
    for_each_word_of_lanes<u16>(record, visit);
  } else {
    for_each_word_of_lanes<u8>(record, visit);
  }
}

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
    for_each_lane(record.lanes, [&](u32 lane) {
      low = std::min(low, record.offsets[lane]);
      high = std::max(high, record.offsets[lane]);
    });
  }
  record.low = low;
  record.high = high + record.bytes;
}

}  // namespace

void LdsHistory::List::mark_all() {
  for (; marked < count; ++marked) {
    Record& record = records[marked];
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
void LdsHistory::List::keep_if(Keep keep) {
  std::size_t kept = 0;
  waves = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (!keep(records[i])) continue;
    waves |= 1U << records[i].stamp.wave;
    if (i != kept) records[kept] = std::move(records[i]);
    ++kept;
  }
  if (kept != count) unmark_all();
  count = kept;
}

void LdsHistory::begin(u32 lds_bytes, bool has_flags) {
  has_flags_ = has_flags;
  bytes_ = lds_bytes;
  for (List& list : lists_) {
    list.unmark_all();
    list.count = list.waves = 0;
    list.tidy_at = kFirstTidying;
    if (list.map.size() < bytes_) list.map.resize(bytes_);
  }
}

void LdsHistory::retire(const Clock& common) {
  for (List& list : lists_)
    list.keep_if([&](const Record& record) { return !common.knows(record.stamp); });
}

// Without barriers the list would grow with the work done. A lane says nothing new if the same
// instruction of the same wave touched its bytes again later.
void LdsHistory::tidy(List& list) {
  list.keep_if(
      [&](const Record& record) { return record.release || !order_.all_know(record.stamp); });
  const std::span records = std::span(list.records).first(list.count);
  const auto source_of = [&](std::size_t i) {
    return std::tuple(records[i].stamp.wave, records[i].address, records[i].bytes);
  };
  std::vector<std::size_t> newest_first(records.size());
  std::iota(newest_first.begin(), newest_first.end(), 0);
  std::ranges::sort(newest_first, {}, [&](std::size_t i) { return std::pair(source_of(i), ~i); });

  std::vector<u32> touched_by(bytes_);
  u32 source = 0;
  for (std::size_t at = 0; at < newest_first.size(); ++at) {
    if (at == 0 || source_of(newest_first[at]) != source_of(newest_first[at - 1])) ++source;
    Record& record = records[newest_first[at]];
    for_each_lane(record.lanes, [&](u32 lane) {
      if (std::exchange(touched_by[record.offsets[lane]], source) == source)
        record.lanes &= ~wave::lane_bit(lane);
    });
  }
  list.keep_if([](const Record& record) { return record.lanes != 0; });
  list.tidy_at = 2 * list.count + kFirstTidying;
}

void LdsHistory::access(const wave::Site& site, const AccessNote& note,
                        const wave::Access& access) {
  const u32 wave = site.wave.wave;
  List& own = lists_[static_cast<std::size_t>(access.kind)];
  if (own.count >= own.tidy_at) tidy(own);
  if (own.count == own.records.size()) own.records.emplace_back();
  Record& record = own.records[own.count];
  std::memcpy(record.offsets.data(), access.offsets.data(), sizeof record.offsets);
  record.lanes = access.lanes;
  record.bytes = access.bytes;
  record.contiguous = access.contiguous;
  record.stamp = {.workgroup = order_.workgroup(),
                  .time = order_.time(wave, note.lds_channel),
                  .wave = static_cast<u8>(wave),
                  .channel = note.lds_channel,
                  .style = Style{.kind = access.kind,
                                 .reach = Scope::workgroup,
                                 .declared = note.style.polls ? Scope::workgroup : Scope::wave,
                                 .polls = note.style.polls,
                                 .compares = note.style.compares}};
  record.barriers = order_.barriers_signalled(wave);
  record.address = site.operation.address;

  // A wave may also learn from its own transfer's arrival at a barrier in LDS.
  const u32 others = note.acquires_in_lds ? ~0U : ~(1U << wave);
  for (List& list : lists_) {
    if ((list.waves & others) == 0) continue;
    if (&list == &own && access.kind != AccessKind::write &&
        !(access.kind == AccessKind::atomic && note.acquires_in_lds))
      continue;
    list.mark_all();
    if (meets_others(record, list.map.data(), note.acquires_in_lds ? 0 : kMarks[wave]))
      search(list, site, note, record, access.data);
  }

  constexpr u32 kWidestFlag = 8;
  if (has_flags_ && access.kind != AccessKind::read && access.bytes <= kWidestFlag)
    record.release = std::make_unique<LdsRelease>(order_.release_in_lds(wave, note.lds_channel));
  else
    record.release.reset();
  ++own.count;
  own.waves |= 1U << wave;
}

void LdsHistory::search(const List& list, const wave::Site& site, const AccessNote& note,
                        const Record& mine, const std::byte* data) {
  const u32 wave = site.wave.wave;
  if (scratch_.size() < bytes_) scratch_.resize(bytes_);
  u32 low = ~0U;
  u32 high = 0;
  for_each_lane(mine.lanes, [&](u32 lane) {
    std::memset(&scratch_[mine.offsets[lane]], static_cast<int>(lane + 1), mine.bytes);
    low = std::min(low, mine.offsets[lane]);
    high = std::max(high, mine.offsets[lane] + mine.bytes);
  });
  std::vector<std::pair<u64, u8>> reported;  // instructions and waves
  // The newest first, since what it releases mostly covers the older ones.
  for (std::size_t i = list.count; i-- > 0;) {
    const Record& other = list.records[i];
    if (other.high <= low || other.low >= high || order_.knowledge(wave).clock->knows(other.stamp))
      continue;
    const bool acquires = note.acquires_in_lds && other.release;
    const Conflict conflict = conflict_of(mine.stamp.style, other.stamp.style, Scope::workgroup);
    if (!acquires && (conflict == Conflict::none || other.stamp.wave == wave)) continue;
    const std::pair source(other.address, other.stamp.wave);
    if (std::ranges::count(reported, source) != 0 || !meets_others(other, scratch_.data(), 0))
      continue;
    if (conflict != Conflict::none && !order_.comes_after(wave, other.stamp)) {
      report(site, mine, other, conflict, data);
      if (conflict == Conflict::race) reported.push_back(source);
    }
    if (acquires) order_.acquire(wave, other.stamp.wave, *other.release);
  }
  for_each_lane(mine.lanes,
                [&](u32 lane) { std::memset(&scratch_[mine.offsets[lane]], 0, mine.bytes); });
}

// The scratch map holds the lanes of `mine`.
void LdsHistory::report(const wave::Site& site, const Record& mine, const Record& other,
                        Conflict conflict, const std::byte* data) {
  const Row& known = order_.knowledge(site.wave.wave).clock->rows[other.stamp.wave];
  Race race{.kind = mine.stamp.style.kind,
            .other = other.stamp,
            .other_address = other.address,
            .gap = known.times[Row::kBarriers] > other.barriers ? Gap::wait : Gap::barrier};
  const bool compares_values =
      conflict == Conflict::race_unless_same_value && data != nullptr && other.bytes <= kWidestLane;
  Race first = race;
  for_each_lane(other.lanes, [&](u32 other_lane) {
    const u32 start = other.offsets[other_lane];
    u64 bytes = 0;
    for (u32 i = 0; i < other.bytes; ++i)
      if (scratch_[start + i] != 0) bytes |= u64{1} << i;
    if (bytes == 0) return;
    race.offset = start + static_cast<u32>(std::countr_zero(bytes));
    race.lanes = wave::lane_bit(scratch_[race.offset] - 1U);
    race.other_lane = other_lane;
    if (compares_values) return reporter_.report_if_changed(race, data + start, bytes);
    // A report is about its lowest lane.
    const LaneMask all = first.lanes | race.lanes;
    if (first.lanes == 0 || wave::first_lane(race.lanes) < wave::first_lane(first.lanes))
      first = race;
    first.lanes = all;
  });
  if (first.lanes != 0) reporter_.report(site, first);
}

}  // namespace wavecheck::check::race

#include "model/check/race/lds/lds_history.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "model/check/race/access_lines.hpp"
#include "model/check/race/lds/lds_words.hpp"

namespace wavecheck::check::race {
namespace {

using Record = LdsHistory::Record;

constexpr std::size_t kFirstTidying = 512;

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

// Puts `mark` at each lane's offset, and returns the lanes that did not find it there. `marks` must
// hold no greater one. It has all multiples of four first, so the usual offsets take less cache.
WAVECHECK_INLINE LaneMask mark_new_lanes(const Record& record, std::span<u8> marks, u8 mark) {
  const int quarter_bits = std::countr_zero(marks.size() / 4);
  std::array<u32, wave::kMaxLanes> places;
  for (u32 lane = 0; lane < wave::kMaxLanes; ++lane)
    places[lane] = record.offsets[lane] / 4 | record.offsets[lane] % 4 << quarter_bits;
  // Most records of a long list have few such lanes, and those are quicker to find first.
  LaneMask unmarked = record.lanes;
  if (unmarked == ~LaneMask{0}) {
    unmarked = 0;
    for (u32 lane = wave::kMaxLanes; lane-- > 0;)
      unmarked = 2 * unmarked + (marks[places[lane]] < mark ? 1 : 0);
  }
  LaneMask lanes = 0;
  wave::for_each_lane(unmarked, [&](u32 lane) {
    lanes |= LaneMask{std::exchange(marks[places[lane]], mark) != mark} << lane;
  });
  return lanes;
}

WAVECHECK_INLINE OffsetBits bits_of(const Record& record) {
  return OffsetBits::of(record.offsets, record.lanes, record.bytes);
}

bool have_same_values(const Record& store, const Record& twin) {
  if (store.lanes != twin.lanes || store.bytes != twin.bytes || twin.stored.empty()) return false;
  u32 differences = 0;
  for (std::size_t first = 0; first < store.stored.size(); first += wave::kMaxLanes) {
    const u32* own = &store.stored[first];
    const u32* other = &twin.stored[first];
    if (std::memcmp(own, other, wave::kMaxLanes * sizeof(u32)) == 0) continue;
    wave::for_all_lanes(wave::kMaxLanes, store.lanes, [&](std::size_t lane, u32 on) {
      differences |= (own[lane] ^ other[lane]) & on;
    });
  }
  return differences << (32 - 8 * std::min(store.bytes, 4U)) == 0;
}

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

void LdsHistory::List::add_all_bits() {
  for (; with_bits < count; ++with_bits) {
    Record& record = records[with_bits];
    record.fill_offsets();
    bits[record.stamp.wave].add(bits_of(record));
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
    const Stamp& stamp = records[i].stamp;
    waves |= 1U << stamp.wave;
    keys += key_of(records[i].place, stamp.wave, stamp.style.kind);
    if (i != kept) {
      // A swap would copy the offsets three times, and only this buffer is worth keeping.
      std::vector<u32> spare = std::move(records[kept].stored);
      records[kept] = std::move(records[i]);
      records[i].stored = std::move(spare);
    }
    ++kept;
  }
  with_bits = with_bits == count ? kept : 0;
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
  if (std::ranges::any_of(lists_, [](const List& list) { return list.count != 0; })) return;
  has_exact_keys_ = true;
  forget_bits();
}

void LdsHistory::retire_all() {
  has_exact_keys_ = true;
  for (List& list : lists_) {
    if (list.marked != 0) list.unmark_all();
    list.keys = list.count = list.waves = 0;
    list.tidy_at = kFirstTidying;
    list.room = std::min(list.room, kFirstTidying);
  }
  forget_bits();
}

void LdsHistory::forget_bits() {
  if (!std::exchange(has_bits_, false)) return;
  bits_have_failed_ = false;
  for (List& list : lists_) {
    list.with_bits = 0;
    list.bits.fill({});
  }
}

void LdsHistory::make_room(List& list) {
  if (list.count >= list.tidy_at) tidy(list);
  // Records are large, and room that is never used costs nothing.
  if (list.count == list.records.capacity())
    list.records.reserve(8 * std::max<std::size_t>(list.count, 1));
  if (list.count == list.records.size()) list.records.emplace_back();
  list.room = std::min(list.records.size(), list.tidy_at);
}

void LdsHistory::resize_values(Record& store, std::size_t words) { store.stored.resize(words); }

void LdsHistory::add_release(const AccessNote& note, Record& mine) {
  mine.release =
      has_flags_ && mine.bytes <= Race::kWidestFlag
          ? std::make_unique<LdsRelease>(order_.release_in_lds(mine.stamp.wave, note.lds_channel))
          : nullptr;
}

// Without barriers the list would grow without end. This drops each lane of a record whose bytes
// the same instruction of the same wave touched again later, since the later access has the same
// races.
void LdsHistory::tidy(List& list) {
  // In lockstep, only a barrier orders anything, and that empties the list.
  if (!order_.is_in_lockstep())
    list.keep_if(
        [&](const Record& record) { return record.release || !order_.all_know(record.stamp); });
  if (list.marked != 0) list.mark_all();
  has_bits_ = true;
  list.add_all_bits();
  std::unordered_map<u64, std::vector<Record*>> by_source;
  auto latest = by_source.end();
  for (Record& record : list.filled()) {
    const Stamp& stamp = record.stamp;
    const u64 code = static_cast<u32>(stamp.code);
    const u64 source =
        (code << 26 | record.bytes) << 6 | stamp.wave * 2U | u32{stamp.style.rewrites};
    if (latest == by_source.end() || latest->first != source)
      latest = by_source.try_emplace(source).first;
    latest->second.push_back(&record);
  }

  const auto mark_new = wave::kPerLevel<mark_new_lanes>[level_];
  has_dropped_lanes_ = true;
  has_exact_keys_ = false;
  if (touched_by_.size() < bytes_) touched_by_.resize(4 * std::bit_ceil(bytes_ / 4 + 1));
  for (const std::vector<Record*>& records : by_source | std::views::values) {
    if (++tidied_source_ == 0) {
      std::ranges::fill(touched_by_, 0);
      tidied_source_ = 1;
    }
    // Once all offsets that there can be have been met, the older records have no others.
    const Record& first = *records.front();
    u64 unmet = is_plain() ? ~u64{0} : list.bits[first.stamp.wave].most_offsets(first.bytes);
    for (Record* record : records | std::views::reverse) {
      record->lanes = unmet != 0 ? mark_new(*record, touched_by_, tidied_source_) : 0;
      unmet -= static_cast<u64>(std::popcount(record->lanes));
      record->position = first.position;  // it stands for the first execution too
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

void LdsHistory::remember(u64 question, u64 answer) {
  // One answer that is lost has all its list marked again, so the cache is kept sparse.
  constexpr std::size_t kFirstAnswers = 1 << 10, kMostAnswers = 1 << 16;
  if (++new_answers_ > answers_.size() / 16 && answers_.size() < kMostAnswers) {
    answers_.assign(std::max(4 * answers_.size(), kFirstAnswers), 0);
    answer_mask_ = answers_.size() - 1;
    new_answers_ = 0;
  }
  answer_to(question) = answer;
}

// Whether OffsetBits show that it meets no other wave's access. If so, it must be listed next.
bool LdsHistory::is_apart_by_bits(const Record& mine, u32 lists) {
  has_bits_ = true;
  const OffsetBits bits = wave::kPerLevel<bits_of>[level_](mine);
  for (std::size_t kind = 0; kind < lists_.size(); ++kind) {
    if ((lists >> kind & 1) == 0) continue;
    List& list = lists_[kind];
    list.add_all_bits();
    wave::for_each_lane(list.waves & ~(1U << mine.stamp.wave),
                        [&](u32 other) { bits_have_failed_ |= bits.may_meet(list.bits[other]); });
  }
  if (bits_have_failed_) return false;
  if (List& own = lists_[static_cast<std::size_t>(mine.stamp.style.kind)];
      own.with_bits == own.count) {
    own.bits[mine.stamp.wave].add(bits);
    ++own.with_bits;
  }
  return true;
}

// Whether the store has twins, and the same values as each of them. The keys must be exact.
bool LdsHistory::repeats_twins(const Record& store) {
  if (store.stored.empty() || reporter_.wants_same_values()) return false;
  bool has_twins = false;
  for (const Record& other : writes().filled()) {
    if (other.place != store.place || other.stamp.wave == store.stamp.wave) continue;
    if (!have_same_values(store, other)) return false;
    has_twins = true;
  }
  return has_twins;
}

// Whether no other wave's store overlaps this one but its twins. The stores must have been marked.
bool LdsHistory::meets_only_twins(Record& store) {
  set_bounds(store);
  mark_lanes(store);
  const bool meets = std::ranges::any_of(writes().filled(), [&](const Record& other) {
    return other.place != store.place && other.stamp.wave != store.stamp.wave &&
           other.low < store.high && other.high > store.low &&
           meets_others(other, scratch_.data(), 0);
  });
  unmark_lanes(store);
  return !meets;
}

// `lists` has a bit for each kind of access that could conflict with this one.
void LdsHistory::check(const wave::Site& site, const AccessNote& note, Record& mine, u32 lists,
                       u64 question) {
  bool may_remember = has_exact_keys_ && !note.acquires_in_lds;
  const bool repeats = may_remember && !is_plain() && repeats_twins(mine);
  if (repeats && answer_to(question) == ~question) return;

  mine.fill_offsets();
  if (!has_exact_keys_ && !note.acquires_in_lds && !is_plain() && !bits_have_failed_ &&
      is_apart_by_bits(mine, lists))
    return;
  u64 answer = question;
  for (std::size_t kind = 0; kind < lists_.size(); ++kind) {
    if ((lists >> kind & 1) == 0) continue;
    List& list = lists_[kind];
    list.mark_all();
    if (!meets_others(mine, list.map.data(), note.acquires_in_lds ? 0 : kMarks[site.wave.wave]))
      continue;
    if (repeats && &list == &writes() && meets_only_twins(mine)) {
      answer = ~question;
      continue;
    }
    may_remember = false;
    search(list, site, note, mine);
  }
  if (may_remember) remember(question, answer);
}

}  // namespace wavecheck::check::race

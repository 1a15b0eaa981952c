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

// Keys are added up, so each bit of the input has to reach all of theirs.
u64 key_of(u32 wave, AccessKind kind, Extent extent) {
  constexpr int kOffsetBits = 20;
  const u64 pattern =
      extent.shape != nullptr ? 2 * extent.shape->serial + 1 : 2 * u64{extent.bytes};
  const u64 key = variety_of(
      {((pattern << kOffsetBits | extent.lowest) * 32 + wave) * 4 + static_cast<u64>(kind)});
  return key ^ key >> 32;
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
  // The answer depends only on this access's bytes and wave, and on those in the lists.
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

}  // namespace wavecheck::check::race

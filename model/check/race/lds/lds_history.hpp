// The accesses to one workgroup's LDS that are not yet ordered before all of its waves.
//
// They are only listed, until a wave does something that could conflict with another wave's. Then
// they are marked in maps of which waves touched each byte, and only a hit there leads to a search
// of the list. So reads between two barriers with no write among them cost little.
//
// Each workgroup, and each round of a loop, makes much the same accesses. So an access that has
// found no hit is remembered, with a hash of the list at the time, and need not be marked again.
// So is a store that has hit only its *twins*: other waves' stores to just the same bytes, with
// which it has only to compare values. Scattered accesses never repeat, but OffsetBits may tell
// them apart.
#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "model/check/race/lds/offset_bits.hpp"
#include "model/check/race/reporter.hpp"
#include "model/check/race/shapes.hpp"
#include "model/check/race/workgroup_order.hpp"

namespace wavecheck::check::race {

class LdsHistory {
 public:
  // At the baseline level it has no use for twins or OffsetBits.
  LdsHistory(WorkgroupOrder& order, Reporter& reporter, wave::CpuLevel level)
      : order_(order), reporter_(reporter), level_(level) {}

  void begin(u32 lds_bytes, bool has_flags);
  template <AccessKind Kind>
  WAVECHECK_INLINE void access(const wave::Site& site, const AccessNote& note, Style style,
                               i32 code, const wave::Access& access, Extent extent);
  // Drops the accesses that this clock covers. All waves have it, so they can race with nothing.
  void retire(const Clock& common);
  void retire_all();

  struct Record {
    Extent extent;  // until `offsets` are filled in from it
    u64 place;      // its known extent as one number
    LaneMask lanes;
    u32 bytes;
    bool contiguous;
    Stamp stamp;
    u32 barriers;   // how many its wave had signalled
    u32 low, high;  // it lies between these offsets; known once it is marked
    u64 position;   // among all accesses of the workgroup
    std::unique_ptr<const LdsRelease> release;
    std::vector<u32> stored;  // as in wave::Access; empty if unknown
    std::array<u32, wave::kMaxLanes> offsets;

    void fill_offsets() {
      if (extent.is_known()) std::exchange(extent, {}).fill(offsets, lanes, bytes);
    }
  };

 private:
  // The accesses of one kind.
  struct List {
    std::vector<Record> records;  // those past `count` are spare
    std::size_t count = 0;
    std::size_t room = 0;  // it needs neither more records nor tidying before it has this many
    std::size_t marked = 0;
    std::size_t with_bits = 0;  // how many are part of `bits`
    std::size_t tidy_at = 0;
    u32 waves = 0;  // a bit for each that has a record
    u64 keys = 0;   // the sum of their key_of
    std::vector<u8> map;
    u32 low = ~0U, high = 0;          // the map is clear outside
    std::array<OffsetBits, 32> bits;  // by wave; they may include records that have gone

    [[nodiscard]] std::span<Record> filled() { return {records.data(), count}; }
    void add_all_bits();
    void mark_all();
    void unmark_all();
    template <class Keep>
    void keep_if(Keep keep);
    template <class Keep>
    void compact(Keep keep);  // likewise, but it leaves the map alone
  };

  // Keys are added up, so each bit of the input has to reach all of theirs.
  static u64 key_of(u64 place, u32 wave, AccessKind kind) {
    u64 key = ((place * 32 + wave) * 4 + static_cast<u64>(kind)) * 0x9e3779b97f4a7c15;
    key = (key ^ key >> 32) * 0xd6e8feb86659fd93;
    return key ^ key >> 32;
  }
  // A question is a hash of an access and of the lists that it is checked against. Its place in the
  // cache holds the question if the access met no other wave's, and ~question if it met only twins.
  u64& answer_to(u64 question) { return answers_[question >> 32 & answer_mask_]; }
  void remember(u64 question, u64 answer);

  [[nodiscard]] bool is_plain() const { return level_ == wave::CpuLevel::baseline; }
  void make_room(List& list);
  static void resize_values(Record& store, std::size_t words);
  void check(const wave::Site& site, const AccessNote& note, Record& mine, u32 lists, u64 question);
  bool is_apart_by_bits(const Record& mine, u32 lists);
  bool repeats_twins(const Record& store);
  bool meets_only_twins(Record& store);
  void add_release(const AccessNote& note, Record& mine);
  void forget_bits();
  void search(const List& list, const wave::Site& site, const AccessNote& note, Record& mine);
  List& writes() { return lists_[static_cast<std::size_t>(AccessKind::write)]; }
  void mark_stores_before(const Record& read, u32 storing_wave, u8 mark);
  bool mark_lanes(const Record& mine);
  void unmark_lanes(const Record& mine);
  [[nodiscard]] LaneMask lanes_beside(const Record& mine, LaneMask lanes) const;
  LaneMask compare_stores(const wave::Site& site, const Record& mine, const Record& other);
  void report_same_value(const wave::Site& site, const Record& mine, const Record& other);
  bool is_read_and_rewrite(const Record& mine, const Record& other);
  bool repeats_constants(const wave::Access& store);
  [[nodiscard]] Race race_between(const Record& mine, const Record& other) const;
  template <class Counts>
  void find_lanes(Race& race, const Record& other, Counts counts) const;
  void tidy(List& list);

  WorkgroupOrder& order_;
  Reporter& reporter_;
  const wave::CpuLevel level_;
  u64 accesses_ = 0;
  bool has_exact_keys_ = true;  // each record's key stands for its bytes
  bool has_bits_ = false;       // of any list
  bool bits_have_failed_ = false;
  std::vector<u64> answers_ = std::vector<u64>(1);  // a cache, by some bits of the question
  std::size_t answer_mask_ = 0;
  std::size_t new_answers_ = 0;  // since it last grew
  bool has_flags_ = false;
  bool has_dropped_lanes_ = false;  // see tidy
  std::size_t bytes_ = 0;
  std::array<List, 3> lists_;     // by AccessKind
  std::vector<u8> scratch_;       // the current access's lanes, by byte of LDS; otherwise zeros
  std::vector<u8> read_back_;     // by byte too: see mark_stores_before
  std::vector<u8> had_constant_;  // likewise: see repeats_constants
  std::vector<u8> touched_by_;    // likewise: see tidy
  u8 tidied_source_ = 0;
};

template <AccessKind Kind>
WAVECHECK_INLINE void LdsHistory::access(const wave::Site& site, const AccessNote& note,
                                         Style style, i32 code, const wave::Access& access,
                                         Extent extent) {
  constexpr auto kOwnList = static_cast<std::size_t>(Kind);
  constexpr int kOffsetBits = 20;
  const u32 wave = site.wave.wave;
  const u32* const stored = Kind == AccessKind::write ? access.stored : nullptr;
  if (stored != nullptr && note.stores_constants) style.rewrites = repeats_constants(access);
  List& own = lists_[kOwnList];
  if (own.count >= own.room) make_room(own);

  Record& record = own.records[own.count];
  const u64 pattern =
      extent.shape != nullptr ? 2 * extent.shape->serial + 1 : 2 * u64{extent.bytes};
  const u64 place = pattern << kOffsetBits | extent.lowest;
  record.extent = extent;
  record.place = place;
  if (!extent.is_known()) {
    std::memcpy(record.offsets.data(), access.offsets.data(), sizeof record.offsets);
    has_exact_keys_ = false;
  }
  record.lanes = access.lanes;
  record.bytes = access.bytes;
  record.contiguous = access.contiguous;
  record.stamp = make_stamp(order_.workgroup(), wave, note.lds_channel,
                            order_.time(wave, note.lds_channel), code, style);
  record.position = ++accesses_;
  record.barriers = order_.barriers_signalled(wave);
  if constexpr (Kind == AccessKind::write) {
    const std::size_t words = stored != nullptr ? (access.bytes + 3) / 4 * wave::kMaxLanes : 0;
    if (record.stored.size() != words) resize_values(record, words);
    u32* const values = record.stored.data();
#pragma GCC unroll 1
    for (std::size_t done = 0; done < words; done += wave::kMaxLanes)
      std::memcpy(values + done, stored + done, wave::kMaxLanes * sizeof(u32));
  }

  // A wave never races with itself. But it may acquire from itself: the arrival of its own transfer
  // at a barrier in LDS tells it that the transfer is done.
  const u32 others = note.acquires_in_lds ? ~0U : ~(1U << wave);
  const bool meets_own_kind = Kind == AccessKind::write || (Kind == AccessKind::atomic &&
                                                            (note.acquires_in_lds || style.rounds));
  u32 lists = 0;
  for (std::size_t kind = 0; kind < lists_.size(); ++kind)
    if (kind != kOwnList || meets_own_kind)
      lists |= (lists_[kind].waves & others) != 0 ? 1U << kind : 0;
  const u64 key = key_of(place, wave, Kind);
  if (lists != 0) {
    // The answer depends only on this access's bytes and wave, and on those in the lists.
    const u64 question =
        lists_[0].keys + lists_[1].keys + lists_[2].keys + lists + std::rotl(key, 29);
    if (answer_to(question) != question || !has_exact_keys_ || note.acquires_in_lds)
      check(site, note, record, lists, question);
  }

  if (Kind != AccessKind::read && (has_flags_ || record.release)) add_release(note, record);
  ++own.count;
  own.waves |= 1U << wave;
  own.keys += key;
}

}  // namespace wavecheck::check::race

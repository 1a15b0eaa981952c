// The accesses to one workgroup's LDS that are not yet ordered before all of its waves.
//
// They are only listed, until a wave does something that could conflict with another wave's. Then
// they are marked in maps of which waves touched each byte, and only a hit there leads to a search
// of the list. So reads between two barriers with no write among them cost little.
//
// Each workgroup, and each round of a loop, makes much the same accesses. So an access that has
// found no hit is remembered, with a hash of the list at the time, and need not be marked again.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "model/check/race/reporter.hpp"
#include "model/check/race/shapes.hpp"
#include "model/check/race/workgroup_order.hpp"

namespace wavecheck::check::race {

class LdsHistory {
 public:
  LdsHistory(WorkgroupOrder& order, Reporter& reporter) : order_(order), reporter_(reporter) {}

  void begin(u32 lds_bytes, bool has_flags);
  void access(const wave::Site& site, const AccessNote& note, Style style,
              const wave::Access& access, const Extent& extent);
  // Drops the accesses that this clock covers. All waves have it, so they can race with nothing.
  void retire(const Clock& common);
  void retire_all();

  struct Record {
    Extent extent;  // until `offsets` are filled in from it
    u64 key;        // a hash of its wave, its kind and its bytes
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
    std::size_t marked = 0;
    std::size_t tidy_at = 0;
    u32 waves = 0;  // a bit for each that has a record
    u64 keys = 0;   // their sum
    std::vector<u8> map;
    u32 low = ~0U, high = 0;  // the map is clear outside

    void mark_all();
    void unmark_all();
    template <class Keep>
    void keep_if(Keep keep);
    template <class Keep>
    void compact(Keep keep);  // likewise, but it leaves the map alone
  };

  void check(const wave::Site& site, const AccessNote& note, Record& mine, u32 lists);
  void search(const List& list, const wave::Site& site, const AccessNote& note, Record& mine);
  List& writes() { return lists_[static_cast<std::size_t>(AccessKind::write)]; }
  void mark_stores_before(const Record& read, u32 storing_wave, u8 mark);
  bool mark_lanes(const Record& mine);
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
  u64 accesses_ = 0;
  bool has_exact_keys_ = true;    // each record's key stands for its bytes
  std::vector<u64> without_hit_;  // a cache of hashes: see `check`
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

}  // namespace wavecheck::check::race

// The accesses to one workgroup's LDS that some wave may not yet come after.
//
// They are only listed, until a wave does something that could conflict with another wave's. Then
// they are marked in maps of which waves touched each byte, and only a hit there leads to a search
// of the list. So reads between two barriers with no write among them cost a copy each.
#pragma once

#include <memory>
#include <vector>

#include "model/check/race/reporter.hpp"
#include "model/check/race/workgroup_order.hpp"

namespace wavecheck::check::race {

class LdsHistory {
 public:
  LdsHistory(WorkgroupOrder& order, Reporter& reporter) : order_(order), reporter_(reporter) {}

  void begin(u32 lds_bytes, bool has_flags);
  void access(const wave::Site& site, const AccessNote& note, const wave::Access& access);
  // Forgets what all waves come after.
  void retire(const Clock& common);

  struct Record {
    std::array<u32, wave::kMaxLanes> offsets;
    LaneMask lanes;
    u32 bytes;
    bool contiguous;
    Stamp stamp;
    u32 barriers;   // that its wave had signalled
    u64 address;    // of the instruction
    u32 low, high;  // it lies between these offsets; known once it is marked
    std::unique_ptr<const LdsRelease> release;
  };

 private:
  // The accesses of one kind.
  struct List {
    std::vector<Record> records;  // those past `count` are spare
    std::size_t count = 0;
    std::size_t marked = 0;
    std::size_t tidy_at = 0;
    u32 waves = 0;  // a bit for each that has a record
    std::vector<u8> map;
    u32 low = ~0U, high = 0;  // the map is clear outside

    void mark_all();
    void unmark_all();
    template <class Keep>
    void keep_if(Keep keep);
  };

  void search(const List& list, const wave::Site& site, const AccessNote& note, const Record& mine,
              const std::byte* data);
  void report(const wave::Site& site, const Record& mine, const Record& other, Conflict conflict,
              const std::byte* data);
  void tidy(List& list);

  WorkgroupOrder& order_;
  Reporter& reporter_;
  bool has_flags_ = false;
  std::size_t bytes_ = 0;
  std::array<List, 3> lists_;  // by AccessKind
  std::vector<u8> scratch_;    // a byte for each of LDS, zero between uses
};

}  // namespace wavecheck::check::race

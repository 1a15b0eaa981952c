// Checks one workgroup's accesses to global memory against the device's history, and adds them.
//
// An access replaces those of its style that it comes after, and a plain write replaces all of
// them. Of many that are unordered, as are the reads of a shared input, a byte keeps those of two
// waves and two workgroups: whoever writes next is another than one of them.
#pragma once

#include "model/check/race/device_history.hpp"
#include "model/check/race/reporter.hpp"
#include "model/check/race/workgroup_order.hpp"

namespace wavecheck::check::race {

class GlobalHistory {
 public:
  // Without `checks` it only follows flags, which may order accesses to LDS.
  GlobalHistory(DeviceHistory& device, WorkgroupOrder& order, Reporter& reporter, bool checks);
  ~GlobalHistory() { device_.remove_store_marker(store_in_flight_); }
  GlobalHistory(const GlobalHistory&) = delete;
  GlobalHistory& operator=(const GlobalHistory&) = delete;

  void begin_launch(FlagUse flags);
  void access(const wave::Site& site, const AccessNote& note, const wave::Access& access);
  // After the data has moved.
  void finish(u32 wave);

 private:
  using Page = LineTable<AccessEntry>::Page;

  // The access that is being checked.
  struct Current {
    const wave::Site& site;
    const AccessNote& note;
    const wave::Access& access;
    Stamp stamp;
    u64 start;  // of the access's base in its allocation
    mutable AccessEntry* for_whole_lines = nullptr;
  };
  // Bytes that unordered accesses of the same style have touched.
  struct Cover {
    u64 by_one_wave = 0;  // of this workgroup, as is the next
    u64 by_two_waves = 0;
    u64 by_other_workgroup = 0;
    u64 by_two_workgroups = 0;
  };
  struct FlagRead {
    LineTable<FlagEntry>::Slot* slot;
    u64 line;
    u64 bytes;
    bool is_grid_barrier;
  };

  void touch(const Current& current, Page& page, u64 line, u64 bytes);
  bool touch_whole(const Current& current, AccessEntry*& head);
  // Says whether the current access replaces the entry's, in these bytes.
  bool meet(const Current& current, const AccessEntry& entry, u64 line, u64 bytes, Cover& cover);
  void report(const Current& current, const Stamp& other, u64 line, u64 bytes, Conflict conflict,
              Gap gap);
  void add(AccessEntry*& head, const Stamp& stamp, u64 bytes);
  void check_transfers(const Current& current);
  bool may_be_flag_write(const Current& current);
  void use_flags(const Current& current);
  void publish(FlagEntry*& head, u64 bytes, const Link* link);

  DeviceHistory& device_;
  WorkgroupOrder& order_;
  Reporter& reporter_;
  LineTable<AccessEntry>::Cursor accesses_;
  LineTable<FlagEntry>::Cursor flags_;
  bool checks_;
  std::atomic<u64> store_in_flight_{0};
  FlagUse flag_use_;
  u32 first_workgroup_ = 0;
  u64 entry_ = 0;
  std::vector<FlagRead> flag_reads_;
  // A polling atomic that only repeats has nothing new to release.
  struct Repeat {
    u32 workgroup, wave;
    u64 code, address;

    bool operator==(const Repeat&) const = default;
  } last_poll_{};
};

}  // namespace wavecheck::check::race

// Checks one workgroup's accesses to global memory against the device's history, and adds them.
//
// To keep the lists short, an access replaces the earlier ones of its style that it comes after,
// and a plain write replaces all that it comes after. Of many unordered accesses, such as the reads
// of a shared input, a byte keeps those of two waves and two workgroups. That is enough to find a
// race, since the next writer differs from at least one of the two.
#pragma once

#include "model/check/race/device_history.hpp"
#include "model/check/race/global_flags.hpp"
#include "model/check/race/left_out.hpp"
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
  void begin_workgroup() {
    displaced_.clear();
    repeated_.clear();
  }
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
    mutable AccessEntry* const* entries = nullptr;  // of the line that is being checked
    mutable bool met_unused_read = false;           // in that line

    [[nodiscard]] const std::byte* line_data(u64 line) const {
      return access.allocation->data + line * kLineBytes;
    }
    [[nodiscard]] u64 line_address(u64 line) const {
      return access.allocation->address + line * kLineBytes;
    }
  };
  // The bytes of a line for which the history already has unordered accesses of the current style.
  struct Cover {
    u64 by_one_wave = 0;  // of this workgroup, as is the next
    u64 by_two_waves = 0;
    u64 by_other_workgroup = 0;
    u64 by_two_workgroups = 0;
  };

  void touch(const Current& current, Page& page, u64 line, u64 bytes);
  bool touch_whole(const Current& current, AccessEntry*& head, u64 line);
  // Reports a race with the entry, if there is one. Returns whether the current access replaces the
  // entry in these bytes.
  bool meet(const Current& current, const AccessEntry& entry, u64 line, u64 bytes, Cover& cover);
  void report(const Current& current, const Stamp& other, u64 line, u64 bytes, Conflict conflict,
              Gap gap);
  void report_read_and_write(const Current& current, const Stamp& other, u64 line, u64 bytes,
                             Gap gap);
  u64 bytes_with_known_value(const Current& current, u64 line);
  u64 bytes_stored_by_others(const Current& current);
  void displace(const Current& current, const Stamp& other, u64 line, u64 bytes);
  void meet_displaced_reads(const Current& current, u64 line, u64 bytes);
  void add(AccessEntry*& head, const Stamp& stamp, u64 bytes);
  void check_transfers(const Current& current);

  DeviceHistory& device_;
  WorkgroupOrder& order_;
  Reporter& reporter_;
  LineTable<AccessEntry>::Cursor accesses_;
  GlobalFlags flags_;
  CodePaths::Cursor code_paths_;
  DisplacedReads displaced_;
  RepeatedStores repeated_;
  bool checks_;
  std::atomic<u64> store_in_flight_{0};
  u32 first_workgroup_ = 0;
  u64 entry_ = 0;
};

}  // namespace wavecheck::check::race

// Follows one workgroup's use of flags in global memory. A write that may be a flag leaves a Link
// at its bytes, and a load that may read a flag gives its wave the links that it finds there.
#pragma once

#include <vector>

#include "model/check/race/device_history.hpp"
#include "model/check/race/workgroup_order.hpp"

namespace wavecheck::check::race {

class GlobalFlags {
 public:
  GlobalFlags(DeviceHistory& device, WorkgroupOrder& order)
      : device_(device), order_(order), table_(device.flags) {}

  void begin_launch(FlagUse flags);
  void catch_up() { table_.catch_up(); }
  [[nodiscard]] const FlagUse& use() const { return flag_use_; }
  // Whether anyone may read the kernel's flags, or it theirs. If not, `access` need not be called.
  [[nodiscard]] bool are_read() const { return flag_use_.global; }
  // Before the data moves, and after it.
  void access(const wave::Site& site, const AccessNote& note, const wave::Access& access,
              Stamp stamp);
  void finish(u32 wave);

 private:
  struct FlagRead {
    LineTable<FlagEntry>::Slot* slot;
    u64 line;
    u64 bytes;
    bool is_grid_barrier;
  };
  // Tells when a polling atomic only repeats itself, and so has nothing new to release.
  struct Repeat {
    u32 workgroup, wave;
    u64 code, address;

    bool operator==(const Repeat&) const = default;
  };

  bool may_be_flag_write(const wave::Site& site, const wave::Access& access, const Stamp& stamp);

  DeviceHistory& device_;
  WorkgroupOrder& order_;
  LineTable<FlagEntry>::Cursor table_;
  FlagUse flag_use_;
  std::vector<FlagRead> flag_reads_;          // of the current instruction
  std::vector<FlagLog::Place> logged_reads_;  // likewise
  Repeat last_poll_{};
};

}  // namespace wavecheck::check::race

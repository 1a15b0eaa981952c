// Decides which of one workgroup's races do harm, and reports those. The race of a load does none
// if its value is never used, and that is often known only when the loading workgroup has ended.
#pragma once

#include <memory>
#include <unordered_set>

#include "model/check/race/race.hpp"
#include "model/check/race/uses/pending_races.hpp"

namespace wavecheck::check::race {

// Turns races into findings. Any thread may use it.
struct Outlet {
  CheckerSetup setup;
  DeviceHistory& device;
  Loads& loads;

  [[nodiscard]] finding::Kind kind_of(const Race& race) const;
  // Returns whether the user sees it.
  bool send(const wave::Site& site, const Race& race) const;
  // For a race whose read was not used. That is a warning if the read stands for others, which the
  // history has dropped. Returns whether it does.
  bool send_if_in_doubt(const wave::Site& site, const Race& race) const;
  // Sends it if its load was used, and returns whether it was. An activity may be null or empty.
  bool settle(const PendingRaces::Pending& pending, const WorkgroupActivity* activity) const;
  [[nodiscard]] bool is_used(const Reader& reader, const WorkgroupActivity* activity) const;
};

class Reporter {
 public:
  enum class Verdict {
    shown,
    hidden,          // suppressed, or not checked
    pending,         // it is reported later, if the load proves to be used
    load_is_unused,  // for good
  };

  explicit Reporter(const Outlet& outlet)
      : outlet_(outlet), code_paths_(outlet.device.code_paths) {}

  void begin_launch(PendingRaces& pending, u64 entry);
  void begin(u32 workgroup, u32 waves);
  void end();

  Activity& activity_of(const wave::Site& site) { return (*activity_)[site.wave.wave]; }
  i32 code_of(const wave::Site& site) { return code_paths_.code_of(site, entry_); }

  // Whether the user might hide one pair of accesses and want to see another.
  [[nodiscard]] bool may_hide_races() const { return outlet_.setup.sink.has_own_suppressions(); }
  // Whether races in which the values are the same need to be passed to `report`.
  [[nodiscard]] bool wants_same_values() const {
    return excused_ != 0 || outlet_.setup.selection.contains(finding::Kind::same_value_race);
  }
  // Whether a load of global memory in this launch has raced, and may be unused.
  [[nodiscard]] bool has_pending_global_races() const {
    return pending_->has_global_races.load(std::memory_order_relaxed);
  }
  // The lanes of that earlier read which got these bytes of the line, or all if that is not known.
  [[nodiscard]] LaneMask lanes_of(const Stamp& read, u64 line, u64 bytes) const;

  Verdict report(const wave::Site& site, const Race& race);
  // Until `take_contested`, races of these lanes with other stores are not reported. That returns
  // the lanes which had one.
  void excuse(LaneMask lanes) { excused_ = lanes; }
  LaneMask take_contested() {
    excused_ = 0;
    return std::exchange(contested_, 0);
  }

 private:
  std::optional<Reader> reader_of(const wave::Site& site, const Race& race);
  Verdict report_if_used(const wave::Site& site, const Race& race, const Reader& reader);
  Verdict send(const wave::Site& site, const Race& race);

  Outlet outlet_;
  CodePaths::Cursor code_paths_;
  PendingRaces* pending_ = nullptr;
  u64 entry_ = 0;
  u32 workgroup_ = 0;
  std::shared_ptr<WorkgroupActivity> activity_ = std::make_shared<WorkgroupActivity>();
  const WorkgroupActivity* last_kept_ = nullptr;
  std::unordered_set<u64> harmful_;  // the pairs of instructions that have had a finding
  LaneMask excused_ = 0, contested_ = 0;
};

}  // namespace wavecheck::check::race

// What has been done to global memory and may still race: by launches, copies and fills.
#pragma once

#include <map>
#include <mutex>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/check/common/setup.hpp"
#include "model/check/race/code_paths.hpp"
#include "model/check/race/deferred/access_log.hpp"
#include "model/check/race/deferred/flag_log.hpp"
#include "model/check/race/line_table.hpp"
#include "model/check/race/streams/crowded_lines.hpp"
#include "model/check/race/streams/past_launch.hpp"
#include "model/check/race/streams/transfers.hpp"

namespace wavecheck::check::race {

// The history is dropped only when the host has waited for all of it.
class DeviceHistory {
 public:
  DeviceHistory(const CheckerSetup& setup, WorkOrder& order) : setup_(setup), order_(order) {}

  // These come while no wave runs.
  void begin_launch(const wave::PreparedLaunch& launch);
  void resume_launch(const wave::PreparedLaunch& launch);
  void end_launch(const wave::PreparedLaunch& launch);
  void host_access(AccessKind kind, u64 address, u64 bytes, std::string_view call);
  // The current work comes after whatever has written these bytes.
  void value_awaited(u64 address, u64 bytes);
  void forget(u64 allocation_address);

  // The rest are for any thread.

  // Changes whenever other work may have run, or allocations have come and gone.
  [[nodiscard]] u64 turn() const { return turn_; }
  [[nodiscard]] u32 launch_number() const { return running().number; }
  [[nodiscard]] const PastLaunch& running() const { return *running_->launch; }
  [[nodiscard]] const PastLaunch& launch_of(const Stamp& stamp) const;
  [[nodiscard]] std::vector<u64> path_of(const Stamp& stamp) const {
    return code_paths.path_of(stamp.code, launch_of(stamp).entry);
  }

  // If not, the current work comes after everything else in the history.
  [[nodiscard]] bool has_concurrent_work() const { return has_concurrent_work_; }
  // How that launch stands to the current work.
  [[nodiscard]] Order order_of(const PastLaunch& launch) const;
  [[nodiscard]] bool is_concurrent(const Transfer& transfer) const {
    return order_.order_of(transfer.mark->work) == Order::concurrent;
  }
  // The current work has read a flag that this has written.
  void hear_from(const PastLaunch& launch);
  void hear_from(const Transfer& transfer);
  // A wave of the running launch has acquired the flag's link.
  void note_acquired(const FlagEntry& flag);
  // Whether a launch that the current work follows had acquired this access of `launch`.
  bool was_acquired_before(Links& searcher, const PastLaunch& launch, const Stamp& access) const;

  // Whether the target's instructions tell the system's scope from the device's.
  [[nodiscard]] bool shows_system_scope() const {
    return setup_.target.cache_control != CacheControl::bypass_bits;
  }

  // What has been released to each barrier of the running launch's grid. It needs grid_mutex.
  std::map<u32, const Link*>& grid_barriers() { return running_->grid_barriers; }

  LineTable<AccessEntry> accesses;
  AccessLog log{accesses};  // empty while there is concurrent work
  CrowdedLines crowded_lines;
  Transfers transfers;
  LineTable<FlagEntry> flags;
  LinkStore links;
  FlagLog flag_log{links, flags};
  CodePaths code_paths;
  std::mutex grid_mutex;

 private:
  // What a launch needs only until it ends.
  struct UnderWay {
    PastLaunch* launch;
    std::map<u32, const Link*> grid_barriers;
    std::atomic<bool> has_heard{false};
    std::map<const FlagEntry*, const Link*> acquired;
  };

  void begin_turn();
  void clear();
  void drop_links();
  void drop_launches_without_accesses();
  template <class Visit>
  void for_each_access(const memory::Allocation& allocation, u64 address, u64 bytes,
                       bool with_reads, const Visit& visit);
  void check_against_kernels(const memory::Allocation& allocation, const Transfer& transfer);
  void hear_all_of(const PastLaunch& launch);
  std::vector<u64> path_of_call(const Transfer& transfer);

  CheckerSetup setup_;
  WorkOrder& order_;

  std::vector<std::unique_ptr<PastLaunch>> launches_;  // in the order of their beginning
  std::size_t launches_at_next_sweep_ = 0;
  std::size_t shadow_at_last_sweep_ = 0;         // in bytes
  std::unordered_map<u64, UnderWay> under_way_;  // by dispatch id
  UnderWay* running_ = nullptr;
  u32 launches_begun_ = 0;
  u64 next_workgroup_ = 0;
  u64 host_calls_ = 0;

  // All in the history is, or comes before, one of these: a number for each stream.
  std::map<StreamId, u64> frontier_;
  bool has_concurrent_work_ = false;
  u64 turn_ = 0;
  std::atomic<u64> epoch_{0};  // changes whenever an answer of order_of may

  std::vector<const PastLaunch*> with_links_;  // those that have begun since links were dropped
  std::vector<const PastLaunch*> acquirers_;   // those of them with PastLaunch::acquired
  Links own_links_{links};
  std::mutex acquiring_;
};

}  // namespace wavecheck::check::race

// What has been done to global memory since the host last knew that all work was finished.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "model/check/common/setup.hpp"
#include "model/check/common/streams.hpp"
#include "model/check/race/code_paths.hpp"
#include "model/check/race/line_table.hpp"
#include "model/check/race/release.hpp"

namespace wavecheck::check::race {

struct AccessEntry {
  u64 bytes;
  AccessEntry* next;
  Stamp stamp;
};

// What the writers of a flag in these bytes have released, in this launch.
struct FlagEntry {
  u64 bytes;
  FlagEntry* next;
  const Link* link;
};

struct PastLaunch {
  u32 first_workgroup;  // the Stamp::workgroup of its workgroup 0
  wave::Dim3 grid;
  u64 entry;
  Streams::Work work;
  // Whether no stream or event orders it before the running launch. That is cleared when the
  // running launch reads a flag which this one wrote.
  mutable std::atomic<bool> concurrent{false};

  // Whether one of its waves made that access.
  [[nodiscard]] bool holds(const Stamp& stamp) const {
    return stamp.workgroup >= first_workgroup && stamp.workgroup - first_workgroup < grid.volume();
  }
};

// One side of a copy or a fill. The rows of a 2D or 3D one come one by one, and are gathered here.
struct Transfer {
  u64 address;
  u64 bytes;  // from the first to the last
  AccessKind kind;
  Streams::Work work;
  std::string call;
  std::vector<u64> path;  // of that call, as Sink::host_path

  u64 width = bytes;
  u64 rows = 1;  // of all slices
  u64 pitch = bytes;
  u64 rows_in_slice = ~u64{0}, slice_pitch = ~u64{0};  // until there is a second slice

  // False unless the row continues the pattern.
  bool add_row(const Transfer& row);
  // Its first byte in this range, if it has one there.
  [[nodiscard]] std::optional<u64> first_byte_in(u64 start, u64 count) const;

 private:
  [[nodiscard]] u64 row_at(u64 index) const {
    return address + index / rows_in_slice * slice_pitch + index % rows_in_slice * pitch;
  }
};

class DeviceHistory {
 public:
  DeviceHistory(const CheckerSetup& setup, const Streams& streams)
      : setup_(setup), streams_(streams) {}

  // These three come between launches.
  void begin_launch(const wave::PreparedLaunch& launch);
  void host_access(AccessKind kind, u64 address, u64 bytes, std::string_view call);
  void forget(u64 allocation_address);

  [[nodiscard]] u32 launch_number() const { return launch_number_; }
  [[nodiscard]] const PastLaunch& running() const { return launches_.back(); }
  [[nodiscard]] const PastLaunch& launch_of(const Stamp& stamp) const;
  [[nodiscard]] std::vector<u64> path_of(const Stamp& stamp) const {
    return code_paths.path_of(stamp.code, launch_of(stamp).entry);
  }
  [[nodiscard]] bool has_concurrent_launches() const { return has_concurrent_launches_; }
  // The transfers that are not ordered before the running launch, by rising address.
  [[nodiscard]] const std::vector<const Transfer*>& concurrent_transfers() const {
    return concurrent_transfers_;
  }
  // One of those that conflicts with such an access, or null.
  [[nodiscard]] const Transfer* conflicting_transfer(AccessKind kind, u64 address, u64 bytes) const;

  LineTable<AccessEntry> accesses;
  LineTable<FlagEntry> flags;
  LinkStore links;
  CodePaths code_paths;
  // What has been released to each barrier of the grid.
  std::mutex grid_mutex;
  std::map<u32, const Link*> grid_barriers;

 private:
  void drop_finished_work();
  [[nodiscard]] bool follows_all_launches() const;
  bool find_concurrent_launches();
  template <class Visit>
  void for_each_concurrent_transfer(Visit visit) const;
  std::vector<u64> path_of_call(const std::deque<Transfer>& own, const Transfer& transfer);
  void check_against_kernels(const memory::Allocation& allocation, const Transfer& transfer);

  CheckerSetup setup_;
  const Streams& streams_;
  u32 launch_number_ = 0;
  u64 next_workgroup_ = 0;
  u64 host_calls_ = 0;
  std::deque<PastLaunch> launches_;
  Streams::Mark latest_launches_;
  bool has_concurrent_launches_ = false;
  std::map<Streams::Id, std::deque<Transfer>> transfers_;  // oldest first
  std::vector<const Transfer*> concurrent_transfers_;
  std::vector<u64> furthest_ends_;  // the greatest end among the first i + 1 of those
};

}  // namespace wavecheck::check::race

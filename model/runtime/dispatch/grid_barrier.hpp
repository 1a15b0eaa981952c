// The barrier of a whole grid, which grid.sync() is. Only a cooperative launch has one.
#pragma once

#include <atomic>

#include "model/wave/interface/launch.hpp"

namespace wavecheck::runtime {

// The device library's mg_info, on which a cooperative grid meets. Other launches get a null
// pointer to it, by which grid.is_valid() knows them.
struct GridState {
  u64 barrier_of_all_grids = 0;
  u32 grid_index = 0;
  u32 grids = 1;
  u64 earlier_work_items = 0;
  u64 work_items = 0;
  u64 barrier = 0;
  u64 workgroups = 0;
};
static_assert(sizeof(GridState) == 48);

// Stops a launch that is not cooperative when a wave comes to the grid's barrier: to the hardware's
// (ds_gws_barrier), or to the device library's, which it reaches through the null GridState.
class GridBarrierGuard : public wave::Observer {
 public:
  // What it throws.
  struct Arrival {
    std::vector<u64> path;  // as wave::Site::path
  };

  // These describe the next launch.
  bool is_cooperative = false;
  bool asks_for_grid_state = false;

  std::unique_ptr<const wave::Note> study(const wave::Operation& operation) override;
  std::unique_ptr<wave::WorkgroupObserver> follow_workgroups() override;
  void stray_access(const wave::Site& site, const wave::StrayAccess& access) override;

 private:
  std::atomic<bool> may_meet_hardware_barrier_ = false;
};

}  // namespace wavecheck::runtime

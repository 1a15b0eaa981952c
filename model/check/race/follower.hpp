// Passes the events of one workgroup after another to the parts of the race detector.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "model/check/race/cluster_order.hpp"
#include "model/check/race/device_history.hpp"
#include "model/check/race/global/stores_in_flight.hpp"
#include "model/check/race/kernels.hpp"
#include "model/check/race/lanes/global_disputes.hpp"
#include "model/check/race/reporter.hpp"
#include "model/wave/interface/launch.hpp"

namespace wavecheck::check::race {

// What all workgroups share.
struct Shared {
  Shared(const CheckerSetup& setup, DeviceHistory& device)
      : loads(device.code_paths), outlet{setup, device, loads}, disputes(setup) {}

  static std::pair<u32, u64> key_of(const wave::PreparedLaunch& launch) {
    return {launch.device, launch.dispatch_id};
  }

  Kernels kernels;
  Loads loads;
  Outlet outlet;
  StoresInFlight stores;
  GlobalDisputes disputes;
  std::map<std::pair<u32, u64>, PendingRaces> pending;      // of the launches that are under way
  std::map<std::pair<u32, u64>, ClusterReleases> clusters;  // likewise, if they have clusters
  std::mutex freed_mutex;
  std::vector<u64> freed_blocks;  // since a launch last ended
};

// At the baseline CPU level it has no routines, and a plain LdsHistory, for tests to compare with.
std::unique_ptr<wave::WorkgroupObserver> make_follower(Shared& shared);

}  // namespace wavecheck::check::race

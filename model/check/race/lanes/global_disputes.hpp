// Follows the disputed bytes of global memory through the host's calls, and reports those that the
// host receives.
#pragma once

#include <vector>

#include "model/check/common/setup.hpp"
#include "model/check/race/lanes/disputes.hpp"

namespace wavecheck::check::race {

class GlobalDisputes : public Disputes {
 public:
  explicit GlobalDisputes(const CheckerSetup& setup) : setup_(setup) {}

  // As the events of wave::Observer.
  void host_copy(const wave::HostAccess& source, const wave::HostAccess& destination);
  void host_access(const wave::HostAccess& access);
  void launch_ends();

  std::atomic<bool> has_some_on_host = false;

 private:
  CheckerSetup setup_;
  std::vector<Range> arriving_;  // with the copy that is being announced
};

}  // namespace wavecheck::check::race

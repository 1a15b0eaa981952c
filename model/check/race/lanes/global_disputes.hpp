// Follows the disputed bytes of global memory through the host's calls, and reports those that the
// host receives. Where its reads cannot be seen, they may be a dummy slot, and give a warning.
#pragma once

#include <mutex>
#include <set>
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
  void launch_begins() { diverting_stores_.clear(); }
  void launch_ends();

  // For a store that sends some of its lanes to another allocation, as to a dummy buffer. Where the
  // host's reads cannot be seen, what its lanes race for is taken to be unused.
  void add_diverting_store(u64 address);

  std::atomic<bool> has_some_on_host = false;

 private:
  void report_unseen(std::span<const Range> ranges) const;

  CheckerSetup setup_;
  std::vector<Range> arriving_;  // with the copy that is being announced
  std::mutex diverting_mutex_;
  std::set<u64> diverting_stores_;  // their addresses
};

}  // namespace wavecheck::check::race

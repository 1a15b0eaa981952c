// lds-race and global-race; and missing-wait, where another wave uses what a transfer to or from
// LDS has not finished with. See docs/reference/races.md.
#pragma once

#include <memory>
#include <string_view>

#include "model/check/common/setup.hpp"

namespace wavecheck::check {

// Besides launches, it has to hear of what the host does to memory.
class RaceChecker : public wave::Observer {
 public:
  // A copy or a fill, which is the current work of the context's streams.
  virtual void host_access(wave::AccessKind kind, u64 address, u64 bytes,
                           std::string_view call) = 0;
  // Just before the allocation is freed.
  virtual void forget(u64 allocation_address) = 0;
};

std::unique_ptr<wave::Observer> make_race_checker(const CheckerSetup& setup);

}  // namespace wavecheck::check

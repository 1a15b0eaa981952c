// What a trapped system call of the program's does, as far as the watch has to know.
#pragma once

#include <functional>

#include "model/hip/host/machine.hpp"

namespace wavecheck::hip {

struct SystemCall {
  i64 number;
  SystemCallArguments arguments;

  // Whether it would do something else if a signal handler made it for the program, or may start
  // another thread running.
  [[nodiscard]] bool needs_own_context() const;
  [[nodiscard]] bool waits_with_timeout() const;
  [[nodiscard]] bool replaces_fault_handler() const;
  [[nodiscard]] bool may_wake_thread() const;
  // Calls `visit(address, bytes, is_written)` for the data that read, write or their kin moved.
  void for_each_buffer(i64 result, const std::function<void(u64, u64, bool)>& visit) const;
};

}  // namespace wavecheck::hip

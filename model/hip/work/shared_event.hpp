// An event that several processes record and wait for.
#pragma once

#include <memory>

#include "model/hip/state/shared_memory.hpp"
#include "model/runtime/work/job.hpp"

namespace wavecheck::hip {

// The processes share two counts: of the recordings that have been submitted, and that are done.
class SharedEvent {
 public:
  SharedEvent();
  explicit SharedEvent(const IpcHandle& handle);

  [[nodiscard]] const IpcHandle& handle() const { return file_.handle(); }
  // Submits a recording. The task completes it.
  std::unique_ptr<runtime::Task> record();
  // Ends when the latest recording is done. Null unless another process has made that one since
  // either of these two was last called.
  std::unique_ptr<runtime::Task> await_others();

 private:
  SharedFile file_;
  u64 latest_known_ = 0;
};

}  // namespace wavecheck::hip

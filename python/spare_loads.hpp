// Where a tensor has fewer elements than its workgroup has threads, Triton lets the spare waves
// load copies and masks only their stores. In an update in place, those loads race with the stores
// of the other waves, to no effect. This observer shows when that is all that happened.
#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "model/wave/interface/observer.hpp"

namespace wavecheck::python {

class SpareLoads : public wave::Observer {
 public:
  // After the launch: whether each wave that loaded bytes which another wave wrote, wrote nothing
  // from then on. It knows nothing of ordering, so false proves nothing.
  [[nodiscard]] bool explain_every_racing_load();

  [[nodiscard]] Needs needs() const override { return {.accesses = true}; }
  std::unique_ptr<const wave::Note> study(const wave::Operation& operation) override;
  std::unique_ptr<wave::WorkgroupObserver> follow_workgroups() override;

 private:
  class Follower;
  // Bytes that a wave wrote, or loaded before it wrote something.
  struct Span {
    u64 begin, end;
    u64 wave;  // its number in the launch
    bool written;
  };

  void take(std::vector<Span>& spans);

  std::atomic<u64> next_wave_ = 1;
  std::atomic<bool> gave_up_ = false;
  std::mutex mutex_;
  std::vector<Span> spans_;
};

}  // namespace wavecheck::python

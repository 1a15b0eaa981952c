#pragma once

#include <memory>
#include <random>
#include <vector>

#include "model/memory/storage.hpp"
#include "model/wave/schedule/dispatch.hpp"
#include "model/wave/schedule/repetition.hpp"
#include "model/wave/schedule/workgroup_shadow.hpp"
#include "model/wave/state/barriers.hpp"
#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {

// Varies the order of waves and workgroups. Null keeps them in order.
using Shuffle = std::minstd_rand*;

// The waves and LDS of one workgroup. Its memory is used again for the next one.
class Workgroup {
 public:
  enum class Outcome { ended, waiting };

  void start(const Dispatch& dispatch, WorkerState& worker, u64 index);

  // Runs the waves in turn until all have ended, or until they seem to wait for another
  // workgroup or for the host. `all_wait` says that no workgroup has started or ended of late.
  // Throws Hung if nothing outside the workgroup could make it go on.
  Outcome run(const Dispatch& dispatch, Shuffle shuffle, bool all_wait);

  [[nodiscard]] const Repetition& repetition() const { return repetition_; }
  // Whether the host could change what it accessed before it last yielded.
  [[nodiscard]] bool awaits_host() const { return awaits_host_; }
  // Memory may have changed while the launch was suspended.
  void resume() { repetition_.restart(); }

  // Adds the waves that have not ended.
  void list_waves(std::vector<Hung::Place>& places) const;

 private:
  // Reusable host memory. Growing it loses its contents.
  class Buffer {
   public:
    std::byte* at_least(u64 bytes);

   private:
    std::unique_ptr<memory::Storage> storage_;
    u64 bytes_ = 0;
  };

  struct WaveMemory {
    Buffer state, scratch;
  };

  void prepare(const Dispatch& dispatch, WorkerState& worker);
  void step_aside(const Dispatch& dispatch, bool all_wait);
  [[noreturn]] void hang(Hung::Cause cause) const;

  std::vector<WaveMemory> memory_;
  std::vector<Wave*> waves_;
  u32 wave_count_ = 0;
  Barriers barriers_;
  Repetition repetition_;
  bool awaits_host_ = false;
  std::vector<Observer*> observers_;
  std::vector<std::unique_ptr<WorkgroupObserver>> followers_;  // one for each observer, or null
  Audience audience_;
  std::vector<WorkgroupObserver*> audience_members_;
  Buffer lds_;
  WorkgroupShadow shadow_;
  u64 prepared_for_ = 0;  // WorkerState::launch_number
  const Step* entry_ = nullptr;
};

}  // namespace wavecheck::wave

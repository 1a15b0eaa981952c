// Two stores of one value are no race. The second is compared with memory, but another thread may
// still be executing the first. So each workgroup has a marker that says when it is storing.
#pragma once

#include <atomic>
#include <list>
#include <mutex>

#include "model/wave/base/types.hpp"

namespace wavecheck::check::race {

class StoresInFlight {
 public:
  // Only its workgroup's thread may change it.
  class alignas(64) Marker {
   public:
    void begin(u32 workgroup) {
      state_.store(u64{workgroup} << 32 | (stores_ += 2), std::memory_order_relaxed);
    }
    void end() { state_.store(0, std::memory_order_release); }

   private:
    friend class StoresInFlight;

    std::atomic<u64> state_ = 0;  // the workgroup, and an odd number that tells its stores apart
    std::atomic<bool> is_waiting_ = false;
    u32 stores_ = 1;
  };

  Marker& add_marker();
  void remove(const Marker& marker);

  // Waits until the store that this workgroup is making, if any, is in memory. Returns false if
  // that workgroup is waiting too, and this one has to go first.
  bool wait_for(u32 workgroup, Marker& own);

 private:
  std::mutex mutex_;
  std::list<Marker> markers_;
  std::list<Marker> spare_;
};

}  // namespace wavecheck::check::race

#pragma once

#include <atomic>
#include <mutex>
#include <utility>

#include "model/wave/base/types.hpp"

namespace wavecheck::wave {

// Tells whether all threads of a launch are stalled. Only then is there a need to start more
// workgroups: while one thread gets on, the others may just be waiting for it.
class Progress {
 public:
  // A thread, for as long as it takes part.
  class Member {
   public:
    explicit Member(Progress& progress) : progress_(progress) { progress_.restart(1); }
    ~Member() { progress_.restart(-1); }
    Member(const Member&) = delete;
    Member& operator=(const Member&) = delete;

    // Says that this thread is stalled.
    bool all_stalled() {
      const std::scoped_lock lock(progress_.mutex_);
      progress_.ever_stalled_.store(true, std::memory_order_relaxed);
      if (stalled_in_ != progress_.period_) ++progress_.stalled_;
      stalled_in_ = progress_.period_;
      return progress_.stalled_ == progress_.members_;
    }

    // Says whether all workgroups of this thread go round in circles. Returns true when those of
    // every thread have gone on doing so, long after the last that did anything new.
    bool all_in_circles(bool own) {
      constexpr int kEnough = 4;
      const std::scoped_lock lock(progress_.mutex_);
      if (!own) progress_.forget_circles();
      if (std::exchange(circling_in_, progress_.calm_) != progress_.calm_)
        circles_ = 0;
      else if (++circles_ == kEnough)
        ++progress_.circling_;
      return progress_.circling_ == progress_.members_;
    }

   private:
    Progress& progress_;
    u64 stalled_in_ = 0;
    u64 circling_in_ = 0;
    i64 circles_ = 0;
  };

  [[nodiscard]] bool ever_stalled() const { return ever_stalled_.load(std::memory_order_relaxed); }

  // Costs nothing in a launch that never waits.
  void workgroup_ended() {
    if (ever_stalled()) restart(0);
  }

 private:
  void restart(int joining) {
    const std::scoped_lock lock(mutex_);
    members_ += joining;
    stalled_ = 0;
    ++period_;
    forget_circles();
  }

  void forget_circles() {
    circling_ = 0;
    ++calm_;
  }

  std::atomic<bool> ever_stalled_{false};
  std::mutex mutex_;
  u64 period_ = 0;
  int members_ = 0;
  int stalled_ = 0;
  u64 calm_ = 0;  // numbers the times in which nothing new happened
  int circling_ = 0;
};

}  // namespace wavecheck::wave

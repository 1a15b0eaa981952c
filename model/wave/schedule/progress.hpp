#pragma once

#include <atomic>
#include <mutex>
#include <utility>

#include "model/wave/base/types.hpp"

namespace wavecheck::wave {

// Tracks whether the worker threads of a launch are all waiting, in two degrees.
//
// A thread is stalled if a round of its workgroups ended none of them. When all threads are, they
// start more workgroups. Until then there is no need, since the stalled ones may just be waiting
// for the thread that still advances.
//
// A thread is spinning if its workgroups also keep repeating the same states (see Repetition). When
// all threads are, the launch is deadlocked.
class Progress {
 public:
  // One worker thread, for as long as it works on the launch.
  class Member {
   public:
    explicit Member(Progress& progress) : progress_(progress) { progress_.restart(1); }
    ~Member() { progress_.restart(-1); }
    Member(const Member&) = delete;
    Member& operator=(const Member&) = delete;

    // Records that this thread is stalled, and returns whether all threads are.
    bool all_stalled() {
      const std::scoped_lock lock(progress_.mutex_);
      progress_.ever_stalled_.store(true, std::memory_order_relaxed);
      if (stalled_in_ != progress_.period_) ++progress_.stalled_;
      stalled_in_ = progress_.period_;
      return progress_.stalled_ == progress_.members_;
    }

    // `own` says whether this thread is spinning. Returns true once every thread has said so
    // several times since any last made progress. Once is not enough: a thread may not yet have
    // seen what another has just written.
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

  // A workgroup's end is progress, so no thread counts as stalled any more. This takes no lock in a
  // launch that has never stalled.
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
  u64 calm_ = 0;  // an epoch, which advances whenever any thread makes progress
  int circling_ = 0;
};

}  // namespace wavecheck::wave

#pragma once

#include <atomic>
#include <mutex>
#include <utility>

#include "model/wave/base/types.hpp"

namespace wavecheck::wave {

// Tracks whether the worker threads of a launch are all waiting, and in what way.
//
// A thread is stalled if a round of its workgroups ended none of them. When all threads are, they
// start more workgroups. Until then there is no need, since the stalled ones may just be waiting
// for the thread that still advances.
//
// When no more can start, the threads vote on whether the launch should stop: see Pace.
class Progress {
  // A question on which all threads must agree. A new epoch makes them start again.
  struct Tally {
    u64 epoch = 0;
    int in_favour = 0;

    void restart() { *this = {epoch + 1}; }
  };
  struct Vote {
    u64 epoch = 0;
    u64 rounds = 0;
    bool is_cast = false;
  };

 public:
  // One worker thread, for as long as it works on the launch.
  class Member {
   public:
    Member(Progress& progress, bool was_expected) : progress_(progress) {
      progress_.restart(was_expected ? 0 : 1);
    }
    ~Member() { progress_.restart(-1); }
    Member(const Member&) = delete;
    Member& operator=(const Member&) = delete;

    // Records that this thread is stalled, and returns whether all threads are.
    bool all_stalled() {
      const std::scoped_lock lock(progress_.mutex_);
      progress_.ever_stalled_.store(true, std::memory_order_relaxed);
      Tally& tally = progress_.stalled_;
      if (std::exchange(stalled_in_, tally.epoch) != tally.epoch) ++tally.in_favour;
      return tally.in_favour == progress_.members_;
    }

    // `own` says whether this thread's workgroups repeat their states (see Repetition). Returns
    // true once every thread has said so several times since any last said no. Once is not enough:
    // a thread may not yet have seen what another has just written.
    bool all_in_circles(bool own) {
      constexpr u64 kEnough = 4;
      return vote(progress_.circling_, circling_, own, 1, kEnough);
    }
    // Likewise, for a round in which polls found nothing new.
    bool all_quiet(bool own, u64 enough) { return vote(progress_.quiet_, quiet_, own, 1, enough); }
    // Adds rounds in which this thread has polled. Only the end of a workgroup resets the count.
    bool all_have_polled(u64 rounds, u64 enough) {
      return vote(progress_.polling_, polling_, true, rounds, enough);
    }

   private:
    bool vote(Tally& tally, Vote& own, bool agrees, u64 rounds, u64 enough) {
      const std::scoped_lock lock(progress_.mutex_);
      if (!agrees) tally.restart();
      if (own.epoch != tally.epoch) {
        own = {tally.epoch};
      } else if (!own.is_cast) {
        own.rounds += rounds;
        own.is_cast = own.rounds >= enough;
        if (own.is_cast) ++tally.in_favour;
      }
      return tally.in_favour == progress_.members_;
    }

    Progress& progress_;
    u64 stalled_in_ = 0;
    Vote circling_, quiet_, polling_;
  };

  // Counts a thread that holds workgroups of a suspended launch, before it has woken up.
  void expect_member() { restart(1); }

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
    for (Tally* tally : {&stalled_, &circling_, &quiet_, &polling_}) tally->restart();
  }

  std::atomic<bool> ever_stalled_{false};
  std::mutex mutex_;
  int members_ = 0;
  Tally stalled_, circling_, quiet_, polling_;
};

}  // namespace wavecheck::wave

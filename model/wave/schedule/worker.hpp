#pragma once

#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "model/wave/schedule/engine.hpp"
#include "model/wave/schedule/workgroup.hpp"

namespace wavecheck::wave {

// One thread's share of a launch. It runs one workgroup at a time to its end, and holds more
// only while those that it has are waiting.
class Worker {
 public:
  Worker(const memory::AddressSpace& memory, const Engine::Options& options, u32 index);

  // Returns when no workgroup is left to start and its own have ended, or the launch has stopped.
  // If it holds workgroups from the last call, it goes on with those.
  void run(Dispatch& dispatch);

  [[nodiscard]] bool holds_workgroups() const {
    return resident_ != 0 || batch_.first != batch_.end;
  }
  // These three are about the workgroups that it holds, and its last run.
  [[nodiscard]] bool awaits_host() const;
  [[nodiscard]] u64 hash_of_states() const;
  bool take_has_moved() { return std::exchange(has_moved_, false); }

  // Adds the waves that the last run left unfinished. Returns how many workgroups it left
  // unstarted.
  u64 list_waves(std::vector<Hung::Place>& places) const;
  // Discards the workgroups after a failure, which may have interrupted their observers.
  void drop_workgroups() {
    workgroups_.clear();
    resident_ = 0;
    batch_ = {};
  }

  [[nodiscard]] const std::set<std::string>& approximate() const { return state_.approximate; }

 private:
  void begin(Dispatch& dispatch);
  bool admit(Dispatch& dispatch);
  void retire(Dispatch& dispatch, std::size_t index);
  void vote(Dispatch& dispatch, Progress::Member& member, bool all_wait) const;
  [[nodiscard]] std::span<const std::unique_ptr<Workgroup>> residents() const {
    return std::span(workgroups_).first(resident_);
  }

  WorkerState state_;
  u64 seed_;
  u32 index_;
  std::optional<std::minstd_rand> random_;
  Dispatch::Batch batch_;
  std::vector<std::unique_ptr<Workgroup>> workgroups_;  // the resident ones, then spare ones
  std::size_t resident_ = 0;
  bool has_moved_ = false;
};

}  // namespace wavecheck::wave

#pragma once

#include <memory>
#include <optional>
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
  void run(Dispatch& dispatch);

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
  bool admit(Dispatch& dispatch);
  void retire(Dispatch& dispatch, std::size_t index);

  WorkerState state_;
  std::optional<std::minstd_rand> random_;
  Dispatch::Batch batch_;
  std::vector<std::unique_ptr<Workgroup>> workgroups_;  // the resident ones, then spare ones
  std::size_t resident_ = 0;
};

}  // namespace wavecheck::wave

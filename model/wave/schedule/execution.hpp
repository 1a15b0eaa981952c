#pragma once

#include "model/wave/schedule/dispatch.hpp"
#include "model/wave/schedule/engine.hpp"

namespace wavecheck::wave {

// One launch, from its beginning to its end. It keeps its workgroups while it is suspended.
class Execution {
 public:
  // The observers hear that it begins. Both arguments must outlive it.
  Execution(Engine& engine, const PreparedLaunch& launch);
  ~Execution();
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;

  // Runs its waves. It has also ended if one has failed, or if the time is up.
  Standing run(const Pace& pace);
  // The observers hear that it ends. Then this throws what a wave failed with, such as WaveStopped,
  // or Hung if any workgroup has not ended.
  void finish();

 private:
  [[nodiscard]] bool has_workgroups_left() const;

  Engine& engine_;
  Dispatch dispatch_;
  Engine::Crew& crew_;
  u64 stuck_states_ = 0;  // a hash of the waves' states, if the last run left them stuck
};

}  // namespace wavecheck::wave

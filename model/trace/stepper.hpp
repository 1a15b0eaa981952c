// A replay that can be stopped before any instruction. It goes back by starting again, which works
// because a replay is the same each time.
#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <semaphore>
#include <set>
#include <thread>

#include "model/saved/replay.hpp"
#include "model/trace/recording.hpp"

namespace wavecheck::trace {

// An instruction that is about to run.
struct Moment {
  u64 time = 0;  // how many instructions the launch has begun
  wave::WaveId wave;
  const wave::Operation* operation = nullptr;
  std::span<const u64> calls;
  const wave::Wave* state = nullptr;  // null once its workgroup has ended
  wave::LaneMask exec = 0;
  u64 previous = 0;  // the address of the wave's last instruction in this call; 0 if none

  [[nodiscard]] std::vector<u64> path() const { return wave::Site{wave, *operation, calls}.path(); }
  [[nodiscard]] bool is_of(const wave::WaveId& other) const {
    return wave.wave == other.wave && wave.workgroup == other.workgroup;
  }
};

// Says where to stop.
class Pilot {
 public:
  virtual ~Pilot() = default;

  virtual bool stops_before(const Moment& moment) = 0;
  // These two come while the instruction runs, before its data moves.
  virtual void sees_store(const Moment&, const wave::Access&) {}
  virtual bool stops_at(const Moment&, const finding::Finding&) { return false; }
};

class Stepper : private wave::Observer {
 public:
  // The launch outlives this. It stands before the first instruction.
  Stepper(const saved::Launch& launch, runtime::Device::Options options);
  ~Stepper() override;

  void restart();
  // The pilot is not asked about the present moment. False if the launch ends first. Throws
  // Unsupported.
  bool run(Pilot& pilot);
  // Runs, or restarts and runs, to that time. What the kernel prints on the way is dropped.
  void go_to(u64 time);

  // After the end, the last one.
  [[nodiscard]] const Moment& now() const { return now_; }
  [[nodiscard]] bool has_ended() const { return has_ended_; }
  [[nodiscard]] bool has_ended(const wave::WaveId& wave) const;
  // Why the kernel did not reach its end.
  [[nodiscard]] const std::optional<std::string>& abort() const { return abort_; }
  // It is replaced at each restart.
  [[nodiscard]] saved::Replay& replay() const { return *replay_; }

 private:
  class Follower;
  struct Abandoned {};

  [[nodiscard]] Needs needs() const override { return {.accesses = true}; }
  std::unique_ptr<const wave::Note> study(const wave::Operation& operation) override;
  std::unique_ptr<wave::WorkgroupObserver> follow_workgroups() override;

  void run_launch();
  void pause();
  void abandon();

  const saved::Launch& launch_;
  runtime::Device::Options options_;
  std::unique_ptr<saved::Replay> replay_;

  // The launch has a thread of its own, which runs only while the caller waits.
  std::thread thread_;
  std::binary_semaphore launch_may_run_{0}, caller_may_run_{0};
  Pilot* pilot_ = nullptr;  // null while the launch is being abandoned
  std::exception_ptr failure_;

  Moment now_;
  u64 latest_time_ = 0;  // of all runs
  std::set<std::pair<Workgroup, u32>> ended_waves_;
  bool has_ended_ = false;
  std::optional<std::string> abort_;
};

}  // namespace wavecheck::trace

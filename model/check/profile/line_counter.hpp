// Counts which lines of the user's source the waves run, for `--coverage`.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "model/check/common/sink.hpp"
#include "model/finding/coverage.hpp"
#include "model/wave/interface/observer.hpp"

namespace wavecheck::check {

// A wave runs a line only if a lane is active. Compilers do not branch around a short `if`, so a
// tail that no lane takes is still executed, with EXEC zero.
class LineCounter : public wave::Observer {
 public:
  using Listener = std::function<void(const finding::Coverage&)>;

  // `on_launch_end` gets the lines that the launch has run.
  LineCounter(Sink::Locate locate, Listener on_launch_end)
      : locate_(std::move(locate)), on_launch_end_(std::move(on_launch_end)) {}

  std::unique_ptr<const wave::Note> study(const wave::Operation& operation) override;
  std::unique_ptr<wave::WorkgroupObserver> follow_workgroups() override;
  void launch_ends(const wave::PreparedLaunch&) override;

 private:
  class Follower;

  // What one follower has counted in this launch. Instructions are positions in lines_.
  struct Tally {
    std::vector<u64> counts;
    std::vector<std::size_t> instructions_run;
  };

  Sink::Locate locate_;
  Listener on_launch_end_;
  std::vector<std::vector<finding::SourceLine>> lines_;  // of each instruction
  std::mutex new_tally_;
  std::deque<Tally> tallies_;
};

}  // namespace wavecheck::check

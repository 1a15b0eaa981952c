// Moves through a launch, forwards and backwards, and says where it has stopped and why.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "cli/debug/code.hpp"
#include "model/trace/stepper.hpp"

namespace wavecheck::cli::debug {

struct Breakpoint {
  std::string text;
  LineName line;  // its number is 0 for a watchpoint
  wave::Space space = wave::Space::global;
  u64 address = 0, bytes = 0;
};

// Breakpoints on lines stop only what has been chosen, and those on LDS only that workgroup.
struct Choice {
  std::optional<wave::Dim3> workgroup;
  std::optional<u32> wave, lane;
};

enum class Step { instruction, line, line_over_calls, out_of_call };
enum class Direction { forward, back };

class Navigator {
 public:
  // Ctrl-C sets it.
  static std::atomic<bool> is_interrupted;

  Navigator(const saved::Launch& launch, const runtime::Device::Options& options);

  void start();
  void resume(Direction direction);
  // Of the present wave. Lines on which the chosen lane is off are passed over.
  void step(Step step, Direction direction);
  // To the chosen wave's next instruction; if it has ended, to its first.
  void go_to_choice();
  // From the start, and back to the present.
  void visit_all(const std::function<void(const trace::Moment&)>& visit);
  void print_position();

  // Throws std::invalid_argument once the launch has ended.
  [[nodiscard]] const trace::Moment& moment() const;
  // The chosen one, or else the one that made the stop, or else the first that is on.
  [[nodiscard]] u32 lane() const;
  [[nodiscard]] saved::Replay& replay() const { return stepper_.replay(); }

  Code& code() { return code_; }

  Choice choice;
  std::map<u32, Breakpoint> breakpoints;
  check::Selection caught = check::Selection::all();  // the findings that stop the launch

 private:
  class Rules;
  using Goal = std::function<bool(const trace::Moment&)>;

  Goal goal_of(Step step, Direction direction);
  void go_forward(const Goal& goal);
  void go_back(const Goal& goal);
  void report_end();

  trace::Stepper stepper_;
  Code code_;
  std::optional<u32> stopping_lane_;
};

}  // namespace wavecheck::cli::debug

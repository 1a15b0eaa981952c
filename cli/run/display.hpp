// All that `wavecheck run` prints. It goes to standard error, which the program writes to as well.
#pragma once

#include <deque>
#include <span>
#include <string>
#include <unordered_map>

#include "cli/run/outcome.hpp"
#include "cli/run/run.hpp"
#include "model/finding/printer.hpp"
#include "model/spool/reader.hpp"

namespace wavecheck::cli {

// "wavecheck: TEXT", as a line.
void say(std::string_view text);

class Display {
 public:
  Display();

  // Takes what the spool's reader gives. Each fault is printed once, a moment after it was met.
  void add(std::span<const finding::Finding> findings);
  // Call it often. On a terminal it also tells now and then how far the program has come.
  void refresh(const spool::Reader& spool);

  void end_pass(const Outcome& pass, const RunOptions& options);
  // All but the summary line.
  void end_run(const Outcome& whole, const finding::Report& report, const RunOptions& options);

 private:
  using Clock = spool::Clock;
  struct Fault {
    finding::Finding finding;  // with the count so far
    Clock::time_point met;
    std::uint64_t count_shown = 0;
  };

  void print_faults_met_by(Clock::time_point time);
  void show_progress(const spool::Reader& spool);

  finding::Printer printer_;
  std::deque<Fault> faults_;
  std::unordered_map<std::string, Fault*> by_identity_;
  std::size_t faults_printed_ = 0;
  Clock::time_point start_ = Clock::now();
  std::chrono::seconds next_progress_;
  std::uint64_t launches_shown_ = 0;
};

}  // namespace wavecheck::cli

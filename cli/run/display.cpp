#include "cli/run/display.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "cli/common/terminal.hpp"
#include "cli/exit_status.hpp"
#include "model/finding/text.hpp"

namespace wavecheck::cli {
namespace {

using namespace std::chrono_literals;

// Most launches have ended by then, so a finding is printed with its whole count.
constexpr auto kDelay = 300ms;
constexpr auto kFirstProgress = 2s, kLongestSilence = 60s;

// A closed or full stream is no reason to lose the status.
void print(const std::string& text) { std::fputs(text.c_str(), stderr); }

// A job in the background would write into the middle of other work.
bool is_watched() {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return isatty(STDERR_FILENO) != 0 && (foreground == -1 || foreground == getpgrp());
}

}  // namespace

void say(std::string_view text) { print("wavecheck: " + finding::printable(text) + '\n'); }

Display::Display() : printer_(colour_for_errors()), next_progress_(kFirstProgress) {}

void Display::add(std::span<const finding::Finding> findings) {
  for (const finding::Finding& found : findings) {
    if (found.suppressed) continue;
    Fault*& known = by_identity_[identity_of(found)];
    if (known != nullptr)
      known->finding.count += found.count;
    else
      known = &faults_.emplace_back(Fault{found, Clock::now()});
  }
}

void Display::print_faults_met_by(Clock::time_point time) {
  for (; faults_printed_ < faults_.size() && faults_[faults_printed_].met <= time;
       ++faults_printed_) {
    Fault& fault = faults_[faults_printed_];
    const std::string text = printer_.add(fault.finding);
    if (!text.empty()) fault.count_shown = fault.finding.count;
    print(text);
  }
}

void Display::refresh(const spool::Reader& spool) {
  print_faults_met_by(Clock::now() - kDelay);
  show_progress(spool);
}

// In whole lines: one that rewrote itself would erase what the program prints.
void Display::show_progress(const spool::Reader& spool) {
  const auto elapsed = std::chrono::duration_cast<std::chrono::seconds>(Clock::now() - start_);
  if (elapsed < next_progress_) return;
  std::string running;
  for (const spool::LiveProcess& process : spool.live_processes())
    if (!process.running_kernel.empty())
      running = "; running " + finding::shorten_name(process.running_kernel);
  const std::uint64_t launches = spool.launches();
  if (launches == 0 || (running.empty() && launches == launches_shown_)) return;
  launches_shown_ = launches;
  next_progress_ = elapsed + std::min(elapsed, kLongestSilence);
  if (is_watched())
    say(fmt::format("after {} s: {} so far{}", elapsed.count(),
                    finding::counted(launches, "launch", "launches"), running));
}

void Display::end_pass(const Outcome& pass, const RunOptions& options) {
  print_faults_met_by(Clock::time_point::max());
  print(notes_on(pass.results));
  const int signal = pass.exit.signal;
  if (signal != 0 && signal != SIGPIPE && signal != pass.interruption)
    say(fmt::format("note: {} was ended by signal {} ({})", options.command.front(), signal,
                    strsignal(signal)));
  if (options.settings.profile && pass.results.launches == 0)
    say("note: no kernel ran, so there is no profile");
}

void Display::end_run(const Outcome& whole, const finding::Report& report,
                      const RunOptions& options) {
  for (const Fault& fault : faults_)
    if (fault.count_shown != 0 && fault.count_shown != fault.finding.count)
      say(fmt::format("note: the {} at {} came again: {} times in all", name_of(fault.finding.kind),
                      place_of(fault.finding.location), finding::with_commas(fault.finding.count)));
  print(printer_.finish());
  for (const std::string& error : report.errors)
    if (!whole.results.errors.contains(error)) say("error: " + error);

  if (report.status == kNothingChecked && whole.exit.status == 0)
    say(fmt::format("note: {}; --allow-empty accepts that",
                    report.launches != 0 ? "no kernel was launched on some target"
                    : whole.reached_model
                        ? "no kernel was launched, so nothing was checked"
                        : "no process loaded libamdhip64, so nothing was checked"));
  if (whole.exit.status == 0 && report.status == kBadInput && !whole.results.unfinished.empty() &&
      !options.allow_unfinished)
    say("note: if a test does that on purpose, --allow-unfinished accepts it");
}

}  // namespace wavecheck::cli

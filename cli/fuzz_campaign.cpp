#include "cli/fuzz_campaign.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <future>

#include "cli/exit_status.hpp"
#include "fuzz/campaign/report.hpp"
#include "fuzz/subject/alarm.hpp"
#include "model/finding/text.hpp"

namespace wavecheck::cli {
namespace {

using Outcome = fuzz::Verdict::Outcome;

std::atomic<int> interrupting_signal = 0;

// A second signal ends the process at once.
void catch_interruptions() {
  struct sigaction action{};
  action.sa_handler = [](int signal) { interrupting_signal = signal; };
  action.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  // Under nohup it is to stay ignored.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
}

// A terminal gets one line that rewrites itself and does not wrap, and a log a line for each
// config.
class Display {
 public:
  void verdict(const fuzz::Tally& tally, const fuzz::Config& config, Outcome outcome) const {
    if (on_terminal_)
      return fmt::print(stderr, "\033[K\033[?7l{}\033[?7h\r", fuzz::summary_of(tally));
    say(fmt::format("{:<7} {}\n",
                    outcome == Outcome::passed   ? "passed"
                    : outcome == Outcome::failed ? "FAILED"
                                                 : "invalid",
                    finding::printable(harness::to_text(config))));
  }

  void say(const std::string& lines) const {
    fmt::print(stderr, "{}{}", on_terminal_ ? "\033[K" : "", lines);
  }

 private:
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
};

}  // namespace

int status_of_failure(const std::string& kind) {
  if (kind == fuzz::kUnsupportedKind) return kUnsupported;
  const bool is_finding = std::ranges::any_of(
      finding::all_kinds(), [&](finding::Kind each) { return name_of(each) == kind; });
  return is_finding ? kFindings : kPropertyFailed;
}

int supervise_campaign(const fuzz::Space& space, fuzz::Subject& subject, const fuzz::Plan& plan,
                       toolchain::Seconds time, const std::vector<std::string>& reports) {
  const auto write_reports = [&](const fuzz::Tally& tally) {
    for (const std::string& path : reports)
      finding::write_report(fuzz::report_of(plan.origin, tally), path);
  };
  write_reports({});  // a path that cannot be written shows now

  const Display display;
  display.say(finding::printable(fmt::format("{} on {}: a space of {} configs", plan.origin.name(),
                                             plan.origin.arch, space.count_text())) +
              '\n');
  const fuzz::Listener listener{
      [&](const fuzz::Tally& tally, const fuzz::Config& config, const fuzz::Verdict& verdict) {
        display.verdict(tally, config, verdict.outcome);
      },
      [&](const fuzz::Tally& tally, const fuzz::SavedFailure& saved) {
        write_reports(tally);
        display.say(finding::printable(fmt::format("{} {}: {}", saved.shrunk ? "smallest" : "found",
                                                   saved.failure.kind, saved.path.string())) +
                    '\n');
      }};

  catch_interruptions();
  std::stop_source interruption;
  const fuzz::Alarm alarm(time, interruption.get_token());
  auto campaign = std::async(std::launch::async, [&] {
    for (const std::string& name : subject.unused_parameters(space, alarm.token()))
      display.say(
          finding::printable(fmt::format(
              "wavecheck: note: {} never names the parameter {}, so its value changes nothing",
              plan.origin.name(), name)) +
          '\n');
    return fuzz::run_campaign(space, subject, plan, listener, alarm.token());
  });
  while (campaign.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready)
    if (interrupting_signal != 0) interruption.request_stop();
  const fuzz::Tally tally = campaign.get();
  const bool cut_short = alarm.token().stop_requested();

  write_reports(tally);
  display.say("");
  int status = kClean;
  for (const fuzz::SavedFailure& saved : tally.failures) {
    display.say("\n" + fuzz::text_of(saved) + "\n");
    status = std::max(status, status_of_failure(saved.failure.kind));
  }
  fmt::print("{}{}\n", fuzz::summary_of(tally),
             tally.gave_up     ? "; millions of draws found no other valid config"
             : tally.exhausted ? "; no config is left"
                               : "");
  if (status != kClean) return status;
  if (interrupting_signal != 0) return 128 + interrupting_signal;
  if (tally.passed + tally.replayed != 0) return kClean;
  // One shard of a small space may well be empty.
  if (!cut_short && plan.shards > 1 && tally.drawn != 0) return kClean;
  throw std::invalid_argument(cut_short && tally.invalid == 0
                                  ? "the time ran out before any config was tested"
                                  : "no config was valid, so nothing was tested");
}

}  // namespace wavecheck::cli

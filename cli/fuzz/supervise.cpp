#include "cli/fuzz/supervise.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstring>
#include <future>

#include "cli/common/terminal.hpp"
#include "cli/exit_status.hpp"
#include "cli/fuzz/subject_options.hpp"
#include "fuzz/campaign/report.hpp"
#include "fuzz/subject/alarm.hpp"
#include "model/finding/printer.hpp"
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
                    outcome == Outcome::passed    ? "passed"
                    : outcome == Outcome::failed  ? "FAILED"
                    : outcome == Outcome::invalid ? "invalid"
                                                  : "skipped",
                    finding::printable(harness::to_text(config))));
  }

  void warning(const fuzz::Config& config, const finding::Finding& found) {
    if (const std::string text = printer_.add(found); !text.empty())
      say(text + finding::printable("  first with " + harness::to_text(config)) + '\n');
  }

  void failures(const fuzz::Tally& tally) const {
    say(printer_.finish());
    for (const fuzz::SavedFailure& saved : tally.failures) say("\n" + fuzz::text_of(saved) + "\n");
  }

  void say(const std::string& lines) const {
    fmt::print(stderr, "{}{}", on_terminal_ ? "\033[K" : "", lines);
  }

 private:
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  finding::Printer printer_{colour_for_errors()};
};

// Empty if some config was tested. Saved cases do not count, since they say nothing of the space.
std::string why_nothing_was_tested(const fuzz::Tally& tally, const fuzz::Plan& plan, bool is_late) {
  if (tally.passed + tally.failed != 0) return "";
  const std::string shard = plan.shards > 1 ? " of this shard" : "";
  if (tally.invalid + tally.not_supported != 0)
    return fmt::format("no config{} was {}{}, so nothing was tested; the first was {}", shard,
                       tally.not_supported == 0 ? "valid"
                       : tally.invalid == 0     ? "supported"
                                                : "valid and supported",
                       is_late && !tally.exhausted ? " before the time ran out" : "",
                       fuzz::printable_lines(tally.first_reason));
  if (is_late && !tally.exhausted) return "the time ran out before any config was tested";
  if (tally.drawn == 0) return "no config was valid, so nothing was tested";
  return fmt::format("this shard is empty, so nothing was tested: {} shards share {}", plan.shards,
                     finding::counted(tally.drawn, "config"));
}

const char* why_it_ended(const fuzz::Tally& tally, bool is_late) {
  if (tally.gave_up) return "; millions of draws found no other valid config";
  if (tally.exhausted) return "; no config is left";
  return is_late ? "; the time is up" : "";
}

finding::Report report_so_far(const fuzz::Plan& plan, const fuzz::Tally& tally,
                              const CheckOptions& checks) {
  finding::Report report = fuzz::report_of(plan.origin, tally);
  report.checks = checks.checks();
  report.failing_warnings = checks.failing_warnings();
  for (const fuzz::SavedFailure& saved : tally.failures)
    report.status = std::max(report.status, status_of_failure(saved.failure.kind));
  return report;
}

}  // namespace

int supervise_campaign(const fuzz::Space& space, fuzz::Subject& subject, fuzz::Plan plan,
                       toolchain::Seconds time, const CheckOptions& checks) {
  // A hang ends a run whatever is checked.
  for (const finding::Kind kind : finding::all_kinds())
    if (!checks.selection().contains(kind) && kind != finding::Kind::hang)
      plan.unchecked_kinds.emplace(name_of(kind));
  Display display;
  display.say(finding::printable(fmt::format("{} on {}: a space of {}", plan.origin.name(),
                                             plan.origin.arch, space.count_text())) +
              '\n');
  // Until the end a report is written only with a failure in it, so a kill leaves none that passes.
  const fuzz::Listener listener{
      [&](const fuzz::Tally& tally, const fuzz::Config& config, const fuzz::Verdict& verdict) {
        display.verdict(tally, config, verdict.outcome);
      },
      [&](const fuzz::Tally& tally, const fuzz::SavedFailure& saved) {
        checks.write_reports(report_so_far(plan, tally, checks));
        display.say(finding::printable(fmt::format("{} {}: {}", saved.shrunk ? "smallest" : "found",
                                                   saved.failure.kind, saved.path.string())) +
                    '\n');
      },
      [&](const fuzz::Config& config, const finding::Finding& found) {
        display.warning(config, found);
      },
      [&](const std::filesystem::path& path, const fuzz::Verdict& verdict) {
        display.say(fuzz::printable_lines(
            fmt::format("wavecheck: note: the saved case {} is passed over:\n{}", path.string(),
                        verdict.reason)));
      }};

  catch_interruptions();
  std::stop_source interruption;
  const fuzz::Alarm alarm(time, {});
  auto campaign = std::async(std::launch::async, [&] {
    return fuzz::run_campaign(space, subject, plan, listener, interruption.get_token(),
                              alarm.token());
  });
  while (campaign.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready)
    if (interrupting_signal != 0) interruption.request_stop();
  const fuzz::Tally tally = campaign.get();
  const bool is_late = alarm.token().stop_requested();

  finding::Report report = report_so_far(plan, tally, checks);
  if (const int signal = interrupting_signal; signal != 0) {
    report.errors.push_back(fmt::format("signal {} ({}) ended the run", signal, strsignal(signal)));
    if (report.status == kClean) report.status = 128 + signal;
  } else if (std::string why = why_nothing_was_tested(tally, plan, is_late);
             !why.empty() && report.status == kClean) {
    if (why.ends_with('\n')) why.pop_back();
    report.errors.push_back(why);
    report.status = kBadInput;
  }
  checks.write_reports(report);

  display.failures(tally);
  for (const std::string& error : report.errors) display.say("wavecheck: error: " + error + '\n');
  const std::optional<std::uint64_t> compiled = subject.configs_compiled();
  fmt::print("{}{}{}\n", fuzz::summary_of(tally), why_it_ended(tally, is_late),
             compiled ? fmt::format("; {} compiled", *compiled) : "");
  std::fflush(stdout);
  fmt::print(stderr, "wavecheck: {}\n", summary_of(report));
  return report.status;
}

}  // namespace wavecheck::cli

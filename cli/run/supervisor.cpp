#include "cli/run/supervisor.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <system_error>
#include <thread>
#include <utility>

#include "cli/run/environment.hpp"
#include "model/finding/text.hpp"
#include "toolchain/descendants.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::cli {
namespace {

using namespace std::chrono_literals;
using spool::Clock;

constexpr auto kBetweenPolls = 50ms;
// For stopped kernels to say where their waves are.
constexpr auto kTimeToReport = 3s;
// For what the program leaves behind to end, or to load HIP. A server does neither.
constexpr auto kPatience = 5s;

std::atomic<pid_t> program = 0;
std::atomic<int> early_signal = 0;  // one that came while the program was being started
std::atomic<int> interruption = 0;

void pass_on(int signal, siginfo_t* info, void* /*context*/) {
  if (signal != SIGUSR1 && signal != SIGUSR2) interruption = signal;
  const pid_t receiver = program;
  // The terminal has sent these two to the whole process group, the program included.
  const bool from_terminal = info->si_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);
  if (receiver == 0) {
    early_signal = signal;
  } else if (!from_terminal) {
    kill(receiver, signal);
  }
}

void catch_signals() {
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // as under nohup; the program inherits that
    action.sa_sigaction = pass_on;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
}

class Pass {
 public:
  Pass(const RunOptions& options, Display& display) : options_(options), display_(display) {
    if (options.timeout_seconds)
      deadline_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(
                                     toolchain::Seconds(*options.timeout_seconds));
  }

  Outcome run() {
    spool::Settings settings = options_.settings;
    settings.spool = folder_.path();
    settings.deadline = deadline_.value_or(Clock::time_point());
    await_program({options_.command, environment_for(settings)});
    if (!timed_out_) await_descendants();
    if (timed_out_ || interruption != 0) end_descendants();
    poll();
    return conclude();
  }

 private:
  [[nodiscard]] bool is_late() const { return deadline_ && Clock::now() >= *deadline_; }

  [[nodiscard]] Clock::duration time_to_next_poll() const {
    return std::min<Clock::duration>(deadline_.value_or(Clock::time_point::max()) - Clock::now(),
                                     kBetweenPolls);
  }

  void poll() {
    toolchain::reap_children(program);
    display_.add(spool_.poll());
    display_.refresh(spool_);
    if (Clock::now() >= next_search_) search_for_other_runtimes();
  }

  // For a child whose environment was cleared where model/hip/redirect cannot restore it. The
  // search reads all of /proc, so it is held to a fiftieth of the time.
  void search_for_other_runtimes() {
    const Clock::time_point start = Clock::now();
    for (const toolchain::Descendant& process : toolchain::descendants())
      if (has_other_runtime(process) && escaped_.insert(process.name).second)
        say("note: " + process.name + " is using the real HIP runtime");
    next_search_ = start + 50 * (Clock::now() - start);
  }

  void await_program(const toolchain::Command& command) {
    const toolchain::Process process(command, {});
    program = process.id();
    if (const int signal = early_signal.exchange(0); signal != 0) process.send(signal);
    while (!process.ends_within(time_to_next_poll())) {
      timed_out_ = is_late();
      if (timed_out_) break;
      poll();
    }
    if (timed_out_)
      await_stopped_kernels();
    else
      outcome_.exit = process.wait();
    program = 0;
  }

  void await_descendants() {
    const Clock::time_point start = Clock::now();
    Clock::time_point last_use = start;
    bool has_told = false;
    for (auto pause = 1ms; interruption == 0; pause = std::min(2 * pause, kBetweenPolls)) {
      // In this order: one that ends in between has then written all that it will.
      const std::vector<toolchain::Descendant> others = toolchain::descendants();
      poll();
      const std::vector<spool::LiveProcess> users = spool_.live_processes();
      if (users.empty() && others.empty()) return;
      if (!users.empty()) last_use = Clock::now();
      if (users.empty() && (is_late() || Clock::now() - last_use > kPatience))
        return leave_running(others);
      if (is_late()) {
        timed_out_ = true;
        return await_stopped_kernels();
      }
      if (!users.empty() && Clock::now() - start > 1s && !std::exchange(has_told, true))
        say(fmt::format("note: the program has ended; waiting for {} (process {}, or its fork)",
                        finding::display_path(users[0].program), users[0].id));
      std::this_thread::sleep_for(pause);
    }
  }

  void leave_running(const std::vector<toolchain::Descendant>& processes) {
    for (const toolchain::Descendant& process : processes) left_running_.insert(process.name);
  }

  // Each process's watchdog stops its kernel at the deadline, or after a signal.
  void await_stopped_kernels() {
    const auto is_running = [](const spool::LiveProcess& process) {
      return !process.running_kernel.empty();
    };
    for (const auto limit = Clock::now() + kTimeToReport; Clock::now() < limit;) {
      poll();
      if (std::ranges::none_of(spool_.live_processes(), is_running)) return;
      std::this_thread::sleep_for(kBetweenPolls);
    }
  }

  void end_descendants() {
    if (!timed_out_) {
      // A job that a script has put in the background ignores SIGINT.
      for (const toolchain::Descendant& process : toolchain::descendants())
        kill(process.id, SIGTERM);
      await_stopped_kernels();
    }
    toolchain::kill_descendants();
  }

  Outcome conclude() {
    spool::Results& results = outcome_.results = spool_.finish();
    const bool names_a_hang =
        std::ranges::count(results.findings, finding::Kind::hang, &finding::Finding::kind) != 0;
    if (timed_out_ && !names_a_hang) {
      results.findings.push_back(
          {.kind = finding::Kind::hang,
           .message = fmt::format("the program did not end within {} s, and was killed",
                                  *options_.timeout_seconds),
           .location = {.source = {.function = options_.command.front()}}});
      display_.add({&results.findings.back(), 1});
    }
    for (const std::string& name : escaped_)
      results.errors.insert(finding::printable(name) +
                            " loaded the real HIP runtime, so it was not checked; let it inherit "
                            "LD_AUDIT and the WAVECHECK_ variables");
    if (!left_running_.empty())
      results.notes.insert(
          fmt::format("left running, unchecked: {}", fmt::join(left_running_, ", ")));
    outcome_.interruption = interruption;
    outcome_.has_empty_pass = results.launches == 0;
    outcome_.reached_model = spool_.was_joined();
    return std::move(outcome_);
  }

  const RunOptions& options_;
  Display& display_;
  const toolchain::TemporaryDirectory folder_;
  spool::Reader spool_{folder_.path()};
  std::optional<Clock::time_point> deadline_;
  Clock::time_point next_search_ = Clock::now() + kBetweenPolls;
  bool timed_out_ = false;
  spool::Names escaped_, left_running_;
  Outcome outcome_;
};

}  // namespace

Outcome supervise(const RunOptions& options, Display& display) {
  // Rather than a process group of its own, which would cut the program off from the terminal.
  toolchain::adopt_orphans();
  catch_signals();
  return Pass(options, display).run();
}

}  // namespace wavecheck::cli

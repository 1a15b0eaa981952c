#include "cli/run_supervisor.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>

namespace wavecheck::cli {
namespace {

// After the deadline, for each process to say where its waves are.
constexpr toolchain::Seconds kTimeToReport(1);

std::atomic<pid_t> program = 0;
std::atomic<int> early_signal = 0;  // one that came while the program was being started

void pass_on(int signal, siginfo_t* info, void* /*context*/) {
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
  std::signal(SIGCHLD, SIG_DFL);  // if it were ignored, there would be no status to wait for
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // as under nohup; the program inherits that
    action.sa_sigaction = pass_on;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
}

std::vector<pid_t> own_children() {
  std::vector<pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    // "ID (NAME) STATE PARENT ...", where the name may hold anything.
    std::ostringstream text;
    text << std::ifstream(entry.path() / "stat").rdbuf();
    const std::string line = text.str();
    char state = 0;
    pid_t parent = 0;
    std::istringstream(line.substr(line.rfind(')') + 1)) >> state >> parent;
    if (parent == getpid()) children.push_back(std::stoi(line));
  }
  return children;
}

// Each death makes this process the parent of the next generation.
void kill_descendants() {
  for (bool found = true; found;) {
    found = false;
    for (const pid_t child : own_children()) {
      if (kill(child, SIGKILL) == 0 && waitpid(child, nullptr, 0) == child) found = true;
    }
  }
}

}  // namespace

std::optional<toolchain::Exit> supervise(
    const toolchain::Command& command,
    std::optional<std::chrono::steady_clock::time_point> deadline) {
  // A process group of its own would cut the program off from the terminal.
  if (deadline) prctl(PR_SET_CHILD_SUBREAPER, 1);
  catch_signals();
  std::optional<toolchain::Exit> exit;
  {
    const toolchain::Process process(command, {});
    program = process.id();
    if (early_signal != 0) process.send(early_signal);
    if (!deadline || process.ends_within(*deadline - std::chrono::steady_clock::now())) {
      exit = process.wait();
    } else {
      process.ends_within(kTimeToReport);
    }
    program = 0;
  }
  if (!exit) kill_descendants();
  return exit;
}

}  // namespace wavecheck::cli

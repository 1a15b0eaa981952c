#include "toolchain/descendants.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <map>
#include <set>
#include <sstream>
#include <system_error>
#include <thread>

#include "toolchain/files.hpp"

namespace wavecheck::toolchain {
namespace {

namespace fs = std::filesystem;

// Children that this process did not start for its work: the watcher, and those of the shell that
// became this program, such as the tee of `2> >(tee log)`.
std::set<pid_t> strangers;

struct Entry {
  Descendant process;
  pid_t parent = 0;
};

// Empty if the process has gone.
std::string read_of(pid_t process, const char* file) {
  std::ostringstream text;
  text << std::ifstream("/proc/" + std::to_string(process) + "/" + file).rdbuf();
  return text.str();
}

std::vector<pid_t> process_ids() {
  std::vector<pid_t> ids;
  std::error_code error;
  for (fs::directory_iterator folder("/proc", error); folder != end(folder);
       folder.increment(error)) {
    const std::string id = folder->path().filename();
    if (std::isdigit(static_cast<unsigned char>(id[0])) != 0) ids.push_back(std::stoi(id));
  }
  return ids;
}

bool is_own_child(pid_t process) {
  siginfo_t info{};
  return !strangers.contains(process) &&
         waitid(P_PID, static_cast<id_t>(process), &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

std::vector<Entry> living_processes() {
  std::vector<Entry> entries;
  for (const pid_t id : process_ids()) {
    // "ID (NAME) STATE PARENT ...", where the name may hold anything.
    const std::string line = read_of(id, "stat");
    if (line.empty()) continue;
    const std::size_t name = line.find('(') + 1, name_end = line.rfind(')');
    Entry entry{{id, line.substr(name, name_end - name)}};
    char state = 0;
    std::istringstream(line.substr(name_end + 1)) >> state >> entry.parent;
    // A process whose first thread has ended looks like a zombie too.
    const bool is_dead = state == 'Z' && read_of(id, "status").find("Threads:\t1\n") != line.npos;
    if (!is_dead) entries.push_back(std::move(entry));
  }
  return entries;
}

// The roots, and all below them.
std::vector<Descendant> trees_of(const std::function<bool(const Entry&)>& is_root) {
  std::vector<Descendant> found;
  std::multimap<pid_t, Descendant> children;
  for (const Entry& entry : living_processes()) {
    if (is_root(entry))
      found.push_back(entry.process);
    else
      children.emplace(entry.parent, entry.process);
  }
  for (std::size_t i = 0; i < found.size(); ++i)
    while (auto child = children.extract(found[i].id)) found.push_back(std::move(child.mapped()));
  return found;
}

// Again and again, since they may start others meanwhile.
void kill_all(const std::function<std::vector<Descendant>()>& find) {
  constexpr int kMostRounds = 500;  // one that is stuck in a driver cannot die
  for (int round = 0; round < kMostRounds; ++round) {
    bool killed = false;
    for (const Descendant& process : find()) killed |= kill(process.id, SIGKILL) == 0;
    if (!killed) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

[[noreturn]] void watch(int lifeline, const std::string& mark) {
  setsid();  // out of reach of a signal to the whole group
  dup2(lifeline, STDIN_FILENO);
  closefrom(STDIN_FILENO + 1);
  for (char nothing = 0; read(STDIN_FILENO, &nothing, 1) < 0 && errno == EINTR;) {
  }
  kill_all([&] {
    return trees_of([&](const Entry& entry) { return was_started_with(entry.process.id, mark); });
  });
  TemporaryDirectory::remove_all_of_process();
  _exit(0);
}

}  // namespace

DescendantGuard::DescendantGuard() {
  std::signal(SIGCHLD, SIG_DFL);  // if it were ignored, there would be no status to wait for
  if (siginfo_t info{}; waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0)
    for (const Descendant& process : descendants()) strangers.insert(process.id);

  // A name of its own, so that a descendant's guard does not take its place.
  const std::string variable = "WAVECHECK_GUARD_" + process_tag();
  std::array<int, 2> pipe{};
  if (pipe2(pipe.data(), O_CLOEXEC) == 0) watcher_ = fork();
  if (watcher_ < 0 || pipe[0] == pipe[1])
    throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (watcher_ == 0) watch(pipe[0], variable + "=1");
  close(pipe[0]);
  // Where a standard stream was closed, the pipe must not stand in for it.
  lifeline_ = fcntl(pipe[1], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(pipe[1]);
  strangers.insert(watcher_);
  setenv(variable.c_str(), "1", 1);
}

DescendantGuard::~DescendantGuard() {
  // Only while it is still this process's child is the id sure to be the watcher's.
  if (waitpid(watcher_, nullptr, WNOHANG) == 0) {
    kill(watcher_, SIGKILL);
    waitpid(watcher_, nullptr, 0);
  }
  close(lifeline_);
}

void adopt_orphans() { prctl(PR_SET_CHILD_SUBREAPER, 1); }

void reap_children(pid_t spared) {
  for (;;) {
    siginfo_t info{};
    waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT);
    if (info.si_pid == 0 || info.si_pid == spared) return;
    waitpid(info.si_pid, nullptr, 0);
    strangers.erase(info.si_pid);
  }
}

std::vector<Descendant> descendants() {
  // Most runs end with none, and this is much quicker than reading about each process.
  if (std::ranges::none_of(process_ids(), is_own_child)) return {};
  return trees_of([self = getpid()](const Entry& entry) {
    return entry.parent == self && !strangers.contains(entry.process.id);
  });
}

void kill_descendants() {
  kill_all(descendants);
  reap_children();
}

bool was_started_with(pid_t process, const std::string& entry) {
  return ('\0' + read_of(process, "environ")).find('\0' + entry + '\0') != std::string::npos;
}

}  // namespace wavecheck::toolchain

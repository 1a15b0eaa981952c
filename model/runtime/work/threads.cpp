#include "model/runtime/work/threads.hpp"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <locale>
#include <map>
#include <optional>
#include <sstream>
#include <string>
#include <utility>

#include "model/wave/schedule/engine.hpp"

namespace wavecheck::runtime {
namespace {

namespace fs = std::filesystem;

// ThreadSanitizer has a thread of its own, which sleeps with a timeout.
#ifdef __SANITIZE_THREAD__
constexpr int kThreadsOfSanitizer = 1;
#else
constexpr int kThreadsOfSanitizer = 0;
#endif

const char* const kThreads = "/proc/self/task";

// Empty if the thread has ended.
std::stringstream file_of(u64 thread, const char* name) {
  std::stringstream text;
  text.imbue(std::locale::classic());
  text << std::ifstream(fs::path(kThreads) / std::to_string(thread) / name).rdbuf();
  return text;
}

bool is_own(u64 thread) {
  std::string name;
  return std::getline(file_of(thread, "comm"), name) && is_own_thread_name(name);
}

// A futex that is not private could be woken by another process. pthread_join uses such a one too,
// and waits for it to differ from the id of a thread.
bool sleeps_until_woken(u64 thread) {
  long call = -1;
  u64 address = 0, operation = 0, value = 0, timeout = 0;
  if (!(file_of(thread, "syscall") >> call >> std::hex >> address >> operation >> value >> timeout))
    return false;
  const u64 command = operation & ~u64{FUTEX_PRIVATE_FLAG | FUTEX_CLOCK_REALTIME};
  return call == SYS_futex && (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) &&
         timeout == 0 &&
         ((operation & FUTEX_PRIVATE_FLAG) != 0 || !file_of(value, "comm").str().empty());
}

// How often each thread of the program has been scheduled; nothing if any is not blocked.
std::optional<std::map<u64, std::string>> blocked_threads(std::span<const pid_t> except) {
  std::map<u64, std::string> switches;
  int awake = 0;
  std::error_code error;
  for (fs::directory_iterator entry(kThreads, error); entry != end(entry); entry.increment(error)) {
    const u64 thread = std::stoul(entry->path().filename());
    if (std::ranges::count(except, static_cast<pid_t>(thread)) != 0 || is_own(thread)) continue;
    if (sleeps_until_woken(thread)) {
      const std::string status = file_of(thread, "status").str();
      switches[thread] = status.substr(std::min(status.find("voluntary_ctxt"), status.size()));
    } else if (++awake > kThreadsOfSanitizer) {
      return std::nullopt;
    }
  }
  if (error) return std::nullopt;
  return switches;
}

}  // namespace

std::thread start_own_thread(std::function<void()> body) {
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  std::thread thread(std::move(body));
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  pthread_setname_np(thread.native_handle(), wave::kOwnThreadName);
  return thread;
}

bool is_own_thread_name(std::string_view name) { return name == wave::kOwnThreadName; }

std::vector<pid_t> own_threads() {
  std::vector<pid_t> threads;
  std::error_code error;
  for (fs::directory_iterator entry(kThreads, error); entry != end(entry); entry.increment(error))
    if (const u64 thread = std::stoul(entry->path().filename()); is_own(thread))
      threads.push_back(static_cast<pid_t>(thread));
  return threads;
}

bool is_asleep(pid_t thread) {
  return !file_of(static_cast<u64>(thread), "syscall").str().starts_with("running");
}

bool may_be_waiting(pid_t thread) {
  constexpr int kFieldsBeforeTimes = 10;
  const std::string line = file_of(static_cast<u64>(thread), "stat").str();
  // The state follows the thread's name, which is in parentheses.
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  fields.imbue(std::locale::classic());
  char state = 'S';
  fields >> state;
  std::string skipped;
  for (int i = 0; i < kFieldsBeforeTimes; ++i) fields >> skipped;
  long in_program = 0, in_kernel = 0;
  fields >> in_program >> in_kernel;
  return state == 'S' || in_program + in_kernel >= sysconf(_SC_CLK_TCK) / 10;
}

// The threads are looked at one by one, so one could wake another unseen. It would then have run
// between two such looks.
bool all_threads_are_blocked(std::span<const pid_t> except) {
  const auto first = blocked_threads(except);
  return first && first == blocked_threads(except);
}

}  // namespace wavecheck::runtime

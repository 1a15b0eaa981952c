#include "model/hip/host/surroundings.hpp"

#include <pthread.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bit>
#include <chrono>
#include <csignal>
#include <fstream>
#include <string>
#include <thread>

#include "model/hip/host/machine.hpp"
#include "model/runtime/work/threads.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier): ThreadSanitizer's name
extern "C" [[gnu::weak, gnu::visibility("default")]] void __tsan_init();

namespace wavecheck::hip {
namespace {

constexpr u64 bit_of(int signal) { return u64{1} << (signal - 1); }
constexpr u64 kTraps = bit_of(SIGSEGV) | bit_of(SIGTRAP) | bit_of(SIGSYS);

bool has_tracer() {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);)
    if (line.starts_with("TracerPid:")) return !line.ends_with("\t0");
  return true;
}

// A trap whose signal is blocked kills the process.
bool blocks_traps() {
  u64 blocked = 0;
  system_call(SYS_rt_sigprocmask, {SIG_BLOCK, 0, std::bit_cast<u64>(&blocked), sizeof blocked});
  return (blocked & kTraps) != 0;
}

bool has_handler_that_blocks_traps() {
  for (int signal = 1; signal < NSIG; ++signal) {
    struct {
      u64 handler, flags, restorer, mask;
    } action{};
    // The hooks of these end the watch before the program's handler runs.
    if ((bit_of(signal) & (kTraps | bit_of(SIGBUS))) != 0) continue;
    system_call(SYS_rt_sigaction,
                {static_cast<u64>(signal), 0, std::bit_cast<u64>(&action), sizeof action.mask});
    if (action.handler > std::bit_cast<u64>(SIG_IGN) && (action.mask & kTraps) != 0) return true;
  }
  return false;
}

bool overlaps(PageRange range, const void* start, u64 bytes) {
  const auto begin = std::bit_cast<u64>(start);
  return begin < range.end && range.begin < begin + bytes;
}

}  // namespace

bool Surroundings::allow_close_watch() {
  constexpr u64 kBetweenLooksForTracer = 64;
  // That sanitizer makes system calls while it holds its own locks, and wraps every handler.
  if (&__tsan_init != nullptr) return false;
  if (questions_++ % kBetweenLooksForTracer == 0) is_traced_ = has_tracer();
  return !is_traced_ && !blocks_traps() && is_alone(gettid()) && !has_handler_that_blocks_traps();
}

bool Surroundings::is_alone(pid_t thread) {
  // Looking at each thread is slow, so in a long run it is done ever more rarely.
  constexpr u64 kFreeScans = 200, kQuestionsForScan = 64, kLinksOfAnyFolder = 2;
  struct stat folder{};
  if (stat("/proc/self/task", &folder) != 0) return false;
  const u64 others = folder.st_nlink - kLinksOfAnyFolder - 1;
  if (others == own_threads_) return true;
  if (scans_ > kFreeScans + questions_ / kQuestionsForScan) return false;
  ++scans_;
  own_threads_ = runtime::own_threads().size();
  return others == own_threads_ || runtime::all_threads_are_blocked({&thread, 1});
}

bool Surroundings::is_needed_for_signals(PageRange range) {
  thread_local const stack_t own = [] {
    stack_t found{};
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return stack_t{nullptr, 0, SIZE_MAX};
    pthread_attr_getstack(&attributes, &found.ss_sp, &found.ss_size);
    pthread_attr_destroy(&attributes);
    return found;
  }();
  stack_t alternate{};
  sigaltstack(nullptr, &alternate);
  // A coroutine has a stack of its own, of which only the present frame is known.
  constexpr u64 kAroundFrame = u64{64} << 10;
  const auto frame = std::bit_cast<u64>(__builtin_frame_address(0));
  return overlaps(range, own.ss_sp, own.ss_size) ||
         overlaps(range, __builtin_thread_pointer(), kPageSize) ||
         overlaps(range, alternate.ss_sp, alternate.ss_size) ||
         overlaps(range, std::bit_cast<const void*>(frame - kAroundFrame), 2 * kAroundFrame);
}

bool Surroundings::wait_for_own_threads() {
  using namespace std::chrono_literals;
  const auto end = std::chrono::steady_clock::now() + 2s;
  for (const pid_t thread : runtime::own_threads())
    while (thread != gettid() && !runtime::is_asleep(thread)) {
      if (std::chrono::steady_clock::now() > end) return false;
      std::this_thread::sleep_for(20us);
    }
  return true;
}

}  // namespace wavecheck::hip

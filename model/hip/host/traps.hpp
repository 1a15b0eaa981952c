// Catches the host's accesses to guarded pages, without changing what a correct program does.
//
// From afar, only pages of Tier::whole are closed. A correct program never touches those, so any
// thread, debugger or signal handler may be about.
//
// A close watch is of one thread, while no other can run. All tiers are closed. An access to other
// bytes of a page is let through for a single step. Each system call traps too (Linux's syscall
// user dispatch), and is made by the handler with all pages open. Whatever the handler cannot do in
// that way ends the close watch until the next call of HIP, and then takes place as usual.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstddef>
#include <vector>

#include "model/hip/host/page_guard.hpp"

namespace wavecheck::hip::traps {

// An access of the host's. Of an instruction's, only the first byte is known.
struct HostAccess {
  u64 address = 0;
  u64 bytes = 1;
  bool writes = false;
  bool is_atomic = false;
  bool is_system_call = false;
  u64 instruction = 0;
};

// What the next bytes held before, for those that have a bit in `mask`.
struct OldBytes {
  std::array<std::byte, 8> bytes{};
  u8 mask = 0;
};

// Signal handlers call it. A path is of the host's stack, as check::Sink takes it.
class Listener {
 public:
  // These two may interrupt malloc, and so must not allocate. No call of HIP is under way.
  [[nodiscard]] virtual bool conflicts(const HostAccess& access) const = 0;
  [[nodiscard]] virtual bool has_suspicion() const = 0;

  // The rest may call run_hook. An instruction is then repeated, and sees the bytes that this
  // gives.
  virtual OldBytes settle(const HostAccess& access, std::vector<u64> path) = 0;
  virtual void report_suspicion() = 0;
  virtual void crashes_on_device_address(u64 address, std::vector<u64> path) = 0;

 protected:
  ~Listener() = default;
};

// Puts the handlers for faults in front of the program's, again if it has installed others since.
void install(Listener& listener);

// Every call of HIP, and all work in the background, lies within one of these.
class Pause {
 public:
  Pause();
  ~Pause();
  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;
};

// The rest need a Pause.

// As in PageGuard. Any thread may call them.
void guard(PageRange range, Tier tier, bool may_read);
void open(PageRange range, std::vector<PageRange>& opened);

// Whether all that the program has done since the last call of HIP has been seen.
bool has_seen_everything();
// False if that is not safe now. With `has_flags`, the host may learn by polling that it can touch
// whole pages too, so all are opened if the watch ends.
bool watch_closely(bool has_flags);
// In a close watch, once all pages have been guarded. Shared ones are closed when the Pause ends.
void choose_shared_pages();
void watch_from_afar();
// Whether no thread of the program can read a flag before the call of this one has ended.
bool can_wait_for_flag(pid_t caller);
void open_until_next_watch();
void stop_watching();

}  // namespace wavecheck::hip::traps

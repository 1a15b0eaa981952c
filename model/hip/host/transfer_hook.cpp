// The library's end of redirect/transfers.hpp. In a close watch system calls trap, so this is for
// the watch from afar. It opens the pages for the call, and then checks the bytes that were moved.
#include <dlfcn.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <limits>
#include <mutex>

#include "model/check/common/sink.hpp"
#include "model/hip/host/system_calls.hpp"
#include "model/hip/host/trap_state.hpp"
#include "model/hip/redirect/transfers.hpp"
#include "model/runtime/locator.hpp"

namespace wavecheck::hip::traps {
namespace {

// It may run in a signal handler, or in the child of a fork, so it does not wait for the lock.
bool open_pages_for(const SystemCall& call) {
  if (!state.is_active || state.watched != nullptr || own_pauses != 0) return false;
  const std::unique_lock lock(state.lock, std::try_to_lock);
  if (!lock || state.lock.is_held_twice()) return false;
  bool is_refused = false;
  const auto look = [&](u64 address, u64 bytes, bool is_written) {
    is_refused |= state.guard.refuses(address, bytes, is_written);
  };
  call.for_each_buffer(std::numeric_limits<i64>::max(), std::cref(look));
  if (is_refused) state.guard.lower_to(Tier::none);
  return is_refused;
}

// The stack as if the program had called this library.
std::vector<u64> path_from(u64 return_address) {
  const std::vector<u64> returns = runtime::HostLocator::trace();
  std::vector<u64> path{check::Sink::kHost, std::bit_cast<u64>(&path_from), return_address};
  if (const auto caller = std::ranges::find(returns, return_address); caller != returns.end())
    path.insert(path.end(), caller + 1, returns.end());
  return path;
}

void watch(const redirect::Transfer& transfer) {
  const SystemCall call{transfer.like, {0, transfer.buffer, transfer.count}};
  const bool has_opened = open_pages_for(call);
  const i64 moved = transfer.perform(transfer.context);
  if (!has_opened) return;
  const int error = errno;
  call.for_each_buffer(moved, [&](u64 address, u64 bytes, bool is_written) {
    state.listener->settle({address, bytes, is_written, false, true},
                           path_from(std::bit_cast<u64>(transfer.return_address)));
  });
  errno = error;
}

// The audit module sees this look-up. It must not be a tail call: dlsym searches from its caller.
[[gnu::constructor]] void announce_hook() {
  [[maybe_unused]] void* const volatile hook = dlsym(RTLD_DEFAULT, redirect::kTransferHook);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void wavecheckWatchTransfer(
    const redirect::Transfer& transfer) {
  watch(transfer);
}

}  // namespace wavecheck::hip::traps

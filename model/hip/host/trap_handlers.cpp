// The signal handlers behind traps.hpp.
#include <linux/audit.h>
#include <linux/prctl.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>
#include <mutex>
#include <utility>

#include "model/check/common/sink.hpp"
#include "model/hip/host/system_calls.hpp"
#include "model/hip/host/trap_state.hpp"
#include "model/memory/address_space.hpp"
#include "model/runtime/host_sanitizer.hpp"
#include "model/runtime/locator.hpp"
#include "model/runtime/work/threads.hpp"

namespace wavecheck::hip::traps {
namespace {

using Lock = std::unique_lock<SpinLock>;

constexpr greg_t kSingleStep = 0x100;  // in RFLAGS
constexpr u64 kFaultWrites = 2, kFaultFetches = 16;

// The kernel's frame has room for just this word of glibc's sigset_t.
u64& blocked_signals_of(ucontext_t& context) { return context.uc_sigmask.__val[0]; }

bool is_own_thread() {
  std::array<char, 16> name{};
  system_call(SYS_prctl, {PR_GET_NAME, std::bit_cast<u64>(name.data())});
  return own_pauses != 0 || runtime::is_own_thread_name(name.data());
}

// The stack as if the interrupted instruction had called this library.
std::vector<u64> path_of(const ucontext_t& context, bool has_completed) {
  const u64 instruction = register_of(context, REG_RIP);
  const std::vector<u64> returns = runtime::HostLocator::trace();
  std::vector<u64> path{check::Sink::kHost, std::bit_cast<u64>(&path_of),
                        instruction + (has_completed ? 0 : 1)};
  if (const auto interrupted = std::ranges::find(returns, instruction);
      interrupted != returns.end())
    path.insert(path.end(), interrupted + 1, returns.end());
  return path;
}

// Opens all pages, and gives up the lock meanwhile.
void call_listener(Lock& lock, const ucontext_t& context, const std::function<void()>& body) {
  const int error = errno;
  const bool is_watched = state.watched == this_thread();
  state.guard.lower_to(Tier::none);
  if (is_watched) state.is_settling = true;
  lock.unlock();
  call_on_interrupted_stack(context, body);
  lock.lock();
  if (is_watched) state.is_settling = false;
  errno = error;
}

void end_step(ucontext_t& context) {
  Step& step = state.step;
  if (step.thread != this_thread()) return;
  step.swap();
  for (std::size_t i = 0; i < step.page_count; ++i) state.guard.restore_page(step.pages[i]);
  context.uc_mcontext.gregs[REG_EFL] &= ~kSingleStep;
  blocked_signals_of(context) = step.blocked_signals;
  step = {};
}

void step_over(ucontext_t& context, u64 address, const OldBytes& old) {
  constexpr u64 kAllButFaults = ~u64{1 << (SIGSEGV - 1) | 1 << (SIGBUS - 1) | 1 << (SIGTRAP - 1) |
                                     1 << (SIGILL - 1) | 1 << (SIGFPE - 1)};
  Step& step = state.step;
  if ((old.mask == 0 && !state.spend(1)) || step.page_count == step.pages.size()) {
    end_step(context);
    return state.end_close_watch(Tier::whole);
  }
  // One instruction may touch several pages.
  if (std::exchange(step.thread, this_thread()) == nullptr) {
    step.blocked_signals = blocked_signals_of(context);
    blocked_signals_of(context) |= kAllButFaults;
    context.uc_mcontext.gregs[REG_EFL] |= kSingleStep;
  }
  if (state.guard.tier_of(address) != Tier::shared)
    PageGuard::open_page(step.pages[step.page_count++] = page_of(address));
  if (old.mask == 0) return;
  step.swapped_at = address;
  step.swapped = old;
  step.swap();
}

void on_guarded_page(Lock& lock, ucontext_t& context, u64 address) {
  const bool is_watched = state.watched == this_thread();
  if (is_own_thread()) return state.end_close_watch(Tier::none);
  if (!is_watched && state.watched != nullptr) return state.end_close_watch(Tier::whole);

  const HostAccess access{.address = address,
                          .writes = (register_of(context, REG_ERR) & kFaultWrites) != 0,
                          .is_atomic = decode_faulting_instruction(context).is_atomic,
                          .instruction = register_of(context, REG_RIP)};
  if (is_watched && !state.listener->conflicts(access)) return step_over(context, address, {});
  end_step(context);
  OldBytes old;
  const auto settle = [&] { old = state.listener->settle(access, path_of(context, false)); };
  call_listener(lock, context, std::cref(settle));
  if (old.mask != 0 && state.watched == this_thread()) step_over(context, address, old);
}

// 0 unless the fault is an access to the device's memory.
u64 device_address_of(const siginfo_t& info, const ucontext_t& context) {
  const auto told = std::bit_cast<u64>(info.si_addr);
  if (info.si_code <= 0 || (register_of(context, REG_ERR) & kFaultFetches) != 0) return 0;
  const std::array addresses = info.si_code == SI_KERNEL
                                   ? decode_faulting_instruction(context).addresses
                                   : std::array{told, runtime::address_of_shadow(told)};
  for (const u64 address : addresses)
    if (memory::is_device_address(address) && address < memory::kDeviceEnd) return address;
  return 0;
}

// For a signal that is the program's own affair.
void pass_on(Lock& lock, SignalHook& hook, const siginfo_t& info, ucontext_t& context) {
  end_step(context);
  if (state.watched == this_thread() && own_pauses == 0 && state.listener->has_suspicion())
    call_listener(lock, context, [] { state.listener->report_suspicion(); });
  hook.pass_on(info);
  state.end_close_watch(Tier::none);
}

void on_fault(int signal, siginfo_t* info, void* raw_context) {
  ucontext_t& context = *static_cast<ucontext_t*>(raw_context);
  const auto address = std::bit_cast<u64>(info->si_addr);
  const bool is_protected = signal == SIGSEGV && info->si_code == SEGV_ACCERR;
  state.allow_system_calls();
  // A handler of the program's has interrupted a change to the guard, which cannot be consulted.
  if (is_protected && state.lock.is_held_by_this_thread())
    return PageGuard::open_page(page_of(address));
  Lock lock(state.lock);
  const Tier level = state.disengage();
  if (is_protected) {
    if (const Tier tier = state.guard.tier_of(address); tier != Tier::none && tier <= level) {
      on_guarded_page(lock, context, address);
      return state.engage();
    }
    // Another thread may have opened the page since the fault. If not, it comes again.
    thread_local constinit u64 openings_at_last_fault = 0;
    end_step(context);
    if (state.watched != nullptr && state.watched != this_thread())
      state.end_close_watch(Tier::whole);
    if (state.watched == nullptr &&
        std::exchange(openings_at_last_fault, state.guard.openings()) != state.guard.openings())
      return;
  } else if (const u64 on_device = device_address_of(*info, context);
             on_device != 0 && !is_own_thread()) {
    call_listener(lock, context, [&] {
      state.listener->crashes_on_device_address(on_device, path_of(context, false));
    });
  }
  pass_on(lock, signal == SIGSEGV ? fault_hook : bus_hook, *info, context);
}

void on_step(int, siginfo_t* info, void* raw_context) {
  ucontext_t& context = *static_cast<ucontext_t*>(raw_context);
  state.allow_system_calls();
  Lock lock(state.lock);
  state.disengage();
  if (state.step.thread != this_thread() || info->si_code != TRAP_TRACE)
    return pass_on(lock, step_hook, *info, context);
  end_step(context);
  state.engage();
}

// The program makes the call again, and this time it is not trapped.
void leave_to_program(Lock& lock, const SystemCall& call, ucontext_t& context, Tier level) {
  constexpr greg_t kInstructionBytes = 2;
  // A loop that polls would make no other such call.
  if (state.watched == this_thread() && call.needs_own_context() && !call.waits_with_timeout() &&
      state.listener->has_suspicion())
    call_listener(lock, context, [] { state.listener->report_suspicion(); });
  state.end_close_watch(level);
  context.uc_mcontext.gregs[REG_RIP] -= kInstructionBytes;
}

void on_system_call(int, siginfo_t* info, void* raw_context) {
  constexpr int kUserDispatch = 2;  // SYS_USER_DISPATCH
  ucontext_t& context = *static_cast<ucontext_t*>(raw_context);
  state.allow_system_calls();
  Lock lock(state.lock, std::defer_lock);
  // A handler of the program's that runs before the lock is taken may turn the traps on again.
  const auto take_lock = [&] {
    lock.lock();
    state.allow_system_calls();
    state.disengage();
  };
  take_lock();
  if (info->si_code != kUserDispatch) return pass_on(lock, system_call_hook, *info, context);

  const auto in = [&](int name) { return register_of(context, name); };
  const SystemCall call{
      info->si_syscall,
      {in(REG_RDI), in(REG_RSI), in(REG_RDX), in(REG_R10), in(REG_R8), in(REG_R9)}};
  if (state.watched != this_thread() || info->si_arch != AUDIT_ARCH_X86_64 ||
      call.replaces_fault_handler() || !state.spend(state.guard.weight()))
    return leave_to_program(lock, call, context, Tier::none);
  if (call.needs_own_context()) return leave_to_program(lock, call, context, Tier::whole);

  // A thread that this wakes is watched from afar.
  state.guard.lower_to(call.may_wake_thread() && !state.has_flags ? Tier::whole : Tier::none);
  lock.unlock();
  const i64 result = system_call(call.number, call.arguments);
  context.uc_mcontext.gregs[REG_RAX] = result;
  state.allow_system_calls();  // a signal handler may have called HIP meanwhile
  take_lock();
  if (call.may_wake_thread() && result > 0) return state.end_close_watch(Tier::whole);
  const auto check = [&](u64 address, u64 bytes, bool is_written) {
    const HostAccess access{address, bytes, is_written, false, true};
    if (state.watched == this_thread() && state.listener->conflicts(access))
      call_listener(lock, context, [&] { state.listener->settle(access, path_of(context, true)); });
  };
  call.for_each_buffer(result, std::cref(check));
  state.engage();
}

}  // namespace

constinit SignalHook fault_hook(SIGSEGV, on_fault, SignalHook::Style::exclusive);
// An address above 2^47 in RBP counts as a fault of the stack.
constinit SignalHook bus_hook(SIGBUS, on_fault, SignalHook::Style::exclusive);
constinit SignalHook step_hook(SIGTRAP, on_step, SignalHook::Style::exclusive);
// The call that it makes may block, and signals must interrupt that as they would the program's.
constinit SignalHook system_call_hook(SIGSYS, on_system_call, SignalHook::Style::nested);

}  // namespace wavecheck::hip::traps

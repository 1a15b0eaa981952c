#include "model/hip/host/signal_hook.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <utility>

namespace wavecheck::hip {

bool SignalHook::is_ours(const struct sigaction& action) const {
  return action.sa_sigaction == handler_;
}

void SignalHook::install() {
  struct sigaction own{}, found{};
  own.sa_sigaction = handler_;
  own.sa_flags = SA_SIGINFO | SA_RESTART | (style_ == Style::exclusive ? SA_ONSTACK : SA_NODEFER);
  if (style_ == Style::exclusive) sigfillset(&own.sa_mask);
  if (sigaction(signal_, &own, &found) != 0 || is_ours(found)) return;
  next_ = found;
  if (!std::exchange(is_chained_, true)) original_ = found;
}

void SignalHook::remove() {
  struct sigaction found{};
  if (!is_chained_ || sigaction(signal_, nullptr, &found) != 0 || !is_ours(found)) return;
  sigaction(signal_, &next_, nullptr);
  is_chained_ = false;
}

void SignalHook::pass_on(const siginfo_t& info) {
  sigaction(signal_, &next_, nullptr);
  next_ = original_;
  // A fault comes again by itself, since its instruction is repeated.
  if (info.si_code <= 0 || (signal_ != SIGSEGV && signal_ != SIGBUS))
    syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), signal_, &info);
}

const void* SignalHook::restorer() const {
  struct sigaction found{};
  sigaction(signal_, nullptr, &found);
  return reinterpret_cast<const void*>(found.sa_restorer);
}

}  // namespace wavecheck::hip

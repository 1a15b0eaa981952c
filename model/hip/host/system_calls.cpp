#include "model/hip/host/system_calls.hpp"

#include <linux/futex.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <algorithm>
#include <bit>
#include <csignal>
#include <span>

namespace wavecheck::hip {

bool SystemCall::needs_own_context() const {
  switch (number) {
    case SYS_futex: return (arguments[1] & ~u64{FUTEX_PRIVATE_FLAG}) != FUTEX_WAKE;
    case SYS_sigaltstack: return arguments[0] != 0;
    case SYS_rt_sigaction:
    case SYS_rt_sigprocmask:
    case SYS_rt_sigreturn:
    case SYS_exit:
    case SYS_exit_group:
    case SYS_execve:
    case SYS_execveat:
    case SYS_kill:
    case SYS_tkill:
    case SYS_tgkill:
    case SYS_clone:
    case SYS_clone3:
    case SYS_fork:
    case SYS_vfork:
    case SYS_prctl:
    case SYS_arch_prctl:
    case SYS_seccomp:
    case SYS_ptrace:
    case SYS_mremap:
    case SYS_pkey_alloc:
    case SYS_io_submit:
    case SYS_io_uring_enter: return true;
    // Nothing is known of the calls that later kernels have added.
    default: return number > SYS_epoll_pwait2;
  }
}

bool SystemCall::waits_with_timeout() const { return number == SYS_futex && arguments[3] != 0; }

bool SystemCall::replaces_fault_handler() const {
  return number == SYS_rt_sigaction && arguments[0] == SIGSEGV;
}

bool SystemCall::may_wake_thread() const { return number == SYS_futex; }

void SystemCall::for_each_buffer(i64 result,
                                 const std::function<void(u64, u64, bool)>& visit) const {
  if (result <= 0) return;
  auto left = static_cast<u64>(result);
  const auto visit_pieces = [&](const iovec* pieces, u64 count, bool is_written) {
    for (const iovec& piece : std::span(pieces, count)) {
      const u64 bytes = std::min<u64>(piece.iov_len, left);
      visit(std::bit_cast<u64>(piece.iov_base), bytes, is_written);
      left -= bytes;
    }
  };
  const auto* pieces = std::bit_cast<const iovec*>(arguments[1]);
  const auto* message = std::bit_cast<const msghdr*>(arguments[1]);
  switch (number) {
    case SYS_read:
    case SYS_pread64:
    case SYS_recvfrom: return visit(arguments[1], std::min(left, arguments[2]), true);
    case SYS_write:
    case SYS_pwrite64:
    case SYS_sendto: return visit(arguments[1], std::min(left, arguments[2]), false);
    case SYS_getrandom: return visit(arguments[0], left, true);
    case SYS_readv:
    case SYS_preadv:
    case SYS_preadv2: return visit_pieces(pieces, arguments[2], true);
    case SYS_writev:
    case SYS_pwritev:
    case SYS_pwritev2: return visit_pieces(pieces, arguments[2], false);
    case SYS_recvmsg: return visit_pieces(message->msg_iov, message->msg_iovlen, true);
    case SYS_sendmsg: return visit_pieces(message->msg_iov, message->msg_iovlen, false);
    default: break;
  }
}

}  // namespace wavecheck::hip

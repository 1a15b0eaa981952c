// How the drop-in library hears of the program's calls of read, write and their kin. The kernel
// fails those with EFAULT on a page that the library has closed, and sends no signal.
#pragma once

#include <cstdint>

namespace wavecheck::redirect {

struct Transfer {
  long like;             // SYS_read, SYS_write, SYS_readv or SYS_writev
  std::uint64_t buffer;  // these two as that system call takes them
  std::uint64_t count;
  const void* return_address;
  // Makes the call, and gives the number of bytes that it has moved.
  long (*perform)(void* context);
  void* context;
};

// The library's function, which must call `perform` once. The library looks it up with dlsym when
// it is loaded, and so the audit module learns of it.
constexpr char kTransferHook[] = "wavecheckWatchTransfer";
using TransferHook = void (*)(const Transfer&);

}  // namespace wavecheck::redirect

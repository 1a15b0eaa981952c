// Reads the host's machine code after a call, to see whether it uses what the call returns.
#pragma once

namespace wavecheck::hip {

// True only if RAX is overwritten, unread, on every path from there. It knows just the common
// instructions of x86-64 and follows a few dozen, so anything else counts as a use.
bool discards_result(const void* return_address);

}  // namespace wavecheck::hip

// The host's side of malloc, free and new in a kernel.
//
// The device library asks the host for each block of over 3 KiB, and cuts smaller ones from slabs
// of 2 MiB. In what `wavecheck cc` builds, every block comes from the host, and so has its own
// bounds (see toolchain/device_library_gaps.h).
#pragma once

#include <optional>
#include <string>

#include "model/memory/address_space.hpp"

namespace wavecheck::runtime {

class MemoryService {
 public:
  struct Request {
    u64 address;  // to free; 0 asks for a block
    u64 bytes;
    bool is_from_cc;
  };

  MemoryService(memory::AddressSpace& memory, u64 capacity)
      : memory_(memory), capacity_(capacity) {}

  // Of the device library's own books, which the first call allocates.
  u64 library_state();
  // These two are called one at a time, on any thread.
  // The new block, or 0.
  u64 serve(const Request& request);
  // The small block that this atomic of the device library's frees, or null.
  const memory::Allocation* before_atomic_in_slab(u64 address, u64 operand);

  // Between launches. Says what was wrong with the first bad free since the last call.
  std::optional<std::string> end_launch();

 private:
  u64 allocate(const Request& request);
  void free(const Request& request);

  memory::AddressSpace& memory_;
  u64 capacity_;
  u64 library_state_ = 0;
  u64 blocks_ = 0;
  u64 slabs_ = 0;
  std::optional<std::string> bad_free_;
};

}  // namespace wavecheck::runtime

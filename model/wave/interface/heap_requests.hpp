// How the runtime hears of a kernel's `free`, at the instruction that makes it.
#pragma once

#include <vector>

#include "model/memory/address_space.hpp"
#include "model/wave/base/types.hpp"

namespace wavecheck::wave {

// A kernel frees a block by an atomic on the runtime's own memory: it queues a request for the
// host, or clears the block's bit in a slab. Only the runtime knows those protocols.
class HeapRequests {
 public:
  struct Freed {
    const memory::Allocation* block;  // valid until the launch ends or is suspended
    u32 lane;
  };

  virtual ~HeapRequests() = default;

  // Just before a lane's atomic on MemoryKind::runtime, on any thread. Returns what it frees.
  virtual std::vector<Freed> before_atomic(u64 address, u64 operand, u32 lane) = 0;
};

}  // namespace wavecheck::wave

// Global memory: every address that a kernel may touch belongs to one allocation in this table.
#pragma once

#include <cstddef>
#include <string>

#include "model/wave/types.hpp"

namespace wavecheck::wave {

enum class MemoryKind {
  device,  // at an address that the host cannot have: from 2^47 up to 2^48
  pinned,  // this and the next two have the same address on the host and the device
  managed,
  registered,  // the program's own memory
  code,        // a loaded code object, with its globals; addressed like device memory
  runtime,     // kernel arguments and the like; addressed like device memory
};

struct Allocation {
  u64 address = 0;
  u64 size = 0;
  MemoryKind kind = MemoryKind::device;
  std::string name;           // for reports, such as "hipMalloc #3"
  std::byte* data = nullptr;  // readable up to the next multiple of 8 bytes
  // One bit for each bit of data, set once that is defined. Null: all of it always is.
  std::byte* defined = nullptr;
  bool writable = true;  // by kernels

  [[nodiscard]] bool holds(u64 first, u64 bytes) const {
    return first - address <= size && bytes <= size - (first - address);
  }
};

// The table does not change while a launch runs, so that workers read it without a lock.
class AddressSpace {
 public:
  // The live allocation that holds this byte, or null.
  [[nodiscard]] const Allocation* find(u64 address) const;
};

}  // namespace wavecheck::wave

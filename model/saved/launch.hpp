// One launch as plain data: all that is needed to run it again, and what it wrote.
#pragma once

#include <string>
#include <vector>

#include "model/isa/kernel_info.hpp"
#include "model/memory/address_space.hpp"
#include "model/runtime/kernel.hpp"
#include "model/saved/sparse_bytes.hpp"

namespace wavecheck::saved {

// A block of a program's pool, which has bounds of its own.
struct PoolBlock {
  std::string name;
  u64 offset = 0;
  u64 size = 0;
  bool released = false;

  bool operator==(const PoolBlock&) const = default;
};

struct Buffer {
  std::string name;  // as findings call it
  // One of the kind `code` lies inside the loaded code object, and holds its variables.
  memory::MemoryKind kind = memory::MemoryKind::device;
  u64 address = 0;
  u64 size = 0;
  bool writable = true;
  bool freed = false;  // before the launch, so it has no contents

  SparseBytes before;     // of a large buffer on the model, only the blocks that were touched
  SparseBytes undefined;  // a set bit for each bit of `before` that nothing had written
  SparseBytes after;      // the blocks that the launch changed
  std::vector<PoolBlock> pool;

  [[nodiscard]] bool holds(u64 byte) const { return byte - address < size; }
  bool operator==(const Buffer&) const = default;
};

struct Launch {
  std::string target;
  std::string card;  // its name, if `Buffer::after` comes from one and not from the model
  Bytes code_object;
  u64 code_address = 0;  // where that was loaded; 0 if it does not matter
  std::string kernel;    // mangled
  runtime::LaunchShape shape;
  Bytes arguments;
  u32 stack_limit = 0;
  // What decided the order of the waves on the model.
  u32 threads = 1;
  u64 seed = 0;

  bool completed = true;        // otherwise it trapped, hung or was stopped
  std::vector<Buffer> buffers;  // by rising address

  // Null if none holds this byte.
  [[nodiscard]] const Buffer* buffer_at(u64 address) const;
  // Throws std::invalid_argument if the code object lacks the kernel.
  [[nodiscard]] isa::KernelInfo kernel_info() const;
};

}  // namespace wavecheck::saved

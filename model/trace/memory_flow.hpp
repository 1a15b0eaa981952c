// Where the data of one memory instruction came from.
#pragma once

#include <vector>

#include "model/trace/slice.hpp"

namespace wavecheck::trace {

// At most eight bytes, and what they held.
struct MemoryPiece {
  MemoryByte first;
  u32 bytes;
  u64 word;
};

struct Flow {
  std::vector<Piece> registers;
  std::vector<MemoryPiece> memory;
};

Flow flow_into_memory(const Recording& recording, const Value& stored);
Flow flow_into_register(const Recording& recording, const Value& loaded);

}  // namespace wavecheck::trace

// Records the MemoryEffect of the instruction that is being lowered. Each function that locates
// memory calls declare_access, so an instruction cannot touch memory without an effect.
#pragma once

#include "model/wave/lowering/lowering.hpp"

namespace wavecheck::wave {

// Takes the instruction's cache modifiers, and works out its unit, queues and scope. A read that
// is followed by a write is a copy to or from LDS.
void declare_access(Lowering& lowering, Addressing addressing, AccessKind kind, i64 offset = 0);

// After declare_access, for an access that is waited for in a queue of its own.
void declare_queue(Lowering& lowering, WaitQueue queue);

// For an instruction that a counter counts, although it accesses no memory.
void declare_counted(Lowering& lowering, WaitQueue queue);

// For a wait that leaves at most `left` operations of the queue outstanding.
void declare_wait(Lowering& lowering, WaitQueue queue, u8 left);

struct CacheOperation {
  bool writes_back = false;
  bool invalidates = false;
  Scope reach = Scope::device;  // on a target whose instructions name no scope
};
void declare_vector_cache(Lowering& lowering, CacheOperation operation);
void declare_scalar_cache(Lowering& lowering, CacheOperation operation);

// Whether the cache bits of an atomic outside LDS ask for the old value.
bool asks_for_old_value(Lowering& lowering);

}  // namespace wavecheck::wave

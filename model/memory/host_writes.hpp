// Which bytes of managed memory nobody has written. The host's stores cannot be seen, so the memory
// starts with a pattern, and a word that no longer holds it has been written.
#pragma once

#include "model/memory/address_space.hpp"

namespace wavecheck::memory {

// Larger managed memory counts as defined, since the pattern would make all its pages resident.
constexpr u64 kLargestPatterned = u64{256} << 20;

// For new memory, whose shadow says that it is undefined.
void fill_with_pattern(const Allocation& allocation);

// Brings the shadow up to date for these bytes, and perhaps for more around them. It must come
// before anything asks the shadow of memory that is on the host. Any thread may call it.
void notice_host_writes(const Allocation& allocation, u64 offset, u64 bytes);

}  // namespace wavecheck::memory

// The one place that says which instructions poll: read memory until another wave changes it.
#pragma once

#include "model/wave/interface/observer.hpp"

namespace wavecheck::wave {

// All that the instruction alone shows: it reads global memory past the caches, so it could see
// what another workgroup writes. A wave that gets the same value twice from such a read ends its
// turn early.
bool may_poll(const MemoryEffect& memory);

// Whether a load or an atomic reads one place again and again, until its value ends the loop; or
// is the first such read, which compilers peel off. An atomic load of LDS is an ordinary
// instruction, so only that loop gives it away. The answer depends on the code alone: it holds too
// when a schedule lets the first read succeed.
bool is_poll(const Operation& operation);

// Whether a compare-and-swap is in a loop that adds floats to its result and tries again. That is
// how compilers make the atomic that the hardware lacks.
bool retries_float_sum(const Operation& compare_and_swap);

// The read that a wave is likely waiting on, if `next` is where its turn ended; or else `next`.
const Operation& awaited_read(const Operation& next);

}  // namespace wavecheck::wave

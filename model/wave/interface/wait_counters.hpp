// Which of a target's counters each queue of memory operations is counted on.
#pragma once

#include <string>
#include <string_view>

#include "model/target/target.hpp"
#include "model/wave/interface/memory_effect.hpp"

namespace wavecheck::wave {

// As the assembler spells it: "vmcnt".
std::string_view counter_of(const Target& target, WaitQueue queue);

// How many operations the queue's counter can count. One more is issued only when one is done.
u32 capacity_of(const Target& target, WaitQueue queue);

// The wait that leaves at most `left` operations of the queue: "s_waitcnt vmcnt(2)".
std::string wait_text(const Target& target, WaitQueue queue, u32 left);

// That of stores, and of atomics that return nothing.
WaitQueue store_queue(const Target& target);

}  // namespace wavecheck::wave

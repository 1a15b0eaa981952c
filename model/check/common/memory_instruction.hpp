// What an instruction means for the order of memory operations: the queues that it joins, how far
// it reaches past the caches, and what it waits for. Work this out once for each instruction.
#pragma once

#include <array>
#include <string>

#include "model/isa/instruction.hpp"
#include "model/target/target.hpp"
#include "model/wave/base/types.hpp"

namespace wavecheck::check {

// Operations that complete in the order of their issue, or else only all together. Several queues
// may share a counter: a wait for N on it says of each that at most N of its own are left.
enum class WaitQueue : u8 {
  load,   // vmcnt or loadcnt; on gfx9 it holds the stores too
  store,  // vscnt or storecnt
  lds,    // lgkmcnt or dscnt
  message,
  async_load,
  async_store,
  tensor,
  // These complete in any order.
  scalar,
  flat_memory,  // gfx9 only, as is the next
  flat_lds,
};
constexpr std::size_t kQueues = 10;

constexpr std::size_t index_of(WaitQueue queue) { return static_cast<std::size_t>(queue); }
constexpr bool is_ordered(WaitQueue queue) { return queue < WaitQueue::scalar; }

// How many operations the queue's counter can count. One more is issued only when one is done.
u32 capacity_of(const Target& target, WaitQueue queue);

// The wait that leaves at most `left` operations of the queue: "s_waitcnt vmcnt(2)".
std::string wait_text(const Target& target, WaitQueue queue, u32 left);

enum class Scope : u8 { wave, workgroup, device, system };

struct MemoryInstruction {
  enum class Role : u8 {
    none,
    load,
    store,
    atomic,
    load_to_lds,     // direct, asynchronous or by the tensor mover
    store_from_lds,  // asynchronous or by the tensor mover
    cache,           // see `writes_back` and `invalidates`
    wait,
    other,  // counted, but it touches no memory: a permute, a message, the clock
  };
  static constexpr u8 kAnyNumber = 0xff;

  Role role = Role::none;
  WaitQueue queue = WaitQueue::load;  // where its result, or its effect on memory, is waited for
  WaitQueue lds_queue = WaitQueue::load;  // the same for its LDS side, which differs only for FLAT
  u16 raises = 0;                         // a bit for each queue that it joins
  // With whom an access to global memory is coherent without a cache operation; or up to where a
  // cache operation reaches. Stores of gfx90a and gfx1100 always write through to the device's L2.
  Scope scope = Scope::wave;
  bool returns = false;  // an atomic gives the old value
  bool non_temporal = false;
  bool writes_back = false;
  bool invalidates = false;
  // For a wait: how many operations of each queue it may leave outstanding, or kAnyNumber.
  std::array<u8, kQueues> leaves{};

  [[nodiscard]] bool joins(WaitQueue joined) const { return (raises >> index_of(joined) & 1) != 0; }
};

MemoryInstruction memory_instruction(const Target& target, const isa::Instruction& instruction);

}  // namespace wavecheck::check

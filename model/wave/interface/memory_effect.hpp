// What an instruction means for memory and for the order of memory operations: the access that it
// makes, the queues that it joins, how far it reaches past the caches, and what it waits for.
#pragma once

#include <array>

#include "model/wave/base/types.hpp"

namespace wavecheck::wave {

// Operations that complete in the order of their issue, or else only all together. Several queues
// may share a counter: a wait for N on it says of each that at most N of its own are left.
enum class WaitQueue : u8 {
  load,  // with WaitCounters::shared it holds the stores too
  store,
  lds,
  message,
  async_load,
  async_store,
  tensor,
  // These complete in any order.
  scalar,
  flat_memory,  // only with WaitCounters::shared, as is the next
  flat_lds,
};
constexpr std::size_t kQueues = 10;

constexpr std::size_t index_of(WaitQueue queue) { return static_cast<std::size_t>(queue); }
constexpr bool is_ordered(WaitQueue queue) { return queue < WaitQueue::scalar; }

enum class Scope : u8 { wave, workgroup, device, system };

// The kind of address that an instruction takes, which tells the spaces that it may reach. For a
// copy to or from LDS, it is that of the other side.
enum class Addressing : u8 {
  none,
  scalar,  // one global address for the wave, through the scalar cache
  global,
  flat,    // global memory, LDS or scratch
  buffer,  // global memory, or scratch where that is not architected
  tensor,  // a descriptor of the Tensor Data Mover
  lds,
  scratch,
};

struct MemoryEffect {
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
  Addressing addressing = Addressing::none;
  WaitQueue queue = WaitQueue::load;  // where its result, or its effect on memory, is waited for
  WaitQueue lds_queue = WaitQueue::load;  // the same for its LDS side, which differs only for FLAT
  u16 raises = 0;                         // a bit for each queue that it joins
  // With whom an access to global memory is coherent without a cache operation; or up to where a
  // cache operation reaches. With CacheControl::bypass_bits, every store reaches the device.
  Scope scope = Scope::wave;
  bool has_cache_bits = false;   // of any kind, as a volatile access has
  bool reaches_cluster = false;  // its scope is the shader engine, or wider
  bool non_temporal = false;
  bool offset_in_sgpr = false;  // a buffer's scalar offset is a register
  i32 offset = 0;               // the constant part of its address

  // Of an atomic.
  bool returns = false;   // the old value
  bool compares = false;  // a compare-and-swap
  bool on_floats = false;
  bool rounds = false;  // it adds floats

  // Of a cache operation.
  bool writes_back = false;
  bool invalidates = false;

  // Of a wait: how many operations of each queue it may leave outstanding, or kAnyNumber.
  std::array<u8, kQueues> leaves{};

  [[nodiscard]] bool joins(WaitQueue joined) const { return (raises >> index_of(joined) & 1) != 0; }
  [[nodiscard]] bool is_access() const { return addressing != Addressing::none; }
  [[nodiscard]] bool is_transfer() const {
    return role == Role::load_to_lds || role == Role::store_from_lds;
  }
};

}  // namespace wavecheck::wave

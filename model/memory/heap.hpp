// The blocks that kernels allocate and free while they run. Any thread may call it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <shared_mutex>
#include <string>
#include <vector>

#include "model/memory/address_space.hpp"
#include "model/memory/slab.hpp"

namespace wavecheck::memory {

// No address is used twice, so a use after free is found however late it comes. Only within a slab
// does the device library use addresses again.
class Heap {
 public:
  static constexpr u64 kBegin = kDeviceEnd - (u64{1} << 44);
  // The device library finds the start of a slab by rounding down.
  static constexpr u64 kAlignment = Slab::kBytes;

  explicit Heap(bool track_definedness) : track_definedness_(track_definedness) {}

  static bool spans(u64 address) { return address >= kBegin && address < kDeviceEnd; }

  // Throws std::bad_alloc, or std::length_error when the addresses have run out.
  u64 allocate(MemoryKind kind, u64 size, std::string name);
  // False if no live block starts here.
  bool free(u64 address);
  // The slab that holds this address. A block becomes one when this first finds it set up as one.
  // From then on its header and each of its small blocks are allocations of their own.
  std::optional<Slab> slab_at(u64 address);
  // A thread may be in the middle of an access when another frees the block. So it takes a pin
  // before it looks a block up, and the storage of what is freed from then on outlives the pin.
  [[nodiscard]] std::shared_ptr<const void> pin() const;
  // While no wave runs: releases what freed blocks still hold.
  void release_freed();
  [[nodiscard]] u64 live_bytes() const;

  // As in AddressSpace.
  [[nodiscard]] const Allocation* find(u64 address) const;
  [[nodiscard]] AddressSpace::Neighbour nearest(u64 address) const;

 private:
  struct Block {
    Allocation allocation;
    std::shared_ptr<Storage> data;
    std::shared_ptr<MemoryShadow> shadow;
  };
  using Table = std::map<u64, Block>;
  struct DividedSlab {
    Slab slab;
    std::shared_ptr<Storage> data;
    std::string name;
  };
  // The storage of the blocks that were freed during some time. A pin is a pointer to one.
  struct Quarantine {
    std::vector<std::shared_ptr<const void>> storage;
    u64 bytes = 0;
    std::shared_ptr<Quarantine> next;
  };

  [[nodiscard]] const Allocation* find_live(u64 address) const;
  const Allocation* add_small_block(u64 address) const;
  void retire(Table::node_type node);
  void begin_quarantine();

  bool track_definedness_;
  mutable std::shared_mutex mutex_;
  // A small block enters `live_` when it is first looked up.
  mutable Table live_;
  mutable std::map<u64, Allocation> freed_;  // for messages
  std::map<u64, DividedSlab> slabs_;
  // Workers keep pointers to allocations, so a freed one stays here, marked as such.
  std::vector<Table::node_type> retired_;
  std::shared_ptr<Quarantine> quarantine_ = std::make_shared<Quarantine>();
  std::vector<std::weak_ptr<Quarantine>> earlier_quarantines_;
  u64 live_bytes_ = 0;
  u64 cursor_ = kBegin + kAlignment;
};

}  // namespace wavecheck::memory

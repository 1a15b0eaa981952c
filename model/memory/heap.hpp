// The blocks that kernels allocate and free while they run. Any thread may call it.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <shared_mutex>
#include <string>
#include <vector>

#include "model/memory/address_space.hpp"

namespace wavecheck::memory {

// No address is used twice, so a use after free is found however late it comes.
class Heap {
 public:
  static constexpr u64 kBegin = kDeviceEnd - (u64{1} << 44);
  // The device library finds the start of a slab, which is this large, by rounding down.
  static constexpr u64 kAlignment = u64{2} << 20;

  explicit Heap(bool track_definedness) : track_definedness_(track_definedness) {}

  static bool spans(u64 address) { return address >= kBegin && address < kDeviceEnd; }

  // Throws std::bad_alloc, or std::length_error when the addresses have run out.
  u64 allocate(MemoryKind kind, u64 size, std::string name);
  // False if no live block starts here.
  bool free(u64 address);
  // Between launches: releases what freed blocks still hold.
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

  bool track_definedness_;
  mutable std::shared_mutex mutex_;
  Table live_;
  std::map<u64, Allocation> freed_;  // for messages
  // Workers keep pointers to allocations until the launch ends. So a freed block stays, with a
  // size of zero, which no access fits.
  std::vector<Table::node_type> retired_;
  // A worker may be in the middle of an access that races with the free, so the storage of the
  // latest stays too.
  std::size_t first_with_storage_ = 0;
  std::deque<u64> retired_sizes_;
  u64 retired_bytes_ = 0;
  u64 live_bytes_ = 0;
  u64 cursor_ = kBegin + kAlignment;
};

}  // namespace wavecheck::memory

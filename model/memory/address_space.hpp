// Global memory: every address that a kernel may touch belongs to one allocation in this table.
#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "model/memory/origin.hpp"

namespace wavecheck::memory {

class Heap;
class MemoryShadow;
class Parts;
class Storage;

enum class MemoryKind {
  device,  // at an address that the host cannot have: from 2^47 up to 2^48
  pinned,  // this and the next two have the same address on the host and the device
  managed,
  registered,    // the program's own memory
  code,          // a loaded code object, with its globals
  runtime,       // kernel arguments and the like; addressed like device memory
  grid_barrier,  // likewise: the state of a cooperative launch, whose counter orders its waves
};

struct Allocation {
  static constexpr u32 kOfHost = ~u32{0};

  u64 address = 0;
  u64 size = 0;
  MemoryKind kind = MemoryKind::device;
  std::string name;                // for reports, such as "hipMalloc #3"
  std::byte* data = nullptr;       // readable up to the next multiple of 8 bytes
  MemoryShadow* shadow = nullptr;  // null: all of it is always defined
  bool writable = true;            // by kernels
  Parts* parts = nullptr;          // if it is divided into variables, blocks or mappings

  // Whether the host's own loads and stores reach it.
  [[nodiscard]] bool is_on_host() const {
    return kind == MemoryKind::pinned || kind == MemoryKind::managed ||
           kind == MemoryKind::registered;
  }
  u32 device = kOfHost;      // the GPU that holds it, if others need peer access to it
  u64 shared_with = 0;       // a bit for each GPU that may access it even without that
  bool is_exported = false;  // other processes have mapped it too

  // Set for a block of the kernels' heap, which other threads may still have in their caches.
  mutable bool freed = false;

  [[nodiscard]] bool is_freed() const {
    return std::atomic_ref(freed).load(std::memory_order_relaxed);
  }
  [[nodiscard]] bool holds(u64 first, u64 bytes) const {
    return first - address <= size && bytes <= size - (first - address);
  }
};

constexpr u64 kDeviceBegin = u64{1} << 47;
constexpr u64 kDeviceEnd = u64{1} << 48;
// Code for gfx1201 extends the sign of a 48-bit program counter, so code lies below 2^47: where
// Linux puts nothing, whichever way its mappings grow.
constexpr u64 kCodeBegin = u64{3} << 44;
constexpr u64 kCodeEnd = u64{4} << 44;

constexpr bool is_device_address(u64 address) {
  return address >= kDeviceBegin || (address >= kCodeBegin && address < kCodeEnd);
}

// The table does not change while a launch runs, so that workers read it without a lock.
//
// Device addresses depend on the sequence of calls alone. They are handed out in rising order, so
// a freed one comes back only after the range has wrapped. Neighbours are 16 GiB apart while there
// are under 4,096 allocations, and closer after that.
class AddressSpace {
 public:
  struct Neighbour {
    const Allocation* allocation = nullptr;
    bool freed = false;  // and so without data
  };

  // With `track_definedness`, device memory has a shadow and starts undefined. The variables of a
  // module have one too.
  explicit AddressSpace(bool track_definedness = false);

  // Zeros, which cost nothing until they are touched. Throws std::bad_alloc.
  const Allocation& allocate(MemoryKind kind, u64 size, std::string name, bool writable = true);
  // As allocate, at the address that it had in a saved launch, which may be a card's or a host's.
  // Null if the range overlaps an allocation.
  const Allocation* allocate_at(u64 address, MemoryKind kind, u64 size, std::string name,
                                bool writable = true);
  // Device memory on whole pages of its own, which mappings.hpp can replace. `alignment` is a power
  // of two.
  const Allocation& allocate_pages(u64 size, u64 alignment, std::string name);
  // Null if the range overlaps an allocation.
  const Allocation* register_host(std::byte* data, u64 size, std::string name,
                                  bool writable = true);
  // Makes the program's own memory device memory, which starts undefined. With `keeps_address` it
  // must overlap no allocation. Without, it gets a device address that is equal modulo 16.
  const Allocation& adopt(std::span<std::byte> data, std::string name, bool keeps_address);
  // Takes the first address of a live allocation.
  void rename(u64 address, std::string name);
  // Gives the live allocation that starts here its parts.
  Parts& divide(u64 address, std::shared_ptr<Parts> parts);
  // Likewise. Sets its Allocation::device and Allocation::shared_with.
  void set_access(u64 address, u32 device, u64 shared_with);
  // Likewise, of device memory. From now on its bytes are those of `mapping`, which other processes
  // may write too. So they all count as defined.
  void export_to(u64 address, std::shared_ptr<std::byte> mapping);
  // Makes the bytes from `offset` on an allocation of their own, which is freed separately.
  // They count as defined.
  const Allocation& split(u64 address, u64 offset, std::string name, bool writable);
  // Takes the first address of a live allocation.
  void free(u64 address);

  // The live allocation that holds this byte, or null.
  [[nodiscard]] const Allocation* find(u64 address) const;
  // The live allocation that starts here, even an empty one, or null.
  [[nodiscard]] const Allocation* starting_at(u64 address) const;
  // The live allocations that start in the range, in order.
  [[nodiscard]] std::vector<const Allocation*> starting_in(u64 begin, u64 end) const;
  // The live or lately freed allocation that an access at this address most likely meant, if any.
  [[nodiscard]] Neighbour nearest(u64 address) const;
  // Whether this is the program's own memory (registered or not), whose bounds are unknown here.
  [[nodiscard]] bool is_program_memory(u64 address) const;
  // Whether a copy or fill may touch this range.
  [[nodiscard]] bool host_may_access(u64 address, u64 bytes, bool writes) const;

  // The host's writes, which keep the shadow in step. The caller has checked the ranges.
  void copy(u64 destination, u64 source, u64 bytes);
  void fill(u64 destination, std::span<const std::byte> pattern, u64 count);

  // What kernels allocate. find, nearest, copy and fill know its blocks too.
  [[nodiscard]] Heap& heap() const { return *heap_; }

  // Of the undefined bits in all memories and registers of the device.
  [[nodiscard]] Origins& origins() const { return origins_; }

 private:
  struct Entry {
    Allocation allocation;
    std::shared_ptr<Storage> data;
    std::shared_ptr<MemoryShadow> shadow;
    std::shared_ptr<std::byte> exported;
    std::shared_ptr<Parts> parts;
  };
  using Table = std::map<u64, Entry>;

  struct Range {
    u64 begin;
    u64 end;
    u64 cursor = begin;
  };

  u64 place(Range& range, u64 size, u64 alignment = 1);
  const Allocation& insert(Entry entry);
  void forget_freed(Table::iterator record);

  bool track_definedness_;
  std::shared_ptr<Heap> heap_;
  mutable Origins origins_;
  Table live_;
  Table freed_;
  std::deque<u64> freed_order_;
  u64 freed_host_bytes_ = 0;
  Range data_{kDeviceBegin, kDeviceEnd};
  Range code_{kCodeBegin, kCodeEnd};
};

}  // namespace wavecheck::memory

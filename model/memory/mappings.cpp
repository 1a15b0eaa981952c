#include "model/memory/mappings.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

#include "model/memory/memory_shadow.hpp"
#include "model/memory/poison.hpp"

namespace wavecheck::memory {
namespace {

void replace_pages(std::byte* data, u64 size, int sharing) {
  if (mmap(data, size, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE,
           -1, 0) == MAP_FAILED)
    throw std::bad_alloc();
}

void make_unwritten(MemoryShadow& shadow, u64 offset, u64 bytes) {
  shadow.made_floats().clear(offset, bytes);
  const u64 first = shadow.find_defined(offset, offset + bytes);
  if (first == offset + bytes && offset >= shadow.defined_below()) return;
  shadow.set(offset, 1, 0xff, kOwnMemory);
  std::memset(shadow.marks() + offset, static_cast<u8>(~shadow.defined_marks()), bytes);
}

// Only which bytes are defined goes along, and not why the others are not.
void move_shadow(MemoryShadow* to, u64 to_offset, const MemoryShadow* from, u64 offset, u64 bytes) {
  if (to == nullptr) return;
  make_unwritten(*to, to_offset, bytes);
  for (u64 at = offset, end = offset + bytes; (at = from->find_defined(at, end)) < end;) {
    const u64 past = std::max(from->find_undefined(at, end), at + 1);
    to->define(to_offset + (at - offset), past - at);
    at = past;
  }
}

}  // namespace

const Allocation& reserve_addresses(AddressSpace& memory, u64 size, u64 alignment,
                                    std::string name) {
  const Allocation& reservation = memory.allocate_pages(size, alignment, std::move(name));
  memory.divide(reservation.address, std::make_shared<Parts>(Parts::Kind::mappings));
  return reservation;
}

Backing::Backing(AddressSpace& memory, u64 size, std::string name)
    : memory_(memory), allocation_(memory.allocate_pages(size, 1, std::move(name))) {
  // Shared pages cannot borrow their set bits from a file, as those of other memory do.
  constexpr u64 kLargestPoisoned = u64{8} << 20;
  try {
    replace_pages(allocation_.data, size, MAP_SHARED);
  } catch (const std::bad_alloc&) {
    memory.free(allocation_.address);
    throw;
  }
  const Poison poison(allocation_.data, std::min(size, kLargestPoisoned), false);
}

void Backing::map(u64 address, u64 size) {
  const Allocation& reservation = *memory_.find(address);
  const u64 offset = address - reservation.address;
  // With an old size of zero, this makes another mapping of the same shared pages.
  if (mremap(allocation_.data, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, reservation.data + offset) ==
      MAP_FAILED)
    throw std::bad_alloc();
  reservation.parts->add({address, size, "the mapping of " + allocation_.name});
  mappings_.push_back(address);
  if (mappings_.size() == 1)
    return move_shadow(reservation.shadow, offset, allocation_.shadow, 0, size);

  // A store through one mapping does not reach the shadow of another, so all count as defined.
  for (const u64 start : mappings_) {
    const Allocation& holder = *memory_.find(start);
    Part& mapping = *holder.parts->find(start);
    mapping.backing = &allocation_;
    holder.parts->has_aliases = true;
    if (holder.shadow != nullptr) holder.shadow->define(start - holder.address, mapping.size);
  }
}

void Backing::unmap(u64 address) {
  const Allocation& reservation = *memory_.find(address);
  const u64 offset = address - reservation.address, size = reservation.parts->find(address)->size;
  replace_pages(reservation.data + offset, size, MAP_PRIVATE);
  move_shadow(allocation_.shadow, 0, reservation.shadow, offset, size);
  reservation.parts->release(address);
  std::erase(mappings_, address);
}

}  // namespace wavecheck::memory

// Virtual memory: a mapping is apart from its backing.
//
// A reservation is one allocation, whose parts are its mappings. The host's pages of a backing are
// mapped into it, so an access may run from one mapping into the next, and two mappings of one
// backing hold the same bytes. A backing is an allocation too, whose address no program knows.
#pragma once

#include <string>
#include <vector>

#include "model/memory/parts.hpp"

namespace wavecheck::memory {

constexpr u64 kMappingGranularity = 4096;

// Sizes and addresses are multiples of the granularity. All of these may throw std::bad_alloc.
const Allocation& reserve_addresses(AddressSpace& memory, u64 size, u64 alignment,
                                    std::string name);

// Its allocation is freed as any other, once nothing maps it.
class Backing {
 public:
  Backing(AddressSpace& memory, u64 size, std::string name);

  // Maps its first bytes into a reservation, where nothing is mapped. No GPU has access yet.
  void map(u64 address, u64 size);
  // Takes the address of one of its mappings.
  void unmap(u64 address);

  [[nodiscard]] const Allocation& allocation() const { return allocation_; }
  [[nodiscard]] std::size_t mapping_count() const { return mappings_.size(); }

 private:
  AddressSpace& memory_;
  const Allocation& allocation_;
  std::vector<u64> mappings_;
};

}  // namespace wavecheck::memory

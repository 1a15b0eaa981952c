// A swizzle for accesses of which only the addresses are known, as those of a traced kernel are.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/layout/lds/banks.hpp"

namespace wavecheck::layout {

struct SeenAccess {
  const BankModel* model;
  std::vector<std::int64_t> addresses;  // as group_cycles takes them
  std::int64_t times = 1;
};

// Moves byte b to b ^ (b / row_bytes % phases * vector_bytes). All three are powers of two.
struct AddressSwizzle {
  std::int64_t row_bytes = 1, phases = 1, vector_bytes = 1;

  [[nodiscard]] std::int64_t operator()(std::int64_t byte) const {
    return byte ^ (byte / row_bytes % phases * vector_bytes);
  }
};

struct BankCost {
  std::int64_t cycles = 0, conflicts = 0;
  std::int64_t ways = 0;  // the most cycles that one lane group takes
};

BankCost cost_of(std::span<const SeenAccess> accesses, const AddressSwizzle& swizzle = {});

// The one with the fewest conflicts that keeps each lane's bytes together. Nothing unless it has
// fewer than the accesses have now.
std::optional<AddressSwizzle> search_address_swizzles(std::span<const SeenAccess> accesses);

}  // namespace wavecheck::layout

#include "model/layout/lds/address_swizzle.hpp"

#include <algorithm>

namespace wavecheck::layout {

using std::int64_t;

BankCost cost_of(std::span<const SeenAccess> accesses, const AddressSwizzle& swizzle) {
  BankCost cost;
  for (const SeenAccess& access : accesses) {
    std::vector<int64_t> moved = access.addresses;
    for (int64_t& address : moved)
      if (address >= 0) address = swizzle(address);
    for (const std::vector<int>& group : access.model->lane_groups) {
      const int64_t cycles = group_cycles(*access.model, group, moved);
      cost.cycles += access.times * cycles;
      cost.conflicts += access.times * std::max<int64_t>(cycles - 1, 0);
      cost.ways = std::max(cost.ways, cycles);
    }
  }
  return cost;
}

std::optional<AddressSwizzle> search_address_swizzles(std::span<const SeenAccess> accesses) {
  int64_t narrowest_vector = kBankBytes, line_bytes = 0, end = 0;
  for (const SeenAccess& access : accesses) {
    line_bytes = std::max(line_bytes, access.model->banks * kBankBytes);
    for (const int64_t address : access.addresses) {
      if (address < 0) continue;
      const int64_t last = address + access.model->bytes - 1;
      end = std::max(end, last + 1);
      while (address / narrowest_vector != last / narrowest_vector) narrowest_vector *= 2;
    }
  }

  std::optional<AddressSwizzle> best;
  int64_t fewest = cost_of(accesses).conflicts;
  for (int64_t phases = 2; phases * narrowest_vector <= line_bytes; phases *= 2) {
    for (int64_t vector = narrowest_vector; phases * vector <= line_bytes; vector *= 2) {
      for (int64_t row = phases * vector; row < end && fewest != 0; row *= 2) {
        const int64_t conflicts = cost_of(accesses, {row, phases, vector}).conflicts;
        if (conflicts < fewest) best = {row, phases, vector};
        fewest = std::min(fewest, conflicts);
      }
    }
  }
  return best;
}

}  // namespace wavecheck::layout

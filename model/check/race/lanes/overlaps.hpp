// Finds the lanes of one store that write the same bytes.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "model/wave/interface/observer.hpp"

namespace wavecheck::check::race {

struct Overlap {
  u32 offset;  // from the access's base
  u32 bytes;
  wave::LaneMask lanes;
  u32 first_lane, second_lane;  // two of those; if any values differ, theirs do
  bool values_differ;
};

struct LaneSpread {
  bool are_aligned;       // so two lanes overlap wholly or not at all
  bool have_own_columns;  // if memory is cut into rows of 64 elements
};

class OverlapFinder {
 public:
  OverlapFinder();

  // Until the next call. The store's values must be known.
  std::span<const Overlap> find(const wave::Access& store) {
    if (store.contiguous || (store.lanes & (store.lanes - 1)) == 0) return {};
    return find_among_scattered(store);
  }

 private:
  std::span<const Overlap> find_among_scattered(const wave::Access& store);
  bool may_have_equal_offsets(const wave::Access& store);
  void find_equal_offsets(const wave::Access& store);
  void find_by_sorting(const wave::Access& store);

  // Compiled for the host's CPU level.
  LaneSpread (*spread_of_)(const wave::Access&);
  std::array<u8, 16384> claims_{};
  std::vector<Overlap> found_;
};

}  // namespace wavecheck::check::race

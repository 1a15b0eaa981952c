// From who was seen to hold each element of a tile, to the encoding that says so.
//
// If thread t holds row 2 * (t / 4) + y of column t % 4, then the first elements of the threads go
// (0,0) (0,1) (0,2) (0,3) (2,0) ...: a digit of radix 4 steps along the columns by 1, and the next
// along the rows by 2. A thread's own elements give the digit y, which steps along the rows by 1.
#pragma once

#include <optional>
#include <vector>

#include "model/layout/tile/distribution.hpp"

namespace wavecheck::layout {

struct SeenTile {
  Index lengths;
  std::int64_t waves = 1, lanes = 1;
  // For each element, row-major, the threads that were seen with it. A thread that was seen with
  // none is taken to hold a copy, as those do that leave a store to another.
  std::vector<std::vector<std::int64_t>> threads;
};

// Nothing if no distribution has this pattern. The order of a thread's elements cannot be seen, so
// its slots are row-major.
std::optional<Distribution> recover_distribution(const SeenTile& seen);

struct Misfit {
  Index element;
  std::optional<std::int64_t> thread;  // which does not hold it; empty if nobody was seen with it
};

// The first element that contradicts the distribution, whose lengths are those of the tile.
std::optional<Misfit> first_misfit(const SeenTile& seen, const Distribution& distribution);

}  // namespace wavecheck::layout

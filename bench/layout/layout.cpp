// Points a second of a grid remap and of a distribution, each beside the loop one would write by
// hand. Every loop hashes its points in order, so none can be skipped and both sides must agree.
#include <algorithm>
#include <cstdio>

#include "bench/measure.hpp"
#include "model/layout/grid/grid.hpp"
#include "model/layout/tile/distribution.hpp"

namespace wavecheck::bench {
namespace {

using namespace layout;
using Hash = std::uint64_t;

constexpr int kRepeats = 9;

// Keeps a value from the optimiser: a kernel's sizes are arguments, and a library's are data.
int opaque(int value) {
  asm volatile("" : "+r"(value));
  return value;
}

Hash mix(Hash hash, std::int64_t row, std::int64_t column) {
  return hash * 5 + static_cast<Hash>(row << 16 ^ column);
}

template <class ByLibrary, class ByHand>
bool compare(const char* name, double points, ByLibrary by_library, ByHand by_hand) {
  double library = HUGE_VAL, hand = HUGE_VAL;
  Hash library_hash = 0, hand_hash = 0;
  for (int i = 0; i < kRepeats; ++i) {
    library = std::min(library, timed([&] { library_hash += by_library(); }).cpu);
    hand = std::min(hand, timed([&] { hand_hash += by_hand(); }).cpu);
  }
  std::printf("%-13s %6.0f M points/s   by hand %6.0f M points/s   ratio %.2f%s\n", name,
              points / library / 1e6, points / hand / 1e6, hand / library,
              library_hash == hand_hash ? "" : "   MISMATCH");
  return library_hash == hand_hash;
}

bool compare_remaps() {
  const int rows = opaque(4099), columns = opaque(3001), wgm = opaque(8), chiplets = opaque(8),
            chunk = opaque(64);
  const int count = rows * columns;
  const auto by_library = [&] {
    const GridRemap remap({opaque(rows), columns}, {wgm, chiplets, chunk});
    Hash hash = 0;
    for (int workgroup = 0; workgroup < count; ++workgroup) {
      const Tile tile = remap(workgroup);
      hash = mix(hash, tile.row, tile.column);
    }
    return hash;
  };
  const auto by_hand = [&] {
    const int block = opaque(chiplets) * chunk, tail = count / block * block, band = wgm * columns;
    Hash hash = 0;
    for (int workgroup = 0; workgroup < count; ++workgroup) {
      const int turn = workgroup / chiplets;
      const int id = workgroup < tail
                         ? turn / chunk * block + workgroup % chiplets * chunk + turn % chunk
                         : workgroup;
      const int first = id / band * wgm, height = std::min(wgm, rows - first);
      hash = mix(hash, first + id % band % height, id % band / height);
    }
    return hash;
  };
  return compare("remap", count, by_library, by_hand);
}

// A 128x64 block of 32x32 MFMA results, in 2x2 waves.
bool compare_distributions() {
  constexpr int kTiles = 2000, kThreads = 256, kSlots = 32;
  const Distribution block({{},
                            {{2, 2, 4, 2, 4}, {2, 32}},
                            {{{1, 1}, {2, 0}}, {{1, 3}, {2, 1}}},
                            {{1, 0}, {1, 2}, {1, 4}}});
  const auto over_tiles = [](auto visit) {
    Hash hash = 0;
    for (int tile = 0; tile < kTiles; ++tile)
      for (int thread = 0; thread < kThreads; ++thread)
        for (int slot = 0; slot < kSlots; ++slot) hash = visit(hash, opaque(thread), opaque(slot));
    return hash;
  };
  const auto by_library = [&](Hash hash, int thread, int slot) {
    return mix(hash, block.coordinate({thread, slot}, 0), block.coordinate({thread, slot}, 1));
  };
  const auto by_hand = [](Hash hash, int thread, int slot) {
    const int wave = thread / 64, lane = thread % 64;
    return mix(hash, slot / 16 * 64 + wave / 2 * 32 + slot / 4 % 4 * 8 + lane / 32 * 4 + slot % 4,
               wave % 2 * 32 + lane % 32);
  };
  return compare(
      "distribution", kTiles * kThreads * kSlots, [&] { return over_tiles(by_library); },
      [&] { return over_tiles(by_hand); });
}

}  // namespace
}  // namespace wavecheck::bench

int main() try {
  const bool remaps_agree = wavecheck::bench::compare_remaps();
  return wavecheck::bench::compare_distributions() && remaps_agree ? 0
                                                                   : wavecheck::bench::kMismatch;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return wavecheck::bench::kCannotRun;
}

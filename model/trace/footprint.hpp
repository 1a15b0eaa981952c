// Who touched each element of a buffer, and how a launch used LDS.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "model/finding/filter.hpp"
#include "model/saved/launch.hpp"
#include "model/trace/recording.hpp"

namespace wavecheck::trace {

struct Toucher {
  Workgroup workgroup;
  u32 wave, lane;

  auto operator<=>(const Toucher&) const = default;
};

// A row-major tile of elements in a buffer.
struct Tile {
  u64 address = 0;
  u64 rows = 1, columns = 1;
  u64 stride = 1;  // in elements, from one row to the next
  u32 element_bytes = 4;
};

struct Footprint {
  u32 wave_size = 0;
  u32 waves = 0;  // of a whole workgroup
  // For each element, those that touched it, once each and in the order in which they first did.
  std::vector<std::vector<Toucher>> touchers;
};

// Atomics count as both reads and writes.
Footprint footprint_of(const saved::Launch& launch, const Tile& tile, bool of_reads);

// The bytes that the first workgroup to touch the buffer touches in it, as rising runs of first
// address and end.
std::map<u64, u64> first_workgroups_bytes(const saved::Launch& launch, const saved::Buffer& buffer,
                                          bool of_reads);

// The accesses of one LDS instruction of the first workgroup.
struct LdsUse {
  finding::Location location;
  bool writes = false;
  u32 bytes = 0;
  // Each has an address for each lane, or -1; with how often it was made.
  std::map<std::vector<i64>, u64> patterns;
};

// In the order of the code. Transfers to and from global memory are left out, since they do not use
// the banks lane by lane.
std::vector<LdsUse> lds_uses_of(const saved::Launch& launch, const finding::Filter& filter);

}  // namespace wavecheck::trace

// A fixed pattern of lanes, as the host's vector shuffles.
#pragma once

#include <array>
#include <optional>

#include "model/wave/alu/permute.hpp"

namespace wavecheck::wave {

class LaneShuffle {
 public:
  // Gives nothing if any eight neighbours read from more than two groups of eight. Otherwise the
  // host needs AVX2 to apply it.
  static std::optional<LaneShuffle> of(const LanePattern& pattern, u32 lane_count);

  // For all lanes. The rows may be the same.
  void apply(u32* dst, const u32* source) const;

 private:
  static constexpr u32 kWidth = 8;

  struct Group {
    std::array<u32, kWidth> picks{};  // a place in a source group; the top bit chooses the second
    std::array<u32, kWidth> kept{};   // zero for a lane that reads none
    std::array<u32, 2> sources{};     // their first lanes
  };

  template <u32 Count>
  [[gnu::target(WAVECHECK_AVX2)]] static void apply(const Group* groups, u32* dst,
                                                    const u32* source);

  std::array<Group, kMaxLanes / kWidth> groups_;
  u32 lane_count_ = 0;
};

}  // namespace wavecheck::wave

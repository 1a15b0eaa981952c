// Which bytes an access touches, without a look at each lane.
//
// The accesses of a tile kernel repeat a few patterns at other places. Here two rows of 32 floats,
// 4,000 bytes apart, are read at offset 512:
//
//   offsets   512 516 ... 636 4512 4516 ... 4636
//   Extent    lowest 512, bytes 4128, and a Shape with the runs [0, 128) and [4000, 4128)
//
// The Shape is worked out once. Knowing it again costs one vectorised comparison.
#pragma once

#include <array>
#include <bit>
#include <deque>
#include <vector>

#include "model/wave/base/lanes.hpp"
#include "model/wave/interface/observer.hpp"

namespace wavecheck::check::race {

struct Run {
  u32 begin, end;
};

// The runs of any access, in the order of its lanes, counted from the offset `lowest`.
std::span<const Run> runs_of(const wave::Access& access, u32 lowest,
                             std::span<Run, wave::kMaxLanes> storage);

struct Shape {
  alignas(32) std::array<u32, wave::kMaxLanes> distances{};  // from the offset of the first lane
  wave::LaneMask lanes = 0;
  u32 lane_bytes = 0;
  u32 below = 0;  // how far the lowest byte lies before the first lane's
  u32 span = 0;   // from the lowest byte to the highest
  u32 hash = 0;
  u64 serial = 0;         // no other shape of the same Shapes ever has it
  bool overlaps = false;  // some lanes share bytes
  std::vector<Run> runs;  // from the lowest byte; in order, and apart

  // AccessLog's copy of the runs, and when it was made.
  mutable const Run* logged_runs = nullptr;
  mutable u64 logged_in_turn = 0;

  // `first` is the offset of the access's first lane.
  [[nodiscard]] WAVECHECK_INLINE bool fits(const wave::Access& access, u32 first) const {
    if (lanes != access.lanes || lane_bytes != access.bytes) return false;
    const u32* offsets = access.offsets.data();
    u32 differences = 0;
    if (lanes == ~wave::LaneMask{0}) {
      for (u32 lane = 0; lane < wave::kMaxLanes; ++lane)
        differences |= (offsets[lane] - distances[lane]) ^ first;
      return differences == 0;
    }
    if (lanes == ~0U) {
      for (u32 lane = 0; lane < wave::kLaneBlock; ++lane)
        differences |= (offsets[lane] - distances[lane]) ^ first;
      return differences == 0;
    }
    wave::for_all_lanes(lanes >> wave::kLaneBlock != 0 ? wave::kMaxLanes : u32{wave::kLaneBlock},
                        lanes, [&](std::size_t lane, u32 on) {
                          differences |= ((offsets[lane] - distances[lane]) ^ first) & on;
                        });
    return differences == 0;
  }
};

struct Extent {
  const Shape* shape = nullptr;  // null if the lanes follow one another
  u32 lowest = 0;                // as an offset of the access
  u32 bytes = 0;                 // from there to the highest

  // If not, only the access itself says where its lanes are.
  [[nodiscard]] bool is_known() const { return bytes != 0; }
  [[nodiscard]] bool has_lanes_apart() const {
    return is_known() && (shape == nullptr || !shape->overlaps);
  }
  // Gives back the offsets of the access that it was made of.
  void fill(std::span<u32, wave::kMaxLanes> offsets, wave::LaneMask lanes, u32 lane_bytes) const;
};

class Shapes {
 public:
  Shapes();

  // Ends the life of all earlier extents.
  void begin_workgroup() {
    if (shapes_.size() == kMostShapes) clear();
  }

  WAVECHECK_INLINE Extent extent_of(const wave::Site& site, const wave::Access& access) {
    return is_run(access) ? extent_of_run(access) : extent_of_shape(site, access);
  }

  // Whether the lanes follow one another, with none missing.
  WAVECHECK_INLINE static bool is_run(const wave::Access& access) {
    // Adding the lowest lane to a run of them carries through all.
    const wave::LaneMask lanes = access.lanes, lowest = lanes & (0 - lanes);
    return ((access.contiguous ? lanes + lowest : ~lowest) & lanes) == 0;
  }
  WAVECHECK_INLINE static Extent extent_of_run(const wave::Access& access) {
    const u32 first = wave::first_lane(access.lanes);
    const u32 count = static_cast<u32>(std::bit_width(access.lanes)) - first;
    return {nullptr, access.offsets[first], count * access.bytes};
  }
  WAVECHECK_INLINE Extent extent_of_shape(const wave::Site& site, const wave::Access& access) {
    const u32 first = access.offsets[wave::first_lane(access.lanes)];
    allowance_ += allowance_ < kFullAllowance ? 1 : 0;
    constexpr u64 kWaveStep = 389;
    const u64 source = site.operation.address / 4 + site.wave.wave * kWaveStep;
    const Shape*& shape = latest_[source % kSources];
    if (shape == nullptr || !shape->fits(access, first)) shape = look_up(access, source);
    // Distances are compared modulo 2^32, so the shape may not fit where the access is.
    if (shape == nullptr || first < shape->below ||
        u64{first} - shape->below + shape->span > kWindow)
      return {};
    return {shape, first - shape->below, shape->span};
  }

 private:
  static constexpr u64 kWindow = u64{1} << 32;
  static constexpr std::size_t kMostShapes = 2048, kSources = 2048;
  // Random offsets never repeat, and must not be worked out each time. So a new shape takes this
  // much from an allowance, to which each search adds one.
  static constexpr u32 kPrice = 128, kFullAllowance = 256 * kPrice;

  const Shape* look_up(const wave::Access& access, u64 source);
  const Shape* add(const wave::Access& access, u64 source);
  void index(const Shape& shape);
  void clear();

  // Compiled for the host's CPU level.
  const Shape* (*find_)(const wave::Access&, std::span<const Shape* const> slots, bool& has_room);
  std::deque<Shape> shapes_;
  std::vector<const Shape*> slots_ = std::vector<const Shape*>(64);  // a hash table
  // By source: a hash of the instruction and the wave, which mostly have the same shape again.
  std::array<const Shape*, kSources> latest_{};
  std::array<u8, kSources> failures_{};  // to find a shape, in a row
  std::array<u16, 4096> refused_{};      // a cache of the hashes of accesses that got no shape
  u64 serials_ = 0;
  u32 allowance_ = kFullAllowance;
};

}  // namespace wavecheck::check::race

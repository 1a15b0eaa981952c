#include "model/check/race/shapes.hpp"

#include <algorithm>

namespace wavecheck::check::race {
namespace {

using wave::kLaneBlock;
using wave::kMaxLanes;
using wave::LaneMask;

constexpr u64 kWindow = u64{1} << 32;
constexpr std::size_t kMostProbes = 8;

// Tile layouts are linear in the bits of the lane's number, so a lane for each bit nearly tells
// them apart.
WAVECHECK_INLINE u32 hash_of(const wave::Access& access, u32 first) {
  constexpr u64 kSpread = 0x9e3779b97f4a7c15;
  const LaneMask lanes = access.lanes;
  const u32 last = access.offsets[static_cast<u32>(std::bit_width(lanes)) - 1];
  u64 hash = lanes + (u64{last - first} << 8) + access.bytes;
  for (u32 lane = 1; lane < kMaxLanes; lane *= 2)
    hash = std::rotl(hash, 9) + (wave::has_lane(lanes, lane) ? access.offsets[lane] - first : 0);
  return static_cast<u32>(hash * kSpread >> 32);
}

WAVECHECK_INLINE bool has_shape(const wave::Access& access, u32 first, const Shape& shape) {
  if (shape.lanes != access.lanes || shape.lane_bytes != access.bytes) return false;
  const u32* offsets = access.offsets.data();
  const u32* distances = shape.distances.data();
  u32 differences = 0;
  for (u32 block = 0; block < kMaxLanes; block += kLaneBlock) {
    const auto lanes = static_cast<u32>(access.lanes >> block);
    if (lanes == ~0U) {
      for (u32 lane = 0; lane < kLaneBlock; ++lane)
        differences |= (offsets[lane] - distances[lane]) ^ first;
    } else if (lanes != 0) {
      wave::for_all_lanes(kLaneBlock, lanes, [&](std::size_t lane, u32 on) {
        differences |= ((offsets[lane] - distances[lane]) ^ first) & on;
      });
    }
    offsets += kLaneBlock;
    distances += kLaneBlock;
  }
  return differences == 0;
}

// Null if none has it. That sets `has_room` if a shape could be added for it.
WAVECHECK_INLINE const Shape* find_shape(const wave::Access& access,
                                         std::span<const Shape* const> slots, bool& has_room) {
  const u32 first = access.offsets[wave::first_lane(access.lanes)];
  const u32 hash = hash_of(access, first);
  for (std::size_t probe = 0; probe < kMostProbes; ++probe) {
    const Shape* shape = slots[(hash + probe) & (slots.size() - 1)];
    has_room = shape == nullptr;
    if (has_room || (shape->hash == hash && has_shape(access, first, *shape))) return shape;
  }
  return nullptr;
}

}  // namespace

Shapes::Shapes() : find_(wave::kPerLevel<find_shape>[wave::best_cpu_level()]) {}

void Extent::fill(std::span<u32, kMaxLanes> offsets, LaneMask lanes, u32 lane_bytes) const {
  if (shape != nullptr) {
    const u32 first = lowest + shape->below;
    for (u32 lane = 0; lane < kMaxLanes; ++lane) offsets[lane] = first + shape->distances[lane];
    return;
  }
  u32 offset = lowest - wave::first_lane(lanes) * lane_bytes;
  for (u32 lane = 0; lane < kMaxLanes; ++lane, offset += lane_bytes) offsets[lane] = offset;
}

Extent Shapes::look_up(const wave::Access& access) {
  allowance_ += allowance_ < kFullAllowance ? 1 : 0;
  bool has_room = false;
  const Shape* shape = find_(access, slots_, has_room);
  if (has_room) shape = add(access);
  // Distances are compared modulo 2^32, so the shape may not fit where the access is.
  const u32 first = access.offsets[wave::first_lane(access.lanes)];
  if (shape == nullptr || first < shape->below || u64{first} - shape->below + shape->span > kWindow)
    return {};
  return {shape, first - shape->below, shape->span};
}

const Shape* Shapes::add(const wave::Access& access) {
  if (allowance_ < kPrice || shapes_.size() == kMostShapes) return nullptr;
  allowance_ -= kPrice;
  const u32 first = access.offsets[wave::first_lane(access.lanes)];
  Shape shape{.lanes = access.lanes,
              .lane_bytes = access.bytes,
              .hash = hash_of(access, first),
              .serial = ++serials_};
  std::array<u32, kMaxLanes> storage{};
  std::size_t count = 0;
  wave::for_each_lane(access.lanes, [&](u32 lane) {
    storage[count++] = access.offsets[lane];
    shape.distances[lane] = access.offsets[lane] - first;
  });
  const std::span sorted = std::span(storage).first(count);
  std::ranges::sort(sorted);
  if (u64{sorted.back()} + access.bytes >= kWindow) return nullptr;
  shape.below = first - sorted.front();
  shape.span = sorted.back() - sorted.front() + access.bytes;
  for (const u32 offset : sorted) {
    const u32 begin = offset - sorted.front();
    if (shape.runs.empty() || shape.runs.back().end < begin) shape.runs.push_back({begin, begin});
    shape.overlaps |= shape.runs.back().end > begin;
    shape.runs.back().end = begin + access.bytes;
  }

  const Shape& added = shapes_.emplace_back(std::move(shape));
  if (4 * shapes_.size() <= slots_.size()) {
    index(added);
  } else {
    slots_.assign(4 * slots_.size(), nullptr);
    for (const Shape& each : shapes_) index(each);
  }
  return &added;
}

void Shapes::index(const Shape& shape) {
  std::size_t slot = shape.hash;
  while (slots_[slot & (slots_.size() - 1)] != nullptr) ++slot;
  slots_[slot & (slots_.size() - 1)] = &shape;
}

void Shapes::clear() {
  shapes_.clear();
  std::ranges::fill(slots_, nullptr);
}

}  // namespace wavecheck::check::race

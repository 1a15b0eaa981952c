#include "model/check/race/shapes.hpp"

#include <algorithm>
#include <utility>

#include "model/check/race/access_lines.hpp"

namespace wavecheck::check::race {
namespace {

using wave::kMaxLanes;
using wave::LaneMask;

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

// Null if none has it. That sets `has_room` if a shape could be added for it.
WAVECHECK_INLINE const Shape* find_shape(const wave::Access& access,
                                         std::span<const Shape* const> slots, bool& has_room) {
  const u32 first = access.offsets[wave::first_lane(access.lanes)];
  const u32 hash = hash_of(access, first);
  for (std::size_t probe = 0; probe < kMostProbes; ++probe) {
    const Shape* shape = slots[(hash + probe) & (slots.size() - 1)];
    has_room = shape == nullptr;
    if (has_room || (shape->hash == hash && shape->fits(access, first))) return shape;
  }
  return nullptr;
}

}  // namespace

std::span<const Run> runs_of(const wave::Access& access, u32 lowest,
                             std::span<Run, kMaxLanes> storage) {
  std::size_t count = 0;
  for_each_run(access,
               [&](u32 begin, u32 end) { storage[count++] = {begin - lowest, end - lowest}; });
  return storage.first(count);
}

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

const Shape* Shapes::look_up(const wave::Access& access, u64 source) {
  // A source that keeps failing is scattered, and gets a search only now and then.
  constexpr u8 kPatience = 128, kPause = 16;
  u8& failures = failures_[source % kSources];
  if (++failures > kPatience) {
    allowance_ -= allowance_ != 0 ? 1 : 0;
    if (failures == kPatience + kPause) failures = kPatience - 1;
    return nullptr;
  }
  bool has_room = false;
  const Shape* shape = find_(access, slots_, has_room);
  if (has_room) shape = add(access, source);
  if (shape != nullptr) failures = 0;
  return shape;
}

const Shape* Shapes::add(const wave::Access& access, u64 source) {
  if (allowance_ < kPrice || shapes_.size() == kMostShapes) return nullptr;
  const u32 first = access.offsets[wave::first_lane(access.lanes)];
  const u32 hash = hash_of(access, first);
  // While many new shapes come, only one that its source seems to have had before is worth adding.
  const auto tag = static_cast<u16>((hash >> 16) + source);
  if (allowance_ < kFullAllowance - 64 * kPrice &&
      std::exchange(refused_[hash % refused_.size()], tag) != tag) {
    --allowance_;
    return nullptr;
  }
  allowance_ -= kPrice;
  Shape shape{
      .lanes = access.lanes, .lane_bytes = access.bytes, .hash = hash, .serial = ++serials_};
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
  latest_.fill(nullptr);
}

}  // namespace wavecheck::check::race

#include "model/check/race/lanes/disputes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "model/finding/text.hpp"
#include "model/wave/base/lanes.hpp"

namespace wavecheck::check::race {
namespace {

constexpr std::size_t kMostRanges = 1 << 18;

}  // namespace

Sink::Description Dispute::description() const {
  const wave::Dim3 id = wave.workgroup;
  const std::string lanes = fmt::format("lanes {} and {} of {}", first_lane, second_lane,
                                        finding::wave_text({{id.x, id.y, id.z}, wave.wave}));
  const std::string place =
      fmt::format("offset {} of {}", finding::with_commas(static_cast<u64>(access.offset)),
                  access.space == finding::Space::lds ? "the workgroup's LDS" : access.buffer);
  std::string message;
  switch (cause) {
    case Cause::different_values:
      message = fmt::format("{} store different values at {}, and either may win", lanes, place);
      break;
    case Cause::lost_update:
      message = fmt::format(
          "{} update the value at {} at once, so only one update counts (use an atomic or, if one "
          "update is meant, let one lane store)",
          lanes, place);
      break;
    case Cause::same_value:
      message = fmt::format("{} store the same value at {}", lanes, place);
      break;
  }
  if (may_be_atomic && cause == Cause::different_values)
    message += " (an atomic store is the same instruction here: if this is one, it is no fault)";
  return {.message = std::move(message),
          .access = access,
          .earlier_path = path,
          .earlier_kernel_entry = kernel_entry};
}

Sink::Description Dispute::description_in_doubt(std::string_view reason) const {
  Sink::Description doubtful = description();
  doubtful.message += fmt::format(" ({}: if that place is never read, this is no fault)", reason);
  doubtful.symptom = finding::Symptom::use_unknown;
  return doubtful;
}

void Disputes::cut_out(u64 begin, u64 end) {
  for (auto at = ranges_.upper_bound(begin); at != ranges_.end() && at->second.begin < end;) {
    Range& range = at->second;
    if (range.begin < begin) ranges_.emplace(begin, Range{range.begin, begin, range.dispute});
    if (range.end > end) {
      range.begin = end;
      break;
    }
    at = ranges_.erase(at);
  }
}

bool Disputes::add(const Range& range) {
  const std::scoped_lock lock(mutex_);
  cut_out(range.begin, range.end);
  if (ranges_.size() >= kMostRanges) return false;
  ranges_.emplace(range.end, range);
  is_empty_ = false;
  return true;
}

void Disputes::erase(u64 begin, u64 end) {
  if (is_empty() || begin == end) return;
  const std::scoped_lock lock(mutex_);
  cut_out(begin, end);
  is_empty_ = ranges_.empty();
}

std::vector<Disputes::Range> Disputes::within(u64 begin, u64 end) const {
  std::vector<Range> found;
  if (is_empty() || begin == end) return found;
  const std::shared_lock lock(mutex_);
  for (auto at = ranges_.upper_bound(begin); at != ranges_.end() && at->second.begin < end; ++at)
    found.push_back(
        {std::max(at->second.begin, begin), std::min(at->second.end, end), at->second.dispute});
  return found;
}

bool Disputes::has(u64 begin, u64 end, u64 store_address) const {
  const std::shared_lock lock(mutex_);
  const auto found = ranges_.find(end);
  return found != ranges_.end() && found->second.begin == begin &&
         found->second.dispute->path[0] == store_address;
}

Disputes::Lanes Disputes::find_lanes(const wave::Access& access) const {
  u32 lowest = ~0U, highest = 0;
  wave::for_all_lanes(wave::kMaxLanes, access.lanes, [&](std::size_t lane, u32 on) {
    lowest = std::min(lowest, access.offsets[lane] | ~on);
    highest = std::max(highest, access.offsets[lane] & on);
  });
  const std::shared_lock lock(mutex_);
  const auto first = ranges_.upper_bound(access.base + lowest);
  if (first == ranges_.end() || first->second.begin >= access.base + highest + access.bytes)
    return {};
  Lanes lanes;
  wave::for_each_lane(access.lanes, [&](u32 lane) {
    const u64 begin = access.base + access.offsets[lane], end = begin + access.bytes;
    const auto at = begin < first->first ? first : ranges_.upper_bound(begin);
    if (at == ranges_.end() || at->second.begin >= end) return;
    lanes.touching |= wave::lane_bit(lane);
    if (at->second.begin <= begin && end <= at->second.end) lanes.inside |= wave::lane_bit(lane);
  });
  return lanes;
}

}  // namespace wavecheck::check::race

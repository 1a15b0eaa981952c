#include "model/check/common/byte_set.hpp"

#include <algorithm>
#include <bit>

namespace wavecheck::check {

using wave::LaneMask;

namespace {

u64 address_of_first(const wave::Access& access, LaneMask lanes) {
  return access.base + access.offsets[static_cast<std::size_t>(std::countr_zero(lanes))];
}

}  // namespace

void ByteSet::add(const wave::Access& access) {
  for (LaneMask lanes = access.lanes; lanes != 0; lanes &= lanes - 1) {
    const u64 begin = address_of_first(access, lanes);
    const Run run{begin, begin + access.bytes};
    if (!runs_.empty() && runs_.back().end == run.begin) {
      runs_.back().end = run.end;
    } else {
      in_order_ = in_order_ && (runs_.empty() || runs_.back().end < run.begin);
      runs_.push_back(run);
    }
    bounds_ = {std::min(bounds_.begin, run.begin), std::max(bounds_.end, run.end)};
  }
}

void ByteSet::clear() {
  runs_.clear();
  bounds_ = kNothing;
  in_order_ = true;
}

const std::vector<ByteSet::Run>& ByteSet::runs() {
  if (in_order_) return runs_;
  std::ranges::sort(runs_, {}, &Run::begin);
  std::size_t last = 0;
  for (const Run run : runs_) {
    if (run.begin > runs_[last].end) runs_[++last] = run;
    runs_[last].end = std::max(runs_[last].end, run.end);
  }
  runs_.resize(last + 1);
  in_order_ = true;
  return runs_;
}

LaneMask ByteSet::lanes_within(const wave::Access& access) {
  const std::vector<Run>& sorted = runs();
  LaneMask within = 0;
  for (LaneMask lanes = access.lanes; lanes != 0; lanes &= lanes - 1) {
    const u64 begin = address_of_first(access, lanes);
    const auto run = std::ranges::upper_bound(sorted, begin, {}, &Run::end);
    if (run != sorted.end() && run->begin < begin + access.bytes) within |= lanes & -lanes;
  }
  return within;
}

ByteSet::Run bounds_of(const wave::Access& access) {
  // Inactive lanes among the active ones only widen the bounds, and the loop needs no mask.
  u32 lowest = ~0U;
  u32 highest = 0;
  const auto end = static_cast<std::size_t>(std::bit_width(access.lanes));
  for (auto lane = static_cast<std::size_t>(std::countr_zero(access.lanes)); lane < end; ++lane) {
    lowest = std::min(lowest, access.offsets[lane]);
    highest = std::max(highest, access.offsets[lane]);
  }
  return {access.base + lowest, access.base + highest + access.bytes};
}

}  // namespace wavecheck::check

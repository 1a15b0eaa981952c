#include "model/check/bounds/dropped_access.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "model/check/bounds/access_text.hpp"
#include "model/check/common/access.hpp"
#include "model/wave/base/lanes.hpp"

namespace wavecheck::check {
namespace {

using finding::Kind;
using wave::DroppedAccess;
using wave::LaneMask;

// A lane is masked by an offset at or above 2 GiB, so a negative one is told from that by being
// closer to 4 GiB. A resource that only masks is about 2 GiB long.
constexpr u32 kGiB = 1U << 30;
constexpr u32 kMask = 2 * kGiB;
constexpr u32 kLowestNegative = 3 * kGiB;

u32 scalar_offset_of(const DroppedAccess& access) {
  return static_cast<u32>(access.base - access.resource_base);
}

u64 address_of(const DroppedAccess& access, u32 lane) {
  return access.base + access.low[lane] + (u64{access.high[lane]} << 32);
}

// A mask of -1 is not aligned, where an index of -1 is.
LaneMask lanes_at_negative_offsets(const DroppedAccess& access) {
  const bool scalar_is_negative = scalar_offset_of(access) >= kLowestNegative;
  const u32 misalignment = std::bit_floor(std::min(access.bytes, 4U)) - 1;
  LaneMask lanes = 0;
  wave::for_each_lane(access.lanes, [&](u32 lane) {
    const u32 offset = access.low[lane];
    if (offset >= kLowestNegative ? (offset & misalignment) == 0
                                  : scalar_is_negative && offset < kGiB)
      lanes |= wave::lane_bit(lane);
  });
  return lanes;
}

class DroppedAccessChecker : public wave::Observer {
 public:
  explicit DroppedAccessChecker(const CheckerSetup& setup) : setup_(setup) {}

  void dropped_access(const wave::Site& site, const DroppedAccess& access) override {
    const bool may_only_mask = access.is_raw && access.resource_bytes >= kGiB;
    const LaneMask negative = may_only_mask && setup_.selection.contains(Kind::out_of_bounds)
                                  ? lanes_at_negative_offsets(access)
                                  : 0;
    const bool on_request = setup_.selection.contains(Kind::dropped_access);
    if (negative == 0 && !on_request) return;
    const memory::Allocation* allocation = setup_.memory.find(access.resource_base);
    if (allocation == nullptr) return;
    const LaneMask reported = check_negative(site, access, *allocation, negative);
    if (on_request) check_inside(site, access, *allocation, access.lanes & ~reported);
  }

 private:
  // Returns the lanes that it has reported.
  LaneMask check_negative(const wave::Site& site, const DroppedAccess& access,
                          const memory::Allocation& allocation, LaneMask lanes) {
    const u64 room = allocation.address + allocation.size - access.resource_base;
    if (access.resource_bytes <= room) return 0;  // the limit is real
    // Some libraries add the mask to the lane's true offset, which may be large.
    wave::for_each_lane(lanes, [&](u32 lane) {
      if (access.low[lane] >= kMask && access.low[lane] - kMask < room)
        lanes &= ~wave::lane_bit(lane);
    });
    if (lanes == 0) return 0;
    const auto offset =
        static_cast<i32>(access.low[wave::first_lane(lanes)] + scalar_offset_of(access));
    report(Kind::out_of_bounds, site, access, allocation, lanes,
           access.resource_base + static_cast<u64>(i64{offset}),
           "the buffer instruction drops it, as its offset from the resource is negative");
    return lanes;
  }

  void check_inside(const wave::Site& site, const DroppedAccess& access,
                    const memory::Allocation& allocation, LaneMask lanes) {
    wave::for_each_lane(lanes, [&](u32 lane) {
      if (!allocation.holds(address_of(access, lane), access.bytes)) lanes &= ~wave::lane_bit(lane);
    });
    if (lanes != 0)
      report(Kind::dropped_access, site, access, allocation, lanes,
             address_of(access, wave::first_lane(lanes)),
             "the range check of its buffer resource drops it");
  }

  void report(Kind kind, const wave::Site& site, const DroppedAccess& access,
              const memory::Allocation& allocation, LaneMask lanes, u64 address,
              std::string_view cause) {
    const auto describe = [&] {
      const finding::Access typed =
          access_at(access.kind, wave::Space::global, &allocation, address, access.bytes);
      return Sink::Description{
          .message = fmt::format("{} at offset {} of {}, which has {}; {}",
                                 access_text(access.kind, access.bytes), offset_text(typed.offset),
                                 allocation.name, finding::bytes_text(allocation.size), cause),
          .access = typed};
    };
    setup_.sink.report({.kind = kind, .site = site, .lanes = lanes, .variety = allocation.address},
                       std::cref(describe));
  }

  CheckerSetup setup_;
};

}  // namespace

std::unique_ptr<wave::Observer> make_dropped_access_checker(const CheckerSetup& setup) {
  return std::make_unique<DroppedAccessChecker>(setup);
}

}  // namespace wavecheck::check

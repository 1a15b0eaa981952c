#include "model/check/bounds/stray_access.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "model/check/bounds/access_text.hpp"
#include "model/check/bounds/part_text.hpp"
#include "model/check/common/access.hpp"
#include "model/finding/text.hpp"
#include "model/wave/base/lanes.hpp"
#include "model/wave/interface/launch.hpp"

namespace wavecheck::check {
namespace {

using finding::bytes_text;
using finding::Kind;
using finding::Symptom;

constexpr u64 kNullPage = 4096;

// An access to global memory that no allocation admits.
class GlobalStray {
 public:
  GlobalStray(const memory::AddressSpace& memory, wave::AccessKind access, u64 address, u64 bytes,
              const wave::PreparedLaunch* launch = nullptr)
      : access_(access),
        address_(address),
        bytes_(bytes),
        nearest_(memory.nearest(address)),
        launch_(launch) {}

  [[nodiscard]] Kind kind() const {
    return nearest_.freed && nearest_.allocation->holds(address_, 1) ? Kind::use_after_free
                                                                     : Kind::out_of_bounds;
  }

  [[nodiscard]] const memory::Allocation* allocation() const { return nearest_.allocation; }

  [[nodiscard]] std::string message() const {
    const std::string access = access_text(access_, bytes_);
    if (nearest_.allocation == nullptr)
      return fmt::format("{} at address {:#x}, {}", access, address_, why_in_no_allocation());
    const memory::Allocation& allocation = *nearest_.allocation;
    const std::string size = bytes_text(allocation.size);
    const std::string problem = nearest_.freed ? fmt::format("had {} and has been freed", size)
                                : allocation.holds(address_, bytes_) ? why_forbidden(allocation)
                                                                     : "has " + size;
    return fmt::format("{} at offset {} of {}, which {}", access,
                       offset_text(static_cast<i64>(address_ - allocation.address)),
                       allocation.name, problem);
  }

 private:
  [[nodiscard]] std::string why_forbidden(const memory::Allocation& allocation) const {
    if (launch_ == nullptr || launch_->may_access(allocation)) return "kernels may only read";
    return fmt::format("is on GPU {}; GPU {} has not enabled peer access to it", allocation.device,
                       launch_->device);
  }

  [[nodiscard]] const char* why_in_no_allocation() const {
    if (address_ < kNullPage) return "through a null pointer";
    if (!memory::is_device_address(address_))
      return "which is neither device memory nor pinned or registered";
    return "far from every allocation";
  }

  wave::AccessKind access_;
  u64 address_;
  u64 bytes_;
  memory::AddressSpace::Neighbour nearest_;
  const wave::PreparedLaunch* launch_;
};

const char* segment_name(wave::Space space) {
  return space == wave::Space::lds ? "the workgroup's LDS" : "the lane's scratch";
}

bool may_be_stack_overflow(const wave::StrayAccess& access, bool dynamic_stack) {
  return access.space == wave::Space::scratch && dynamic_stack &&
         static_cast<i32>(access.address) > 0;
}

std::string segment_message(const wave::StrayAccess& access, bool dynamic_stack) {
  // Offsets have 32 bits, so a small negative one arrives as a large number.
  const auto offset = static_cast<i32>(access.address);
  const bool overflows = may_be_stack_overflow(access, dynamic_stack);
  return fmt::format("{} at offset {} of {}, which has {}{}",
                     access_text(access.kind, access.bytes), offset_text(offset),
                     segment_name(access.space), bytes_text(access.segment_bytes),
                     overflows ? "; if the stack overflowed, raise hipLimitStackSize" : "");
}

std::string misaligned_message(const memory::Allocation* allocation,
                               const wave::StrayAccess& access) {
  const bool atomic = access.kind == wave::AccessKind::atomic;
  return fmt::format(
      "{}{} at offset {} of {}, which has {}; its address must be a multiple of {}{}",
      atomic ? "" : "scalar ", access_text(access.kind, access.bytes),
      finding::with_commas(access.address - (allocation != nullptr ? allocation->address : 0)),
      allocation != nullptr ? allocation->name : segment_name(access.space),
      bytes_text(allocation != nullptr ? allocation->size : access.segment_bytes),
      atomic ? access.bytes : std::min(access.bytes, 4U), atomic ? "" : ", and is rounded down");
}

// A card drops a store that lies outside LDS, so code generators mask a lane by giving it the
// address 0x7fffffff, plus the instruction's offset. The symptom lets a suppression tell such lanes
// from the instruction's other stray ones.
wave::LaneMask masked_lanes(const wave::StrayAccess& access) {
  constexpr u32 kMask = 0x7fffffff, kLargestOffset = 0xffff;
  if (access.kind != wave::AccessKind::write || access.lds_offsets.empty()) return 0;
  wave::LaneMask masked = 0;
  wave::for_each_lane(access.lanes, [&](u32 lane) {
    const u32 offset = access.lds_offsets[lane] - kMask;
    if (offset <= kLargestOffset && offset % std::min(access.bytes, 4U) == 0)
      masked |= wave::lane_bit(lane);
  });
  return masked;
}

wave::StrayAccess part_of(wave::StrayAccess access, wave::LaneMask lanes) {
  if (lanes != 0 && !access.lds_offsets.empty())
    access.address = access.lds_offsets[wave::first_lane(lanes)];
  access.lanes = lanes;
  return access;
}

class StrayAccessChecker : public wave::Observer {
 public:
  explicit StrayAccessChecker(const CheckerSetup& setup) : setup_(setup) {}

  void launch_begins(const wave::PreparedLaunch& launch) override {
    launch_resumes(launch);
    first_overflow_ = 0;
  }

  void launch_resumes(const wave::PreparedLaunch& launch) override {
    launch_ = &launch;
    dynamic_stack_ = launch.descriptor.dynamic_stack;
  }

  void misaligned_access(const wave::Site& site, const wave::StrayAccess& access) override {
    if (!setup_.selection.contains(Kind::misaligned)) return;
    const memory::Allocation* allocation =
        access.space == wave::Space::global ? setup_.memory.find(access.address) : nullptr;
    report(Kind::misaligned, site, access, allocation, Symptom::none,
           [&] { return misaligned_message(allocation, access); });
  }

  void stray_access(const wave::Site& site, const wave::StrayAccess& access) override {
    if (access.space == wave::Space::global) {
      const GlobalStray stray(setup_.memory, access.kind, access.address, access.bytes, launch_);
      report(stray.kind(), site, access, stray.allocation(), Symptom::none,
             [&] { return stray.message(); });
    } else if (setup_.selection.contains(Kind::out_of_bounds)) {
      const wave::LaneMask masked = masked_lanes(access);
      report_in_segment(site, part_of(access, masked), Symptom::masked_store);
      report_in_segment(site, part_of(access, access.lanes & ~masked), Symptom::none);
    }
  }

  void stray_host_access(const wave::HostAccess& access,
                         std::optional<u64> variable_bytes) override {
    const auto [kind, address, bytes, call, is_handed_back] = access;
    if (variable_bytes) {
      finding::Access typed = access_at(kind, wave::Space::global, nullptr, 0, bytes);
      typed.offset = static_cast<i64>(address);
      return setup_.sink.report_host(
          Kind::out_of_bounds, call,
          {.message =
               fmt::format("{} at offset {} of a variable, which has {}", access_text(kind, bytes),
                           offset_text(typed.offset), bytes_text(*variable_bytes)),
           .access = typed});
    }
    if (const memory::Allocation* allocation = setup_.memory.find(address);
        allocation != nullptr && allocation->parts != nullptr &&
        !allocation->parts->admit(address, bytes)) {
      const PartStray stray{*allocation, allocation->parts->nearest(address), kind, address, bytes};
      return setup_.sink.report_host(stray.kind(), call, stray.description());
    }
    const GlobalStray stray(setup_.memory, kind, address, bytes);
    setup_.sink.report_host(
        stray.kind(), call,
        {.message = stray.message(),
         .access = access_at(kind, wave::Space::global, stray.allocation(), address, bytes)});
  }

 private:
  void report_in_segment(const wave::Site& site, const wave::StrayAccess& access, Symptom symptom) {
    if (access.lanes == 0) return;
    // Once the stack has overflowed, every access to the frames beyond it strays too.
    const bool overflows = may_be_stack_overflow(access, dynamic_stack_);
    const u64 first = first_overflow_;
    if (overflows && first != 0 && first != site.operation.address) return;
    const bool is_shown = report(Kind::out_of_bounds, site, access, nullptr, symptom,
                                 [&] { return segment_message(access, dynamic_stack_); });
    if (overflows && is_shown) first_overflow_ = site.operation.address;
  }

  template <class Message>
  bool report(Kind kind, const wave::Site& site, const wave::StrayAccess& access,
              const memory::Allocation* allocation, Symptom symptom, Message message) {
    const u64 variety =
        variety_of({allocation != nullptr ? allocation->address : 0, static_cast<u64>(access.space),
                    static_cast<u64>(access.kind), static_cast<u64>(symptom)});
    const auto describe = [&] {
      Sink::Description description{
          .message = message(),
          .access = access_at(access.kind, access.space, allocation, access.address, access.bytes),
          .symptom = symptom};
      if (access.kind == wave::AccessKind::read)
        description.wrong_value = {&site.operation, site.path()};
      return description;
    };
    return setup_.sink.report(
        {.kind = kind, .site = site, .lanes = access.lanes, .variety = variety},
        std::cref(describe));
  }

  CheckerSetup setup_;
  const wave::PreparedLaunch* launch_ = nullptr;  // the running one
  bool dynamic_stack_ = false;
  std::atomic<u64> first_overflow_ = 0;  // the address of that instruction, in this launch
};

}  // namespace

std::unique_ptr<wave::Observer> make_stray_access_checker(const CheckerSetup& setup) {
  return std::make_unique<StrayAccessChecker>(setup);
}

}  // namespace wavecheck::check

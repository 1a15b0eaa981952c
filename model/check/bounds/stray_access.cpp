#include "model/check/bounds/stray_access.hpp"

#include <fmt/core.h>

#include "model/finding/text.hpp"
#include "model/wave/interface/launch.hpp"

namespace wavecheck::check {
namespace {

using finding::bytes_text;
using finding::Kind;

constexpr u64 kNullPage = 4096;

std::string access_text(wave::AccessKind kind, u64 bytes) {
  const char* verb = kind == wave::AccessKind::read    ? "read"
                     : kind == wave::AccessKind::write ? "write"
                                                       : "atomic update";
  return fmt::format("{} of {}", verb, bytes_text(bytes));
}

std::string offset_text(i64 offset) {
  const auto bits = static_cast<u64>(offset);
  return offset < 0 ? "-" + finding::with_commas(-bits) : finding::with_commas(bits);
}

// An access to global memory that no allocation admits.
class GlobalStray {
 public:
  GlobalStray(const memory::AddressSpace& memory, wave::AccessKind access, u64 address, u64 bytes)
      : access_(access), address_(address), bytes_(bytes), nearest_(memory.nearest(address)) {}

  [[nodiscard]] Kind kind() const {
    return nearest_.freed && nearest_.allocation->holds(address_, 1) ? Kind::use_after_free
                                                                     : Kind::out_of_bounds;
  }

  [[nodiscard]] std::string message() const {
    const std::string access = access_text(access_, bytes_);
    if (nearest_.allocation == nullptr)
      return fmt::format("{} at address {:#x}, {}", access, address_, why_in_no_allocation());
    const memory::Allocation& allocation = *nearest_.allocation;
    const std::string size = bytes_text(allocation.size);
    const std::string problem = nearest_.freed ? fmt::format("had {} and has been freed", size)
                                : allocation.holds(address_, bytes_) ? "kernels may only read"
                                                                     : "has " + size;
    return fmt::format("{} at offset {} of {}, which {}", access,
                       offset_text(static_cast<i64>(address_ - allocation.address)),
                       allocation.name, problem);
  }

 private:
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
};

const char* segment_name(wave::Space space) {
  return space == wave::Space::lds ? "the workgroup's LDS" : "the lane's scratch";
}

std::string segment_message(const wave::StrayAccess& access, bool dynamic_stack) {
  // Offsets have 32 bits, so a small negative one arrives as a large number.
  const auto offset = static_cast<i32>(access.address);
  const bool overflows = access.space == wave::Space::scratch && dynamic_stack && offset > 0;
  return fmt::format("{} at offset {} of {}, which has {}{}",
                     access_text(access.kind, access.bytes), offset_text(offset),
                     segment_name(access.space), bytes_text(access.segment_bytes),
                     overflows ? "; if the stack overflowed, raise hipLimitStackSize" : "");
}

std::string misaligned_message(const memory::AddressSpace& memory,
                               const wave::StrayAccess& access) {
  const memory::Allocation* allocation =
      access.space == wave::Space::global ? memory.find(access.address) : nullptr;
  const bool atomic = access.kind == wave::AccessKind::atomic;
  return fmt::format(
      "{}{} at offset {} of {}, which has {}; its address must be a multiple of {}{}",
      atomic ? "" : "scalar ", access_text(access.kind, access.bytes),
      finding::with_commas(access.address - (allocation != nullptr ? allocation->address : 0)),
      allocation != nullptr ? allocation->name : segment_name(access.space),
      bytes_text(allocation != nullptr ? allocation->size : access.segment_bytes),
      atomic ? access.bytes : std::min(access.bytes, 4U), atomic ? "" : ", and is rounded down");
}

class StrayAccessChecker : public wave::Observer {
 public:
  explicit StrayAccessChecker(const CheckerSetup& setup) : setup_(setup) {}

  void launch_begins(const wave::PreparedLaunch& launch) override {
    dynamic_stack_ = launch.descriptor.dynamic_stack;
  }

  void misaligned_access(const wave::Site& site, const wave::StrayAccess& access) override {
    if (setup_.selection.contains(Kind::misaligned))
      setup_.sink.report({Kind::misaligned, site, access.lanes}, [&] {
        return Sink::Description{misaligned_message(setup_.memory, access)};
      });
  }

  void stray_access(const wave::Site& site, const wave::StrayAccess& access) override {
    if (access.space == wave::Space::global) {
      const GlobalStray stray(setup_.memory, access.kind, access.address, access.bytes);
      setup_.sink.report({stray.kind(), site, access.lanes},
                         [&] { return Sink::Description{stray.message()}; });
    } else if (setup_.selection.contains(Kind::out_of_bounds)) {
      setup_.sink.report({Kind::out_of_bounds, site, access.lanes}, [&] {
        return Sink::Description{segment_message(access, dynamic_stack_)};
      });
    }
  }

 private:
  CheckerSetup setup_;
  bool dynamic_stack_ = false;
};

}  // namespace

std::unique_ptr<wave::Observer> make_stray_access_checker(const CheckerSetup& setup) {
  return std::make_unique<StrayAccessChecker>(setup);
}

bool check_host_access(const CheckerSetup& setup, wave::AccessKind kind, u64 address, u64 bytes,
                       std::string_view call) {
  if (bytes == 0) return true;
  const memory::Allocation* allocation = setup.memory.find(address);
  // The host does write the device's constants, but cannot write its own.
  const bool is_barred = allocation != nullptr && kind != wave::AccessKind::read &&
                         allocation->kind == memory::MemoryKind::registered &&
                         !allocation->writable;
  if (allocation != nullptr
          ? allocation->holds(address, bytes) && !is_barred
          : setup.memory.is_program_memory(address) && bytes <= memory::kDeviceBegin - address)
    return true;
  const GlobalStray stray(setup.memory, kind, address, bytes);
  setup.sink.report_host(
      {.kind = stray.kind(), .message = stray.message(), .call = std::string(call)});
  return false;
}

bool check_variable_access(const CheckerSetup& setup, wave::AccessKind kind, u64 size, u64 offset,
                           u64 bytes, std::string_view call) {
  if (offset <= size && bytes <= size - offset) return true;
  setup.sink.report_host(
      {.kind = Kind::out_of_bounds,
       .message =
           fmt::format("{} at offset {} of a variable, which has {}", access_text(kind, bytes),
                       offset_text(static_cast<i64>(offset)), bytes_text(size)),
       .call = std::string(call)});
  return false;
}

}  // namespace wavecheck::check

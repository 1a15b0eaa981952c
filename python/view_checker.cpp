#include "python/view_checker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <optional>

#include "model/check/common/access.hpp"
#include "model/finding/text.hpp"

namespace wavecheck::python {
namespace {

// The first byte of a range that no view covers.
std::optional<u64> first_outside(const std::vector<Footprint>& views, u64 address, u64 bytes) {
  for (const u64 end = address + bytes; address < end;) {
    u64 run = 0;
    for (const Footprint& view : views) run = std::max(run, view.run_from(address));
    if (run == 0) return address;
    address += run;
  }
  return std::nullopt;
}

}  // namespace

class ViewChecker::Follower : public wave::InstructionObserver {
 public:
  explicit Follower(const ViewChecker& owner) : owner_(owner) {}

  void access(const wave::Site& site, const wave::Note&, const wave::Access& access) override {
    if (access.space == wave::Space::global && access.kind != wave::AccessKind::read)
      owner_.check(site, access);
  }

 private:
  const ViewChecker& owner_;
};

std::unique_ptr<const wave::Note> ViewChecker::study(const wave::Operation& operation) {
  using enum wave::MemoryEffect::Role;
  const wave::MemoryEffect& memory = operation.effects.memory;
  const bool writes =
      memory.role == store || memory.role == atomic || memory.role == store_from_lds;
  if (!is_on() || !writes || memory.addressing == wave::Addressing::lds) return nullptr;
  auto note = std::make_unique<wave::Note>();
  note->accesses = true;
  return note;
}

std::unique_ptr<wave::WorkgroupObserver> ViewChecker::follow_workgroups() {
  return std::make_unique<Follower>(*this);
}

void ViewChecker::check(const wave::Site& site, const wave::Access& access) const {
  const memory::Allocation& allocation = *access.allocation;
  const auto views = writable_.find(allocation.address);
  if (views == writable_.end()) return;
  if (access.contiguous) {
    const auto lowest = static_cast<u32>(std::countr_zero(access.lanes));
    const u64 count = static_cast<u32>(std::bit_width(access.lanes)) - lowest;
    if (!first_outside(views->second, access.base + access.offsets[lowest], count * access.bytes))
      return;
  }
  wave::LaneMask strays = 0;
  u64 first = 0;
  for (wave::LaneMask lanes = access.lanes; lanes != 0; lanes &= lanes - 1) {
    const auto lane = static_cast<u32>(std::countr_zero(lanes));
    const auto outside =
        first_outside(views->second, access.base + access.offsets[lane], access.bytes);
    if (!outside) continue;
    if (strays == 0) first = *outside;
    strays |= wave::LaneMask{1} << lane;
  }
  if (strays == 0) return;
  const check::Sink::Fault fault{.kind = finding::Kind::out_of_bounds,
                                 .site = site,
                                 .lanes = strays,
                                 .variety = allocation.address};
  setup_.sink.report(fault, [&] {
    const bool is_atomic = access.kind == wave::AccessKind::atomic;
    const u64 offset = first - allocation.address;
    return check::Sink::Description{
        .message = fmt::format("{} at offset {} of {}, outside the view that was passed",
                               is_atomic ? "atomic update" : "write", finding::with_commas(offset),
                               allocation.name),
        .access = check::access_at(access.kind, access.space, &allocation, first, access.bytes)};
  });
}

}  // namespace wavecheck::python

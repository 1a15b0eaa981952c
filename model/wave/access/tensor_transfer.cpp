#include "model/wave/access/tensor_transfer.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "model/wave/access/tracking.hpp"
#include "model/wave/base/lanes.hpp"
#include "model/wave/state/access_on_host.hpp"
#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {
namespace {

using layout::TdmDirection;
using layout::TdmRun;

// The first bytes of a run, as far as they may be accessed.
struct Stretch {
  u64 address = 0;
  u64 bytes = 0;
  std::byte* data = nullptr;
  const memory::Allocation* allocation = nullptr;
};

// Global memory or LDS, as one transfer reads or writes it.
class Side {
 public:
  Side(Wave& wave, const Step* step, Space space, AccessKind kind)
      : wave_(wave), step_(step), space_(space), kind_(kind) {}

  WAVECHECK_INLINE Stretch locate(u64 address, u64 bytes) {
    Stretch stretch = space_ == Space::lds ? in_lds(address) : in_allocation(address);
    if (stretch.bytes < bytes) stray(address + stretch.bytes, bytes - stretch.bytes);
    stretch.bytes = std::min(stretch.bytes, bytes);
    return stretch;
  }

  // Observers hear of it when a wave's worth has gathered, or at flush().
  void announce(const Stretch& stretch) {
    const u64 tail = stretch.bytes % kLaneBytes;
    const u64 tail_address = stretch.address + stretch.bytes - tail;
    for (u64 address = stretch.address; address < tail_address; address += kLaneBytes)
      add_lane(whole_lanes_, stretch.allocation, address, kLaneBytes);
    if (tail != 0) add_lane(tails_, stretch.allocation, tail_address, static_cast<u32>(tail));
  }

  void flush() {
    flush(whole_lanes_);
    flush(tails_);
  }

 private:
  static constexpr u32 kLaneBytes = 16;

  struct Batch {
    const memory::Allocation* allocation = nullptr;
    u64 base = 0;
    u32 bytes = 0;
    u32 lanes = 0;
    std::array<u32, kMaxLanes> offsets{};
  };

  static Stretch rest_of(std::byte* data, u64 size, u64 offset, u64 address) {
    if (offset >= size) return {};
    return {address, size - offset, data + offset};
  }

  [[nodiscard]] Stretch in_lds(u64 address) const {
    return rest_of(wave_.lds.data, wave_.lds.bytes, address, address);
  }

  [[nodiscard]] WAVECHECK_INLINE Stretch in_allocation(u64 address) const {
    const memory::Allocation* allocation = wave_.worker->allocation_at(address);
    if (allocation == nullptr || (kind_ != AccessKind::read && !allocation->writable)) return {};
    Stretch stretch =
        rest_of(allocation->data, allocation->size, address - allocation->address, address);
    stretch.allocation = allocation;
    return stretch;
  }

  [[gnu::cold]] void stray(u64 address, u64 bytes) {
    if (std::exchange(strayed_, true)) return;
    report_stray(wave_, step_,
                 {space_, kind_, static_cast<u32>(bytes), 1, address,
                  space_ == Space::lds ? wave_.lds.bytes : 0});
  }

  void add_lane(Batch& batch, const memory::Allocation* allocation, u64 address, u32 bytes) const {
    // Offsets have 32 bits, so a large allocation is seen through windows, as by other accesses.
    constexpr u64 kWindow = u64{1} << 30;
    const u64 base =
        allocation != nullptr ? address - (address - allocation->address) % kWindow : 0;
    if (batch.lanes == kLaneBlock || batch.base != base || batch.bytes != bytes) flush(batch);
    batch.allocation = allocation;
    batch.base = base;
    batch.bytes = bytes;
    batch.offsets[batch.lanes++] = static_cast<u32>(address - base);
  }

  void flush(Batch& batch) const {
    if (batch.lanes == 0) return;
    const Access access{space_,           kind_,      batch.bytes,  lane_bit(batch.lanes) - 1,
                        batch.allocation, batch.base, batch.offsets};
    if (batch.allocation != nullptr && batch.allocation->is_on_host())
      report_access_on_host(wave_, step_, access);
    report_access(wave_, step_, access);
    batch.lanes = 0;
  }

  Wave& wave_;
  const Step* step_;
  Space space_;
  AccessKind kind_;
  bool strayed_ = false;
  Batch whole_lanes_;
  Batch tails_;
};

// What `from` lacks becomes zeros, which are defined.
WAVECHECK_INLINE void copy(Wave& wave, const Step* step, const Stretch& to, const Stretch& from) {
  const u64 copied = std::min(to.bytes, from.bytes);
  std::copy_n(from.data, copied, to.data);
  std::fill_n(to.data + copied, to.bytes - copied, std::byte{0});
  if (wave.shadow == nullptr || to.bytes == 0) return;
  const auto view_of = [&](const Stretch& stretch) {
    const Space space = stretch.allocation != nullptr ? Space::global : Space::lds;
    return ShadowView(wave, step, space, stretch.allocation, stretch.data);
  };
  const ShadowView destination = view_of(to);
  if (copied != 0) destination.copy_from(view_of(from), copied);
  destination.define(copied, to.bytes - copied);
}

void report_copy(const Wave& wave, const Step* step, const Stretch& from, const Stretch& to) {
  for (const auto& [observer, note] : step->operation->listeners)
    if (note->copies)
      wave.worker->followers[observer]->tensor_copy(site_of(wave, step), from.address, to.address,
                                                    std::min(from.bytes, to.bytes));
}

void arrive(Wave& wave, const Step* step, u64 address) {
  Side lds(wave, step, Space::lds, AccessKind::atomic);
  u64 cell = 0;
  const Stretch stretch = lds.locate(address, sizeof cell);
  if (stretch.bytes < sizeof cell) return;
  if (wave.worker->needs.accesses) {
    lds.announce(stretch);
    lds.flush();
  }
  std::memcpy(&cell, stretch.data, sizeof cell);
  cell = layout::after_arrival(cell);
  std::memcpy(stretch.data, &cell, sizeof cell);
}

}  // namespace

void transfer_tensor(Wave& wave, const Step* step, const layout::TdmTransfer& transfer,
                     TdmDirection direction) {
  const bool loads = direction == TdmDirection::load;
  Side source(wave, step, loads ? Space::global : Space::lds, AccessKind::read);
  Side destination(wave, step, loads ? Space::lds : Space::global, AccessKind::write);
  const auto for_each_copy = [&](auto act) {
    const auto visit = [&](const TdmRun& run) {
      if (!run.in_bounds && !loads) return;
      const Stretch from =
          run.in_bounds ? source.locate(loads ? run.global_address : run.lds_address, run.bytes)
                        : Stretch{};
      act(destination.locate(loads ? run.lds_address : run.global_address, run.bytes), from);
    };
    for_each_run(transfer, direction, std::cref(visit));
  };

  if (wave.worker->needs.accesses) {
    for_each_copy([&](const Stretch& to, const Stretch& from) {
      source.announce(from);
      destination.announce(to);
      report_copy(wave, step, from, to);
    });
    source.flush();
    destination.flush();
  }
  for_each_copy([&](const Stretch& to, const Stretch& from) { copy(wave, step, to, from); });
  if (transfer.barrier_address) arrive(wave, step, *transfer.barrier_address);
}

}  // namespace wavecheck::wave

// gfx1250's copies between global memory and LDS, its cluster loads, and its barriers in LDS.
// Like all memory instructions, the asynchronous ones complete at once.
#include <fmt/core.h>

#include "model/layout/tdm/tdm_transfer.hpp"
#include "model/wave/access/atomic.hpp"
#include "model/wave/access/data_format.hpp"
#include "model/wave/access/declare.hpp"
#include "model/wave/access/mover.hpp"
#include "model/wave/interface/cluster.hpp"
#include "model/wave/lowering/instruction_set.hpp"
#include "model/wave/state/shadow.hpp"
#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {
namespace {

// A lane whose LDS address is out of range loads nothing, and compilers mask lanes that way, with
// the null pointer or 2^31 - 1. Any other address outside LDS is a stray access.
const Step* drop_masked_lanes(Wave& wave, const Step* step) {
  const auto masks = [](u32 address) { return (address | 0x8000'0000U) == ~0U; };
  const u32* addresses = wave.row(step->src[0]);
  LaneMask masked = 0;
  for (u32 lane = 0; lane < wave.lane_count; ++lane) {
    const u32 with_offset = addresses[lane] + static_cast<u32>(step->constant[0]);
    if (with_offset >= wave.lds.bytes && (masks(addresses[lane]) || masks(with_offset)))
      masked |= lane_bit(lane);
  }
  if (wave.shadow != nullptr) masked &= ~wave.shadow->tainted(step->src[0]);
  wave.set_mask(kExec, wave.exec() & ~masked);
  return step + 1;
}

// The offset applies to both addresses.
void lower_load_to_lds(Lowering& lowering, Element element) {
  const Step drop{.run = drop_masked_lanes,
                  .src = {lowering.read_rows(lowering.operand(0), 1)},
                  .constant = {static_cast<u64>(lowering.number("offset"))}};
  under_other_exec(lowering, drop, [&] {
    const Row data = lowering.temporary_rows(element.dwords());
    locate_operand(lowering, Space::global, 1, {AccessKind::read, element.bytes});
    emit_load(lowering, data, element);
    locate_operand(lowering, Space::lds, 0, {AccessKind::write, element.bytes});
    emit_store(lowering, data, element);
  });
  declare_queue(lowering, WaitQueue::async_load);
}

void lower_store_from_lds(Lowering& lowering, Element element) {
  const Row data = lowering.temporary_rows(element.dwords());
  locate_operand(lowering, Space::lds, 1, {AccessKind::read, element.bytes});
  emit_load(lowering, data, element);
  locate_operand(lowering, Space::global, 0, {AccessKind::write, element.bytes});
  emit_store(lowering, data, element);
  declare_queue(lowering, WaitQueue::async_store);
}

// The low half of M0 names the workgroups of the cluster that ask for the same data. Each gets it
// only by its own request, so the load is an ordinary one. Outside a cluster the mask is ignored.
const Step* check_multicast(Wave& wave, const Step* step) {
  const PreparedLaunch& launch = *wave.worker->launch;
  if (wave.exec() == 0 || !has_clusters(launch)) return step + 1;
  if (wave.shadow != nullptr && static_cast<u16>(wave.shadow->slots[kM0]) != 0)
    report_undefined(wave, step, {UndefinedUse::Kind::address, wave.exec()});
  else if (!multicast_serves(launch, wave.id.workgroup, static_cast<u16>(wave.slots[kM0])))
    stop_wave(wave, step, WaveStopped::Cause::unsupported, kMulticastWithoutSelf);
  return step + 1;
}

void declare_multicast(Lowering& lowering) {
  lowering.read_slots(kM0, 1);
  lowering.may_stop_at(kMulticastWithoutSelf);
  lowering.emit({.run = check_multicast});
}

void lower_cluster_load(Lowering& lowering, Element element) {
  declare_multicast(lowering);
  locate_operand(lowering, Space::global, 1, {AccessKind::read, element.bytes});
  emit_load(lowering, lowering.write_rows(lowering.operand(0), element.dwords()), element);
}

constexpr Atomic kArrive{"", "barrier_arrive_b64", 8, [](u64 cell, u64 count, u64) {
                           return layout::after_arrival(cell, static_cast<u32>(count));
                         }};

// Each active lane arrives, with a count of one unless the instruction gives one.
void lower_arrive(Lowering& lowering, bool returns) {
  locate_operand(lowering, Space::lds, returns ? 1 : 0, {AccessKind::atomic, kArrive.bytes});
  lowering.effects().barrier = BarrierUse::arrives_in_lds;
  const Row count = broadcast(lowering, {.constant = 1}, 2);
  if (!returns) return emit_atomic(lowering, kArrive, count, kZeroRow, std::nullopt);
  copy_rows(lowering, count, lowering.read_rows(lowering.operand(2), 1));
  emit_atomic(lowering, kArrive, count, kZeroRow, lowering.write_rows(lowering.operand(0), 2));
}

}  // namespace

void add_asynchronous_memory(InstructionSet& set) {
  for (const u32 bits : {8U, 32U, 64U, 128U}) {
    const Element element{bits / 8};
    set.add(fmt::format("global_load_async_to_lds_b{}", bits),
            [=](Lowering& lowering) { lower_load_to_lds(lowering, element); });
    set.add(fmt::format("global_store_async_from_lds_b{}", bits),
            [=](Lowering& lowering) { lower_store_from_lds(lowering, element); });
    set.add(fmt::format("cluster_load_async_to_lds_b{}", bits), [=](Lowering& lowering) {
      declare_multicast(lowering);
      lower_load_to_lds(lowering, element);
    });
    if (bits > 8)
      set.add(fmt::format("cluster_load_b{}", bits),
              [=](Lowering& lowering) { lower_cluster_load(lowering, element); });
  }
  set.add("ds_atomic_async_barrier_arrive_b64", [](Lowering& lowering) {
    lower_arrive(lowering, false);
    declare_queue(lowering, WaitQueue::async_load);
  });
  set.add("ds_atomic_barrier_arrive_rtn_b64",
          [](Lowering& lowering) { lower_arrive(lowering, true); });
}

}  // namespace wavecheck::wave

// Waits, hints and cache operations. Instructions complete at once and memory has no caches, so
// these change no value. Observers see their effects.
#include <atomic>

#include "model/wave/access/declare.hpp"
#include "model/wave/interface/wait_counters.hpp"
#include "model/wave/lowering/instruction_set.hpp"

namespace wavecheck::wave {
namespace {

void do_nothing(Lowering& lowering) {
  for (const isa::Modifier& modifier : lowering.instruction().modifiers)
    lowering.accept({modifier.name});
}

u32 immediate_of(const Lowering& lowering) { return lowering.instruction().bits & 0xffff; }

// Nothing is known of a queue that completes in any order, until its counter is zero.
void wait_on(Lowering& lowering, std::string_view counter, i64 count) {
  count &= 0x3f;
  for (std::size_t i = 0; i < kQueues; ++i) {
    const auto queue = static_cast<WaitQueue>(i);
    if (counter_of(lowering.target(), queue) == counter && (count == 0 || is_ordered(queue)))
      declare_wait(lowering, queue, static_cast<u8>(count));
  }
}

void wait_for_all(Lowering& lowering) {
  do_nothing(lowering);
  for (std::size_t i = 0; i < kQueues; ++i) declare_wait(lowering, static_cast<WaitQueue>(i), 0);
  lowering.effects().alu_wait = {0, 0, 0, 0, 0, 0};
}

// A field that has all its bits set waits for nothing.
void lower_alu_wait(Lowering& lowering) {
  do_nothing(lowering);
  const auto field = [&](u32 offset, u32 all_ones) {
    const u32 count = immediate_of(lowering) >> offset & all_ones;
    return count == all_ones ? AluWait::kAnyNumber : static_cast<u8>(count);
  };
  lowering.effects().alu_wait = {.vector_results = field(12, 15),
                                 .vector_sgprs = field(9, 7),
                                 .vector_vcc = field(1, 1),
                                 .scalar_sgprs = field(0, 1),
                                 .memory_sources = field(2, 7)};
}

// A target with split counters ignores the operand of this older instruction.
void lower_waitcnt(Lowering& lowering) {
  if (lowering.target().wait_counters == WaitCounters::split) return wait_for_all(lowering);
  for (const isa::Modifier& field : lowering.instruction().modifiers)
    wait_on(lowering, field.name, lowering.number(field.name));
}

void add_counter_waits(InstructionSet& set) {
  set.add("s_waitcnt", lower_waitcnt);
  set.add("s_wait_idle", wait_for_all);
  const auto add = [&](const std::string& prefix, const std::string& counter) {
    set.add(prefix + counter,
            [=](Lowering& lowering) { wait_on(lowering, counter, immediate_of(lowering)); });
  };
  for (const char* counter : {"vmcnt", "vscnt", "lgkmcnt"}) add("s_waitcnt_", counter);
  for (const char* counter : {"loadcnt", "storecnt", "dscnt", "kmcnt", "asynccnt", "tensorcnt"})
    add("s_wait_", counter);
  for (const std::string counter : {"loadcnt", "storecnt"})
    set.add("s_wait_" + counter + "_dscnt", [=](Lowering& lowering) {
      wait_on(lowering, counter, immediate_of(lowering) >> 8);
      wait_on(lowering, "dscnt", immediate_of(lowering));
    });
  set.add("s_waitcnt_depctr s_wait_alu", lower_alu_wait);
  set.add("s_wait_xcnt", [](Lowering& lowering) {
    lowering.effects().alu_wait.translations = immediate_of(lowering) & 0x3f;
  });
  // No modelled operation joins these counters.
  set.add("s_waitcnt_expcnt " + prefixed("s_wait_", "expcnt samplecnt bvhcnt"), do_nothing);
}

// Other workgroups run on other threads, so the host's memory needs the fence.
const Step* fence(Wave&, const Step* step) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  return step + 1;
}

void add_cache_operations(InstructionSet& set) {
  const auto vector = [&](std::string_view names, CacheOperation operation) {
    set.add(names, [operation](Lowering& lowering) {
      declare_vector_cache(lowering, operation);
      // One thread runs a whole workgroup, and a whole cluster.
      if (lowering.effects().memory.scope > Scope::workgroup) lowering.emit({.run = fence});
    });
  };
  // gfx90a's L1 holds nothing dirty, whatever buffer_wbinvl1 is called.
  vector("buffer_inv global_inv buffer_wbinvl1 buffer_wbinvl1_vol buffer_gl1_inv",
         {.invalidates = true});
  vector("buffer_gl0_inv", {.invalidates = true, .reach = Scope::workgroup});
  vector("buffer_invl2", {.invalidates = true, .reach = Scope::system});
  vector("buffer_wbl2 global_wb", {.writes_back = true, .reach = Scope::system});
  vector("global_wbinv", {.writes_back = true, .invalidates = true});

  const auto scalar = [&](std::string_view names, CacheOperation operation) {
    set.add(names, [operation](Lowering& lowering) {
      do_nothing(lowering);
      declare_scalar_cache(lowering, operation);
    });
  };
  scalar("s_dcache_inv s_dcache_inv_vol s_gl1_inv", {.invalidates = true});
  scalar("s_dcache_wb s_dcache_wb_vol", {.writes_back = true});
}

}  // namespace

void add_waits(InstructionSet& set) {
  add_counter_waits(set);
  add_cache_operations(set);
  set.add("s_nop", [](Lowering& lowering) {
    lowering.effects().wait_states = static_cast<u8>(1 + immediate_of(lowering) % 16);
  });
  set.add("ds_nop", [](Lowering& lowering) { declare_counted(lowering, WaitQueue::lds); });
  set.add(
      "s_delay_alu s_clause s_setprio s_setprio_inc_wg s_wakeup s_wakeup_barrier s_version "
      "s_incperflevel s_decperflevel s_ttracedata s_ttracedata_imm s_icache_inv "
      "s_inst_prefetch s_set_inst_prefetch_distance",
      do_nothing);
  set.add(
      "s_prefetch_inst s_prefetch_inst_pc_rel s_prefetch_data s_prefetch_data_pc_rel "
      "s_buffer_prefetch_data",
      [](Lowering& lowering) {
        do_nothing(lowering);
        declare_counted(lowering, WaitQueue::scalar);
      });
  set.add(
      "v_nop v_clrexcp v_pipeflush",
      [](Lowering& lowering) {
        do_nothing(lowering);
        lowering.effects().vector_kind = VectorKind::nop;
      },
      Unit::vector);
  set.add("global_prefetch_b8 flat_prefetch_b8", do_nothing, Unit::memory);
}

}  // namespace wavecheck::wave

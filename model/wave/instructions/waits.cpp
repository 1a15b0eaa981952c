// Waits, hints and cache operations. Instructions complete at once and memory has no caches, so
// these change no value. Observers see them.
#include <atomic>

#include "model/wave/lowering/instruction_set.hpp"

namespace wavecheck::wave {
namespace {

void do_nothing(Lowering& lowering) {
  for (const isa::Modifier& modifier : lowering.instruction().modifiers)
    lowering.accept({modifier.name});
}

// Other workgroups run on other threads, so the host's memory needs the fence.
const Step* fence(Wave&, const Step* step) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  return step + 1;
}

}  // namespace

void add_waits(InstructionSet& set) {
  set.add("s_waitcnt s_wait_idle " + prefixed("s_waitcnt_", "vmcnt vscnt expcnt lgkmcnt depctr") +
              prefixed("s_wait_",
                       "loadcnt storecnt dscnt kmcnt expcnt samplecnt bvhcnt loadcnt_dscnt "
                       "storecnt_dscnt asynccnt tensorcnt xcnt alu"),
          do_nothing);
  set.add(
      "s_nop v_nop ds_nop s_delay_alu s_clause s_setprio s_setprio_inc_wg s_wakeup "
      "s_wakeup_barrier s_version s_incperflevel s_decperflevel s_ttracedata s_ttracedata_imm "
      "v_clrexcp v_pipeflush",
      do_nothing);
  set.add(
      "s_icache_inv s_dcache_inv s_dcache_inv_vol s_dcache_wb s_dcache_wb_vol s_gl1_inv "
      "s_set_inst_prefetch_distance s_prefetch_inst s_prefetch_inst_pc_rel s_prefetch_data "
      "s_prefetch_data_pc_rel s_buffer_prefetch_data global_prefetch_b8 flat_prefetch_b8",
      do_nothing);
  set.add(
      "buffer_wbl2 buffer_inv buffer_invl2 buffer_wbinvl1 buffer_wbinvl1_vol buffer_gl0_inv "
      "buffer_gl1_inv global_inv global_wb global_wbinv",
      [](Lowering& lowering) {
        do_nothing(lowering);
        lowering.emit({.run = fence});
      });
}

}  // namespace wavecheck::wave

// Branches, calls, barriers, waits and the end of a wave.
#include <atomic>

#include "model/wave/alu/scalar_function.hpp"
#include "model/wave/state/context.hpp"
#include "model/wave/state/shadow.hpp"
#include "model/wave/translate/instruction_set.hpp"

namespace wavecheck::wave {
namespace {

using Cause = WaveStopped::Cause;

const Step* yield(Wave& wave, const Step* next) {
  wave.next = next;
  return nullptr;
}

// Every loop has a jump that costs, so that a wave which waits for another gives it a turn.
const Step* jump(Wave& wave, const Step* target, i32 cost) {
  wave.budget -= cost;
  return wave.budget >= 0 ? target : yield(wave, target);
}

const Step* branch(Wave& wave, const Step* step) {
  return jump(wave, &step->payload<Step>(), static_cast<i32>(step->constant[0]));
}

// The second constant masks the condition's slots down to SCC's bit, or to the wave's lanes.
template <bool IfNonzero>
const Step* branch_if(Wave& wave, const Step* step) {
  const bool nonzero = (wave.scalar<u64>(step->src[0]) & step->constant[1]) != 0;
  return nonzero == IfNonzero ? branch(wave, step) : step + 1;
}

const Step* branch_on_scc(Wave& wave, const Step* step) {
  return wave.slots[kScc] == step->constant[1] ? branch(wave, step) : step + 1;
}

// One defined bit that is set decides the branch, whatever the others are.
const Step* check_condition(Wave& wave, const Step* step) {
  const u64 undefined = wave.shadow->scalar_bits(step->src[0], 2) & step->constant[0];
  const u64 known_set = wave.scalar<u64>(step->src[0]) & step->constant[0] & ~undefined;
  if (undefined != 0 && known_set == 0)
    report_undefined(wave, step, UndefinedUse::branch,
                     step->src[0] == kScc ? wave.exec() : undefined);
  return step + 1;
}

void emit_branch(Lowering& lowering, Step step) {
  const auto dwords = static_cast<i16>(lowering.operand(lowering.operand_count() - 1).integer);
  step.constant[0] = dwords < 0 ? 1 : 0;
  lowering.emit(step);
  lowering.branch_to(lowering.next_address() + static_cast<u64>(i64{dwords} * 4));
}

InstructionSet::Lower conditional_branch(Slot condition, bool if_nonzero) {
  return [=](Lowering& lowering) {
    const bool scc = condition == kScc;
    const u64 bits = scc ? 1 : ~u64{0} >> (kMaxLanes - lowering.target().wave_size);
    lowering.read_slots(condition, scc ? 1 : lowering.mask_dwords());
    lowering.track({.run = check_condition, .src = {condition}, .constant = {bits}});
    if (scc)
      emit_branch(lowering, {.run = branch_on_scc, .constant = {0, if_nonzero ? 1U : 0U}});
    else
      emit_branch(lowering, {.run = if_nonzero ? branch_if<true> : branch_if<false>,
                             .src = {condition},
                             .constant = {0, bits}});
  };
}

const Step* jump_to_address(Wave& wave, const Step* step) {
  if (wave.shadow != nullptr && wave.shadow->scalar_bits(step->src[0], 2) != 0)
    report_undefined(wave, step, UndefinedUse::branch, wave.exec());
  const auto address = wave.scalar<u64>(step->src[0]);
  const Step* target = wave.context->code_at(address, wave.mode);
  if (target == nullptr)
    stop_wave(wave, step, Cause::bad_code, "the target of the jump is not in the code object");
  wave.calls.jumps_to(address);
  return jump(wave, target, 1);
}

void save_return_address(Lowering& lowering) {
  move_scalar(lowering, lowering.write_slots(lowering.operand(0), 2),
              {.constant = lowering.next_address()}, 2);
}

const Step* note_call(Wave& wave, const Step* step) {
  wave.calls.push(step->operation->address);
  return step + 1;
}

void begin_call(Lowering& lowering) {
  save_return_address(lowering);
  lowering.emit({.run = note_call});
}

void lower_indirect_jump(Lowering& lowering) {
  const bool calls = lowering.operand_count() == 2;
  const Slot target = lowering.temporary_slots();
  move_scalar(lowering, target, lowering.read_scalar(lowering.operand(calls ? 1 : 0), Type::u64),
              2);
  if (calls) begin_call(lowering);
  lowering.emit({.run = jump_to_address, .src = {target}});
  lowering.never_falls_through();
}

const Step* end_wave(Wave& wave, const Step* step) {
  report_straddling_load(wave);
  wave.context->tell_observers(
      [&](Observer& observer) { observer.wave_ends(site_of(wave, step)); });
  wave.state = Wave::State::ended;
  return nullptr;
}

const Step* reach_barrier(Wave& wave, const Step* step) {
  wave.context->tell_observers(
      [&](Observer& observer) { observer.barrier_reached(site_of(wave, step)); });
  wave.state = Wave::State::at_barrier;
  return yield(wave, step + 1);
}

// The first active lane says how many waves meet, less one. A cooperative launch sets the barrier
// up for the same number. Leaves the count of arrivals to wait for in `dst`.
const Step* arrive_at_grid_barrier(Wave& wave, const Step* step) {
  auto& barriers = wave.context->counters->grid_arrivals;
  const auto index =
      static_cast<u32>((step->constant[0] + (wave.slots[kM0] >> 16)) % barriers.size());
  const u64 waves = u64{wave.row(step->src[0])[first_lane(wave.exec()) % kMaxLanes]} + 1;
  wave.slots[step->carry] = index;
  wave.set_scalar<u64>(step->dst, (barriers[index]++ / waves + 1) * waves);
  return step + 1;
}

const Step* wait_at_grid_barrier(Wave& wave, const Step* step) {
  if (wave.context->counters->grid_arrivals[wave.slots[step->carry]] >= wave.scalar<u64>(step->dst))
    return step + 1;
  wave.polled = true;
  return yield(wave, step);
}

void lower_grid_barrier(Lowering& lowering) {
  lowering.accept({"gds"});
  lowering.read_slots(kM0, 1);
  Step step{.dst = lowering.temporary_slots(),
            .carry = lowering.temporary_slots(),
            .src = {lowering.read_rows(lowering.operand(0), 1)},
            .constant = {static_cast<u64>(lowering.number("offset"))}};
  for (Step::Run* run : {arrive_at_grid_barrier, wait_at_grid_barrier}) {
    step.run = run;
    lowering.emit(step);
  }
}

const Step* interrupt_host(Wave& wave, const Step* step) {
  if (const auto& serve = wave.context->launch->serve_host) serve();
  return step + 1;
}

const Step* sleep(Wave& wave, const Step* step) {
  wave.polled = true;
  return yield(wave, interrupt_host(wave, step));
}

const Step* trap(Wave& wave, const Step* step) {
  report_straddling_load(wave);
  stop_wave(wave, step, Cause::trap, "the kernel trapped");
}

const Step* fence(Wave&, const Step* step) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  return step + 1;
}

InstructionSet::Lower one_step(Step::Run* run) {
  return [run](Lowering& lowering) { lowering.emit({.run = run}); };
}

}  // namespace

void add_program_control(InstructionSet& set) {
  set.add("s_branch s_call_b64", [](Lowering& lowering) {
    if (lowering.operand_count() == 2) begin_call(lowering);
    emit_branch(lowering, {.run = branch});
    lowering.never_falls_through();
  });
  set.add("s_cbranch_scc0", conditional_branch(kScc, false));
  set.add("s_cbranch_scc1", conditional_branch(kScc, true));
  set.add("s_cbranch_vccz", conditional_branch(kVcc, false));
  set.add("s_cbranch_vccnz", conditional_branch(kVcc, true));
  set.add("s_cbranch_execz", conditional_branch(kExec, false));
  set.add("s_cbranch_execnz", conditional_branch(kExec, true));
  set.add("s_getpc_b64", save_return_address);
  set.add("s_setpc_b64 s_swappc_b64", lower_indirect_jump);

  set.add("s_endpgm", [](Lowering& lowering) {
    lowering.emit({.run = end_wave});
    lowering.never_falls_through();
  });
  set.add("s_trap", [](Lowering& lowering) {
    constexpr i64 kDebugTrap = 3;  // returns at once when no debugger is attached
    if (lowering.operand(0).integer == kDebugTrap) return;
    lowering.emit({.run = trap});
    lowering.never_falls_through();
  });
  set.add("s_barrier", one_step(reach_barrier));
  set.add("ds_gws_barrier", lower_grid_barrier);
  set.add("s_sleep", one_step(sleep));
  set.add("s_sendmsg", [](Lowering& lowering) {
    if (lowering.operand(0).text != "sendmsg(MSG_INTERRUPT)") not_modelled("this message");
    lowering.emit({.run = interrupt_host});
  });

  // Instructions complete at once and memory has no caches, so these change no value. Observers
  // see them. No debugger is attached, so its branches are not taken.
  set.add(
      "s_waitcnt s_nop v_nop s_setprio s_wakeup s_icache_inv s_dcache_inv s_dcache_inv_vol "
      "s_dcache_wb s_dcache_wb_vol s_incperflevel s_decperflevel s_ttracedata ds_nop v_clrexcp "
      "s_cbranch_cdbgsys s_cbranch_cdbguser s_cbranch_cdbgsys_or_user s_cbranch_cdbgsys_and_user",
      [](Lowering& lowering) { lowering.accept({"vmcnt", "expcnt", "lgkmcnt"}); });
  // Other workgroups run on other threads, so the host's memory needs the fence.
  set.add("buffer_wbl2 buffer_inv buffer_invl2 buffer_wbinvl1 buffer_wbinvl1_vol",
          [](Lowering& lowering) {
            lowering.accept({"sc0", "sc1"});
            lowering.emit({.run = fence});
          });
}

}  // namespace wavecheck::wave

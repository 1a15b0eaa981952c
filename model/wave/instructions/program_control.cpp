// Branches, calls, messages and the end of a wave.

#include "model/wave/access/declare.hpp"
#include "model/wave/alu/scalar_function.hpp"
#include "model/wave/lowering/instruction_set.hpp"
#include "model/wave/lowering/op.hpp"
#include "model/wave/state/barriers.hpp"
#include "model/wave/state/branch.hpp"
#include "model/wave/state/shadow.hpp"
#include "model/wave/state/vector_skip.hpp"
#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {
namespace {

using Cause = WaveStopped::Cause;

const Step* branch(Wave& wave, const Step* step) {
  const Step* target = take_branch(wave, step);
  WAVECHECK_GO_ON(wave, target);
}

// The condition is SCC or a lane mask.
template <class Condition, bool IfNonzero>
const Step* branch_if(Wave& wave, const Step* step) {
  if ((wave.scalar<Condition>(step->src[0]) != 0) != IfNonzero) WAVECHECK_GO_ON(wave, step + 1);
  WAVECHECK_TAIL_CALL return branch(wave, step);
}

// One defined bit that is set decides the branch, whatever the others are.
const Step* check_condition(Wave& wave, const Step* step) {
  const u64 undefined = wave.shadow->scalar_bits(step->src[0], 2) & step->constant[0];
  const u64 known_set = wave.scalar<u64>(step->src[0]) & step->constant[0] & ~undefined;
  if (undefined != 0 && known_set == 0)
    report_undefined(
        wave, step, {UndefinedUse::Kind::branch, step->constant[0] == 1 ? wave.exec() : undefined});
  return step + 1;
}

// See state/branch.hpp for the step.
void emit_branch(Lowering& lowering, Step step, Type condition) {
  const auto dwords = static_cast<i16>(lowering.operand(lowering.operand_count() - 1).integer);
  step.constant[0] = dwords < 0 ? 1 : 0;
  lowering.emit(step, {.kind = Role::Kind::branch, .sources = {condition}, .op = Op::branch});
  lowering.branch_to(lowering.next_address() + static_cast<u64>(i64{dwords} * 4));
}

InstructionSet::Lower conditional_branch(Slot condition, bool if_nonzero) {
  return [=](Lowering& lowering) {
    const u32 dwords = condition == kScc ? 1 : lowering.mask_dwords();
    const u64 bits = condition == kScc ? 1 : ~u64{0} >> (kMaxLanes - lowering.wave_size());
    lowering.effects().control = Control::conditional_branch;
    lowering.read_slots(condition, dwords);
    lowering.track({.run = kChained<check_condition>, .src = {condition}, .constant = {bits}});
    constexpr std::array kBranches{branch_if<u32, false>, branch_if<u32, true>,
                                   branch_if<u64, false>, branch_if<u64, true>};
    emit_branch(lowering,
                {.run = kBranches.at(2 * (dwords - 1) + (if_nonzero ? 1 : 0)),
                 .src = {condition},
                 .inverted = if_nonzero},
                dwords == 2 ? Type::u64 : Type::u32);
  };
}

// The next instruction is translated with VSKIP on and off, and this is a branch between the two.
// It is taken if VSKIP stays as it is.
void lower_set_vector_skip(Lowering& lowering) {
  static constexpr Function kBit =
      scalar_function([](u32 bits, u32 n) { return bits >> n % 32 & 1; }, bitwise(1));
  const std::array sources{lowering.read_scalar(lowering.operand(0), Type::u32),
                           lowering.read_scalar(lowering.operand(1), Type::u32)};
  const bool skips = skips_vector_instructions(lowering.mode());
  const Mode other{lowering.mode().bits ^ kVectorSkip};
  if (sources[0].slot == kZeroSlots && sources[1].slot == kZeroSlots) {
    if (((sources[0].constant >> sources[1].constant % 32 & 1) != 0) != skips)
      lowering.go_on_under(other);
    return;
  }
  const Slot bit = lowering.temporary_slots();
  compute_scalar(lowering, kBit, bit, sources);
  lowering.effects().control = Control::conditional_branch;
  lowering.track({.run = kChained<check_condition>, .src = {bit}, .constant = {1}});
  lowering.emit({.run = skips ? branch_if<u32, true> : branch_if<u32, false>, .src = {bit}});
  lowering.branch_to(lowering.next_address());
  lowering.go_on_under(other);
}

const Step* jump_to_address(Wave& wave, const Step* step) {
  if (wave.shadow != nullptr && wave.shadow->scalar_bits(step->src[0], 2) != 0)
    report_undefined(wave, step, {UndefinedUse::Kind::branch, wave.exec()});
  const auto address = wave.scalar<u64>(step->src[0]);
  const Step* target = wave.worker->code_at(address, {static_cast<u32>(step->constant[0])});
  if (target == nullptr)
    stop_wave(wave, step, Cause::bad_code, "the target of the jump is not in the code object");
  wave.calls.jumps_to(address);
  return --wave.budget >= 0 ? target : yield(wave, target);
}

void save_return_address(Lowering& lowering) {
  lowering.effects().reads_pc = true;
  move_scalar(lowering, lowering.write_slots(lowering.operand(0), 2),
              {.constant = lowering.next_address()}, 2);
}

const Step* note_call(Wave& wave, const Step* step) {
  wave.calls.push(step->operation->address);
  return step + 1;
}

void begin_call(Lowering& lowering) {
  lowering.effects().control = Control::call;
  save_return_address(lowering);
  lowering.emit({.run = note_call});
}

void emit_jump(Lowering& lowering, Slot target) {
  lowering.emit({.run = jump_to_address, .src = {target}, .constant = {lowering.mode().bits}});
  lowering.never_falls_through();
}

void lower_relative_jump(Lowering& lowering) {
  lowering.effects().control = Control::jump;
  static constexpr Function kSum = scalar_function([](u64 a, u64 b) { return a + b; }, carry());
  const Slot target = lowering.temporary_slots();
  compute_scalar(lowering, kSum, target,
                 std::array{lowering.read_scalar(lowering.operand(0), Type::i64),
                            ScalarSource{.constant = lowering.next_address()}});
  emit_jump(lowering, target);
}

// A function saves and restores v40-v47, v56-v63 and so on under the caller's EXEC. Their other
// lanes still hold what the caller put there, such as its spilled scalars.
const Step* keep_callers_lanes(Wave& wave, const Step* step) {
  if (wave.exec() == wave.all_lanes) return step + 1;
  for (u32 first = 40; first < 256; first += 16)
    for (u32 saved = first; saved < first + 8; ++saved)
      wave.shadow->count_as_written(kVgprRows + saved, wave.all_lanes);
  return step + 1;
}

void lower_indirect_jump(Lowering& lowering) {
  const bool calls = lowering.operand_count() == 2;
  const Slot target = lowering.temporary_slots();
  move_scalar(lowering, target, lowering.read_scalar(lowering.operand(calls ? 1 : 0), Type::u64),
              2);
  lowering.effects().control = Control::jump;
  if (calls) begin_call(lowering);
  if (!calls && lowering.needs().inactive_lanes)
    lowering.track({.run = kChained<keep_callers_lanes>});
  emit_jump(lowering, target);
}

const Step* end_wave(Wave& wave, const Step* step) {
  if (wave.straddling_load.operation != nullptr) report_straddling_load(wave);
  for (WorkgroupObserver* follower : wave.worker->audience.wave_ends)
    follower->wave_ends(site_of(wave, step));
  wave.state = Wave::State::ended;
  wave.barriers->wave_ended();
  return nullptr;
}

const Step* interrupt_host(Wave& wave, const Step* step) {
  if (const auto& serve = wave.worker->launch->serve_host) serve();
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

void emit_trap(Lowering& lowering) {
  lowering.effects().control = Control::end;
  lowering.effects().trap = Trap::aborts;
  lowering.emit({.run = trap});
  lowering.never_falls_through();
}

void lower_trap(Lowering& lowering) {
  constexpr u16 kDebugTrap = 3;               // returns at once when no debugger is attached
  constexpr u16 kFailedBoundsCheck = 0xb002;  // see include/wavecheck/bounds_checks.h
  const auto id = static_cast<u16>(lowering.operand(0).integer);
  if (id == kFailedBoundsCheck)
    lowering.effects().trap = Trap::failed_bounds_check;
  else if (id != kDebugTrap)
    emit_trap(lowering);
}

}  // namespace

void add_program_control(InstructionSet& set) {
  set.add("s_branch s_call_b64 s_call_i64", [](Lowering& lowering) {
    lowering.effects().control = Control::branch;
    if (lowering.operand_count() == 2) begin_call(lowering);
    emit_branch(lowering, {.run = branch, .src = {kZeroSlots}}, Type::none);
    lowering.never_falls_through();
  });
  set.add("s_cbranch_scc0", conditional_branch(kScc, false));
  set.add("s_cbranch_scc1", conditional_branch(kScc, true));
  set.add("s_cbranch_vccz", conditional_branch(kVcc, false));
  set.add("s_cbranch_vccnz", conditional_branch(kVcc, true));
  set.add("s_cbranch_execz", conditional_branch(kExec, false));
  set.add("s_cbranch_execnz", conditional_branch(kExec, true));
  set.add("s_setvskip", lower_set_vector_skip);
  set.add("s_getpc_b64 s_get_pc_i64", save_return_address);
  set.add("s_setpc_b64 s_swappc_b64 s_set_pc_i64 s_swap_pc_i64", lower_indirect_jump);
  set.add("s_add_pc_i64", lower_relative_jump);

  set.add("s_endpgm", [](Lowering& lowering) {
    lowering.effects().control = Control::end;
    lowering.emit({.run = end_wave});
    lowering.never_falls_through();
  });
  set.add("s_trap", lower_trap);
  set.add("s_sethalt", [](Lowering& lowering) {
    if (lowering.operand(0).integer != 0) emit_trap(lowering);  // only a debugger could wake it
  });
  set.add("s_sleep s_sleep_var s_monitor_sleep",
          [](Lowering& lowering) { lowering.emit({.run = sleep}); });
  set.add("s_sendmsg", [](Lowering& lowering) {
    declare_counted(lowering, WaitQueue::message);
    lowering.effects().reads_m0_early = true;
    const std::string& message = lowering.operand(0).text;
    if (message == "sendmsg(MSG_DEALLOC_VGPRS)") return;
    if (message != "sendmsg(MSG_INTERRUPT)") not_modelled("this message");
    lowering.emit({.run = interrupt_host});
  });
  // No debugger is attached, so its branches are not taken.
  set.add(prefixed("s_cbranch_cdbg", "sys user sys_or_user sys_and_user"), [](Lowering&) {});
}

}  // namespace wavecheck::wave
